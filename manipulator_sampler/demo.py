"""The arm's part of `priorplan demo`: a cup carried between two shelves."""

from pathlib import Path
from typing import Any

from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.formats.problem import load_problem
from manipulator_sampler.motion import plan_motion
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.plots import draw_motion
from manipulator_sampler.staging import stage_motion
from priorplan_core.paths import data_path
from priorplan_core.replay import write_replay

SCENE = data_path("config/arm/scene.yaml")
REQUEST = data_path("config/arm/request.yaml")


def run_demo(picture: Path, seed: int = 0) -> tuple[dict[str, Any], str]:
    """Plan, and write the picture with a replay beside it. Return `arm plan`'s result, and a summary."""
    robot = load_robot()
    scene, request = load_problem(SCENE, REQUEST, robot)
    planner = ArmPlanner(robot)
    planner.warm_up()
    planner.checker(scene, request)  # fits the cup's shape, which later plans with it would not wait for
    plan, trajectory = motion = plan_motion(planner, scene, request, seed)
    draw_motion(picture, robot, scene, request, motion)
    write_replay(picture.with_suffix(".html"), stage_motion(robot, scene, request, motion))
    if trajectory is None:
        return motion.as_json(), plan.reason
    planned = f"planned and proved free in {plan.planning_time_s * 1e3:.1f} ms"
    return motion.as_json(), f"carried a cup between shelves in {trajectory.times[-1]:.1f} s; {planned}"
