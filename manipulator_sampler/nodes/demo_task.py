"""The simulator's part in the demo: it asks for the task, and judges what the arm then does."""

from typing import Any

from std_srvs.srv import Trigger

from manipulator_sampler.nodes.names import NOT_NOW, RUN_TASK
from manipulator_sampler.problem import Request
from manipulator_sampler.robot import Robot
from manipulator_sampler.sim.simulator import Simulator
from manipulator_sampler.sim.task import is_at_goal
from priorplan_core.ros.bridge import SimulatorBridge

PAUSE = 1.0  # s of simulated time at rest before asking, also again after a stop
REPLY_PATIENCE = 60.0  # s; a planner that is silent for longer has died with the request


class DemoTask:
    """Asks whenever the arm stands short of its goal, until it gets there or the planner finds no way."""

    def __init__(self, node: SimulatorBridge, robot: Robot, request: Request, simulator: Simulator) -> None:
        self._node, self._robot, self._request, self._simulator = node, robot, request, simulator
        self._client = node.create_client(Trigger, RUN_TASK)
        self._future: Any = None
        self._asked_at = self._answered_at = 0.0  # s, on the steady clock and the simulator's
        self._planned = ""  # what the planner said of its last plan
        self._finished = False

    def update(self) -> None:
        """Call this after each step."""
        node, simulator = self._node, self._simulator
        if self._finished or self._is_waiting():
            return
        if simulator.contacts:
            self._finish(False, " touched ".join(simulator.contacts[0]))
        elif simulator.time_left > -PAUSE / 5:
            return
        elif self._planned and is_at_goal(self._robot, self._request, self._positions()):
            held = " and ".join(thing.name for thing in self._request.held)
            moved = f"carried {held} to the goal" if held else "reached the goal"
            self._finish(True, f"{moved} without a contact; {self._planned}")
        elif node.elapsed - self._answered_at > PAUSE and self._client.service_is_ready():
            self._future, self._asked_at = self._client.call_async(Trigger.Request()), node.inputs.clock()

    def _is_waiting(self) -> bool:
        if (future := self._future) is None:
            return False
        if not future.done():
            patience = REPLY_PATIENCE + (self._request.time_limit or 0.0)
            if self._client.service_is_ready() and self._node.inputs.clock() - self._asked_at < patience:
                return True
            self._client.remove_pending_request(future)
        elif (reply := future.result()).success:
            self._planned = reply.message
        elif not reply.message.startswith(NOT_NOW):
            self._finish(False, reply.message)
        else:
            self._node.values["task"] = reply.message
        self._future, self._answered_at = None, self._node.elapsed
        return True

    def _positions(self) -> dict[str, float]:
        return dict(zip(self._simulator.joint_names, self._simulator.positions.tolist(), strict=True))

    def _finish(self, success: bool, summary: str) -> None:
        self._finished = True
        self._node.finish_task(success, summary)
