"""PlanArm requests for problems of primitives with a joint goal. The tests use this too."""

from collections.abc import Mapping, Sequence
from typing import Any

from priorplan_msgs.msg import ArmGoal, ArmObject
from priorplan_msgs.srv import PlanArm
from sensor_msgs.msg import JointState

from manipulator_sampler.nodes.solids import solid_message
from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.shapes import Shape
from priorplan_core.ros.messages import pose_message


def service_request(scene: Scene, request: Request, **fields: Any) -> PlanArm.Request:
    """Return the request, with these further fields."""
    objects = [_object(body.name, body.shapes) for body in scene.obstacles]
    objects += [
        _object(item.name, item.shapes, held_by=item.link, touch_links=sorted(item.touch_links))
        for item in request.held
    ]
    goals = [ArmGoal(joints=_state(goal.positions)) for goal in request.goals if isinstance(goal, JointGoal)]
    return PlanArm.Request(
        group_name=request.group, start=_state(request.start), goals=goals, objects=objects, **fields
    )


def _state(positions: Mapping[str, float]) -> JointState:
    return JointState(name=list(positions), position=list(map(float, positions.values())))


def _object(name: str, shapes: Sequence[Shape], **fields: Any) -> ArmObject:
    return ArmObject(
        id=name,
        primitives=list(map(solid_message, shapes)),
        primitive_poses=[pose_message(shape.pose) for shape in shapes],
        **fields,
    )
