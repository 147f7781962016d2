"""The robot's figures, and its state.

Axes follow REP 103: x along the path, y left, z up, so positive pitch is nose down. A leg angle is 0
straight down and negative forward. Arrays of six run front, middle, rear on the left, then on the right.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline
from wheel_leg_planner.scalars import sin_cos

GRAVITY = 9.81  # m/s^2
LEGS = 6
FRONT, MIDDLE, REAR = range(3)
LEG_NAMES = tuple(f"{side}_{leg}" for side in ("left", "right") for leg in ("front", "middle", "rear"))

STANCE = math.radians(45)
START_ANGLES = np.array([-STANCE, -STANCE, STANCE] * 2)  # the middle wheels ahead, so the front may lift
TARGET_ANGLES = np.array([-STANCE, STANCE, STANCE] * 2)  # the middle wheels behind, so the rear may lift

REFERENCE_SPAN = 0.925  # m, shoulder spacing + leg length + wheel radius of the reference robot


class Robot(NamedTuple):
    """A box with three equal legs a side, each with a driven wheel. SI units."""

    wheel_radius: float
    wheel_width: float
    leg_length: float
    leg_radius: float
    shoulder_spacing: float  # along x, between neighbours
    shoulder_track: float  # along y, between the legs
    track: float  # along y, between the wheel centres
    body_length: float
    body_width: float
    body_height: float
    body_mass: float
    body_com_x: float  # the body's centre of mass, ahead of its centre
    leg_mass: float
    wheel_mass: float
    max_leg_torque: float
    max_leg_rate: float
    max_wheel_torque: float
    max_wheel_rate: float
    front_min: float
    front_max: float
    middle_min: float
    middle_max: float
    rear_min: float
    rear_max: float
    lidar_x: float  # from the body's centre
    lidar_z: float


# A named tuple as `named[:]`, for the kernels of a plan: Numba spends 0.1 us on each name, at each call.
type Fields = tuple[Any, ...]


class State(NamedTuple):
    """The body's centre relative to the path, which is the x axis."""

    x: float = 0.0  # m along the path
    y: float = 0.0  # m left of it
    yaw: float = 0.0  # rad
    pitch: float = 0.0  # rad
    speed: float = 0.0  # m/s along the path


@inline
def scale(robot: Robot) -> float:
    """Return the robot's size over the reference robot's. Every distance of the method grows with it."""
    return (robot.shoulder_spacing + robot.leg_length + robot.wheel_radius) / REFERENCE_SPAN


@inline
def reach(robot: Robot) -> float:
    """Return the distance [m] from the body's centre to the tip of an outer wheel, in the stance."""
    return robot.shoulder_spacing + robot.leg_length * math.sin(STANCE) + robot.wheel_radius


@inline
def stance_height(robot: Robot) -> float:
    """Return the height [m] of the body's centre above flat ground, in the stance."""
    return robot.wheel_radius + robot.leg_length * math.cos(STANCE)


@inline
def total_mass(robot: Robot) -> float:
    """Return the mass [kg] of body, legs and wheels."""
    return robot.body_mass + LEGS * (robot.leg_mass + robot.wheel_mass)


@inline
def shoulder_x(robot: Robot, leg: int) -> float:
    """Return how far [m] a shoulder is ahead of the body's centre."""
    return (MIDDLE - leg % 3) * robot.shoulder_spacing


@inline
def wheel_y(robot: Robot, leg: int) -> float:
    """Return how far [m] a wheel's centre is left of the body's."""
    return robot.track / 2 if leg < 3 else -robot.track / 2


@inline
def leg_range(robot: Robot, leg: int) -> tuple[float, float]:
    """Return a leg's lowest and highest angle [rad]."""
    if leg % 3 == FRONT:
        return robot.front_min, robot.front_max
    if leg % 3 == MIDDLE:
        return robot.middle_min, robot.middle_max
    return robot.rear_min, robot.rear_max


@inline
def servo_gains(robot: Robot) -> tuple[float, float, float]:
    """Return shoulder stiffness [Nm/rad], shoulder damping [Nm s/rad] and wheel gain [Nm s/rad].

    On the reference robot the first and last are the paper's 10 Nm/deg and 0.2 Nm/(deg/s).
    """
    stiffness = robot.max_leg_torque / math.radians(8)
    return stiffness, 0.05 * stiffness, robot.max_wheel_torque / math.radians(125)


@inline
def rolling_speed(robot: Robot, body_speed: float, leg_angle: float, leg_rate: float) -> float:
    """Return the rim speed [m/s], relative to its leg, at which a wheel rolls on level ground.

    `leg_angle` [rad] is from the vertical, so it includes the body's pitch.
    """
    return body_speed - (robot.leg_length * sin_cos(leg_angle)[1] + robot.wheel_radius) * leg_rate


def wheel_centres(robot: Robot, x: float, z: float, pitch: float, angles: Floats) -> tuple[Floats, Floats]:
    """Return the shoulders and the wheel centres, (n, 2) m each as x and z, for (n,) leg angles."""
    along = np.array([shoulder_x(robot, leg) for leg in range(len(angles))])
    shoulders = np.column_stack([x + along * math.cos(pitch), z - along * math.sin(pitch)])
    legs = np.column_stack([np.sin(angles + pitch), np.cos(angles + pitch)])
    return shoulders, shoulders - robot.leg_length * legs
