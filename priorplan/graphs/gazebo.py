"""What `sim:=gazebo` adds to a system's planners."""

from priorplan.graphs.description import BOOLEAN, Argument, Node, Options

ARGUMENTS = [Argument("gui", "With Gazebo, open its window.", "false", BOOLEAN)]


def around(system: str, planners: list[Node], options: Options) -> list[Node]:
    """Return the planners with Gazebo, its bridge and the adapters."""
    raise NotImplementedError
