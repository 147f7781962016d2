"""Plan collision-free motions for an arm."""

from typing import TYPE_CHECKING

from priorplan_core.lazy import lazy_names

if TYPE_CHECKING:
    from manipulator_sampler.formats.clouds import load_cloud, point_cloud
    from manipulator_sampler.formats.description import load_robot
    from manipulator_sampler.formats.problem import load_problem, read_problem
    from manipulator_sampler.motion import Motion, plan_motion
    from manipulator_sampler.planner import ArmPlanner, Plan
    from manipulator_sampler.problem import (
        HeldObject,
        JointGoal,
        NamedGoal,
        Orientation,
        PoseGoal,
        Region,
        Request,
        Scene,
    )
    from manipulator_sampler.robot import Robot
    from manipulator_sampler.settings import PlannerSettings
    from manipulator_sampler.timing import Trajectory

__all__ = [
    "ArmPlanner",
    "HeldObject",
    "JointGoal",
    "Motion",
    "NamedGoal",
    "Orientation",
    "Plan",
    "PlannerSettings",
    "PoseGoal",
    "Region",
    "Request",
    "Robot",
    "Scene",
    "Trajectory",
    "load_cloud",
    "load_problem",
    "load_robot",
    "plan_motion",
    "point_cloud",
    "read_problem",
]

_NAMES_IN = {
    "formats.clouds": "load_cloud point_cloud",
    "formats.description": "load_robot",
    "formats.problem": "load_problem read_problem",
    "motion": "Motion plan_motion",
    "planner": "ArmPlanner Plan",
    "problem": "HeldObject JointGoal NamedGoal Orientation PoseGoal Region Request Scene",
    "robot": "Robot",
    "settings": "PlannerSettings",
    "timing": "Trajectory",
}
if not TYPE_CHECKING:  # which would take any misspelt name for one of these
    __getattr__ = lazy_names(
        __name__, {name: module for module, names in _NAMES_IN.items() for name in names.split()}
    )
