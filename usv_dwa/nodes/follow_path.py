"""Nav2's action `follow_path` and topic `speed_limit`. This is the one module that needs nav2_msgs."""

from collections import deque
from typing import Any, NamedTuple

from nav2_msgs.action import FollowPath
from nav2_msgs.msg import SpeedLimit
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from priorplan_core.errors import InputError
from priorplan_core.ros import qos
from priorplan_core.ros.frames import TooEarly
from usv_dwa.formats.messages import read_path
from usv_dwa.nav2_goal import FAULT_PATIENCE, PRE_EMPTED, Code, GoalSettings, GoalWatch, Verdict, speed_limit
from usv_dwa.nodes.controller import Controller
from usv_dwa.nodes.settings import CONTROL_PERIOD
from usv_dwa.pilot import Order

RESULT_TIMEOUT = 10  # s for which a result is kept, as in Nav2
CANCELLED = Verdict(False, Code.NONE, "the goal was cancelled")


class _Goal(NamedTuple):
    handle: Any
    order: Order | Verdict  # in `frame` until it is taken up; or why there is none
    frame: str
    deadline: float  # s on the steady clock, for TF to know the frame
    done: Future  # of its verdict


class FollowPathServer:
    """Goals are deserialised and answered on the background thread, and judged on the control thread."""

    def __init__(self, node: Controller, settings: GoalSettings) -> None:
        self._node, self._pilot, self._settings = node, node.pilot, settings
        self._pending: deque[_Goal] = deque()
        self._current: tuple[_Goal, Order, GoalWatch] | None = None
        node.subscribe(SpeedLimit, "speed_limit", self._on_speed_limit, qos.STATE)
        node.every(CONTROL_PERIOD, self._supervise, steady=True, name="follow_path")
        node.on_time_jump(lambda: self._end(Verdict(False, Code.UNKNOWN, "time jumped back")))
        node.on_stop(lambda: self._end(Verdict(False, Code.UNKNOWN, "the node is stopping")))
        self._server = ActionServer(
            node.background.node,
            FollowPath,
            node.resolve_topic_name("follow_path"),
            self._execute,
            goal_callback=lambda _: GoalResponse.ACCEPT if node.active else GoalResponse.REJECT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=RESULT_TIMEOUT,
        )

    async def _execute(self, handle: Any) -> FollowPath.Result:
        inputs, done = self._node.inputs, Future(executor=self._node.background.executor)
        order, frame = self._read(handle.request)
        handle.request.path.poses = []  # rclpy keeps each goal until its result expires
        self._pending.append(
            _Goal(handle, order, frame, inputs.clock() + FAULT_PATIENCE * inputs.scale, done)
        )
        verdict = await done
        if handle.is_cancel_requested:
            handle.canceled()
            return FollowPath.Result()
        (handle.succeed if verdict.success else handle.abort)()
        return FollowPath.Result(error_code=int(verdict.code), error_msg=verdict.message)

    def _read(self, request: FollowPath.Goal) -> tuple[Order | Verdict, str]:
        code = Code.INVALID_CONTROLLER
        try:
            self._settings.check_controller(request.controller_id)
            code = Code.INVALID_PATH
            path = read_path(request.path)
            return Order.through(path.points, "path"), path.frame
        except InputError as error:
            return Verdict(False, code, str(error)), ""

    def _supervise(self) -> None:
        if self._current:
            goal, order, watch = self._current
            if verdict := self._verdict(goal, order, watch):
                self._end(verdict)
            else:
                feedback = FollowPath.Feedback()
                figures = getattr(feedback, "tracking_feedback", feedback)  # as it is called after Jazzy
                figures.distance_to_goal, figures.speed = self._pilot.distance_to_goal, abs(self._node.speed)
                goal.handle.publish_feedback(feedback)
        while self._pending and (order_now := self._placed(self._pending[0])):
            self._take(self._pending.popleft(), order_now)

    def _verdict(self, goal: _Goal, order: Order, watch: GoalWatch) -> Verdict | None:
        node = self._node
        if goal.handle.is_cancel_requested:
            return CANCELLED
        if not node.active:
            return Verdict(False, Code.UNKNOWN, "the node is not active")
        if verdict := watch.verdict(order, node.now()):
            return verdict
        fault = node.gate.reason if node.gate.enabled else node.inputs.fault()
        if not (fault or node.gate.enabled or node.enables_when_ready):
            return Verdict(False, Code.UNKNOWN, node.gate.reason)
        return watch.fault_verdict(fault, node.sensors.unknown_frame, node.inputs.clock() / node.inputs.scale)

    def _placed(self, goal: _Goal) -> Order | Verdict | None:
        """Return the goal's order in the node's frame, why there is none, or None while TF may yet know."""
        if goal.handle.is_cancel_requested:
            return CANCELLED
        if isinstance(goal.order, Verdict):
            return goal.order
        try:
            return goal.order.moved(self._node.frames.lookup(self._node.boat.frame, goal.frame))
        except InputError as error:
            hopeful = isinstance(error, TooEarly) and self._node.inputs.clock() < goal.deadline
            return None if hopeful else Verdict(False, Code.TF_ERROR, f"path: {error}")

    def _take(self, goal: _Goal, order: Order | Verdict) -> None:
        if isinstance(order, Verdict):
            self._end(PRE_EMPTED)  # as in Nav2, a bad goal also ends the one before it
            self._answer(goal, order)
        elif self._current:
            self._answer(self._current[0], PRE_EMPTED)
            self._current = goal, order, self._current[2]
            self._pilot.follow(order)
        else:
            self._current = goal, order, GoalWatch(self._pilot, self._settings, self._node.now())
            self._pilot.follow(order)

    def _end(self, verdict: Verdict) -> None:
        """End the present goal. The boat is told to stop before the client hears of it."""
        if self._current:
            (goal, order, _), self._current = self._current, None
            if self._pilot.order is order:
                self._pilot.end("cancelled", verdict.message)
                self._node.gate.allows(wanted=False)
            self._answer(goal, verdict)

    def _answer(self, goal: _Goal, verdict: Verdict) -> None:
        if verdict.code:
            self._node.get_logger().warning(f"follow_path: {verdict.code.name}: {verdict.message}")
        goal.done.set_result(verdict)
        self._node.background.executor.wake()

    def _on_speed_limit(self, message: SpeedLimit) -> None:
        planner = self._pilot.planner
        planner.set_speed_limit(
            speed_limit(message.speed_limit, message.percentage, planner.vessel.max_speed)
        )
