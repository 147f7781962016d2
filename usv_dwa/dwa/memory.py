"""Obstacle points, kept after they leave the field of view."""

import math

from priorplan_core.arrays import Floats
from priorplan_core.kernel import subkernel
from usv_dwa.dwa.geometry import into_frame, norm, on_segment
from usv_dwa.dwa.state import MAX_POINTS, Cloud, Helm, Memory, Motion

CELLS_PER_MARGIN = 2.0


@subkernel
def _claim(memory: Memory, x: float, y: float, cell: float, level: int) -> bool:
    """Mark the cell of a point as taken, and tell whether it was free."""
    column, row = math.floor(x / cell) & 0x3FFFFFFF, math.floor(y / cell) & 0x3FFFFFFF
    key, last = ((column << 30 | row) << 1 | level) + 1, len(memory.cells) - 1
    slot = (column * 73856093 + row * 19349663 >> 4) & last
    while memory.cells[slot] != 0:
        if memory.cells[slot] == key:
            return False
        slot = (slot + 1) & last
    memory.cells[slot] = key
    return True


@subkernel
def _add(memory: Memory, x: float, y: float, cell: float) -> None:
    if _claim(memory, x, y, cell, 0):
        memory.x[memory.count], memory.y[memory.count] = x, y
        memory.coarse[memory.count] = _claim(memory, x, y, 2 * cell, 1)
        memory.count += 1


@subkernel
def _forget_far_points(memory: Memory, now: Motion, cell: float) -> None:
    """Make room by dropping the points that are farther away than the average one."""
    count, total = memory.count, 0.0
    for k in range(count):
        total += norm(memory.x[k] - now.x, memory.y[k] - now.y)
    for slot in range(len(memory.cells)):
        memory.cells[slot] = 0
    memory.count = 0
    for k in range(count):
        if norm(memory.x[k] - now.x, memory.y[k] - now.y) < total / count and memory.count < MAX_POINTS - 1:
            _add(memory, memory.x[k], memory.y[k], cell)


@subkernel
def remember(helm: Helm, now: Motion, points: Floats) -> None:
    """Add (n, 2) points in the world. Those that are not finite are no returns, and are skipped."""
    memory, cell = helm.memory, helm.tuning.margin / CELLS_PER_MARGIN
    for k in range(len(points)):
        if math.isfinite(points[k, 0] + points[k, 1]):
            if memory.count == MAX_POINTS:
                _forget_far_points(memory, now, cell)
            before = memory.count
            _add(memory, points[k, 0], points[k, 1], cell)
            memory.added += memory.count - before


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
