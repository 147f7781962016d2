"""Measured heights, and the evenly sampled ground around the robot that planning works on."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError
from priorplan_core.kernel import inline, kernel, subkernel
from wheel_leg_planner.robot import Fields, Robot, reach, scale, stance_height
from wheel_leg_planner.scalars import larger, smaller

# Distances are for the reference robot, and grow with `scale`.
SPACING = 0.02  # m between samples
BEHIND = 1.1  # m of ground kept behind the body's centre
SAMPLES = 288  # which reaches past the end of the longest crossing
PIT_DEPTH = 0.6  # m, assumed wherever the ground is unseen
EDGE_HEIGHT = 0.06  # m, the least sharp change that is an obstacle
SMALL_HOLE = 1.2  # wheel radii: if such a hole is a pit, a wheel dips only a fifth of its radius
GRAZING = 0.02  # m of unevenness that may hide ground from a low line of sight


class Profile(NamedTuple):
    """Ground height under the two wheel tracks, on any datum and at any spacing."""

    x: Floats  # (n,) m along the path, never decreasing
    height: Floats  # (2, n) m, left then right; NaN where unseen
    blocked_x: float = math.inf  # m, where something first stands between the tracks


class Ground(NamedTuple):
    """The ground around the robot, with its holes filled and its spikes removed."""

    first_x: float  # m along the path
    spacing: float  # m
    height: Floats  # (2, SAMPLES) m above the mean ground under the robot
    unseen: Bools  # (2, SAMPLES) where the height is an assumed pit


def ground_around(robot: Robot, profile: Profile, x: float) -> Ground:
    """Return the ground around a robot whose centre is at `x` [m]."""
    xs, heights = (
        np.ascontiguousarray(profile.x, np.float64),
        np.ascontiguousarray(profile.height, np.float64),
    )
    if xs.ndim != 1 or len(xs) < 2 or heights.shape != (2, len(xs)):
        raise InputError(f"a profile has x (n,) and height (2, n), got {xs.shape} and {heights.shape}")
    if not math.isfinite(x):
        raise InputError(f"the robot's x must be finite, got {x}")
    spacing = SPACING * scale(robot)
    first_x = (math.floor(x / spacing) - round(BEHIND / SPACING) + 0.5) * spacing
    ground = Ground(first_x, spacing, np.empty((2, SAMPLES)), np.zeros((2, SAMPLES), np.bool_))
    _sample(robot[:], xs, heights, float(x), ground[:])
    return ground


@inline
def index_at(ground: Ground, x: float) -> int:
    """Return the sample nearest to `x` [m]."""
    return int(smaller(larger((x - ground.first_x) / ground.spacing + 0.5, 0.0), SAMPLES - 1.0))


@inline
def between(values: Floats, position: float) -> float:
    """Interpolate (n,) values at a fractional index, holding the end values beyond the ends."""
    position = smaller(larger(position, 0.0), len(values) - 1.0)
    below = np.uint32(smaller(position, len(values) - 2.0))  # unsigned, so that it needs no wrapping
    return float(values[below] + (position - below) * (values[below + 1] - values[below]))


@kernel
def _sample(figures: Fields, xs: Floats, heights: Floats, x: float, terrain: Fields) -> None:
    robot, ground = Robot(*figures), Ground(*terrain)
    rear, front = index_at(ground, x - reach(robot)), index_at(ground, x + reach(robot))
    total, count = 0.0, 0
    for side in range(2):
        _resample(xs, heights[side], ground, ground.height[side])
        for j in range(rear, front):
            if not math.isnan(ground.height[side, j]):
                total += ground.height[side, j]
                count += 1
    datum = total / count if count else math.nan  # with no ground under the robot, nothing counts as seen
    for side in range(2):
        for j in range(SAMPLES):
            ground.height[side, j] -= datum
        _fill_holes(robot, x, ground, side)
        _remove_spikes(ground.height[side])


@subkernel
def _resample(xs: Floats, heights: Floats, ground: Ground, out: Floats) -> None:
    """Interpolate between seen points; leave NaN across unseen ones that span more than two samples."""
    before, high = 0, len(xs)
    while high - before > 1:
        middle = (before + high) // 2
        before, high = (middle, high) if xs[middle] <= ground.first_x else (before, middle)
    after = before
    for j in range(SAMPLES):
        x = ground.first_x + j * ground.spacing
        while after < len(xs) and (xs[after] < x or math.isnan(heights[after])):
            before = before if math.isnan(heights[after]) else after
            after += 1
        out[j] = math.nan
        if before < after < len(xs):
            width = xs[after] - xs[before]
            if after == before + 1 or width < 2.5 * ground.spacing:
                out[j] = heights[before] + (x - xs[before]) / width * (heights[after] - heights[before])
            elif x - xs[before] <= _vouched(xs[before + 1] - xs[before], ground):
                out[j] = heights[before]
            elif xs[after] - x <= _vouched(xs[after] - xs[after - 1], ground):
                out[j] = heights[after]


@inline
def _vouched(interval: float, ground: Ground) -> float:
    """Return how far [m] a seen point speaks for the ground towards an unseen one `interval` [m] away."""
    return min(max(interval, ground.spacing), 5 * ground.spacing) / 2


@subkernel
def _fill_holes(robot: Robot, x: float, ground: Ground, side: int) -> None:
    """Fill small holes and the shadows of seen drops. Any other hole ahead may be a pit, and becomes one."""
    height, size = ground.height[side], scale(robot)
    eye_x, eye_z = x + robot.lidar_x, stance_height(robot) + robot.lidar_z
    first = 0
    while first < SAMPLES:
        end = first
        while end < SAMPLES and math.isnan(height[end]):
            end += 1
        if end == first:
            first += 1
            continue
        near = height[first - 1] if first > 0 else 0.0
        far = height[end] if end < SAMPLES else near
        rim = far  # the first samples after a pit lie on its far wall, and must not pass for a drop
        for j in range(end, min(end + 3, SAMPLES)):
            rim = height[j] if height[j] > rim else rim
        sight = max(eye_z - near, 0.1 * size) / max(ground.first_x + first * ground.spacing - eye_x, 0.01)
        small, shadow = SMALL_HOLE * robot.wheel_radius, (near - rim) / sight
        explained = (end - first) * ground.spacing <= max(small, shadow + small / 2) + GRAZING * size / sight
        driven_over = ground.first_x + end * ground.spacing < x + reach(robot) - robot.wheel_radius
        for j in range(first, end):
            if end == SAMPLES or not (explained or driven_over):
                height[j] = min(near, far) - PIT_DEPTH * size
                ground.unseen[side, j] = True
            elif near - rim > EDGE_HEIGHT * size:
                height[j] = far
            else:
                height[j] = near + (far - near) * (j - first + 1) / (end - first + 1)
        first = end + 1


@subkernel
def _remove_spikes(height: Floats) -> None:
    """A running median of three, which keeps edges sharp."""
    before = height[0]
    for j in range(1, SAMPLES - 1):
        here, after = height[j], height[j + 1]
        height[j] = larger(smaller(before, here), smaller(larger(before, here), after))
        before = here
