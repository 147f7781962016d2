"""The boat: weight policy and DWA planner.

The graph is in priorplan/graphs/usv.py. `--show-args` lists the arguments.
"""

from launch import LaunchDescription

from priorplan.graphs import usv
from priorplan.graphs.launching import describe_system


def generate_launch_description() -> LaunchDescription:
    return describe_system(usv.SYSTEM)
