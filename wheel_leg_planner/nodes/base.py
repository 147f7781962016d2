"""What the wheel-leg nodes share: the robot, the fixed frame, and how they read odometry."""

import math
from collections.abc import Callable
from pathlib import Path

from nav_msgs.msg import Odometry
from pydantic import Field

from priorplan_core.errors import InputError
from priorplan_core.ros.geometry import seconds
from priorplan_core.ros.node import BaseNode
from priorplan_core.settings import Settings
from wheel_leg_planner.formats.messages import read_odometry
from wheel_leg_planner.formats.urdf import Description, load_description
from wheel_leg_planner.path import Pose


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
    last = math.nan

    def receive(message: Odometry) -> None:
        nonlocal last
        pose, stamp = read_odometry(message, description, frame), seconds(message.header.stamp)
        if stamp == last != 0:  # a frozen estimator must not pass for a robot that stands still
            raise InputError(f"repeats the stamp {stamp:.3f} s")
        last = stamp
        handler(pose, stamp or node.now())

    node.subscribe(Odometry, "odom", receive)
