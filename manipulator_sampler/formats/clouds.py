"""Point clouds from files, and the removal of a held object's own points."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from itertools import islice, product
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from manipulator_sampler.problem import Cloud
from manipulator_sampler.shapes import Kind, Shape
from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError, located, shown, unknown_name
from priorplan_core.files import FilePath, read_bytes, read_text
from priorplan_core.grids import read_array
from priorplan_core.point_clouds import MAX_POINTS
from priorplan_core.tables import read_table

DEFAULT_RADIUS = 0.01  # m
NAME = "<cloud>"  # what a collision matrix calls a point cloud

_CUBE_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_PLY_POINTS = re.compile(rb"^element\s+vertex\s+(\d{1,18})", re.MULTILINE)
_HEADER_LINES = 1000


def point_cloud(points: ArrayLike, radius: float = DEFAULT_RADIUS, cubes: bool = False) -> Cloud:
    """Return points (n, 3) [m] in the world as an obstacle, without those that are not finite."""
    table = np.asarray(points, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] != 3:
        raise InputError(f"expected rows of x, y, z, got the shape {table.shape}")
    _check_count(len(table))
    if not 0 < radius < np.inf:
        raise InputError(f"the size of a cloud's points must be above 0 m, got {radius:g}")
    return Cloud(NAME, table[np.isfinite(table).all(axis=1)], radius, cubes, np.eye(4))


def _check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"more than the limit of {MAX_POINTS:,} points")


def load_cloud(path: FilePath, radius: float = DEFAULT_RADIUS) -> Cloud:
    """Read points [m] in the world frame from a file. Each fills a ball of this radius [m]."""
    suffix = Path(path).suffix.lower()
    if suffix not in _READERS:
        raise InputError(unknown_name("point-cloud format", suffix, _READERS), path)
    with located(path), warnings.catch_warnings(action="ignore"):  # NumPy warns of what is refused below
        try:
            cloud = point_cloud(_READERS[suffix](path), radius)
        except InputError:
            raise
        except Exception as error:  # NumPy and trimesh let each parser's own errors through
            raise InputError(f"not a readable {suffix} point cloud: {error}") from None
        if not len(cloud.points):
            raise InputError("holds no finite point")
    return cloud


def _read_csv(path: FilePath) -> ArrayLike:
    columns, lines = read_table(path, [("x", "y", "z")], may_be_empty=("x", "y", "z"))
    points = np.column_stack([columns[axis] for axis in "xyz"])
    # A sensor's missing return lacks all three; one empty cell is a slip that would lose an obstacle.
    if (damaged := np.isin(np.isnan(points).sum(axis=1), (1, 2))).any():
        problem = f"expected x, y and z, got {points[damaged][0].tolist()}"
        raise InputError(problem, place=f"line {lines[damaged][0]}")
    return points


def _read_xyz(path: FilePath) -> ArrayLike:
    text = io.StringIO(read_text(path), newline=None)
    return np.loadtxt(text, usecols=(0, 1, 2), ndmin=2, max_rows=MAX_POINTS + 1)


def _read_npy(path: FilePath) -> ArrayLike:
    return read_array(path, 3 * MAX_POINTS)


def _whole(points: Floats, announced: int) -> Floats:
    if len(points) != announced:
        raise InputError(f"holds {len(points):,} points, but its header says {announced:,}")
    return points


def _read_ply(path: FilePath) -> ArrayLike:
    from trimesh.exchange.ply import load_ply

    content = read_bytes(path)
    announced = _PLY_POINTS.search(content)
    if not announced:
        raise InputError("not a PLY file: its header lacks `element vertex`")
    _check_count(int(announced[1]))
    return _whole(load_ply(io.BytesIO(content), skip_materials=True)["vertices"], int(announced[1]))


def _read_pcd(path: FilePath) -> ArrayLike:
    stream, header = io.BytesIO(read_bytes(path)), {}
    for line in islice(stream, _HEADER_LINES):
        key, *words = line.decode("utf-8-sig", "replace").split(maxsplit=_HEADER_LINES) or [""]
        header[key] = words
        if key == "DATA":
            break
    if missing := {"FIELDS", "SIZE", "TYPE", "POINTS", "DATA"} - header.keys():
        raise InputError(f"not a PCD file: its header lacks {', '.join(sorted(missing))}")
    names, count = header["FIELDS"], int(header["POINTS"][0])
    _check_count(count)
    if not set("xyz") <= set(names):
        raise InputError(f"needs the fields x, y and z, got {shown(names)}")
    repeats = [int(word) for word in header.get("COUNT", ["1"] * len(names))]
    axes = [names.index(axis) for axis in "xyz"]
    if header["DATA"] == ["ascii"]:
        columns = [sum(repeats[:axis]) for axis in axes]
        return _whole(np.loadtxt(stream, usecols=columns, ndmin=2, max_rows=MAX_POINTS + 1), count)
    if header["DATA"] != ["binary"]:
        raise InputError(
            f"DATA {shown(' '.join(header['DATA']))} is not supported; save it as ascii or binary"
        )
    fields = zip(header["TYPE"], header["SIZE"], repeats, strict=True)
    row = np.dtype([("", f"<{kind.lower()}{size}", (repeat,)) for kind, size, repeat in fields])
    table = np.frombuffer(stream.read(), row, count)
    return np.column_stack([table[f"f{axis}"] for axis in axes])


_READERS: dict[str, Callable[[FilePath], ArrayLike]] = {
    ".pcd": _read_pcd,
    ".ply": _read_ply,
    ".csv": _read_csv,
    ".xyz": _read_xyz,
    ".npy": _read_npy,
}


def without_points_on(clouds: Sequence[Cloud], parts: Sequence[Shape]) -> tuple[Cloud, ...]:
    """Return the clouds without what touches these shapes in the world: a sensor sees a held object too.

    An octomap merges cubes. A merged one that touches is divided, so that only the finest cubes go.
    """
    kept = []
    for cloud in clouds:
        finest = min(
            other.half_size for other in clouds if other.name == cloud.name and other.pose is cloud.pose
        )
        while len(cloud.points):
            reach = cloud.half_size * (np.sqrt(3) if cloud.cubes else 1)
            touching = np.zeros(len(cloud.points), dtype=bool)
            for shape in parts:
                to_shape = np.linalg.inv(shape.pose) @ cloud.pose
                touching |= _within(shape, cloud.points @ to_shape[:3, :3].T + to_shape[:3, 3], reach)
            if not touching.all():
                kept.append(cloud._replace(points=cloud.points[~touching]))
            if not cloud.cubes or cloud.half_size < 2 * finest:
                break
            eighths = cloud.points[touching, None] + _CUBE_CORNERS * cloud.half_size / 2
            cloud = cloud._replace(points=eighths.reshape(-1, 3), half_size=cloud.half_size / 2)
    return tuple(kept)


def _within(shape: Shape, points: Floats, reach: float) -> Bools:
    """Return which points (n, 3), in the shape's frame, are no farther than `reach` from it."""
    reach += 1e-3  # leaves room for the planner's own margin
    if shape.mesh is not None:
        import trimesh

        surface = trimesh.Trimesh(*shape.mesh, process=False)
        near: Bools = ((points > surface.bounds[0] - reach) & (points < surface.bounds[1] + reach)).all(
            axis=1
        )
        if near.any():
            near[near] = surface.nearest.on_surface(points[near])[1] <= reach
        return near
    if shape.kind == Kind.BOX:
        beyond = np.abs(points) - shape.half_size
    elif shape.kind == Kind.CYLINDER:
        beyond = (
            np.column_stack([np.hypot(points[:, 0], points[:, 1]), np.abs(points[:, 2])])
            - shape.half_size[1:]
        )
    else:
        beyond = np.linalg.norm(points, axis=1, keepdims=True) - shape.half_size[0]
    return np.asarray(np.linalg.norm(np.maximum(beyond, 0), axis=1) <= reach)
