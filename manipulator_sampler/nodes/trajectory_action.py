"""The simulator's `follow_joint_trajectory` action, by which MoveIt executes. This needs `control_msgs`."""

from collections.abc import Callable
from typing import Any

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse
from trajectory_msgs.msg import JointTrajectory

from manipulator_sampler.sim.simulator import Simulator
from priorplan_core.errors import InputError
from priorplan_core.ros.node import BaseNode

Result = FollowJointTrajectory.Result


class TrajectoryAction:
    """One goal at a time, as in a joint trajectory controller. `follow` starts or refuses it."""

    def __init__(
        self, node: BaseNode, simulator: Simulator, follow: Callable[[JointTrajectory], None]
    ) -> None:
        self._simulator, self._follow = simulator, follow
        self._goal: Any = None
        self._server = ActionServer(
            node,
            FollowJointTrajectory,
            "~/follow_joint_trajectory",
            lambda _: Result(),
            handle_accepted_callback=self._begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def update(self) -> None:
        """Call this after each step."""
        if self._goal is not None and self._goal.is_cancel_requested:
            self._simulator.halt()
            self._end(Result.SUCCESSFUL, "cancelled")
        elif self._simulator.time_left < 0:
            self._end(Result.SUCCESSFUL)

    def note_replacement(self) -> None:
        """Call this when another trajectory has begun."""
        self._end(Result.INVALID_GOAL, "replaced by another trajectory")

    def _begin(self, goal: Any) -> None:
        try:
            self._follow(goal.request.trajectory)
            self._goal = goal
        except InputError as error:
            _conclude(goal, Result.INVALID_GOAL, str(error))

    def _end(self, code: int, text: str = "") -> None:
        goal, self._goal = self._goal, None
        if goal is not None:
            _conclude(goal, code, text)


def _conclude(goal: Any, code: int, text: str) -> None:
    """End a goal. Its callback runs only now, so that nothing has to wait inside the executor."""

    def result(handle: Any) -> Any:
        if handle.is_cancel_requested:
            handle.canceled()
        else:
            (handle.succeed if code == Result.SUCCESSFUL else handle.abort)()
        return Result(error_code=code, error_string=text)

    goal.execute(result)
