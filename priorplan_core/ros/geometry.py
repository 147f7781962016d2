"""Times, vectors and poses from message-shaped data. Nothing here imports ROS.

A pose is a (4, 4) matrix in metres, and a quaternion is x, y, z, w.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError


def seconds(stamp: Any) -> float:
    """Return a Time or a Duration in seconds."""
    return float(stamp.sec + 1e-9 * stamp.nanosec)


def read_vector(vector: Any, place: str = "") -> Floats:
    """Return a Point or a Vector3 as (3,)."""
    values = [vector.x, vector.y, vector.z]
    if not all(map(math.isfinite, values)):
        raise InputError(f"expected finite numbers, got {values}", place=place)
    return np.array(values, np.float64)


def read_pose(pose: Any, place: str = "") -> Floats:
    """Return a Pose or a Transform as (4, 4)."""
    is_pose = hasattr(pose, "position")
    position, turn = (pose.position, pose.orientation) if is_pose else (pose.translation, pose.rotation)
    quaternion = [turn.x, turn.y, turn.z, turn.w]
    if not 1e-6 < math.hypot(*quaternion) < math.inf:
        raise InputError(f"expected a unit quaternion, got {quaternion}", place=place)
    return pose_matrix(read_vector(position, place), quaternion)


def pose_matrix(position: ArrayLike, quaternion: ArrayLike) -> Floats:
    """Return the pose (4, 4) with a position (3,) and a quaternion (4,) of any length but zero."""
    x, y, z, w = np.asarray(quaternion, np.float64).tolist()
    px, py, pz = np.asarray(position, np.float64).tolist()
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), px],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), py],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), pz],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def planar_pose(x: float, y: float, yaw: float, z: float = 0.0) -> Floats:
    """Return the level pose (4, 4) that is turned by `yaw` [rad]."""
    return pose_matrix((x, y, z), (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))


def yaw_of(pose: Floats) -> float:
    """Return the heading [rad] of a pose's x axis."""
    return math.atan2(pose[1, 0], pose[0, 0])


def quaternion_of(pose: Floats) -> Floats:
    """Return the unit quaternion (4,) of a pose or a rotation matrix."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = pose[:3, :3].tolist()
    # Row i is the quaternion times four times its component i. The largest loses the fewest digits.
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    row = rows[max(range(4), key=lambda i: rows[i][i])]
    quaternion: Floats = np.array(row) / math.hypot(*row)
    return quaternion


def transform_points(pose: Floats, points: ArrayLike) -> Floats:
    """Map points (n, 3), or points (n, 2) at z = 0, through a pose. The result has their shape."""
    points = np.asarray(points, np.float64)
    size = points.shape[-1]
    moved: Floats = points @ pose[:size, :size].T + pose[:size, 3]
    return moved


def spatial(points: ArrayLike) -> Floats:
    """Return points (..., 2) or (..., 3) as (n, 3), the former at z = 0."""
    points = np.asarray(points, np.float64)
    if points.shape[-1] == 2:
        points = np.concatenate([points, np.zeros_like(points[..., :1])], axis=-1)
    return points.reshape(-1, 3)
