"""An example: Nav2 with the boat's planner in place of its controller server. See docs/nav2.md.

It takes the arguments of usv.launch.py, but no namespace.
"""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration, NotEqualsSubstitution
from launch_ros.actions import Node

from priorplan.graphs.description import shipped


def generate_launch_description() -> LaunchDescription:
    simulated = NotEqualsSubstitution(LaunchConfiguration("sim"), "none")
    parameters = [LaunchConfiguration("params_file"), {"use_sim_time": simulated}]
    to_monitor = [("cmd_vel", "cmd_vel_nav")]
    # A standalone costmap names its services after "costmap", whatever its node is called.
    clearing = [("clear_entirely_costmap", "clear_entirely_local_costmap")]
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "params_file",
                default_value=str(shipped("config/usv/nav2.yaml")),
                description="Parameters of Nav2's nodes and of ours.",
            ),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("usv.launch.py")), launch_arguments=[("nav2", "true")]
            ),
            Node(
                package="nav2_costmap_2d",
                executable="nav2_costmap_2d",
                namespace="local_costmap",
                name="local_costmap",
                parameters=parameters,
                remappings=clearing,
            ),
            Node(package="nav2_planner", executable="planner_server", parameters=parameters),
            Node(
                package="nav2_behaviors",
                executable="behavior_server",
                parameters=parameters,
                remappings=to_monitor,
            ),
            Node(package="nav2_collision_monitor", executable="collision_monitor", parameters=parameters),
            Node(package="nav2_bt_navigator", executable="bt_navigator", parameters=parameters),
            Node(package="nav2_lifecycle_manager", executable="lifecycle_manager", parameters=parameters),
        ]
    )
