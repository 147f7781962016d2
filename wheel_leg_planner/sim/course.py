"""A whole run in MuJoCo: approach, plan, cross and reset the legs, for each obstacle in turn."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from wheel_leg_planner.ground import PIT_DEPTH, SMALL_HOLE, SPACING, Profile
from wheel_leg_planner.navigator import LOOK_PERIOD, next_order
from wheel_leg_planner.planner import Plan, Planner, goal_of
from wheel_leg_planner.robot import Robot, scale
from wheel_leg_planner.sim.rollout import FAILURES, PROGRESS, TIME, YAW, Outcome, accelerations
from wheel_leg_planner.sim.simulator import PATIENCE, Simulator, World

STOPPING_TIME = 1.5  # s simulated after a refusal
MAX_FRICTION = 2.0
FINEST = (
    0.02  # m within which only the first and last sample are simulated; finer noise would only add contacts
)


class Crossing(NamedTuple):
    """The result of a run."""

    success: bool
    reason: str  # empty on success
    plans: list[Plan]  # one for each obstacle met
    log: Floats  # a row for each control tick; `rollout` names the columns

    def to_json(self) -> dict[str, Any]:
        """Return the result as the command line prints it."""
        return {
            "success": self.success,
            "reason": self.reason,
            "time_s": float(self.log[-1, TIME]),
            "planning_time_s": math.fsum(plan.planning_time for plan in self.plans),
            "peak_acceleration_m_s2": float(accelerations(self.log).max(initial=0.0)),
            "obstacles": [plan.to_json() for plan in self.plans],
            "track": self.log[:, : YAW + 1].tolist(),
        }


def cross(terrain: Profile, planner: Planner | None = None, friction: float = 0.8) -> Crossing:
    """Simulate the robot from rest at x = 0 to 1.2 m before the end of `terrain`, which it sees as given."""
    if not 0 < friction <= MAX_FRICTION:
        raise InputError(f"friction must be above 0 and at most {MAX_FRICTION:g}, got {friction}")
    planner = planner or Planner()
    planner.warm_up()
    simulator = Simulator(planner.robot)
    simulator.reset(World(solid_ground(planner.robot, terrain), friction))
    return drive(simulator, planner, lambda: terrain, goal_of(planner.robot, terrain))


def drive(simulator: Simulator, planner: Planner, look: Callable[[], Profile], goal_x: float) -> Crossing:
    """Drive to `goal_x` [m] over the ground that `look` shows."""
    plans: list[Plan] = []
    furthest, since, reason = -math.inf, 0.0, ""
    while not reason and simulator.state.x < goal_x:
        order = next_order(planner, look(), simulator.state, simulator.command.legs, goal_x)
        if order.plan is None:
            outcome = simulator.follow(order.trajectory, order.until_x, LOOK_PERIOD)
            reason = "" if outcome == Outcome.TIME_UP else FAILURES.get(outcome, "")
        elif order.plan.success:
            reason = FAILURES.get(simulator.follow(order.trajectory, order.until_x), "")
        else:
            outcome = simulator.follow(order.trajectory, duration=STOPPING_TIME)
            reason = order.plan.reason + ("" if outcome == Outcome.TIME_UP else f"; then {FAILURES[outcome]}")
        plans += [order.plan] if order.plan else []
        if simulator.state.x > furthest + PROGRESS:
            furthest, since = simulator.state.x, simulator.log[-1, TIME]
        elif not reason and simulator.log[-1, TIME] > since + PATIENCE:
            reason = FAILURES[Outcome.STUCK]
    return Crossing(not reason, reason, plans, simulator.log.copy())


def solid_ground(robot: Robot, terrain: Profile) -> Profile:
    """Return ground to simulate for a terrain with holes.

    Small holes are bridged. A long one is as low as the ground after it if that is a drop, else a pit.
    """
    heights, size = terrain.height.copy(), scale(robot)
    # As in the planner, a seen sample speaks for some of the way to its neighbour.
    shares = np.clip(np.diff(terrain.x, append=terrain.x[-1]), SPACING * size, 5 * SPACING * size) / 2
    for side in heights:
        seen = np.flatnonzero(~np.isnan(side))
        missing = np.flatnonzero(np.isnan(side))
        after = np.searchsorted(seen, missing)
        near, far = seen[np.maximum(after - 1, 0)], seen[np.minimum(after, len(seen) - 1)]
        width, drop = terrain.x[far] - terrain.x[near], side[near] - side[far]
        unseen = width - shares[near] - shares[far - 1]
        small = (unseen <= SMALL_HOLE * robot.wheel_radius + SPACING * size) & (after < len(seen))
        filled = np.where(drop > width / 2, side[far], np.minimum(side[near], side[far]) - PIT_DEPTH * size)
        side[missing] = np.where(small, np.interp(terrain.x[missing], terrain.x[seen], side[seen]), filled)
    new_bin = np.diff(np.floor(terrain.x / (FINEST * size))) > 0
    kept = np.append(True, new_bin) | np.append(new_bin, True)
    return Profile(terrain.x[kept], heights[:, kept])
