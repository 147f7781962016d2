"""The peer `dwa-c`: dynamic-window-approach from PyPI, behind the same inputs as our planner."""

from typing import NamedTuple

import dwa
import numpy as np

from priorplan_core.arrays import Floats, Floats32
from usv_dwa import Motion, Route, Vessel


class Tuning(NamedTuple):
    """Its settings."""

    horizon: float  # s
    lookahead: float  # m along the route to its goal
    heading: float = 0.15  # its three cost weights
    clearance: float = 1.0
    velocity: float = 1.0
    padding: float = 0.0  # m round the footprint
    speeds: int = 20
    yaw_rates: int = 21


class Peer:
    """It has no notion of a route, so it is given a goal that runs ahead along one."""

    def __init__(self, vessel: Vessel, route: Route, period: float, tuning: Tuning) -> None:
        bow, side = 0.5 * vessel.length + tuning.padding, 0.5 * vessel.beam + tuning.padding
        # It fills its window in steps of a resolution, so these give at most speeds x yaw_rates arcs.
        speed_step = 2 * vessel.max_accel * period / (tuning.speeds + 0.01)
        yaw_rate_step = 2 * vessel.max_yaw_accel * period / (tuning.yaw_rates + 0.01)
        limits = (vessel.max_speed, 0.0, vessel.max_yaw_rate, vessel.max_accel, vessel.max_yaw_accel)
        weights = (tuning.heading, tuning.clearance, tuning.velocity)
        steps = (speed_step, yaw_rate_step, period, tuning.horizon)
        self._config = dwa.Config(*limits, *steps, *weights, [-bow, -side, bow, side])
        along = np.arange(0, route.along[-1], tuning.lookahead / 10)
        self._marks = np.column_stack([np.interp(along, route.along, axis) for axis in route.points.T])
        self._mark = 0

    def goal(self, motion: Motion) -> tuple[float, float]:
        """Return the point one lookahead beyond the nearest one."""
        ahead = self._marks[self._mark : self._mark + 20]
        self._mark += int(np.argmin(np.hypot(*(ahead - motion[:2]).T)))
        x, y = self._marks[min(self._mark + 10, len(self._marks) - 1)]
        return x, y

    def plan(self, motion: Motion, goal: tuple[float, float], points: Floats32) -> tuple[float, float]:
        """Return its speed and yaw rate."""
        return dwa.planning(motion[:3], (motion.surge, motion.yaw_rate), goal, points, self._config)


def as_cloud(points: Floats) -> Floats32:
    """Return the finite points in the form that it takes."""
    return points[np.isfinite(points[:, 0])].astype(np.float32)
