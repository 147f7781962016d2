"""The problem in a PlanArm or a SampleConfigurations request.

Goals and rules are put into the shape of MoveIt's messages, so that one conversion reads both.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from manipulator_sampler.formats import messages
from manipulator_sampler.formats.clouds import point_cloud, without_points_on
from manipulator_sampler.formats.contacts import read_allowed, read_padding
from manipulator_sampler.formats.frames import Frames, State, fixed_frames, read_state
from manipulator_sampler.formats.objects import Objects, moved
from manipulator_sampler.formats.problem import read_request
from manipulator_sampler.formats.service_objects import add_objects, require_at_most
from manipulator_sampler.problem import Cloud, HeldObject, Request, Scene
from manipulator_sampler.robot import Robot
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, located
from priorplan_core.point_clouds import MAX_POINTS, message_points

SOURCE = "request"
MAX_NAMES = 1000  # joints in a state; also goals, paddings and the bodies in contacts
MAX_CONTACTS = 100_000
MAX_CLOUDS = 100

# MoveIt's names for places, and the service's own
_PLACES = {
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


class Present(NamedTuple):
    """The robot as it is now, which completes a request that has no start."""

    positions: Mapping[str, float]  # rad or m
    scene: Scene
    held: tuple[HeldObject, ...] = ()
    root_pose: Floats | None = None  # (4, 4) in the world


_NOTHING = Present({}, Scene())


def read_service_request(message: Any, robot: Robot, present: Present | None = None) -> tuple[Scene, Request]:
    """Convert a PlanArm request. Its objects replace those of the same name that are `present`."""
    with _own_places():
        wishes = {
            "path_constraints": {"orientation_constraints": _upright(message)},
            "allowed_planning_time": message.time_limit,
            "max_velocity_scaling_factor": message.velocity_scaling,
            "max_acceleration_scaling_factor": message.acceleration_scaling,
        }
        return _read(message, robot, present or _NOTHING, wishes, message.padding)


def read_sample_request(message: Any, robot: Robot) -> tuple[Scene, Request]:
    """Convert the problem in a SampleConfigurations request."""
    with _own_places():
        return _read(message, robot, _NOTHING, {}, ())


@contextmanager
def _own_places() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        place = error.place
        for theirs, ours in _PLACES.items():
            place = place.replace(theirs, ours)
        raise InputError(error.problem, SOURCE, place) from None


def _read(
    message: Any, robot: Robot, present: Present, wishes: dict[str, Any], paddings: Sequence[Any]
) -> tuple[Scene, Request]:
    for place, items in (("start", message.start.name), ("goals", message.goals), ("padding", paddings)):
        require_at_most(len(items), MAX_NAMES, "entries", place)
    task = {
        "group_name": message.group_name,
        "start_state": {"joint_state": message.start},
        "goal_constraints": [_goal(goal, f"goals[{index}]") for index, goal in enumerate(message.goals)],
    }
    asked = messages.MotionPlanRequest.parse(task | wishes, SOURCE)
    start = read_state(asked.start_state, robot, "start_state")
    now = State(dict(present.positions), present.root_pose)
    frames = Frames(robot, start.completed_by(now), fixed_frames(robot, ()))

    around = present.scene
    objects = Objects({body.name: body for body in around.obstacles}, {h.name: h for h in present.held})
    add_objects(message.objects, objects, frames)
    held = tuple(objects.held.values())
    clouds = around.clouds + _clouds(message.clouds, held, frames)
    allowed, padding = dict(around.allowed), dict(around.padding)
    if message.contacts:
        fixed = [*objects.world, *(cloud.name for cloud in clouds)]
        allowed |= read_allowed(_matrix(message.contacts, robot), robot, held, fixed)
    if paddings:
        padding |= read_padding(messages.PlanningScene.parse({"link_padding": paddings}, SOURCE), robot, held)
    return Scene(tuple(objects.world.values()), clouds, allowed, padding), read_request(asked, frames, held)


def _clouds(items: Sequence[Any], held: Sequence[HeldObject], frames: Frames) -> tuple[Cloud, ...]:
    require_at_most(len(items), MAX_CLOUDS, "clouds", "clouds")
    require_at_most(
        sum(item.points.height * item.points.width for item in items), MAX_POINTS, "points", "clouds"
    )
    clouds = []
    for index, item in enumerate(items):
        with located(SOURCE, place := f"clouds[{index}]"):
            cloud = point_cloud(message_points(item.points), item.radius, item.cubes)
        clouds.append(cloud._replace(pose=frames.pose(item.points.header, place).copy()))
    carried = [part for thing in held if clouds for part in moved(thing.shapes, frames.links[thing.link])]
    return without_points_on(clouds, carried) if carried else tuple(c for c in clouds if len(c.points))


def _matrix(contacts: Sequence[Any], robot: Robot) -> messages.AllowedCollisionMatrix:
    """Return a collision matrix that changes the listed pairs and no others."""
    require_at_most(len(contacts), MAX_CONTACTS, "entries", "contacts")
    defaults = {contact.first: contact.allowed for contact in contacts if not contact.second}
    pairs = {
        frozenset((contact.first, contact.second)): contact.allowed for contact in contacts if contact.second
    }
    names = sorted({name for pair in pairs for name in pair})
    require_at_most(max(len(names), len(defaults)), MAX_NAMES, "bodies", "contacts")

    def allowed(pair: frozenset[str]) -> bool:
        by_default = {defaults[name] for name in pair if name in defaults} == {True}
        return bool(pairs.get(pair, by_default or pair in robot.allowed))

    return messages.AllowedCollisionMatrix(
        entry_names=names,
        entry_values=[[allowed(frozenset((name, other))) for other in names] for name in names],
        default_entry_names=list(defaults),
        default_entry_values=list(defaults.values()),
    )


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
    require_at_most(len(joints.name), MAX_NAMES, "entries", f"{place}.joints")
    if len(joints.name) != len(joints.position):
        problem = (
            f"name has {len(joints.name)} entries and position has {len(joints.position)}; they must match"
        )
        raise InputError(problem, place=f"{place}.joints")
    pairs = zip(joints.name, joints.position, strict=True)
    return {"joint_constraints": [{"joint_name": name, "position": position} for name, position in pairs]}


def _upright(message: Any) -> list[dict[str, Any]]:
    if not message.upright_link:
        return []
    wanted = message.upright_orientation
    return [_orientation(message.upright_link, wanted.header, wanted.quaternion, message.upright_tolerance)]


def _orientation(link: str, header: Any, quaternion: Any, tolerance: Any) -> dict[str, Any]:
    limits = {
        f"absolute_{axis}_axis_tolerance": float(value) for axis, value in zip("xyz", tolerance, strict=True)
    }
    return {"header": header, "link_name": link, "orientation": quaternion} | limits
