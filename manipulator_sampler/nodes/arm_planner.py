"""The node `arm_planner`: the services `plan_arm`, `cancel_plan` and `run_task`, and those for MoveIt."""

import math
from dataclasses import replace
from importlib.util import find_spec

from priorplan_msgs.srv import ExecuteTrajectory, PlanArm
from std_srvs.srv import Trigger

from manipulator_sampler.formats.service import SOURCE, Present, read_service_request
from manipulator_sampler.motion import Motion
from manipulator_sampler.nodes.joints import JointStates, put_flat, trajectory_message
from manipulator_sampler.nodes.moveit_plugin import PluginService
from manipulator_sampler.nodes.names import EXECUTE, NOT_NOW, RUN_TASK
from manipulator_sampler.nodes.parameters import RobotSettings, TaskSettings
from manipulator_sampler.nodes.planning import Planning
from manipulator_sampler.planner import AUTO_STRATEGY
from priorplan_core.errors import InputError
from priorplan_core.ros.helper import BlockingHelper
from priorplan_core.ros.messages import doubles
from priorplan_core.ros.node import BaseNode, run_node

STATE_TIMEOUT = 1.0  # s for which a joint's position can stand for the start
EXECUTOR_TIMEOUT = 2.0  # s
SERVER_PATIENCE = 10.0  # s after the start for which `run_task` waits for sample_server


class ArmPlannerNode(BaseNode):
    """Answers one request at a time."""

    def __init__(self) -> None:
        super().__init__("arm_planner")
        self._robot = robot = self.declare_settings(RobotSettings).load_robot()
        files = self.declare_settings(TaskSettings)
        self._scene, self._task = files.load_task(robot)
        self._planning = Planning(self, robot)
        self._joints = JointStates(self)
        self._executor_client = BlockingHelper(self, ExecuteTrajectory, EXECUTE, EXECUTOR_TIMEOUT)
        self._ready_at = math.inf
        self.serve(PlanArm, "plan_arm", self._plan)
        if files.request:
            self.serve(Trigger, RUN_TASK, self._run_task)
        PluginService(self, self._planning)
        if find_spec("moveit_msgs"):
            from manipulator_sampler.nodes.motion_plans import MotionPlanService

            MotionPlanService(self, self._planning, files.scene, self._present)

    def warm_up(self) -> None:
        self._planning.warm_up(self._scene, self._task)
        self._ready_at = self.inputs.clock()

    def _plan(self, message: PlanArm.Request) -> PlanArm.Response:
        is_present = not (message.start.name or message.start.position)
        if message.execute and (message.path_only or not is_present):
            raise InputError("needs an empty start, and path_only false", SOURCE, "execute")
        present = self._present(message.group_name) if is_present else None
        scene, request = read_service_request(message, self._robot, present)
        motion = self._planning.solve(self._robot, scene, request, message.seed, timed=not message.path_only)
        plan, trajectory = motion
        reason = self._execute(motion) if message.execute else plan.reason
        reply = PlanArm.Response(
            success=not reason,
            reason=reason,
            notes=list(plan.notes),
            joint_names=list(plan.joint_names),
            path=doubles(plan.path),
            length=float(plan.length),
            planning_time=float(plan.planning_time_s),
            sampler_used=plan.sampler_used,
        )
        if trajectory is not None and message.flat:
            put_flat(trajectory, reply)
        elif trajectory is not None:
            reply.trajectory = trajectory_message(trajectory)
        return reply

    def _run_task(self, _: Trigger.Request) -> Trigger.Response:
        """Plan the parameter `request` from where the arm is, and execute it."""
        samplers, waited = self._planning.samplers, self.inputs.clock() - self._ready_at
        if not samplers.is_there and waited < SERVER_PATIENCE:
            return Trigger.Response(message=f"{NOT_NOW}: sample_server is not running yet")
        try:
            request = replace(
                self._task, start={**self._task.start, **self._present(self._task.group).positions}
            )
        except InputError as error:
            return Trigger.Response(message=f"{NOT_NOW}: {error.problem}")
        # `auto` would mostly have its path before it asked for a sample, and leave rviz none to show.
        sampler = samplers.of(self._robot) if self._planning.settings.sampler == "auto" else None
        strategy = AUTO_STRATEGY if sampler and sampler.group == request.group else ""
        motion = self._planning.solve(self._robot, self._scene, request, strategy=strategy)
        if reason := self._execute(motion):
            return Trigger.Response(message=reason)
        plan = motion.plan
        summary = f"planned in {1e3 * plan.planning_time_s:.1f} ms with the sampler {plan.sampler_used}"
        return Trigger.Response(success=True, message="; ".join([summary, *plan.notes]))

    def _present(self, group_name: str) -> Present:
        group = self._robot.groups.get(group_name or next(iter(self._robot.groups)))
        if fault := self._joints.fault(group.joints if group else (), STATE_TIMEOUT):
            raise InputError(f"is empty, and {fault}", SOURCE, "start")
        known = self._robot.default_positions()
        positions = {
            name: at for name, at in self._joints.positions.items() if name in known and math.isfinite(at)
        }
        return Present(positions, self._scene, self._task.held, self._task.root_pose)

    def _execute(self, motion: Motion) -> str:
        """Hand a motion to arm_executor. Return why the arm does not move, or an empty string."""
        plan, trajectory = motion
        if trajectory is None:
            return plan.reason or "; ".join(plan.notes)
        client = self._executor_client
        if client.call(ExecuteTrajectory.Request(trajectory=trajectory_message(trajectory))) is not None:
            return ""
        self.set_condition(EXECUTE, "")  # the caller is told, and nothing is wrong with this node
        return f"{NOT_NOW}: {EXECUTE} {client.problem}"


def main() -> None:
    """Run the node."""
    run_node(ArmPlannerNode)
