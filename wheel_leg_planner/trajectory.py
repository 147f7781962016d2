"""The interpolator: keyframes to leg angles and body speed, both as functions of body x."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel, subkernel
from wheel_leg_planner.robot import LEGS, TARGET_ANGLES, Fields, Robot, rolling_speed, scale
from wheel_leg_planner.scalars import larger, smaller

KEYFRAMES = 9  # a side: lift-off, mid-swing and touch-down of the front, middle and rear leg
POINTS = 129  # of a trajectory

MIN_GAP = 0.02  # m between keyframes, on the reference robot
RATE_SHARE = 0.8  # of a joint's speed limit that a plan may use; the rest is for the servo to catch up
ACCELERATION = 2.5  # m/s^2, which a friction coefficient of 0.4 allows with room to steer
CREEP = 0.2  # m/s: commands are functions of x, so a trajectory cannot start or end at rest


class Keyframes(NamedTuple):
    """What a planner proposes."""

    frames: Floats  # (2, 9, 4) left then right: body x [m], then front, middle and rear angle [rad]
    speed: float  # m/s, the most that the body may go


class Ends(NamedTuple):
    """Where a crossing starts and ends. It ends in TARGET_ANGLES."""

    start_x: float  # m
    start_speed: float  # m/s
    start_angles: Floats  # (6,) rad
    target_x: float  # m
    target_speed: float  # m/s at most


class Trajectory(NamedTuple):
    """Commands at evenly spaced body positions. Beyond either end, that end's commands hold."""

    first_x: float  # m
    spacing: float  # m
    angles: Floats  # (6, n) rad
    speed: Floats  # (n,) m/s
    resets_legs: bool = False  # move to `angles` in time, with the body level, instead of following them
    turn: float = 0.0  # m/s by which the right wheels run faster than the left, beside any steering


def steady(angles: Floats, speed: float, resets_legs: bool = False) -> Trajectory:
    """Return the trajectory that keeps (6,) leg angles [rad] and one speed [m/s] everywhere."""
    return Trajectory(0.0, 1.0, np.column_stack([angles, angles]), np.full(2, float(speed)), resets_legs)


def interpolate(robot: Robot, keyframes: Keyframes, ends: Ends) -> Trajectory:
    """Return the trajectory through the keyframes, whose x values are first put in order, in place."""
    spacing = (ends.target_x - ends.start_x) / (POINTS - 1)
    trajectory = Trajectory(ends.start_x, spacing, np.empty((LEGS, POINTS)), np.empty(POINTS))
    _interpolate(robot[:], keyframes[:], ends[:], trajectory[:])
    return trajectory


@inline
def interval(trajectory: Trajectory, point: int) -> float:
    """Return the time [s] from the point before to this one."""
    return float(2 * trajectory.spacing / (trajectory.speed[point - 1] + trajectory.speed[point]))


@inline
def swing_bend(slope_before: float, slope_after: float, width: float) -> float:
    """Return a sixth of the second derivative, at its middle point, of a natural spline through three."""
    return (slope_after - slope_before) / (2 * width)


@kernel
def _interpolate(figures: Fields, proposal: Fields, both_ends: Fields, commands: Fields) -> None:
    robot, keyframes = Robot(*figures), Keyframes(*proposal)
    ends, trajectory = Ends(*both_ends), Trajectory(*commands)
    for side in range(2):
        frames = keyframes.frames[side]
        _put_in_order(frames, ends, MIN_GAP * scale(robot))
        for leg in range(3):
            _fill_angles(frames, ends, 3 * side + leg, trajectory)
    _fill_speed(robot, keyframes.speed, ends, trajectory)


@subkernel
def _put_in_order(frames: Floats, ends: Ends, gap: float) -> None:
    previous = ends.start_x
    for k in range(KEYFRAMES):
        previous = min(max(frames[k, 0], previous + gap), ends.target_x - (KEYFRAMES - k) * gap)
        frames[k, 0] = previous


@subkernel
def _fill_angles(frames: Floats, ends: Ends, leg: int, trajectory: Trajectory) -> None:
    """A natural cubic spline through each swing's three keyframes, and straight lines elsewhere."""
    column, point = 1 + leg % 3, 0
    x0, angle0 = ends.start_x, ends.start_angles[leg]
    for k in range(KEYFRAMES + 1):  # the piece that ends at keyframe k, or at the target
        x1, angle1 = (
            (frames[k, 0], frames[k, column]) if k < KEYFRAMES else (ends.target_x, TARGET_ANGLES[leg])
        )
        bend = 0.0
        if k % 3:
            lift, top, land = frames[k - k % 3], frames[k - k % 3 + 1], frames[k - k % 3 + 2]
            rising = (top[column] - lift[column]) / (top[0] - lift[0])
            falling = (land[column] - top[column]) / (land[0] - top[0])
            bend = swing_bend(rising, falling, land[0] - lift[0]) * (x1 - x0) ** 2
        while point < POINTS and (k == KEYFRAMES or ends.start_x + point * trajectory.spacing <= x1):
            share = (ends.start_x + point * trajectory.spacing - x0) / (x1 - x0)
            to_top = share if k % 3 == 1 else 1 - share
            trajectory.angles[leg, point] = angle0 + share * (angle1 - angle0) + bend * (to_top**3 - to_top)
            point += 1
        x0, angle0 = x1, angle1


@subkernel
def _fill_speed(robot: Robot, top_speed: float, ends: Ends, trajectory: Trajectory) -> None:
    """The fastest speed that keeps every leg and wheel within its rate, and the body within its grip."""
    speed, angles = trajectory.speed, trajectory.angles
    gain = 2 * ACCELERATION * trajectory.spacing
    effort = speed  # for now: the largest share of a speed limit that 1 m/s would use, after each point
    for point in range(POINTS):
        effort[point] = 0.0
    for leg in range(LEGS):
        for point in range(POINTS - 1):
            slope = (angles[leg, point + 1] - angles[leg, point]) / trajectory.spacing
            rim = rolling_speed(robot, 1.0, angles[leg, point], slope) / robot.wheel_radius
            share = larger(abs(slope) / robot.max_leg_rate, abs(rim) / robot.max_wheel_rate)
            effort[point] = larger(share, effort[point])
    square = min(max(ends.start_speed, CREEP), top_speed) ** 2  # of the speed, which acceleration adds to
    for point in range(POINTS - 1):
        limit = smaller(RATE_SHARE / effort[point], top_speed) ** 2
        speed[point] = square = smaller(limit, square)
        square = smaller(limit, square + gain)
    speed[POINTS - 1] = square = smaller(max(ends.target_speed, CREEP) ** 2, square)
    for point in range(POINTS - 1, -1, -1):
        square = smaller(square, speed[point])
        speed[point], square = math.sqrt(square), square + gain
