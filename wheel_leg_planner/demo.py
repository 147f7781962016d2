"""The demo task: a rough course with a step up, a trench and a step down."""

from pathlib import Path
from typing import Any

from priorplan_core.replay import write_replay
from wheel_leg_planner.planner import Planner
from wheel_leg_planner.plots import draw_crossing
from wheel_leg_planner.sim.course import cross
from wheel_leg_planner.sim.task import load_course
from wheel_leg_planner.staging import stage_crossing


def run_demo(picture: Path, seed: int = 0) -> tuple[dict[str, Any], str]:
    """Cross, and write the picture with a replay beside it. Return the result and a summary.

    Nothing in it depends on `seed`.
    """
    planner = Planner()
    terrain = load_course(planner.robot)
    crossing = cross(terrain, planner)
    draw_crossing(picture, planner.robot, terrain, crossing)
    write_replay(picture.with_suffix(".html"), stage_crossing(planner.robot, terrain, crossing))
    result = crossing.to_json()
    if not crossing.success:
        return result, crossing.reason
    each = result["planning_time_s"] / len(crossing.plans)
    summary = (
        f"{len(crossing.plans)} obstacles crossed in {result['time_s']:.1f} s, {each * 1e3:.1f} ms a plan"
    )
    return result, summary
