"""The sub-commands."""

from priorplan_core.command import new_app

app = new_app("Cross steps and trenches with a wheel-legged robot.")
