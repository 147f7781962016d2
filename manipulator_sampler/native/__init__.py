"""The plumbing under the arm's kernels: vector registers, 3-D algebra and structures passed by address."""
