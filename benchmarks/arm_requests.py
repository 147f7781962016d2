"""PlanArm requests for problems of primitives with a joint goal. The tests use this too."""

from collections.abc import Mapping, Sequence
from typing import Any

from geometry_msgs.msg import Point, Pose, Quaternion
from priorplan_msgs.msg import ArmGoal, ArmObject
from priorplan_msgs.srv import PlanArm
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from shape_msgs.msg import SolidPrimitive

from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.shapes import Kind, Shape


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
        id=name, primitives=list(map(_solid, shapes)), primitive_poses=list(map(_pose, shapes)), **fields
    )


def _solid(shape: Shape) -> SolidPrimitive:
    x, y, z = shape.half_size.tolist()
    dimensions = {Kind.BOX: [2 * x, 2 * y, 2 * z], Kind.CYLINDER: [2 * z, x], Kind.SPHERE: [x]}[shape.kind]
    return SolidPrimitive(type=getattr(SolidPrimitive, shape.kind.name), dimensions=dimensions)


def _pose(shape: Shape) -> Pose:
    position = dict(zip("xyz", shape.pose[:3, 3].tolist(), strict=True))
    orientation = dict(zip("xyzw", Rotation.from_matrix(shape.pose[:3, :3]).as_quat().tolist(), strict=True))
    return Pose(position=Point(**position), orientation=Quaternion(**orientation))
