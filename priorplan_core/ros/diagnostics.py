"""What is wrong with a node, told to /diagnostics and to the log."""

import math
import time
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from priorplan_core.ros import qos

REPORT_PERIOD = 1.0  # s, while nothing changes
LOG_PERIOD = 5.0  # s; a condition that comes and goes is logged no more often


class Condition(NamedTuple):
    """Something that keeps a node from its full work."""

    text: str
    error: bool  # or else a warning


class Diagnostics:
    """A node's conditions, by name, and its figures."""

    def __init__(self, node: Node) -> None:
        self.values: dict[str, object] = {"requests": 0, "refused": 0, "faults": 0, "last_error": ""}
        self._node = node
        self._conditions: dict[str, Condition] = {}
        self._logged: dict[str, float] = {}
        self._report_due = -math.inf
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", qos.STATE)

    def count(self, name: str) -> None:
        """Add one to a figure."""
        self.values[name] = int(str(self.values.get(name, 0))) + 1

    def set(self, name: str, text: str, error: bool = False, details: str = "") -> None:
        """Begin or update a condition, or end it with an empty text. `details` go to the log alone."""
        before = self._conditions.pop(name, None)
        if text:
            self._conditions[name] = Condition(text, error)
        if (before and before.error) == (error if text else None):
            return
        self._report_due = now = time.monotonic()
        key = f"{name} {error}"
        if text and now - self._logged.get(key, -math.inf) > LOG_PERIOD:
            self._logged[key] = now
            # rclpy ties a severity to each line that logs.
            if error:
                self._node.get_logger().error(f"{text}\n{details}".strip())
            else:
                self._node.get_logger().warning(text)

    def report(self) -> None:
        """Publish the status, if it has changed or is due."""
        if time.monotonic() < self._report_due:
            return
        self._report_due = time.monotonic() + REPORT_PERIOD
        conditions = sorted(self._conditions.values(), key=lambda condition: not condition.error)
        level = DiagnosticStatus.OK
        if conditions:
            level = DiagnosticStatus.ERROR if conditions[0].error else DiagnosticStatus.WARN
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(condition.text for condition in conditions) or "ready",
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in self.values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
