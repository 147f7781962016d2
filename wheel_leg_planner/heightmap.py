"""A rolling heightmap, built from point clouds. It remembers the ground under and behind the robot."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.spatial.transform import Rotation

from priorplan_core.arrays import Floats, Ints
from priorplan_core.errors import InputError
from priorplan_core.kernel import inline, kernel
from wheel_leg_planner.ground import BEHIND, SAMPLES, SPACING, Profile
from wheel_leg_planner.robot import Robot, reach, scale, stance_height

# Distances are for the reference robot, and grow with `scale`.
LENGTH, WIDTH = 512, 128  # cells of SPACING along and across the path
SAME_SURFACE = 0.04  # m between heights in a cell that are averaged; of two surfaces, the higher is kept
HEADROOM = 0.5  # m above the LiDAR, over which points are ceilings and branches
MEMORY = 1.0  # s after which a lower point replaces a cell's height: what stood there has gone
MAX_WEIGHT = 16.0  # points in a cell's running mean, so that it follows a drifting height estimate
BLOCKING_POINTS = 3.0  # in a cell between the tracks, before it counts as an object


class Pose(NamedTuple):
    """The body in the frame whose x axis is the path."""

    position: Floats  # (3,) m
    roll_pitch_yaw: Floats  # (3,) rad


class _Cells(NamedTuple):
    size: float  # m
    columns: Ints  # (LENGTH,) which column of the endless strip each stored one now is
    height: Floats  # (LENGTH, WIDTH) m
    weight: Floats  # (LENGTH, WIDTH) points averaged
    stamp: Floats  # (LENGTH, WIDTH) s


class Heightmap:
    """Heights in a strip along the path, which moves with the robot. Use it from one thread."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self._stamp = robot, -math.inf
        grids = (np.zeros((LENGTH, WIDTH)) for _ in range(3))
        self._cells = _Cells(SPACING * scale(robot), np.full(LENGTH, np.iinfo(np.int64).min), *grids)

    def add(self, points: Floats, pose: Pose, stamp: float) -> None:
        """Add (n, 3) points [m] in the body's frame, with the body's pose at their own `stamp` [s].

        The first cloud, and the first after time has jumped back, must find the robot standing in its stance:
        the ground under its wheels, which the LiDAR cannot see, is taken from that.
        """
        if not np.isfinite([*pose.position, *pose.roll_pitch_yaw, stamp]).all():
            raise InputError(f"a cloud needs a finite pose and stamp, got {pose} at {stamp}")
        rotation = Rotation.from_euler("xyz", pose.roll_pitch_yaw).as_matrix()
        if stamp < self._stamp or math.isinf(self._stamp):
            self._cells.columns[:] = np.iinfo(np.int64).min
            _insert(self._cells, self._footprint() @ rotation.T + pose.position, pose.position[0], -math.inf)
        self._stamp = stamp
        robot = self._robot
        own = (np.abs(points[:, 0]) < self._own_length) & (
            np.abs(points[:, 1]) < robot.track / 2 + robot.wheel_width
        )
        kept = (
            ~own & (points[:, 2] < robot.lidar_z + HEADROOM * scale(robot)) & np.isfinite(points).all(axis=1)
        )
        _insert(self._cells, points[kept] @ rotation.T + pose.position, pose.position[0], float(stamp))

    def profile(self, x: float) -> Profile:
        """Return the heights under the wheel tracks, around a robot whose centre is at `x` [m]."""
        size = self._cells.size
        first = math.floor(x / size) - round(BEHIND / SPACING) - 1
        heights = np.empty((3, SAMPLES + 2))
        _read_tracks(self._robot, self._cells, first, heights)
        along = (first + np.arange(SAMPLES + 2) + 0.5) * size
        return between_tracks(self._robot, along, heights, x + reach(self._robot))

    @property
    def _own_length(self) -> float:
        return self._robot.shoulder_spacing + self._robot.leg_length + self._robot.wheel_radius

    def _footprint(self) -> Floats:
        step, half_width = self._cells.size / 2, self._robot.track / 2
        x, y = np.meshgrid(np.arange(-self._own_length, self._own_length, step), [-half_width, half_width])
        return np.column_stack([x.ravel(), y.ravel(), np.full(x.size, -stance_height(self._robot))])


def between_tracks(robot: Robot, x: Floats, heights: Floats, from_x: float) -> Profile:
    """Return the profile of (3, n) heights: the left track, the right, and the highest point between them.

    Plans see only the tracks. So the profile ends, as blocked, at the first thing after `from_x` [m] that
    stands between them by more than half the belly's clearance.
    """
    tracks = np.nan_to_num(np.fmax(heights[0], heights[1]), nan=-np.inf)
    nearby = maximum_filter1d(tracks, 2 * math.ceil(1.5 * robot.wheel_radius / (x[1] - x[0])) + 1)
    belly = stance_height(robot) - robot.body_height / 2
    blocked = (heights[2] > nearby + belly / 2) & np.isfinite(nearby) & (x > from_x)
    if not blocked.any():
        return Profile(x, heights[:2])
    first = int(np.argmax(blocked))
    return Profile(x, np.where(x < x[first], heights[:2], np.nan), float(x[first]))


@kernel
def _insert(cells: _Cells, points: Floats, x: float, stamp: float) -> None:
    same = SAME_SURFACE / SPACING * cells.size
    for k in range(len(points)):
        along, across, z = points[k, 0] / cells.size, points[k, 1] / cells.size + WIDTH / 2, points[k, 2]
        if not (abs(along - x / cells.size) < LENGTH / 2 - 1 and 0 <= across < WIDTH):
            continue
        column, j = math.floor(along), int(across)
        i = column % LENGTH
        if cells.columns[i] != column:
            cells.columns[i] = column
            for other in range(WIDTH):
                cells.weight[i, other] = 0.0
        above, weight = z - cells.height[i, j], cells.weight[i, j]
        if weight == 0 or above > same or (above < -same and stamp - cells.stamp[i, j] > MEMORY):
            cells.height[i, j], cells.weight[i, j], cells.stamp[i, j] = z, 1.0, stamp
        elif above >= -same:
            cells.weight[i, j], cells.stamp[i, j] = min(weight + 1, MAX_WEIGHT), stamp
            cells.height[i, j] += above / cells.weight[i, j]


@kernel
def _read_tracks(robot: Robot, cells: _Cells, first: int, heights: Floats) -> None:
    for k in range(heights.shape[1]):
        i = (first + k) % LENGTH
        heights[0, k] = heights[1, k] = heights[2, k] = math.nan
        if cells.columns[i] != first + k:
            continue
        heights[0, k] = _track_height(cells, i, robot.track / 2, robot.wheel_width)
        heights[1, k] = _track_height(cells, i, -robot.track / 2, robot.wheel_width)
        half = int((robot.track / 2 - robot.wheel_width) / cells.size)
        for j in range(WIDTH // 2 - half, WIDTH // 2 + half):
            if cells.weight[i, j] >= BLOCKING_POINTS and not cells.height[i, j] <= heights[2, k]:
                heights[2, k] = cells.height[i, j]


@inline
def _track_height(cells: _Cells, i: int, y: float, half_width: float) -> float:
    """Return the mean of the highest surface in a band, or NaN if it is unseen."""
    first = max(int((y - half_width) / cells.size + WIDTH / 2), 0)
    end = min(int((y + half_width) / cells.size + WIDTH / 2) + 1, WIDTH)
    top, total, weight = -math.inf, 0.0, 0.0
    for j in range(first, end):
        top = max(top, cells.height[i, j]) if cells.weight[i, j] else top
    for j in range(first, end):
        if cells.weight[i, j] and cells.height[i, j] > top - SAME_SURFACE / SPACING * cells.size:
            total, weight = total + cells.weight[i, j] * cells.height[i, j], weight + cells.weight[i, j]
    return total / weight if weight else math.nan
