"""MoveIt's shapes from the plugin's flat arrays, and the meshes and voxels that they name by key."""

import math
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from manipulator_sampler import shapes
from manipulator_sampler.formats import messages, octomap
from manipulator_sampler.formats.meshes import MAX_COORDINATE, MAX_TRIANGLES
from manipulator_sampler.formats.service_objects import flat_mesh, require_at_most
from manipulator_sampler.problem import Cloud
from manipulator_sampler.shapes import Body, Kind, Mesh, Shape
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError

SPHERE, CYLINDER, CONE, BOX, PLANE, MESH, VOXELS = range(1, 8)  # as in ArmBodies
MAX_KEPT_BYTES = 128 * 2**20  # beyond what the current request needs
PLANE_SIDE = 100.0  # m of a plane that count, round the robot's root
CONE_SIDES = 64

Voxels = list[tuple[Floats, float]]  # for each size of cube, the centres (n, 3) and half the side [m]


class Geometries:
    """Meshes and voxels by key. Those that were named longest ago make room."""

    def __init__(self) -> None:
        self._kept: OrderedDict[int, tuple[Mesh | Voxels, int]] = OrderedDict()  # each with its bytes
        self._bytes = 0

    def update(self, sent: Iterable[Any], named_in: Sequence[Any]) -> list[int]:
        """Keep ArmGeometry messages. Return the keys that these ArmBodies name and that are still missing."""
        for message in sent:
            if message.key not in self._kept:
                size = 8 * (len(message.values) + len(message.triangles)) + 1024
                self._kept[message.key] = _geometry(message), size
                self._bytes += size
        needed = {key for bodies in named_in for key in bodies.keys} - {0}
        for key in needed & self._kept.keys():
            self._kept.move_to_end(key)
        while self._bytes > MAX_KEPT_BYTES and next(iter(self._kept)) not in needed:
            self._bytes -= self._kept.popitem(last=False)[1][1]
        return sorted(needed - self._kept.keys())

    def get(self, key: int) -> Mesh | Voxels | None:
        """Return what has a key."""
        return self._kept[key][0] if key in self._kept else None


def rows(values: Any, count: int, shape: tuple[int, ...], place: str, finite: bool = True) -> Floats:
    """Return a flat array as (count, *shape)."""
    table = np.array(values, dtype=np.float64)
    if table.size != count * math.prod(shape):
        raise InputError(f"has {table.size} values; expected {count * math.prod(shape)}", place=place)
    if finite and not np.abs(table).max(initial=0.0) <= MAX_COORDINATE:
        raise InputError(f"expected finite numbers of at most {MAX_COORDINATE:g}", place=place)
    return table.reshape(count, *shape)


def read_bodies(
    message: Any, geometries: Geometries, place: str, root_pose: Floats | None = None
) -> tuple[tuple[Body, ...], tuple[Cloud, ...]]:
    """Return ArmBodies. Planes and voxels can only be in the world, where the robot has a `root_pose`."""
    names, count = message.names, len(message.kinds)
    require_at_most(max(len(names), count), messages.MAX_OBJECTS, "shapes", place)
    if {len(message.owners), len(message.keys)} != {count} or max(message.owners, default=-1) >= len(names):
        raise InputError("each shape needs a key, and an owner that is among the names", place=place)
    sizes = rows(message.sizes, count, (4,), f"{place}.sizes").tolist()
    poses = rows(message.poses, count, (4, 4), f"{place}.poses")
    meshes = (content for content in map(geometries.get, message.keys) if isinstance(content, Mesh))
    require_at_most(sum(len(mesh.faces) for mesh in meshes), MAX_TRIANGLES, "triangles", place)
    parts: list[list[Shape]] = [[] for _ in names]
    clouds: list[Cloud] = []
    for owner, kind, size, pose, key in zip(
        message.owners, message.kinds, sizes, poses, message.keys, strict=True
    ):
        content = geometries.get(key)
        if kind == MESH and isinstance(content, Mesh):
            parts[owner].append(Shape(Kind.MESH, np.zeros(3), pose, content))
        elif kind == MESH and content == []:
            continue  # it has no triangles
        elif kind == VOXELS and isinstance(content, list) and root_pose is not None:
            clouds += [Cloud(names[owner], centres, half, True, pose) for centres, half in content]
        elif kind == PLANE and any(size[:3]) and root_pose is not None:
            parts[owner].append(_plane(size, pose, root_pose))
        elif kind in (SPHERE, CYLINDER, CONE, BOX) and min(size) >= 0:
            parts[owner].append(_solid(kind, size, pose))
        else:
            raise InputError(
                f"{names[owner]!r} cannot have a shape of kind {kind} and size {size}", place=place
            )
    # A link or a held object keeps its place in the list even without a shape.
    bodies = (
        Body(name, tuple(own)) for name, own in zip(names, parts, strict=True) if own or root_pose is None
    )
    return tuple(bodies), tuple(clouds)


def _geometry(message: Any) -> Mesh | Voxels:
    if message.triangles:
        return flat_mesh(message.values, message.triangles)
    require_at_most(len(message.values) // 4, octomap.MAX_CELLS, "occupied cells", "octomap")
    cubes = rows(message.values, len(message.values) // 4, (4,), "octomap")
    return [(cubes[cubes[:, 3] == side, :3], side / 2) for side in np.unique(cubes[:, 3]).tolist()]


def _solid(kind: int, size: list[float], pose: Floats) -> Shape:
    if kind == BOX:
        return shapes.box(size[:3], pose)
    if kind == SPHERE:
        return shapes.sphere(size[0], pose)
    return (shapes.cylinder if kind == CYLINDER else _cone)(size[0], size[1], pose)


def _cone(radius: float, length: float, pose: Floats) -> Shape:
    """Return the pyramid that just holds a cone, whose tip is at z = length / 2."""
    corners = np.arange(CONE_SIDES)
    rim = np.exp(1j * math.tau * corners / CONE_SIDES) * radius / math.cos(math.pi / CONE_SIDES)
    base = np.column_stack([rim.real, rim.imag, np.full(CONE_SIDES, -length / 2)])
    after, tip = (corners + 1) % CONE_SIDES, np.full(CONE_SIDES, CONE_SIDES)
    faces = np.vstack([np.column_stack([corners, after, tip]), np.column_stack([after, corners, tip + 1])])
    return shapes.mesh(np.vstack([base, [0, 0, length / 2], [0, 0, -length / 2]]), faces, pose)


def _plane(coefficients: list[float], pose: Floats, root_pose: Floats) -> Shape:
    """Return a sheet of the plane a x + b y + c z + d = 0, centred where it comes nearest to the root."""
    *normal, offset = np.divide(coefficients, math.hypot(*coefficients[:3]))
    root = np.linalg.solve(pose, root_pose[:, 3])[:3]
    sheet = np.eye(4)
    sheet[:3, :2], sheet[:3, 2] = np.linalg.svd([normal])[2][1:].T, normal
    sheet[:3, 0] = np.cross(sheet[:3, 1], normal)
    sheet[:3, 3] = root - (root @ normal + offset) * np.array(normal)
    return shapes.box((PLANE_SIDE, PLANE_SIDE, 0.0), pose @ sheet)
