"""What a simulator tells the graph, whichever it is: the robot's sensors, the course and the demo task."""

import pathlib

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from pydantic import Field
from sensor_msgs.msg import JointState, PointCloud2
from visualization_msgs.msg import MarkerArray

from priorplan_core.arrays import Floats
from priorplan_core.ros import qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.geometry import transform_points
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.messages import cloud_message, doubles, header, odometry_message
from priorplan_core.ros.transforms import Broadcaster
from wheel_leg_planner.formats.terrain import GridSettings
from wheel_leg_planner.nodes.base import declare_robot
from wheel_leg_planner.nodes.pictures import terrain_picture
from wheel_leg_planner.path import Path, Pose
from wheel_leg_planner.sim.course import MAX_FRICTION
from wheel_leg_planner.sim.live import roomy_ground
from wheel_leg_planner.sim.model import segments
from wheel_leg_planner.sim.task import DemoTask, load_course

WISH_PERIOD = 0.05  # s between the demo's cmd_vel


class CourseSettings(GridSettings):
    """What there is to drive over."""

    terrain: pathlib.Path | None = Field(None, description="A terrain file; unset, the demo course.")
    friction: float = Field(0.8, gt=0, le=MAX_FRICTION, description="Between the wheels and the ground.")
    start_x: float = Field(0.0, description="m, where the robot and its course begin in the fixed frame.")
    start_y: float = Field(0.0, description="m, likewise.")
    start_yaw: float = Field(0.0, description="rad, the direction of the course in the fixed frame.")
    demo: bool = Field(True, description="Publish cmd_vel until the robot is at the end of the course.")


class SimulatedRobot:
    """A simulator bridge's parameters and publishers. The course runs along `path`."""

    def __init__(self, node: SimulatorBridge) -> None:
        self._node = node
        self.description, self._frame = declare_robot(node)
        self.settings = settings = node.declare_settings(CourseSettings)
        robot, mounts = self.description.robot, self.description.mounts
        self.terrain = load_course(robot, settings.terrain, settings)
        self.ground = ground = roomy_ground(robot, self.terrain)
        self.path = Path(settings.start_x, settings.start_y, settings.start_yaw)
        self._task = DemoTask(robot, self.terrain) if settings.demo else None
        self._lidar = "lidar" if "lidar" in mounts else self.description.body
        self._to_lidar = np.linalg.inv(mounts[self._lidar]).astype(np.float64)
        self._odom = node.create_publisher(Odometry, "odom", qos.STATE)
        self._joints = node.create_publisher(JointState, "joint_states", qos.STATE)
        self._points = node.create_publisher(PointCloud2, "points", qos.SENSOR)
        self._wishes = node.create_publisher(Twist, "cmd_vel", qos.COMMAND) if settings.demo else None
        self._tf = Broadcaster(node)
        LazyPublisher(node, MarkerArray, "terrain_markers").offer(
            lambda: terrain_picture(robot, segments(robot, ground.x, ground.height), self.path, self._frame)
        )

    def publish_motion(self, pose: Pose, velocity: Floats, spin: Floats) -> None:
        """Publish the body's pose in the fixed frame, and its (3,) [m/s] and (3,) [rad/s] in its own."""
        matrix, body, time = pose.matrix, self.description.body, self._node.time
        self._odom.publish(odometry_message(self._frame, body, time, matrix, velocity, spin))
        self._tf.send(self._frame, body, matrix, time)

    def publish_joints(self, angles: Floats, rates: Floats) -> None:
        """Publish twelve angles [rad] and rates [rad/s]: the shoulders, then the axles."""
        names, stamped = [*self.description.shoulders, *self.description.axles], header("", self._node.time)
        self._joints.publish(
            JointState(header=stamped, name=names, position=doubles(angles), velocity=doubles(rates))
        )

    def publish_points(self, points: Floats, stamp: float) -> None:
        """Publish a scan's (n, 3) points [m], given in the body's frame."""
        self._points.publish(cloud_message(self._lidar, transform_points(self._to_lidar, points), stamp))

    def run_task(self, pose: Pose, collision: str = "") -> None:
        """Ask the robot to drive on, until the demo task is done or has failed."""
        self._node.set_condition("collision", collision, error=True)
        if self._task is None or self._wishes is None:
            return
        verdict = self._task.judge(self.path.state(pose).x, self._node.elapsed, collision)
        if verdict or self._node.due(WISH_PERIOD):
            self._wishes.publish(Twist(linear=Vector3(x=0.0 if verdict else self._task.speed)))
        if verdict:
            self._task = None
            self._node.finish_task(*verdict)
