"""A PlanArm request, put into the shape of MoveIt's messages so that one conversion reads both."""

from typing import Any

import numpy as np

from manipulator_sampler.formats.clouds import point_cloud
from manipulator_sampler.formats.problem import FramedCloud, read_problem
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from priorplan_core.errors import InputError, located
from priorplan_core.point_clouds import message_points

SOURCE = "request"
MAX_CONTACT_NAMES = 1000

# MoveIt's names for places, and the service's own
_PLACES = {
    "world.collision_objects": "objects",
    "start_state.attached_collision_objects": "held objects",
    "start_state.joint_state": "start",
    "goal_constraints": "goals",
    "path_constraints.orientation_constraints[0]": "upright",
    ".joint_constraints": ".joints",
    ".position_constraints[0]": ".pose",
    ".orientation_constraints[0]": ".pose",
    "link_padding": "padding",
    "allowed_planning_time": "time_limit",
    "max_velocity_scaling_factor": "velocity_scaling",
    "max_acceleration_scaling_factor": "acceleration_scaling",
}


def read_service_request(message: Any, robot: Robot) -> tuple[Scene, Request]:
    """Convert a priorplan_msgs/PlanArm request."""
    try:
        clouds = [_cloud(cloud, f"clouds[{index}]") for index, cloud in enumerate(message.clouds)]
        return read_problem(_scene(message, robot), _request(message), robot, clouds, SOURCE, SOURCE)
    except InputError as error:
        place = error.place
        for theirs, ours in _PLACES.items():
            place = place.replace(theirs, ours)
        raise InputError(error.problem, SOURCE, place) from None


def _scene(message: Any, robot: Robot) -> dict[str, Any]:
    objects = [_object(item, f"objects[{index}]") for index, item in enumerate(message.objects)]
    return {
        "world": {"collision_objects": objects},
        "allowed_collision_matrix": _matrix(message.contacts, robot),
        "link_padding": message.padding,
    }


def _request(message: Any) -> dict[str, Any]:
    held = [
        {"link_name": item.held_by, "object": {"id": item.id}, "touch_links": item.touch_links}
        for item in message.objects
        if item.held_by
    ]
    upright = []
    if message.upright_link:
        wanted = message.upright_orientation
        upright = [
            _orientation(message.upright_link, wanted.header, wanted.quaternion, message.upright_tolerance)
        ]
    return {
        "group_name": message.group_name,
        "start_state": {"joint_state": message.start, "attached_collision_objects": held},
        "goal_constraints": [_goal(goal, f"goals[{index}]") for index, goal in enumerate(message.goals)],
        "path_constraints": {"orientation_constraints": upright},
        "allowed_planning_time": message.time_limit,
        "max_velocity_scaling_factor": message.velocity_scaling,
        "max_acceleration_scaling_factor": message.acceleration_scaling,
    }


def _object(item: Any, place: str) -> dict[str, Any]:
    mesh = {}
    for field in ("vertices", "triangles"):
        values = np.asarray(getattr(item, f"mesh_{field}"))
        if len(values) % 3:
            raise InputError(
                f"has {len(values)} values; expected three for each", place=f"{place}.mesh_{field}"
            )
        mesh[field] = values.reshape(-1, 3)
    return {
        "id": item.id,
        "header": {"frame_id": item.frame_id or item.held_by},
        "pose": item.pose,
        "primitives": item.primitives,
        "primitive_poses": item.primitive_poses,
        "meshes": [mesh] if any(map(len, mesh.values())) else [],
    }


def _cloud(cloud: Any, place: str) -> FramedCloud:
    with located(SOURCE, place):
        points = message_points(cloud.points)
        return cloud.points.header.frame_id, point_cloud(points, cloud.radius, cloud.cubes)


def _matrix(contacts: Any, robot: Robot) -> dict[str, Any]:
    """Return a collision matrix that changes the listed pairs and no others."""
    defaults = {contact.first: contact.allowed for contact in contacts if not contact.second}
    pairs = {
        frozenset((contact.first, contact.second)): contact.allowed for contact in contacts if contact.second
    }
    names = sorted({name for pair in pairs for name in pair})
    if len(names) > MAX_CONTACT_NAMES:
        raise InputError(f"names more than the limit of {MAX_CONTACT_NAMES:,} bodies", place="contacts")

    def allowed(pair: frozenset[str]) -> bool:
        by_default = {defaults[name] for name in pair if name in defaults} == {True}
        return bool(pairs.get(pair, by_default or pair in robot.allowed))

    return {
        "entry_names": names,
        "entry_values": [[allowed(frozenset((name, other))) for other in names] for name in names],
        "default_entry_names": list(defaults),
        "default_entry_values": list(defaults.values()),
    }


def _goal(goal: Any, place: str) -> dict[str, Any]:
    joints, pose = goal.joints, goal.pose
    if sum(map(bool, (goal.named_state, joints.name, goal.link))) != 1:
        raise InputError("set exactly one of named_state, joints and link", place=place)
    if goal.named_state:
        return {"name": goal.named_state}
    if goal.link:
        ball = {"type": "sphere", "dimensions": [goal.position_tolerance]}
        region = {"primitives": [ball], "primitive_poses": [{"position": pose.pose.position}]}
        turned = _orientation(goal.link, pose.header, pose.pose.orientation, goal.orientation_tolerance)
        return {
            "position_constraints": [
                {"header": pose.header, "link_name": goal.link, "constraint_region": region}
            ],
            "orientation_constraints": [turned],
        }
    if len(joints.name) != len(joints.position):
        problem = (
            f"name has {len(joints.name)} entries and position has {len(joints.position)}; they must match"
        )
        raise InputError(problem, place=f"{place}.joints")
    pairs = zip(joints.name, joints.position, strict=True)
    return {"joint_constraints": [{"joint_name": name, "position": position} for name, position in pairs]}


def _orientation(link: str, header: Any, quaternion: Any, tolerance: Any) -> dict[str, Any]:
    limits = {
        f"absolute_{axis}_axis_tolerance": float(value) for axis, value in zip("xyz", tolerance, strict=True)
    }
    return {"header": header, "link_name": link, "orientation": quaternion} | limits
