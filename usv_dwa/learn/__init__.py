"""Searching for constant weights, and training the policies. Only `ppo` and `environment` need extras."""
