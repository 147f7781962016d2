"""The service `plan_for_moveit`, which the MoveIt plugin calls. It needs no part of MoveIt."""

import time

from priorplan_msgs.srv import PlanForMoveIt

from manipulator_sampler.formats.error_codes import Code, plan_code, refusal_code
from manipulator_sampler.formats.plugin import Missing, Store, read_plugin_request, with_padded_corners
from manipulator_sampler.nodes.joints import put_flat
from manipulator_sampler.nodes.names import MOVEIT_SERVICE
from manipulator_sampler.nodes.planning import Planning
from priorplan_core.errors import InputError
from priorplan_core.ros.node import BaseNode

_BLOCKED_ENDS = (Code.START_STATE_IN_COLLISION, Code.GOAL_IN_COLLISION)


class PluginService:
    """Plans for whichever robots the plugins describe."""

    def __init__(self, node: BaseNode, planning: Planning) -> None:
        self._node, self._planning = node, planning
        self._store = Store(on_drop=planning.forget)
        self._received = 0
        node.serve(PlanForMoveIt, MOVEIT_SERVICE, self._answer)

    def _answer(self, message: PlanForMoveIt.Request) -> PlanForMoveIt.Response:
        self._received += len(message.robot) + len(message.geometries)
        self._node.values["robots_and_meshes_received"] = self._received
        try:
            return self._plan(message)
        except Missing as missing:
            return PlanForMoveIt.Response(reason="send what is missing", missing=missing.keys)
        except InputError as error:
            self._node.get_logger().warning(f"{MOVEIT_SERVICE}: {error}")
            return PlanForMoveIt.Response(reason=str(error), error_code=refusal_code(error).value)

    def _plan(self, message: PlanForMoveIt.Request) -> PlanForMoveIt.Response:
        described = self._store.take(message)
        scene, request, strategy, notes = read_plugin_request(message, described, self._store)
        began, robot = time.perf_counter(), described.robot
        # The wider padding is sure to pass MoveIt's validation, but may refuse ends that MoveIt accepts.
        for padded in dict.fromkeys([with_padded_corners(scene, request, robot), scene]):
            plan, trajectory = self._planning.solve(
                robot, padded, request, message.seed, strategy=strategy, request_id=message.id
            )
            if plan_code(plan) not in _BLOCKED_ENDS:
                break
        reply = PlanForMoveIt.Response(
            success=plan.success,
            reason=plan.reason,
            error_code=plan_code(plan).value,
            notes=[*notes, *plan.notes, *described.notes(plan.joint_names)],
            planner_id=strategy or self._planning.settings.sampler,
            planning_time=time.perf_counter() - began,
            joint_names=list(plan.joint_names),
        )
        if trajectory is not None:
            put_flat(trajectory, reply)
        return reply
