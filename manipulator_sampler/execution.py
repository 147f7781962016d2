"""An arm on its way along a trajectory: how far it has come, and how to stop it without leaving the path."""

from collections.abc import Mapping

import numpy as np

from manipulator_sampler.timing import Trajectory
from priorplan_core.arrays import Floats

BRAKING_POINTS = 8
LOOK_AHEAD = 0.05  # s by which a controller may be ahead of our clock


class Execution:
    """Follows the measured positions along a trajectory that began at `began` [s].

    A controller may run it slower than planned, so progress is judged by position and not by the clock.
    """

    def __init__(self, trajectory: Trajectory, began: float) -> None:
        self.trajectory = trajectory
        self.progressed_at = began  # s, when the arm last came to a later point
        self._began = self._measured_at = began
        self._measured: Floats = trajectory.positions[0]
        self._point = 0

    def observe(self, positions: Mapping[str, float], now: float) -> None:
        """Take the positions [rad or m] of all the trajectory's joints at the time `now` [s]."""
        names, times, points = self.trajectory[:3]
        self._measured, self._measured_at = np.array([positions[name] for name in names]), now
        last = max(self._point, int(times.searchsorted(now - self._began + LOOK_AHEAD, "right")) - 1)
        gaps = np.linalg.norm(points[self._point : last + 1] - self._measured, axis=1)
        if ahead := len(gaps) - 1 - int(gaps[::-1].argmin()):  # of equal points, the latest
            self._point, self.progressed_at = self._point + ahead, now

    def has_arrived(self, tolerance: float) -> bool:
        """Tell whether the trajectory's time is up, with each joint within `tolerance` of its end."""
        is_due = self._measured_at - self._began >= self.trajectory.times[-1]
        return bool(is_due and np.abs(self._measured - self.trajectory.positions[-1]).max() <= tolerance)

    def braking(self, now: float, duration: float) -> Trajectory:
        """Return the motion that starts `now` [s] and comes to rest on the path after `duration` [s]."""
        progress, elapsed = self.trajectory.times[self._point], self._measured_at - self._began
        pace = min(progress / elapsed, 1.0) if elapsed > 0 else 0.0
        times = np.linspace(0, duration, BRAKING_POINTS + 1)[1:]
        ahead = pace * (max(now - self._measured_at, 0.0) + times - times**2 / (2 * duration))
        moments = np.append(progress, progress + ahead)
        positions, velocities = (
            np.column_stack([np.interp(moments, self.trajectory.times, joint) for joint in table.T])
            for table in (self.trajectory.positions, self.trajectory.velocities)
        )
        # Relative to where the arm is, so that one which was held back is not told to catch up.
        positions = self._measured + positions[1:] - positions[0]
        velocities = velocities[1:] * (pace * (1 - times / duration))[:, None]
        accelerations = np.gradient(velocities, times, axis=0)
        accelerations[-1] = 0.0
        return Trajectory(self.trajectory.joint_names, times, positions, velocities, accelerations)


def holding(positions: Mapping[str, float], duration: float) -> Trajectory:
    """Return the motion that comes to rest at these positions [rad or m] after `duration` [s]."""
    point = np.array([list(positions.values())])
    return Trajectory(tuple(positions), np.array([duration]), point, 0 * point, 0 * point)
