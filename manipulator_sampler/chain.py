"""A planning group as a tree of moving frames, with every other joint fixed where it stands."""

import math
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from manipulator_sampler.native.lanes import MAX_JOINTS
from manipulator_sampler.robot import Mimic, Robot
from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError

ENDLESS = 3 * math.pi  # a continuous joint's range, once whole turns are taken off its start


class MovingFrame(NamedTuple):
    """A joint that turns about or slides along its z axis, by `multiplier` * variable + `offset`."""

    parent: int
    origin: Floats  # (4, 4) in the parent, at position 0
    variable: int
    multiplier: float
    offset: float
    prismatic: bool
    length: float  # m: the furthest that it gets from its parent


class Chain(NamedTuple):
    """A group's kinematics. Frame 0 is the root link."""

    joint_names: tuple[str, ...]
    read: Callable[[Mapping[str, float]], Any]  # picks their positions
    variables: Mapping[str, int]  # each one's index
    lower: Floats  # (joints,) rad or m
    upper: Floats
    limits: list[list[float]]  # the same two by joint, for plain Python
    preferred: Floats  # (2, joints) the same within any soft limits, which only a start or goal may pass
    periodic: Bools  # (joints,) a whole turn changes nothing
    continuous: tuple[int, ...]  # the periodic joints that have no limits
    frames: tuple[MovingFrame, ...]
    links: Mapping[str, tuple[int, Floats]]  # each link's frame, and its pose (4, 4) there

    def lineage(self, frame: int) -> list[int]:
        """Return the moving frames from the root out to `frame`."""
        return [*self.lineage(self.frames[frame].parent), frame] if frame else []


def build_chain(robot: Robot, group: str, others: Mapping[str, float]) -> Chain:
    """Return a group's chain. `others` places the joints outside the group."""
    names = robot.groups[group].joints
    if not 0 < len(names) <= MAX_JOINTS:
        raise InputError(f"group {group!r} has {len(names)} movable joints; 1 to {MAX_JOINTS} are supported")
    joints = [robot.joints[name] for name in names]
    lower = np.array([joint.lower if math.isfinite(joint.lower) else -ENDLESS for joint in joints])
    upper = np.array([joint.upper if math.isfinite(joint.upper) else ENDLESS for joint in joints])
    soft_limits = np.transpose([joint.soft_limits or (-math.inf, math.inf) for joint in joints])
    preferred = np.ascontiguousarray(np.clip(soft_limits, lower, upper))
    periodic = np.array([joint.kind != "prismatic" for joint in joints])

    positions = robot.default_positions() | dict(others)
    frames = [MovingFrame(0, np.eye(4), 0, 0.0, 0.0, False, 0.0)]
    links = {robot.root: (0, np.eye(4))}
    for joint in robot.joints.values():
        parent, parent_pose = links[joint.parent]
        leader, multiplier, offset = joint.mimic or Mimic(joint.name, 1.0, 0.0)
        if joint.kind == "fixed" or leader not in names:
            links[joint.child] = parent, parent_pose @ joint.child_in_parent(joint.position(positions))
            continue
        variable, prismatic = names.index(leader), joint.kind == "prismatic"
        periodic[variable] &= not prismatic and multiplier == round(multiplier)
        onto_axis = _z_onto(joint.axis)
        origin = parent_pose @ joint.origin @ onto_axis
        travel = max(abs(multiplier * limit[variable] + offset) for limit in (lower, upper))
        length = float(np.linalg.norm(origin[:3, 3])) + prismatic * travel
        links[joint.child] = len(frames), onto_axis.T
        frames.append(MovingFrame(parent, origin, variable, multiplier, offset, prismatic, length))
    continuous = tuple(np.flatnonzero(periodic & [joint.kind == "continuous" for joint in joints]).tolist())
    variables = {name: index for index, name in enumerate(names)}
    limits = np.column_stack([lower, upper]).tolist()
    return Chain(
        names,
        itemgetter(*names),
        variables,
        lower,
        upper,
        limits,
        preferred,
        periodic,
        continuous,
        tuple(frames),
        links,
    )


def _z_onto(axis: Floats) -> Floats:
    """Return a rotation (4, 4) that takes z onto a unit axis."""
    x = np.eye(3)[np.abs(axis).argmin()]
    x = x - (x @ axis) * axis
    x /= np.linalg.norm(x)
    rotation = np.eye(4)
    rotation[:3, :3] = np.column_stack([x, np.cross(axis, x), axis])
    return rotation
