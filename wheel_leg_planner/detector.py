"""Finds the next step or trench, and where its crossing starts and ends."""

import math
from typing import Literal, NamedTuple, get_args

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel, subkernel
from wheel_leg_planner.ground import EDGE_HEIGHT, PIT_DEPTH, SAMPLES, Ground, index_at
from wheel_leg_planner.robot import Fields, Robot, reach, scale
from wheel_leg_planner.scalars import larger, smaller

Kind = Literal["step_up", "step_down", "trench"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# Distances are for the reference robot, and grow with `scale`.
RUN_UP = 1.2  # m, the paper's L_d: a crossing starts this far before the obstacle and ends as far after
MAX_SKEW = 0.5  # m between the left and right edges of one obstacle
MARGIN = 0.04  # m kept between a standing wheel and an edge
CRACK = 0.8  # wheel radii: wheels simply roll over a narrower trench

_SPAN = 3  # samples averaged on either side of an edge
_RIM = 4  # samples beyond a trench's edge, where the ground gives the level of its rim
_DOWN, _TRENCH = KINDS.index("step_down"), KINDS.index("trench")

_Pair = tuple[float, float]
_Found = tuple[_Pair, _Pair, _Pair, float, float, float, bool, bool, float]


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
    is_hidden: bool  # whether this step down is only the end of the seen ground
    rim: float  # m across the top of a trench, whose size is measured half-way down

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
    kind, found = _detect(robot[:], ground[:], float(x))
    return None if kind < 0 else Obstacle(KINDS[kind], *found)


@kernel
def _detect(figures: Fields, terrain: Fields, x: float) -> tuple[int, _Found]:
    """Return an index into KINDS, or -1, and the other fields of an `Obstacle`."""
    robot, ground = Robot(*figures), Ground(*terrain)
    size, tip = scale(robot), reach(robot)
    from_x = x + tip - 2 * robot.wheel_radius
    blind = _first_unseen(ground, from_x)
    if blind < x + tip:  # it has no edge, but is no less a pit
        here, behind, depth = (blind, blind), blind - RUN_UP * size, -PIT_DEPTH * size
        return _DOWN, (
            here,
            here,
            (depth, depth),
            behind,
            behind,
            blind,
            True,
            _is_hidden(ground, blind),
            0.0,
        )
    left, right = (
        _scan(robot, ground, ground.height[0], from_x),
        _scan(robot, ground, ground.height[1], from_x),
    )
    first = left if left.near <= right.near else right
    left, right = _as_part_of(first, left, size), _as_part_of(first, right, size)
    far, clear_x = larger(left.far, right.far), smaller(left.clear_x, right.clear_x)
    unseen_x = _first_unseen(ground, far)
    is_unseen = unseen_x < clear_x + _SPAN * ground.spacing
    clear_x = smaller(smaller(clear_x, unseen_x), ground.first_x + SAMPLES * ground.spacing)
    rim = larger(
        _rim_width(ground, ground.height[0], left, size), _rim_width(ground, ground.height[1], right, size)
    )
    return first.kind, (
        (left.near, right.near),
        (left.far, right.far),
        (left.rise, right.rise),
        first.near - RUN_UP * size,
        smaller(far + RUN_UP * size, clear_x - tip - MARGIN * size),
        clear_x,
        is_unseen,
        first.kind == _DOWN and _is_hidden(ground, far),
        rim if first.kind == _TRENCH else 0.0,
    )


@inline
def _as_part_of(first: _Track, track: _Track, size: float) -> _Track:
    """Return the track, or level ground if what it found is another obstacle than the first."""
    if track.kind == first.kind and track.near < first.near + MAX_SKEW * size:
        return track
    return _Track(first.kind, first.near, first.near, 0.0, track.near)


@inline
def _is_hidden(ground: Ground, edge_x: float) -> bool:
    beyond = index_at(ground, edge_x + 2 * ground.spacing)
    return bool(ground.unseen[0, beyond] or ground.unseen[1, beyond])


@subkernel
def _rim_width(ground: Ground, height: Floats, trench: _Track, size: float) -> float:
    margin = _RIM * ground.spacing
    first, last = index_at(ground, trench.near - margin), index_at(ground, trench.far + margin)
    level, samples = smaller(height[first], height[last]) - EDGE_HEIGHT * size / 2, 0
    for j in range(first, last):
        samples += height[j] < level
    return samples * ground.spacing


@subkernel
def _scan(robot: Robot, ground: Ground, height: Floats, from_x: float) -> _Track:
    """Return the first obstacle on one track; its `kind` is -1 and `near` is infinite if there is none."""
    size = scale(robot)
    kind, near, far, rise, level = -1, math.inf, math.inf, 0.0, 0.0
    j = index_at(ground, larger(from_x, ground.first_x + _SPAN * ground.spacing))
    while True:
        j, position, before, after = _next_edge(height, j, EDGE_HEIGHT * size)
        x = ground.first_x + position * ground.spacing
        if math.isinf(x):
            return _Track(kind, near, far, rise, x)
        if kind < 0:
            kind, near, far, rise, level = int(after < before), x, x, after - before, before
        elif kind == _DOWN and after > before and x - near < RUN_UP * size + reach(robot):
            kind, far, rise = _TRENCH, x, after - level
            if far - near < CRACK * robot.wheel_radius and abs(rise) < EDGE_HEIGHT * size:
                kind, near = -1, math.inf
        elif kind == _TRENCH and after > before and x - far < robot.wheel_radius:
            far, rise = x, after - level  # a far wall that was measured in two parts
        else:
            return _Track(kind, near, far, rise, x)


@subkernel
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
    return j, k + smaller(larger(share, 0.0), 1.0), before, after


@inline
def _level(height: Floats, first: int) -> float:
    return float(height[first] + height[first + 1] + height[first + 2]) / _SPAN


@inline
def _change(height: Floats, j: int) -> float:
    return _level(height, j + 1) - _level(height, j - _SPAN)
