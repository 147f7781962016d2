"""The arm: sample server and planner.

The graph is in priorplan/graphs/arm.py. `--show-args` lists the arguments.
"""

from launch import LaunchDescription

from priorplan.graphs import arm
from priorplan.graphs.launching import describe_system


def generate_launch_description() -> LaunchDescription:
    return describe_system(arm.SYSTEM)
