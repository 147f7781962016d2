"""Message-shaped data to typed values. Nothing here imports ROS."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown, unknown_name
from priorplan_core.ros.frames import same_frame
from priorplan_core.ros.geometry import read_pose
from wheel_leg_planner.formats.terrain import check_profile, check_start
from wheel_leg_planner.formats.urdf import Description
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.onboard.dispatcher import PlacedPlan
from wheel_leg_planner.onboard.scout import Outlook
from wheel_leg_planner.path import Path, Pose
from wheel_leg_planner.robot import LEGS, START_ANGLES, Robot, State, leg_range
from wheel_leg_planner.trajectory import Trajectory

MAX_JOINTS = 1000
MAX_REPORTS = 100  # of some joints, without a word of another
MAX_COMMANDS = 100_000  # body positions in a plan
MAX_SPEED = 100.0  # m/s
MAX_DISTANCE = 1e8  # m from a frame's origin

REQUEST = "request"


def read_odometry(message: Any, description: Description, frame: str) -> Pose:
    """Return the body's pose in `frame` from a nav_msgs/Odometry of any link that is fixed to it."""
    _require_frame(message, frame)
    child = message.child_frame_id.lstrip("/") or description.body
    if child not in description.mounts:
        raise InputError(unknown_name("link on the body", child, description.mounts), place="child_frame_id")
    matrix = read_pose(message.pose.pose, "pose")
    if np.abs(matrix[:3, 3]).max() > MAX_DISTANCE:
        raise InputError(f"is over {MAX_DISTANCE:g} m from the origin", place="pose")
    return Pose.of(matrix if child == description.body else matrix @ np.linalg.inv(description.mounts[child]))


def read_joints(message: Any, field: str, names: Sequence[str]) -> Floats | None:
    """Return the named joints' `field` from a sensor_msgs/JointState, or None if it has none of them."""
    listed, values = message.name, getattr(message, field)
    if len(listed) > MAX_JOINTS:
        raise InputError(f"has {len(listed):,} joints; the limit is {MAX_JOINTS:,}")
    if not any(name in listed for name in names):
        return None
    if len(values) != len(listed):
        raise InputError(f"has {len(values)} values for {len(listed)} names", place=field)
    if missing := [name for name in names if name not in listed]:
        raise InputError(f"lacks the joint {shown(missing[0])}", place="name")
    found = [values[listed.index(name)] for name in names]
    if not all(map(math.isfinite, found)):
        raise InputError(f"expected finite numbers, got {found}", place=field)
    return np.array(found)


class AngleGatherer:
    """Puts together the angles of joints that several drivers report, each in a JointState of its own."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._reports = names, 0
        self._angles: dict[str, float] = {}

    def add(self, message: Any) -> Floats | None:
        """Return the (n,) angles [rad] if this message completes them, and begin again."""
        named = [name for name in self._names if name in message.name]
        if (angles := read_joints(message, "position", named)) is None:
            return None
        self._angles.update(zip(named, angles, strict=True))
        self._reports += 1
        if missing := [name for name in self._names if name not in self._angles]:
            if self._reports > MAX_REPORTS:
                raise InputError(f"lacks the joint {shown(missing[0])}", place="name")
            return None
        whole, self._angles, self._reports = self._angles, {}, 0
        return np.array([whole[name] for name in self._names])


def read_commands(message: Any, description: Description) -> tuple[Floats | None, Floats]:
    """Return the (6,) leg angles [rad] and (6,) wheel rates [rad/s] of joint commands, within their limits.

    A command without shoulders leaves the legs where they are.
    """
    robot = description.robot
    legs = read_joints(message, "position", description.shoulders)
    wheels = read_joints(message, "velocity", description.axles)
    if wheels is None:
        raise InputError(f"lacks the joint {shown(description.axles[0])}", place="name")
    if legs is not None:
        legs = np.clip(legs, *_leg_ranges(robot))
    return legs, np.clip(wheels, -robot.max_wheel_rate, robot.max_wheel_rate)


def read_request(request: Any, robot: Robot) -> tuple[Profile, State, Floats]:
    """Return the ground, the state and the (6,) leg angles [rad] of a PlanCrossing request."""
    profile, (x,) = _profile(request, REQUEST), _finite(request, "body_x", source=REQUEST)
    if not abs(request.speed) <= MAX_SPEED:
        raise InputError(
            f"expected a finite number up to {MAX_SPEED:g} m/s, got {request.speed}", REQUEST, "speed"
        )
    angles = np.array(request.leg_angles[: 2 * LEGS] or START_ANGLES, np.float64)
    if len(angles) != LEGS or not np.isfinite(angles).all():
        raise InputError(
            f"expected {LEGS} finite angles or none, got {angles.tolist()}", REQUEST, "leg_angles"
        )
    check_start(robot, profile, x, REQUEST)
    return profile, State(x=x, speed=request.speed), angles


def read_outlook(message: Any, frame: str) -> Outlook:
    """Return a GroundAhead."""
    path, (speed, size, behind) = _path(message, frame), _finite(message, "speed", "size", "clear_behind")
    ahead, start = _finite(message, "obstacle_x", "start_x") if message.kind else (math.inf, math.inf)
    profile = _profile(message)._replace(blocked_x=message.blocked_x)
    return Outlook(path, speed, message.kind, ahead, size, start, behind, profile)


def read_plan(message: Any, robot: Robot, frame: str) -> PlacedPlan:
    """Return a CrossingPlan, if this robot can follow it."""
    path, count = _path(message, frame), len(message.speed)
    x, size, first_x, spacing, target_x = _finite(message, "x", "size", "first_x", "spacing", "target_x")
    if count == 0:
        return PlacedPlan(path, message.kind, x, size, target_x, None, message.reason)
    if not 2 <= count <= MAX_COMMANDS or len(message.leg_angles) != LEGS * count:
        given = f"has {count:,} speeds and {len(message.leg_angles):,} leg angles"
        raise InputError(f"{given}; expected 2 to {MAX_COMMANDS:,} speeds, and {LEGS} angles for each")
    if spacing <= 0:
        raise InputError(f"must be above 0, got {spacing}", place="spacing")
    angles, speed = np.array(message.leg_angles).reshape(LEGS, count), np.array(message.speed)
    lowest, highest = _leg_ranges(robot)
    if not (np.clip(angles.T, lowest, highest) == angles.T).all():
        raise InputError("must be within the legs' ranges", place="leg_angles")
    if not ((speed > 0) & (speed <= MAX_SPEED)).all():
        raise InputError(f"must be above 0 and at most {MAX_SPEED:g} m/s", place="speed")
    trajectory = Trajectory(first_x, spacing, angles, speed)
    return PlacedPlan(path, message.kind, x, size, target_x, trajectory, message.reason)


def _leg_ranges(robot: Robot) -> Floats:
    return np.array([leg_range(robot, leg) for leg in range(LEGS)]).T


def _profile(message: Any, source: str = "") -> Profile:
    for name in ("left", "right"):
        if (count := len(getattr(message, name))) != len(message.x):
            raise InputError(f"has {count} heights, but x has {len(message.x)}", source, name)
    profile = Profile(np.array(message.x, np.float64), np.array([message.left, message.right], np.float64))
    check_profile(profile, source, lambda row: f"sample {row}")
    return profile


def _path(message: Any, frame: str) -> Path:
    _require_frame(message, frame)
    return Path(*_finite(message, "path_x", "path_y", "path_heading"))


def _require_frame(message: Any, frame: str) -> None:
    if not same_frame(message.header.frame_id, frame):
        raise InputError(f"is in frame {shown(message.header.frame_id)}, but `frame` is {shown(frame)}")


def _finite(message: Any, *names: str, source: str = "") -> list[float]:
    for name in names:
        if not math.isfinite(value := getattr(message, name)):
            raise InputError(f"expected a finite number, got {value}", source, name)
    return [float(getattr(message, name)) for name in names]
