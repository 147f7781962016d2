"""Common ROS messages from arrays. A stamp is in seconds, and a pose is a (4, 4) matrix."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Vector3
from nav_msgs.msg import Odometry, Path
from numpy.typing import ArrayLike
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from priorplan_core.arrays import Floats
from priorplan_core.ros.geometry import quaternion_of, spatial


def doubles(values: ArrayLike) -> Any:
    """Return any array as a flat float64[] field, without a step for each number."""
    return array("d", np.asarray(values, np.float64).tobytes())


def time_message(seconds: float) -> Time:
    """Return a point in time."""
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def duration_message(seconds: float) -> Duration:
    """Return a span of time."""
    time = time_message(seconds)
    return Duration(sec=time.sec, nanosec=time.nanosec)


def header(frame: str, stamp: float = 0.0) -> Header:
    """Return a header. With stamp 0, rviz and TF use the latest transform."""
    return Header(frame_id=frame, stamp=time_message(stamp))


def point_message(point: ArrayLike) -> Point:
    """Return a point from (3,), or from (2,) at z = 0."""
    x, y, z = spatial(point)[0].tolist()
    return Point(x=x, y=y, z=z)


def vector_message(vector: ArrayLike) -> Vector3:
    """Return a vector from (3,)."""
    x, y, z = np.asarray(vector, np.float64).tolist()
    return Vector3(x=x, y=y, z=z)


def pose_message(pose: Floats) -> Pose:
    """Return a pose."""
    x, y, z, w = quaternion_of(pose).tolist()
    return Pose(position=point_message(pose[:3, 3]), orientation=Quaternion(x=x, y=y, z=z, w=w))


def odometry_message(
    frame: str, child: str, stamp: float, pose: Floats, linear: ArrayLike, angular: ArrayLike
) -> Odometry:
    """Return odometry. `linear` (3,) [m/s] and `angular` (3,) [rad/s] are in the child frame."""
    message = Odometry(header=header(frame, stamp), child_frame_id=child)
    message.pose.pose = pose_message(pose)
    message.twist.twist.linear, message.twist.twist.angular = vector_message(linear), vector_message(angular)
    return message


def path_message(frame: str, points: ArrayLike, stamp: float = 0.0) -> Path:
    """Return the path through points (n, 2) or (n, 3), with no orientations."""
    shared = header(frame, stamp)
    poses = [
        PoseStamped(header=shared, pose=Pose(position=Point(x=x, y=y, z=z)))
        for x, y, z in spatial(points).tolist()
    ]
    return Path(header=shared, poses=poses)


def cloud_message(frame: str, points: ArrayLike, stamp: float = 0.0) -> PointCloud2:
    """Return points (n, 3) as a cloud. Its fields are float32, so keep them near the frame's origin."""
    packed = spatial(points).astype("<f4")
    return PointCloud2(
        header=header(frame, stamp),
        height=1,
        width=len(packed),
        fields=[
            PointField(name=axis, offset=4 * index, datatype=PointField.FLOAT32, count=1)
            for index, axis in enumerate("xyz")
        ],
        point_step=12,
        row_step=packed.nbytes,
        data=array("B", packed.tobytes()),
        is_dense=bool(np.isfinite(packed).all()),
    )
