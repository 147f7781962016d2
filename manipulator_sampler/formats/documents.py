"""The XML of a URDF or an SRDF: from a file or a string, with xacro expanded."""

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from manipulator_sampler.formats.meshes import package_folders
from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath, parse_xml, read_bytes

_XACRO_LOCK = threading.Lock()  # xacro keeps its state in module variables


class Document(NamedTuple):
    """A <robot> element and where it came from."""

    root: Element
    source: str
    folder: Path  # where its relative addresses start


def read_document(given: FilePath, kind: str, xacro_args: Mapping[str, str]) -> Document:
    """Read a file, or a string that holds the XML itself, in which case messages call it `kind`."""
    content: str | bytes
    if isinstance(given, str) and given.lstrip().startswith("<"):
        content, source, folder = given, kind, Path()
    else:
        content, source, folder = read_bytes(given), str(given), Path(given).parent
    root = parse_xml(content, source)
    if source.lower().endswith(".xacro") or any("xacro}" in element.tag for element in root.iter()):
        root = parse_xml(_expand_xacro(content, source, folder, xacro_args), source)
    if root.tag != "robot":
        raise InputError(f"expected a {kind}, which starts with <robot>, got <{root.tag}>", source)
    return Document(root, source, folder)


def _expand_xacro(content: str | bytes, source: str, folder: Path, arguments: Mapping[str, str]) -> str:
    from unittest.mock import patch

    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        for candidate in package_folders(package, folder):
            if candidate.is_dir():
                return str(candidate)
        raise InputError(f"cannot find the package {package!r} in or above {folder}, or in a workspace")

    # xacro's own $(find) needs a built and sourced workspace, and it has no hook for another.
    with _XACRO_LOCK, patch.object(substitution_args, "_eval_find", find):
        try:
            xacro.init_stacks(str(folder / Path(source).name))
            document = xacro.parse(
                content.lstrip().decode("utf-8-sig") if isinstance(content, bytes) else content
            )
            xacro.process_doc(document, mappings=dict(arguments))
        except Exception as error:  # an expression in the file can raise anything
            raise InputError(f"xacro failed: {error}", source) from None
    return str(document.toxml())


@contextmanager
def located(source: FilePath, place: str = "") -> Iterator[None]:
    """Give an InputError from the block the source and place that it lacks."""
    try:
        yield
    except InputError as error:
        if error.source and error.source != str(source):  # in a file that this one refers to
            raise InputError(str(error), source, place) from None
        raise InputError(error.problem, source, ", ".join(filter(None, (place, error.place)))) from None


def attribute(element: Element, name: str) -> str:
    """Return an attribute that must be there."""
    value = element.get(name, "").strip()
    if not value:
        raise InputError(f"<{element.tag}> needs the attribute {name!r}")
    return value


def child(element: Element, tag: str) -> Element:
    """Return a child element that must be there."""
    found = element.find(tag)
    if found is None:
        raise InputError(f"<{element.tag}> needs a <{tag}>")
    return found


def numbers(element: Element, name: str, count: int, default: str = "") -> list[float]:
    """Return an attribute's `count` finite numbers. Without a default it must be there."""
    text = element.get(name, default) if default else attribute(element, name)
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        wanted = "a finite number" if count == 1 else f"{count} finite numbers parted by spaces"
        raise InputError(f"<{element.tag}> {name}: expected {wanted}, got {shown(text)}")
    return values


def number(element: Element, name: str, default: str = "") -> float:
    """Return an attribute's one finite number."""
    return numbers(element, name, 1, default)[0]
