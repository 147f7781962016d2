"""Nodes as separate processes, and a client that reaches them over real DDS. The tests use this too."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.loopback import free_domain, private_network
from benchmarks.ros_launch import Launch, module_command, module_of, plain

START_TIMEOUT = 600.0  # s; a first start compiles the kernels
TIMEOUT = 120.0  # s


class NodeProcess:
    """A running node."""

    def __init__(self, command: Sequence[str], log_file: Path) -> None:
        self._log_file, self._interrupted = log_file, False
        with log_file.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    @property
    def log(self) -> str:
        """All that it has printed."""
        return self._log_file.read_text("utf-8", "replace")

    def wait_for(self, text: str) -> None:
        """Wait until it has printed `text`."""
        deadline = time.monotonic() + START_TIMEOUT
        while text not in self.log:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the node never printed {text!r}:\n{self.log}")
            time.sleep(0.02)

    def wait_until_ready(self) -> None:
        """Wait until one of our nodes has warmed up."""
        self.wait_for("]: ready")

    def wait(self) -> int:
        """Wait for it to end by itself, and return its exit status."""
        return self.process.wait(TIMEOUT)

    def kill(self) -> None:
        """End it with no chance of last words."""
        self._interrupted = True
        self.process.kill()
        self.wait()

    @property
    def crashed(self) -> bool:
        """Whether it has ended unasked."""
        return not self._interrupted and self.process.poll() is not None

    def interrupt(self) -> None:
        """Press Ctrl-C, unless that has been done."""
        if not self._interrupted:
            self._interrupted = True
            self.process.send_signal(signal.SIGINT)

    def stop(self) -> int:
        """Press Ctrl-C, and return its exit status."""
        self.interrupt()
        try:
            return self.wait()
        finally:
            self.process.kill()


class Graph:
    """A ROS domain of its own. `node` is the client's rclpy node."""

    def __init__(self, node: Any, executor: Any, folder: Path, cleanup: ExitStack) -> None:
        self.node, self.folder, self._executor, self._cleanup = node, folder, executor, cleanup
        self.stand_ins: dict[str, list[str]] = {}  # commands for other packages' executables, by name
        self._service_clients: dict[str, Any] = {}
        self._nodes: list[NodeProcess] = []
        self._reports: list[Any] | None = None

    def launch(
        self,
        system: str,
        arguments: Mapping[str, str] | None = None,
        parameters: Mapping[str, Mapping[str, Any]] | None = None,
        *,
        lockstep: bool = True,
        only: Sequence[str] | None = None,
    ) -> Launch:
        """Start the nodes of a launch file, or `only` some, and return once they are ready.

        `parameters` are by node name, or under "/**" for all.
        """
        launch = Launch(self, system, arguments or {}, parameters or {}, lockstep)
        launch.start(list(launch.processes) if only is None else only)
        return launch

    def start(
        self,
        module: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        namespace: str = "",
        wait: bool = True,
    ) -> NodeProcess:
        """Start the node in `module` as its executable does. With `wait`, return once it is ready."""
        return self.run(module_command(module), parameters, namespace=namespace, wait=wait)

    def run(
        self,
        executable: Sequence[str],
        parameters: Mapping[str, Any] | None = None,
        *,
        namespace: str = "",
        wait: bool = True,
    ) -> NodeProcess:
        """Start a node by its command line."""
        command = [*executable, "--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]
        for name, value in plain(parameters or {}).items():
            command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        node = self.spawn(command)
        if wait:
            node.wait_until_ready()
        return node

    def spawn(self, command: Sequence[str]) -> NodeProcess:
        """Start any process, which is stopped with the graph."""
        self._nodes.append(NodeProcess(command, self.folder / f"node{len(self._nodes)}.log"))
        self._cleanup.callback(self._nodes[-1].stop)
        return self._nodes[-1]

    def executable(self, package: str, name: str) -> list[str]:
        """Return the command that runs a package's executable."""
        if package == "priorplan":
            return module_command(module_of(name))
        return self.stand_ins.get(name) or [f"{package_prefix(package)}/lib/{package}/{name}"]

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        """Return a service's response."""
        if name not in self._service_clients:
            self._service_clients[name] = self.node.create_client(service_type, name)
        client = self._service_clients[name]
        self.spin_until(client.service_is_ready, f"no service {name}")
        future = client.call_async(request)
        self.spin_until(future.done, f"no reply from {name}")
        return future.result()

    def set_parameters(self, node: str, values: Mapping[str, Any]) -> None:
        """Set a running node's parameters. Raise ValueError with its reason if it refuses."""
        from rcl_interfaces.srv import SetParametersAtomically
        from rclpy.parameter import Parameter

        given = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        request = SetParametersAtomically.Request(parameters=given)
        result = self.call(SetParametersAtomically, f"{node}/set_parameters_atomically", request).result
        if not result.successful:
            raise ValueError(result.reason)

    def receive(
        self, message_type: Any, topic: str, accept: Callable[[Any], bool] = lambda _: True, qos: Any = 10
    ) -> Any:
        """Return the next message on a topic that passes `accept`."""
        found: list[Any] = []
        subscription = self.node.create_subscription(
            message_type, topic, lambda message: found.extend(filter(accept, [message])), qos
        )
        self.spin_until(lambda: bool(found), f"no such message on {topic}")
        self.node.destroy_subscription(subscription)
        return found[0]

    def record(self, message_type: Any, topic: str, qos: Any = 100) -> list[Any]:
        """Return a list to which a topic's messages are added whenever the client spins."""
        messages: list[Any] = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def diagnosis(self, node: str, text: str) -> Any:
        """Return a node's next DiagnosticStatus whose message holds `text`."""
        from diagnostic_msgs.msg import DiagnosticArray

        return self.receive(DiagnosticArray, "/diagnostics", partial(_says, node, text)).status[0]

    @contextmanager
    def diagnosing(self, node: str, text: str) -> Iterator[None]:
        """As `diagnosis`, but a report during the block counts, which saves the wait for its repetition."""
        from diagnostic_msgs.msg import DiagnosticArray

        if self._reports is None:
            self._reports = self.record(DiagnosticArray, "/diagnostics")
        reports = self._reports
        reports.clear()
        yield
        self.spin_until(lambda: any(map(partial(_says, node, text), reports)), f"{node} never said {text!r}")

    def spin_until(
        self, condition: Callable[[], bool], complaint: str, timeout: float = TIMEOUT, period: float = 0.05
    ) -> None:
        """Serve the client's callbacks until `condition` holds. Give up once every node has ended."""
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline or all(node.process.poll() is not None for node in self._nodes):
                raise TimeoutError("\n".join([complaint, *(node.log for node in self._nodes)]))
            self._executor.spin_once(period)


def _says(node: str, text: str, report: Any) -> bool:
    return report.status[0].name.endswith("/" + node.lstrip("/")) and text in report.status[0].message


def package_prefix(package: str) -> Path | None:
    """Return where a package of the sourced ROS is installed, if it is."""
    prefixes = map(Path, filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)))
    marker = f"share/ament_index/resource_index/packages/{package}"
    return next((prefix for prefix in prefixes if (prefix / marker).exists()), None)


@contextmanager
def ros_graph() -> Iterator[Graph]:
    """Yield an empty graph on loopback, and stop its nodes afterwards."""
    import rclpy
    from rclpy.experimental.events_executor import EventsExecutor

    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        cleanup.enter_context(private_network())
        environment = {
            "ROS_DOMAIN_ID": str(cleanup.enter_context(free_domain())),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_STATIC_PEERS": "",
            "ROS_DISCOVERY_SERVER": "",
            "ROS_LOG_DIR": folder,
        }
        cleanup.enter_context(patch.dict(os.environ, environment))
        context = rclpy.Context()
        context.init(args=[])
        cleanup.callback(context.try_shutdown)
        node = rclpy.create_node("client", context=context)
        cleanup.callback(node.destroy_node)
        executor = EventsExecutor(context=context)
        executor.add_node(node)
        cleanup.callback(executor.shutdown)
        yield Graph(node, executor, Path(folder), cleanup)
