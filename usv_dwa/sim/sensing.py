"""The true geometry: what the range sensor returns, and how far the footprint is from contact."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats, Ints
from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.geometry import into_frame, norm, on_segment, out_of_frame, rough_angle, single
from usv_dwa.dwa.state import Boat, Motion, Ship


class Scene(NamedTuple):
    """The obstacles, and the sensor with its work space."""

    edges: Floats  # (n, 4) m
    circles: Floats  # (m, 3) m
    nearby: Ints  # (n + 1,) how many edges are near the boat, then their indices
    rays: Floats  # (r, 2) unit vectors in the boat's frame, evenly spread from starboard to port
    field_of_view: float  # rad
    ranges: Floats  # (r,) m
    points: Floats  # (r, 2) m in the world; NaN where a ray meets nothing


def new_scene(edges: Floats, circles: Floats, rays: int, field_of_view: float) -> Scene:
    """Return a scene that has not been scanned yet."""
    angles = np.linspace(-0.5, 0.5, rays) * field_of_view
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    edges, circles = np.require(edges, float, ["C", "W"]), np.require(circles, float, ["C", "W"])
    nearby = np.zeros(len(edges) + 1, np.int64)
    return Scene(edges, circles, nearby, directions, field_of_view, np.empty(rays), np.empty((rays, 2)))


@subkernel
def gather(scene: Scene, at: Motion, radius: float) -> None:
    """List the edges within `radius`; the other functions look at no others."""
    count = 0
    for k in range(len(scene.edges)):
        ax, ay, bx, by = scene.edges[k, 0], scene.edges[k, 1], scene.edges[k, 2], scene.edges[k, 3]
        if on_segment(at.x - ax, at.y - ay, bx - ax, by - ay)[1] < radius * radius:
            count += 1
            scene.nearby[count] = k
    scene.nearby[0] = count


@inline
def _edge(scene: Scene, k: int, at: Motion, cos: float, sin: float) -> tuple[float, float, float, float]:
    ax, ay = into_frame(scene.edges[k, 0] - at.x, scene.edges[k, 1] - at.y, cos, sin)
    bx, by = into_frame(scene.edges[k, 2] - at.x, scene.edges[k, 3] - at.y, cos, sin)
    return ax, ay, bx, by


@inline
def _rays_between(scene: Scene, low: float, high: float) -> tuple[int, int]:
    """Return the range of rays between two rough bearings; all of them, if that spans the stern."""
    count = len(scene.rays)
    if high - low > math.pi - 0.02 or max(-low, high) > math.pi:
        return 0, count
    per_radian, middle = (count - 1) / scene.field_of_view, 0.5 * (count - 1)
    first, last = (low - 0.006) * per_radian + middle, (high + 0.006) * per_radian + middle
    return max(math.ceil(first), 0), min(math.floor(last) + 1, count)


@subkernel
def scan(scene: Scene, at: Motion, sensor_range: float) -> None:
    """Fill the scene's ranges and points."""
    cos, sin, rays, ranges = math.cos(at.yaw), math.sin(at.yaw), scene.rays, scene.ranges
    for ray in range(len(rays)):
        ranges[ray] = math.inf
    for slot in range(1, scene.nearby[0] + 1):
        ax, ay, bx, by = _edge(scene, scene.nearby[slot], at, cos, sin)
        if ax < 0 and bx < 0 and scene.field_of_view < math.pi:
            continue
        a, b = float(rough_angle(single(ax), single(ay))), float(rough_angle(single(bx), single(by)))
        first, last = _rays_between(scene, min(a, b), max(a, b))
        for ray in range(first, last):
            side_a, side_b = rays[ray, 0] * ay - rays[ray, 1] * ax, rays[ray, 0] * by - rays[ray, 1] * bx
            distance = (ax * by - ay * bx) / (side_b - side_a)
            if side_a * side_b <= 0 and 0 <= distance < ranges[ray]:
                ranges[ray] = distance
    for k in range(len(scene.circles)):
        x, y = into_frame(scene.circles[k, 0] - at.x, scene.circles[k, 1] - at.y, cos, sin)
        radius, away = scene.circles[k, 2], norm(x, y)
        if radius < away < sensor_range + radius:
            bearing, half = float(rough_angle(single(x), single(y))), 0.5 * math.pi * radius / away
            first, last = _rays_between(scene, bearing - half, bearing + half)
            for ray in range(first, last):
                ahead, aside = into_frame(x, y, rays[ray, 0], rays[ray, 1])
                if ahead > 0 and abs(aside) <= radius:
                    ranges[ray] = min(ranges[ray], ahead - math.sqrt(radius * radius - aside * aside))
    for ray in range(len(rays)):
        distance = ranges[ray] if ranges[ray] <= sensor_range else math.nan
        x, y = out_of_frame(distance * rays[ray, 0], distance * rays[ray, 1], cos, sin)
        scene.points[ray, 0], scene.points[ray, 1] = at.x + x, at.y + y


@inline
def _point_gap(x: float, y: float, bow: float, side: float) -> float:
    return norm(max(abs(x) - bow, 0.0), max(abs(y) - side, 0.0))


@subkernel
def _edge_gap(ax: float, ay: float, bx: float, by: float, bow: float, side: float) -> float:
    """Return the distance from the rectangle of these half sizes to a segment in its frame."""
    dx, dy = bx - ax, by - ay
    apart = abs(ax + bx) - abs(dx) > 2 * bow or abs(ay + by) - abs(dy) > 2 * side
    if not apart and abs(ax * dy - ay * dx) <= bow * abs(dy) + side * abs(dx):
        return 0.0
    gap = min(_point_gap(ax, ay, bow, side), _point_gap(bx, by, bow, side))
    for x, y in ((bow, side), (bow, -side), (-bow, side), (-bow, -side)):
        gap = min(gap, math.sqrt(on_segment(x - ax, y - ay, dx, dy)[1]))
    return gap


@subkernel
def land_clearance(scene: Scene, boat: Boat, at: Motion, most: float) -> float:
    """Return the distance from the footprint to the nearest obstacle, 0 in contact, or `most`."""
    cos, sin, bow, side = math.cos(at.yaw), math.sin(at.yaw), 0.5 * boat.length, 0.5 * boat.beam
    for slot in range(1, scene.nearby[0] + 1):
        ax, ay, bx, by = _edge(scene, scene.nearby[slot], at, cos, sin)
        if on_segment(-ax, -ay, bx - ax, by - ay)[1] < (most + bow + side) ** 2:
            most = min(most, _edge_gap(ax, ay, bx, by, bow, side))
    for k in range(len(scene.circles)):
        x, y = into_frame(scene.circles[k, 0] - at.x, scene.circles[k, 1] - at.y, cos, sin)
        most = min(most, _point_gap(x, y, bow, side) - scene.circles[k, 2])
    return max(most, 0.0)


@subkernel
def ship_clearance(ship: Ship, boat: Boat, at: Motion) -> float:
    """Return the distance between the footprint and a ship's, 0 in contact."""
    x, y = into_frame(at.x - ship.x, at.y - ship.y, math.cos(ship.yaw), math.sin(ship.yaw))
    cos, sin, gap = math.cos(at.yaw - ship.yaw), math.sin(at.yaw - ship.yaw), math.inf
    ahead, aside = 0.5 * boat.length, 0.5 * boat.beam
    for a, b, c, d in ((1, 1, 1, -1), (1, -1, -1, -1), (-1, -1, -1, 1), (-1, 1, 1, 1)):
        (ax, ay), (bx, by) = (
            out_of_frame(a * ahead, b * aside, cos, sin),
            out_of_frame(c * ahead, d * aside, cos, sin),
        )
        gap = min(gap, _edge_gap(x + ax, y + ay, x + bx, y + by, 0.5 * ship.length, 0.5 * ship.beam))
    return gap
