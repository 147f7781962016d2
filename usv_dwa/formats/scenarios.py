"""Tells the kinds of file apart, and brings a route, a map and traffic into one frame."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import FilePath, read_json, read_lines
from priorplan_core.tables import read_table
from usv_dwa.formats import geojson
from usv_dwa.formats.charts import read_gpx, read_rtz
from usv_dwa.formats.missions import parse_plan, read_waypoints
from usv_dwa.formats.nav2 import read_map
from usv_dwa.formats.places import KNOT, Fix, LocalFrame, check_count, place_route
from usv_dwa.formats.traffic import read_encounter, read_situation
from usv_dwa.route import Route
from usv_dwa.sim.world import Land, Scenario, ShipTrack

_HEADINGS = {
    "latitude": "lat",
    **dict.fromkeys(("longitude", "long", "lng"), "lon"),
    **dict.fromkeys(("east", "easting"), "x"),
    **dict.fromkeys(("north", "northing"), "y"),
    **dict.fromkeys(("speed_kn", "speed_kt", "speed_kts", "speed_knots"), "knots"),
}


def _read_json_route(path: FilePath) -> list[Fix]:
    values = read_json(path)
    is_plan = Path(path).suffix.lower() == ".plan" or (isinstance(values, dict) and "fileType" in values)
    return (parse_plan if is_plan else geojson.parse_route)(values, path)


_ROUTE_READERS: dict[str, Callable[[FilePath], list[Fix]]] = {
    ".gpx": read_gpx,
    ".rtz": read_rtz,
    **dict.fromkeys((".plan", ".geojson", ".json"), _read_json_route),
    **dict.fromkeys((".waypoints", ".txt"), read_waypoints),
}
_TABLES = (".csv", ".tsv")


def _suffix(path: FilePath, what: str, accepted: tuple[str, ...]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in accepted:
        raise InputError(unknown_name(f"kind of {what} file", suffix, accepted), path)
    return suffix


def load_route(path: FilePath) -> tuple[Route, LocalFrame | None]:
    """Return the route in a file and, if the file is geographic, the frame of its metres."""
    suffix = _suffix(path, "route", (*_TABLES, *_ROUTE_READERS))
    # .txt is both a mission's ending and what a spreadsheet gives a table with tabs.
    if suffix in _TABLES or (suffix == ".txt" and not any("QGC" in line for line in read_lines(path)[:50])):
        return _read_table_route(path)
    return place_route(_ROUTE_READERS[suffix](path), path)


def _read_table_route(path: FilePath) -> tuple[Route, LocalFrame | None]:
    """Read x,y or lat,lon. A row's speed holds from that waypoint on; an empty cell keeps the last one."""
    units = {"speed": 1.0, "knots": KNOT}
    layouts = [("x", "y"), ("lat", "lon")]
    columns, lines = read_table(
        path, layouts, optional=list(units), may_be_empty=list(units), aliases=_HEADINGS
    )
    check_count(len(lines), path)
    if units.keys() <= columns.keys():
        raise InputError("has speeds both in m/s and in knots; keep one column", path)
    speeds = [math.inf] * len(lines)  # on the leg that leads to each row
    for name in units.keys() & columns.keys():
        for row, speed in enumerate(columns[name][:-1].tolist()):
            if speed <= 0:
                raise InputError(f"expected a speed above 0, got {speed}", path, f"line {lines[row]}")
            speeds[row + 1] = speeds[row] if math.isnan(speed) else speed * units[name]
    if "x" in columns:
        return Route.through(np.column_stack([columns["x"], columns["y"]]), speeds[1:], path), None
    rows = zip(columns["lon"].tolist(), columns["lat"].tolist(), lines, speeds, strict=True)
    return place_route([Fix(lon, lat, f"line {line}", speed) for lon, lat, line, speed in rows], path)


def load_scenario(
    route: FilePath | None = None,
    land: FilePath | None = None,
    traffic: FilePath | None = None,
    case: int | None = None,
) -> tuple[Scenario, LocalFrame | None]:
    """Return what the files describe. Without a `route`, the own ship of the `traffic` file gives one."""
    way, frame = load_route(route) if route else (None, None)
    ships: tuple[ShipTrack, ...] = ()
    if traffic and _suffix(traffic, "traffic", (".json", *_TABLES)) in _TABLES:
        _same_coordinates(frame, False, traffic)
        own, ships = read_encounter(traffic, case)
        way = way or own
    elif case is not None:
        raise InputError(f"--case {case} picks from a traffic table, and --traffic names none")
    elif traffic:
        situation = read_situation(traffic)
        if way is None:
            way, frame = place_route(situation.own_ship.fixes(traffic, "ownShip"), traffic)
        _same_coordinates(frame, True, traffic)
        ships = situation.tracks(frame, traffic) if frame else ()
    if traffic and not ships:
        logging.getLogger(__name__).warning("%s: holds no ship but the own one", traffic)
    if way is None:
        raise InputError("there is no route to follow; give --route or --traffic")
    return Scenario(way, _load_land(land, way, frame) if land else Land(), ships), frame


def _load_land(path: FilePath, route: Route, frame: LocalFrame | None) -> Land:
    geographic = _suffix(path, "map", (".yaml", ".yml", ".geojson", ".json")).endswith("json")
    _same_coordinates(frame, geographic, path)
    if frame:
        return geojson.read_land(path, frame, route.points)
    raster = read_map(path)
    on_map = bool(raster.cells(route.points)[1].all())
    if not on_map:
        logging.getLogger(__name__).warning(
            "%s: the route leaves the map; all outside it is open water", path
        )
    return Land(raster=raster._replace(closed=on_map))


def _same_coordinates(frame: LocalFrame | None, geographic: bool, path: FilePath) -> None:
    if geographic != (frame is not None):
        kinds = ("x,y metres", "latitude and longitude")
        raise InputError(f"is in {kinds[geographic]}, but the route is in {kinds[not geographic]}", path)
