"""MoveIt's joint_limits.yaml."""

from dataclasses import replace
from typing import Any

from pydantic import NonNegativeFloat

from manipulator_sampler.formats.messages import Message
from manipulator_sampler.formats.notices import warn_once, warn_unknown
from manipulator_sampler.robot import Joint, Robot
from priorplan_core.errors import InputError, located
from priorplan_core.files import FilePath


class _JointLimits(Message):
    unused = frozenset(
        {"has_effort_limits", "max_effort", "max_jerk", "angle_wraparound", "has_soft_limits"}
        | {"k_position", "k_velocity", "soft_lower_limit", "soft_upper_limit"}
    )

    has_position_limits: bool = True
    min_position: float | None = None
    max_position: float | None = None
    has_velocity_limits: bool = True
    max_velocity: NonNegativeFloat = 0.0
    has_acceleration_limits: bool = True
    max_acceleration: NonNegativeFloat = 0.0
    has_deceleration_limits: bool = True
    max_deceleration: float = 0.0  # negative, by Pilz's convention
    has_jerk_limits: bool = False


class _LimitsFile(Message):
    # MoveIt's clients copy these into their requests; its planners do not read them either.
    unused = frozenset({"default_velocity_scaling_factor", "default_acceleration_scaling_factor"})

    joint_limits: dict[str, _JointLimits]


def with_limits(robot: Robot, values: Any, source: FilePath) -> Robot:
    """Return the robot with the limits in a joint_limits.yaml's data, which replace the URDF's."""
    # As a parameter file, the same content stands under a node's name and a prefix.
    while isinstance(values, dict) and len(values) == 1 and "joint_limits" not in values:
        inner = next(iter(values.values()))
        if "joint_limits" not in repr(inner):
            break
        values = inner
    limits = _LimitsFile.parse(values, source).joint_limits
    warn_unknown(str(source), limits.keys() - robot.joints.keys())
    if any(entry.has_jerk_limits for entry in limits.values()):
        warn_once(
            f"{source}: jerk limits are not applied; trajectories keep velocity and acceleration limits"
        )
    joints = dict(robot.joints)
    for name in limits.keys() & joints.keys():
        with located(source, f"joint_limits.{name}"):
            joints[name] = _limited(joints[name], limits[name])
    return replace(robot, joints=joints)


def with_follower_limits(robot: Robot) -> Robot:
    """Return the robot with each mimic joint's limits among the soft limits of its leader.

    They are soft, and count only where they leave some room, since grippers' files often contradict
    themselves.
    """
    joints = dict(robot.joints)
    for follower in robot.joints.values():
        if follower.mimic is None or not follower.mimic.multiplier:
            continue
        leader, (_, multiplier, offset) = joints[follower.mimic.joint], follower.mimic
        own = follower.soft_limits or (follower.lower, follower.upper)
        lowest, highest = sorted((limit - offset) / multiplier for limit in own)
        lower, upper = before = leader.soft_limits or (leader.lower, leader.upper)
        narrowed = max(lower, lowest), min(upper, highest)
        if leader.kind != "continuous" and narrowed != before and narrowed[0] < narrowed[1]:
            joints[leader.name] = leader._replace(soft_limits=narrowed)
    return replace(robot, joints=joints)


def _limited(joint: Joint, given: _JointLimits) -> Joint:
    # Stock files write 0 for a limit that is not known.
    velocity = given.has_velocity_limits and given.max_velocity
    speeding = given.has_acceleration_limits and given.max_acceleration
    braking = given.has_deceleration_limits and abs(given.max_deceleration)
    acceleration = min(speeding, braking or speeding) or None
    joint = joint._replace(max_velocity=velocity or joint.max_velocity, max_acceleration=acceleration)
    bounds = (given.min_position, given.max_position)
    if not given.has_position_limits or bounds == (None, None) or joint.kind == "fixed":
        return joint
    if joint.kind == "continuous":
        if None in bounds:
            raise InputError("a continuous joint needs both min_position and max_position, or neither")
        joint = joint._replace(kind="revolute")
    lower = joint.lower if given.min_position is None else given.min_position
    upper = joint.upper if given.max_position is None else given.max_position
    if lower > upper:
        raise InputError(f"min_position is {lower:g}, above max_position, {upper:g}")
    return joint._replace(lower=lower, upper=upper, soft_limits=None)
