"""Obstacle points, kept after they leave the field of view."""

import math

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import kernel, subkernel
from usv_dwa.dwa.geometry import into_frame, norm, on_segment
from usv_dwa.dwa.state import MAX_POINTS, Cloud, Helm, Memory, Motion

CELLS_PER_MARGIN = 2.0


@subkernel
def _claim(memory: Memory, x: float, y: float, cell: float, kind: int) -> bool:
    """Mark the cell of a point as taken for one of four kinds of point, and tell whether it was free."""
    column, row = math.floor(x / cell) & 0x3FFFFFFF, math.floor(y / cell) & 0x3FFFFFFF
    key, last = ((column << 30 | row) << 2 | kind) + 1, len(memory.cells) - 1
    slot = (column * 73856093 + row * 19349663 >> 4) & last
    while memory.cells[slot] != 0:
        if memory.cells[slot] == key:
            return False
        slot = (slot + 1) & last
    memory.cells[slot] = key
    return True


@subkernel
def _add(memory: Memory, x: float, y: float, cell: float, charted: bool, doubt: float) -> None:
    if _claim(memory, x, y, cell, 2 * charted):
        k = memory.count
        memory.x[k], memory.y[k], memory.charted[k], memory.doubt[k] = x, y, charted, doubt
        memory.coarse[k] = _claim(memory, x, y, 2 * cell, 2 * charted + 1)
        memory.count += 1


@subkernel
def _erase_doubted(memory: Memory, cell: float) -> None:
    for slot in range(len(memory.cells)):
        memory.cells[slot] = 0
    count, memory.count = memory.count, 0
    for k in range(count):
        if memory.doubt[k] < 1 and memory.count < MAX_POINTS - 1:
            _add(memory, memory.x[k], memory.y[k], cell, memory.charted[k] > 0, np.float64(memory.doubt[k]))


@subkernel
def remember(helm: Helm, now: Motion, points: Floats, charted: bool) -> None:
    """Add (n, 2) points in the world. Those that are not finite are no returns, and are skipped.

    A full memory drops the points that are farther away than the average one.
    """
    memory, cell = helm.memory, helm.tuning.margin / CELLS_PER_MARGIN
    for k in range(len(points)):
        if math.isfinite(points[k, 0] + points[k, 1]):
            if memory.count == MAX_POINTS:
                total = 0.0
                for old in range(MAX_POINTS):
                    total += norm(memory.x[old] - now.x, memory.y[old] - now.y)
                for old in range(MAX_POINTS):
                    memory.doubt[old] += (
                        norm(memory.x[old] - now.x, memory.y[old] - now.y) >= total / MAX_POINTS
                    )
                _erase_doubted(memory, cell)
            before = memory.count
            _add(memory, points[k, 0], points[k, 1], cell, charted, 0.0)
            memory.added += memory.count - before


@kernel
def revise(helm: Helm, now: Motion, points: Floats, charted: bool, erase: bool) -> None:
    """Between cycles: `erase` the points whose doubt has reached 1, then remember these."""
    if erase:
        _erase_doubted(helm.memory, helm.tuning.margin / CELLS_PER_MARGIN)
    remember(helm, now, points, charted)


@subkernel
def recall(memory: Memory, now: Motion, radius: float, every: bool, cloud: Cloud) -> None:
    """Fill `cloud` with the points within `radius`, in the boat's frame: `every` one, or the coarse ones."""
    cos, sin, count = math.cos(now.yaw), math.sin(now.yaw), 0
    for k in range(memory.count):
        dx, dy = memory.x[k] - now.x, memory.y[k] - now.y
        if dx * dx + dy * dy < radius * radius and (every or memory.coarse[k]):
            cloud.x[count], cloud.y[count] = into_frame(dx, dy, cos, sin)
            count += 1
    cloud.count = count


@subkernel
def obstructs(memory: Memory, ax: float, ay: float, bx: float, by: float, radius: float) -> bool:
    """Tell whether any point lies within `radius` of the segment from a to b."""
    hits = 0
    for k in range(memory.count):
        hits += on_segment(memory.x[k] - ax, memory.y[k] - ay, bx - ax, by - ay)[1] < radius * radius
    return hits > 0
