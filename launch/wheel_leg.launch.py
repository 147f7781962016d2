"""The wheel-legged robot: obstacle detector, keyframe planner and motion controller.

The graph is in priorplan/graphs/wheel_leg.py. `--show-args` lists the arguments.
"""

from launch import LaunchDescription

from priorplan.graphs import wheel_leg
from priorplan.graphs.launching import describe_system


def generate_launch_description() -> LaunchDescription:
    return describe_system(wheel_leg.SYSTEM)
