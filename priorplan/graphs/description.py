"""The words in which a system describes its graph."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import priorplan_core

Options = Mapping[str, str]  # every launch argument, as text

BOOLEAN = ("true", "false")


class Argument(NamedTuple):
    """A launch argument."""

    name: str
    description: str
    default: str = ""
    choices: Sequence[str] | None = None


class Node(NamedTuple):
    """A node, named after its executable. A parameter whose value is an empty string is left out."""

    executable: str
    parameters: Mapping[str, Any] = {}  # from launch arguments, so they win over the user's params_file
    defaults: Mapping[str, Any] = {}  # what this `sim` needs; the user's params_file wins over them
    remappings: Mapping[str, str] = {}
    package: str = "priorplan"
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = {}


class System(NamedTuple):
    """One launch file. Its parameters are in config/NAME/params.yaml, and its layout in NAME.rviz there."""

    name: str
    simulators: Sequence[str]  # the values of `sim` other than "none", the default first
    arguments: Sequence[Argument]  # beyond those that every launch file has
    nodes: Callable[[Options], list[Node]]
    urdf: Callable[[Options], str | Path | None] = lambda _: None  # for rviz to draw the simulated robot


def shipped(relative: str) -> Path:
    """Return a shipped file, such as "urdf/wheel_leg.urdf"."""
    return Path(priorplan_core.__file__).parent / "data" / relative
