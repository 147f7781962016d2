"""The sub-commands."""

from priorplan_core.command import new_app

app = new_app("Plan collision-free motions for an arm.")
