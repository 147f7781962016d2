"""The random test set, and likenesses of the paper's two scenarios."""

import math
from functools import cache

import numpy as np
import shapely

from priorplan_core.arrays import Floats
from usv_dwa.route import Route
from usv_dwa.sim.world import Land, Scenario
from usv_dwa.vessel import Vessel, load_vessel

AREA = 1000.0  # m square, as in the paper
PASSAGE = 25.0  # m: a case is kept if a way this wide joins all its waypoints
MAX_CURRENT = 0.5  # m/s
# Cases are drawn from separate streams, so no seed of the test set is ever trained or tuned on.
TEST, TRAINING, TUNING = range(3)


def random_case(seed: int, index: int, stream: int = TEST, vessel: Vessel | None = None) -> Scenario:
    """Return a case: 2-5 legs, and 5-25 obstacles of 10-60 m radius, a third or more of them on the line.

    Those sizes are for `patrol`. For others, lengths scale with the reach and the current with the speed.
    """
    random = np.random.default_rng([stream, seed, index])
    while True:
        route = Route.through(_random_waypoints(random))
        land = _random_land(random, route)
        if _has_way_through(route, land):
            set_angle, rate = random.uniform(0, 2 * math.pi), random.uniform(0, MAX_CURRENT)
            break
    return _scaled(route, land, rate, set_angle, vessel)


def harbour_scenario(vessel: Vessel | None = None) -> Scenario:
    """Return the task of the launch file: round a skerry, past a pier and some buoys, in about a minute."""
    skerry = shapely.Polygon([(95, -8), (112, -20), (134, -14), (140, 6), (122, 19), (101, 12)])
    pier = shapely.LineString([(330, 95), (232, 95), (232, 110)]).buffer(5)
    quay = shapely.box(330, -50, 350, 230)
    circles = np.array([(165, 75, 16.0), (60, 120, 24), (205, -42, 9), (185, 200, 2), (185, 150, 2)])
    route = Route.through([(0, 0), (225, 0), (250, 175), (130, 175)])
    return _scaled(route, Land(shapely.union_all([skerry, pier, quay]), circles), 0.3, -1.0, vessel)


def _scaled(route: Route, land: Land, rate: float, set_angle: float, vessel: Vessel | None) -> Scenario:
    """Return a case made for `patrol`, with a current of `rate` [m/s] towards `set_angle`, to scale."""
    size, pace = _scales(vessel) if vessel else (1.0, 1.0)
    land = Land(shapely.transform(land.shapes, lambda points: size * points), size * land.circles)
    current = (pace * rate * math.cos(set_angle), pace * rate * math.sin(set_angle))
    return Scenario(Route.through(size * route.points), land, current=current)


@cache
def _scales(vessel: Vessel) -> tuple[float, float]:
    patrol = load_vessel("patrol")
    return float(vessel.as_boat().reach / patrol.as_boat().reach), vessel.max_speed / patrol.max_speed


def _random_waypoints(random: np.random.Generator) -> Floats:
    legs = random.integers(2, 6)
    while True:
        courses = random.uniform(0, 2 * math.pi) + np.cumsum(random.uniform(-2.1, 2.1, (32, legs)), axis=1)
        steps = random.uniform(200, 600, (32, legs, 1)) * np.stack([np.cos(courses), np.sin(courses)], axis=2)
        for points in np.cumsum(np.pad(steps, ((0, 0), (1, 0), (0, 0))), axis=1):
            spare = 0.9 * AREA - np.ptp(points, axis=0)
            if spare.min() > 0:
                placed: Floats = points - points.min(axis=0) + 0.05 * AREA + random.uniform(0, spare)
                return placed


def _random_land(random: np.random.Generator, route: Route) -> Land:
    count, along = int(random.integers(5, 26)), route.along
    line = shapely.LineString(route.points)
    circles: list[list[float]] = []
    polygons: list[shapely.Polygon] = []
    for _ in range(50 * count):
        placed, radius = len(circles) + len(polygons), random.uniform(10, 60)
        on_line = placed < math.ceil(count / 3)
        centre = random.uniform(0, AREA, 2)
        if on_line:
            distance = random.uniform(0, along[-1])
            centre = np.array([np.interp(distance, along, axis) for axis in route.points.T])
            centre += random.uniform(-0.5, 0.5, 2) * radius
        if np.hypot(*(route.points - centre).T).min() < radius + PASSAGE:
            continue
        if random.random() < 0.5:
            circles.append([*centre, radius])
        else:
            sides = random.integers(3, 9)
            angles = (
                (np.arange(sides) + random.uniform(-0.3, 0.3, sides) + random.random()) * 2 * math.pi / sides
            )
            spokes = radius * random.uniform(0.7, 1.0, (sides, 1))
            polygon = shapely.Polygon(centre + spokes * np.column_stack([np.cos(angles), np.sin(angles)]))
            if not on_line or polygon.intersects(line):
                polygons.append(polygon)
        if len(circles) + len(polygons) == count:
            break
    return Land(shapely.union_all(polygons), np.reshape(circles, (-1, 3)))


def outline(land: Land, margin: float) -> shapely.Geometry:
    """Return the shapes and circles of `land`, grown by `margin` [m], as one geometry."""
    discs = shapely.buffer(shapely.points(land.circles[:, :2]), land.circles[:, 2] + margin, quad_segs=8)
    return shapely.union_all([land.shapes.buffer(margin, quad_segs=4), *discs])


def _has_way_through(route: Route, land: Land) -> bool:
    water = shapely.box(0, 0, AREA, AREA).difference(outline(land, PASSAGE / 2))
    return bool(shapely.contains(shapely.get_parts(water), shapely.multipoints(route.points)).any())


def paper_scenario(name: str) -> Scenario:
    """Return "A" (an obstacle on the line, one beside the way back) or "B" (five legs, many obstacles)."""
    if name == "A":
        return Scenario(
            Route.through([(100, 500), (900, 500)]),
            Land(circles=np.array([[400, 495, 50.0], [580, 570, 35]])),
        )
    waypoints = [(80, 120), (420, 180), (300, 520), (620, 820), (760, 430), (930, 560)]
    circles = [(230, 140, 35), (372, 340, 40), (420, 640, 30), (530, 722, 25), (700, 620, 45), (845, 490, 22)]
    beside = [(250, 260, 30), (490, 400, 45), (600, 560, 30), (810, 700, 40), (330, 730, 35)]
    return Scenario(Route.through(waypoints), Land(circles=np.array(circles + beside, dtype=float)))
