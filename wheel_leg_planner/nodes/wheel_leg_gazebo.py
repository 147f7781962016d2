"""The node `wheel_leg_gazebo`: the robot in Gazebo, through ros_gz_bridge."""

import numpy as np
from sensor_msgs.msg import JointState, PointCloud2
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from priorplan_core.point_clouds import message_points
from priorplan_core.ros import qos
from priorplan_core.ros.gazebo import GazeboBridge
from priorplan_core.ros.geometry import planar_pose, read_pose, read_vector
from priorplan_core.ros.messages import doubles
from priorplan_core.ros.node import run_node
from wheel_leg_planner.formats.messages import read_commands, read_joints
from wheel_leg_planner.nodes.simulated import SimulatedRobot
from wheel_leg_planner.path import Pose
from wheel_leg_planner.robot import LEGS
from wheel_leg_planner.sim.gazebo import JOINT_ZEROS, JOINTS, models


class WheelLegGazebo(GazeboBridge):
    """Has the topics and the demo task of `wheel_leg_sim`."""

    def __init__(self) -> None:
        super().__init__("wheel_leg")
        self._graph = graph = SimulatedRobot(self)
        robot, settings = graph.description.robot, graph.settings
        self.models = models(robot, graph.ground, settings.friction)
        self._course = planar_pose(settings.start_x, settings.start_y, settings.start_yaw)
        self._eye = np.array([robot.lidar_x, 0.0, robot.lidar_z])
        self._joints = JointState()
        self._angles, self._rates = JOINT_ZEROS.copy(), np.zeros(2 * LEGS)  # the servos' targets
        self._targets = self.create_publisher(JointTrajectory, "gazebo/joint_targets", qos.COMMAND)
        self.subscribe(JointState, "gazebo/joint_states", self._note_joints)
        self.subscribe(PointCloud2, "gazebo/points", self._pass_points)
        self.subscribe_commands(JointState, "joint_commands", self._take_commands)

    def step(self) -> None:
        angles, rates = (read_joints(self._joints, field, JOINTS) for field in ("position", "velocity"))
        if angles is not None and rates is not None:
            self._graph.publish_joints(angles + JOINT_ZEROS, rates)
        pose, twist = Pose.of(self._course @ read_pose(self.odometry.pose.pose)), self.odometry.twist.twist
        self._graph.publish_motion(pose, read_vector(twist.linear), read_vector(twist.angular))
        self._graph.run_task(pose)

    def halt(self) -> None:
        self._rates.fill(0.0)
        self._send_targets()

    def _note_joints(self, message: JointState) -> None:
        self._joints = message

    def _pass_points(self, message: PointCloud2) -> None:
        points = message_points(message)
        self._graph.publish_points(
            points[np.isfinite(points).all(axis=1)] + self._eye, self.stamp_of(message)
        )

    def _take_commands(self, message: JointState) -> None:
        legs, self._rates[LEGS:] = read_commands(message, self._graph.description)
        if legs is not None:
            self._angles[:LEGS] = legs
        self._send_targets()

    def _send_targets(self) -> None:
        point = JointTrajectoryPoint(
            positions=doubles(self._angles - JOINT_ZEROS), velocities=doubles(self._rates)
        )
        self._targets.publish(JointTrajectory(joint_names=JOINTS, points=[point]))


def main() -> None:
    """Run the node."""
    run_node(WheelLegGazebo)
