"""A rolling heightmap, built from point clouds. It remembers the ground under and behind the robot."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from priorplan_core.arrays import Floats, Ints
from priorplan_core.errors import InputError
from priorplan_core.kernel import inline, kernel
from wheel_leg_planner.ground import BEHIND, SAMPLES, SPACING, Profile
from wheel_leg_planner.path import Path, Pose, rotation
from wheel_leg_planner.robot import Robot, reach, scale, stance_height

# Distances are for the reference robot, and grow with `scale`.
SIDE = 512  # cells of SPACING along each edge of the square around the robot
SAME_SURFACE = 0.04  # m between heights in a cell that are averaged; of two surfaces, the higher is kept
HEADROOM = 0.5  # m above the LiDAR, over which points are ceilings and branches
MEMORY = 1.0  # s after which a lower point replaces a cell's height: what stood there has gone
MAX_WEIGHT = 16.0  # points in a cell's running mean, so that it follows a drifting height estimate
BLOCKING_POINTS = 3.0  # in a cell between the tracks, before it counts as an object

_X_AXIS = Path()


class _Cells(NamedTuple):
    """The cell in column c and row r of the endless plane is stored at [c % SIDE, r % SIDE]."""

    size: float  # m
    places: Ints  # (SIDE, SIDE, 2) the column and row that each now stands for
    height: Floats  # (SIDE, SIDE) m
    weight: Floats  # (SIDE, SIDE) points averaged; 0 where empty
    stamp: Floats  # (SIDE, SIDE) s


class Heightmap:
    """Heights in a square of the fixed frame, which moves with the robot. Use it from one thread.

    The first cloud, and the first after time has jumped back, must find the robot on level ground,
    `ride_height` [m] below its centre; the stance's, unless you set it. The ground that the wheels can
    turn on, which the LiDAR cannot see, is taken from that. `level_radius` [m] widens that disc.
    """

    def __init__(self, robot: Robot, level_radius: float = 0.0) -> None:
        self._robot, self._stamp, self.ride_height = robot, -math.inf, stance_height(robot)
        self._own_length = robot.shoulder_spacing + robot.leg_length + robot.wheel_radius
        self._own_length += SAME_SURFACE * scale(robot)  # or noise would put a raised wheel into the map
        self._level_radius = max(level_radius, math.hypot(self._own_length, robot.track / 2))
        grids = (np.zeros((SIDE, SIDE)) for _ in range(3))
        self._cells = _Cells(SPACING * scale(robot), np.zeros((SIDE, SIDE, 2), np.int64), *grids)

    def clear(self) -> None:
        """Forget all ground."""
        self._cells.weight.fill(0.0)
        self._stamp = -math.inf

    def add(self, points: Floats, pose: Pose, stamp: float) -> None:
        """Add (n, 3) points [m] in the body's frame, with the body's pose at their own `stamp` [s]."""
        if not np.isfinite([*pose.position, *pose.roll_pitch_yaw, stamp]).all():
            raise InputError(f"a cloud needs a finite pose and stamp, got {pose} at {stamp}")
        if stamp < self._stamp:
            self.clear()
        robot, (x, y, z) = self._robot, points.T
        own = (np.abs(x) < self._own_length) & (np.abs(y) < robot.track / 2 + robot.wheel_width)
        kept = ~own & (z < robot.lidar_z + HEADROOM * scale(robot)) & np.isfinite(x + y + z)
        if math.isinf(self._stamp):
            self._place(self._footing(), pose, -math.inf)
        self._place(points[kept], pose, float(stamp))
        self._stamp = stamp

    def profile(self, x: float, path: Path = _X_AXIS) -> Profile:
        """Return the heights under the wheel tracks, around a robot whose centre is `x` [m] along `path`."""
        size = self._cells.size
        first = math.floor(x / size) - round(BEHIND / SPACING) - 1
        along, heights = (first + np.arange(SAMPLES + 2) + 0.5) * size, np.empty((3, SAMPLES + 2))
        _read_tracks(self._robot, self._cells, Path(*map(float, path)), along, heights)
        return between_tracks(self._robot, along, heights, x + reach(self._robot))

    def surface(self, pose: Pose) -> Floats:
        """Return the (n, 3) centres [m] of the known cells around a pose, in the fixed frame."""
        cells, known = self._cells, self._cells.weight > 0
        centres = (cells.places[known] + 0.5) * cells.size
        near = np.abs(centres - pose.position[:2]).max(axis=1) < SIDE / 2 * cells.size
        return np.column_stack([centres[near], cells.height[known][near]])

    def _place(self, points: Floats, pose: Pose, stamp: float) -> None:
        placed = points @ rotation(pose.roll_pitch_yaw).T + pose.position
        _insert(self._cells, placed, float(pose.position[0]), float(pose.position[1]), stamp)

    def _footing(self) -> Floats:
        steps = np.arange(-self._level_radius, self._level_radius, 0.7 * self._cells.size)
        x, y = np.meshgrid(steps, steps)
        inside = np.hypot(x, y) < self._level_radius
        return np.column_stack([x[inside], y[inside], np.full(inside.sum(), -self.ride_height)])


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
def _insert(cells: _Cells, points: Floats, x: float, y: float, stamp: float) -> None:
    same, extent = SAME_SURFACE / SPACING * cells.size, (SIDE / 2 - 1) * cells.size
    for k in range(len(points)):
        if not (abs(points[k, 0] - x) < extent and abs(points[k, 1] - y) < extent):
            continue
        column, row = math.floor(points[k, 0] / cells.size), math.floor(points[k, 1] / cells.size)
        i, j, z = column % SIDE, row % SIDE, points[k, 2]
        weight, height = _cell(cells, points[k, 0], points[k, 1])
        above = z - height
        if weight == 0 or above > same or (above < -same and stamp - cells.stamp[i, j] > MEMORY):
            cells.places[i, j, 0], cells.places[i, j, 1] = column, row
            cells.height[i, j], cells.weight[i, j], cells.stamp[i, j] = z, 1.0, stamp
        elif above >= -same:
            cells.weight[i, j], cells.stamp[i, j] = min(weight + 1, MAX_WEIGHT), stamp
            cells.height[i, j] += above / cells.weight[i, j]


@kernel
def _read_tracks(robot: Robot, cells: _Cells, path: Path, along: Floats, heights: Floats) -> None:
    cos, sin, same = math.cos(path.heading), math.sin(path.heading), SAME_SURFACE / SPACING * cells.size
    for band in range(3):  # left, right, between
        middle, half = (0.5 - band) * robot.track, robot.wheel_width
        if band == 2:
            middle, half = 0.0, robot.track / 2 - robot.wheel_width - cells.size / 2
        first, end = math.floor((middle - half) / cells.size), math.floor((middle + half) / cells.size) + 1
        for k in range(len(along)):
            x, y = path.x + along[k] * cos, path.y + along[k] * sin
            top, total, count = -math.inf, 0.0, 0.0
            for second_pass in range(2):  # find the highest surface, then its mean height
                for j in range(first, end):
                    left = (j + 0.5) * cells.size
                    weight, height = _cell(cells, x - left * sin, y + left * cos)
                    if weight >= (BLOCKING_POINTS if band == 2 else 1.0):
                        top = max(top, height)
                        if second_pass and height > top - same:
                            total, count = total + weight * height, count + weight
            heights[band, k] = total / count if count else math.nan


@inline
def _cell(cells: _Cells, x: float, y: float) -> tuple[float, float]:
    """Return the weight and the height [m] at a point; the weight is 0 if the ground there is unseen."""
    column, row = math.floor(x / cells.size), math.floor(y / cells.size)
    i, j = column % SIDE, row % SIDE
    is_here = cells.places[i, j, 0] == column and cells.places[i, j, 1] == row
    return cells.weight[i, j] if is_here else 0.0, cells.height[i, j]
