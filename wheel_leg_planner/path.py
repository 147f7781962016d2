"""Where things are in a fixed frame, such as odom: the body's pose, and the straight path that it follows."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from wheel_leg_planner.robot import State


class Pose(NamedTuple):
    """The body's centre in the fixed frame, whose z axis is up."""

    position: Floats  # (3,) m
    roll_pitch_yaw: Floats  # (3,) rad

    @classmethod
    def of(cls, matrix: Floats) -> "Pose":
        """Return the pose that a (4, 4) transform stands for."""
        (xx, _, _, x), (yx, _, _, y), (zx, zy, zz, z), _ = matrix.tolist()
        angles = math.atan2(zy, zz), math.atan2(-zx, math.hypot(zy, zz)), math.atan2(yx, xx)
        return cls(np.array([x, y, z]), np.array(angles))

    @property
    def matrix(self) -> Floats:
        """The (4, 4) transform from the body's frame to the fixed one."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = rotation(self.roll_pitch_yaw), self.position
        return matrix


class Path(NamedTuple):
    """A straight line in the fixed frame; by default its x axis. Planning and control measure x along it."""

    x: float = 0.0  # m, the point where the distance along it is 0
    y: float = 0.0
    heading: float = 0.0  # rad

    @classmethod
    def ahead_of(cls, pose: Pose) -> "Path":
        """Return the path that begins under the body, and runs the way it faces."""
        return cls(float(pose.position[0]), float(pose.position[1]), float(pose.roll_pitch_yaw[2]))

    def point(self, along: float, left: float = 0.0) -> tuple[float, float]:
        """Return the fixed frame's x and y [m] of a place beside the path."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return self.x + along * cos - left * sin, self.y + along * sin + left * cos

    def locate(self, x: float, y: float) -> tuple[float, float]:
        """Return how far [m] along the path, and left of it, a point of the fixed frame is."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin

    def state(self, pose: Pose) -> State:
        """Return the state of a body relative to this path, without its speed."""
        (x, y, _), (_, pitch, yaw) = pose.position.tolist(), pose.roll_pitch_yaw.tolist()
        return State(*self.locate(x, y), math.remainder(yaw - self.heading, math.tau), pitch)


def rotation(roll_pitch_yaw: Floats) -> Floats:
    """Return the (3, 3) rotation by (3,) angles [rad] about the fixed x, y and z axes, in that order."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(roll_pitch_yaw).tolist(), np.sin(roll_pitch_yaw).tolist()
    return np.array(
        [
            [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
            [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
            [-sy, sx * cy, cx * cy],
        ]
    )
