"""From a system and its launch arguments to processes, each with one file of parameters.

The files are merged here. ROS would let a shipped section beat the user's `/**`, and would pass over a
section that names a node without the namespace that it is launched in.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from priorplan.graphs import gazebo
from priorplan.graphs.description import BOOLEAN, Argument, Node, Options, System, shipped
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.ros.sections import MARK, addresses, read_sections

Sections = Sequence[tuple[str, Mapping[str, Any]]]

EVERY_NODE = "/**"


class Process(NamedTuple):
    """A node as it is started."""

    node: Node
    namespace: str  # begins with "/"
    own: Mapping[str, Any]  # parameters that it must know
    shared: Mapping[str, Any]  # parameters that may be meant for other nodes

    def write_parameters(self, folder: Path) -> Path:
        """Write its parameter file into `folder`, and return the file."""
        name = f"{self.namespace.rstrip('/')}/{self.node.executable}"
        sections = {EVERY_NODE: self.shared, name: self.own}
        document = {pattern: {MARK: dict(values)} for pattern, values in sections.items() if values}
        path = folder / f"{name.strip('/').replace('/', '.')}.yaml"
        path.write_text(yaml.safe_dump(document, allow_unicode=True), "utf-8")
        return path


def arguments_of(system: System) -> list[Argument]:
    """Return every argument of a system's launch file."""
    simulators = (*system.simulators, "none")
    return [
        Argument(
            "sim", "The simulator that runs the demo task; none for a real robot.", simulators[0], simulators
        ),
        Argument("rviz", "Open rviz with this system's layout.", "true", BOOLEAN),
        Argument("namespace", "Namespace of every node, topic and service."),
        Argument("params_file", f"Parameters that replace those of config/{system.name}/params.yaml."),
        Argument("use_sim_time", "Follow /clock; auto does so with a simulator.", "auto", ("auto", *BOOLEAN)),
        Argument("global_tf", "In a namespace, use /tf and /tf_static instead of its own.", "false", BOOLEAN),
        *(gazebo.ARGUMENTS if "gazebo" in system.simulators else ()),
        *system.arguments,
    ]


def options_of(arguments: Iterable[Argument], given: Options) -> dict[str, str]:
    """Return the value of every argument."""
    known = {argument.name: argument for argument in arguments}
    options = {name: argument.default for name, argument in known.items()}
    for name, value in given.items():
        if name not in known:
            raise InputError(unknown_name("launch argument", name, known))
        if (choices := known[name].choices) and value.lower() not in choices:
            raise InputError(unknown_name("value", value, choices), place=name)
        # A shell leaves a ~ after := as it is.
        options[name] = value.lower() if choices else os.path.expanduser(value)  # noqa: PTH111
    return options


def assemble(system: System, given: Options, overrides: Sections = ()) -> list[Process]:
    """Return what a launch starts. `overrides` are parameters that win over all others."""
    options = options_of(arguments_of(system), given)
    simulated = options["sim"] != "none"
    use_sim_time = simulated if options["use_sim_time"] == "auto" else options["use_sim_time"] == "true"
    nodes = system.nodes(options)
    if options["sim"] == "gazebo":
        nodes += gazebo.nodes(system, options)
    if options["rviz"] == "true":
        nodes += _viewers(system, options)

    namespace = "/" + options["namespace"].strip("/")
    stock = read_sections(shipped(f"config/{system.name}/params.yaml"))
    users = read_sections(options["params_file"]) if options["params_file"] else []
    simulators = (f"{system.name}_sim", f"{system.name}_gazebo")
    # A first start compiles kernels, and the demo must not set off before the last node is done with that.
    planners = [n.executable for n in nodes if n.package == "priorplan" and n.executable not in simulators]
    processes = []
    for node in nodes:
        owns_time = node.executable in simulators
        remappings = {} if options["global_tf"] == "true" else {"/tf": "tf", "/tf_static": "tf_static"}
        if simulated and not owns_time:
            remappings["/clock"] = "clock"  # two simulators then never share a clock
        layers = [
            *stock,
            (EVERY_NODE, {"auto_enable": simulated, "wall_clock_stamps": not use_sim_time}),
            (EVERY_NODE, gazebo.SHARED if options["sim"] == "gazebo" else {}),
            (node.executable, _given(node.defaults) | ({"wait_for": planners} if owns_time else {})),
            *users,
            (node.executable, _given(node.parameters)),
            (node.executable, {"use_sim_time": use_sim_time and not owns_time}),
            *overrides,
        ]
        placed = node._replace(remappings={**remappings, **node.remappings})
        processes.append(Process(placed, namespace, *_merged(layers, namespace, node.executable)))
    return processes


def _viewers(system: System, options: Options) -> list[Node]:
    layout = shipped(f"config/{system.name}/{system.name}.rviz")
    viewers = [Node("rviz2", package="rviz2", arguments=["--display-config", str(layout)])]
    # A real robot's own bring-up publishes its description and its links.
    if options["sim"] != "none" and (urdf := system.urdf(options)):
        description = {"robot_description": _description(Path(urdf), options.get("xacro_args", ""))}
        viewers.append(Node("robot_state_publisher", description, package="robot_state_publisher"))
    return viewers


def _description(path: Path, arguments: str) -> str:
    if path.suffix != ".xacro":
        return path.read_text("utf-8")
    import xacro

    mappings = dict(argument.split(":=", 1) for argument in arguments.split())
    return str(xacro.process_file(str(path), mappings=mappings).toxml())


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: str(v) if isinstance(v, Path) else v for name, v in values.items() if v != ""}


def _merged(layers: Sections, namespace: str, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    own: dict[str, Any] = {}
    shared: dict[str, Any] = {}
    for pattern, values in layers:
        if addresses(pattern, f"{namespace.rstrip('/')}/{name}") or addresses(pattern, f"/{name}"):
            for key, value in values.items():
                is_own = key in own or pattern.rpartition("/")[2] == name
                shared.pop(key, None)
                (own if is_own else shared)[key] = _for_ros(value)
    return own, shared


def _for_ros(value: Any) -> Any:
    """ROS's YAML has no null, no empty list and no aliases, which a list that is used twice would become."""
    if isinstance(value, list):
        return list(value) or [""]
    return "" if value is None else value
