"""The one module that touches tf2_ros. Without it, data must already be in the frame that a node works in."""

import math
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Transform, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown
from priorplan_core.ros.frames import TooEarly, same_frame
from priorplan_core.ros.geometry import read_pose, seconds
from priorplan_core.ros.messages import header, pose_message, vector_message
from priorplan_core.ros.node import BaseNode

try:
    import tf2_ros
    from tf2_msgs.msg import TFMessage
except ImportError:
    tf2_ros = None

DEPTH = 100  # messages, as in tf2_ros's own listener
AUTHORITY = "default_authority"


class Frames:
    """Transforms between frames. Until the first lookup, /tf is only queued, which costs little."""

    def __init__(self, node: BaseNode) -> None:
        self._unread: deque[bytes] = deque(maxlen=DEPTH)
        self._node, self._in_use = node, False
        if tf2_ros is None:
            return
        self._buffer = tf2_ros.Buffer()
        latched = QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "/tf_static", self._store_static, latched)
        node.create_subscription(TFMessage, "/tf", self._store, DEPTH, raw=True)
        node.on_time_jump(self._unread.clear)
        node.on_time_jump(self._buffer.clear)

    def lookup(
        self, target: str, source: str, stamp: float | None = None, max_age: float = math.inf
    ) -> Floats:
        """Return the pose (4, 4) of `source` in `target` at `stamp` [s], or the latest for None or 0.

        Unless it is static, it may be `max_age` [s] old: TF keeps a dead localiser's last word for ever.
        """
        if same_frame(source, target):
            return np.eye(4)
        problem = f"cannot transform from frame {shown(source)} to {shown(target)}"
        if tf2_ros is None:
            raise InputError(f"{problem}: tf2_ros is not installed")
        self._in_use = True
        self._read()
        time = Time(nanoseconds=round((stamp or 0.0) * 1e9))
        try:
            found = self._buffer.lookup_transform_core(target.lstrip("/"), source.lstrip("/"), time)
        except tf2_ros.TransformException as error:
            raise TooEarly(f"{problem}: {str(error).strip()}") from None
        made = seconds(found.header.stamp)
        if made and (age := self._node.now() - made) > max_age * self._node.inputs.scale:
            raise TooEarly(f"{problem}: the latest transform is {age:.1f} s old")
        return read_pose(found.transform, "transform")

    def _store(self, data: bytes) -> None:
        self._unread.append(data)
        if self._in_use:
            self._read()

    def _read(self) -> None:
        while self._unread:
            for transform in deserialize_message(self._unread.popleft(), TFMessage).transforms:
                self._buffer.set_transform(transform, AUTHORITY)

    def _store_static(self, message: Any) -> None:
        for transform in message.transforms:
            self._buffer.set_transform_static(transform, AUTHORITY)


class Broadcaster:
    """Tells TF where frames are. Without tf2_ros nobody could listen, and it does nothing."""

    def __init__(self, node: BaseNode) -> None:
        if tf2_ros is not None:
            self._moving, self._static = (
                tf2_ros.TransformBroadcaster(node),
                tf2_ros.StaticTransformBroadcaster(node),
            )

    def send(self, parent: str, child: str, pose: Floats, stamp: float) -> None:
        """Publish the pose (4, 4) of `child` in `parent` at `stamp` [s]."""
        if tf2_ros is not None:
            self._moving.sendTransform(_stamped(parent, child, pose, stamp))

    def send_static(self, parent: str, child: str, pose: Floats) -> None:
        """Publish a pose (4, 4) that never changes."""
        if tf2_ros is not None:
            self._static.sendTransform(_stamped(parent, child, pose, 0.0))


def _stamped(parent: str, child: str, pose: Floats, stamp: float) -> TransformStamped:
    transform = Transform(translation=vector_message(pose[:3, 3]), rotation=pose_message(pose).orientation)
    return TransformStamped(header=header(parent, stamp), child_frame_id=child, transform=transform)
