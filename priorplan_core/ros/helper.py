"""Clients of a service that a node can do without. They say in /diagnostics when it does."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.experimental.events_executor import EventsExecutor

from priorplan_core.ros.node import BaseNode

RETRY_PERIOD = 2.0  # s; DDS takes much longer to notice a dead server, and each try would cost the timeout


class _Client:
    def __init__(self, node: BaseNode, client: Any, name: str, timeout: float, without: str) -> None:
        self.working = False  # whether the last request was answered with success
        self.problem = ""  # and if it was not, why
        self._node, self._client, self._name = node, client, name
        self._timeout, self._without = timeout, without
        self._future: Any = None
        self._deadline = 0.0

    def _send(self, request: Any) -> bool:
        if not self._client.service_is_ready():
            self._conclude("is not running")
            return False
        self._future = self._client.call_async(request)
        self._deadline = time.monotonic() + self._timeout * self._node.inputs.scale
        return True

    def _take_reply(self) -> Any:
        """End the request that is under way, and return its reply if it has a good one."""
        future, self._future = self._future, None
        if not future.done():
            self._client.remove_pending_request(future)
            self._conclude(f"gave no reply within {self._timeout:g} s")
            return None
        reply = future.result()
        self._conclude("" if getattr(reply, "success", True) else f"refused ({getattr(reply, 'reason', '')})")
        return reply if self.working else None

    def _conclude(self, problem: str) -> None:
        self.working, self.problem = not problem, problem
        self._node.set_condition(self._name, problem and f"{self._name} {problem}: {self._without}")


class Helper(_Client):
    """For a control tick, which never waits. `without` says what the node does instead."""

    def __init__(
        self, node: BaseNode, service_type: Any, name: str, timeout: float = 0.5, without: str = "carrying on"
    ) -> None:
        super().__init__(node, node.create_client(service_type, name), name, timeout, without)

    def ask(self, request: Any, on_reply: Callable[[Any], object]) -> None:
        """Send a request, unless one is under way. `on_reply` gets the reply if it is a success."""
        if self._future is not None and time.monotonic() > self._deadline:
            self._take_reply()

        def finish(future: Any) -> None:
            if future is self._future and (reply := self._take_reply()) is not None:
                with self._node.surviving(f"the reply of {self._name}"):
                    on_reply(reply)

        is_free = self._future is None
        if is_free and self._send(request):
            self._future.add_done_callback(finish)


class BlockingHelper(_Client):
    """For a service's handler, which keeps the node's own executor busy."""

    def __init__(
        self, node: BaseNode, service_type: Any, name: str, timeout: float = 0.5, without: str = "carrying on"
    ) -> None:
        side = node.side_node(name.replace("/", "_"))
        client = side.create_client(service_type, node.resolve_service_name(name))
        super().__init__(node, client, name, timeout, without)
        self._executor = EventsExecutor()
        self._executor.add_node(side)
        self._next_try = -math.inf
        node.on_stop(self._executor.shutdown)

    def call(self, request: Any) -> Any:
        """Return the reply if it is a success and comes within the timeout, else None."""
        if time.monotonic() < self._next_try or not self._send(request):
            return None
        while not self._future.done() and (left := self._deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)
        if not self._future.done():
            self._next_try = time.monotonic() + RETRY_PERIOD
        return self._take_reply()
