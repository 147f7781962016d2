"""What the wheel-leg nodes share: the robot, the fixed frame, and how they read odometry."""

from collections.abc import Callable
from pathlib import Path

from nav_msgs.msg import Odometry
from pydantic import Field
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from priorplan_core.arrays import Floats
from priorplan_core.ros.geometry import seconds
from priorplan_core.ros.node import BaseNode
from priorplan_core.settings import Settings
from wheel_leg_planner.formats.messages import AngleGatherer, read_odometry
from wheel_leg_planner.formats.urdf import Description, load_description
from wheel_leg_planner.path import Pose

JOINTS_QOS = QoSProfile(depth=24, reliability=ReliabilityPolicy.BEST_EFFORT)  # each joint may have a driver


class RobotSettings(Settings):
    """What every wheel-leg node takes."""

    robot: Path | None = Field(None, description="A URDF or xacro file; unset, the reference robot.")
    frame: str = Field("odom", description="The fixed frame, that of the odometry; its z axis is up.")


def declare_robot(node: BaseNode) -> tuple[Description, str]:
    """Return the robot and the fixed frame that the node's parameters name."""
    settings = node.declare_settings(RobotSettings)
    return load_description(settings.robot), settings.frame


def subscribe_odometry(
    node: BaseNode, description: Description, frame: str, handler: Callable[[Pose, float], None]
) -> None:
    """Call `handler` with the body's pose and its stamp [s]."""

    def receive(message: Odometry) -> None:
        handler(read_odometry(message, description, frame), seconds(message.header.stamp) or node.now())

    node.subscribe(Odometry, "odom", receive, recent=True)


def subscribe_shoulders(node: BaseNode, description: Description, handler: Callable[[Floats], None]) -> None:
    """Call `handler` with the legs' (6,) angles [rad], each time that all six have been heard of again."""
    gatherer = AngleGatherer(description.shoulders)

    def receive(message: JointState) -> bool:
        if (angles := gatherer.add(message)) is not None:
            handler(angles)
        return angles is not None

    node.subscribe(JointState, "joint_states", receive, JOINTS_QOS)
