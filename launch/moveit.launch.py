"""The default arm in MuJoCo, with move_group planning through priorplan. It moves when MoveIt is asked to.

The graph is in priorplan/graphs/moveit.py. `--show-args` lists the arguments.
"""

from launch import LaunchDescription

from priorplan.graphs import moveit
from priorplan.graphs.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(moveit.ARGUMENTS, moveit.assemble_with_move_group)
