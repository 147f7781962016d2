"""A subscription that survives bad messages, and waits a moment for those that come too early."""

import inspect
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from priorplan_core.errors import InputError
from priorplan_core.ros.frames import TooEarly
from priorplan_core.ros.geometry import seconds

if TYPE_CHECKING:
    from priorplan_core.ros.node import BaseNode

MAX_WAITING = 10  # messages
RETRY_PERIOD = 0.01  # s
MAX_AGE = 0.5  # s between a measurement's stamp and the node's clock


class Subscription:
    """Hands a topic's messages to a handler, in order. `BaseNode.subscribe` explains the arguments."""

    def __init__(
        self,
        node: "BaseNode",
        topic: str,
        handler: Callable[[Any], object],
        goal: bool,
        recent: bool,
        patience: float,
    ) -> None:
        self._node, self._topic, self._handler = node, topic, handler
        self._goal, self._recent, self._patience = goal, recent, patience
        self._last_header: Any = None
        self._waiting: deque[tuple[float, Any]] = deque()  # each message's deadline, and the message
        self._seen: deque[int] = deque(maxlen=MAX_WAITING)  # when the last messages were published
        self._parse: Callable[[Any], Any] = lambda message: message
        self._retry = node.create_timer(RETRY_PERIOD, self._deliver, clock=node.steady_clock, autostart=False)
        node.on_time_jump(self._waiting.clear)

    def open(self, message_type: Any, qos: QoSProfile, raw: bool) -> None:
        """Start listening."""
        subscribe = self._node.create_subscription
        if qos.durability != DurabilityPolicy.TRANSIENT_LOCAL:
            subscribe(message_type, self._topic, _with_info(self._receive), qos, raw=raw)
            return
        # A latched subscription never matches a plain publisher, such as rviz's. So there is one of each,
        # and they take bytes, since a message that reaches both is worth parsing only once.
        if not raw:
            self._parse = lambda data: deserialize_message(data, message_type)
        receive = _with_info(self._receive_once)
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        subscribe(message_type, self._topic, receive, qos, raw=True, event_callbacks=quiet)
        subscribe(message_type, self._topic, receive, qos.depth, raw=True)

    def _receive_once(self, data: bytes, info: Mapping[str, Any]) -> None:
        if info["source_timestamp"] not in self._seen:
            self._seen.append(info["source_timestamp"])
            self._waiting.clear()  # a map that cannot be placed must not hold up its successor
            self._receive(data, info)

    def _receive(self, data: Any, info: Mapping[str, Any]) -> None:
        try:
            message = self._parse(data)
            if self._goal:
                stamp = seconds(message.header.stamp) if hasattr(message, "header") else 0.0
                self._node.require_new_goal(stamp, 1e-9 * info["source_timestamp"])
            if self._recent:
                self._require_recent(message.header)
        except Exception as error:
            self._node.note_failure(self._topic, error)
            return
        self._waiting.append((time.monotonic() + self._patience * self._node.inputs.scale, message))
        self._deliver()

    def _require_recent(self, header: Any) -> None:
        """A backlog or a frozen driver must not pass for a working sensor."""
        stamp, now = seconds(header.stamp), self._node.now()
        before, self._last_header = self._last_header, header
        if stamp and now and abs(age := now - stamp) > MAX_AGE * self._node.inputs.scale:
            when = f"{abs(age):.1f} s {'ago' if age > 0 else 'ahead'}"
            raise InputError(f"is stamped {when}; check the clocks and use_sim_time")
        if stamp and header == before:
            raise InputError(f"repeats the stamp {stamp:.3f} s")

    def _deliver(self) -> None:
        while self._waiting:
            deadline, message = self._waiting.popleft()
            try:
                is_input = self._handler(message) is not False
            except Exception as error:
                hopeful = time.monotonic() < deadline and len(self._waiting) < MAX_WAITING
                if isinstance(error, TooEarly) and hopeful:
                    self._waiting.appendleft((deadline, message))
                    self._retry.reset()
                    return
                self._node.note_failure(self._topic, error)
            else:
                if is_input:
                    self._node.inputs.feed(self._topic)
                self._node.set_condition(self._topic, "")
        if not self._retry.is_canceled():
            self._retry.cancel()


def _with_info(receive: Callable[[Any, Mapping[str, Any]], None]) -> Callable[..., None]:
    """rclpy 7.1's EventsExecutor passes a message and its info as one tuple, to a callback that takes two."""

    def callback(*given: Any) -> None:
        receive(*(given if len(given) == 2 else given[0]))

    callback.__signature__ = inspect.signature(receive)  # type: ignore[attr-defined]
    return callback
