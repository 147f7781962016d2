"""The ArmObjects of a request. Their types are right already, so this checks only their values.

Validating each as a model, as a file needs, takes ten times as long as the plan.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from manipulator_sampler.formats import messages
from manipulator_sampler.formats.frames import Frames
from manipulator_sampler.formats.meshes import MAX_COORDINATE, MAX_TRIANGLES, checked_mesh
from manipulator_sampler.formats.notices import warn_unknown
from manipulator_sampler.formats.objects import Objects, moved, primitive
from manipulator_sampler.problem import HeldObject
from manipulator_sampler.shapes import Body, Kind, Mesh, Shape
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.ros.geometry import pose_matrix

_PRIMITIVES = {1: "box", 2: "sphere", 3: "cylinder", 4: "cone", 5: "prism"}
_UNMOVED = [0.0] * 6  # a pose's position, and the vector part of its quaternion


def require_at_most(count: int, limit: int, what: str, place: str) -> None:
    """Refuse a message's field that has more than `limit` of something."""
    if count > limit:
        raise InputError(f"has {count:,} {what}, more than the limit of {limit:,}", place=place)


def flat_mesh(vertices: Any, triangles: Any) -> Mesh:
    """Return the mesh in two flat arrays: x, y, z of each vertex, and three indices for each triangle."""
    for name, values in (("vertices", vertices), ("triangles", triangles)):
        if len(values) % 3:
            raise InputError(f"has {len(values)} values; expected three for each", place=f"mesh_{name}")
    return checked_mesh(np.reshape(vertices, (-1, 3)), np.reshape(triangles, (-1, 3)))


def add_objects(items: Sequence[Any], objects: Objects, frames: Frames) -> None:
    """Put a request's objects into `objects`, in place of those of the same names, and into `frames`."""
    require_at_most(len(items), messages.MAX_OBJECTS, "objects", "objects")
    require_at_most(
        sum(len(item.primitives) for item in items), messages.MAX_OBJECTS, "primitives", "objects"
    )
    require_at_most(
        sum(len(item.mesh_triangles) for item in items) // 3, MAX_TRIANGLES, "triangles", "objects"
    )
    for item in items:
        objects.world.pop(item.id, None)
        objects.held.pop(item.id, None)
    for index, item in enumerate(items):
        try:
            _add(item, objects, frames)
        except InputError as error:
            place = f"objects[{index}].{error.place.removeprefix('.header.')}"
            raise InputError(error.problem, place=place.rstrip(".")) from None
    touched = {name for thing in objects.held.values() for name in thing.touch_links}
    warn_unknown("touch_links", touched - frames.robot.links.keys() - objects.world.keys())


def _add(item: Any, objects: Objects, frames: Frames) -> None:
    name, link, links = item.id, item.held_by, frames.robot.links
    if not name or name in links:
        raise InputError(f"needs a name that no link has, got {name!r}", place="id")
    if link and link not in links:
        raise InputError(unknown_name("link", link, links), place="held_by")
    parts, own_pose = _shapes(item), _pose(item.pose, "pose")
    frame = frames.pose(messages.Header(frame_id=item.frame_id), "") if item.frame_id else None
    if link:
        # An exact pose in the link lets the planner reuse the model that it built for this grip.
        in_link = item.frame_id.lstrip("/") in ("", link)
        frame = frames.links[link] if frame is None else frame
        to_link = np.eye(4) if in_link else np.linalg.inv(frames.links[link]) @ frame
    # As in MoveIt, a lone shape lends the object its frame.
    origin = own_pose if own_pose is not None else parts[0].pose if len(parts) == 1 else np.eye(4)
    frames.fixed.setdefault(name, origin if frame is None else frame @ origin)
    parts = parts if own_pose is None else moved(parts, own_pose)
    # Of two objects with one name, both count.
    if link:
        earlier = objects.held.get(name, HeldObject(name, link, ()))
        if earlier.link != link:
            raise InputError(f"{name!r} is held by {earlier.link!r} already", place="held_by")
        touch_links = earlier.touch_links.union(item.touch_links)
        objects.held[name] = HeldObject(name, link, earlier.shapes + moved(parts, to_link), touch_links)
    else:
        parts = parts if frame is None else moved(parts, frame)
        objects.world[name] = Body(
            name, objects.world[name].shapes + parts if name in objects.world else parts
        )


def _shapes(item: Any) -> tuple[Shape, ...]:
    """Return an object's shapes in its own frame."""
    solids, poses = item.primitives, item.primitive_poses
    if poses and len(poses) != len(solids):
        problem = (
            f"primitives has {len(solids)} entries and primitive_poses has {len(poses)}; they must match"
        )
        raise InputError(problem)
    parts = []
    for index, solid in enumerate(solids):
        at = _pose(poses[index], f"primitive_poses[{index}]") if poses else None
        kind, sizes = _PRIMITIVES.get(solid.type, str(solid.type)), list(solid.dimensions)
        try:
            if not all(0 <= size <= MAX_COORDINATE for size in sizes):
                raise InputError(f"expected dimensions from 0 to {MAX_COORDINATE:g} m, got {sizes}")
            parts.append(primitive(kind, sizes, np.eye(4) if at is None else at))
        except InputError as error:
            raise InputError(error.problem, place=f"primitives[{index}]") from None
    if item.mesh_vertices or item.mesh_triangles:
        parts.append(
            Shape(Kind.MESH, np.zeros(3), np.eye(4), flat_mesh(item.mesh_vertices, item.mesh_triangles))
        )
    if not parts:
        raise InputError(f"{item.id!r} has no primitives or mesh")
    return tuple(parts)


def _pose(pose: Any, place: str) -> Floats | None:
    """Return a pose (4, 4), or None if it moves nothing. As in MoveIt, a zero quaternion turns nothing."""
    position, turn = pose.position, pose.orientation
    values = [position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w]
    if not math.hypot(*values) <= MAX_COORDINATE:
        raise InputError(f"expected finite numbers of at most {MAX_COORDINATE:g}, got {values}", place=place)
    if values[:6] == _UNMOVED:
        return None
    return pose_matrix(values[:3], values[3:] if math.hypot(*values[3:6]) > 1e-12 else (0.0, 0.0, 0.0, 1.0))
