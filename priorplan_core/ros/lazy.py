"""A publisher for pictures, which costs nothing while nobody listens."""

from collections.abc import Callable
from typing import Any

from priorplan_core.ros import qos
from priorplan_core.ros.node import BaseNode


class LazyPublisher:
    """Builds the newest offer, at most once a `period` [s], and only for a listener, however late."""

    def __init__(self, node: BaseNode, message_type: Any, topic: str, period: float = 0.1) -> None:
        self._publisher = node.create_publisher(message_type, topic, qos.LATCHED)
        self._build: Callable[[], Any] | None = None
        node.every(period, self._draw, steady=True, name=topic)

    @property
    def wanted(self) -> bool:
        """Whether anybody listens."""
        return bool(self._publisher.get_subscription_count())

    def offer(self, build: Callable[[], Any]) -> None:
        """Replace the picture. `build` returns the message; it may be called later, or never."""
        self._build = build

    def _draw(self) -> None:
        if self._build is not None and self.wanted:
            build, self._build = self._build, None
            self._publisher.publish(build())
