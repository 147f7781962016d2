"""Collision shapes, for links, obstacles and held objects alike."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorplan_core.arrays import Floats, Ints


class Kind(IntEnum):
    """What a shape is."""

    BOX = 0
    CYLINDER = 1
    SPHERE = 2
    MESH = 3


class Mesh(NamedTuple):
    """Triangles, which need be neither convex nor closed."""

    vertices: Floats  # (n, 3) m
    faces: Ints  # (m, 3)

    def is_sound(self) -> bool:
        """Tell whether the vertices are finite and every face is three of them."""
        shaped = self.vertices.shape[1:] == self.faces.shape[1:] == (3,)
        named = (self.faces >= 0) & (self.faces < len(self.vertices))
        return bool(shaped and named.all() and np.isfinite(self.vertices).all())


class Shape(NamedTuple):
    """A primitive centred on its pose, with a cylinder's axis along z, or a mesh at its pose."""

    kind: Kind
    half_size: Floats  # (3,) m along x, y and z; zero for a mesh
    pose: Floats  # (4, 4) in its owner's frame
    mesh: Mesh | None = None


class Body(NamedTuple):
    """Named shapes that move as one: a link, in its own frame, or an obstacle, in the world's."""

    name: str
    shapes: tuple[Shape, ...]


def pose(position: ArrayLike = (0, 0, 0), orientation: ArrayLike = (0, 0, 0, 1)) -> Floats:
    """Return the pose (4, 4) of a position [m] and an xyzw quaternion of any length but zero."""
    quaternion = np.asarray(orientation, dtype=np.float64)
    x, y, z, w = quaternion / np.linalg.norm(quaternion)
    matrix = np.eye(4)
    matrix[:3, :3] = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrix[:3, 3] = position
    return matrix


def box(size: ArrayLike, at: Floats) -> Shape:
    """Return a box with these full side lengths (3,) [m]."""
    return Shape(Kind.BOX, np.asarray(size, dtype=np.float64) / 2, at)


def cylinder(radius: float, height: float, at: Floats) -> Shape:
    """Return a cylinder along z [m]."""
    return Shape(Kind.CYLINDER, np.array([radius, radius, height / 2], dtype=np.float64), at)


def sphere(radius: float, at: Floats) -> Shape:
    """Return a sphere [m]."""
    return Shape(Kind.SPHERE, np.full(3, float(radius)), at)


def mesh(vertices: ArrayLike, faces: ArrayLike, at: Floats) -> Shape:
    """Return a mesh of vertices (n, 3) [m] and triangles (m, 3)."""
    triangles = Mesh(np.asarray(vertices, dtype=np.float64), np.asarray(faces, dtype=np.int64))
    return Shape(Kind.MESH, np.zeros(3), at, triangles)
