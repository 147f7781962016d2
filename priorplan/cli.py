"""The `priorplan` command."""

from manipulator_sampler.cli import app as arm
from priorplan_core.command import new_app
from usv_dwa.cli import app as usv
from wheel_leg_planner.cli import app as wheel_leg

app = new_app("Learned motion planners for ROS 2: a model proposes, a classical method checks.")
app.add_typer(wheel_leg, name="wheel-leg")
app.add_typer(arm, name="arm")
app.add_typer(usv, name="usv")
