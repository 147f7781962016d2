"""Cross steps and trenches with a wheel-legged robot."""

from typing import TYPE_CHECKING

from priorplan_core.lazy import lazy_names

if TYPE_CHECKING:
    from wheel_leg_planner.controller import control_tick, first_command
    from wheel_leg_planner.formats.terrain import GridSettings, load_terrain
    from wheel_leg_planner.formats.urdf import load_robot
    from wheel_leg_planner.ground import Profile
    from wheel_leg_planner.heightmap import Heightmap
    from wheel_leg_planner.path import Pose
    from wheel_leg_planner.planner import Plan, Planner
    from wheel_leg_planner.robot import Robot, State
    from wheel_leg_planner.settings import PlannerSettings
    from wheel_leg_planner.sim.course import Crossing, cross

__all__ = [
    "Crossing",
    "GridSettings",
    "Heightmap",
    "Plan",
    "Planner",
    "PlannerSettings",
    "Pose",
    "Profile",
    "Robot",
    "State",
    "control_tick",
    "cross",
    "first_command",
    "load_robot",
    "load_terrain",
]

if not TYPE_CHECKING:  # which would take any misspelt name for one of these
    __getattr__ = lazy_names(
        __name__,
        {
            **dict.fromkeys(("control_tick", "first_command"), "controller"),
            **dict.fromkeys(("GridSettings", "load_terrain"), "formats.terrain"),
            **dict.fromkeys(("Plan", "Planner"), "planner"),
            **dict.fromkeys(("Robot", "State"), "robot"),
            **dict.fromkeys(("Crossing", "cross"), "sim.course"),
            "Heightmap": "heightmap",
            "Pose": "path",
            "load_robot": "formats.urdf",
            "Profile": "ground",
            "PlannerSettings": "settings",
        },
    )
