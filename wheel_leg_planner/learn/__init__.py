"""Training: the optimiser's data set, cloning and reinforcement. Needs torch."""
