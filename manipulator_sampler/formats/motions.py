"""Joint states and joint trajectories from message-shaped data."""

import math
from typing import Any

import numpy as np

from manipulator_sampler.formats.frames import paired
from manipulator_sampler.formats.service_objects import require_at_most
from manipulator_sampler.timing import Trajectory
from priorplan_core.errors import InputError
from priorplan_core.ros.geometry import seconds

MAX_JOINT_NAMES = 1000
MAX_TRAJECTORY_POINTS = 100_000
AT_REST = 1e-6  # per s


def read_joint_state(message: Any) -> dict[str, float]:
    """Return the positions [rad or m] in a sensor_msgs/JointState. A driver may give NaN for some."""
    require_at_most(len(message.name), MAX_JOINT_NAMES, "joints", "name")
    return dict(paired(message, "name", "position", ""))


def read_trajectory(message: Any) -> Trajectory:
    """Return a trajectory_msgs/JointTrajectory, if a joint trajectory controller would take it.

    Velocities and accelerations that it leaves out are 0.
    """
    names, points = tuple(message.joint_names), message.points
    require_at_most(len(names), MAX_JOINT_NAMES, "joints", "joint_names")
    require_at_most(len(points), MAX_TRAJECTORY_POINTS, "points", "points")
    if not names or not points or len(set(names)) < len(names):
        raise InputError("expected joint_names, each once, and at least one point")
    tables = []
    for field in ("positions", "velocities", "accelerations"):
        table = np.zeros((len(points), len(names)))
        for index, point in enumerate(points):
            values = getattr(point, field)
            if len(values) == len(names) and all(map(math.isfinite, values)):
                table[index] = values
            elif len(values) or field == "positions":
                problem = f"expected {len(names)} finite numbers, got {list(values[: len(names) + 1])}"
                raise InputError(problem, place=f"points[{index}].{field}")
        tables.append(table)
    trajectory = Trajectory(names, np.array([seconds(point.time_from_start) for point in points]), *tables)
    if trajectory.times[0] < 0 or (np.diff(trajectory.times) <= 0).any():
        raise InputError("expected times that increase, from 0 s or later", place="points.time_from_start")
    if np.abs(trajectory.velocities[-1]).max() > AT_REST:
        raise InputError("expected it to end at rest", place=f"points[{len(points) - 1}].velocities")
    return trajectory
