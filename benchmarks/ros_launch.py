"""A launch file's nodes as separate processes, without `launch`. `Graph.launch` makes one."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from priorplan.graphs import SYSTEMS
from priorplan.graphs.assembly import EVERY_NODE, Process, assemble
from priorplan.graphs.description import Options, shipped

if TYPE_CHECKING:
    from benchmarks.ros_graph import Graph, NodeProcess

ROOT = Path(__file__).parents[1]
PATIENT = 200.0  # the timeout_scale in lockstep, where a loaded machine is no fault
OUTCOME = re.compile(r"demo task (done|failed): (.*)")

# What each of rviz's stock displays subscribes to.
DISPLAY_TYPES = {
    "LaserScan": "sensor_msgs/msg/LaserScan",
    "Map": "nav_msgs/msg/OccupancyGrid",
    "Marker": "visualization_msgs/msg/Marker",
    "MarkerArray": "visualization_msgs/msg/MarkerArray",
    "Odometry": "nav_msgs/msg/Odometry",
    "Path": "nav_msgs/msg/Path",
    "PointCloud2": "sensor_msgs/msg/PointCloud2",
    "Polygon": "geometry_msgs/msg/PolygonStamped",
    "Pose": "geometry_msgs/msg/PoseStamped",
    "PoseArray": "geometry_msgs/msg/PoseArray",
    "RobotModel": "std_msgs/msg/String",
}


class Launch:
    """The running nodes of one system, by name."""

    def __init__(
        self,
        graph: "Graph",
        system: str,
        arguments: Options,
        parameters: Mapping[str, Mapping[str, Any]],
        lockstep: bool,
    ) -> None:
        self._graph, self._system = graph, SYSTEMS[system]
        self._arguments = {"rviz": "false", **arguments}
        ours = (process.node for process in assemble(self._system, self._arguments))
        names = [node.executable for node in ours if node.package == "priorplan"]
        self._simulator = f"{system}_gazebo" if arguments.get("sim") == "gazebo" else f"{system}_sim"
        self.followers = [name for name in names if name != self._simulator]
        overrides: list[tuple[str, Mapping[str, Any]]] = [(self._simulator, {"wait_for": []})]
        if lockstep and self._simulator in names:
            pace = {"lockstep": self.followers, "real_time_factor": 0.0}
            overrides += [(EVERY_NODE, {"timeout_scale": PATIENT}), (self._simulator, pace)]
        overrides += [(name, plain(values)) for name, values in parameters.items()]
        processes = assemble(self._system, self._arguments, overrides)
        self.processes = {process.node.executable: process for process in processes}
        self.namespace = processes[0].namespace.rstrip("/")
        self.nodes: dict[str, NodeProcess] = {}

    def __getitem__(self, name: str) -> "NodeProcess":
        return self.nodes[name]

    def start(self, names: Sequence[str]) -> None:
        """Start some of the nodes, and wait until they are ready."""
        for name in names:
            self.nodes[name] = self._graph.spawn(self._command(self.processes[name]))
        for name in names:
            if self.processes[name].node.package == "priorplan":
                self.nodes[name].wait_until_ready()

    def restart(self, name: str) -> "NodeProcess":
        """Stop a node if it still runs, and start it again."""
        self.nodes[name].stop()
        self.start([name])
        return self.nodes[name]

    def release(self, name: str) -> None:
        """Have the simulator no longer wait for a node."""
        self.followers.remove(name)
        self._graph.set_parameters(
            f"{self.namespace}/{self._simulator}", {"lockstep": self.followers or [""]}
        )

    def wait_for_task(self, timeout: float = 600.0) -> str:
        """Return the summary of the demo task once it is done. Raise if it fails."""

        def outcome() -> re.Match[str] | None:
            return OUTCOME.search("".join(node.log for node in self.nodes.values()))

        def over() -> bool:
            return bool(outcome()) or any(node.crashed for node in self.nodes.values())

        self._graph.spin_until(over, "the demo task never ended", timeout)
        found = outcome()
        if not found or found[1] != "done":
            raise RuntimeError(
                "\n".join(["the demo task failed", *(node.log for node in self.nodes.values())])
            )
        return found[2]

    def stop(self) -> dict[str, int]:
        """Press Ctrl-C on all, and return their exit statuses."""
        for node in self.nodes.values():
            node.interrupt()
        return {name: node.stop() for name, node in self.nodes.items()}

    def check_layout(self) -> None:
        """Raise unless each topic of the rviz layout has a partner here, of a type and a QoS that match."""
        name = self._system.name
        layout = yaml.safe_load(shipped(f"config/{name}/{name}.rviz").read_bytes())["Visualization Manager"]
        for kind, topic in _topics(layout["Displays"]):
            if kind == "RobotModel" and self._system.urdf(_Unset(self._arguments)):
                assert topic["Value"] == "robot_description"  # robot_state_publisher starts with rviz
            else:
                self._check_topic(topic, DISPLAY_TYPES[kind], self._graph.node.get_publishers_info_by_topic)
        for kind, topic in _topics(layout.get("Tools", [])):
            assert kind == "SetGoal", f"nothing listens to the tool {kind}"
            wanted = {"Value": topic["Value"], "Reliability Policy": "Best Effort"}
            self._check_topic(wanted, DISPLAY_TYPES["Pose"], self._graph.node.get_subscriptions_info_by_topic)

    def _check_topic(self, topic: Mapping[str, Any], message_type: str, partners_of: Any) -> None:
        assert not topic["Value"].startswith("/"), f"{topic['Value']} would not follow a namespace"
        name = f"{self.namespace}/{topic['Value']}"

        def partners() -> list[Any]:
            return [partner for partner in partners_of(name) if partner.node_name in self.nodes]

        self._graph.spin_until(lambda: bool(partners()), f"no node is on {name}")
        for partner in partners():
            assert partner.topic_type == message_type, f"{name} is a {partner.topic_type}"
            if topic.get("Reliability Policy", "Reliable") == "Reliable":
                assert partner.qos_profile.reliability.name == "RELIABLE", f"{name} is best effort"
            if topic.get("Durability Policy") == "Transient Local":
                assert partner.qos_profile.durability.name == "TRANSIENT_LOCAL", f"{name} is not latched"

    def _command(self, process: Process) -> list[str]:
        node = process.node
        rules = {"__ns": process.namespace, "__node": node.executable, **node.remappings}
        return [
            "env",
            *(f"{name}={value}" for name, value in node.environment.items()),
            *self._graph.executable(node.package, node.executable),
            *node.arguments,
            "--ros-args",
            *(word for old, new in rules.items() for word in ("-r", f"{old}:={new}")),
            "--params-file",
            str(process.write_parameters(self._graph.folder)),
        ]


class _Unset(dict[str, str]):
    def __missing__(self, _: str) -> str:
        return ""


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return parameters with their paths as text."""
    return {name: str(value) if isinstance(value, Path) else value for name, value in values.items()}


def module_command(module: str) -> list[str]:
    """Return a command that runs the node in `module` as its executable does."""
    script = f"from priorplan_core.ros.process import run_executable; run_executable({module!r})"
    return [sys.executable, "-c", script]


def module_of(executable: str) -> str:
    """Return the module of one of our executables."""
    (file,) = ROOT.glob(f"*/nodes/{executable}.py")
    return f"{file.parts[-3]}.nodes.{executable}"


def _topics(items: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for item in items:
        package, _, kind = item["Class"].partition("/")
        assert package in ("rviz_default_plugins", "rviz_common"), f"{item['Class']} is not a stock display"
        yield from _topics(item.get("Displays", []))
        if topic := item.get("Topic") or item.get("Description Topic"):
            yield kind, topic
