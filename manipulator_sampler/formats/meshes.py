"""Mesh files, found by the addresses that ROS uses."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from manipulator_sampler.shapes import Mesh
from priorplan_core.errors import InputError, shown, unknown_name
from priorplan_core.files import read_bytes, read_xml

MESH_FORMATS = (".stl", ".obj", ".dae", ".ply", ".off", ".glb")
MAX_TRIANGLES = 2_000_000


def package_folders(package: str, near: Path) -> Iterator[Path]:
    """Yield where a ROS package may be: around the folder `near`, then in the sourced workspaces."""
    around = (near.resolve(), *near.resolve().parents)
    for folder in around:
        if _package_name(folder) == package:
            yield folder
        yield folder / package
    # In a repository of several packages, the folders often have other names than the packages.
    for folder in filter(_package_name, around):
        yield from (other for other in sorted(folder.parent.glob("*")) if _package_name(other) == package)
    for variable, below in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")):
        for prefix in filter(None, os.environ.get(variable, "").split(os.pathsep)):
            yield Path(prefix, below, package)


def _package_name(folder: Path) -> str:
    try:
        return read_xml(folder / "package.xml").findtext("name", "").strip()
    except InputError:
        return ""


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
        if candidate.is_file():
            return candidate
    raise InputError(f"cannot find {address!r}: {advice}")


def read_mesh(path: Path, scale: Sequence[float]) -> Mesh:
    """Return a file's triangles, each vertex multiplied by `scale` (3,)."""
    import trimesh

    suffix = path.suffix.lower()
    if suffix not in MESH_FORMATS:
        raise InputError(unknown_name("mesh format", suffix, MESH_FORMATS), path)
    content = io.BytesIO(read_bytes(path))
    try:
        parts = trimesh.load_scene(content, file_type=suffix[1:], skip_materials=True, process=False)
        if suffix == ".dae" and parts.units:
            parts = parts.convert_units("meters")
        whole = parts.to_mesh()
    except Exception as error:  # trimesh lets each parser's own errors through
        raise InputError(f"not a readable {suffix} mesh: {error}", path) from None
    try:
        mesh = checked_mesh(np.asarray(whole.vertices) * scale, whole.faces)
    except InputError as error:
        raise InputError(error.problem, path) from None
    # A mirror turns the triangles inside out.
    return mesh._replace(faces=mesh.faces[:, ::-1].copy()) if np.prod(scale) < 0 else mesh


def checked_mesh(vertices: ArrayLike, faces: ArrayLike) -> Mesh:
    """Return a mesh of vertices (n, 3) and triangles (m, 3), with equal vertices merged."""
    points, corners = np.asarray(vertices, dtype=np.float64), np.asarray(faces, dtype=np.int64)
    if not 0 < len(corners) <= MAX_TRIANGLES:
        raise InputError(f"the mesh has {len(corners):,} triangles; 1 to {MAX_TRIANGLES:,} are accepted")
    stray = corners[(corners < 0) | (corners >= len(points))]
    if len(stray):
        raise InputError(f"a triangle uses vertex {stray[0]}, but the mesh has {len(points)} vertices")
    used = points[corners.ravel()]
    if not np.isfinite(used).all():
        raise InputError("the mesh has a vertex that is not finite")
    merged, index = np.unique(used, axis=0, return_inverse=True)
    return Mesh(merged, index.reshape(-1, 3).astype(np.int64))
