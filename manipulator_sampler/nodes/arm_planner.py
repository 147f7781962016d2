"""The node `arm_planner`, with the services `plan_arm` and `cancel_plan`."""

from array import array
from pathlib import Path
from threading import Event, Thread
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from priorplan_msgs.srv import PlanArm
from pydantic import Field
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.formats.service import read_service_request
from manipulator_sampler.motion import OUR_SEARCH, check_search, plan_motion
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.settings import PlannerSettings
from manipulator_sampler.timing import Limits, Trajectory, time_path
from priorplan_core.arrays import Floats
from priorplan_core.errors import located
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings


class NodeSettings(Settings):
    """The node's parameters, beside the planner's own."""

    robot_description: str | None = Field(
        None, description="URDF or xacro: a file or the XML; unset, our arm"
    )
    robot_description_semantic: str | None = Field(None, description="SRDF: a file or the XML")
    joint_limits: Path | None = Field(None, description="MoveIt's joint_limits.yaml, for trajectories")
    model: Path | None = Field(None, description="A trained sampler; unset, the shipped one if it fits")
    planner: str = Field(OUR_SEARCH, description="birrt, or ompl:NAME")


class Canceller:
    """Serves `cancel_plan` from a hidden node on its own thread, since a plan keeps the owner's busy."""

    def __init__(self, owner: Node) -> None:
        self.running: Event | None = None  # set it to cancel the plan under way
        self._node = Node(
            f"_{owner.get_name()}_cancel",
            namespace=owner.get_namespace(),
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._node.create_service(Trigger, owner.resolve_service_name("cancel_plan"), self._cancel)
        self._executor = EventsExecutor()
        self._executor.add_node(self._node)
        self._closing = Event()
        self._thread = Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        while not self._closing.is_set():
            self._executor.spin_once(0.1)

    def _cancel(self, _: Trigger.Request, reply: Trigger.Response) -> Trigger.Response:
        if (running := self.running) is not None:
            running.set()
        reply.success, reply.message = (True, "cancelled") if running else (False, "no plan is under way")
        return reply

    def close(self) -> None:
        """Stop the thread and remove the node."""
        self._closing.set()
        self._thread.join()
        self._executor.shutdown()
        self._node.destroy_node()


class ArmPlannerNode(BaseNode):
    """Answers one request at a time."""

    def __init__(self) -> None:
        super().__init__("arm_planner")
        self._canceller: Canceller | None = None
        given = self.declare_settings(NodeSettings)
        with located("parameters", "planner"):
            check_search(given.planner)
        robot = load_robot(given.robot_description, given.robot_description_semantic, given.joint_limits)
        self._search = given.planner
        self._planner = ArmPlanner(robot, self.declare_settings(PlannerSettings), given.model)
        self.serve(PlanArm, "plan_arm", self._plan)

    def warm_up(self) -> None:
        self._planner.warm_up()
        time_path(["joint"], [[0.0], [1.0]], Limits(np.ones(1), np.ones(1)), lambda *_: False)  # loads toppra
        self._canceller = Canceller(self)

    def _plan(self, message: PlanArm.Request) -> PlanArm.Response:
        assert self._canceller is not None  # the service opens after the warm-up
        cancel = self._canceller.running = Event()
        try:
            scene, request = read_service_request(message, self._planner.robot)
            plan, trajectory = plan_motion(
                self._planner,
                scene,
                request,
                message.seed,
                cancel,
                search=self._search,
                timed=not message.path_only,
            )
        finally:
            self._canceller.running = None
        return PlanArm.Response(
            success=plan.success,
            reason=plan.reason,
            notes=list(plan.notes),
            joint_names=list(plan.joint_names),
            path=_doubles(plan.path),
            length=float(plan.length),
            planning_time=float(plan.planning_time_s),
            sampler_used=plan.sampler_used,
            trajectory=JointTrajectory() if trajectory is None else trajectory_message(trajectory),
        )

    def destroy_node(self) -> None:
        if self._canceller is not None:
            self._canceller.close()
        super().destroy_node()


def trajectory_message(trajectory: Trajectory) -> JointTrajectory:
    """Return what a joint trajectory controller takes. Its zero stamp means "start now"."""
    points = []
    for time, position, velocity, acceleration in zip(*trajectory[1:], strict=True):
        seconds, nanoseconds = divmod(round(time * 1e9), 10**9)
        points.append(
            JointTrajectoryPoint(
                positions=_doubles(position),
                velocities=_doubles(velocity),
                accelerations=_doubles(acceleration),
                time_from_start=Duration(sec=seconds, nanosec=nanoseconds),
            )
        )
    return JointTrajectory(joint_names=list(trajectory.joint_names), points=points)


def _doubles(values: Floats) -> Any:
    return array("d", np.asarray(values, dtype=np.float64).tobytes())


def main() -> None:
    """Run the node."""
    run_node(ArmPlannerNode)
