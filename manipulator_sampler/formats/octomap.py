"""The occupied cells of an OctoMap message."""

import struct
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np

from manipulator_sampler.formats import messages
from manipulator_sampler.problem import Cloud
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError

NAME = "<octomap>"  # what a collision matrix calls it
MAX_BYTES = 8 * 2**20
MAX_CELLS = 1_000_000

_ROOT_WIDTH = 2**16  # in the finest cells; the root is centred on the origin
_OCCUPIED, _DIVIDED = 2, 3  # two of the binary form's two-bit codes; the others are free and unknown
_NODE = struct.Struct("<fB")  # the full form: log-odds, then a bit for each child

Cell = tuple[int, int, int, int]  # its lowest corner and its width, in the finest cells


def read_octomap(message: messages.Octomap, pose: Floats, place: str) -> list[Cloud]:
    """Return a cloud of cubes for each size of occupied cell; that of the finest may be empty.

    As in MoveIt, unknown space is free.
    """
    if not message.data:
        return []
    if message.id != "OcTree":
        raise InputError(f"the tree type {message.id!r} is not supported; use 'OcTree'", place=f"{place}.id")
    if message.resolution == 0:
        raise InputError("must be above 0 m", place=f"{place}.resolution")
    if len(message.data) > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES // 2**20} MB", place=f"{place}.data")
    try:
        found = (_binary_cells if message.binary else _full_cells)(message.data)
        cells = np.array(list(islice(found, MAX_CELLS + 1))).reshape(-1, 4)
    except (struct.error, ValueError):
        problem = f"is not a whole octree in the form that `binary: {str(message.binary).lower()}` announces"
        raise InputError(problem, place=f"{place}.data") from None
    if len(cells) > MAX_CELLS:
        raise InputError(f"more than the limit of {MAX_CELLS:,} occupied cells", place=f"{place}.data")
    widths, size = cells[:, 3], message.resolution
    centres = (cells[:, :3] + (widths[:, None] - _ROOT_WIDTH) / 2) * size
    return [
        Cloud(NAME, centres[widths == w], w * size / 2, True, pose) for w in sorted({1, *widths.tolist()})
    ]


def _child(cell: Cell, index: int) -> Cell:
    x, y, z, width = cell
    if width == 1:
        raise ValueError("deeper than the finest cell")
    half = width // 2
    return x + half * (index & 1), y + half * (index >> 1 & 1), z + half * (index >> 2), half


@cache
def _children_with(code: int, codes: int) -> tuple[int, ...]:
    """Return which of a node's eight two-bit codes are `code`, the last first."""
    return tuple(index for index in range(7, -1, -1) if codes >> 2 * index & 3 == code)


def _binary_cells(data: bytes) -> Iterator[Cell]:
    waiting: list[Cell] = [(0, 0, 0, _ROOT_WIDTH)]
    for (codes,) in struct.iter_unpack("<H", data):
        cell = _next(waiting)
        for index in _children_with(_OCCUPIED, codes):
            yield _child(cell, index)
        for index in _children_with(_DIVIDED, codes):
            waiting.append(_child(cell, index))
    if waiting:
        raise ValueError("cut short")


def _full_cells(data: bytes) -> Iterator[Cell]:
    waiting: list[Cell] = [(0, 0, 0, _ROOT_WIDTH)]
    for log_odds, children in _NODE.iter_unpack(data):
        cell = _next(waiting)
        if children:
            waiting += [_child(cell, index) for index in range(7, -1, -1) if children >> index & 1]
        elif not log_odds < 0:  # NaN is not free
            yield cell
    if waiting:
        raise ValueError("cut short")


def _next(waiting: list[Cell]) -> Cell:
    if not waiting:
        raise ValueError("data after the last node")
    return waiting.pop()
