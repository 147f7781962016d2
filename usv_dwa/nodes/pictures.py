"""What rviz shows. Sizes follow the vessel's, and the number of points is bounded."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from visualization_msgs.msg import Marker, MarkerArray

from priorplan_core.arrays import Floats
from priorplan_core.ros import markers
from priorplan_core.ros.geometry import planar_pose, transform_points
from usv_dwa.dwa.arcs import SAMPLES
from usv_dwa.dwa.state import Helm, Motion
from usv_dwa.pilot import Pilot
from usv_dwa.planner import OtherShip
from usv_dwa.sim.world import Land

MOST_WAYPOINTS, MOST_POINTS, MOST_EDGES = 400, 300, 20_000
SHOWN_SPEEDS, SHOWN_YAW_RATES = 3, 11

BOAT, SHIP, ROUTE, GUIDE = (1.0, 0.55, 0.1), (0.85, 0.3, 0.75), (0.55, 0.65, 0.75), (1.0, 0.9, 0.2)
TEXT = (1.0, 1.0, 1.0)
LAND, SHORE, OBSTACLE = (0.42, 0.5, 0.33), (0.78, 0.75, 0.6), (0.95, 0.45, 0.4)
POOR, GOOD, REJECTED = np.array([0.25, 0.45, 0.8]), np.array([0.3, 1.0, 0.6]), (0.95, 0.2, 0.2)
# The hull from above, in lengths and beams.
_HULL = np.array([(0.5, 0), (0.15, 0.5), (0.15, -0.5), (0.15, 0.5), (-0.5, 0.5), (-0.5, -0.5)])[
    [0, 1, 2, 3, 4, 5, 3, 5, 2]
]


def planner_picture(frame: str, base_frame: str, pilot: Pilot) -> MarkerArray:
    """Return the boat, its route, what it remembers, its candidate arcs and its weights."""
    aboard = list(_boat_markers(pilot))
    picture = markers.picture(frame, [*_planner_markers(pilot), *aboard])
    for marker in aboard:  # so that they move smoothly between pictures
        marker.header.frame_id, marker.frame_locked = base_frame, True
    return picture


def _boat_markers(pilot: Pilot) -> Iterator[Marker]:
    boat = pilot.planner.helm.boat
    yield markers.triangles("boat", _hull((0.0, 0.0, 0.0), boat.length, boat.beam, boat.reach / 10), BOAT)
    # rviz gives a space the width of several letters.
    lines = [
        pilot.status,
        *(f"{name}={value:.2f}" for name, value in pilot.planner.weights._asdict().items()),
    ]
    yield markers.text(
        "weights",
        (-0.7 * boat.reach, -1.4 * boat.reach, boat.reach / 5),
        "\n".join(lines),
        TEXT,
        boat.reach / 8,
    )


def _planner_markers(pilot: Pilot) -> Iterator[Marker]:
    planner, motion = pilot.planner, pilot.motion
    helm, reach = planner.helm, float(planner.helm.boat.reach)
    width = reach / 50
    if route := pilot.route or (pilot.order and pilot.order.route):
        first = max(min(helm.progress.leg - MOST_WAYPOINTS // 4, len(route.points) - MOST_WAYPOINTS), 0)
        yield markers.line(
            "route", _lifted(route.points[first : first + MOST_WAYPOINTS], width), ROUTE, width
        )
        yield markers.dots("route", route.points[-1:], ROUTE, 6 * width)
    if motion is None:
        return
    yield from _ship_markers(pilot.ships_at(pilot.located_at), width)
    yield markers.dots("obstacles", _nearest_obstacles(helm, motion), OBSTACLE, 2 * width)
    if pilot.status in ("under_way", "no_safe_command"):
        yield markers.line("guide", _lifted(planner.guide, 2 * width), GUIDE, width)
        yield _arcs(helm, motion, 0.5 * width)


def _lifted(points: Floats, height: float) -> Floats:
    """Return (..., 2) points at a height [m], so that what lies flat on the water is drawn in order."""
    return np.concatenate([points, np.full_like(points[..., :1], height)], axis=-1)


def _hull(pose: Sequence[float], length: float, beam: float, height: float) -> Floats:
    return _lifted(transform_points(planar_pose(*pose), _HULL * (length, beam)), height)


def _ship_markers(ships: Sequence[OtherShip], height: float) -> Iterator[Marker]:
    """Yield the other ships, each with its next minute's run."""
    if ships:
        yield markers.triangles(
            "ships", np.array([_hull(s[:3], s.length, s.beam, height) for s in ships]), SHIP
        )
        runs = [transform_points(planar_pose(*s[:3]), [(0, 0), (60 * s.speed, 0)]) for s in ships]
        yield markers.segments("ships", np.array(runs), SHIP, height)


def _nearest_obstacles(helm: Helm, motion: Motion) -> Floats:
    memory = helm.memory
    shown = np.flatnonzero(memory.coarse[: memory.count])
    points = np.column_stack([memory.x[shown], memory.y[shown]])
    return points[np.argsort(np.hypot(*(points - motion[:2]).T))[:MOST_POINTS]]


def _arcs(helm: Helm, motion: Motion, width: float) -> Marker:
    """Return some of the candidates: blue to green by score, or red if the stopping check refused them."""
    arcs, rows, columns = helm.arcs, helm.tuning.speeds, helm.tuning.yaw_rates
    speeds = np.linspace(rows - 1, 0, SHOWN_SPEEDS, endpoint=False).astype(int)
    shown = (speeds[:, None] * columns + np.linspace(0, columns - 1, SHOWN_YAW_RATES).astype(int)).ravel()
    # The planner keeps only an arc's last two samples; with its start they fix a parabola.
    late, times = 1 - 1 / SAMPLES, np.linspace(0, 1, 6)[None, :, None]
    before = np.column_stack([arcs.last_x[shown], arcs.last_y[shown]])[:, None]
    end = np.column_stack([arcs.x[shown], arcs.y[shown]])[:, None]
    curves = times * (before * (1 - times) / late + end * (times - late)) / (1 - late)
    curves = _lifted(transform_points(planar_pose(*motion[:3]), curves), 6 * width)
    rank = np.argsort(np.argsort(arcs.score[shown]))[:, None] / (len(shown) - 1)
    colours = np.where(np.isfinite(arcs.score[shown, None]), POOR + rank * (GOOD - POOR), REJECTED)
    pairs = np.stack([curves[:, :-1], curves[:, 1:]], axis=2).reshape(-1, 2, 3)
    return markers.segments("arcs", pairs, np.repeat(colours, times.size - 1, axis=0), width)


def land_picture(frame: str, land: Land, start: Floats, width: float) -> MarkerArray:
    """Return the simulator's land, or as much of it as lies nearest the (2,) `start`."""
    discs = shapely.buffer(shapely.points(land.circles[:, :2]), land.circles[:, 2])
    shapes = shapely.GeometryCollection([*shapely.get_parts(land.shapes), *discs])
    edges = Land(shapes, raster=land.raster).edges
    edges = edges[np.argsort(np.hypot(*(edges[:, :2] - start).T))[:MOST_EDGES]].reshape(-1, 2, 2)
    pieces = shapely.get_parts(shapely.delaunay_triangles(shapely.multipoints(_along(edges))))
    corners = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    filled = corners[land.covers(corners.mean(axis=1))]
    return markers.picture(
        frame, [markers.triangles("land", filled, LAND), markers.segments("land", edges, SHORE, width)]
    )


def _along(edges: Floats) -> Floats:
    """Return points along (n, 2, 2) edges, close enough for their triangulation to follow the shore."""
    shares = np.linspace(0, 1, int(np.clip(2000 // max(len(edges), 1), 1, 16)), endpoint=False)[:, None, None]
    points: Floats = (edges[:, 0] + shares * (edges[:, 1] - edges[:, 0])).reshape(-1, 2)
    return points
