"""GeoJSON: a line as a route, and shapes as land."""

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath, read_json
from usv_dwa.formats.places import Fix, LocalFrame, check_fixes
from usv_dwa.sim.world import Land

POINT_RADIUS = 1.0  # m: a Point in a land file is a buoy or a pile
SURROUNDINGS = 1.0  # deg of latitude round the route within which land is kept
LONGEST_EDGE = 0.005  # deg: edges are straight in degrees, so longer ones are divided before projection


class _Shape(NamedTuple):
    geometry: shapely.Geometry  # one point, line or polygon
    properties: dict[str, Any]
    place: str


def _shapes(values: Any, path: FilePath) -> Iterator[_Shape]:
    if not isinstance(values, dict) or "type" not in values:
        raise InputError(f"expected a GeoJSON object with a type, got {shown(values)}", path)
    features = values.get("features") if values["type"] == "FeatureCollection" else [values]
    if not isinstance(features, list):
        raise InputError(f"expected a list, got {shown(features)}", path, "features")
    for index, feature in enumerate(features):
        place = f"features[{index}]" if "features" in values else ""
        is_feature = isinstance(feature, dict) and feature.get("type") == "Feature"
        if is_feature and feature.get("geometry") is None:
            continue
        try:
            geometry = shapely.from_geojson(json.dumps(feature["geometry"] if is_feature else feature))
        except shapely.errors.GEOSException as error:
            raise InputError(f"not a valid geometry: {str(error).strip()}", path, place) from None
        properties = feature.get("properties")
        for part in shapely.get_parts(shapely.get_parts(geometry)):
            if not part.is_empty:
                west, south, east, north = part.bounds
                check_fixes([Fix(west, south, place), Fix(east, north, place)], path)
                yield _Shape(part, properties if isinstance(properties, dict) else {}, place)


def parse_route(values: Any, path: FilePath) -> list[Fix]:
    """Return the LineString, or else the Points in order. A feature's `speed` property is in m/s."""
    shapes = list(_shapes(values, path))
    lines = [shape for shape in shapes if shape.geometry.geom_type == "LineString"]
    fixes: list[Fix] = []
    for shape in lines or [shape for shape in shapes if shape.geometry.geom_type == "Point"]:
        speed, points = shape.properties.get("speed"), shapely.get_coordinates(shape.geometry).tolist()
        if not isinstance(speed, int | float | None):
            raise InputError(f"expected a speed in m/s, got {shown(speed)}", path, shape.place)
        # A line that crosses the 180th meridian comes cut in two.
        if lines and fixes and ((fixes[-1].lon - points[0][0]) % 360 or fixes[-1].lat != points[0][1]):
            raise InputError(
                f"holds {len(lines)} lines that do not join end to end; give one", path, shape.place
            )
        fixes += [Fix(lon, lat, shape.place, math.inf if speed is None else speed) for lon, lat in points]
    return fixes


def read_land(path: FilePath, frame: LocalFrame, route: Floats) -> Land:
    """Return the polygons, lines and points that lie round an (n, 2) route in `frame`."""
    geometries = [_unwrapped(shape.geometry) for shape in _shapes(read_json(path), path)]
    lon, lat = frame.to_lonlat(route).T
    lon, wide = (
        np.unwrap(lon, period=360),
        SURROUNDINGS / max(math.cos(math.radians(np.abs(lat).max())), 0.02),
    )
    box = np.array([lon.min() - wide, lat.min() - SURROUNDINGS, lon.max() + wide, lat.max() + SURROUNDINGS])
    valid = shapely.make_valid(np.array(geometries, dtype=object))
    near = [
        shapely.intersection(valid, shapely.box(*box + np.array([turn, 0, turn, 0])))
        for turn in (-360, 0, 360)
    ]
    parts = shapely.get_parts(shapely.get_parts(np.concatenate(near)))
    parts = shapely.transform(
        shapely.segmentize(parts[~shapely.is_empty(parts)], LONGEST_EDGE), frame.to_metres
    )
    is_point = shapely.get_dimensions(parts) == 0
    centres = shapely.get_coordinates(parts[is_point])
    circles = np.column_stack([centres, np.full(len(centres), POINT_RADIUS)])
    return Land(shapely.union_all(shapely.make_valid(parts[~is_point])), circles)


def _unwrapped(geometry: shapely.Geometry) -> shapely.Geometry:
    """Mend a shape that jumps from 180 east to 180 west where it should have been cut."""
    points = shapely.get_coordinates(geometry)
    jumps = np.abs(np.diff(points[:, 0]))
    if not np.any((jumps > 300) & (jumps < 360)):
        return geometry
    points[:, 0] = np.unwrap(points[:, 0], period=360)
    return shapely.set_coordinates(geometry, points)
