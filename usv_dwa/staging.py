"""The 3-D replay of a run."""

import math

import numpy as np
import shapely

from priorplan_core.arrays import Floats
from priorplan_core.staging import (
    DARK,
    ORANGE,
    WHITE,
    Body,
    Clock,
    Floor,
    Stage,
    Surface,
    block,
    poses,
    prism,
    walls,
)
from usv_dwa.raster import Raster
from usv_dwa.sim.cases import outline
from usv_dwa.sim.voyage import Run
from usv_dwa.sim.world import Land, Scenario, ShipTrack
from usv_dwa.vessel import Vessel

LONGEST = 40.0  # s of replay
EYE = 13.0  # boat lengths from the boat to the camera; more where there are large ships to see
SIGHT = 200  # boat lengths beyond the track that the land is drawn
MAX_CORNERS, MAX_CELLS = 20_000, 1000  # of the coast, and along a map's side; more are coarsened
WATER, RIPPLES, SAND, GRASS, SHIP = "#3f8cc0", "#4d97c8", "#c4ad72", "#4f8040", "#b8473c"
_HULL = np.array(
    [(0.5, 0), (0.35, 0.32), (0.1, 0.5), (-0.5, 0.45), (-0.5, -0.45), (0.1, -0.5), (0.35, -0.32)]
)


def stage_run(scenario: Scenario, vessel: Vessel, run: Run) -> Stage:
    """Describe a run. The camera follows the boat."""
    track, length, clock = run.track, vessel.length, Clock.of(run.time, LONGEST)
    x, y, yaw = clock.sample(track[:, 0], np.column_stack([track[:, 1:3], np.unwrap(track[:, 3])])).T
    places = np.column_stack([x, y, 0 * x])
    area = shapely.box(
        *(track[:, 1:3].min(axis=0) - SIGHT * length), *(track[:, 1:3].max(axis=0) + SIGHT * length)
    )
    bodies = [
        Body("boat", _boat(length, vessel.beam, ORANGE), poses(places, yaw=yaw)),
        Body("land", _land(scenario.land, area, length)),
        *(_ship(ship, clock) for ship in scenario.ships),
    ]
    distance = max([EYE * length, *(5 * ship.length for ship in scenario.ships)])
    bearing, afloat = yaw[0] + math.radians(215), distance / 2000
    wake = shapely.simplify(
        shapely.linestrings(track[[0, *range(len(track))], 1:3]), length / 100, preserve_topology=False
    )
    bodies += [
        Body("route", [(_ribbon(scenario.route.points, distance / 400, afloat), DARK)]),
        Body("track", [(_ribbon(shapely.get_coordinates(wake), distance / 300, 2 * afloat), WHITE)]),
    ]
    outcome = f"Arrived in {run.time:,.0f} s" if run.success else f"Stopped: {run.reason}"
    return Stage(
        f"Boat: {vessel.name}",
        f"{outcome}; {run.mean_cross_track:.3g} m from the dark route on average.",
        clock,
        focus=places,
        eye=distance * np.array([0.88 * math.cos(bearing), 0.88 * math.sin(bearing), 0.47]),
        floor=Floor(0.0, distance / 10, WATER, RIPPLES),
        bodies=bodies,
    )


def _at(points: Floats, height: float) -> Floats:
    """Return points (..., 2) at a height [m]."""
    return np.insert(points, 2, height, axis=-1)


def _ribbon(points: Floats, half_width: float, height: float) -> Floats:
    """Return a level strip along (n, 2) points. The viewer's own lines break up on the water."""
    steps = np.diff(points, axis=0)
    aside = half_width * steps[:, ::-1] * (-1, 1) / np.hypot(*steps.T)[:, None].clip(min=1e-9)
    return walls(_at(points[:-1] - aside, height), _at(points[1:] - aside, height), _at(2 * aside, 0))


def _boat(length: float, beam: float, colour: str) -> list[Surface]:
    freeboard = beam / 3
    cabin = block((length / 3, 0.6 * beam, 1.2 * freeboard), (-length / 10, 0, 1.6 * freeboard))
    windows = block((length / 2.9, 0.62 * beam, 0.35 * freeboard), (-length / 10, 0, 1.8 * freeboard))
    return [
        (prism(_at(_HULL * (length, beam), 0), (0, 0, freeboard)), colour),
        (cabin, WHITE),
        (windows, DARK),
    ]


def _ship(ship: ShipTrack, clock: Clock) -> Body:
    leg, steps = ship.legs()[0].searchsorted(clock.times, "right") - 1, np.diff(ship.points, axis=0)
    places, yaw = _at(ship.positions(clock.times), 0), np.arctan2(steps[leg, 1], steps[leg, 0])
    return Body("ship", _boat(ship.length, ship.beam, SHIP), poses(places, yaw=yaw))


def _land(land: Land, area: shapely.Geometry, length: float) -> list[Surface]:
    """Return a low shore, with higher ground inside it."""
    near = Land(shapely.intersection(shapely.make_valid(land.shapes), area), land.circles)
    coast, tolerance = outline(near, length / 100), length / 100  # the margin gives lines a width
    while shapely.get_num_coordinates(coast) > MAX_CORNERS and tolerance < SIGHT * length:
        coast, tolerance = coast.simplify(tolerance, preserve_topology=False), 2 * tolerance
    inland = coast.buffer(-0.7 * length, quad_segs=2)
    surfaces = [(_plateau(coast, length / 8), SAND), (_plateau(inland, length / 2.5), GRASS)]
    return surfaces + ([(_cells(land.raster, length / 2.5), SAND)] if land.raster else [])


def _plateau(shape: shapely.Geometry, height: float) -> Floats:
    top = shapely.get_coordinates(shapely.constrained_delaunay_triangles(shape)).reshape(-1, 4, 2)[:, :3]
    return np.concatenate([_at(top, height), _cliffs(Land(shape).edges, height)])


def _cliffs(edges: Floats, height: float) -> Floats:
    return walls(_at(edges[:, :2], 0), _at(edges[:, 2:], 0), (0, 0, height))


def _cells(raster: Raster, height: float) -> Floats:
    """Return a map's blocked cells, with one roof for each run of them in a row."""
    coarse = raster.coarsened(raster.resolution * max(raster.blocked.shape) / MAX_CELLS)
    changes = np.diff(coarse.blocked.astype(np.int8), axis=1, prepend=0, append=0)
    (row, first), (_, last) = np.nonzero(changes == 1), np.nonzero(changes == -1)
    roofs = walls(np.column_stack([first, row, 0 * row]), np.column_stack([last, row, 0 * row]), (0, 1, 0))
    pose = poses((*raster.origin[:2], height), yaw=raster.origin[2])[0]
    return np.concatenate(
        [coarse.resolution * roofs @ pose[:3, :3].T + pose[:3, 3], _cliffs(coarse.edges(), height)]
    )
