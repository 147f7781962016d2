"""A sailed track as CSV, GeoJSON or GPX."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import FilePath, write_text, written_whole

FORMATS = (".json", ".csv", ".geojson", ".gpx")


def track_format(path: FilePath, geographic: bool) -> str:
    """Return which of `FORMATS` a file's name asks for, if the run can be written so."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(unknown_name("kind of output file", suffix, FORMATS), path)
    if suffix in (".geojson", ".gpx") and not geographic:
        raise InputError(
            "needs latitude and longitude, but the route is in x,y metres; use .csv or .json", path
        )
    return suffix


def write_track(path: FilePath, track: Floats, lonlat: Floats | None) -> None:
    """Write an (n, 6) track, and its (n, 2) positions on the globe if it has any."""
    suffix = track_format(path, lonlat is not None)
    if suffix == ".csv" or lonlat is None:
        header = "t,x,y,yaw,speed,yaw_rate" + ("" if lonlat is None else ",lon,lat")
        table = track if lonlat is None else np.hstack([track, lonlat])
        with written_whole(path) as temporary:
            np.savetxt(temporary, table, "%.12g", ",", header=header, comments="")
    else:
        write_text(path, _gpx(lonlat) if suffix == ".gpx" else _geojson(track, lonlat))


def _gpx(lonlat: Floats) -> str:
    points = "".join(f'<trkpt lat="{lat:.8f}" lon="{lon:.8f}"/>\n' for lon, lat in lonlat.tolist())
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gpx version="1.1" creator="priorplan" xmlns="http://www.topografix.com/GPX/1/1">\n'
        f"<trk><trkseg>\n{points}</trkseg></trk></gpx>\n"
    )


def _geojson(track: Floats, lonlat: Floats) -> str:
    """Return one feature, cut wherever it crosses the 180th meridian, as RFC 7946 asks."""
    points = lonlat.round(8) if len(lonlat) > 1 else lonlat.repeat(2, axis=0)
    lines = [
        line.tolist() for line in np.split(points, np.flatnonzero(np.abs(np.diff(points[:, 0])) > 180) + 1)
    ]
    for before, after in pairwise(lines):
        meridian, lat = (180.0 if before[-1][0] > 0 else -180.0), 0.5 * (before[-1][1] + after[0][1])
        before.append([meridian, lat])
        after.insert(0, [-meridian, lat])
    geometry = {"type": "MultiLineString", "coordinates": lines}
    if len(lines) == 1:
        geometry = {"type": "LineString", "coordinates": lines[0]}
    feature = {"type": "Feature", "properties": {"time_s": track[-1, 0]}, "geometry": geometry}
    return json.dumps({"type": "FeatureCollection", "features": [feature]}) + "\n"
