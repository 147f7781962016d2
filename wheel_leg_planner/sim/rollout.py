"""The compiled simulation loop: controller, servos, physics and the paper's failure rules."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel, subkernel
from wheel_leg_planner.controller import PERIOD, Command, control_tick
from wheel_leg_planner.robot import LEGS, Robot, State, leg_range, servo_gains
from wheel_leg_planner.sim import native
from wheel_leg_planner.trajectory import Trajectory

STEPS_PER_TICK = 2
MAX_OFFSET = 0.5  # m
MAX_YAW = math.radians(45)
GOVERNED = 0.85  # the share of its speed limit above which a shoulder is held back
PROGRESS = 0.01  # m that count as having moved on

# The columns of the log, which has a row for each control tick.
TIME, X, Y, Z, ROLL, PITCH, YAW = range(7)
VELOCITY, SPIN, ANGLES, LEG_RATES, WHEEL_RATES, COLUMNS = 7, 10, 13, 19, 25, 31

_QPOS_LEGS, _QVEL_LEGS = 7, 6  # the free joint comes first


class Outcome(IntEnum):
    """Why the loop returned."""

    ARRIVED = 0
    TIME_UP = 1
    STUCK = 2
    GROUND_CONTACT = 3
    WHEEL_CONTACT = 4
    OFF_PATH = 5
    TURNED = 6
    JOINT_RANGE = 7


FAILURES = {
    Outcome.TIME_UP: "the crossing ran out of time",
    Outcome.STUCK: "the robot made no progress",
    Outcome.GROUND_CONTACT: "the body or a leg touched the ground",
    Outcome.WHEEL_CONTACT: "two wheels touched",
    Outcome.OFF_PATH: "the robot left the path by 0.5 m",
    Outcome.TURNED: "the robot turned by 45 deg",
    Outcome.JOINT_RANGE: "a leg left its range",
}
COLLISIONS = (Outcome.GROUND_CONTACT, Outcome.WHEEL_CONTACT, Outcome.JOINT_RANGE)  # wherever the path is


class Physics(NamedTuple):
    """Addresses of `mj_step`, the mjModel and the mjData, and views into the last."""

    step: int
    model: int
    data: int
    qpos: Floats
    qvel: Floats
    ctrl: Floats
    contacts: Floats


class Stint(NamedTuple):
    """How long to run, and how late the controller learns the state."""

    until_x: float  # m
    until_tick: int
    patience: int  # ticks without progress
    delay: int  # ticks


@kernel
def run(
    robot: Robot,
    physics: Physics,
    trajectory: Trajectory,
    stint: Stint,
    command: Command,
    log: Floats,
    tick: int,
) -> tuple[int, int]:
    """Simulate from `tick`, logging each tick. Return the last tick and the `Outcome`."""
    furthest = physics.qpos[0]
    waited = 0
    while True:
        _record(physics, tick, log[tick])
        failure = _failure(robot, physics, log[tick])
        known = state_in(log[max(tick - stint.delay, 0)])
        if failure or known.x >= stint.until_x:
            return tick, failure
        furthest, waited = (log[tick, X], 0) if log[tick, X] > furthest + PROGRESS else (furthest, waited + 1)
        if tick >= stint.until_tick or waited > stint.patience:
            return tick, Outcome.TIME_UP.value if tick >= stint.until_tick else Outcome.STUCK.value
        control_tick(robot, trajectory, known, command)
        _advance(robot, physics, command)
        tick += 1


@kernel
def obey(robot: Robot, physics: Physics, command: Command, row: Floats) -> int:
    """Simulate one tick of another controller's command. Log it in `row`; return the rule broken, or 0."""
    _advance(robot, physics, command)
    _record(physics, 0, row)
    return _failure(robot, physics, row)


@subkernel
def _advance(robot: Robot, physics: Physics, command: Command) -> None:
    for _ in range(STEPS_PER_TICK):
        for leg in range(LEGS):
            angle, rate = physics.qpos[_QPOS_LEGS + 2 * leg], physics.qvel[_QVEL_LEGS + 2 * leg]
            physics.ctrl[2 * leg] = _governed(robot, command.legs[leg], angle, rate)
            physics.ctrl[2 * leg + 1] = command.wheels[leg]
        native.call(physics.step, physics.model, physics.data)


@inline
def _governed(robot: Robot, goal: float, angle: float, rate: float) -> float:
    """Return the set-point [rad] at which a shoulder brakes with all its torque by its speed limit.

    MuJoCo has no speed limits. A wheel needs no such help: its servo brakes whenever it passes its command.
    """
    stiffness, damping, _ = servo_gains(robot)
    braking = max(abs(rate) / robot.max_leg_rate - GOVERNED, 0.0) / (1 - GOVERNED) * robot.max_leg_torque
    most = (damping * robot.max_leg_rate - braking) / stiffness
    return min(goal, angle + most) if rate > 0 else max(goal, angle - most)


@inline
def state_in(row: Floats) -> State:
    """Return the state in a row of the log."""
    return State(row[X], row[Y], row[YAW], row[PITCH], row[VELOCITY])


@subkernel
def _record(physics: Physics, tick: int, row: Floats) -> None:
    qpos, qvel = physics.qpos, physics.qvel
    w, x, y, z = qpos[3], qpos[4], qpos[5], qpos[6]
    row[TIME] = tick * PERIOD
    row[ROLL] = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    row[PITCH] = math.asin(min(max(2 * (w * y - z * x), -1.0), 1.0))
    row[YAW] = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    for axis in range(3):
        row[X + axis], row[VELOCITY + axis], row[SPIN + axis] = qpos[axis], qvel[axis], qvel[3 + axis]
    for leg in range(LEGS):
        row[ANGLES + leg] = qpos[_QPOS_LEGS + 2 * leg]
        row[LEG_RATES + leg] = qvel[_QVEL_LEGS + 2 * leg]
        row[WHEEL_RATES + leg] = qvel[_QVEL_LEGS + 2 * leg + 1]


@subkernel
def _failure(robot: Robot, physics: Physics, row: Floats) -> int:
    for sensor in range(len(physics.contacts)):
        if physics.contacts[sensor]:
            return Outcome.GROUND_CONTACT.value if sensor <= LEGS else Outcome.WHEEL_CONTACT.value
    for leg in range(LEGS):
        lowest, highest = leg_range(robot, leg)
        if not lowest <= row[ANGLES + leg] <= highest:
            return Outcome.JOINT_RANGE.value
    if abs(row[Y]) > MAX_OFFSET:
        return Outcome.OFF_PATH.value
    return Outcome.TURNED.value if abs(row[YAW]) > MAX_YAW else 0


def accelerations(log: Floats) -> Floats:
    """Return the size [m/s^2] of the body's acceleration over each tick of a log."""
    change: Floats = np.linalg.norm(np.diff(log[:, VELOCITY : VELOCITY + 3], axis=0), axis=1)
    return change / PERIOD
