"""Random furniture, sized for the default arm at the origin, and the places in it where a hand may go.

Lengths are in m. Each piece has its own frame: x leads away from the arm, and the front is at x = 0.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from manipulator_sampler.shapes import Shape, box, cylinder
from priorplan_core.arrays import Floats

CUP_RADIUS = 0.035
CUP_HEIGHT = 0.10
BOARD = 0.02
BOARD_HEIGHTS = (0.15, 0.45, 0.75, 1.05)

Range = tuple[float, float]


class Bay(NamedTuple):
    """A box in which the grip may lie, in the furniture's frame."""

    x: Range
    y: Range
    z: Range
    from_above: bool = False  # else the hand is level, and comes from the front


class Furniture(NamedTuple):
    """A piece of furniture with all that stands on and round it."""

    pose: Floats  # (4, 4)
    shapes: Sequence[Shape]
    bays: Sequence[Bay]


def placed(x: float, y: float, z: float, yaw: float = 0.0, pitch: float = 0.0) -> Floats:
    """Return a pose (4, 4) turned about z, then about its own y [rad]."""
    sin, cos, down, level = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
    return np.array(
        [
            [cos * level, -sin, cos * down, x],
            [sin * level, cos, sin * down, y],
            [-down, 0, level, z],
            [0, 0, 0, 1],
        ]
    )


def bookshelf(random: Generator) -> Furniture:
    """The paper's task: a bookshelf that faces the arm, and three cuboids between them."""
    distance, bearing = random.uniform(0.55, 0.65), math.radians(random.uniform(-30, 30))
    top, outer = BOARD_HEIGHTS[-1] + BOARD / 2, (-0.4 - BOARD, 0.4 + BOARD)
    shapes = [_slab((0, 0.3), (-0.4, 0.4), (z - BOARD / 2, z + BOARD / 2)) for z in BOARD_HEIGHTS]
    shapes += [*_sides((0, 0.3), 0.8, (0, top), BOARD), _slab((0.3, 0.3 + BOARD), outer, (0, top))]
    for _ in range(3):
        away, angle, z, yaw = random.uniform((0.25, -math.pi / 2, 0.1, 0), (0.55, math.pi / 2, 1.0, math.pi))
        at = placed(away * math.cos(angle) - distance, away * math.sin(angle), z, yaw)
        shapes.append(box(random.uniform(0.05, 0.25, 3), at))
    cup_heights = [z + BOARD / 2 + 0.01 + CUP_HEIGHT / 2 for z in BOARD_HEIGHTS[:-1]]
    bays = [Bay((0.05, 0.15), (CUP_RADIUS - 0.4, 0.4 - CUP_RADIUS), (z, z)) for z in cup_heights]
    return Furniture(placed(0, 0, 0, bearing) @ placed(distance, 0, 0), shapes, bays)


def shelf(random: Generator) -> Furniture:
    """Shelves of any spacing, with or without sides and a divider, and with things on them."""
    width, depth, pitch, board = random.uniform((0.6, 0.3, 0.22, 0.015), (1.3, 0.9, 0.4, 0.05))
    heights = np.arange(random.uniform(-0.45, 0.25), random.uniform(0.7, 1.2), pitch).tolist()
    across, whole = (-width / 2, width / 2), (heights[0] - board, heights[-1])
    shapes = [_slab((0, depth), across, (z - board, z)) for z in heights]
    shapes += _sides((0, depth if random.random() < 0.6 else board), width, whole, board)
    if random.random() < 0.4:
        y = random.uniform(-0.2, 0.2)
        shapes.append(_slab((0, depth), (y, y + board), whole))
    inside = (0.08 - width / 2, width / 2 - 0.08)
    bays = [Bay((0, 0.3), inside, (z + 0.05, z + pitch / 2)) for z in heights[:-1]]
    for z in random.choice(heights[:-1], random.integers(9)):
        shapes.append(_thing(random, (0.05, depth), inside, z, 0.6 * pitch))
    return Furniture(_standing(random, 0.35, 0.75), shapes, bays)


def table(random: Generator) -> Furniture:
    """A cluttered table, with room under it."""
    width, depth, height, board = random.uniform((0.8, 0.5, -0.05, 0.02), (2.0, 1.2, 0.45, 0.05))
    across, near = (-width / 2, width / 2), (max(-width / 2, -0.7), min(width / 2, 0.7))
    shapes = [_slab((0, depth), across, (height - board, height))]
    shapes += _sides((0.05, 0.1), width - 0.2, (height - 0.75, height - board), 0.05)
    shapes += [_thing(random, (0.1, 0.7), near, height, 0.45) for _ in range(random.integers(4, 11))]
    on_top = Bay((0.1, 0.55), near, (height + 0.05, height + 0.18))
    under = Bay((0.05, 0.45), near, (height - 0.3, height - 0.1))
    bays = [on_top, on_top, on_top._replace(from_above=True), under]
    return Furniture(_standing(random, 0.25, 0.6), shapes, bays)


def open_box(random: Generator) -> Furniture:
    """A box that is open at the top, and may have a raised lid."""
    width, depth, height, wall = random.uniform((0.35, 0.35, 0.25, 0.01), (0.8, 0.8, 0.75, 0.04))
    rim = random.uniform(0.0, 0.45)
    floor, across = rim - height, (-width / 2, width / 2)
    shapes = [
        _slab((0, depth), across, (floor - wall, floor)),
        *_sides((0, depth), width, (floor, rim), wall),
    ]
    shapes += [_slab((-wall, 0), across, (floor, rim - random.uniform(0, 0.15)))]
    shapes += [_slab((depth, depth + wall), across, (floor, rim))]
    if random.random() < 0.6:
        hinge = placed(depth, 0, rim, 0, random.uniform(0.6, 1.6))
        shapes.append(box((depth, width, wall), hinge @ placed(-depth / 2, 0, 0)))
    x, y = (0.08, depth - 0.08), (0.08 - width / 2, width / 2 - 0.08)
    shapes += [_thing(random, x, y, floor, 0.15) for _ in range(random.integers(3))]
    return Furniture(_standing(random, 0.2, 0.45), shapes, [Bay(x, y, (floor + 0.05, rim - 0.15), True)])


def cage(random: Generator) -> Furniture:
    """A box that is open at the front, behind bars."""
    width, depth, height, wall = random.uniform((0.5, 0.45, 0.5, 0.015), (0.9, 0.8, 0.85, 0.05))
    floor, across = random.uniform(-0.05, 0.35), (-width / 2, width / 2)
    roof = floor + height
    shapes = [_slab((0, depth), across, z) for z in ((floor - wall, floor), (roof, roof + wall))]
    shapes += [
        *_sides((0, depth), width, (floor, roof), wall),
        _slab((depth, depth + wall), across, (floor, roof)),
    ]
    gap = random.uniform(0.24, 0.42)
    for z in np.arange(floor + random.uniform(0, gap), roof, gap):
        shapes.append(_slab((0, wall), across, (z - wall, z)))
    if random.random() < 0.2:
        y = random.uniform(*across)
        shapes.append(_slab((0, wall), (y, y + wall), (floor, roof)))
    bay = Bay(
        (0.2, min(depth - 0.1, 0.5)), (0.15 - width / 2, width / 2 - 0.15), (floor + 0.05, floor + 0.25)
    )
    return Furniture(_standing(random, 0.3, 0.6), shapes, [bay])


def clutter(random: Generator) -> Furniture:
    """Boxes in mid-air all round the arm. It has no bays, so it suits an arm of any build."""
    shapes = []
    for _ in range(random.integers(6, 16)):
        away, bearing, z, yaw, pitch = random.uniform(
            (0.35, -math.pi, -0.1, 0, 0), (0.85, math.pi, 1.1, 3, 3)
        )
        at = placed(away * math.cos(bearing), away * math.sin(bearing), z, yaw, pitch)
        shapes.append(box(random.uniform(0.03, 0.4, 3), at))
    return Furniture(np.eye(4), shapes, [])


KINDS: dict[str, Callable[[Generator], Furniture]] = {
    "bookshelf": bookshelf,
    "shelf": shelf,
    "table": table,
    "box": open_box,
    "cage": cage,
    "clutter": clutter,
}


def _slab(x: Range, y: Range, z: Range) -> Shape:
    return box((x[1] - x[0], y[1] - y[0], z[1] - z[0]), placed(sum(x) / 2, sum(y) / 2, sum(z) / 2))


def _sides(x: Range, width: float, z: Range, thickness: float) -> list[Shape]:
    return [_slab(x, (y, y + thickness), z) for y in (width / 2, -width / 2 - thickness)]


def _thing(random: Generator, x: Range, y: Range, floor: float, tallest: float) -> Shape:
    """Return a can or a carton that stands on a floor."""
    height, long, short, yaw = random.uniform((0.3 * tallest, 0.05, 0.02, 0), (tallest, 0.25, 0.1, math.pi))
    at = placed(random.uniform(*x), random.uniform(*y), floor + height / 2, yaw)
    return cylinder(short / 2, height, at) if random.random() < 0.5 else box((long, short, height), at)


def _standing(random: Generator, nearest: float, furthest: float) -> Floats:
    """Return a pose at any bearing that the arm can turn to, roughly facing it."""
    bearing, away, aside, yaw = random.uniform((-1.7, nearest, -0.2, -0.2), (1.7, furthest, 0.2, 0.2))
    return np.asarray(placed(0, 0, 0, bearing) @ placed(away, aside, 0, yaw))
