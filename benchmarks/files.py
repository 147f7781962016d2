"""The time to read large files, each beside one of a tenth its size."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
import trimesh
from PIL import Image

from benchmarks.measure import Row, interleaved
from manipulator_sampler.formats.clouds import load_cloud
from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.formats.problem import load_problem
from priorplan_core.paths import data_path
from usv_dwa import load_route, load_scenario
from usv_dwa.formats.nav2 import read_map
from wheel_leg_planner import load_terrain

Reading = Callable[[], object]


def _uniform(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-1, 1, shape)


def _table(path: Path, header: str, values: np.ndarray) -> Path:
    np.savetxt(path, values, "%.7f", ",", header=header, comments="")
    return path


def _problem(folder: Path, objects: str) -> Reading:
    (folder / "scene.yaml").write_text(f"world:\n  collision_objects:\n{objects}")
    robot = load_robot()
    return lambda: load_problem(folder / "scene.yaml", data_path("config/arm/request.yaml"), robot)


def scene(folder: Path, count: int) -> Reading:
    objects = (
        f"  - id: box{index}\n    primitives: [{{type: box, dimensions: [0.1, 0.2, 0.3]}}]\n"
        f"    primitive_poses: [{{position: {row[:3]}, orientation: {row[3:]}}}]\n"
        for index, row in enumerate(_uniform(count, 7).tolist())
    )
    return _problem(folder, "".join(objects))


def mesh(folder: Path, count: int) -> Reading:
    trimesh.creation.torus(1, 0.3, count // 100, 50).export(folder / "part.stl")
    return _problem(folder, "  - {id: part, meshes: [{resource: part.stl}]}\n")


def csv_cloud(folder: Path, count: int) -> Reading:
    path = _table(folder / "cloud.csv", "x,y,z", _uniform(count, 3))
    return lambda: load_cloud(path)


def pcd_cloud(folder: Path, count: int) -> Reading:
    header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {count}\nDATA binary\n"
    (folder / "cloud.pcd").write_bytes(header.encode() + _uniform(count, 3).astype("<f4").tobytes())
    return lambda: load_cloud(folder / "cloud.pcd")


def nav2_map(folder: Path, count: int) -> Reading:
    side = round(count**0.5)
    rooms = Image.fromarray(np.where(_uniform(100, 100) > 0.8, 0, 254).astype(np.uint8))
    rooms.resize((side, side), Image.Resampling.NEAREST).save(folder / "map.pgm")
    about = "image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
    (folder / "map.yaml").write_text(about)
    return lambda: read_map(folder / "map.yaml")


def _lat_lon(count: int) -> np.ndarray:
    return np.cumsum(1e-3 * _uniform(count, 2), axis=0) + np.array([59.0, 10.0])


def csv_route(folder: Path, count: int) -> Reading:
    path = _table(folder / "route.csv", "lat,lon", _lat_lon(count))
    return lambda: load_route(path)


def gpx_route(folder: Path, count: int) -> Reading:
    points = "".join(f'<rtept lat="{lat}" lon="{lon}"><name>a</name></rtept>' for lat, lon in _lat_lon(count))
    (folder / "route.gpx").write_text(f"<gpx><rte>{points}</rte></gpx>")
    return lambda: load_route(folder / "route.gpx")


def chart(folder: Path, count: int) -> Reading:
    islands = shapely.buffer(shapely.points(0.5 * _uniform(count, 2) + [10, 59]), 3e-4, quad_segs=5)
    features = [{"type": "Feature", "geometry": json.loads(text)} for text in shapely.to_geojson(islands)]
    (folder / "land.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    route = _table(folder / "route.csv", "lat,lon", _lat_lon(10))
    return lambda: load_scenario(route, folder / "land.geojson")


def terrain(folder: Path, count: int) -> Reading:
    values = np.column_stack([0.01 * np.arange(count) - 1, 0.005 * _uniform(count, 2)])
    path = _table(folder / "terrain.csv", "x,left,right", values)
    return lambda: load_terrain(path)


FILES = (
    (scene, 1_000, "scene of {:,} objects"),
    (mesh, 100_000, "STL mesh of {:,} triangles"),
    (csv_cloud, 100_000, "CSV cloud of {:,} points"),
    (pcd_cloud, 100_000, "PCD cloud of {:,} points"),
    (nav2_map, 4_000**2, "Nav2 map of {:,} pixels"),
    (csv_route, 10_000, "CSV route of {:,} waypoints"),
    (gpx_route, 10_000, "GPX route of {:,} waypoints"),
    (chart, 2_000, "GeoJSON chart of {:,} islands"),
    (terrain, 100_000, "terrain of {:,} rows"),
)


def rows() -> Iterator[Row]:
    """Yield the time from a file on disk to the checked values that a planner takes."""
    for write, large, name in FILES:
        for count in (large // 10, large):
            with TemporaryDirectory() as folder:
                (seconds,) = interleaved([lambda read: read()], [write(Path(folder), count)], repeats=3)
            yield Row("read-file", "python", name.format(count), seconds)
