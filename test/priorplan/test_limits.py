"""Past each stated limit, a reader refuses in a process that has 2 GB and 10 s of processor time."""

import base64
import io
import json
import multiprocessing
import resource
import struct
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest
import trimesh

import wheel_leg_planner
from manipulator_sampler.formats.clouds import load_cloud
from manipulator_sampler.formats.description import DEFAULT_URDF, load_robot
from manipulator_sampler.formats.meshes import read_mesh
from manipulator_sampler.formats.problem import load_problem
from priorplan_core.errors import InputError
from priorplan_core.networks import Network
from priorplan_core.paths import data_path
from usv_dwa import load_route, load_scenario, load_vessel

CAPS = {resource.RLIMIT_AS: 2 * 2**30, resource.RLIMIT_CPU: 10}

ARM = load_robot()
scene = partial(load_problem, request_file=data_path("config/arm/request.yaml"), robot=ARM)
request = partial(load_problem, data_path("config/arm/scene.yaml"), robot=ARM)
srdf = partial(load_robot, DEFAULT_URDF)
mesh = partial(read_mesh, scale=(1, 1, 1))
traffic = partial(load_scenario, None, None)
nav2_map, chart = partial(load_scenario, "metres.csv"), partial(load_scenario, "degrees.csv")
grid = wheel_leg_planner.GridSettings(resolution=0.01, height_range=1)
terrain = partial(wheel_leg_planner.load_terrain, grid=grid)
model = partial(Network, system="arm")


def png(side):
    """A black square, which takes a few kB however large it is."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    rows = b"IDAT" + zlib.compress(bytes(side * (1 + side // 8)), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(rows) + chunk(b"IEND")


def npy(*shape):
    file = io.BytesIO()
    np.save(file, np.zeros(shape, np.uint8))
    return file.getvalue()


def xacro(body):
    return f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{body}</robot>'


def doubling_macros():
    macros = (f'<xacro:macro name="m{n + 1}"><xacro:m{n}/><xacro:m{n}/></xacro:macro>' for n in range(40))
    return xacro(f'<xacro:macro name="m0"><a/></xacro:macro>{"".join(macros)}<xacro:m40/>')


def repeated_part():
    parts = trimesh.Scene({"ball": trimesh.creation.icosphere(5)})
    for index in range(200):
        parts.graph.update(f"copy{index}", geometry="ball")
    return parts.export(file_type="glb")


def line(points):
    return json.dumps({"type": "LineString", "coordinates": points})


def objects(first, copies=0):
    return f"world: {{collision_objects: [&a {first}{', *a' * copies}]}}"


def octomap(data):
    tree = f"{{binary: true, id: OcTree, resolution: 1, data: !!binary {base64.b64encode(data).decode()}}}"
    return f"world: {{octomap: {{octomap: {tree}}}}}"


def full_octree(levels):
    return b"\xff\xff" + 8 * full_octree(levels - 1) if levels > 1 else b"\xaa\xaa"


def repeated(field, item, count):
    return f"{field}: [&a {item}{', *a' * count}]"


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
ENTITIES = '<!DOCTYPE a [<!ENTITY e0 "ha">{}]><a>&e30;</a>'.format(
    "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(30))
)
MAP = "image: {}\nresolution: 0.05\norigin: [0, 0, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.2"
WAYPOINT = "1 0 3 16 0 0 0 0 59 10 0 1\n"
BALL = "{type: 2, dimensions: [1]}"
HELD = "attached_collision_objects"
BESIDE = {
    "metres.csv": "x,y\n0,0\n1,1",
    "degrees.csv": "lat,lon\n59,10\n59.1,10",
    "entities.xml": ENTITIES,
    "large.png": png(8008),
    "vast.png": png(16_000),
}

# file name: its reader, its content, and what the refusal says
PAST = {
    "size.csv": (load_route, lambda: bytes(2**26 + 1), "limit of 64 MB"),
    "size.onnx": (model, lambda: bytes(2**26 + 1), "limit of 64 MB"),
    "lines.csv": (terrain, lambda: "x,left,right" + "\n" * 60_000_000, "limit of 1,000,100 lines"),
    "wide.csv": (
        load_route,
        lambda: "x,y\n" + "10," * 20_000_000,
        "line 2: .* limit of 1,000,000 characters",
    ),
    "keys.yaml": (load_vessel, lambda: "k: 1\n" * 100_001, "limit of 100,000 keys"),
    "namespace.gpx": (load_route, lambda: f'<gpx xmlns="{"x" * 10**6}"/>', "limit of 256 characters"),
    "nested.yaml": (load_vessel, lambda: "[\n" * 10**7, "limit of 64 levels"),
    "nested.plan": (load_route, lambda: "[" * 10**6 + "]" * 10**6, "limit of 64 levels"),
    "nested.gpx": (load_route, lambda: "<a>" * 10**5 + "</a>" * 10**5, "limit of 64 levels"),
    "aliases.yaml": (scene, lambda: LAUGHS, "limit of 2,000,000 values"),
    "values.yaml": (scene, lambda: "[" + "a," * 30_000_000 + "]", "limit of 2,000,000 values"),
    "values.geojson": (load_route, lambda: "[" + "[]," * 20_000_000 + "1]", "limit of 5,000,000 values"),
    "tags.rtz": (load_route, lambda: "<a>" + "<a/>" * 16_000_000 + "</a>", "limit of 2,000,000 XML tags"),
    "entities.gpx": (load_route, lambda: ENTITIES, "entity declarations"),
    "entities.urdf": (wheel_leg_planner.load_robot, lambda: ENTITIES, "entity declarations"),
    "entities.dae": (mesh, lambda: ENTITIES, "entity declarations"),
    "entities.xacro": (load_robot, lambda: xacro('<xacro:include filename="entities.xml"/>'), "entity decl"),
    "defaults.urdf": (load_robot, lambda: '<!DOCTYPE a [<!ATTLIST a b CDATA "c">]><a/>', "attribute lists"),
    "macros.xacro": (load_robot, doubling_macros, "limit of 5 s"),
    "memory.xacro": (load_robot, lambda: xacro("${'a' * 10**10}"), "limit of 1 GB"),
    "links.urdf": (
        load_robot,
        lambda: f"<robot>{'<link/>' * 1001}</robot>",
        "1,001 <link> .* limit is 1,000",
    ),
    "joints.urdf": (wheel_leg_planner.load_robot, lambda: f"<robot>{'<joint/>' * 10**5}</robot>", "is 1,000"),
    "shapes.urdf": (
        load_robot,
        lambda: f"<robot><link name='a'>{'<collision/>' * 10_001}</link></robot>",
        "is 10,000",
    ),
    "groups.srdf": (srdf, lambda: f"<robot>{'<group/>' * 201}</robot>", "limit is 200"),
    "pixels.yaml": (nav2_map, lambda: MAP.format("large.png"), "limit of 64,000,000 pixels"),
    "more pixels.yaml": (nav2_map, lambda: MAP.format("vast.png"), "limit of 64,000,000 pixels"),
    "pixels.png": (terrain, lambda: png(4008), "limit of 16,000,000 pixels"),
    "cells.npy": (terrain, lambda: npy(4001, 4000), "limit is 16,000,000"),
    "faces.obj": (mesh, lambda: "v 0 0 0" + "\nf 1 1 1" * 8_000_000, "limit is 2,000,000"),
    "faces.ply": (mesh, lambda: "ply\nformat ascii 1.0\nelement face 2000001\n", "limit is 2,000,000"),
    "faces.off": (mesh, lambda: "OFF\n# a note\n3 2000001 0\n", "limit is 2,000,000"),
    "copies.glb": (mesh, repeated_part, "limit is 2,000,000"),
    "points.xyz": (load_cloud, lambda: "0 0 0\n" * 10**7, "limit of 2,000,000 points"),
    "points.npy": (load_cloud, lambda: npy(2_000_001, 3), "limit is 6,000,000"),
    "points.ply": (load_cloud, lambda: "ply\nelement vertex 2000001\n", "limit of 2,000,000 points"),
    "points.pcd": (load_cloud, lambda: "FIELDS\nSIZE\nTYPE\nPOINTS 2000001\nDATA", "limit of 2,000,000 p"),
    "objects.yaml": (scene, lambda: objects("{}", 100_000), "limit of 100,000 entries"),
    "shapes.yaml": (scene, lambda: objects(f"{{primitives: [{f'{BALL},' * 1000}]}}", 200), "is 200,000"),
    "matrix.yaml": (
        scene,
        lambda: f"allowed_collision_matrix: {{{repeated('entry_names', 'a', 2000)}}}",
        "of 2,000",
    ),
    "goals.yaml": (request, lambda: repeated("goal_constraints", "{name: ready}", 1000), "limit of 1,000"),
    "held.yaml": (
        scene,
        lambda: f"robot_state: {{{repeated(HELD, '{object: {}}', 1000)}}}",
        "limit of 1,000",
    ),
    "octomap.yaml": (scene, lambda: octomap(bytes(2**23 + 1)), "limit of 8 MB"),
    "voxels.yaml": (scene, lambda: octomap(full_octree(7)), "limit of 1,000,000 occupied cells"),
    "far.csv": (load_route, lambda: "lat,lon\n0,0\n0,91", "line 3: lies 10,130 km .* reaches 10,000 km"),
    "long.csv": (load_route, lambda: "lat,lon" + "\n0,0\n0,80" * 50_000, "limit is 100,000 km"),
    "shores.geojson": (
        chart,
        lambda: line([[9 + n % 2 * 2, 59 + n / 1e5] for n in range(20_000)]),
        "25,000 deg",
    ),
    "waypoints.csv": (load_route, lambda: "x,y\n" + "0,0\n1,1\n" * 100_001, "needs 2 to 200,000"),
    "waypoints.gpx": (load_route, lambda: f"<gpx>{'<wpt/>' * 200_001}</gpx>", "needs 2 to 200,000"),
    "waypoints.rtz": (
        load_route,
        lambda: f"<route><waypoints>{'<waypoint/>' * 200_001}</waypoints></route>",
        "to 200,000",
    ),
    "waypoints.geojson": (load_route, lambda: line([[0, 0]] * 200_001), "needs 2 to 200,000"),
    "items.waypoints": (load_route, lambda: "QGC WPL 110\n" + WAYPOINT * 400_001, "limit of 400,000 items"),
    "jumps.waypoints": (
        load_route,
        lambda: f"QGC WPL 110\n{WAYPOINT}2 0 3 177 1 1e9 0 0 0 0 0 1",
        "jumps incl",
    ),
    "features.geojson": (
        chart,
        lambda: json.dumps({"type": "FeatureCollection", "features": [0] * 200_001}),
        "is 200,000",
    ),
    "ships.csv": (
        traffic,
        lambda: "ship,east_m,north_m,speed_mps,course_deg" + "\n1,0,0,1,0" * 257,
        "at most 256",
    ),
    "ships.json": (traffic, lambda: json.dumps({"ownShip": {}, "targetShips": [{}] * 10**5}), "limit of 256"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, content in BESIDE.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture
def capped(folder, monkeypatch):
    """Call a function in a fresh process under the caps. If it passes one, the process dies."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # each thread of NumPy's reserves address space
    context = multiprocessing.get_context("forkserver")
    readers = [getattr(reader, "func", reader).__module__ for reader, _, _ in PAST.values()]
    context.set_forkserver_preload([*readers, "trimesh", "pytest"])
    with ProcessPoolExecutor(1, context) as pool:
        for kind, cap in CAPS.items():
            pool.submit(resource.setrlimit, kind, (cap, cap)).result()
        yield lambda *call: pool.submit(*call).result()


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit_is_refused_within_the_caps(capped, folder, name):
    reader, make, message = PAST[name]
    content = make()
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=message) as refusal:
        capped(reader, folder / name)
    (folder / name).unlink()
    assert refusal.value.source.endswith((name, ".png"))
    assert len(str(refusal.value)) < 500
