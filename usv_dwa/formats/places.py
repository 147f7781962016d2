"""Positions as files give them, and the flat frame in which they are sailed."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from pyproj import Geod, Proj

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath
from priorplan_core.settings import input_error
from usv_dwa.route import MAX_WAYPOINTS, Route

KNOT = 1852 / 3600  # m/s
LONGEST_STRAIGHT = 12_000.0  # m: longer legs get points in between, so that they keep their curve
MAX_RANGE = 10_000_000.0  # m from the first waypoint; the far half of the globe has no usable scale

_EARTH = Geod(ellps="WGS84")


class Foreign(BaseModel):
    """Part of somebody else's file format: we read the fields that we need and let the others be."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Any, source: FilePath) -> Self:
        """Validate plain data that came from `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise input_error(error, cls, source) from None


class Fix(NamedTuple):
    """A waypoint in a file, with the leg that leads to it."""

    lon: float  # deg, WGS84
    lat: float
    place: str  # where in the file, for messages
    speed: float = math.inf  # m/s
    rhumb: bool = False  # a line of constant bearing, not the shortest way


class LocalFrame:
    """Metres east and north of an origin. Distances and bearings from the origin are exact."""

    def __init__(self, lon: float, lat: float) -> None:
        self._projection = Proj(proj="aeqd", lon_0=lon, lat_0=lat, ellps="WGS84")

    def to_metres(self, lonlat: Floats) -> Floats:
        """Return (n, 2) x and y for (n, 2) longitude and latitude."""
        return np.column_stack(self._projection(lonlat[:, 0], lonlat[:, 1]))

    def to_lonlat(self, points: Floats) -> Floats:
        """Undo `to_metres`."""
        return np.column_stack(self._projection(points[:, 0], points[:, 1], inverse=True))


def number(text: str | None, source: FilePath, place: str) -> float:
    """Return the finite number in a field of text."""
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            "is missing" if text is None else f"expected a number, got {shown(text)}", source, place
        )
    return value


def check_count(waypoints: int, source: FilePath) -> None:
    """Refuse too few or too many waypoints for a route."""
    if not 2 <= waypoints <= MAX_WAYPOINTS:
        raise InputError(f"has {waypoints:,} waypoints; a route needs 2 to {MAX_WAYPOINTS:,}", source)


def check_fixes(fixes: Sequence[Fix], source: FilePath) -> None:
    """Refuse positions that are not on the globe."""
    for fix in fixes:
        if not (abs(fix.lat) <= 90 and abs(fix.lon) <= 360):
            problem = (
                f"expected a latitude within 90 and a longitude within 360 degrees, got {fix.lat}, {fix.lon}"
            )
            raise InputError(problem, source, fix.place)


def place_route(fixes: Sequence[Fix], source: FilePath) -> tuple[Route, LocalFrame]:
    """Return the route through the fixes, in a frame that has its origin at the first."""
    check_count(len(fixes), source)
    check_fixes(fixes, source)
    frame, ends = LocalFrame(fixes[0].lon, fixes[0].lat), np.array([fix[:2] for fix in fixes])
    ranges = np.hypot(*frame.to_metres(ends).T)
    lengths = _EARTH.inv(*ends[:-1].T, *ends[1:].T)[2]
    if lengths.sum() > 10 * MAX_RANGE:
        raise InputError(
            f"is {lengths.sum() / 1000:,.0f} km long; the limit is {MAX_RANGE / 100:,.0f} km", source
        )
    lonlat, speeds = [(fixes[0].lon, fixes[0].lat)], []
    for start, end, length, away in zip(fixes, fixes[1:], lengths, ranges[1:], strict=False):
        if not away <= MAX_RANGE:
            problem = (
                f"lies {away / 1000:,.0f} km from the start. A route is sailed on one flat chart, which "
                f"reaches {MAX_RANGE / 1000:,.0f} km; split the route before this waypoint"
            )
            raise InputError(problem, source, end.place)
        if not end.speed > 0:
            raise InputError(
                f"expected a speed above 0 on the leg to here, got {end.speed}", source, end.place
            )
        between = _between(start, end, int(length / LONGEST_STRAIGHT))
        lonlat += [*between, (end.lon, end.lat)]
        speeds += [end.speed] * (len(between) + 1)
    return Route.through(frame.to_metres(np.array(lonlat)), speeds, source), frame


def _between(start: Fix, end: Fix, count: int) -> list[tuple[float, float]]:
    if count == 0:
        return []
    if not end.rhumb:
        return list(_EARTH.npts(start.lon, start.lat, end.lon, end.lat, count))
    mercator = Proj(proj="merc", lon_0=start.lon, ellps="WGS84")  # where a rhumb line is straight
    line = np.linspace(mercator(start.lon, start.lat), mercator(end.lon, end.lat), count + 2)[1:-1]
    return list(zip(*mercator(line[:, 0], line[:, 1], inverse=True), strict=True))
