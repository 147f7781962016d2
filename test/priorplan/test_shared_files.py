"""Each file of the public data, against what another reader or the file's own text says it holds."""

import csv
import json
import re

import gpxpy
import numpy as np
import pytest
import shapely
import trimesh
import yaml
from PIL import Image
from pyproj import Geod
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.formats.meshes import read_mesh
from manipulator_sampler.formats.problem import find_problems, load_problem
from priorplan_core.errors import InputError
from priorplan_core.tables import read_table
from usv_dwa import load_route, load_scenario
from usv_dwa.formats.nav2 import read_map

KNOT = 1852 / 3600
REFUSED = {
    "digicam_control": "has 0 waypoints",
    "structured_scan": "'StructureScan' holds no waypoints",
    "missing_items": "the survey has no Items",
    "survey_wrong_version": "survey version 9",
    "without_mission": "mission: is missing",
    "wrong_mission_version": "mission.version: .* got 7",
    "wrong_overall_version": "version: .* got 42",
    # It goes round the world.
    "MandatoryElementsAndAttributes": r"waypoint 4: lies 14,\d+ km from the start.* split the route",
}


def peer_yaml(file):
    return yaml.load(file.read_text(), yaml.CSafeLoader)


def check_robot(urdf):
    text, srdf = re.sub(r"(?s)<!--.*?-->", "", urdf.read_text()), urdf.with_suffix(".srdf")
    robot = load_robot(urdf, srdf)
    assert set(robot.links) == set(re.findall(r'<link\s+name="([^"]+)"', text))
    assert sum(len(link.shapes) for link in robot.links.values()) == text.count("</collision>")
    pairs = re.findall(r'<disable_collisions link1="([^"]+)" link2="([^"]+)"', srdf.read_text())
    assert robot.allowed == {frozenset(pair) for pair in pairs if set(pair) <= set(robot.links)}
    return [srdf, *(file for pair in find_problems(urdf.parent) for file in check_problem(*pair, robot))]


def check_problem(scene_file, request_file, robot):
    scene, request = load_problem(scene_file, request_file, robot)
    items, asked = peer_yaml(scene_file)["world"]["collision_objects"], peer_yaml(request_file)
    assert scene.body_names() == [item["id"] for item in items]
    unmoved = {"position": [0, 0, 0], "orientation": [0, 0, 0, 1]}
    outer = [item.get("pose", unmoved) for item in items for _ in item["primitives"]]
    inner = [pose for item in items for pose in item["primitive_poses"]]
    turn, own_turn = (Rotation.from_quat([pose["orientation"] for pose in poses]) for poses in (outer, inner))
    centres = turn.apply([pose["position"] for pose in inner]) + np.array(
        [pose["position"] for pose in outer]
    )
    sizes = [part["dimensions"] for item in items for part in item["primitives"]]
    halves = [np.divide(size, 2) if len(size) == 3 else [size[1], size[1], size[0] / 2] for size in sizes]
    assert np.allclose(scene.shape_rows["pose"][:, :3, 3], centres)
    assert np.allclose(scene.shape_rows["pose"][:, :3, :3], (turn * own_turn).as_matrix())
    assert np.allclose(scene.shape_rows["half_size"], halves)
    start, (goal,) = asked["start_state"]["joint_state"], asked["goal_constraints"]
    assert request.start.items() <= dict(zip(start["name"], start["position"], strict=True)).items()
    assert request.goals[0].positions == {c["joint_name"]: c["position"] for c in goal["joint_constraints"]}
    return scene_file, request_file


def check_mesh(file):
    ours, theirs = read_mesh(file, (1, 1, 1)), trimesh.load_mesh(file, process=False)
    np.testing.assert_array_equal(ours.vertices[ours.faces], theirs.triangles)


def plan_positions(items, home):
    for item in items:
        if item["type"] == "ComplexItem":
            yield from plan_positions(item["TransectStyleComplexItem"]["Items"], home)
        elif item["command"] in (16, 21, 22) and item["params"][4]:
            yield item["params"][4:6]
        elif item["command"] == 20:
            yield home


def positions_in(file):
    """Return a route file's (n, 2) latitudes and longitudes."""
    text = file.read_text()
    if file.suffix == ".gpx":
        gpx = gpxpy.parse(text)
        points = gpx.routes[0].points if gpx.routes else gpx.walk(only_points=True)
        return np.array([(point.latitude, point.longitude) for point in points])
    if file.suffix == ".rtz":
        return np.array(re.findall(r'<position lat="(.*?)"\s+lon="(.*?)"', text), float)
    if file.suffix == ".plan":
        mission = json.loads(text)["mission"]
        return np.array(list(plan_positions(mission["items"], mission["plannedHomePosition"][:2])))
    rows = np.loadtxt(file, skiprows=1)
    return np.where(rows[:, 3:4] == 20, rows[0, 8:10], rows[:, 8:10])


def check_route(file):
    if reason := next((reason for end, reason in REFUSED.items() if file.stem.endswith(end)), None):
        with pytest.raises(InputError, match=reason):
            load_route(file)
        return
    (route, frame), expected = load_route(file), positions_in(file)[:, ::-1]
    ours = frame.to_lonlat(route.points)
    # Long legs have points in between, which are on the way: a rhumb line is a little longer than a geodesic.
    assert cdist(expected, ours).min(axis=1).max() < 1e-7
    length, least = (Geod(ellps="WGS84").line_length(*line.T) for line in (ours, expected))
    assert length == pytest.approx(least, rel=1e-3)


def check_situation(file):
    values = json.loads(file.read_text())
    scenario, frame = load_scenario(traffic=file)
    own = values["ownShip"]["waypoints"]
    assert frame.to_lonlat(scenario.route.points)[-1] == pytest.approx(
        [*map(own[-1]["position"].get, ("lon", "lat"))]
    )
    assert scenario.route.speeds == pytest.approx(own[-1]["leg"]["sog"] * KNOT)
    for ship, given in zip(scenario.ships, values["targetShips"], strict=True):
        way, size = given["waypoints"], given["static"]["dimensions"]
        expected = [[point["position"]["lon"], point["position"]["lat"]] for point in way]
        np.testing.assert_allclose(frame.to_lonlat(ship.points), expected, rtol=0, atol=1e-8)
        assert ship.speeds == pytest.approx(way[-1]["leg"]["sog"] * KNOT)
        assert (ship.length, ship.beam) == (size["length"], size["width"])


def check_encounters(file):
    rows = np.loadtxt(file, delimiter=",", skiprows=1)
    for case in np.unique(rows[:, 0]):
        ships = load_scenario(traffic=file, case=int(case))[0].ships
        for ship, (east, north, speed, course) in zip(ships, rows[rows[:, 0] == case][1:, 2:], strict=True):
            expected = east + speed * np.sin(np.radians(course)), north + speed * np.cos(np.radians(course))
            assert ship.positions(np.ones(1))[0] == pytest.approx(expected, abs=1e-6)


def check_table(file):
    header = next(csv.reader([file.read_text().partition("\n")[0]]))
    columns = read_table(file, [header]).columns
    np.testing.assert_array_equal(list(columns.values()), np.loadtxt(file, delimiter=",", skiprows=1).T)


def check_map(file):
    about, raster = peer_yaml(file), read_map(file)
    image = file.with_name(about["image"])
    darkness = 1 - np.asarray(Image.open(image).convert("L")) / 255
    np.testing.assert_array_equal(raster.blocked[::-1], darkness >= about["free_thresh"])
    assert (raster.resolution, list(raster.origin)) == (about["resolution"], about["origin"])
    return [image]


@pytest.mark.parametrize("system", ["arm", "usv"])
def test_every_file_is_read_correctly_or_refused_for_the_right_reason(data, tmp_path, system):
    def check_coast(file):
        land = shapely.union_all(shapely.from_geojson(file.read_text()).geoms)
        west, south, east, north = land.bounds
        (tmp_path / "route.csv").write_text(f"lat,lon\n{south},{west}\n{north},{east}")
        scenario, frame = load_scenario(tmp_path / "route.csv", file)
        probes = np.random.default_rng(0).uniform((west, south), (east, north), (500, 2))
        covered = scenario.land.covers(frame.to_metres(probes))
        np.testing.assert_array_equal(covered, shapely.contains_xy(land, *probes.T))

    def check_spare_image(file):
        about = file.with_suffix(".yaml").read_text().replace("testmap.png", str(file))
        (tmp_path / "map.yaml").write_text(about)
        assert (
            read_map(tmp_path / "map.yaml").blocked.tolist()
            == (np.asarray(Image.open(file))[::-1] < 206).tolist()
        )

    checks = {
        "*/*.urdf": check_robot,
        "*/meshes/**/*.[oOsS][bBtT][jJlL]": check_mesh,
        "routes/*/*": check_route,
        "traffic/*.json": check_situation,
        "traffic/*.csv": check_encounters,
        "barn/*.csv": check_table,
        "maps/*.yaml": check_map,
        "maps/testmap.pgm": check_spare_image,
        "coast/*": check_coast,
    }
    no_input = re.compile(r"LICENSE|Apache|licenses/|\.mtl$")  # a mesh's colours are not read
    files = {file for file in (data / system).rglob("*") if file.is_file()}
    files = {file for file in files if not no_input.search(file.relative_to(data).as_posix())}
    checked = set()
    for pattern, check in checks.items():
        for file in sorted(files.intersection((data / system).glob(pattern))):
            checked |= {file, *(check(file) or ())}
    assert checked == files
    assert len(files) > 50
