"""Whether a simulated arm has done what a request asks. It shares nothing with the planner's own goals."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from manipulator_sampler.problem import Goal, NamedGoal, Orientation, PoseGoal, Region, Request
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Kind
from priorplan_core.arrays import Floats

TOLERANCE = 0.002  # rad or m


def is_at_goal(robot: Robot, request: Request, positions: Mapping[str, float]) -> bool:
    """Tell whether joint positions [rad or m] meet any one of a request's goals."""
    return any(_meets(robot, request, goal, positions) for goal in request.goals)


def _meets(robot: Robot, request: Request, goal: Goal, positions: Mapping[str, float]) -> bool:
    if isinstance(goal, PoseGoal):
        root = np.eye(4) if request.root_pose is None else request.root_pose
        poses, (region, orientation) = robot.link_poses(positions), goal
        is_placed = region is None or _is_within(region, root @ poses[region.link])
        return is_placed and (orientation is None or _is_turned(orientation, root @ poses[orientation.link]))
    states = robot.groups[request.group or next(iter(robot.groups))].states
    for name, wanted in (states[goal.name] if isinstance(goal, NamedGoal) else goal.positions).items():
        error = positions[name] - wanted
        if robot.joints[name].kind == "continuous":
            error = (error + np.pi) % (2 * np.pi) - np.pi
        if abs(error) > TOLERANCE:
            return False
    return True


def _is_within(region: Region, link: Floats) -> bool:
    point = np.linalg.solve(region.shape.pose, link @ [*region.offset, 1])[:3]
    round_axes = {Kind.SPHERE: 3, Kind.CYLINDER: 2}.get(region.shape.kind, 0)
    point[:round_axes] = np.linalg.norm(point[:round_axes])
    return bool((np.abs(point) <= region.shape.half_size + TOLERANCE).all())


def _is_turned(orientation: Orientation, link: Floats) -> bool:
    error = Rotation.from_matrix(orientation.rotation.T @ link[:3, :3])
    angles = error.as_rotvec() if orientation.as_rotation_vector else error.as_euler("XYZ")
    return bool((np.abs(angles) <= orientation.tolerance + TOLERANCE).all())
