"""What arm_planner does while a plan keeps its own thread busy: it hears cancellations, and shows life."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from rclpy.experimental.events_executor import EventsExecutor
from std_msgs.msg import Empty, UInt64
from std_srvs.srv import Trigger

from manipulator_sampler.nodes.names import HEARTBEAT, MOVEIT_SERVICE
from priorplan_core.ros import qos
from priorplan_core.ros.node import BaseNode

HEARTBEAT_PERIOD = 0.05  # s
REMEMBERED = 256  # cancellations of requests that may still be waiting their turn


class Sideline:
    """Hidden nodes on threads of their own, until their owner ends."""

    def __init__(self, owner: BaseNode) -> None:
        self._running: tuple[int, Event] | None = None
        self._cancelled: deque[int] = deque(maxlen=REMEMBERED)
        node = owner.side_node("sideline")
        node.create_service(Trigger, owner.resolve_service_name("cancel_plan"), self._cancel_any)
        cancellations = f"{owner.resolve_service_name(MOVEIT_SERVICE)}/cancel"
        node.create_subscription(UInt64, cancellations, self._cancel_one, REMEMBERED)
        heart = owner.side_node("heart", urgent=True)  # a late beat stops the arm
        self._heartbeat = heart.create_publisher(Empty, owner.resolve_topic_name(HEARTBEAT), qos.COMMAND)
        self._executor, self._closing = EventsExecutor(), Event()
        self._executor.add_node(node)
        self._threads = [Thread(target=job, daemon=True) for job in (self._spin, self._beat)]
        for thread in self._threads:
            thread.start()
        owner.on_stop(self._close)

    @contextmanager
    def cancellable(self, request_id: int = 0) -> Iterator[Event]:
        """Yield the event that is set if the plan in the block is cancelled, or was before it began."""
        cancel = Event()
        self._running = request_id, cancel
        if request_id and request_id in self._cancelled.copy():
            cancel.set()
        try:
            yield cancel
        finally:
            self._running = None

    def _cancel_any(self, _: Trigger.Request, reply: Trigger.Response) -> Trigger.Response:
        if running := self._running:
            running[1].set()
        reply.success, reply.message = (True, "cancelled") if running else (False, "no plan is under way")
        return reply

    def _cancel_one(self, message: UInt64) -> None:
        self._cancelled.append(message.data)
        if (running := self._running) and running[0] == message.data != 0:
            running[1].set()

    def _spin(self) -> None:
        while not self._closing.is_set():
            self._executor.spin_once(2 * HEARTBEAT_PERIOD)

    def _beat(self) -> None:
        while not self._closing.wait(HEARTBEAT_PERIOD):
            self._heartbeat.publish(Empty())

    def _close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join()
        self._executor.shutdown()
