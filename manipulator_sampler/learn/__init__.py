"""Training the sampler: near-optimal paths, the CVAE, and its export."""
