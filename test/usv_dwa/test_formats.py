import json

import gpxpy
import numpy as np
import pytest
import shapely
from PIL import Image
from pyproj import Geod

from priorplan_core.errors import InputError
from usv_dwa import load_route, load_scenario
from usv_dwa.formats.nav2 import read_map
from usv_dwa.formats.tracks import write_track

KNOT = 1852 / 3600
LONLAT = [(10.0, 59.0), (10.01, 59.0), (10.01, 59.01)]


def item(command, *params):
    return {
        "type": "SimpleItem",
        "command": command,
        "frame": 3,
        "params": [*params, *[0] * (7 - len(params))],
    }


def plan(*items):
    mission = {"version": 2, "cruiseSpeed": 2, "vehicleType": 11, "plannedHomePosition": [59, 10, 0]}
    return json.dumps({"fileType": "Plan", "version": 1, "mission": mission | {"items": items}})


GO = [item(16, 0, 0, 0, None, lat, lon) for lon, lat in LONLAT]
SAME_ROUTE = {  # 2 m/s, then 3 m/s
    "a.csv": "lat,lon,speed\n59,10,2\n59,10.01,3\n59.01,10.01,\n",
    "b.CSV": "\ufeffSurvey\r\nLongitude;Latitude;Speed (m/s)\r\n"
    "10;59;2\r\n\r\n10,01;59;2\r\n10,01;59;3\r\n10,01;59,01;0\r\n",
    "a.plan": plan(*GO[:2], item(178, 1, 3), GO[2]),
    "a.waypoints": "QGC WPL 110\n0 1 0 16 0 0 0 0 59 10 0 1\n1 0 3 178 1 2 0 0 0 0 0 1\n"
    "2 0 3 16 0 0 0 0 59 10.01 0 1\n3 0 3 178 1 3 0 0 0 0 0 1\n4 0 3 16 0 0 0 0 59.01 10.01 0 1\n",
    "a.gpx": f'<gpx xmlns:o="o"><rte><extensions><o:planned_speed>{2 / KNOT}</o:planned_speed></extensions>'
    '<rtept lat="59" lon="10"/><rtept lat="59" lon="10.01"/><rtept lat="59.01" lon="10.01">'
    f'<extensions><o:rte_properties planned_speed="{3 / KNOT}"/></extensions></rtept></rte></gpx>',
    "a.rtz": f'<route><waypoints><defaultWaypoint><leg speedMax="{3 / KNOT}"/></defaultWaypoint>'
    + "".join(
        f'<waypoint id="{k}"><position lat="{lat}" lon="{lon}"/></waypoint>'
        for k, (lon, lat) in enumerate(LONLAT)
    )
    + f'</waypoints><schedules><schedule><manual><scheduleElement waypointId="1" speed="{2 / KNOT}"/>'
    "</manual></schedule></schedules></route>",
    "a.geojson": json.dumps(
        {
            "type": "FeatureCollection",
            "features": [
                {
                    "type": "Feature",
                    "properties": {"speed": k + 2},
                    "geometry": {"type": "LineString", "coordinates": LONLAT[k : k + 2]},
                }
                for k in (0, 1)
            ],
        }
    ),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAME_ROUTE)
def test_every_format_gives_the_same_route(saved, name):
    route, frame = load_route(saved(name, SAME_ROUTE[name]))
    assert frame.to_lonlat(route.points) == pytest.approx(np.array(LONLAT), abs=1e-9)
    assert route.speeds == pytest.approx([2, 3])
    assert route.along[-1] == pytest.approx(Geod(ellps="WGS84").line_length(*zip(*LONLAT, strict=True)))


def test_a_mission_jumps_and_returns_to_launch(saved):
    route, frame = load_route(
        saved("a.plan", plan(GO[1] | {"doJumpId": 4}, GO[2], item(177, 4, 1), item(20)))
    )
    assert frame.to_lonlat(route.points) == pytest.approx(np.array(LONLAT)[[1, 2, 1, 2, 0]])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "x,y\n0,0\n1,oops\n", "line 3, column y: expected a finite number, got 'oops'"),
        ("a.csv", "x,y\n1,1\n1,1\n", "the same point"),
        ("a.csv", "x,y\n1,1\n", "has 1 waypoints"),
        ("a.csv", "lat,lon\n129,35\n129.1,35\n", "line 2: expected a latitude within 90"),
        ("a.csv", "x,y,speed\n0,0,-1\n5,0,1\n", "line 2: expected a speed above 0, got -1"),
        ("a.gpx", '<gpx><wpt lat="1" lon="2"/><wpt lat="N" lon="2"/></gpx>', "wpt 2, lat: expected a number"),
        ("a.gpx", "<gpx>" + '<rte><rtept lat="1" lon="2"/></rte>' * 2 + "</gpx>", "holds 2 <rte>"),
        ("a.plan", plan(*GO, item(177, -1, -1)), "a jump needs an existing item and a finite count"),
        ("a.plan", plan(GO[0], GO[1] | {"frame": 1}), r"items\[1\]: frame 1 is not global"),
        ("a.waypoints", "QGC WPL 110\n0 1 0 16\n", "line 2: expected 12 columns"),
        ("a.geojson", '{"type": "LineString", "coordinates": "no"}', "not a valid geometry"),
        ("a.plan", plan(GO[0], GO[1] | {"command": 34}), "command 34 is not supported"),
        ("a.plan", plan(GO[0], GO[1] | {"command": None}, GO[2]), r"items\[1\].command: is missing"),
        ("a.plan", plan(GO[0], item(16, 0, 0, 0, 0, None, 10)), "needs both latitude and longitude"),
        ("a.csv", "lat,lon,speed (km/h)\n59,10,5\n59,11,5", r"the unit in 'speed \(km/h\)'"),
        ("a.geojson", shapely.to_geojson(shapely.box(0, 0, 1, 1)), "holds no LineString and no Points"),
        ("a.kml", "", "unknown kind of route file '.kml'"),
    ],
)
def test_bad_routes_are_refused_with_place_and_value(saved, name, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        load_route(saved(name, text))
    assert refusal.value.source.endswith(name)


def test_a_voyage_across_the_180th_meridian(saved, cli, tmp_path):
    route = saved("route.csv", "lat,lon\n-17,179.995\n-17,-179.995\n")
    halves = [
        shapely.box(179.9995, -17.0004, 180, -16.9994),
        shapely.box(-180, -17.0004, -179.9995, -16.9994),
    ]
    land = saved("land.geojson", shapely.to_geojson(shapely.MultiPolygon(halves)))
    out = tmp_path / "track.geojson"
    result = json.loads(cli("usv", "run", "--route", route, "--map", land, "--out", out, "--json").stdout)
    assert result["success"]
    assert 1065 < result["distance_m"] < 1200
    assert len(result["track_lonlat"]) == len(result["track"])
    track = shapely.from_geojson(out.read_text()).geoms[0]
    assert len(track.geoms) == 2
    assert not track.intersects(shapely.MultiPolygon(halves))


def test_tracks_are_read_back_by_others(tmp_path):
    track, lonlat = np.arange(18.0).reshape(3, 6), np.array(LONLAT)
    for suffix in ("gpx", "csv"):
        write_track(tmp_path / f"a.{suffix}", track, lonlat)
    points = gpxpy.parse((tmp_path / "a.gpx").read_text()).tracks[0].segments[0].points
    assert [(point.longitude, point.latitude) for point in points] == LONLAT
    assert np.array_equal(
        np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1), np.hstack([track, lonlat])
    )


@pytest.mark.parametrize(
    ("extra", "blocked"),
    [
        ("", [1, 1, 1, 0]),
        ("negate: 1", [0, 1, 1, 1]),
        ("mode: scale", [1, 0, 0, 0]),
        ("mode: raw", [0, 1, 1, 1]),
    ],
)
def test_nav2_maps_follow_their_mode_and_put_the_top_row_last(saved, tmp_path, extra, blocked):
    Image.fromarray(np.array([[0], [100], [205], [254]], np.uint8)).save(tmp_path / "m.pgm")
    about = "image: m.pgm\nresolution: 0.5\norigin: [1, 2, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    raster = read_map(saved("m.yaml", about + extra))
    assert raster.covers(np.array([(1.2, y) for y in (3.7, 3.2, 2.7, 2.2)])).tolist() == blocked


def test_what_is_left_out_of_a_voyage_draws_a_warning(saved, caplog):
    fenced = json.loads(plan(*GO)) | {"geoFence": {"circles": [{"inclusion": False}]}}
    swapped = shapely.to_geojson(shapely.box(59, 10, 59.01, 10.01))
    misspelt = {"ownShip": {}, "TargetShips": [{}]}
    load_scenario(
        saved("a.plan", json.dumps(fenced)),
        saved("a.geojson", swapped),
        saved("a.json", json.dumps(misspelt)),
    )
    for warning in ("geoFence is not kept to", "gives the longitude first", "no ship but the own one"):
        assert warning in caplog.text


def test_a_traffic_table_with_headings_in_words(saved):
    table = (
        "Ship;East (m);North (m);Speed (m/s);Course (°);Length;Beam [m]\n0;0;0;5;0;8;2\n1;30;900;2,5;90;20;4"
    )
    (ship,) = load_scenario(traffic=saved("a.csv", table))[0].ships
    assert (ship.length, ship.beam) == (20, 4)
    assert ship.positions(np.array([2.0]))[0] == pytest.approx([35, 900])


def test_metres_and_degrees_are_never_mixed(saved):
    with pytest.raises(InputError, match="is in latitude and longitude, but the route is in x,y metres"):
        load_scenario(saved("a.csv", "x,y\n0,0\n9,9\n"), saved("a.geojson", "{}"))


def test_a_traffic_situation_gives_the_route_and_the_ships_in_si_units(saved):
    own = {"waypoints": [{"position": {"lon": lon, "lat": lat}, "leg": {"sog": 10}} for lon, lat in LONLAT]}
    other = {
        "initial": {"position": {"lon": 10, "lat": 59}, "sog": 4, "cog": 90},
        "static": {"dimensions": {"a": 20, "b": 10, "c": 3, "d": 3}},
    }
    scenario, _ = load_scenario(traffic=saved("a.json", json.dumps({"ownShip": own, "targetShips": [other]})))
    (ship,) = scenario.ships
    assert scenario.route.speeds == pytest.approx([10 * KNOT] * 2)
    assert (ship.length, ship.beam) == (30, 6)
    assert ship.positions(np.array([3600.0]))[0] == pytest.approx([4 * 1852, 0], abs=1e-6)
