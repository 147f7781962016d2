"""The sub-commands."""

from priorplan_core.command import new_app

app = new_app("Follow a route with a boat.")
