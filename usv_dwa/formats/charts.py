"""Routes from chart plotters: GPX and RTZ."""

import math
from xml.etree.ElementTree import Element

from priorplan_core.errors import InputError, shown, unknown_name
from priorplan_core.files import FilePath, read_xml
from usv_dwa.formats.places import KNOT, Fix, check_count, number

RTZ_GEOMETRIES = ("Loxodrome", "Orthodrome")


def _root(path: FilePath, tag: str) -> Element:
    root = read_xml(path)
    found = root.tag.rpartition("}")[2]
    if found != tag:
        raise InputError(f"expected a <{tag}> document, got {shown(found)}", path)
    return root


def _fix(element: Element, path: FilePath, place: str, knots: float, rhumb: bool = False) -> Fix:
    lon, lat = (number(element.get(name), path, f"{place}, {name}") for name in ("lon", "lat"))
    return Fix(lon, lat, place, knots * KNOT, rhumb)


def _knots(text: str | None, otherwise: float, path: FilePath, place: str) -> float:
    """Return a speed; plotters write 0, or nothing, for one that is not set."""
    return (number(text, path, f"{place}, speed") if text else 0.0) or otherwise


def read_gpx(path: FilePath) -> list[Fix]:
    """Return a GPX file's route, or else its track, or else its waypoints, with OpenCPN's planned speeds."""
    root = _root(path, "gpx")
    line, tag = root, "wpt"
    for kind in ("trk", "rte"):
        lines = [line for line in root.findall(f"{{*}}{kind}") if line.find(f".//{{*}}{kind}pt") is not None]
        if len(lines) > 1 and (kind == "rte" or root.find(".//{*}rtept") is None):
            names = [line.findtext("{*}name", "") for line in lines]
            raise InputError(f"holds {len(lines)} <{kind}> elements, {shown(names)}; export one", path)
        if lines:
            line, tag = lines[0], f"{kind}pt"
    planned = _knots(line.findtext("{*}extensions/{*}planned_speed"), math.inf, path, "planned_speed")
    fixes, points = [], line.findall(f".//{{*}}{tag}")
    check_count(len(points), path)
    for index, point in enumerate(points, 1):
        place, leg = f"{tag} {index}", point.find("{*}extensions/{*}rte_properties")
        knots = _knots(None if leg is None else leg.get("planned_speed"), planned, path, place)
        fixes.append(_fix(point, path, place, knots))
    return fixes


def read_rtz(path: FilePath) -> list[Fix]:
    """Return an RTZ route. A leg is sailed at the first schedule's speed, and no faster than its speedMax."""
    root = _root(path, "route")
    default = root.find("{*}waypoints/{*}defaultWaypoint/{*}leg")
    scheduled: dict[str | None, str | None] = {}
    for schedule in root.findall("{*}schedules/{*}schedule")[:1]:
        for kind in ("calculated", "manual"):
            elements = schedule.iterfind(f"{{*}}{kind}/*[@speed]")  # version 1.0 spells their tag otherwise
            scheduled |= {element.get("waypointId"): element.get("speed") for element in elements}
    fixes, waypoints = [], root.findall("{*}waypoints/{*}waypoint")
    check_count(len(waypoints), path)
    for index, waypoint in enumerate(waypoints, 1):
        place, position = f"waypoint {index}", waypoint.find("{*}position")
        if position is None:
            raise InputError("has no <position>", path, place)
        leg: dict[str, str] = {}
        for element in (default, waypoint.find("{*}leg")):
            leg |= {} if element is None else element.attrib
        geometry = leg.get("geometryType", "Loxodrome")
        if geometry not in RTZ_GEOMETRIES:
            raise InputError(unknown_name("geometryType", geometry, RTZ_GEOMETRIES), path, place)
        speeds = (scheduled.get(waypoint.get("id")), leg.get("speedMax", leg.get("planSpeedMax")))
        knots = min(_knots(speed, math.inf, path, place) for speed in speeds)
        fixes.append(_fix(position, path, place, knots, geometry == "Loxodrome"))
    return fixes
