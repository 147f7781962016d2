"""The node `obstacle_detector`: point clouds and odometry in, the heightmap and the ground ahead out."""

import numpy as np
from priorplan_msgs.msg import GroundAhead
from pydantic import Field
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.point_clouds import message_points
from priorplan_core.ros import qos
from priorplan_core.ros.frames import TooEarly, same_frame
from priorplan_core.ros.geometry import seconds, transform_points
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.messages import cloud_message, doubles, header
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.ros.transforms import Frames
from priorplan_core.settings import Settings
from wheel_leg_planner.nodes.base import declare_robot, subscribe_odometry, subscribe_shoulders
from wheel_leg_planner.nodes.pictures import outlook_picture
from wheel_leg_planner.onboard.scout import Outlook, Scout
from wheel_leg_planner.path import Pose

TIMEOUT = 0.25  # s
HEIGHTMAP_PERIOD = 0.25  # s


class DetectorSettings(Settings):
    """The node's own parameters."""

    level_radius: float = Field(
        0.0,
        ge=0,
        le=5,
        description="m around the starting robot that you vouch is level, where the LiDAR sees no ground.",
    )


class ObstacleDetector(BaseNode):
    """Publishes the ground ahead after each cloud, so its silence tells the controller that it is blind."""

    def __init__(self) -> None:
        super().__init__("obstacle_detector")
        self._description, self._frame = declare_robot(self)
        self._scout = Scout(self._description.robot, self.declare_settings(DetectorSettings).level_radius)
        self._frames = Frames(self)
        self._obstacle = self.create_publisher(GroundAhead, "obstacle", qos.STATE)
        self._heightmap = LazyPublisher(self, PointCloud2, "heightmap", HEIGHTMAP_PERIOD)
        self._markers = LazyPublisher(self, MarkerArray, "obstacle_markers")
        self.watch({"points": TIMEOUT, "odom": TIMEOUT}, essential=["points", "odom"])
        subscribe_odometry(self, self._description, self._frame, self._scout.move)
        self.subscribe(PointCloud2, "points", self._take_cloud, recent=True, patience=TIMEOUT)
        subscribe_shoulders(self, self._description, self._scout.stand)

    def warm_up(self) -> None:
        scout = Scout(self._description.robot)
        scout.move(Pose(np.zeros(3), np.zeros(3)), 0.0)
        scout.add(np.ones((1, 3)), 0.0)
        scout.outlook()

    def _take_cloud(self, cloud: PointCloud2) -> None:
        if not self.inputs.fresh("odom"):
            raise TooEarly("cannot be placed without odom")
        scout, stamp = self._scout, seconds(cloud.header.stamp) or self._scout.stamp
        if stamp > scout.stamp:
            raise TooEarly(f"odom has not reached its stamp, {stamp:.3f} s")
        to_body, points = self._to_body(cloud.header.frame_id, stamp), message_points(cloud)
        extent = np.abs(points) @ np.ones(3)
        points = points[(extent > 0) & (extent < np.inf)]  # drivers mark no return by 0, NaN or infinity
        if not len(points):
            raise InputError("has no valid point")
        scout.add(transform_points(to_body, points), stamp)
        outlook, pose = scout.outlook(), scout.pose
        self._obstacle.publish(_message(outlook, self._frame, stamp))
        self._heightmap.offer(lambda: cloud_message(self._frame, scout.heightmap.surface(pose), stamp))
        self._markers.offer(lambda: outlook_picture(scout.robot, outlook, self._frame))
        self.values["ahead"] = outlook.kind and f"{outlook.kind} in {outlook.obstacle_x:.1f} m"

    def _to_body(self, frame: str, stamp: float) -> Floats:
        """Return the (4, 4) transform from a cloud's frame, by the URDF or the odometry, or else by TF."""
        description = self._description
        if (link := frame.lstrip("/") or description.body) in description.mounts:
            return description.mounts[link]
        if same_frame(frame, self._frame):
            return np.linalg.inv(self._scout.pose_at(stamp).matrix).astype(np.float64)
        return self._frames.lookup(description.body, frame, stamp)


def _message(outlook: Outlook, frame: str, stamp: float) -> GroundAhead:
    path, profile = outlook.path, outlook.profile
    return GroundAhead(
        header=header(frame, stamp),
        path_x=path.x,
        path_y=path.y,
        path_heading=path.heading,
        speed=outlook.speed,
        kind=outlook.kind,
        obstacle_x=outlook.obstacle_x,
        size=outlook.size,
        start_x=outlook.start_x,
        clear_behind=outlook.clear_behind,
        x=doubles(profile.x),
        left=doubles(profile.height[0]),
        right=doubles(profile.height[1]),
        blocked_x=profile.blocked_x,
    )


def main() -> None:
    """Run the node."""
    run_node(ObstacleDetector)
