"""Points, angles and polylines in the plane."""

import math

import numpy as np

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.state import MAX_VERTICES, Polyline

# A Python float would widen a whole vectorised loop to 64 bits.
single = np.float32


@inline
def clamp(value: float, low: float, high: float) -> float:
    """Return the nearest value from `low` to `high`."""
    return low if value < low else (high if value > high else value)


@inline
def norm(x: float, y: float) -> float:
    """Return a vector's length; several times faster than `math.hypot`."""
    return math.sqrt(x * x + y * y)


@inline
def wrapped(angle: float) -> float:
    """Return the same direction, from -pi to pi."""
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


@inline
def into_frame(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """Return a vector as seen in a frame whose x axis is (cos, sin)."""
    return x * cos + y * sin, y * cos - x * sin


@inline
def out_of_frame(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """Undo `into_frame`."""
    return x * cos - y * sin, y * cos + x * sin


@inline
def rough_angle(x: np.float32, y: np.float32) -> np.float32:
    """Return atan2(y, x) within 0.005 rad, in a form that vectorises."""
    ax, ay = abs(x), abs(y)
    ratio = (ay if ay < ax else ax) / ((ax if ay < ax else ay) + single(1e-20))
    angle = ratio * (single(math.pi / 4) + single(0.273) * (single(1) - ratio))
    angle = angle if ay <= ax else single(math.pi / 2) - angle
    angle = angle if x >= single(0) else single(math.pi) - angle
    return angle if y >= single(0) else -angle


@inline
def on_segment(x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """Return how far along (0 to 1) the segment from 0 to (dx, dy) is nearest (x, y), and the gap squared."""
    share = clamp((x * dx + y * dy) / (dx * dx + dy * dy + 1e-30), 0.0, 1.0)
    return share, (x - share * dx) ** 2 + (y - share * dy) ** 2


@subkernel
def append(line: Polyline, x: float, y: float) -> None:
    """Add a vertex; a full line moves its last one instead."""
    line.count = min(line.count + 1, MAX_VERTICES)
    line.x[line.count - 1], line.y[line.count - 1] = x, y


@subkernel
def append_spaced(line: Polyline, x: float, y: float, spacing: float) -> None:
    """Add a vertex, in place of the last one if that one is within `spacing` of the one before it."""
    last = line.count - 1
    if last > 0 and segment_length(line, last - 1) < spacing:
        line.count = last
    append(line, x, y)


@inline
def segment_length(line: Polyline, k: int) -> float:
    """Return the distance from vertex `k` to the next."""
    return norm(line.x[k + 1] - line.x[k], line.y[k + 1] - line.y[k])


@subkernel
def line_length(line: Polyline) -> float:
    """Return the length of the whole line."""
    length = 0.0
    for k in range(line.count - 1):
        length += segment_length(line, k)
    return length


@subkernel
def point_along(line: Polyline, distance: float) -> tuple[float, float]:
    """Return the point `distance` along the line, or its end."""
    for k in range(line.count - 1):
        length = segment_length(line, k)
        if distance < length:
            share = distance / length
            x, y = line.x[k], line.y[k]
            return x + share * (line.x[k + 1] - x), y + share * (line.y[k + 1] - y)
        distance -= length
    return line.x[line.count - 1], line.y[line.count - 1]


@subkernel
def nearest_on_line(line: Polyline, first: int, last: int, x: float, y: float) -> tuple[int, float, float]:
    """Return the segment between two vertices that is nearest a point, the share of it, and the distance."""
    best, best_share, least = first, 0.0, math.inf
    for k in range(first, last):
        ax, ay = line.x[k], line.y[k]
        share, gap = on_segment(x - ax, y - ay, line.x[k + 1] - ax, line.y[k + 1] - ay)
        if gap < least:
            best, best_share, least = k, share, gap
    return best, best_share, math.sqrt(least)
