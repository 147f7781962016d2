"""The sections of a ROS parameter file. Launch files use this too, so it needs nothing but PyYAML."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from priorplan_core.errors import InputError, shown

MARK = "ros__parameters"


def read_sections(path: str | PathLike[str]) -> list[tuple[str, dict[str, Any]]]:
    """Return each section's pattern, such as "/**/dwa_planner", and its values by dotted name."""
    try:
        document = yaml.safe_load(Path(path).read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"cannot be read: {error}", path) from None
    return list(_sections(document or {}, "", path))


def addresses(pattern: str, node: str) -> bool:
    """Tell whether a section's pattern covers a node's full name. `*` is one part, and `**` any number."""
    wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
    parts = (wildcards.get(part, f"/{re.escape(part)}") for part in pattern.split("/") if part)
    return re.fullmatch("".join(parts), node) is not None


def _sections(tree: Any, pattern: str, path: str | PathLike[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(tree, dict):
        raise InputError(f"expected a node's name and then `{MARK}:`, got {shown(tree)}", path, pattern)
    for key, below in tree.items():
        if key == MARK:
            yield pattern, dict(_dotted(below or {}, ""))
        else:
            yield from _sections(below, f"{pattern}/{str(key).strip('/')}", path)


def _dotted(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, below in value.items():
            yield from _dotted(below, f"{name}.{key}".lstrip("."))
    else:
        yield name, value
