"""A simulated scene, told to move_group as perception would tell it. This needs `moveit_msgs`."""

from collections.abc import Sequence
from typing import Any

from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene
from moveit_msgs.srv import ApplyPlanningScene
from shape_msgs.msg import Mesh, MeshTriangle

from manipulator_sampler.nodes.solids import solid_message
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Shape
from priorplan_core.ros.helper import Helper
from priorplan_core.ros.messages import point_message, pose_message
from priorplan_core.ros.node import BaseNode

RETRY_PERIOD = 0.5  # s
TIMEOUT = 5.0  # s


def scene_message(robot: Robot, scene: Scene, request: Request) -> PlanningScene:
    """Return the change that adds a scene's obstacles, and what the arm holds, to MoveIt's scene."""
    message = PlanningScene(is_diff=True)
    frame = robot.world_frame or robot.root
    message.world.collision_objects = [_object(body.name, body.shapes, frame) for body in scene.obstacles]
    message.robot_state.is_diff = True
    message.robot_state.attached_collision_objects = [
        AttachedCollisionObject(
            link_name=thing.link,
            object=_object(thing.name, thing.shapes, thing.link),
            touch_links=sorted({thing.link, *thing.touch_links}),
        )
        for thing in request.held
    ]
    return message


def tell_move_group(node: BaseNode, message: PlanningScene) -> None:
    """Apply a change to move_group's scene, once it is there."""
    helper = Helper(node, ApplyPlanningScene, "apply_planning_scene", TIMEOUT, "waiting for move_group")

    def told(_: Any) -> None:
        node.get_logger().info("move_group has the scene")

    def tell() -> None:
        if not helper.working:
            helper.ask(ApplyPlanningScene.Request(scene=message), told)

    node.every(RETRY_PERIOD, tell, steady=True)


def _object(name: str, parts: Sequence[Shape], frame: str) -> CollisionObject:
    message = CollisionObject(id=name)
    message.header.frame_id = frame
    for shape in parts:
        if shape.mesh is None:
            message.primitives.append(solid_message(shape))
            message.primitive_poses.append(pose_message(shape.pose))
        else:
            triangles = [MeshTriangle(vertex_indices=face) for face in shape.mesh.faces.tolist()]
            message.meshes.append(
                Mesh(vertices=list(map(point_message, shape.mesh.vertices)), triangles=triangles)
            )
            message.mesh_poses.append(pose_message(shape.pose))
    return message
