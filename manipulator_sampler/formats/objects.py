"""Collision objects, in the world or held by the robot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manipulator_sampler import shapes
from manipulator_sampler.formats import messages
from manipulator_sampler.formats.frames import Frames, paired
from manipulator_sampler.formats.meshes import Meshes
from manipulator_sampler.formats.notices import warn_unknown
from manipulator_sampler.problem import HeldObject
from manipulator_sampler.shapes import Body, Kind, Shape
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown, unknown_name

MAX_SHAPES = 200_000  # in a scene

_NO_POSE = messages.Pose()
_DIMENSIONS = {"box": ("x", "y", "z"), "sphere": ("radius",), "cylinder": ("height", "radius")}


class Objects(NamedTuple):
    """The objects so far, by name."""

    world: dict[str, Body]
    held: dict[str, HeldObject]


def moved(parts: Sequence[Shape], by: Floats) -> tuple[Shape, ...]:
    """Return shapes in the frame in which their owner has the pose `by` (4, 4)."""
    return tuple(shape._replace(pose=by @ shape.pose) for shape in parts)


def read_shapes(volume: messages.BoundingVolume, meshes: Meshes, place: str) -> list[Shape]:
    """Return a message's primitives and meshes in its own frame."""
    found = []
    for field, poses in (("primitives", "primitive_poses"), ("meshes", "mesh_poses")):
        # Without any poses, each shape is at the object's own.
        unplaced = [(part, _NO_POSE) for part in getattr(volume, field)]
        parts = paired(volume, field, poses, place) if getattr(volume, poses) else unplaced
        for index, (part, pose) in enumerate(parts):
            try:
                at = pose.matrix()
                is_mesh = field == "meshes"
                found.append(
                    _mesh(part, at, meshes) if is_mesh else primitive(part.type, part.dimensions, at)
                )
            except InputError as error:
                raise InputError(str(error), place=f"{place}.{field}[{index}]") from None
    return found


def primitive(kind: str, sizes: list[float], at: Floats) -> Shape:
    """Return the shape with a SolidPrimitive's type, by name, and its dimensions [m]."""
    if kind not in _DIMENSIONS:
        raise InputError(f"the shape {kind!r} is not supported; use a box, sphere, cylinder or mesh")
    count = len(_DIMENSIONS[kind])
    if len(sizes) < count or any(sizes[count:]):
        raise InputError(f"a {kind}'s dimensions are [{', '.join(_DIMENSIONS[kind])}], got {sizes}")
    if kind == "box":
        return shapes.box(sizes[:3], at)
    return shapes.sphere(sizes[0], at) if kind == "sphere" else shapes.cylinder(sizes[1], sizes[0], at)


def _mesh(message: messages.Mesh, at: Floats, meshes: Meshes) -> Shape:
    if message.resource:
        mesh = meshes.from_file(message.resource, message.dimensions)
    else:
        mesh = meshes.from_arrays(
            np.reshape(message.vertices, (-1, 3)) * message.dimensions, message.triangles
        )
    return Shape(Kind.MESH, np.zeros(3), at, mesh)


def _own_shapes(message: messages.CollisionObject, frames: Frames, meshes: Meshes, place: str) -> list[Shape]:
    if message.planes:
        raise InputError("planes are not supported; use a thin box", place=f"{place}.planes")
    if not message.id or message.id in frames.robot.links:
        raise InputError(f"needs a name that no link has, got {message.id!r}", place=f"{place}.id")
    if "\0" in message.id:  # ROS and MuJoCo would end the name there
        raise InputError(f"a name cannot hold a NUL character, got {shown(message.id)}", place=f"{place}.id")
    return read_shapes(message, meshes, place)


def read_world(items: Sequence[messages.CollisionObject], frames: Frames, meshes: Meshes) -> dict[str, Body]:
    """Return a scene's obstacles in the world frame, and add them and their subframes to `frames`."""
    if (count := sum(len(message.primitives) + len(message.meshes) for message in items)) > MAX_SHAPES:
        raise InputError(
            f"has {count:,} shapes; the limit is {MAX_SHAPES:,}", place="world.collision_objects"
        )
    world: dict[str, list[Shape]] = {}
    for index, message in enumerate(items):
        place, name = f"world.collision_objects[{index}]", message.id
        if message.operation in ("remove", "move"):
            problem = f"{message.operation!r} changes an earlier scene; give the whole scene, with 'add'"
            raise InputError(problem, place=f"{place}.operation")
        parts = _own_shapes(message, frames, meshes, place)
        if not parts:
            raise InputError(f"{name!r} has no primitives or meshes", place=place)
        pose = frames.pose(message.header, place) @ message.pose.matrix()
        # MoveIt would drop the earlier object of the same name; keeping both is the safe reading.
        world.setdefault(name, []).extend(moved(parts, pose))
        if len(parts) == 1 and message.pose == _NO_POSE:
            pose = pose @ parts[0].pose  # as in MoveIt, a lone shape lends the object its frame
        frames.fixed.setdefault(name, pose)
        for subframe, offset in paired(message, "subframe_names", "subframe_poses", place):
            frames.fixed[f"{name}/{subframe}"] = pose @ offset.matrix()
    return {name: Body(name, tuple(parts)) for name, parts in world.items()}


def attach(state: messages.RobotState, objects: Objects, frames: Frames, meshes: Meshes, where: str) -> None:
    """Apply a robot state's attached objects. One that is held leaves the world; one let go returns to it."""
    for index, message in enumerate(state.attached_collision_objects):
        place, name = f"{where}.attached_collision_objects[{index}]", message.object.id
        if message.object.operation == "move":
            raise InputError("'move' is not supported for a held object", place=f"{place}.object.operation")
        if message.object.operation == "remove":
            for held in list(objects.held.values()):
                if name in ("", held.name) and message.link_name in ("", held.link):
                    objects.world[held.name] = Body(held.name, moved(held.shapes, frames.links[held.link]))
                    del objects.held[held.name]
        else:
            objects.held[name] = _held(message, objects, frames, meshes, place)
            objects.world.pop(name, None)


def _held(
    message: messages.AttachedCollisionObject, objects: Objects, frames: Frames, meshes: Meshes, place: str
) -> HeldObject:
    item, link, links = message.object, message.link_name, frames.robot.links
    if link not in links:
        raise InputError(unknown_name("link", link, links), place=f"{place}.link_name")
    warn_unknown("touch_links", set(message.touch_links) - links.keys() - objects.world.keys())
    touch_links = frozenset(message.touch_links)
    world_in_link = np.linalg.inv(frames.links[link]).astype(np.float64)
    parts = moved(_own_shapes(item, frames, meshes, f"{place}.object"), item.pose.matrix())
    earlier = objects.held.get(item.id)
    if not parts and item.id in objects.world:
        parts = moved(objects.world[item.id].shapes, world_in_link)
    elif not parts and earlier is not None and earlier.link == link:
        parts = earlier.shapes
    elif not parts:
        problem = f"has no shapes, and is an {unknown_name('world object', item.id, objects.world)}"
        raise InputError(problem, place=f"{place}.object")
    else:
        if item.header.frame_id.lstrip("/") not in ("", link):
            parts = moved(parts, world_in_link @ frames.pose(item.header, f"{place}.object"))
        if item.operation == "append" and earlier is not None and earlier.link == link:
            parts, touch_links = earlier.shapes + parts, earlier.touch_links | touch_links
    return HeldObject(item.id, link, parts, touch_links)
