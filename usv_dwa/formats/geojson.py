"""GeoJSON: a line as a route, and shapes as land."""

import json
import logging
import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from priorplan_core.arrays import Floats, Ints
from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath, read_json
from usv_dwa.formats.places import Fix, LocalFrame, check_count, check_fixes
from usv_dwa.sim.world import Land

POINT_RADIUS = 1.0  # m: a Point in a land file is a buoy or a pile
SURROUNDINGS = 1.0  # deg of latitude round the route within which land is kept
LONGEST_EDGE = 0.005  # deg: edges are straight in degrees, so longer ones are divided before projection
MAX_FEATURES = 200_000
MAX_EDGES = 5_000_000  # once divided


class _Shapes(NamedTuple):
    parts: np.ndarray  # (n,) points, lines and polygons
    owners: Ints  # (n,) each one's index in `features`
    features: list[Any]
    is_collection: bool

    def place(self, feature: int) -> str:
        """Return where a feature is, for messages."""
        return f"features[{feature}]" if self.is_collection else ""


def _shapes(values: Any, path: FilePath) -> _Shapes:
    if not isinstance(values, dict) or "type" not in values:
        raise InputError(f"expected a GeoJSON object with a type, got {shown(values)}", path)
    is_collection = values["type"] == "FeatureCollection"
    features = values.get("features") if is_collection else [values]
    if not isinstance(features, list):
        raise InputError(f"expected a list, got {shown(features)}", path, "features")
    if len(features) > MAX_FEATURES:
        raise InputError(f"has {len(features):,} features; the limit is {MAX_FEATURES:,}", path)
    shapes = _Shapes(np.full(len(features), None), np.arange(len(features)), features, is_collection)
    for index, feature in enumerate(features):
        is_feature = isinstance(feature, dict) and feature.get("type") == "Feature"
        if (geometry := feature.get("geometry") if is_feature else feature) is not None:
            shapes.parts[index] = _geometry(geometry, path, shapes.place(index))
    parts, owners = shapes.parts, shapes.owners
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, whole = shapely.get_parts(parts, return_index=True)
        owners = owners[whole]
    filled = shapely.get_num_coordinates(parts) > 0
    parts, owners, bounds = parts[filled], owners[filled], shapely.bounds(parts[filled]).reshape(-1, 2, 2)
    for index in np.flatnonzero(~(np.abs(bounds) <= (360, 90)).all(axis=(1, 2)))[:1]:
        check_fixes([Fix(lon, lat, shapes.place(owners[index])) for lon, lat in bounds[index]], path)
    return shapes._replace(parts=parts, owners=owners)


def _geometry(values: Any, path: FilePath, place: str) -> shapely.Geometry:
    try:
        return shapely.from_geojson(json.dumps(values))
    except shapely.errors.GEOSException as error:
        cause = str(error).strip().rpartition("] ")[2].removeprefix("ParseException: ")
        raise InputError(f"not a valid geometry ({cause[:200]}): {shown(values)}", path, place) from None


def _speed(feature: dict[str, Any], path: FilePath, place: str) -> float:
    properties = feature.get("properties")
    speed = properties.get("speed") if isinstance(properties, dict) else None
    if speed is not None and not (type(speed) in (int, float) and 0 < speed < 1e6):
        raise InputError(f"expected a speed above 0 in m/s, got {shown(speed)}", path, place)
    return math.inf if speed is None else float(speed)


def parse_route(values: Any, path: FilePath) -> list[Fix]:
    """Return the LineString, or else the Points in order. A feature's `speed` property is in m/s."""
    shapes = _shapes(values, path)
    dimensions = shapely.get_dimensions(shapes.parts)
    lines = int((dimensions == 1).sum())
    chosen = dimensions == (1 if lines else 0)
    if not chosen.any():
        raise InputError("holds no LineString and no Points to follow; land goes in --map", path)
    check_count(int(shapely.get_num_coordinates(shapes.parts[chosen]).sum()), path)
    fixes: list[Fix] = []
    for part, owner in zip(shapes.parts[chosen], shapes.owners[chosen].tolist(), strict=True):
        place, points = shapes.place(owner), shapely.get_coordinates(part).tolist()
        # A point's speed is that of the leg to it, so the first one's is never used.
        speed = _speed(shapes.features[owner], path, place) if lines or fixes else math.inf
        # A line that crosses the 180th meridian comes cut in two.
        if lines and fixes and ((fixes[-1].lon - points[0][0]) % 360 or fixes[-1].lat != points[0][1]):
            raise InputError(f"holds {lines} lines that do not join end to end; give one", path, place)
        fixes += [Fix(lon, lat, place, speed) for lon, lat in points]
    return fixes


def read_land(path: FilePath, frame: LocalFrame, route: Floats) -> Land:
    """Return the polygons, lines and points that lie round an (n, 2) route in `frame`."""
    parts = _near(_shapes(read_json(path), path).parts, frame, route)
    if not len(parts):
        note = "%s: nothing in it lies within %g degree of the route; GeoJSON gives the longitude first"
        logging.getLogger(__name__).warning(note, path, SURROUNDINGS)
    if shapely.length(parts).sum() / LONGEST_EDGE > MAX_EDGES:
        problem = (
            f"its shores near the route are longer than the limit of {MAX_EDGES * LONGEST_EDGE:,.0f} degrees"
        )
        raise InputError(problem, path)
    parts = shapely.transform(shapely.segmentize(parts, LONGEST_EDGE), frame.to_metres)
    is_point = shapely.get_dimensions(parts) == 0
    centres = shapely.get_coordinates(parts[is_point])
    circles = np.column_stack([centres, np.full(len(centres), POINT_RADIUS)])
    return Land(shapely.union_all(shapely.make_valid(parts[~is_point])), circles)


def _near(parts: np.ndarray, frame: LocalFrame, route: Floats) -> np.ndarray:
    """Return the parts (n,) of shapes, in degrees, that lie in the route's surroundings."""
    west, _, east, _ = shapely.bounds(parts).T
    for index in np.flatnonzero(east - west > 300):
        parts[index] = _unwrapped(parts[index])
    lon, lat = frame.to_lonlat(route).T
    lon, wide = (
        np.unwrap(lon, period=360),
        SURROUNDINGS / max(math.cos(math.radians(np.abs(lat).max())), 0.02),
    )
    box = np.array([lon.min() - wide, lat.min() - SURROUNDINGS, lon.max() + wide, lat.max() + SURROUNDINGS])
    tree, near = shapely.STRtree(parts), []
    for turn in (-360, 0, 360):
        window = shapely.box(*box + np.array([turn, 0, turn, 0]))
        near.append(shapely.intersection(shapely.make_valid(parts[np.sort(tree.query(window))]), window))
    pieces = shapely.get_parts(shapely.get_parts(np.concatenate(near)))
    return np.compress(~shapely.is_empty(pieces), pieces)


def _unwrapped(geometry: shapely.Geometry) -> shapely.Geometry:
    """Mend a shape that jumps from 180 east to 180 west where it should have been cut."""
    points = shapely.get_coordinates(geometry)
    jumps = np.abs(np.diff(points[:, 0]))
    if not np.any((jumps > 300) & (jumps < 360)):
        return geometry
    points[:, 0] = np.unwrap(points[:, 0], period=360)
    return shapely.set_coordinates(geometry, points)
