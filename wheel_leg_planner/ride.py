"""How the body rides along a trajectory, at the planned speed and with the legs at the planned angles.

Its height, pitch and roll are left to gravity and to the six wheels on the measured ground. There is no
friction model.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, subkernel
from wheel_leg_planner.ground import SAMPLES, Ground, between, index_at
from wheel_leg_planner.robot import GRAVITY, LEGS, Robot, servo_gains, shoulder_x, total_mass, wheel_y
from wheel_leg_planner.scalars import larger, sin_cos, smaller
from wheel_leg_planner.trajectory import Trajectory, interval

_SWEEPS = 4  # over the six contacts, at each point
_SETTLING = 8  # steps at the first point, to find the starting pose
_SETTLING_TIME = 0.1  # s each

type Record = Any  # named floats that a kernel changes in place
type Records = Any  # an array of those

# A wheel has x and z of its centre; its arm about the centre of mass; how far it must still rise; its leg's
# give for each unit of push; the mass that a push there feels; and the ground's push (impulse times dt).
_WHEEL = ("x", "z", "last_z", "arm", "lift", "give", "mass", "push")
_BODY = ("pitch", "roll", "z_rate", "pitch_rate", "roll_rate")  # and z
_PART = np.dtype([(name, np.float64) for name in (*_WHEEL, *_BODY)])


class Ride(NamedTuple):
    """The robot at each of a trajectory's n points. Heights are on the datum of the ground."""

    body: Floats  # (3, n) height [m], pitch and roll [rad]
    wheels: Floats  # (2, 6, n) m, x then z of each centre
    floors: (
        Floats  # (2, 2, SAMPLES) m for each side: the lowest of a wheel's centre, and what it then touches
    )
    moving: Records  # (7,) the six wheels and the body, at the point that `follow` has come to


def empty_ride(points: int) -> Ride:
    """Return a ride for `follow` to fill. A kernel that allocated it would take seconds longer to compile."""
    return Ride(
        np.empty((3, points)),
        np.empty((2, LEGS, points)),
        np.empty((2, 2, SAMPLES)),
        np.zeros(LEGS + 1, _PART),
    )


@subkernel
def follow(robot: Robot, ground: Ground, trajectory: Trajectory, ride: Ride) -> tuple[float, float, float]:
    """Fill in the ride. Return the `kerb` and `roughness` of `Margins`, and the fastest landing [m/s]."""
    wheels, body, xs, zs = ride.moving, ride.moving[LEGS], ride.wheels[0], ride.wheels[1]
    _fill_floors(robot, ground, ride.floors)
    _hang_wheels(robot, trajectory, xs, zs)
    body["z"] = robot.wheel_radius + robot.leg_length
    kerb = landing = roughness = 0.0
    for step in range(-_SETTLING, len(trajectory.speed)):
        moving = step > 0
        point, dt = step * moving, interval(trajectory, step) if moving else _SETTLING_TIME
        if not moving:
            body["z_rate"] = body["pitch_rate"] = body["roll_rate"] = 0.0
        x = trajectory.first_x + point * trajectory.spacing
        _fall(robot, x, xs[:, point], zs[:, point], dt, body, wheels)
        edge = _find_contacts(robot, ground, ride.floors, trajectory.spacing if moving else math.inf, wheels)
        touchdown, jolt = _support(robot, dt, body, wheels)
        if moving:
            kerb, landing, roughness = larger(edge, kerb), larger(touchdown, landing), roughness + jolt * dt
        if step >= 0:
            ride.body[0, point], ride.body[1, point] = body["z"], body["pitch"]
            ride.body[2, point] = body["roll"]
            for leg in range(LEGS):
                xs[leg, point], zs[leg, point] = wheels[leg]["x"], wheels[leg]["z"]
    return kerb, roughness, landing


@subkernel
def _fill_floors(robot: Robot, ground: Ground, floors: Floats) -> None:
    taps = int(robot.wheel_radius / ground.spacing)
    for side in range(len(floors)):
        for j in range(SAMPLES):
            floors[side, 0, j], floors[side, 1, j] = -math.inf, 0.0
        for tap in range(-taps, taps + 1):
            above = math.sqrt(larger(robot.wheel_radius**2 - (tap * ground.spacing) ** 2, 0.0))
            first = -tap if tap < 0 else 0
            height = ground.height[side, first + tap :]
            floor, touched = floors[side, 0, first:], floors[side, 1, first:]
            for j in range(SAMPLES - abs(tap)):  # without a branch, so that it vectorises
                touched[j] += (height[j] + above > floor[j]) * (height[j] - touched[j])
                floor[j] = larger(height[j] + above, floor[j])


@subkernel
def _hang_wheels(robot: Robot, trajectory: Trajectory, xs: Floats, zs: Floats) -> None:
    """Set each wheel's place [m] from its shoulder, in the body's axes."""
    for leg in range(len(xs)):
        for point in range(xs.shape[1]):
            sin, cos = sin_cos(trajectory.angles[leg, point])
            xs[leg, point], zs[leg, point] = -robot.leg_length * sin, -robot.leg_length * cos


@inline
def _fall(robot: Robot, x: float, xs: Floats, zs: Floats, dt: float, body: Record, wheels: Records) -> None:
    """Let the body fall freely for `dt`, and place the wheels, which hang at (6,) `xs` and `zs` [m]."""
    body["z_rate"] -= GRAVITY * dt
    body["z"] += body["z_rate"] * dt
    body["pitch"] += body["pitch_rate"] * dt
    body["roll"] += body["roll_rate"] * dt
    z, roll, (sin, cos) = body["z"], body["roll"], sin_cos(body["pitch"])
    softness = 1 / (servo_gains(robot)[0] * dt * dt)  # the shoulder servo is a spring
    moment = robot.body_mass * robot.body_com_x * cos
    for leg in range(LEGS):
        wheel, along = wheels[leg], shoulder_x(robot, leg)
        forward = xs[leg] * cos + zs[leg] * sin
        down = xs[leg] * sin - zs[leg] * cos
        wheel["last_z"] = wheel["z"]
        wheel["x"] = x + along * cos + forward
        wheel["z"] = z - along * sin - down + wheel_y(robot, leg) * roll
        wheel["give"] = forward**2 * softness
        moment += (robot.wheel_mass + robot.leg_mass / 2) * forward
    for leg in range(LEGS):
        wheels[leg]["arm"] = wheels[leg]["x"] - x - moment / total_mass(robot)


@inline
def _find_contacts(robot: Robot, ground: Ground, floors: Floats, most_climb: float, wheels: Records) -> float:
    """Set how far each wheel must be lifted, and return the highest edge [m] that one runs into."""
    kerb = 0.0
    for leg in range(LEGS):
        wheel = wheels[leg]
        x, last_z = wheel["x"], wheel["last_z"]
        floor = between(floors[leg // 3, 0], (x - ground.first_x) / ground.spacing)
        nearest = index_at(ground, x)
        if floors[leg // 3, 0, nearest] > larger(last_z, wheel["z"]):
            kerb = larger(floors[leg // 3, 1, nearest] - last_z + robot.wheel_radius, kerb)
        wheel["lift"] = smaller(last_z + most_climb, floor) - wheel["z"]
        wheel["push"] = 0.0
    return kerb


@inline
def _support(robot: Robot, dt: float, body: Record, wheels: Records) -> tuple[float, float]:
    """Lift the wheels out of the ground with the least push, by projected Gauss-Seidel.

    Returns the fastest landing [m/s], and the mean squared vertical acceleration of the body's ends.
    """
    corners = robot.leg_mass + robot.wheel_mass
    per_mass = 1 / total_mass(robot)
    per_pitch = 1 / (robot.body_mass * robot.body_length**2 / 12 + 4 * corners * robot.shoulder_spacing**2)
    per_roll = 1 / (robot.body_mass * robot.body_width**2 / 12 + LEGS * corners * (robot.track / 2) ** 2)
    for leg in range(LEGS):
        arm, y = wheels[leg]["arm"], wheel_y(robot, leg)
        wheels[leg]["mass"] = 1 / (per_mass + arm * arm * per_pitch + y * y * per_roll + wheels[leg]["give"])
    for _ in range(_SWEEPS):
        for pair in range(3):  # alternate the sides, so that neither is favoured
            _push(robot, pair, per_mass, per_pitch, per_roll, wheels)
            _push(robot, pair + 3, per_mass, per_pitch, per_roll, wheels)
    up = nose_up = roll = landing = 0.0
    for leg in range(LEGS):
        push, arm, y = wheels[leg]["push"], wheels[leg]["arm"], wheel_y(robot, leg)
        up, nose_up, roll = up + push * per_mass, nose_up + push * arm * per_pitch, roll + push * y * per_roll
    for leg in range(LEGS):
        wheel, y = wheels[leg], wheel_y(robot, leg)
        if wheel["push"] > 0:
            sinking = wheel["arm"] * body["pitch_rate"] - y * body["roll_rate"] - body["z_rate"]
            landing = larger(smaller(sinking, (wheel["last_z"] - wheel["z"]) / dt) - GRAVITY * dt, landing)
        wheel["z"] += up + wheel["arm"] * nose_up + y * roll + wheel["give"] * wheel["push"]
    body["z"] += up
    body["pitch"] -= nose_up
    body["roll"] += roll
    body["z_rate"] += up / dt
    body["pitch_rate"] -= nose_up / dt
    body["roll_rate"] += roll / dt
    return landing, (up / dt**2 - GRAVITY) ** 2 + (nose_up * robot.shoulder_spacing / dt**2) ** 2


@inline
def _push(
    robot: Robot, leg: int, per_mass: float, per_pitch: float, per_roll: float, wheels: Records
) -> None:
    """Push one wheel just out of the ground, or let go of it. That moves all six."""
    wheel = wheels[leg]
    more = larger(wheel["lift"] * wheel["mass"], -wheel["push"])
    wheel["push"] += more
    wheel["lift"] -= more * wheel["give"]
    pitching, rolling = wheel["arm"] * per_pitch, wheel_y(robot, leg) * per_roll
    for other in range(LEGS):
        wheels[other]["lift"] -= more * (
            per_mass + pitching * wheels[other]["arm"] + rolling * wheel_y(robot, other)
        )
