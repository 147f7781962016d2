"""Cross steps and trenches with a wheel-legged robot."""
