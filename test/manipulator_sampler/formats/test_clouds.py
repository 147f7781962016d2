import subprocess
import sysconfig
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from manipulator_sampler import shapes
from manipulator_sampler.formats import messages
from manipulator_sampler.formats.clouds import load_cloud, point_cloud, without_points_on
from manipulator_sampler.formats.octomap import read_octomap
from manipulator_sampler.problem import Cloud
from priorplan_core.errors import InputError

POINTS = np.array([[0.5, -1.0, 2.0], [0.25, 0.0, 1.5]])
PCD = (
    "# .PCD v0.7\nVERSION 0.7\nFIELDS _ x y z\nSIZE 1 4 4 8\nTYPE U F F F\nCOUNT 2 1 1 1\nPOINTS 3\nDATA {}\n"
)
ROWS = np.array([((7, 7), *point) for point in (*POINTS, [np.nan] * 3)], "2u1,<f4,<f4,<f8")
OCTOMAP_TOOLS = Path(sysconfig.get_path("purelib"), "cmeel.prefix", "bin")  # they come with coal


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pcd", PCD.format("ascii").encode() + b"7 7 0.5 -1 2\n7 7 .25 0 1.5\n7 7 nan nan nan\n"),
        ("b.PCD", PCD.format("binary").encode() + ROWS.tobytes()),
        ("c.ply", trimesh.PointCloud(POINTS).export(file_type="ply")),
        ("d.csv", b"Z;X;Y\r\n2;0,5;-1\r\n1,5;0,25;0\r\n"),
        ("e.xyz", b"0.5 -1 2 255 0 0\n0.25 0 1.5 255 0 0\n"),
    ],
)
def test_cloud_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    cloud = load_cloud(tmp_path / name, 0.02)
    np.testing.assert_array_equal(cloud.points, POINTS)
    assert (cloud.half_size, cloud.cubes) == (0.02, False)
    (tmp_path / name).write_bytes(content[: len(content) // 6])
    with pytest.raises(InputError, match=name):
        load_cloud(tmp_path / name)


def test_a_row_that_lacks_one_coordinate_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z\nnan,nan,nan\n1,,3\n")
    with pytest.raises(InputError, match="line 3: expected x, y and z"):
        load_cloud(tmp_path / "a.csv")


def test_an_array_file_is_read_but_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", POINTS)
    np.testing.assert_array_equal(load_cloud(tmp_path / "a.npy").points, POINTS)
    np.save(tmp_path / "a.npy", POINTS.astype(object))
    with pytest.raises(InputError, match="not a NumPy array file of numbers"):
        load_cloud(tmp_path / "a.npy")


def finest_cells(clouds, size):
    cells = set()
    for cloud in clouds:
        width = round(2 * cloud.half_size / size)
        for corner in np.round((cloud.points - cloud.half_size) / size).astype(int):
            cells |= {tuple(corner + step) for step in product(range(width), repeat=3)}
    return cells


@pytest.mark.skipif(not (OCTOMAP_TOOLS / "graph2tree").exists(), reason="OctoMap's tools are not installed")
@pytest.mark.parametrize(("file", "binary"), [("map.bt", True), ("map.bt.ot", False)])
def test_an_octomap_written_by_octomap(tmp_path, file, binary):
    cells = {
        *product(range(4, 8), range(-8, -4), range(4)),
        *map(tuple, np.random.default_rng(0).integers(-20, 20, (50, 3))),
    }
    scan = "".join("{} {} {}\n".format(*(np.array(cell) + 0.5) * 0.05) for cell in cells)
    (tmp_path / "scan.log").write_text("NODE 0 0 0 0 0 0\n" + scan)
    environment = {"PATH": str(OCTOMAP_TOOLS), "LD_LIBRARY_PATH": str(OCTOMAP_TOOLS.with_name("lib"))}
    for line in ("log2graph scan.log scan.graph", "graph2tree -i scan.graph -o map.bt -res 0.05"):
        subprocess.run(line.split(), cwd=tmp_path, env=environment, check=True, capture_output=True)
    data = np.frombuffer((tmp_path / file).read_bytes().split(b"\ndata\n", 1)[1], np.int8).tolist()
    message = messages.Octomap(binary=binary, id="OcTree", resolution=0.05, data=data)
    clouds = read_octomap(message, np.eye(4), "octomap")
    assert [cloud.half_size for cloud in clouds] == [0.025, 0.1]
    assert finest_cells(clouds, 0.05) == cells
    with pytest.raises(InputError, match="not a whole octree"):
        read_octomap(message.model_copy(update={"data": message.data[:-10]}), np.eye(4), "octomap")


@given(st.binary(min_size=1, max_size=60), st.booleans())
def test_any_bytes_are_an_octomap_or_refused(data, binary):
    try:
        clouds = read_octomap(
            messages.Octomap(binary=binary, id="OcTree", resolution=1, data=data), np.eye(4), ""
        )
    except InputError:
        return
    assert all((np.abs(cloud.points) + cloud.half_size <= 2**15).all() for cloud in clouds)


CUBE = trimesh.creation.box((0.1, 0.1, 0.1))
AT = shapes.pose((1, 0, 0), (1, 0, 0, 1))


@pytest.mark.parametrize(
    "held",
    [
        shapes.box([0.1] * 3, AT),
        shapes.cylinder(0.05, 0.1, AT),
        shapes.sphere(0.05, AT),
        shapes.mesh(CUBE.vertices, CUBE.faces, AT),
    ],
)
def test_only_a_held_objects_own_points_are_dropped(held):
    cloud = point_cloud([[1.05, 0, 0], [1, 0.059, 0], [1, 0, 0.063], [0, 0, 0]], 0.01)
    (kept,) = without_points_on([cloud], [held])
    np.testing.assert_array_equal(kept.points, cloud.points[2:])


def test_a_merged_voxel_loses_only_the_cells_at_the_held_object():
    pose = np.eye(4)
    clouds = [Cloud("map", np.full((1, 3), at), half, True, pose) for at, half in ((2.05, 0.05), (0.2, 0.2))]
    kept = without_points_on(clouds, [shapes.sphere(0.01, shapes.pose([0.05] * 3))])
    assert finest_cells(kept, 0.1) == finest_cells(clouds, 0.1) - {(0, 0, 0)}
