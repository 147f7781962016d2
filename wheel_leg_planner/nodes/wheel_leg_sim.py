"""The node `wheel_leg_sim`: the robot in MuJoCo, with a ray-cast LiDAR."""

import pathlib

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from pydantic import Field
from sensor_msgs.msg import JointState, PointCloud2
from visualization_msgs.msg import MarkerArray

from priorplan_core.ros import qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.geometry import transform_points
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.messages import cloud_message, doubles, header, odometry_message
from priorplan_core.ros.node import run_node
from priorplan_core.ros.transforms import Broadcaster
from wheel_leg_planner.controller import PERIOD
from wheel_leg_planner.formats.messages import read_commands
from wheel_leg_planner.formats.terrain import GridSettings
from wheel_leg_planner.navigator import LOOK_PERIOD
from wheel_leg_planner.nodes.base import declare_robot
from wheel_leg_planner.nodes.pictures import terrain_picture
from wheel_leg_planner.path import Path
from wheel_leg_planner.sim.course import MAX_FRICTION
from wheel_leg_planner.sim.live import LiveRobot
from wheel_leg_planner.sim.task import DemoTask, load_course

WISH_PERIOD = 0.05  # s between the demo's cmd_vel


class SimSettings(GridSettings):
    """The node's own parameters."""

    terrain: pathlib.Path | None = Field(None, description="A terrain file; unset, the demo course.")
    friction: float = Field(0.8, gt=0, le=MAX_FRICTION, description="Between the wheels and the ground.")
    start_x: float = Field(0.0, description="m, where the robot and its course begin in the fixed frame.")
    start_y: float = Field(0.0, description="m, likewise.")
    start_yaw: float = Field(0.0, description="rad, the direction of the course in the fixed frame.")
    seed: int = Field(0, ge=0, description="Of the LiDAR's rays and noise.")
    demo: bool = Field(True, description="Publish cmd_vel until the robot is at the end of the course.")


class WheelLegSim(SimulatorBridge):
    """A step is one control period: two steps of physics at 200 Hz."""

    def __init__(self) -> None:
        super().__init__("wheel_leg_sim")
        self._description, self._frame = declare_robot(self)
        robot, settings = self._description.robot, self.declare_settings(SimSettings)
        terrain = load_course(robot, settings.terrain, settings)
        self._path = Path(settings.start_x, settings.start_y, settings.start_yaw)
        self._robot = LiveRobot(robot, terrain, settings.friction, self._path, settings.seed)
        self._task = DemoTask(robot, terrain) if settings.demo else None
        self._lidar = "lidar" if "lidar" in self._description.mounts else self._description.body
        self._to_lidar = np.linalg.inv(self._description.mounts[self._lidar]).astype(np.float64)
        self._odom = self.create_publisher(Odometry, "odom", qos.STATE)
        self._joints = self.create_publisher(JointState, "joint_states", qos.STATE)
        self._points = self.create_publisher(PointCloud2, "points", qos.SENSOR)
        self._wishes = self.create_publisher(Twist, "cmd_vel", qos.COMMAND) if settings.demo else None
        self._tf = Broadcaster(self)
        ground = LazyPublisher(self, MarkerArray, "terrain_markers")
        ground.offer(lambda: terrain_picture(robot, self._robot.slabs(), self._path, self._frame))
        self.subscribe_commands(JointState, "joint_commands", self._take_commands)
        self.run_every(PERIOD)

    def warm_up(self) -> None:
        self._robot.step()

    def step(self) -> None:
        collision, description = self._robot.step(), self._description
        self.set_condition("collision", collision, error=True)
        pose, (angles, rates) = self._robot.pose, self._robot.joints
        matrix, names = pose.matrix, [*description.shoulders, *description.axles]
        self._odom.publish(
            odometry_message(self._frame, description.body, self.time, matrix, *self._robot.twist)
        )
        self._joints.publish(
            JointState(
                header=header("", self.time), name=names, position=doubles(angles), velocity=doubles(rates)
            )
        )
        self._tf.send(self._frame, description.body, matrix, self.time)
        if self.due(LOOK_PERIOD):
            points = transform_points(self._to_lidar, self._robot.scan())
            self._points.publish(cloud_message(self._lidar, points, self.time))
        if self._task is not None and self._wishes is not None:
            verdict = self._task.judge(self._path.state(pose).x, self.elapsed, collision)
            if verdict or self.due(WISH_PERIOD):
                self._wishes.publish(Twist(linear=Vector3(x=0.0 if verdict else self._task.speed)))
            if verdict:
                self._task = None
                self.finish_task(*verdict)

    def halt(self) -> None:
        self._robot.command.wheels.fill(0.0)

    def _take_commands(self, message: JointState) -> None:
        legs, self._robot.command.wheels[:] = read_commands(message, self._description)
        if legs is not None:
            self._robot.command.legs[:] = legs


def main() -> None:
    """Run the node."""
    run_node(WheelLegSim)
