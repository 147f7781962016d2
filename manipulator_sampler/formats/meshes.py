"""Mesh files, found by the addresses that ROS uses."""

import io
import re
from collections.abc import Sequence
from os.path import isfile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from manipulator_sampler.shapes import Mesh
from priorplan_core.arrays import Floats, Ints
from priorplan_core.errors import InputError, located, shown, unknown_name
from priorplan_core.files import parse_xml, read_bytes
from priorplan_core.packages import package_folders

MESH_FORMATS = (".stl", ".obj", ".dae", ".ply", ".off", ".glb")
MAX_TRIANGLES = 2_000_000  # in a mesh, and in all the different meshes of a robot or a scene
MAX_COORDINATE = 1e8  # m; beyond any map projection

_FACE_COUNTS = {
    ".ply": re.compile(rb"^element\s+face\s+(\d{1,18})", re.MULTILINE),
    ".off": re.compile(rb"OFF\s+(?:#.*+\s++)*+\d+\s+(\d{1,18})"),
}
_HEADER_BYTES = 2**14


class Meshes:
    """The meshes of one robot or message. A file is read once, however many shapes use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder  # where relative addresses start
        self._read: dict[tuple[str, tuple[float, ...]], Mesh] = {}
        self._triangles = 0

    def from_file(self, address: str, scale: Sequence[float]) -> Mesh:
        """Return the mesh at an address, each vertex multiplied by `scale` (3,)."""
        key = address, tuple(scale)
        if key not in self._read:
            self._read[key] = read_mesh(find_resource(address, self._folder), scale, self._triangles)
            self._triangles += len(self._read[key].faces)
        return self._read[key]

    def from_arrays(self, vertices: Floats, faces: Ints) -> Mesh:
        """Return the mesh of vertices (n, 3) and triangles (m, 3)."""
        self._triangles += len(faces)
        _check_count(self._triangles)
        return checked_mesh(vertices, faces)


def _check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise InputError(f"the meshes come to {triangles:,} triangles; the limit is {MAX_TRIANGLES:,}")


def find_resource(address: str, near: Path) -> Path:
    """Return the file at a package://, file:// or plain address; a relative one starts at `near`."""
    if address.startswith("package://"):
        package, _, inside = address.removeprefix("package://").partition("/")
        # A package that was copied or renamed still has its meshes beside the URDF or one folder up.
        folders = [*package_folders(package, near), near, near.absolute().parent]
        candidates = [folder / inside for folder in folders]
        advice = f"put the package {package!r} in or above {near}, or source its workspace"
    elif "://" in address.removeprefix("file://"):
        raise InputError(f"cannot open {shown(address)}; use package://, file:// or a path")
    else:
        candidates = [near / address.removeprefix("file://")]
        advice = f"there is no {candidates[0]}"
    for candidate in candidates:
        if isfile(candidate):  # noqa: PTH113  # Path.is_file raises for a name that is too long
            return candidate
    raise InputError(f"cannot find {address!r}: {advice}")


def read_mesh(path: Path, scale: Sequence[float], earlier_triangles: int = 0) -> Mesh:
    """Return a file's triangles, each vertex multiplied by `scale` (3,)."""
    suffix = path.suffix.lower()
    if suffix not in MESH_FORMATS:
        raise InputError(unknown_name("mesh format", suffix, MESH_FORMATS), path)
    content = read_bytes(path)
    if suffix == ".dae":
        parse_xml(content, path)  # for its limits
    with located(path), np.errstate(all="ignore"):
        announced = _announced_faces(content, suffix)
        _check_count(earlier_triangles + announced)
        vertices, faces = _parsed(content, suffix, earlier_triangles)
        if len(faces) < announced:
            raise InputError(
                f"is cut short or damaged: {len(faces):,} of its {announced:,} faces can be read"
            )
        mesh = checked_mesh(vertices * scale, faces)
    # A mirror turns the triangles inside out.
    return mesh._replace(faces=mesh.faces[:, ::-1].copy()) if np.prod(scale) < 0 else mesh


def _announced_faces(content: bytes, suffix: str) -> int:
    """Return how many faces a file says it has, or 0. Parsing text takes too long to find out first."""
    if suffix == ".obj":
        return content.count(b"\nf ")
    found = _FACE_COUNTS[suffix].search(content, 0, _HEADER_BYTES) if suffix in _FACE_COUNTS else None
    return int(found[1]) if found else 0


def _parsed(content: bytes, suffix: str, earlier_triangles: int) -> tuple[Floats, Ints]:
    import trimesh

    try:
        parts = trimesh.load_scene(io.BytesIO(content), suffix[1:], skip_materials=True, process=False)
        # A small file may place one part very many times.
        placed = (parts.geometry[parts.graph[node][1]] for node in parts.graph.nodes_geometry)
        _check_count(earlier_triangles + sum(len(getattr(part, "faces", ())) for part in placed))
        if suffix == ".dae" and parts.units:
            parts = parts.convert_units("meters")
        whole = parts.to_mesh()
        return np.reshape(whole.vertices, (len(whole.vertices), 3)), np.reshape(
            whole.faces, (len(whole.faces), 3)
        )
    except InputError:
        raise
    except Exception as error:  # trimesh lets each parser's own errors through
        raise InputError(f"not a readable {suffix} mesh: {error}") from None


def checked_mesh(vertices: ArrayLike, faces: ArrayLike) -> Mesh:
    """Return a mesh of vertices (n, 3) and triangles (m, 3), without repeated or unused vertices."""
    points, corners = np.asarray(vertices, dtype=np.float64), np.asarray(faces, dtype=np.int64)
    if not 0 < len(corners) <= MAX_TRIANGLES:
        raise InputError(f"the mesh has {len(corners):,} triangles; 1 to {MAX_TRIANGLES:,} are accepted")
    stray = corners[(corners < 0) | (corners >= len(points))]
    if len(stray):
        raise InputError(f"a triangle uses vertex {stray[0]}, but the mesh has {len(points)} vertices")
    used = np.flatnonzero(np.bincount(corners.ravel()))
    kept = points[used]
    if not (np.abs(kept) <= MAX_COORDINATE).all():
        raise InputError(f"the mesh has a vertex that is not finite, or is beyond {MAX_COORDINATE:g} m")
    order = np.lexsort(kept.T[::-1])  # np.unique by rows gives the same, several times slower
    kept = kept[order]
    is_new = np.concatenate([[True], (kept[1:] != kept[:-1]).any(axis=1)])
    merged_index = np.empty(len(points), np.int64)
    merged_index[used[order]] = np.cumsum(is_new) - 1
    return Mesh(kept[is_new], merged_index[corners])
