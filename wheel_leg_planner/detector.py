"""Finds the next step or trench, and where its crossing starts and ends."""

import math
from typing import Literal, NamedTuple, get_args

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel, subkernel
from wheel_leg_planner.ground import EDGE_HEIGHT, PIT_DEPTH, SAMPLES, Ground, index_at
from wheel_leg_planner.robot import Robot, reach, scale

Kind = Literal["step_up", "step_down", "trench"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# Distances are for the reference robot, and grow with `scale`.
RUN_UP = 1.2  # m, the paper's L_d: a crossing starts this far before the obstacle and ends as far after
MAX_SKEW = 0.5  # m between the left and right edges of one obstacle
MARGIN = 0.04  # m kept between a standing wheel and an edge
CRACK = 0.8  # wheel radii: wheels simply roll over a narrower trench

_SPAN = 3  # samples averaged on either side of an edge


class Obstacle(NamedTuple):
    """A step or trench. Pairs are left, then right; distances are metres along the path."""

    kind: Kind
    near: tuple[float, float]
    far: tuple[float, float]  # equal to `near` for a step
    rise: tuple[float, float]  # m from the ground before it to the ground after it
    start_x: float  # the body's centre where the crossing starts
    target_x: float  # and where it ends
    clear_x: float  # where the next edge or unseen ground begins
    clear_is_unseen: bool

    @property
    def x(self) -> float:
        """Where the obstacle begins."""
        return min(self.near)

    @property
    def size(self) -> float:
        """The height of a step or the width of a trench [m], on the side where it is larger."""
        if self.kind == "trench":
            return max(self.far[0] - self.near[0], self.far[1] - self.near[1])
        return max(abs(self.rise[0]), abs(self.rise[1]))

    @property
    def description(self) -> str:
        """The obstacle in words."""
        return f"the {self.size:.2f} m {self.kind.replace('_', ' ')} at x = {self.x:.2f} m"


class _Track(NamedTuple):
    kind: int  # index into KINDS
    near: float
    far: float
    rise: float
    clear_x: float


def detect(robot: Robot, ground: Ground, x: float) -> Obstacle | None:
    """Return the nearest obstacle ahead of the front wheels of a robot whose centre is at `x` [m]."""
    size, tip = scale(robot), reach(robot)
    from_x = x + tip - 2 * robot.wheel_radius
    if (blind := _first_unseen(ground, from_x)) < x + tip:  # it has no edge, but is no less a pit
        here, behind = (blind, blind), blind - RUN_UP * size
        return Obstacle("step_down", here, here, (-PIT_DEPTH * size,) * 2, behind, behind, blind, True)
    tracks = [_Track(*_scan(robot, ground, side, from_x)) for side in range(2)]
    first = min(tracks, key=lambda track: track.near)
    if math.isinf(first.near):
        return None
    left, right = (
        track
        if track.kind == first.kind and track.near < first.near + MAX_SKEW * size
        else _Track(first.kind, first.near, first.near, 0.0, track.near)
        for track in tracks
    )
    far, clear_x = max(left.far, right.far), min(left.clear_x, right.clear_x)
    unseen_x = _first_unseen(ground, far)
    is_unseen = unseen_x < clear_x + _SPAN * ground.spacing
    clear_x = min(clear_x, unseen_x, ground.first_x + SAMPLES * ground.spacing)
    return Obstacle(
        KINDS[first.kind],
        (left.near, right.near),
        (left.far, right.far),
        (left.rise, right.rise),
        first.near - RUN_UP * size,
        min(far + RUN_UP * size, clear_x - tip - MARGIN * size),
        clear_x,
        is_unseen,
    )


@kernel
def _scan(robot: Robot, ground: Ground, side: int, from_x: float) -> tuple[int, float, float, float, float]:
    """Return the fields of a `_Track`; `near` is infinite if the track has no obstacle."""
    height, size = ground.height[side], scale(robot)
    kind, near, far, rise, level = -1, math.inf, math.inf, 0.0, 0.0
    j = max(index_at(ground, from_x), _SPAN)
    while True:
        j, position, before, after = _next_edge(height, j, EDGE_HEIGHT * size)
        x = ground.first_x + position * ground.spacing
        if math.isinf(x):
            return kind, near, far, rise, x
        if kind < 0:
            kind, near, far, rise, level = int(after < before), x, x, after - before, before
        elif kind == 1 and after > before and x - near < RUN_UP * size + reach(robot):
            kind, far, rise = 2, x, after - level
            if far - near < CRACK * robot.wheel_radius and abs(rise) < EDGE_HEIGHT * size:
                kind, near = -1, math.inf
        elif kind == 2 and after > before and x - far < robot.wheel_radius:
            far, rise = x, after - level  # a far wall that was measured in two parts
        else:
            return kind, near, far, rise, x


@kernel
def _first_unseen(ground: Ground, after_x: float) -> float:
    for j in range(index_at(ground, after_x) + _SPAN, SAMPLES):
        if ground.unseen[0, j] or ground.unseen[1, j]:
            return ground.first_x + (j - 0.5) * ground.spacing
    return math.inf


@subkernel
def _next_edge(height: Floats, j: int, least: float) -> tuple[int, float, float, float]:
    """Return the sample after the next edge, the edge's fractional index, and the levels either side."""
    end = SAMPLES - _SPAN
    while j < end and abs(_change(height, j)) < least:
        j += 1
    if j >= end:
        return j, math.inf, 0.0, 0.0
    first, sign = j, math.copysign(1.0, _change(height, j))
    while j < end and sign * _change(height, j) >= least:
        j += 1
    before, after = _level(height, first - _SPAN + 1), _level(height, j - 1)
    half, k = (before + after) / 2, first - 1
    while k < j and sign * (height[k + 1] - half) < 0:
        k += 1
    share = (half - height[k]) / (height[k + 1] - height[k]) if height[k + 1] != height[k] else 0.5
    return j, k + min(max(share, 0.0), 1.0), before, after


@inline
def _level(height: Floats, first: int) -> float:
    return float(height[first] + height[first + 1] + height[first + 2]) / _SPAN


@inline
def _change(height: Floats, j: int) -> float:
    return _level(height, j + 1) - _level(height, j - _SPAN)
