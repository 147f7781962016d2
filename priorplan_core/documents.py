"""The XML of a URDF or an SRDF: from a file or a string, with xacro expanded."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath, parse_xml, read_bytes

MAX_LINKS = 1000


class Document(NamedTuple):
    """A <robot> element and where it came from."""

    root: Element
    source: str
    folder: Path  # where its relative addresses start


def read_document(given: FilePath, kind: str, xacro_args: Mapping[str, str]) -> Document:
    """Read a file, or a string that holds the XML itself, in which case messages call it `kind`."""
    content: str | bytes
    if isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith("<"):
        content, source, folder = given.lstrip("\ufeff"), kind, Path()
    else:
        content, source, folder = read_bytes(given), str(given), Path(given).parent
    root = parse_xml(content, source)
    if source.lower().endswith(".xacro") or any("xacro}" in element.tag for element in root.iter()):
        from priorplan_core.xacros import expand_xacro

        encoded = content.encode() if isinstance(content, str) else content
        root = parse_xml(expand_xacro(encoded, source, folder, xacro_args), source)
    if root.tag != "robot":
        raise InputError(f"expected a {kind}, which starts with <robot>, got <{root.tag}>", source)
    for tag in ("link", "joint"):
        if (count := len(root.findall(tag))) > MAX_LINKS:
            raise InputError(f"has {count:,} <{tag}> elements; the limit is {MAX_LINKS:,}", source)
    return Document(root, source, folder)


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
