"""Any or all of the three systems, each in its namespace. `--show-args` lists the arguments."""

from launch import LaunchDescription

from priorplan.graphs import bringup
from priorplan.graphs.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(bringup.ARGUMENTS, bringup.assemble_all)
