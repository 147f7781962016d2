"""Where a ROS package may be, with or without a built workspace."""

import os
from collections.abc import Iterator
from pathlib import Path

from priorplan_core.errors import InputError
from priorplan_core.files import read_xml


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
