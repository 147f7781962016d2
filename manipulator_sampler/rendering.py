"""A small depth-buffer renderer. Matplotlib sorts whole faces, which garbles links that overlap, and
OpenGL needs a screen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import trimesh
from PIL.ImageColor import getrgb

from manipulator_sampler.shapes import Kind, Shape
from priorplan_core.arrays import Floats, Ints

ROUND_SIDES = 40
LIGHT = np.array([-0.35, 0.75, 0.56])  # towards it: right, up and out of the picture
OUTLINE_STEP = 10  # pixels of depth between neighbours that make an outline


class Layer(NamedTuple):
    """Rendered surfaces. Row 0 is the lowest."""

    nearness: Floats  # (rows, columns) pixels towards the viewer; -inf where there is nothing
    colour: Floats  # (rows, columns, 3)


def triangles(parts: Sequence[Shape]) -> Floats:
    """Return the corners (n, 3, 3) of shapes' triangles, in their owner's frame."""
    found = [np.empty((0, 3, 3))]
    for shape in parts:
        if shape.mesh is not None:
            corners = shape.mesh.vertices[shape.mesh.faces]
        elif shape.kind == Kind.BOX:
            corners = trimesh.creation.box((2, 2, 2)).triangles * shape.half_size
        elif shape.kind == Kind.CYLINDER:
            corners = trimesh.creation.cylinder(1, 2, ROUND_SIDES).triangles * shape.half_size
        else:
            corners = trimesh.creation.icosphere(3).triangles * shape.half_size
        found.append(placed(corners, shape.pose))
    return np.concatenate(found)


def placed(points: Floats, pose: Floats) -> Floats:
    """Return points (..., 3) moved by a pose (4, 4)."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def render(surfaces: Sequence[tuple[Floats, str]], size: tuple[int, int]) -> Layer:
    """Light and outline triangles (n, 3, 3) with their colours. Corners are column, row and nearness."""
    corners = np.concatenate([np.empty((0, 3, 3)), *(corners for corners, _ in surfaces)])
    colours = np.reshape([getrgb(colour) for _, colour in surfaces], (-1, 3)) / 255
    colours = np.repeat(colours, [len(corners) for corners, _ in surfaces], axis=0)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.copysign(np.linalg.norm(normals, axis=1).clip(min=1e-12), normals[:, 2])[:, None]
    light = (normals @ LIGHT)[:, None]
    colours = (colours * (0.74 + 0.26 * light) + 0.2 * light.clip(min=0) ** 3).clip(0, 1)

    face, rows, columns = covered(corners, size)
    gradient = -normals[:, :2] / normals[:, 2:].clip(min=1e-6)
    at_origin = corners[:, 0, 2] - (gradient * corners[:, 0, :2]).sum(axis=1)
    near = at_origin[face] + gradient[face, 0] * columns + gradient[face, 1] * rows
    pixels, nearest = rows * size[1] + columns, np.full(size[0] * size[1], -np.inf)
    np.maximum.at(nearest, pixels, near)
    on_top, shown = near == nearest[pixels], np.full(len(nearest), -1)
    shown[pixels[on_top]] = face[on_top]
    nearness, colour = nearest.reshape(size), np.vstack([colours, np.ones(3)])[shown.reshape(size)]
    around = np.pad(nearness, 1, mode="edge")
    behind = np.minimum.reduce([around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]])
    colour[nearness > behind + OUTLINE_STEP] *= 0.65
    return Layer(nearness, colour)


def covered(corners: Floats, size: tuple[int, int]) -> tuple[Ints, Ints, Ints]:
    """Return the triangle, row and column (n,) of each pixel inside each triangle."""
    face, rows = _spans(corners[:, :, 1].min(axis=1), corners[:, :, 1].max(axis=1), size[0])
    starts, ends = corners[face], np.roll(corners, 1, axis=1)[face]
    rise = ends[:, :, 1] - starts[:, :, 1]
    along = np.divide(rows[:, None] - starts[:, :, 1], rise, out=np.full_like(rise, -1), where=rise != 0)
    crossings = starts[:, :, 0] + along * (ends[:, :, 0] - starts[:, :, 0])
    crossed = (along >= 0) & (along <= 1)
    left, right = crossings.min(1, where=crossed, initial=size[1]), crossings.max(1, where=crossed, initial=0)
    line, columns = _spans(left, right, size[1])
    return face[line], rows[line], columns


def _spans(low: Floats, high: Floats, limit: int) -> tuple[Ints, Ints]:
    """Return each whole number below `limit` in each interval: the interval's index, and the number."""
    first, stop = (np.ceil(ends).clip(0, limit).astype(np.int64) for ends in (low, high))
    counts = (stop - first).clip(min=0)
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) + (first - np.cumsum(counts) + counts)[index]
