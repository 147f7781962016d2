"""Water that an obstacle has hidden from the sensor.

The far side of a corner may never come into view, and a boat can still slide into it. So the line of sight
past each near corner is marked, and the stopping check treats the marks as solid until they are in view.
"""

import math

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.geometry import into_frame, norm, out_of_frame, rough_angle, single, wrapped
from usv_dwa.dwa.state import BEARINGS, MAX_MARKS, MAX_POINTS, Helm, Motion

MARKS_PER_CORNER = 12
# Boat lengths of blind travel after which the way is fenced off, and at which the fence stands.
FENCE_AFTER, FENCE_AT = 1.0, 2.4


@inline
def bearing_bin(x: float, y: float) -> int:
    """Return which of `BEARINGS` + 1 bins, from dead astern round to dead astern, holds a direction."""
    return int((rough_angle(single(x), single(y)) / (2 * math.pi) + 0.5) * BEARINGS)


@subkernel
def mark_blind_spots(helm: Helm, now: Motion, points: Floats) -> None:
    """Update the marks from the (n, 2) points in view."""
    spots, length = helm.blind_spots, helm.boat.length
    near = max(3 * length, length + helm.boat.max_speed**2 / (2 * helm.boat.braking))  # corners that count
    cos, sin, ranges = math.cos(now.yaw), math.sin(now.yaw), spots.ranges
    half = min(int(helm.tuning.field_of_view / (4 * math.pi) * BEARINGS), BEARINGS // 2 - 1)
    first, last = BEARINGS // 2 - half, BEARINGS // 2 + half - 1  # the bins wholly in view
    for bearing in range(BEARINGS + 1):
        ranges[bearing] = math.inf
    for k in range(len(points)):
        x, y = into_frame(points[k, 0] - now.x, points[k, 1] - now.y, cos, sin)
        if math.isfinite(x + y):
            ranges[bearing_bin(x, y)] = min(ranges[bearing_bin(x, y)], norm(x, y))

    kept = 0
    for k in range(spots.count):
        x, y = into_frame(spots.x[k] - now.x, spots.y[k] - now.y, cos, sin)
        # Marks still in view are drawn afresh below if they are still needed.
        if norm(x, y) < 2 * near and not first < bearing_bin(x, y) < last:
            spots.x[kept], spots.y[kept] = spots.x[k], spots.y[k]
            kept += 1
    spots.count = kept

    spacing = 0.5 * helm.boat.beam + helm.tuning.margin
    for bearing in range(first, last + 1):
        beside = max(ranges[max(bearing - 1, first)], ranges[min(bearing + 1, last)])
        if ranges[bearing] < near and beside > ranges[bearing] + 0.5 * length:
            angle = ((bearing + 0.5) / BEARINGS - 0.5) * 2 * math.pi
            x, y = out_of_frame(math.cos(angle), math.sin(angle), cos, sin)
            for k in range(min(MARKS_PER_CORNER, MAX_MARKS - spots.count)):
                away = ranges[bearing] + (k + 1) * spacing
                if away < beside:
                    spots.x[spots.count], spots.y[spots.count] = now.x + away * x, now.y + away * y
                    spots.count += 1


@subkernel
def fence_blind_travel(helm: Helm, now: Motion) -> None:
    """Put marks across the way of a boat that backs or drifts out of its own view, so that it must look."""
    spots, length = helm.blind_spots, helm.boat.length
    dx, dy = now.x - spots.anchor_x, now.y - spots.anchor_y
    if helm.cycles > 0 and norm(dx, dy) < FENCE_AFTER * length:
        return
    course = math.atan2(dy, dx)
    if helm.cycles > 0 and abs(wrapped(course - now.yaw)) > 0.5 * helm.tuning.field_of_view:
        steps = math.ceil(1.5 * FENCE_AT * length / helm.tuning.margin)
        for k in range(min(steps + 1, MAX_MARKS - spots.count)):
            angle = course + 2.4 * (k / steps - 0.5)
            spots.x[spots.count] = spots.anchor_x + FENCE_AT * length * math.cos(angle)
            spots.y[spots.count] = spots.anchor_y + FENCE_AT * length * math.sin(angle)
            spots.count += 1
    spots.anchor_x, spots.anchor_y = now.x, now.y


@subkernel
def add_blind_spots(helm: Helm, now: Motion) -> None:
    """Add the marks to `helm.close`, but for any within the margin, which would lower it for real points."""
    spots, cloud, cos, sin = helm.blind_spots, helm.close, math.cos(now.yaw), math.sin(now.yaw)
    bow, side = 0.5 * helm.boat.length, 0.5 * helm.boat.beam
    for k in range(min(spots.count, MAX_POINTS - cloud.count)):
        x, y = into_frame(spots.x[k] - now.x, spots.y[k] - now.y, cos, sin)
        gap = norm(max(abs(x) - bow, 0.0), max(abs(y) - side, 0.0))
        if gap > helm.tuning.margin:
            cloud.x[cloud.count], cloud.y[cloud.count] = x, y
            cloud.count += 1
