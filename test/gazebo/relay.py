"""Carries the topics of a ros_gz_bridge file where that bridge is not installed. For tests only."""

import os
from array import array
from importlib import import_module
from pathlib import Path

import yaml
from builtin_interfaces.msg import Time
from sensor_msgs.msg import PointField
from transport import Transport

from priorplan_core.ros import qos
from priorplan_core.ros.node import BaseNode, run_node


def copy(source, target, fields):
    for field in fields:
        setattr(target, field, getattr(source, field))


def from_odometry(source, message):
    copy(source.pose.position, message.pose.pose.position, "xyz")
    copy(source.pose.orientation, message.pose.pose.orientation, "xyzw")
    copy(source.twist.linear, message.twist.twist.linear, "xyz")
    copy(source.twist.angular, message.twist.twist.angular, "xyz")


def from_model(source, message):
    message.name = [joint.name for joint in source.joint]
    message.position = [joint.axis1.position for joint in source.joint]
    message.velocity = [joint.axis1.velocity for joint in source.joint]


def from_cloud(source, message):
    copy(source, message, ["height", "width", "point_step", "row_step", "is_bigendian"])
    # Gazebo numbers the same types from 0, and ROS from 1.
    message.fields = [
        PointField(name=f.name, offset=f.offset, datatype=f.datatype + 1, count=f.count) for f in source.field
    ]
    message.data = array("B", source.data)


def from_scan(source, message):
    copy(source, message, ["angle_min", "angle_max", "range_min", "range_max"])
    message.angle_increment, message.ranges = source.angle_step, array("f", source.ranges)


def to_trajectory(source, message):
    message.joint_names.extend(source.joint_names)
    for point in source.points:
        message.points.add(positions=point.positions, velocities=point.velocities)


CONVERSIONS = {
    ("GZ_TO_ROS", "Odometry", "nav_msgs/msg/Odometry"): from_odometry,
    ("GZ_TO_ROS", "Model", "sensor_msgs/msg/JointState"): from_model,
    ("GZ_TO_ROS", "PointCloudPacked", "sensor_msgs/msg/PointCloud2"): from_cloud,
    ("GZ_TO_ROS", "LaserScan", "sensor_msgs/msg/LaserScan"): from_scan,
    ("ROS_TO_GZ", "JointTrajectory", "trajectory_msgs/msg/JointTrajectory"): to_trajectory,
    ("ROS_TO_GZ", "Double", "std_msgs/msg/Float64"): lambda source, message: copy(source, message, ["data"]),
    ("ROS_TO_GZ", "Vector3d", "geometry_msgs/msg/Vector3"): lambda source, message: copy(
        source, message, "xyz"
    ),
}


class Relay(BaseNode):
    def __init__(self):
        super().__init__("parameter_bridge")
        self.gazebo = Transport()
        for entry in yaml.safe_load(Path(self.declare_parameter("config_file", "").value).read_bytes()):
            self.carry(**entry)
        self.on_stop(lambda: os._exit(0))  # or the listening thread publishes on a node that has gone

    def carry(self, ros_topic_name, gz_topic_name, ros_type_name, gz_type_name, direction):
        package, _, ros_name = ros_type_name.split("/")
        gz_name = gz_type_name.removeprefix("gz.msgs.")
        ros_type = getattr(import_module(f"{package}.msg"), ros_name)
        gz_type = self.gazebo.message(gz_name)
        convert = CONVERSIONS[direction, gz_name, ros_type_name]

        def pass_on(source):
            message = ros_type() if direction == "GZ_TO_ROS" else gz_type()
            convert(source, message)
            if direction == "GZ_TO_ROS":
                message.header.stamp = Time(sec=source.header.stamp.sec, nanosec=source.header.stamp.nsec)
            publish(message)

        if direction == "GZ_TO_ROS":
            publish = self.create_publisher(ros_type, ros_topic_name, qos.STATE).publish
            self.gazebo.subscribe(gz_type, gz_topic_name, pass_on)
        else:
            publish = self.gazebo.advertise(gz_type, gz_topic_name)
            self.create_subscription(ros_type, ros_topic_name, pass_on, qos.STATE)


if __name__ == "__main__":
    run_node(Relay)
