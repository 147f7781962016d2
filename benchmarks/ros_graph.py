"""Nodes as separate processes, and a client that reaches them over real DDS. The tests use this too."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import yaml

from benchmarks.loopback import free_domain, private_network

START_TIMEOUT = 600.0  # s; a first start compiles the kernels
TIMEOUT = 120.0  # s


class NodeProcess:
    """A running node."""

    def __init__(self, command: Sequence[str], log_file: Path) -> None:
        self._log_file = log_file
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

    def wait(self) -> int:
        """Wait for it to end by itself, and return its exit status."""
        return self.process.wait(TIMEOUT)

    def stop(self) -> int:
        """Press Ctrl-C, and return its exit status."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.wait()
        finally:
            self.process.kill()


class Graph:
    """A ROS domain of its own. `node` is the client's rclpy node."""

    def __init__(self, node: Any, executor: Any, folder: Path, cleanup: ExitStack) -> None:
        self.node, self._executor, self._folder, self._cleanup = node, executor, folder, cleanup
        self._service_clients: dict[str, Any] = {}
        self._nodes: list[NodeProcess] = []

    def start(
        self,
        module: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        namespace: str = "",
        wait: bool = True,
    ) -> NodeProcess:
        """Start the node in `module` as its executable does. With `wait`, return once it is ready."""
        script = f"from priorplan_core.ros.process import run_executable; run_executable({module!r})"
        return self.run([sys.executable, "-c", script], parameters, namespace=namespace, wait=wait)

    def run(
        self,
        executable: Sequence[str],
        parameters: Mapping[str, Any] | None = None,
        *,
        namespace: str = "",
        wait: bool = True,
    ) -> NodeProcess:
        """Start a node by its command line."""
        stem = self._folder / f"node{len(self._nodes)}"
        command = [*executable, "--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]
        if parameters:
            values = {name: str(v) if isinstance(v, Path) else v for name, v in parameters.items()}
            stem.with_suffix(".yaml").write_text(
                yaml.safe_dump({"/**": {"ros__parameters": values}}), "utf-8"
            )
            command += ["--params-file", f"{stem}.yaml"]
        node = NodeProcess(command, stem.with_suffix(".log"))
        self._nodes.append(node)
        self._cleanup.callback(node.stop)
        if wait:
            node.wait_for("]: ready")
        return node

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        """Return a service's response."""
        if name not in self._service_clients:
            self._service_clients[name] = self.node.create_client(service_type, name)
        client = self._service_clients[name]
        self.spin_until(client.service_is_ready, f"no service {name}")
        future = client.call_async(request)
        self.spin_until(future.done, f"no reply from {name}")
        return future.result()

    def receive(self, message_type: Any, topic: str, accept: Callable[[Any], bool] = lambda _: True) -> Any:
        """Return the next message on a topic that passes `accept`."""
        messages: list[Any] = []
        subscription = self.node.create_subscription(message_type, topic, messages.append, 10)
        self.spin_until(lambda: any(map(accept, messages)), f"no such message on {topic}")
        self.node.destroy_subscription(subscription)
        return next(filter(accept, messages))

    def spin_until(self, condition: Callable[[], bool], complaint: str) -> None:
        """Serve the client's callbacks until `condition` holds. Give up once every node has ended."""
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            if time.monotonic() > deadline or all(node.process.poll() is not None for node in self._nodes):
                raise TimeoutError("\n".join([complaint, *(node.log for node in self._nodes)]))
            self._executor.spin_once(0.05)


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
