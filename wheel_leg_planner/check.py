"""The check that every plan must pass. It knows nothing of the planner that made it."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel, subkernel
from wheel_leg_planner.ground import SAMPLES, Ground, index_at
from wheel_leg_planner.ride import Ride, empty_ride, follow
from wheel_leg_planner.robot import GRAVITY, LEGS, REAR, Fields, Robot, leg_range, scale, shoulder_x, wheel_y
from wheel_leg_planner.scalars import larger, sin_cos, smaller
from wheel_leg_planner.trajectory import Trajectory, interval

MIN_CLEARANCE = 0.01  # m, on the reference robot
MAX_KERB = 1.0  # wheel radii: an edge above the axle is a wall
MAX_FALL = 0.2  # m of free fall, on the reference robot
MAX_ROLL = math.radians(20)
MAX_PITCH = math.radians(45)
MAX_DURATION = 15.0  # s

_STRETCH = 16  # samples of ground that are passed over at once, if even their highest is far below
_BARE = 0.6  # the share of a leg, from its shoulder, that the wheel does not cover


class Margins(NamedTuple):
    """The worst values along a trajectory."""

    clearance: float  # m under the body and legs
    wheel_gap: float  # m between wheels
    joint_room: float  # rad to the end of a leg's range
    leg_rate: float  # rad/s
    kerb: float  # m, the highest edge that a wheel must roll up, from its lowest point
    fall: float  # m of free fall that gives the hardest landing of a wheel
    roll: float  # rad
    pitch: float  # rad
    duration: float  # s
    roughness: float  # m^2/s^3, the integral of the squared vertical acceleration at the body's ends


def measure(robot: Robot, ground: Ground, trajectory: Trajectory, ride: Ride | None = None) -> Margins:
    """Follow a trajectory over the ground, and return how close it comes to each limit.

    To see the ride, give an `empty_ride`.
    """
    ride = ride or empty_ride(len(trajectory.speed))
    return Margins(*_measure(robot[:], ground[:], trajectory[:], ride[:], np.empty(SAMPLES)))


def fault(robot: Robot, margins: Margins) -> str:
    """Return why a plan with these margins must not be used, or "" if it may be."""
    least = MIN_CLEARANCE * scale(robot)
    if not math.isfinite(sum(margins)):
        return "it holds values that are not finite"
    if margins.joint_room < 0:
        return f"a leg would pass its range by {math.degrees(-margins.joint_room):.0f} deg"
    if margins.leg_rate > robot.max_leg_rate:
        return f"a leg would turn at {math.degrees(margins.leg_rate):.0f} deg/s"
    if margins.wheel_gap < least:
        return "two wheels would touch"
    if margins.kerb > MAX_KERB * robot.wheel_radius:
        return f"a wheel would run into an edge {margins.kerb:.2f} m high"
    if margins.fall > MAX_FALL * scale(robot):
        return f"the robot would lose its support and fall {margins.fall:.2f} m"
    if margins.roll > MAX_ROLL or margins.pitch > MAX_PITCH:
        return f"the robot would tilt by {math.degrees(max(margins.roll, margins.pitch)):.0f} deg"
    if margins.clearance < least:
        return "the body or a leg would touch the ground"
    if margins.duration > MAX_DURATION:
        return f"it would take {margins.duration:.0f} s"
    return ""


@kernel
def _measure(figures: Fields, terrain: Fields, commands: Fields, arrays: Fields, peaks: Floats) -> Fields:
    robot, ground, trajectory, ride = Robot(*figures), Ground(*terrain), Trajectory(*commands), Ride(*arrays)
    kerb, roughness, landing = follow(robot, ground, trajectory, ride)
    _fill_peaks(ground, peaks)
    clearance, roll, pitch, duration = math.inf, 0.0, 0.0, 0.0
    for before in range(len(trajectory.speed) - 1):
        point = before + 1
        clearance = _clearance(robot, ground, peaks, trajectory, ride, point, clearance)
        pitch, roll = larger(abs(ride.body[1, point]), pitch), larger(abs(ride.body[2, point]), roll)
        duration += interval(trajectory, point)
    (joint_room, leg_rate), fall = _leg_margins(robot, trajectory), landing**2 / (2 * GRAVITY)
    gap = _wheel_gap(robot, ride)
    return clearance, gap, joint_room, leg_rate, kerb, fall, roll, pitch, duration, roughness


@subkernel
def _leg_margins(robot: Robot, trajectory: Trajectory) -> tuple[float, float]:
    """Return the least room [rad] to the end of a leg's range, and the highest rate [rad/s]."""
    angles, room, rate, total = trajectory.angles, math.inf, 0.0, 0.0
    for before in range(len(trajectory.speed) - 1):
        turned = 0.0
        for leg in range(LEGS):
            (lowest, highest), angle = leg_range(robot, leg), angles[leg, before + 1]
            room = smaller(smaller(angle - lowest, highest - angle), room)
            turned, total = (
                larger(abs(angle - angles[leg, before]), turned),
                total + angle + angles[leg, before],
            )
        rate = larger(turned / interval(trajectory, before + 1), rate)
    return room if math.isfinite(total) else math.nan, rate  # a minimum would hide NaN


@subkernel
def _wheel_gap(robot: Robot, ride: Ride) -> float:
    x, z, least = ride.wheels[0], ride.wheels[1], math.inf
    for before in range(x.shape[1] - 1):
        for leg in range(LEGS):
            if leg % 3 != REAR:
                along, up = (
                    x[leg, before + 1] - x[leg + 1, before + 1],
                    z[leg, before + 1] - z[leg + 1, before + 1],
                )
                least = smaller(along * along + up * up, least)
    return math.sqrt(least) - 2 * robot.wheel_radius


@subkernel
def _fill_peaks(ground: Ground, peaks: Floats) -> None:
    """Set the highest ground, on either side, in the stretch that begins at each sample."""
    for j in range(SAMPLES):
        peaks[j] = larger(ground.height[0, j], ground.height[1, j])
    covered = 1
    while covered < _STRETCH:
        further = peaks[covered:]
        for j in range(len(further)):
            peaks[j] = larger(further[j], peaks[j])
        covered *= 2


@inline
def _clearance(
    robot: Robot, ground: Ground, peaks: Floats, trajectory: Trajectory, ride: Ride, point: int, least: float
) -> float:
    """Return the least height [m] of the belly and the legs above the ground, or `least` if that is less."""
    x, z, roll = trajectory.first_x + point * trajectory.spacing, ride.body[0, point], ride.body[2, point]
    sin, cos = sin_cos(ride.body[1, point])
    half = (robot.body_length * cos + robot.body_height * abs(sin)) / 2 + ground.spacing / 2
    slope, tilt, end = sin / cos, roll * robot.body_width / 2, index_at(ground, x + half) + 1
    # Over sample j, the belly's middle line is at `belly - dip * j`.
    belly, dip = z - robot.body_height / (2 * cos) - slope * (ground.first_x - x), slope * ground.spacing
    first = index_at(ground, x - half)
    while first < end:
        if belly - larger(dip * first, dip * (first + _STRETCH)) - abs(tilt) - peaks[first] < least:
            for j in range(first, first + _STRETCH if first + _STRETCH < end else end):
                level = larger(ground.height[0, j] - tilt, ground.height[1, j] + tilt)
                least = smaller(belly - dip * j - level, least)
        first += _STRETCH
    for leg in range(LEGS):
        along = shoulder_x(robot, leg)
        top_x, top_z = x + along * cos, z - along * sin + wheel_y(robot, leg) * roll
        for half_lengths in range(3):
            share = half_lengths * (_BARE / 2)
            below = ground.height[
                leg // 3, index_at(ground, top_x + share * (ride.wheels[0, leg, point] - top_x))
            ]
            least = smaller(
                top_z + share * (ride.wheels[1, leg, point] - top_z) - robot.leg_radius - below, least
            )
    return least
