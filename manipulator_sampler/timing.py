"""A timed trajectory along a path, within the joints' limits and as collision-free as the path.

1. Each corner is rounded by the largest parabola that the checker proves free. Failing that, the arm stops.
2. toppra finds the fastest motion along each stretch between two stops.
3. That motion, sampled evenly, gives the control points of a cubic B-spline in time. Its velocity and
   acceleration are averages of the control points' differences, so checking those checks every instant. And
   a controller that joins the spline's knots with cubics or quintics gets the spline itself.
4. Wherever the spline leaves the path, it is proved again, in a tube that also holds its chords.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from manipulator_sampler.problem import Request
from manipulator_sampler.robot import Robot
from priorplan_core.arrays import Floats

# Its docstrings hold LaTeX, of which Python warns at length wherever the installer did not compile them.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*toppra")

PERIOD = 0.01  # s between points, unless that would make more than MAX_POINTS
MAX_POINTS = 2000
ROUNDINGS = (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32)  # shares of the largest parabola that fits
CHORDS = 16  # by which a parabola is tried
GRID_INTERVALS = 80  # that toppra gets for the whole path, and at least MIN_INTERVALS for each piece
MIN_INTERVALS = 12
SAME_POINT = 1e-12  # rad or m

Proves = Callable[[Floats, float], bool]  # is all within a tube [rad a joint] of a polyline (n, dof) free?


class Trajectory(NamedTuple):
    """The knots of a cubic spline with continuous acceleration, from rest to rest."""

    joint_names: tuple[str, ...]
    times: Floats  # (n,) s, from 0
    positions: Floats  # (n, dof) rad or m
    velocities: Floats  # (n, dof) per s
    accelerations: Floats  # (n, dof) per s^2


class Limits(NamedTuple):
    """What the joints may do; infinite where no file says."""

    velocity: Floats  # (dof,) per s
    acceleration: Floats  # (dof,) per s^2


class _Stretch(NamedTuple):
    """Pieces between two stops, each `start + slope * s + bend * s^2 / 2` for s from 0 to its length."""

    start: Floats  # (pieces, dof)
    slope: Floats  # (pieces, dof)
    bend: Floats  # (pieces, dof)
    length: Floats  # (pieces,)
    place: Floats  # (pieces,) along the path: k for the corner at waypoint k, k + 0.5 for the edge after it


def joint_limits(robot: Robot, joint_names: Sequence[str], request: Request) -> Limits:
    """Return the joints' limits times the request's scaling factors. A mimic joint limits its leader too."""
    limits = np.full((len(joint_names), 2), np.inf)
    for joint in robot.joints.values():
        leader, ratio = (joint.mimic.joint, abs(joint.mimic.multiplier)) if joint.mimic else (joint.name, 1.0)
        if leader in joint_names and ratio:
            own = np.array([joint.max_velocity or np.inf, joint.max_acceleration or np.inf]) / ratio
            limits[joint_names.index(leader)] = np.minimum(limits[joint_names.index(leader)], own)
    return Limits(limits[:, 0] * request.velocity_scaling, limits[:, 1] * request.acceleration_scaling)


def missing_limits(joint_names: Sequence[str], limits: Limits) -> str:
    """Say which limits a trajectory needs and no file gives; empty if there are none."""
    for quantity, values in limits._asdict().items():
        if names := [name for name, value in zip(joint_names, values, strict=True) if math.isinf(value)]:
            joints = "any joint" if len(names) == len(joint_names) else ", ".join(names)
            return f"no trajectory: no max_{quantity} is known for {joints}; give a joint_limits.yaml"
    return ""


def time_path(joint_names: Sequence[str], path: ArrayLike, limits: Limits, proves: Proves) -> Trajectory:
    """Return a trajectory along a collision-free path (n, dof), within finite limits."""
    points = np.asarray(path, dtype=np.float64)
    points = points[np.append(True, np.abs(np.diff(points, axis=0)).max(axis=1) > SAME_POINT)]
    if len(points) == 1:
        return Trajectory(tuple(joint_names), np.zeros(1), points, 0 * points, 0 * points)
    cuts = np.array([0.0, *(_cut(points[k - 1 : k + 2], proves) for k in range(1, len(points) - 1)), 0.0])
    shrunk: set[int] = set()
    while True:
        controls, places, period = _control_points(_stretches(points, cuts), limits)
        trajectory = _spline(tuple(joint_names), controls, period, limits)
        failed = [
            k for k in np.flatnonzero(cuts).tolist() if not _proves_corner(trajectory, places, k, proves)
        ]
        if not failed:
            return trajectory
        for corner in failed:
            cuts[corner] *= 0.0 if corner in shrunk else 0.5
            shrunk.add(corner)


def _cut(corner: Floats, proves: Proves) -> float:
    """Return how far before and after the middle one of three waypoints the rounding may reach."""
    legs = corner[[0, 2]] - corner[1]
    lengths = np.linalg.norm(legs, axis=1)
    along = np.linspace(0, 1, CHORDS + 1)[:, None]
    for share in ROUNDINGS:
        cut = share * float(lengths.min()) / 2
        before, after = legs / lengths[:, None] * cut
        curve = corner[1] + (1 - along) ** 2 * before + along**2 * after
        # Twice the chords' own error, to leave the spline some room.
        if proves(curve, float(np.abs(before + after).max()) / (2 * CHORDS**2)):
            return cut
    return 0.0


def _stretches(points: Floats, cuts: Floats) -> list[_Stretch]:
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    directions = np.diff(points, axis=0) / lengths[:, None]
    stretches = []
    for first, last in pairwise(np.flatnonzero(cuts == 0)):
        pieces: list[tuple[Any, ...]] = []
        for k in range(first, last):
            if cuts[k]:
                bend = (directions[k] - directions[k - 1]) / (2 * cuts[k])
                pieces.append(
                    (points[k] - cuts[k] * directions[k - 1], directions[k - 1], bend, 2 * cuts[k], k)
                )
            straight = lengths[k] - cuts[k] - cuts[k + 1]
            if straight > 1e-9 * lengths[k]:
                start = points[k] + cuts[k] * directions[k]
                pieces.append((start, directions[k], 0 * start, straight, k + 0.5))
        pieces.append((points[last], 0 * points[last], 0 * points[last], 0.0, last))  # the stop, exactly
        stretches.append(_Stretch(*map(np.array, zip(*pieces, strict=True))))
    return stretches


def _control_points(stretches: Sequence[_Stretch], limits: Limits) -> tuple[Floats, Floats, float]:
    """Return even samples (n, dof) of the fastest motion, their places (n,), and their period [s]."""
    spacing = sum(stretch.length.sum() for stretch in stretches) / GRID_INTERVALS
    motions = [_fastest(stretch, spacing, limits) for stretch in stretches]
    period = max(PERIOD, sum(times[-1] for _, _, times in motions) / MAX_POINTS)
    # A B-spline comes to rest on a control point that is given three times.
    controls, places = [stretches[0].start[[0, 0]]], [np.zeros(2)]
    for stretch, (grid, speeds, times) in zip(stretches, motions, strict=True):
        moments = np.linspace(0, times[-1], math.ceil(times[-1] / period), endpoint=False)
        step = times.searchsorted(moments, "right") - 1
        since, gain = moments - times[step], np.diff(speeds) / np.diff(times)
        along = grid[step] + speeds[step] * since + gain[step] * since**2 / 2
        ends = np.cumsum(stretch.length)
        piece = np.append(np.minimum(ends.searchsorted(along, "right"), len(ends) - 2), [-1, -1])
        s = (np.append(along, ends[-2:]) - (ends - stretch.length)[piece])[:, None]
        controls.append(stretch.start[piece] + stretch.slope[piece] * s + stretch.bend[piece] * s**2 / 2)
        places.append(stretch.place[piece])
    return np.concatenate([*controls, controls[-1][-1:]]), np.concatenate([*places, places[-1][-1:]]), period


def _fastest(stretch: _Stretch, spacing: float, limits: Limits) -> tuple[Floats, Floats, Floats]:
    """Return a grid (n,) of distances along a stretch, and the speed [per s] and time [s] at each."""
    lengths = stretch.length[:-1]
    counts = np.maximum(MIN_INTERVALS, np.ceil(lengths / spacing)).astype(int)
    piece = np.repeat(np.arange(len(lengths)), counts)
    # The speed changes most where pieces meet, so the grid is finest there.
    shares = [np.diff(-np.cos(np.linspace(0, np.pi, count + 1))) / 2 for count in counts]
    steps = lengths[piece] * np.concatenate(shares)
    grid = np.append(0.0, np.cumsum(steps))
    bend = stretch.bend[piece]
    slope = stretch.slope[piece] + bend * (grid[:-1] - (np.cumsum(lengths) - lengths)[piece])[:, None]
    end_slope = slope + bend * steps[:, None]
    # A joint's acceleration, slope * s'' + bend * s'^2, is linear over an interval, so its ends bound it.
    per_limit = 1 / np.tile(limits.acceleration, 2)
    by_gain = np.hstack([slope, end_slope + 2 * steps[:, None] * bend]) * per_limit
    by_square = np.tile(bend, 2) * per_limit
    steepest = np.abs(np.stack([slope, end_slope]) / limits.velocity).max(axis=(0, 2))
    top_speed = 1 / np.maximum(steepest, np.append(0.0, steepest[:-1]))  # of the intervals on either side
    # toppra's tolerances are absolute, so it gets the stretch in units that make its numbers near 1.
    distance = grid[-1]
    speed = min(top_speed[0], math.sqrt(distance / np.abs(by_gain[0]).max()))
    squares = _reachable(
        grid / distance, by_gain * speed**2 / distance, by_square * speed**2, (top_speed / speed) ** 2
    )
    speeds = np.sqrt(squares) * speed
    return grid, speeds, np.append(0.0, np.cumsum(2 * steps / (speeds[:-1] + speeds[1:])))


def _reachable(grid: Floats, by_gain: Floats, by_square: Floats, top_square: Floats) -> Floats:
    """Return the greatest s'^2 (n,) from rest to rest with |by_gain * s'' + by_square * s'^2| <= 1."""
    import toppra

    rows = by_gain.shape[1]
    last_twice = np.minimum(np.arange(len(grid)), len(grid) - 2)  # toppra wants values at the last point too
    bounds = np.column_stack([0 * top_square, top_square.clip(max=1e4)])[last_twice]
    a, b, sides = by_gain[last_twice], by_square[last_twice], np.vstack([np.eye(rows), -np.eye(rows)])

    # Its own constraints take `bend` at grid points, where ours jumps, and so let accelerations overshoot.
    class JointLimits(toppra.constraint.LinearConstraint):  # type: ignore[misc]
        def compute_constraint_params(self, *_: Any) -> tuple[Any, ...]:
            return a, b, 0 * a, sides, np.ones(2 * rows), None, bounds

    constraint = JointLimits()
    constraint.identical = True
    line = toppra.PolynomialPath([[0.0, 1.0]])
    solver = toppra.algorithm.TOPPRA([constraint], line, gridpoints=grid, solver_wrapper="seidel")
    speeds = solver.compute_parameterization(0, 0)[1]
    squares = np.zeros(len(grid)) if speeds is None else np.nan_to_num(speeds) ** 2
    # Should it stall or fail, creep on: the limits are enforced afterwards whatever it says.
    squares[1:-1] = squares[1:-1].clip(min=1e-2 * np.diff(grid).min())
    squares[[0, -1]] = 0.0
    return squares


def _spline(joint_names: tuple[str, ...], controls: Floats, period: float, limits: Limits) -> Trajectory:
    """Return the knots of the uniform cubic B-spline, slowed as far as the limits still require."""
    first, second = np.diff(controls, axis=0), np.diff(controls, 2, axis=0)
    needed = max(np.abs(first / limits.velocity).max(), math.sqrt(np.abs(second / limits.acceleration).max()))
    period = max(period, needed * (1 + 1e-6))  # the margin covers times rounded to nanoseconds
    positions = controls[1:-1] + second / 6
    velocities = (first[:-1] + first[1:]) / (2 * period)
    return Trajectory(
        joint_names,
        period * np.arange(len(positions), dtype=float),
        positions,
        velocities,
        second / period**2,
    )


def _proves_corner(trajectory: Trajectory, places: Floats, corner: int, proves: Proves) -> bool:
    """Prove the spline's intervals whose four control points do not all lie on one side of a corner."""
    touched = np.flatnonzero((places[:-3] <= corner) & (places[3:] >= corner))
    knots = slice(touched[0], touched[-1] + 2)
    points = trajectory.positions[knots]
    handles = trajectory.velocities[knots] * trajectory.times[1] / 3
    # A cubic lies in the hull of its Bezier points, so it is no farther from its chord than the inner two.
    chords = np.diff(points, axis=0)
    inner = np.stack([handles[:-1], chords - handles[1:]])
    along = ((inner * chords).sum(axis=2) / (chords**2).sum(axis=1).clip(min=SAME_POINT**2)).clip(0, 1)
    return proves(points, float(np.abs(inner - along[..., None] * chords).max()))
