"""The service `get_motion_plan`, of MoveIt's own type. Importing this needs `moveit_msgs`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from moveit_msgs.msg import MotionPlanRequest, MotionPlanResponse, MoveItErrorCodes
from moveit_msgs.srv import GetMotionPlan, GetPlanningScene
from sensor_msgs.msg import JointState

from manipulator_sampler.formats.error_codes import Code, plan_code, refusal_code
from manipulator_sampler.formats.problem import read_problem
from manipulator_sampler.formats.service import Present
from manipulator_sampler.nodes.joints import trajectory_message
from manipulator_sampler.nodes.planning import Planning
from manipulator_sampler.problem import HeldObject, Request, Scene
from priorplan_core.errors import InputError
from priorplan_core.files import read_yaml
from priorplan_core.ros.helper import BlockingHelper
from priorplan_core.ros.node import BaseNode

SERVICE, SCENE_SERVICE = "get_motion_plan", "get_planning_scene"
NOT_RUNNING = "is not running"  # as the helper words it
SCENE_TIMEOUT = 2.0  # s


class MotionPlanService:
    """Plans for the node's robot. The request has no scene, so that is move_group's, or else `scene_file`."""

    def __init__(
        self, node: BaseNode, planning: Planning, scene_file: Path | None, present: Callable[[str], Present]
    ) -> None:
        self._node, self._planning, self._present, self._scene_file = node, planning, present, scene_file
        self._scene = read_yaml(scene_file) if scene_file else None
        self._monitor = BlockingHelper(node, GetPlanningScene, SCENE_SERVICE, SCENE_TIMEOUT, "no scene")
        node.serve(GetMotionPlan, SERVICE, self._answer)

    def _answer(self, message: GetMotionPlan.Request) -> GetMotionPlan.Response:
        # The reply has no `success` and `reason`, in which the node would put an error.
        try:
            response = self._plan(message.motion_plan_request)
        except InputError as error:
            response = MotionPlanResponse(error_code=_code(refusal_code(error), str(error)))
        except (Exception, KeyboardInterrupt) as error:
            response = MotionPlanResponse(error_code=_code(Code.FAILURE, f"internal error: {error!r}"))
        if response.error_code.val != Code.SUCCESS:
            self._node.get_logger().warning(f"{SERVICE}: {response.error_code.message}")
        return GetMotionPlan.Response(motion_plan_response=response)

    def _plan(self, asked: MotionPlanRequest) -> MotionPlanResponse:
        robot, (scene, request) = self._planning.robot, self._problem(asked)
        scene = replace(scene, checks_standing=False)
        plan, trajectory = self._planning.solve(robot, scene, request, strategy=asked.planner_id)
        if plan.success and trajectory is None:
            raise InputError(plan.notes[-1])
        response = MotionPlanResponse(
            trajectory_start=asked.start_state,
            group_name=request.group,
            planning_time=plan.planning_time_s,
            error_code=_code(plan_code(plan), plan.reason),
        )
        response.trajectory_start.joint_state = _state(request.start)
        if trajectory is not None:
            response.trajectory.joint_trajectory = trajectory_message(trajectory)
        return response

    def _problem(self, asked: MotionPlanRequest) -> tuple[Scene, Request]:
        robot, monitor = self._planning.robot, self._monitor
        if (reply := monitor.call(GetPlanningScene.Request())) is not None:
            return read_problem(reply.scene, asked, robot, (), SCENE_SERVICE)
        self._node.set_condition(SCENE_SERVICE, "")  # move_group is optional
        # If move_group is there but silent, its scene may hold what the file does not.
        if self._scene_file is None or monitor.problem != NOT_RUNNING:
            problem = f"{SCENE_SERVICE} {monitor.problem}: run move_group, or set the parameter `scene`"
            raise InputError(problem)
        held: tuple[HeldObject, ...] = ()
        if not asked.start_state.joint_state.name:
            present = self._present(asked.group_name)
            asked.start_state.joint_state, held = _state(present.positions), present.held
        scene, request = read_problem(self._scene, asked, robot, (), self._scene_file)
        by_name = {thing.name: thing for thing in (*held, *request.held)}
        return scene, replace(request, held=tuple(by_name.values()))


def _state(positions: Mapping[str, float]) -> JointState:
    return JointState(name=list(positions), position=list(positions.values()))


def _code(code: Code, message: str) -> MoveItErrorCodes:
    return MoveItErrorCodes(val=code.value, message=message, source="priorplan")
