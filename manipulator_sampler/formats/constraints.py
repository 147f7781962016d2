"""A request's goals and its path constraint."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from manipulator_sampler.formats import messages
from manipulator_sampler.formats.frames import Frames
from manipulator_sampler.formats.meshes import Meshes
from manipulator_sampler.formats.objects import moved, read_shapes
from manipulator_sampler.formats.srdf import joints_above
from manipulator_sampler.problem import Goal, JointGoal, NamedGoal, Orientation, PoseGoal, Region
from manipulator_sampler.robot import Group
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

ROUNDING = 1e-3  # rad or m by which a typed joint value may miss a limit, or the value that it must have
_KINDS = ("joint_constraints", "position_constraints", "orientation_constraints", "visibility_constraints")


def read_goals(items: Sequence[messages.Constraints], group: Group, frames: Frames) -> tuple[Goal, ...]:
    """Return the goals, any one of which will do. `frames` holds the robot at its start."""
    if not items:
        raise InputError("is empty; give joint values, a pose or a state's name", place="goal_constraints")
    goals: list[Goal] = []
    for index, message in enumerate(items):
        place = f"goal_constraints[{index}]"
        if message.joint_constraints:
            _accept_only(message, {"joint_constraints": math.inf}, "beside joint_constraints", place)
            goals.append(_joint_goal(message.joint_constraints, group, frames, place))
        elif any(getattr(message, kind) for kind in _KINDS):
            _accept_only(
                message, {"position_constraints": 1, "orientation_constraints": 1}, "in a goal", place
            )
            goals += _pose_goals(message, group, frames, place)
        elif message.name in group.states:
            goals.append(NamedGoal(message.name))
        else:
            problem = f"has no constraints, and an {unknown_name('SRDF state', message.name, group.states)}"
            raise InputError(problem, place=place)
        if len(goals) > messages.MAX_GOALS:
            raise InputError(f"more than the limit of {messages.MAX_GOALS:,} goals and regions", place=place)
    return tuple(goals)


def read_upright(message: messages.Constraints, group: Group, frames: Frames) -> Orientation | None:
    """Return the orientation to keep along the path, if there is one."""
    place = "path_constraints"
    _accept_only(message, {"orientation_constraints": 1}, "along a path", place)
    if message.orientation_constraints:
        return _orientation(message.orientation_constraints[0], group, frames, place)
    if message.name:
        problem = f"the stored constraint {message.name!r} is not supported; give its orientation_constraints"
        raise InputError(problem, place=place)
    return None


def _accept_only(message: messages.Constraints, most: dict[str, float], where: str, place: str) -> None:
    for kind in _KINDS:
        count = len(getattr(message, kind))
        if count > most.get(kind, 0):
            problem = f"{kind} are not supported {where}; accepted: {', '.join(most)}"
            if kind in most:
                problem = f"{count} {kind} are not supported {where}; give one"
            raise InputError(problem, place=f"{place}.{kind}")


def _joint_goal(
    items: Sequence[messages.JointConstraint], group: Group, frames: Frames, where: str
) -> JointGoal:
    robot = frames.robot
    positions: dict[str, float] = {}
    # The group's own joints come first, as they decide where the others end.
    for index, item in sorted(enumerate(items), key=lambda entry: entry[1].joint_name not in group.joints):
        name, place = item.joint_name, f"{where}.joint_constraints[{index}]"
        joint = robot.joints.get(name)
        if joint is None or joint.kind == "fixed":
            raise InputError(unknown_name("moving joint", name, group.joints), place=f"{place}.joint_name")
        if name in group.joints and name not in positions:
            reached = positions[name] = min(max(item.position, joint.lower), joint.upper)
            why = f"its limits are {joint.lower:g} to {joint.upper:g}"
        else:
            reached = joint.position(robot.default_positions() | frames.state.positions | positions)
            why = f"it ends at {reached:g}, being " + (
                "given twice" if name in positions else "outside the group"
            )
        if not -item.tolerance_below - ROUNDING <= reached - item.position <= item.tolerance_above + ROUNDING:
            raise InputError(f"{name!r} cannot reach {item.position:g}: {why}", place=f"{place}.position")
    return JointGoal(positions)


def _pose_goals(message: messages.Constraints, group: Group, frames: Frames, where: str) -> list[PoseGoal]:
    orientation = None
    if message.orientation_constraints:
        orientation = _orientation(message.orientation_constraints[0], group, frames, where)
    if not message.position_constraints:
        return [PoseGoal(None, orientation)]
    item, place = message.position_constraints[0], f"{where}.position_constraints[0]"
    link, volume = _link(item.link_name, group, frames, place), item.constraint_region
    if orientation is not None and orientation.link != link:
        problem = f"a position of {link!r} with an orientation of {orientation.link!r} is not supported"
        raise InputError(f"{problem}; name one link", place=where)
    if volume.meshes or not volume.primitives:
        problem = "needs a box, sphere or cylinder in primitives; meshes are not supported here"
        raise InputError(problem, place=f"{place}.constraint_region")
    regions = read_shapes(volume, Meshes(Path()), f"{place}.constraint_region")
    offset = np.array(item.target_point_offset, dtype=np.float64)
    placed = moved(regions, _still_frame(item.header, group, frames, place))
    return [PoseGoal(Region(link, offset, shape), orientation) for shape in placed]


def _link(name: str, group: Group, frames: Frames, place: str) -> str:
    if name and name not in frames.robot.links:
        raise InputError(unknown_name("link", name, frames.robot.links), place=f"{place}.link_name")
    return name or group.tip


def _still_frame(header: messages.Header, group: Group, frames: Frames, place: str) -> Floats:
    robot = frames.robot
    above = (robot.joints[name] for name in joints_above(robot, header.frame_id.lstrip("/")))
    if any((joint.mimic.joint if joint.mimic else joint.name) in group.joints for joint in above):
        problem = (
            f"the frame {header.frame_id!r} moves with the group, which is not supported; use a fixed one"
        )
        raise InputError(problem, place=f"{place}.header.frame_id")
    return frames.pose(header, place)


def _orientation(
    item: messages.OrientationConstraint, group: Group, frames: Frames, where: str
) -> Orientation:
    place = f"{where}.orientation_constraints[0]"
    if not 0.9 < math.hypot(*item.orientation) < 1.1:
        problem = f"expected a quaternion of length 1, got {list(item.orientation)}"
        raise InputError(problem, place=f"{place}.orientation")
    in_frame = messages.Pose(orientation=item.orientation).matrix()[:3, :3]
    tolerance = np.array([getattr(item, f"absolute_{axis}_axis_tolerance") for axis in "xyz"])
    tolerance[tolerance >= 3.14] = math.pi  # how people write pi
    if not tolerance.all():
        problem = f"the absolute_*_axis_tolerance values must be above 0 rad, got {tolerance.tolist()}"
        raise InputError(problem, place=place)
    as_vector = item.parameterization == "rotation_vector"
    if as_vector:
        tolerance = _about_target_axes(tolerance, in_frame, place)
    rotation = _still_frame(item.header, group, frames, place)[:3, :3] @ in_frame
    return Orientation(_link(item.link_name, group, frames, place), rotation, tolerance, as_vector)


def _about_target_axes(tolerance: Floats, target: Floats, place: str) -> Floats:
    """Return tolerances (3,) about the target's axes that keep those about the header frame's.

    MoveIt measures a rotation vector along the header frame's axes. Where those are the target's axes in
    another order nothing is lost; otherwise the result is tighter than what was asked.
    """
    bounded = tolerance < math.pi
    share = np.abs(target[bounded])  # (bounded axes, 3)
    free = (share < ROUNDING).all(axis=0)
    left = tolerance[bounded] - math.pi * share[:, free].sum(axis=1)
    if free.sum() != 3 - bounded.sum() or (left <= 0).any():
        problem = "a rotation vector's free axis must lie along an axis of the link; name a link that has one"
        raise InputError(problem, place=place)
    # Each axis starts at the tightest bound that it counts towards; then all shrink until they fit.
    wanted = np.where(share < ROUNDING, math.pi, left[:, None]).min(axis=0, initial=math.pi)
    used = share[:, ~free] @ wanted[~free]
    return np.where(free, math.pi, wanted * (left / used).min(initial=1.0))
