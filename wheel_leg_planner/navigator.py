"""What to do between crossings: drive, reset the legs, plan, or stop. It needs no simulator."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from wheel_leg_planner.controller import RESET_SHARE
from wheel_leg_planner.detector import detect
from wheel_leg_planner.ground import Profile, ground_around
from wheel_leg_planner.planner import ARRIVAL, STOPPING, Plan, Planner, in_the_way
from wheel_leg_planner.robot import START_ANGLES, Robot, State, scale
from wheel_leg_planner.trajectory import Trajectory, steady

LOOK_PERIOD = 0.1  # s between looks at the ground, while driving
IN_STANCE = math.radians(0.5)


class Order(NamedTuple):
    """What the controller is to follow next."""

    trajectory: Trajectory
    until_x: float  # m; ask again on getting there
    plan: Plan | None = None  # if None, ask again after LOOK_PERIOD at the latest


def next_order(planner: Planner, profile: Profile, state: State, angles: Floats, goal_x: float) -> Order:
    """Return the next order on the way to `goal_x` [m]; `angles` [rad] are the legs' last commands.

    With a refused plan, the order is to stop and hold the legs.
    """
    robot, size, speed = planner.robot, scale(planner.robot), planner.cruise_speed
    obstacle = detect(robot, ground_around(robot, profile, state.x), state.x)
    if obstacle is None or not in_the_way(robot, obstacle, goal_x):
        return Order(steady(START_ANGLES, speed, resets_legs=True), goal_x)

    distance = obstacle.start_x - state.x
    if not in_stance(angles):
        speed = min(speed, reset_speed(robot, distance, angles))
        return Order(steady(START_ANGLES, speed, resets_legs=True), goal_x)
    plan = planner.plan(profile, state, angles.copy()) if distance <= ARRIVAL * size else None
    if plan is None:
        until_x = min(obstacle.start_x, goal_x) if distance > ARRIVAL * size else goal_x
        return Order(steady(START_ANGLES, speed), until_x)
    if plan.trajectory is None:
        return Order(steady(angles, 0.0), math.inf, plan)
    return Order(plan.trajectory, min(plan.obstacle.target_x, goal_x), plan)


def in_stance(angles: Floats, tolerance: float = IN_STANCE) -> bool:
    """Return whether (6,) leg angles [rad] are those that a crossing starts from."""
    return bool(np.abs(angles - START_ANGLES).max() <= tolerance)


def reset_speed(robot: Robot, distance: float, angles: Floats) -> float:
    """Return the most speed [m/s] at which legs out of the stance are back in it within `distance` [m]."""
    reset_time = float(np.abs(angles - START_ANGLES).max()) / (RESET_SHARE * robot.max_leg_rate)
    return max(distance - STOPPING * scale(robot) / 2, 0.0) / reset_time
