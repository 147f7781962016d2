"""Other ships: DNV's traffic situations, and tables of encounters such as Imazu's."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, AliasPath, Field

from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import FilePath, read_json
from priorplan_core.tables import read_table
from usv_dwa.dwa.state import MAX_SHIPS
from usv_dwa.formats.places import KNOT, Fix, Foreign, LocalFrame
from usv_dwa.route import MAX_COORDINATE, MAX_WAYPOINTS, SAME_POINT, Route
from usv_dwa.sim.world import ShipTrack

TABLE_RUN = 14_000.0  # m that the own ship of a table sails
DEFAULT_LENGTH, DEFAULT_BEAM = 50.0, 10.0  # m, for a ship of no given size
MAX_KNOTS = 120.0
MAX_LENGTH, MAX_BEAM = 1000.0, 200.0  # m

_HEADINGS = {"length": "length_m", "beam": "beam_m", "width": "beam_m"}
_RANGES = {
    "east_m": (-MAX_COORDINATE, MAX_COORDINATE),
    "north_m": (-MAX_COORDINATE, MAX_COORDINATE),
    "speed_mps": (0.0, MAX_KNOTS * KNOT),
    "length_m": (0.01, MAX_LENGTH),
    "beam_m": (0.01, MAX_BEAM),
}


def _any_of(*names: str | AliasPath, **limits: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **limits)


class _Position(Foreign):
    lat: float = _any_of("lat", "latitude", ge=-90, le=90)
    lon: float = _any_of("lon", "longitude", ge=-360, le=360)


class _Leg(Foreign):
    sog: float | None = _any_of("sog", AliasPath("data", "sog", "value"), default=None, ge=0, le=MAX_KNOTS)


class _Waypoint(Foreign):
    position: _Position
    leg: _Leg | None = None


class _Initial(Foreign):
    position: _Position | None = None
    sog: float | None = Field(None, ge=0, le=MAX_KNOTS)
    cog: float | None = None
    heading: float | None = None


class _Dimensions(Foreign):
    length: float | None = Field(None, gt=0, le=MAX_LENGTH)
    width: float | None = Field(None, gt=0, le=MAX_BEAM)
    a: float = Field(0, ge=0, le=MAX_LENGTH)  # AIS: from the antenna to the bow, stern, port and starboard
    b: float = Field(0, ge=0, le=MAX_LENGTH)
    c: float = Field(0, ge=0, le=MAX_BEAM)
    d: float = Field(0, ge=0, le=MAX_BEAM)


class _Static(Foreign):
    dimensions: _Dimensions | None = None


class _Ship(Foreign):
    initial: _Initial | None = None
    waypoints: Annotated[list[_Waypoint], Field(fail_fast=True, max_length=MAX_WAYPOINTS)] | None = None
    static: _Static | None = None

    def fixes(self, path: FilePath, place: str) -> list[Fix]:
        """Return the ship's positions. A leg without a speed of its own keeps the last one given."""
        initial = self.initial or _Initial.model_validate({})
        waypoints = self.waypoints or ([_Waypoint(position=initial.position)] if initial.position else [])
        if not waypoints:
            raise InputError("has neither waypoints nor an initial position", path, place)
        knots, fixes = initial.sog, []
        for index, waypoint in enumerate(waypoints):
            knots = waypoint.leg.sog if waypoint.leg and waypoint.leg.sog is not None else knots
            where, speed = f"{place}.waypoints[{index}]", math.inf if knots is None else knots * KNOT
            fixes.append(Fix(waypoint.position.lon, waypoint.position.lat, where, speed))
        return fixes


class Situation(Foreign):
    """One of DNV's traffic situations. Speeds in the file are in knots."""

    own_ship: _Ship = _any_of("ownShip", "own_ship")
    target_ships: list[_Ship] | None = _any_of(
        "targetShips", "target_ships", default=None, max_length=MAX_SHIPS
    )

    def tracks(self, frame: LocalFrame, path: FilePath) -> tuple[ShipTrack, ...]:
        """Return the other ships."""
        ships = enumerate(self.target_ships or ())
        return tuple(_track(ship, frame, path, f"targetShips[{index}]") for index, ship in ships)


def read_situation(path: FilePath) -> Situation:
    """Read a DNV traffic situation."""
    return Situation.parse(read_json(path), path)


def _track(ship: _Ship, frame: LocalFrame, path: FilePath, place: str) -> ShipTrack:
    fixes = ship.fixes(path, place)
    size = (ship.static and ship.static.dimensions) or _Dimensions.model_validate({})
    length, beam = (
        size.length or size.a + size.b or DEFAULT_LENGTH,
        size.width or size.c + size.d or DEFAULT_BEAM,
    )
    points, speeds = frame.to_metres(np.array([fix[:2] for fix in fixes])), [fix.speed for fix in fixes]
    if math.inf in (speeds[1:] or speeds):
        raise InputError("has no speed; give leg.sog or initial.sog, in knots", path, place)
    moves = np.hypot(*np.diff(points, axis=0).T) > SAME_POINT
    if moves.any():
        return ShipTrack(points[np.r_[True, moves]], np.array(speeds[1:])[moves], length, beam)
    courses = [c for c in (ship.initial.cog, ship.initial.heading) if c is not None] if ship.initial else []
    if speeds[-1] > 0 and not courses:
        raise InputError("has no course; give a second waypoint or initial.cog", path, place)
    return _straight(points[0].tolist(), courses[0] if courses else 0.0, speeds[-1], length, beam)


def _straight(start: Sequence[float], course: float, speed: float, length: float, beam: float) -> ShipTrack:
    """Return a ship on a compass course [deg]."""
    step = TABLE_RUN * np.array([math.sin(math.radians(course)), math.cos(math.radians(course))])
    return ShipTrack(np.array([start, start + step]), np.array([speed]), length, beam)


def read_encounter(path: FilePath, case: int | None) -> tuple[Route, tuple[ShipTrack, ...]]:
    """Return the own route and the other ships of one case in a table. Ship 0 is the own ship."""
    layout = ("ship", "east_m", "north_m", "speed_mps", "course_deg")
    columns, lines = read_table(path, [layout], optional=("case", "length_m", "beam_m"), aliases=_HEADINGS)
    for name in (name for name in _RANGES if name in columns):
        values, (low, high) = columns[name], _RANGES[name]
        for row in np.flatnonzero((values < low) | (values > high))[:1]:
            problem = f"expected {low:g} to {high:g}, got {values[row]:g}"
            raise InputError(problem, path, f"line {lines[row]}, column {name}")
    cases = columns.get("case", np.ones(len(lines)))
    names = [f"{value:g}" for value in np.unique(cases)]
    if case is None and len(names) > 1:
        raise InputError(f"holds {len(names)} cases; choose one with --case", path)
    if case is not None and case not in cases:
        raise InputError(unknown_name("case", case, names), path)
    rows = np.arange(len(lines)) if case is None else np.flatnonzero(cases == case)
    own, others = rows[columns["ship"][rows] == 0], rows[columns["ship"][rows] != 0]
    if len(own) != 1 or len(others) > MAX_SHIPS:
        problem = f"needs one ship 0 and at most {MAX_SHIPS} others, got {len(own)} and {len(others):,}"
        raise InputError(problem, path)

    def track(row: int) -> ShipTrack:
        cells = {name: float(column[row]) for name, column in columns.items()}
        size = cells.get("length_m", DEFAULT_LENGTH), cells.get("beam_m", DEFAULT_BEAM)
        return _straight((cells["east_m"], cells["north_m"]), cells["course_deg"], cells["speed_mps"], *size)

    own_track = track(own[0])
    return Route.through(own_track.points, own_track.speeds, path), tuple(map(track, others))
