"""The check that every plan must pass. It knows nothing of the planner that made it.

The body is moved along the trajectory at the planned speed, with the legs at the planned angles. Its height,
pitch and roll are left to gravity and to the six wheels on the measured ground. There is no friction model.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel, subkernel
from wheel_leg_planner.ground import SAMPLES, Ground, between, index_at
from wheel_leg_planner.robot import (
    GRAVITY,
    LEGS,
    REAR,
    Robot,
    leg_range,
    scale,
    servo_gains,
    shoulder_x,
    total_mass,
)
from wheel_leg_planner.trajectory import Trajectory

MIN_CLEARANCE = 0.01  # m, on the reference robot
MAX_KERB = 1.0  # wheel radii: an edge above the axle is a wall
MAX_FALL = 0.2  # m of free fall, on the reference robot
MAX_ROLL = math.radians(20)
MAX_PITCH = math.radians(45)
MAX_DURATION = 15.0  # s

_SWEEPS = 4  # over the six contacts, at each point
_SETTLING = 8  # steps at the first point, to find the starting pose
_SETTLING_TIME = 0.1  # s each

Record: TypeAlias = Any  # named floats that a kernel changes in place
Records: TypeAlias = Any  # an array of those

# x and z of the centre; its arm about the centre of mass; how far it must rise; its leg's give for each unit
# of push; and the ground's push (impulse times dt).
_WHEEL = np.dtype([(name, np.float64) for name in ("x", "z", "last_z", "arm", "lift", "give", "push")])
_BODY = np.dtype([(name, np.float64) for name in ("z", "pitch", "roll", "z_rate", "pitch_rate", "roll_rate")])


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


def measure(robot: Robot, ground: Ground, trajectory: Trajectory) -> Margins:
    """Follow a trajectory over the ground, and return how close it comes to each limit."""
    work = np.empty((2, 2, SAMPLES)), np.zeros(LEGS, _WHEEL), np.zeros(1, _BODY)
    return Margins(*_measure(robot, ground, trajectory, *work))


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
def _measure(
    robot: Robot, ground: Ground, trajectory: Trajectory, floors: Floats, wheels: Records, bodies: Records
) -> tuple[float, float, float, float, float, float, float, float, float, float]:
    _fill_floors(robot, ground, floors)
    body, speed = bodies[0], trajectory.speed
    body["z"] = robot.wheel_radius + robot.leg_length
    clearance = wheel_gap = joint_room = math.inf
    leg_rate = kerb = landing = roll = pitch = duration = roughness = 0.0
    for step in range(-_SETTLING, len(speed)):
        point, moving = max(step, 0), step > 0
        dt = 2 * trajectory.spacing / (speed[point - 1] + speed[point]) if moving else _SETTLING_TIME
        x, angles = trajectory.first_x + point * trajectory.spacing, trajectory.angles[:, point]
        if not moving:
            body["z_rate"] = body["pitch_rate"] = body["roll_rate"] = 0.0
        _fall(robot, x, angles, dt, body, wheels)
        edge = _find_contacts(robot, ground, floors, trajectory.spacing if moving else math.inf, wheels)
        touchdown, jolt = _support(robot, dt, body, wheels)
        if not moving:
            continue
        kerb, landing = max(kerb, edge), max(landing, touchdown)
        roll, pitch = max(roll, abs(body["roll"])), max(pitch, abs(body["pitch"]))
        duration, roughness = duration + dt, roughness + jolt * dt
        clearance = min(clearance, _clearance(robot, ground, x, body, wheels))
        for leg in range(LEGS):
            lowest, highest = leg_range(robot, leg)
            joint_room = min(joint_room, angles[leg] - lowest, highest - angles[leg])
            leg_rate = max(leg_rate, abs(angles[leg] - trajectory.angles[leg, point - 1]) / dt)
            duration += 0.0 if math.isfinite(angles[leg]) else math.nan  # min and max would hide it
            if leg % 3 != REAR:
                one, other = wheels[leg], wheels[leg + 1]
                apart = math.sqrt((one["x"] - other["x"]) ** 2 + (one["z"] - other["z"]) ** 2)
                wheel_gap = min(wheel_gap, apart - 2 * robot.wheel_radius)
    fall = landing**2 / (2 * GRAVITY)
    return clearance, wheel_gap, joint_room, leg_rate, kerb, fall, roll, pitch, duration, roughness


@subkernel
def _fill_floors(robot: Robot, ground: Ground, floors: Floats) -> None:
    """For each side and sample: the lowest that a wheel's centre can be, and the height it then touches."""
    taps = int(robot.wheel_radius / ground.spacing)
    for side in range(2):
        height, floor, touched = ground.height[side], floors[side, 0], floors[side, 1]
        for j in range(SAMPLES):
            floor[j] = -math.inf
        for tap in range(-taps, taps + 1):
            above = math.sqrt(max(robot.wheel_radius**2 - (tap * ground.spacing) ** 2, 0.0))
            for j in range(max(0, -tap), min(SAMPLES, SAMPLES - tap)):
                if height[j + tap] + above > floor[j]:
                    floor[j], touched[j] = height[j + tap] + above, height[j + tap]


@inline
def _fall(robot: Robot, x: float, angles: Floats, dt: float, body: Record, wheels: Records) -> None:
    """Let the body fall freely for `dt`, and place the wheels."""
    body["z_rate"] -= GRAVITY * dt
    body["z"] += body["z_rate"] * dt
    body["pitch"] += body["pitch_rate"] * dt
    body["roll"] += body["roll_rate"] * dt
    pitch = body["pitch"]
    cos, sin, stiffness = math.cos(pitch), math.sin(pitch), servo_gains(robot)[0]
    moment = robot.body_mass * robot.body_com_x * cos
    for leg in range(LEGS):
        wheel, along = wheels[leg], shoulder_x(robot, leg)
        forward = -robot.leg_length * math.sin(angles[leg] + pitch)
        down = robot.leg_length * math.cos(angles[leg] + pitch)
        wheel["last_z"] = wheel["z"]
        wheel["x"] = x + along * cos + forward
        wheel["z"] = body["z"] - along * sin - down + _wheel_y(robot, leg) * body["roll"]
        wheel["give"] = forward**2 / (stiffness * dt * dt)  # the shoulder servo is a spring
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
        if floors[leg // 3, 0, nearest] > max(last_z, wheel["z"]):
            kerb = max(kerb, floors[leg // 3, 1, nearest] - last_z + robot.wheel_radius)
        wheel["lift"] = min(floor, last_z + most_climb) - wheel["z"]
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
    up = nose_up = roll = landing = 0.0
    for _ in range(_SWEEPS):
        for turn in range(LEGS):
            leg = turn // 2 + 3 * (turn % 2)  # alternate the sides, so that neither is favoured
            wheel, y = wheels[leg], _wheel_y(robot, leg)
            arm, push, give = wheel["arm"], wheel["push"], wheel["give"]
            short = wheel["lift"] - up - arm * nose_up - y * roll - give * push
            more = max(short * (1 / (per_mass + arm * arm * per_pitch + y * y * per_roll + give)), -push)
            wheel["push"] += more
            up, nose_up, roll = (
                up + more * per_mass,
                nose_up + more * arm * per_pitch,
                roll + more * y * per_roll,
            )
    for leg in range(LEGS):
        wheel, y = wheels[leg], _wheel_y(robot, leg)
        if wheel["push"] > 0:
            sinking = wheel["arm"] * body["pitch_rate"] - y * body["roll_rate"] - body["z_rate"]
            landing = max(landing, min(sinking, (wheel["last_z"] - wheel["z"]) / dt) - GRAVITY * dt)
        wheel["z"] += up + wheel["arm"] * nose_up + y * roll + wheel["give"] * wheel["push"]
    body["z"] += up
    body["pitch"] -= nose_up
    body["roll"] += roll
    body["z_rate"] += up / dt
    body["pitch_rate"] -= nose_up / dt
    body["roll_rate"] += roll / dt
    return landing, (up / dt**2 - GRAVITY) ** 2 + (nose_up * robot.shoulder_spacing / dt**2) ** 2


@inline
def _clearance(robot: Robot, ground: Ground, x: float, body: Record, wheels: Records) -> float:
    """Return the least height [m] of the belly and the legs above the ground."""
    z, pitch, roll = body["z"], body["pitch"], body["roll"]
    cos, sin = math.cos(pitch), math.sin(pitch)
    half = (robot.body_length * cos + robot.body_height * abs(sin)) / 2 + ground.spacing / 2
    slope, tilt = sin / cos, roll * robot.body_width / 2
    highest = -math.inf  # of the ground, with the belly's slope taken out
    for j in range(index_at(ground, x - half), index_at(ground, x + half) + 1):
        level = max(ground.height[0, j] - tilt, ground.height[1, j] + tilt)
        highest = max(highest, level + slope * (ground.first_x + j * ground.spacing - x))
    least = z - robot.body_height / (2 * cos) - highest
    for leg in range(LEGS):
        along = shoulder_x(robot, leg)
        top_x, top_z = x + along * cos, z - along * sin + _wheel_y(robot, leg) * roll
        for share in (0.0, 0.3, 0.6):  # further down, the wheel covers the leg
            below = ground.height[leg // 3, index_at(ground, top_x + share * (wheels[leg]["x"] - top_x))]
            least = min(least, top_z + share * (wheels[leg]["z"] - top_z) - robot.leg_radius - below)
    return float(least)


@inline
def _wheel_y(robot: Robot, leg: int) -> float:
    return robot.track / 2 if leg < 3 else -robot.track / 2
