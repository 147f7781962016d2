"""A second thread for slow callbacks, so that the control tick never waits for one."""

import sys
from threading import Thread

from rclpy.executors import SingleThreadedExecutor

from priorplan_core.ros.node import BaseNode

# The control thread gives up the interpreter at each kernel and each publication. By default it would wait
# 5 ms to get it back each time, while a long path is being deserialised here.
SWITCH_INTERVAL = 0.0005  # s


class Background:
    """Spins `node`, a hidden companion of the `owner`, from `start` until the owner stops."""

    def __init__(self, owner: BaseNode) -> None:
        self.node = owner.side_node("background")
        self.executor = SingleThreadedExecutor()  # the events executor never expires an action's goals
        self.executor.add_node(self.node)
        self._owner, self._stopping = owner, False
        self._thread = Thread(target=self._spin, name="background", daemon=True)

    def start(self) -> None:
        """Begin, once the node has all its services."""
        sys.setswitchinterval(SWITCH_INTERVAL)
        self._owner.on_stop(self._stop)
        self._thread.start()

    def _spin(self) -> None:
        while not self._stopping:
            try:
                self.executor.spin_once()
            except Exception as error:
                self._owner.note_failure("background", error)
        for _ in range(3):  # the results of the goals that the stop has ended
            self.executor.spin_once(0.0)

    def _stop(self) -> None:
        self._stopping = True
        self.executor.create_task(lambda: None)  # a plain wake does not end spin_once
        self._thread.join()
