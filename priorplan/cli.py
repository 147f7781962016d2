"""The `priorplan` command."""

from pathlib import Path

from manipulator_sampler.cli import app as arm
from priorplan_core.command import Json, OutDir, Seed, Workers, command, new_app, report
from priorplan_core.startup import collect_rarely
from usv_dwa.cli import app as usv
from wheel_leg_planner.cli import app as wheel_leg

app = new_app("Learned motion planners for ROS 2: a model proposes, a classical method checks.")
app.callback()(collect_rarely)
app.add_typer(wheel_leg, name="wheel-leg")
app.add_typer(arm, name="arm")
app.add_typer(usv, name="usv")


@app.command()
@command
def demo(
    out: OutDir = Path("out/demo"), seed: Seed = 0, workers: Workers = None, as_json: Json = False
) -> None:
    """Run one task for each planner, and write a picture and a 3-D replay of it."""
    from priorplan.demo import run_demos

    shown = run_demos(out, seed, workers)
    results = {name: one.result for name, one in shown.items()}
    rows = [
        (name, "ok" if one.result["success"] else "failed", one.summary, one.picture, one.replay)
        for name, one in shown.items()
    ]
    success = all(result["success"] for result in results.values())
    report(
        results,
        rows,
        as_json=as_json,
        header=("planner", "result", "what happened", "picture", "3-D replay"),
        success=success,
    )
