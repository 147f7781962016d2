"""A robot and its scene as a MuJoCo model. MuJoCo collides a mesh as its convex hull."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from manipulator_sampler import shapes
from manipulator_sampler.problem import Cloud, Request, Scene
from manipulator_sampler.robot import Joint, Robot
from manipulator_sampler.shapes import Kind, Shape
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError

MAX_CLOUD_POINTS = 20_000  # each is a geom
ROTOR_INERTIA = 0.1  # kg m^2, or kg; also keeps a link without geometry from being singular

_PREFIX = "body:"  # keeps users' names apart from MuJoCo's own "world"


def body_name(model: Any, geom: int) -> str:
    """Return the link, held object or obstacle that a geom belongs to."""
    return str(model.body(model.geom_bodyid[geom]).name).removeprefix(_PREFIX)


def moving_joints(robot: Robot, joint_names: Sequence[str]) -> list[Joint]:
    """Return the planned joints and those that mimic them."""
    return [joint for joint in robot.joints.values() if (joint.mimic or (joint.name,))[0] in joint_names]


def build_spec(robot: Robot, scene: Scene, request: Request, joint_names: Sequence[str]) -> Any:
    """Return an MjSpec in the root link's frame. Joints that are not planned are welded at their start.

    Masses follow from the collision shapes at the density of water.
    """
    spec = mujoco.MjSpec()
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-3, 1e-6
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT  # the SRDF decides what may touch
    bodies = {
        robot.root: _add_body(spec, spec.worldbody, robot.root, np.eye(4), robot.links[robot.root].shapes)
    }
    moving = {joint.name for joint in moving_joints(robot, joint_names)}
    start = robot.default_positions() | dict(request.start)
    for joint in robot.joints.values():
        pose = joint.origin if joint.name in moving else joint.child_in_parent(joint.position(start))
        body = _add_body(spec, bodies[joint.parent], joint.child, pose, robot.links[joint.child].shapes)
        if joint.name in moving:
            kind = mujoco.mjtJoint.mjJNT_SLIDE if joint.kind == "prismatic" else mujoco.mjtJoint.mjJNT_HINGE
            body.add_joint(name=joint.name, type=kind, axis=joint.axis, armature=ROTOR_INERTIA)
        bodies[joint.child] = body
    allowed = dict.fromkeys(robot.allowed, True) | dict(scene.allowed)
    for item in request.held:
        bodies[item.name] = _add_body(spec, bodies[item.link], item.name, np.eye(4), item.shapes)
        allowed |= {frozenset((item.name, link)): True for link in (item.link, *item.touch_links)}
    to_root = np.eye(4) if request.root_pose is None else np.linalg.inv(request.root_pose)
    for name, parts in _fixed_shapes(scene).items():
        placed = [shape._replace(pose=to_root @ shape.pose) for shape in parts]
        bodies[name] = _add_body(spec, spec.worldbody, name, np.eye(4), placed)
    for first, second in sorted(
        sorted(pair) for pair in allowed if allowed[pair] and len(pair & bodies.keys()) == 2
    ):
        spec.add_exclude(bodyname1=_PREFIX + first, bodyname2=_PREFIX + second)
    return spec


def quaternion(pose: Floats) -> Floats:
    """Return MuJoCo's wxyz quaternion of a pose (4, 4)."""
    result = np.empty(4)
    mujoco.mju_mat2Quat(result, pose[:3, :3].flatten())
    return result


def geom_size(shape: Shape) -> Floats:
    """Return MuJoCo's size (3,) of a primitive, which must be above zero."""
    return np.maximum(shape.half_size[[0, 2, 1]] if shape.kind == Kind.CYLINDER else shape.half_size, 1e-6)


def _fixed_shapes(scene: Scene) -> dict[str, list[Shape]]:
    if (count := sum(len(cloud.points) for cloud in scene.clouds)) > MAX_CLOUD_POINTS:
        raise InputError(f"the clouds have {count:,} points; MuJoCo is given at most {MAX_CLOUD_POINTS:,}")
    fixed: dict[str, list[Shape]] = {}
    for name, parts in [*scene.obstacles, *((cloud.name, _cloud_shapes(cloud)) for cloud in scene.clouds)]:
        fixed.setdefault(name, []).extend(parts)
    return fixed


def _cloud_shapes(cloud: Cloud) -> list[Shape]:
    kind, half_size = Kind.BOX if cloud.cubes else Kind.SPHERE, np.full(3, cloud.half_size)
    return [Shape(kind, half_size, cloud.pose @ shapes.pose(point)) for point in cloud.points]


def _add_body(spec: Any, parent: Any, name: str, pose: Floats, parts: Sequence[Shape]) -> Any:
    body = parent.add_body(name=_PREFIX + name, pos=pose[:3, 3], quat=quaternion(pose))
    for index, shape in enumerate(parts):
        geom = body.add_geom(pos=shape.pose[:3, 3], quat=quaternion(shape.pose))
        geom.type = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.name}")
        if shape.mesh is None:
            geom.size = geom_size(shape)
            continue
        vertices = shape.mesh.vertices
        if np.linalg.matrix_rank(vertices - vertices[0], tol=1e-5) < 3:  # a flat mesh has no hull
            vertices = np.concatenate([vertices, *(vertices + 1e-4 * axis for axis in np.eye(3))])
        geom.meshname = spec.add_mesh(name=f"{name}:{index}", uservert=vertices.ravel()).name
    return body
