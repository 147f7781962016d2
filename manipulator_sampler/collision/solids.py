"""A shape prepared for the kernels: its convex pieces and its cover of balls. Both are cached per user."""

import hashlib
import itertools
from typing import Any, NamedTuple

import numpy as np

from manipulator_sampler.collision.store import Entry
from manipulator_sampler.collision.tables import BOX, CYLINDER, HULL, Piece, Solid
from manipulator_sampler.native.lanes import WIDTH
from manipulator_sampler.native.structs import Table
from manipulator_sampler.shapes import Kind, Shape
from priorplan_core.arrays import Floats, Ints

CONVEX_WITHIN = 0.0003  # m: a mesh with no deeper dent is taken for its hull
HULL_FROM = 64  # triangles; a smaller piece just lists its corners
CYLINDER_SIDES = 32
COARSE_CORNERS = 128  # at most, for the hull of a finely divided piece
MOST_SPREAD = 1.2


class Geometry(NamedTuple):
    """A shape in its own frame."""

    key: str
    solid: Solid
    balls: Floats  # (n, 5) m: centre, radius, overhang
    corners: Floats  # (m, 3) m; their hull, with `rounding` added, contains the shape
    rounding: float


def shape_key(shape: Shape) -> str:
    """Return a digest of a shape without its pose."""
    digest = hashlib.sha256(bytes([shape.kind]))
    for array in shape.mesh or [shape.half_size]:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:24]


def prepare(shape: Shape, overhang: float) -> Geometry:
    """Return a shape's geometry, with balls that stand out by about `overhang` [m]."""
    key = shape_key(shape)
    entry = Entry(__name__, (key, overhang))
    if (arrays := entry.load()) is None:
        entry.save(arrays := _fitted(shape, overhang))
    rounding = float(shape.half_size[0]) if shape.kind == Kind.SPHERE else 0.0
    return Geometry(key, _solid(shape, arrays, rounding), arrays["balls"], arrays["corners"], rounding)


def _solid(shape: Shape, arrays: dict[str, Any], rounding: float) -> Solid:
    pieces: Table[Piece] = Table(Piece, len(arrays["spans"]))
    rows = pieces.array
    rows["kind"] = {Kind.MESH: HULL, Kind.CYLINDER: CYLINDER}.get(shape.kind, BOX)
    rows["size"] = tuple(shape.half_size - rounding)
    rows["vertices"]["first"], rows["vertices"]["stop"] = arrays["spans"].T
    rows["halves"], rows["extent"] = arrays["halves"], arrays["extents"]
    x, y, z = (Table.of(float, axis) for axis in np.pad(arrays["vertices"], ((0, WIDTH), (0, 0))).T)
    return Solid(pieces=pieces, x=x, y=y, z=z, triangles=arrays["triangles"], rounding=rounding)


def outline(kind: Kind, half_size: Floats) -> Floats:
    """Return points (n, 3) whose hull just contains a box or a cylinder."""
    if kind == Kind.BOX:
        return np.array(list(itertools.product(*((-half, half) for half in half_size))))
    turn = np.exp(2j * np.pi * np.arange(CYLINDER_SIDES) / CYLINDER_SIDES) / np.cos(np.pi / CYLINDER_SIDES)
    return np.array([half_size * [side.real, side.imag, z] for side in turn for z in (-1, 1)])


def _fitted(shape: Shape, overhang: float) -> dict[str, Any]:
    from manipulator_sampler.collision.cover import fit_balls

    if shape.kind == Kind.SPHERE:
        ball = np.array([[0, 0, 0, shape.half_size[0], 0]])
        return _one_piece(np.zeros((1, 3)), 2 * float(shape.half_size[0])) | {"balls": ball}
    if shape.mesh is None:
        corners = outline(shape.kind, shape.half_size)
        triangles = corners[_hull(corners).simplices]
    else:
        triangles = shape.mesh.vertices[shape.mesh.faces]
        corners = _hull_corners(triangles.reshape(-1, 3))
    extent = float(np.linalg.norm(np.ptp(corners, axis=0)))
    arrays = _one_piece(corners, extent)
    if shape.mesh is not None and not _is_convex(triangles, corners):
        arrays |= _piece_tree(triangles)
    return arrays | {"balls": fit_balls(triangles, min(overhang, 0.15 * extent))}


def _one_piece(corners: Floats, extent: float) -> dict[str, Any]:
    piece = {"spans": np.array([[0, len(corners)]]), "halves": np.array([0]), "extents": np.array([extent])}
    return piece | {"corners": corners, "vertices": corners, "triangles": 0}


def _hull(points: Floats) -> Any:
    from scipy.spatial import ConvexHull

    return ConvexHull(points, qhull_options="QJ")  # joggled, so that flat sets have a hull too


def _hull_corners(points: Floats) -> Floats:
    distinct = np.unique(points, axis=0)
    return distinct if len(distinct) <= 2 * WIDTH else np.asarray(distinct[_hull(distinct).vertices])


def _coarse_hull(corners: Floats) -> Floats:
    """Return fewer points whose hull holds the corners (n, 3): the outermost, spread until it does."""
    if len(corners) <= 2 * COARSE_CORNERS:
        return corners
    centre = corners.mean(axis=0)
    directions = np.random.default_rng(0).normal(size=(3, COARSE_CORNERS))
    rounded = np.linalg.svd(corners - centre, full_matrices=False)[0]  # stretched until it is as wide as long
    outermost = corners[np.unique((rounded @ directions).argmax(axis=0))] - centre
    if len(outermost) < WIDTH:
        return corners
    planes = _hull(outermost).equations
    depths = -planes[:, 3] - 1e-7  # the joggle is far smaller
    if depths.min() <= 0:
        return corners
    spread = float(((corners - centre) @ planes[:, :3].T / depths).max())
    return centre + outermost * spread if spread < MOST_SPREAD else corners


def _is_convex(triangles: Floats, corners: Floats) -> bool:
    """Tell whether the triangles lie on their hull and cover it; an open bowl does only the first."""
    from scipy.spatial import KDTree

    if len(corners) < 4:
        return True
    hull = _hull(corners)
    sides = triangles[:, 1:] - triangles[:, :1]
    area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2
    if abs(area - hull.area) > 0.01 * hull.area:
        return False
    planes, middles = hull.equations, triangles.mean(axis=1)
    # Most lie on the nearest facet, which spares a fine mesh from trying every triangle on every plane.
    nearest = planes[KDTree(corners[hull.simplices].mean(axis=1)).query(middles)[1]]
    doubtful = middles[(middles * nearest[:, :3]).sum(axis=1) + nearest[:, 3] <= -CONVEX_WITHIN]
    return all((planes[:, :3] @ middle + planes[:, 3]).max() > -CONVEX_WITHIN for middle in doubtful)


def _piece_tree(triangles: Floats) -> dict[str, Any]:
    """Halve the triangles again and again across their longest side, down to single ones."""
    count = len(triangles)
    levels = [np.array([[0, count]])]
    extents = []
    while len(ranges := levels[-1]):
        node, member = _members(ranges)
        starts = np.searchsorted(node, np.arange(len(ranges)))
        low, high = triangles[member].min(axis=1), triangles[member].max(axis=1)
        extents.append(
            np.linalg.norm(np.maximum.reduceat(high, starts) - np.minimum.reduceat(low, starts), axis=1)
        )
        middle = low + high
        axis = (np.maximum.reduceat(middle, starts) - np.minimum.reduceat(middle, starts)).argmax(axis=1)
        triangles[member] = triangles[member[np.lexsort((middle[np.arange(len(node)), axis[node]], node))]]
        first, stop = ranges[ranges[:, 1] - ranges[:, 0] > 1].T
        levels.append(np.column_stack([first, (first + stop) // 2, (first + stop) // 2, stop]).reshape(-1, 2))

    ranges = np.concatenate(levels)
    sizes = ranges[:, 1] - ranges[:, 0]
    halves = np.where(sizes > 1, 2 * np.cumsum(sizes > 1) - 1, 0)
    spans, vertices, stop = 3 * ranges, [triangles.reshape(-1, 3)], 3 * count
    hulls: dict[int, Floats] = {}
    for piece in np.flatnonzero(sizes >= HULL_FROM)[::-1]:
        parts = [hulls.get(half, vertices[0][slice(*spans[half])]) for half in halves[piece] + np.arange(2)]
        hulls[piece] = _hull_corners(np.concatenate(parts))
        vertices.append(_coarse_hull(hulls[piece]))
        spans[piece] = stop, stop + len(vertices[-1])
        stop += len(vertices[-1])
    tree = {"spans": spans, "halves": halves, "extents": np.concatenate(extents)}
    return tree | {"vertices": np.concatenate(vertices).astype(np.float32), "triangles": count}


def _members(ranges: Ints) -> tuple[Ints, Ints]:
    """Return, for every index in the ranges (n, 2), which range it is in and the index itself."""
    sizes = ranges[:, 1] - ranges[:, 0]
    node = np.repeat(np.arange(len(ranges)), sizes)
    return node, np.arange(len(node)) + (ranges[:, 0] - (np.cumsum(sizes) - sizes))[node]
