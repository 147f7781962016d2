"""The node `arm_executor`: it lets a trajectory through to the controller, and stops the arm on a fault.

It is a process of its own, since arm_planner can watch nothing while it plans.
"""

import numpy as np
from priorplan_msgs.srv import ExecuteTrajectory
from pydantic import Field
from std_msgs.msg import Empty
from trajectory_msgs.msg import JointTrajectory

from manipulator_sampler.execution import Execution, holding
from manipulator_sampler.formats.motions import read_trajectory
from manipulator_sampler.nodes.joints import JointStates, trajectory_message
from manipulator_sampler.nodes.names import EXECUTE, HEARTBEAT, STATE_TOPIC, TRAJECTORY_TOPIC
from manipulator_sampler.timing import Trajectory
from priorplan_core.errors import located
from priorplan_core.ros import qos
from priorplan_core.ros.gate import MotionGate
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings

WATCH_PERIOD = 0.02  # s
TIMEOUTS = {STATE_TOPIC: 0.15, HEARTBEAT: 0.15}  # s; with `stop_time`, the arm stands within 0.3 s


class ExecutorSettings(Settings):
    """The node's own parameters."""

    tolerance: float = Field(
        0.01,
        gt=0,
        description="How far [rad or m] a joint may be from a trajectory's start, and from its end",
    )
    stop_time: float = Field(0.1, gt=0, description="Time [s] in which a stop brings the arm to rest")
    stall_time: float = Field(
        2.0, gt=0, description="Time [s] without progress after which the arm is stopped"
    )


class ArmExecutor(BaseNode):
    """One trajectory at a time. One that was stopped is never resumed."""

    def __init__(self) -> None:
        super().__init__("arm_executor")
        self._settings = self.declare_settings(ExecutorSettings)
        self._execution: Execution | None = None
        self._to_hold: tuple[str, ...] = ()  # joints to stop wherever they are next seen
        self._commands = self.create_publisher(JointTrajectory, TRAJECTORY_TOPIC, qos.COMMAND)
        self.watch(TIMEOUTS, required=[HEARTBEAT], essential=[STATE_TOPIC])
        self._joints = JointStates(self, self._observe)
        self.subscribe(Empty, HEARTBEAT, lambda _: None)
        self.on_time_jump(self._lose_track)  # before the gate, which would brake from a place of the past
        self._gate = MotionGate(self, stop=self._stop)
        self.serve(ExecuteTrajectory, EXECUTE, self._execute)
        self.every(WATCH_PERIOD, self._watch, steady=True)

    def _execute(self, message: ExecuteTrajectory.Request) -> ExecuteTrajectory.Response:
        with located("request", "trajectory"):
            trajectory = read_trajectory(message.trajectory)
        if reason := self._obstacle(trajectory):
            return ExecuteTrajectory.Response(reason=reason)
        if not self._gate.allows():
            return ExecuteTrajectory.Response(reason=self._gate.reason)
        self._execution = Execution(trajectory, self.now())
        # The controller's clock may not be ours, and a zero stamp means "start now".
        message.trajectory.header.stamp.sec = message.trajectory.header.stamp.nanosec = 0
        self._commands.publish(message.trajectory)
        return ExecuteTrajectory.Response(success=True)

    def _obstacle(self, trajectory: Trajectory) -> str:
        """Say why the trajectory cannot begin now, or return an empty string."""
        if self._execution is not None:
            return "the arm is still moving"
        if reason := self._gate.reason or self._joint_fault(trajectory):
            return reason
        if not self._commands.get_subscription_count():
            return f"no controller listens to {self._commands.topic_name}"
        gaps = np.abs(
            trajectory.positions[0] - [self._joints.positions[name] for name in trajectory.joint_names]
        )
        if gaps.max() > self._settings.tolerance:
            return (
                f"{trajectory.joint_names[gaps.argmax()]!r} is {gaps.max():.3g} from the trajectory's start"
            )
        return ""

    def _joint_fault(self, trajectory: Trajectory) -> str:
        return self._joints.fault(trajectory.joint_names, self.inputs.timeouts[STATE_TOPIC])

    def _observe(self, positions: dict[str, float]) -> None:
        timeout = self.inputs.timeouts[STATE_TOPIC]
        if self._to_hold and not self._joints.fault(self._to_hold, timeout):
            here, self._to_hold = {name: self._joints.positions[name] for name in self._to_hold}, ()
            self._commands.publish(trajectory_message(holding(here, self._settings.stop_time)))
        if (execution := self._execution) is None or positions.keys().isdisjoint(
            execution.trajectory.joint_names
        ):
            return
        if not self._joint_fault(execution.trajectory):
            execution.observe(self._joints.positions, self.now())
            if execution.has_arrived(self._settings.tolerance):
                self._execution = None
                self.get_logger().info("the arm has arrived")
        self._watch()

    def _watch(self) -> None:
        execution, fault = self._execution, ""
        if execution is not None:
            is_stalled = self.now() - execution.progressed_at > self._settings.stall_time
            fault = (
                self._joint_fault(execution.trajectory)
                or is_stalled * "the arm does not follow the trajectory"
            )
        self._gate.allows(execution is not None, fault)

    def _stop(self) -> None:
        execution, self._execution = self._execution, None
        if execution is not None:
            self._commands.publish(
                trajectory_message(execution.braking(self.now(), self._settings.stop_time))
            )
            self.get_logger().warning(f"stopped the arm: {self._gate.reason or 'the node is ending'}")

    def _lose_track(self) -> None:
        execution, self._execution = self._execution, None
        self._to_hold = execution.trajectory.joint_names if execution else self._to_hold


def main() -> None:
    """Run the node."""
    run_node(ArmExecutor, stops_a_robot=True)
