"""The 100 Hz controller. Simulation, training and robots all run `control_tick`."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel
from wheel_leg_planner.ground import between
from wheel_leg_planner.robot import LEGS, MIDDLE, Robot, State, rolling_speed, scale, servo_gains
from wheel_leg_planner.trajectory import ACCELERATION, Trajectory

PERIOD = 0.01  # s
OFFSET_GAIN = 1.0  # (m/s)/m, from the paper
YAW_GAIN = 1.0  # (m/s)/rad, from the paper
CATCH_UP_GAIN = 3.0  # (m/s)/m
MAX_LEAD = 0.03  # m between the commands' x and the body's, on the reference robot
SLEW = 1.4 * ACCELERATION  # m/s^2, enough to catch up with a plan
RESET_SHARE = 0.4  # of the leg rate limit, while the legs return to the start stance


class Command(NamedTuple):
    """Set-points for the joint servos. Each tick starts from the last, and updates them in place."""

    legs: Floats  # (6,) rad
    wheels: Floats  # (6,) rad/s relative to the leg; positive is forward
    speed: Floats  # (1,) m/s of the body
    place: Floats  # (1,) m, the body x whose commands these are; NaN before the first tick


def first_command(angles: Floats, speed: float = 0.0) -> Command:
    """Return the command to start from, for measured (6,) leg angles [rad] and body speed [m/s]."""
    return Command(np.array(angles, np.float64), np.zeros(LEGS), np.full(1, float(speed)), np.full(1, np.nan))


@kernel
def control_tick(robot: Robot, trajectory: Trajectory, state: State, command: Command) -> None:
    """Advance `command` by one period. It never asks for more than a joint's speed limit.

    A state that is not finite stops the wheels and holds the legs.
    """
    if not math.isfinite(state.x + state.y + state.yaw + state.pitch):
        command.speed[0] = 0.0
        command.wheels.fill(0.0)
        return
    place = state.x if math.isnan(command.place[0]) or command.speed[0] == 0 else command.place[0]
    position = (place - trajectory.first_x) / trajectory.spacing
    speed = towards(command.speed[0], between(trajectory.speed, position), SLEW * PERIOD)

    # Legs that followed the measured x would stall wherever they, not the wheels, must move the body on.
    # So the commands run on at the planned speed, but never far from where the body is.
    command.place[0] = towards(state.x, place + speed * PERIOD, MAX_LEAD * scale(robot))
    command.speed[0] = speed
    pace = min(max((command.place[0] - place) / PERIOD, 0.0), speed)
    body_speed = speed + CATCH_UP_GAIN * (place - state.x) if speed > 0 else speed
    steering = trajectory.turn - (OFFSET_GAIN * state.y + YAW_GAIN * state.yaw if speed > 0 else 0.0)

    # A damped servo trails a moving set-point by a fixed time, so look that far ahead.
    stiffness, damping, _ = servo_gains(robot)
    ahead = position + speed * (damping / stiffness + PERIOD / 2) / trajectory.spacing
    for leg in range(LEGS):
        angles, last = trajectory.angles[leg], command.legs[leg]
        if trajectory.resets_legs:
            angle = _reset_angle(robot, trajectory, leg, command)
            command.legs[leg], rate = angle, (angle - last) / PERIOD
        else:
            command.legs[leg] = towards(last, between(angles, ahead), robot.max_leg_rate * PERIOD)
            angle = between(angles, position)
            rate = pace * (between(angles, position + 1) - angle) / trajectory.spacing
        side_speed = body_speed + (steering if leg >= 3 else -steering) / 2
        rim = rolling_speed(robot, side_speed, angle + state.pitch, rate)
        command.wheels[leg] = towards(0.0, rim / robot.wheel_radius, robot.max_wheel_rate)


@inline
def _reset_angle(robot: Robot, trajectory: Trajectory, leg: int, command: Command) -> float:
    """While the middle leg passes under the body, the outer legs stand taller by as much as it does."""
    goal, middle = trajectory.angles[leg, 0], leg - leg % 3 + MIDDLE
    if leg != middle:
        taller = max(abs(trajectory.angles[middle, 0]) - abs(command.legs[middle]), 0.0)
        goal -= math.copysign(taller, goal)
    return towards(command.legs[leg], goal, RESET_SHARE * robot.max_leg_rate * PERIOD)


@inline
def towards(value: float, goal: float, most: float) -> float:
    """Return `value`, moved towards `goal` by at most `most`."""
    return min(max(goal, value - most), value + most)
