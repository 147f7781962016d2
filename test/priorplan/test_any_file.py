"""Every reader, fed what was written from known values, and the same with damage."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import wheel_leg_planner
from manipulator_sampler.formats.clouds import load_cloud
from manipulator_sampler.formats.description import DEFAULT_URDF, load_robot
from manipulator_sampler.formats.meshes import read_mesh
from manipulator_sampler.formats.problem import load_problem
from priorplan_core.errors import InputError
from priorplan_core.networks import Network
from priorplan_core.paths import data_path
from usv_dwa import load_route, load_scenario, load_vessel
from usv_dwa.formats.nav2 import read_map
from usv_dwa.policy import MODELS, ConstantWeights

ARM = load_robot()
SCENE, REQUEST = (data_path(f"config/arm/{name}.yaml") for name in ("scene", "request_pose"))
GRID = wheel_leg_planner.GridSettings(resolution=0.1, height_range=0.255)
MAP = "image: {}\nresolution: 0.5\norigin: [1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"


def rows(template, values):
    return "".join(template.format(*row) for row in np.asarray(values).tolist())


def plan(lonlat):
    items = [
        {"type": "SimpleItem", "command": 16, "frame": 3, "params": [0, 0, 0, None, y, x, 0]}
        for x, y in lonlat
    ]
    return json.dumps({"fileType": "Plan", "version": 1, "mission": {"version": 2, "items": items}})


def situation(lonlat):
    ship = {"waypoints": [{"position": {"lon": x, "lat": y}, "leg": {"sog": 10}} for x, y in lonlat]}
    return json.dumps({"ownShip": ship, "targetShips": [ship | {"static": {"dimensions": {"length": 9}}}]})


def pcd(points, form):
    header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nPOINTS {len(points)}\nDATA {form}\n"
    return header.encode() + (points.tobytes() if form == "binary" else rows("{} {} {}\n", points).encode())


def npy(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def image(pixels, kind, mode="L", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, kind, **options)
    return file.getvalue()


ROUTES = {
    "r.csv": lambda lonlat: "lon,lat,speed\n" + rows("{},{},2\n", lonlat),
    "r.TXT": lambda lonlat: "Longitude (deg)\tLatitude\r\n" + rows("{}\t{}\r\n", lonlat),
    "r.gpx": lambda lonlat: "<gpx><rte>" + rows('<rtept lon="{}" lat="{}"/>', lonlat) + "</rte></gpx>",
    "r.rtz": lambda lonlat: "<route><waypoints>{}</waypoints></route>".format(
        rows('<waypoint><position lon="{}" lat="{}"/><leg speedMax="9"/></waypoint>', lonlat)
    ),
    "r.waypoints": lambda lonlat: "QGC WPL 110\n" + rows("0 0 3 16 0 0 0 0 {1} {0} 0 1\n", lonlat),
    "r.geojson": lambda lonlat: json.dumps({"type": "LineString", "coordinates": lonlat}),
    "r.plan": plan,
}
CLOUDS = {
    "c.csv": lambda points: "x,y,z\n" + rows("{},{},{}\n", points),
    "c.xyz": lambda points: rows("{} {} {}\n", points),
    "text.pcd": lambda points: pcd(points, "ascii"),
    "binary.pcd": lambda points: pcd(points, "binary"),
    "text.ply": lambda points: trimesh.PointCloud(points).export(file_type="ply", encoding="ascii"),
    "binary.ply": lambda points: trimesh.PointCloud(points).export(file_type="ply"),
    "c.npy": npy,
}
MESHES = {f"m.{kind}": {"file_type": kind} for kind in ("stl", "obj", "dae", "ply", "off", "glb")} | {
    "text.stl": {"file_type": "stl_ascii"},
    "m text.ply": {"file_type": "ply", "encoding": "ascii"},
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any file")

    def save(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    save("route.csv", "lat,lon\n59,10\n59.1,10")
    save("grey.pgm", image(GREYS, "PPM"))
    return save


@pytest.mark.parametrize("name", ROUTES)
@settings(max_examples=15)
@given(
    start=st.tuples(st.floats(-180, 179), st.floats(1, 80)),
    steps=arrays(float, st.tuples(st.integers(2, 5), st.just(2)), elements=st.floats(1e-4, 0.05)),
    repeated=st.booleans(),
)
def test_a_route_reads_back(saved, name, start, steps, repeated):
    lonlat = start + np.cumsum(steps, axis=0)
    route, frame = load_route(saved(name, ROUTES[name](lonlat.repeat(1 + repeated, axis=0).tolist())))
    np.testing.assert_allclose(frame.to_lonlat(route.points), lonlat, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", CLOUDS)
@settings(max_examples=15)
@given(arrays("<f4", st.tuples(st.integers(1, 5), st.just(3)), elements=st.floats(-100, 100, width=32)))
def test_a_cloud_reads_back(saved, name, points):
    np.testing.assert_allclose(load_cloud(saved(name, CLOUDS[name](points))).points, points, atol=1e-7)


@pytest.mark.parametrize("name", MESHES)
@settings(max_examples=5)
@given(st.tuples(*[st.floats(0.01, 10)] * 3))
def test_a_mesh_reads_back(saved, name, size):
    mesh = read_mesh(saved(name, trimesh.creation.box(size).export(**MESHES[name])), (1, 1, 2))
    assert len(mesh.vertices) == 8
    assert trimesh.Trimesh(*mesh).volume == pytest.approx(2 * np.prod(size), rel=1e-4)


@settings(max_examples=40)
@given(
    arrays(np.uint8, (3, 4)),
    st.sampled_from(
        [("PPM", "L"), ("PNG", "L"), ("PNG", "LA"), ("PNG", "RGB"), ("PNG", "P"), ("BMP", "RGB")]
    ),
)
def test_a_map_is_free_where_it_is_light(saved, pixels, form):
    saved("picture", image(pixels, *form))
    blocked = read_map(saved("map.yaml", MAP.format("picture") + "mode: Trinary")).blocked
    np.testing.assert_array_equal(blocked[::-1], pixels <= 205)


@pytest.mark.parametrize("name", ["t.csv", "t.npy", "t.png"])
@settings(max_examples=10)
@given(arrays(np.uint8, 30, elements=st.integers(0, 20)))
def test_a_terrain_reads_back(saved, name, millimetres):
    x, cells = np.arange(30) / 10 - 1, np.tile(millimetres, (9, 1))
    table = "x,left,right\n" + rows("{0},{1},{1}\n", np.column_stack([x, millimetres / 1000]))
    content = {"t.csv": table, "t.npy": npy(cells / 1000), "t.png": image(cells, "PNG")}[name]
    profile = wheel_leg_planner.load_terrain(saved(name, content), grid=GRID)
    np.testing.assert_allclose([profile.x, *profile.height], [x, *cells[:2] / 1000], atol=1e-12)


@given(st.sampled_from(["max_speed", "max_yaw_rate", "length", "linear_damping"]), st.data())
@settings(max_examples=30)
def test_a_misspelt_setting_is_refused_with_the_right_name(saved, name, data):
    at = data.draw(st.integers(0, len(name) - 1))
    typed = data.draw(
        st.sampled_from([name[:at] + name[at + 1 :], name[:at] + "q" + name[at:], name.upper()])
    )
    text = data_path("config/usv/otter.yaml").read_text().replace(f"{name}:", f"{typed}:")
    with pytest.raises(InputError, match=f"unknown setting '{typed}' .did you mean '{name}'"):
        load_vessel(saved("vessel.yaml", text))


def robot_numbers(robot):
    parts = [shape for link in robot.links.values() for shape in link.shapes]
    return [
        *robot.link_poses({}).values(),
        *(shape.pose for shape in parts),
        *(shape.half_size for shape in parts),
    ]


def problem_numbers(scene, request):
    return [scene.shape_rows["pose"], scene.shape_rows["half_size"], list(request.start.values())]


def traffic_numbers(path):
    scenario, _ = load_scenario(traffic=path)
    return [scenario.route.points, *(part for ship in scenario.ships for part in (*ship, *ship.legs()))]


def terrain_numbers(path):
    profile = wheel_leg_planner.load_terrain(path, grid=GRID)
    return [profile.x, profile.height[~np.isnan(profile.height)]]


def image_numbers(path):
    path.with_suffix(".yaml").write_text(MAP.format(path.name))
    return [read_map(path.with_suffix(".yaml")).edges()]


LONLAT = [[10.0, 59.0], [10.01, 59.0], [10.01, 59.01]]
POINTS = np.arange(12, dtype="<f4").reshape(4, 3) / 4
GREYS = np.arange(270, dtype=np.uint8).reshape(9, 30) % 20
ISLAND = {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": [[LONLAT + LONLAT[:1]]]}}

# file name: its content, and what gives the arrays that are read from it
SAMPLES = {
    **{name: (write(LONLAT), lambda path: [load_route(path)[0].points]) for name, write in ROUTES.items()},
    **{name: (write(POINTS), lambda path: [load_cloud(path).points]) for name, write in CLOUDS.items()},
    **{
        name: (trimesh.creation.box().export(**options), lambda path: read_mesh(path, (1, 1, 1)))
        for name, options in MESHES.items()
    },
    "traffic.json": (situation(LONLAT), traffic_numbers),
    "traffic.csv": ("ship,east_m,north_m,speed_mps,course_deg\n0,0,0,5,0\n1,50,900,4,180\n", traffic_numbers),
    "land.geojson": (
        json.dumps({"type": "FeatureCollection", "features": [ISLAND]}),
        lambda path: [load_scenario(path.with_name("route.csv"), path)[0].land.edges],
    ),
    "map.yaml": (MAP.format("grey.pgm"), lambda path: [read_map(path).edges()]),
    "map.pgm": (image(GREYS + 200, "PPM"), image_numbers),
    "map.png": (image(GREYS + 200, "PNG", "RGBA"), image_numbers),
    "vessel.yaml": (data_path("config/usv/otter.yaml"), lambda path: [load_vessel(path).length]),
    "weights.yaml": (
        MODELS / "fixed.yaml",
        lambda path: list(ConstantWeights.load(path).model_dump(exclude={"method"}).values()),
    ),
    "model.onnx": (MODELS / "paper.onnx", lambda path: [Network(path, "usv").card.format_version]),
    "t.csv": ("x,left,right\n-1,0,0\n2,0,0\n2,0.2,0.2\n5,0.2,0.2\n", terrain_numbers),
    "t.npy": (npy(GREYS / 1000), terrain_numbers),
    "t.png": (image(GREYS, "PNG"), terrain_numbers),
    "legs.urdf": (data_path("urdf/wheel_leg.urdf"), wheel_leg_planner.load_robot),
    "arm.urdf": (DEFAULT_URDF, lambda path: robot_numbers(load_robot(path))),
    "arm.srdf": (data_path("urdf/arm.srdf"), lambda path: robot_numbers(load_robot(DEFAULT_URDF, path))),
    "limits.yaml": (
        data_path("config/arm/joint_limits.yaml"),
        lambda path: [joint[6:8] for joint in load_robot(joint_limits=path).joints.values()],
    ),
    "scene.yaml": (SCENE, lambda path: problem_numbers(*load_problem(path, REQUEST, ARM))),
    "request.yaml": (REQUEST, lambda path: problem_numbers(*load_problem(SCENE, path, ARM))),
}
WRONG = [
    *(b"", b"0", b"-1", b"1e308", b"1e-320", b"1e999", b"9" * 400, b"NaN", b".nan", b"null", b"true", b"0,5"),
    *(b"[]", b"{}", b"[[]]", b'""', b"x" * 300, b"\0", b"\xff\xff\xff\x7f", b"\n", b"<a/>", b"\x1b[2J"),
]


def content_of(name):
    content = SAMPLES[name][0]
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode() if isinstance(content, str) else content


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_a_damaged_file_gives_finite_numbers_or_a_refusal_that_names_it(saved, name, random):
    content = content_of(name)
    pattern = random.choice([rb"-?\d[\d.]*", rb'"[^"\n]*"|[A-Za-z_.]+', rb"\[[^][]*\]|.*\n", rb"(?s)."])
    spans = [found.span() for found in re.finditer(pattern, content)] or [(0, 0)]
    start, end = random.choice(spans)
    path = saved(name, content[:start] + random.choice(WRONG) + content[end:])
    try:
        numbers = SAMPLES[name][1](path)
    except InputError as error:
        assert error.source  # noqa: PT017
        assert str(error).replace("\n", "").isprintable()  # noqa: PT017
    else:
        assert all(np.isfinite(part).all() for part in numbers)


# Nothing in the other formats tells a short file from one that was cut.
WITH_AN_END = [
    name for name in SAMPLES if not name.lower().endswith(("csv", "txt", "xyz", "obj", "yaml", "points"))
]


@pytest.mark.parametrize("name", WITH_AN_END)
def test_a_file_that_was_cut_short_is_never_read_in_part(saved, name):
    content, read = content_of(name), SAMPLES[name][1]
    assert all(np.isfinite(part).all() for part in read(saved(name, content)))
    for share in (0, 0.2, 0.4, 0.6, 0.7):
        cut = content[: int(share * len(content))]
        for part in (cut, cut[: cut.rfind(b"\n") + 1]):
            with pytest.raises(InputError):
                read(saved(name, part))
