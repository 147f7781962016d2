"""Lets a simulator wait for the nodes that it feeds, so that a run does not depend on the machine's load.

After each step the simulator sends a tick. A node answers it when it has handled what came before, and
answers the first one when it is ready.
"""

from collections.abc import Callable, Sequence

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header

from priorplan_core.ros import qos

# The leading underscore hides them from `ros2 topic list`.
TICKS, ANSWERS = "_lockstep/tick", "_lockstep/answer"
FROM_ALL = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def answer_ticks(node: Node) -> None:
    """Make a node take part."""
    name, publisher = node.get_name(), node.create_publisher(Header, ANSWERS, qos.LATCHED)
    node.create_subscription(
        Time, TICKS, lambda tick: publisher.publish(Header(stamp=tick, frame_id=name)), qos.LATCHED
    )


class Lockstep:
    """The simulator's side. It waits for `names` at every tick, and for `starters` at the first."""

    def __init__(
        self, node: Node, names: Sequence[str], starters: Sequence[str], on_answer: Callable[[], None]
    ) -> None:
        self.names, self._starters, self._on_answer = names, starters, on_answer
        self._tick = Time()
        self._answered: set[str] = set()
        self._publisher = node.create_publisher(Time, TICKS, qos.LATCHED)
        node.create_subscription(Header, ANSWERS, self._note, FROM_ALL)
        self._publisher.publish(self._tick)

    @property
    def awaited(self) -> list[str]:
        """The nodes that have yet to answer the last tick."""
        return sorted({*self.names, *self._starters} - self._answered)

    def tick(self, time: Time) -> None:
        """Ask the nodes to say when they have caught up with `time`."""
        self._tick, self._starters = time, ()
        if self.names:
            self._answered.clear()
            self._publisher.publish(time)

    def _note(self, answer: Header) -> None:
        if answer.stamp == self._tick:
            self._answered.add(answer.frame_id)
            self._on_answer()
