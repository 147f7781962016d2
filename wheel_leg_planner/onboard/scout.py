"""From clouds and odometry to the ground ahead, whichever way the robot faces."""

import math
from bisect import bisect_left
from collections import deque
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from wheel_leg_planner.detector import MARGIN, detect
from wheel_leg_planner.ground import SPACING, Profile, ground_around
from wheel_leg_planner.heightmap import Heightmap
from wheel_leg_planner.path import Path, Pose
from wheel_leg_planner.robot import Robot, reach, scale

HISTORY = 2000  # poses: 2 s of the fastest odometry
MAX_GAP = 0.25  # s between two poses, over which the motion between them is unknown
SPEED_TIME = 0.05  # s over which the speed is measured
JUMP = 0.2  # m or rad by which odometry may move at once, beyond what the robot can drive
MAX_SPIN = 3.0  # rad/s


class Outlook(NamedTuple):
    """The ground along the robot's heading. Distances [m] are from the body's centre."""

    path: Path
    speed: float  # m/s
    kind: str  # of the first obstacle; "unseen" where the known ground ends, and "" for none
    obstacle_x: float  # infinite if there is none
    size: float
    start_x: float  # of its crossing
    clear_behind: float  # how far the robot may reverse
    profile: Profile


class Scout:
    """Keeps a heightmap in the odometry's frame. Use it from one thread."""

    def __init__(self, robot: Robot, level_radius: float = 0.0) -> None:
        self.robot, self.heightmap = robot, Heightmap(robot, level_radius)
        self._stamps: deque[float] = deque(maxlen=HISTORY)
        self._poses: deque[Pose] = deque(maxlen=HISTORY)
        self._last_cloud, self._knows_legs = -math.inf, False

    @property
    def pose(self) -> Pose:
        """The latest pose."""
        return self._poses[-1]

    @property
    def stamp(self) -> float:
        """The latest pose's stamp [s]."""
        return self._stamps[-1]

    def move(self, pose: Pose, stamp: float) -> None:
        """Take odometry at `stamp` [s]. A jump, in place or back in time, clears the map."""
        if self._stamps and is_jump(self.robot, self.pose, pose, stamp - self.stamp):
            self._stamps.clear()
            self._poses.clear()
            self.heightmap.clear()
            self._last_cloud = -math.inf
        self._stamps.append(stamp)
        self._poses.append(pose)

    def stand(self, angles: Floats) -> None:
        """Take the legs' (6,) angles [rad]. Without them, the robot must start in its stance."""
        height = self.robot.wheel_radius + self.robot.leg_length * float(np.cos(angles).max())
        if not self._knows_legs and abs(height - self.heightmap.ride_height) > SPACING * scale(self.robot):
            self.heightmap.clear()
        self.heightmap.ride_height, self._knows_legs = height, True

    def pose_at(self, stamp: float) -> Pose:
        """Return the pose at a `stamp` [s] that odometry has reached."""
        after = bisect_left(self._stamps, stamp)
        if self._stamps[after] == stamp:
            return self._poses[after]
        if after == 0 or (gap := self._stamps[after] - self._stamps[after - 1]) > MAX_GAP:
            raise InputError(f"there is no odometry for its stamp, {stamp:.3f} s")
        share, one, other = (
            (stamp - self._stamps[after - 1]) / gap,
            self._poses[after - 1],
            self._poses[after],
        )
        position = one.position + share * (other.position - one.position)
        return Pose(position, one.roll_pitch_yaw + share * _turned(one, other))

    def add(self, points: Floats, stamp: float) -> None:
        """Add (n, 3) points [m] in the body's frame, measured at a `stamp` [s] that odometry has reached."""
        pose = self.pose_at(stamp)
        self._last_cloud = max(self._last_cloud, stamp)  # a second sensor's cloud may be the older one
        self.heightmap.add(points, pose, self._last_cloud)

    def outlook(self) -> Outlook:
        """Return what lies ahead of the latest pose."""
        robot, path = self.robot, Path.ahead_of(self.pose)
        profile = self.heightmap.profile(0.0, path)
        ground = ground_around(robot, profile, 0.0)
        found, behind = detect(robot, ground, 0.0), self._clear_behind(path)
        speed = self._speed(path)
        if found is None:
            return Outlook(path, speed, "", math.inf, 0.0, math.inf, behind, profile)
        kind, size = ("unseen", 0.0) if found.is_hidden else (found.kind, found.size)
        return Outlook(path, speed, kind, found.x, size, found.start_x, behind, profile)

    def _speed(self, path: Path) -> float:
        """From the poses, since many LiDAR odometries leave the twist at zero."""
        earlier = max(bisect_left(self._stamps, self._stamps[-1] - SPEED_TIME) - 1, 0)
        elapsed = self._stamps[-1] - self._stamps[earlier]
        return -path.state(self._poses[earlier]).x / elapsed if elapsed else 0.0

    def _clear_behind(self, path: Path) -> float:
        robot, profile = (
            self.robot,
            self.heightmap.profile(0.0, path._replace(heading=path.heading + math.pi)),
        )
        found = detect(robot, ground_around(robot, profile, 0.0), 0.0)
        edge = float(profile.x[-1]) if found is None else found.x
        return max(edge - reach(robot) - MARGIN * scale(robot), 0.0)


def is_jump(robot: Robot, before: Pose, after: Pose, elapsed: float) -> bool:
    """Return whether no robot could have gone from one pose to the other in `elapsed` [s]."""
    elapsed = min(elapsed, MAX_GAP)  # it stops without odometry, so a restarted estimator gains no leeway
    moved, turned = math.dist(before.position, after.position), float(np.abs(_turned(before, after)).max())
    fastest = 2 * robot.max_wheel_rate * robot.wheel_radius
    return elapsed < 0 or moved > JUMP + fastest * elapsed or turned > JUMP + MAX_SPIN * elapsed


def _turned(before: Pose, after: Pose) -> Floats:
    return (after.roll_pitch_yaw - before.roll_pitch_yaw + math.pi) % math.tau - math.pi
