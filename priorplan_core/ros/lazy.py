"""A publisher for pictures, which costs nothing while nobody listens."""

import math
import time
from collections.abc import Callable
from typing import Any

from priorplan_core.ros import qos
from priorplan_core.ros.node import BaseNode

# A new rviz drops markers that come before their transforms, so it gets the picture again after this long.
REPEAT_AFTER = 2.0  # s


class LazyPublisher:
    """Builds the newest offer, at most once a `period` [s], and only for a listener, however late."""

    def __init__(self, node: BaseNode, message_type: Any, topic: str, period: float = 0.1) -> None:
        self._publisher = node.create_publisher(message_type, topic, qos.LATCHED)
        self._build: Callable[[], Any] | None = None
        self._message: Any = None
        self._listeners, self._repeat_at = 0, math.inf
        node.every(period, self._draw, steady=True, name=topic)

    @property
    def wanted(self) -> bool:
        """Whether anybody listens."""
        return bool(self._publisher.get_subscription_count())

    def offer(self, build: Callable[[], Any]) -> None:
        """Replace the picture. `build` returns the message; it may be called later, or never."""
        self._build = build

    def _draw(self) -> None:
        before, self._listeners = self._listeners, self._publisher.get_subscription_count()
        if self._listeners > before:
            self._repeat_at = time.monotonic() + REPEAT_AFTER
        if self._build is not None and self._listeners:
            build, self._build = self._build, None
            self._message = build()
            self._publisher.publish(self._message)
        elif self._message is not None and time.monotonic() > self._repeat_at:
            self._repeat_at = math.inf
            self._publisher.publish(self._message)
