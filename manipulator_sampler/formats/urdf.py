"""A URDF's links, with their collision geometry, and its joints."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from manipulator_sampler import shapes
from manipulator_sampler.formats.meshes import MAX_COORDINATE, Meshes
from manipulator_sampler.formats.notices import warn_once
from manipulator_sampler.robot import Joint, Mimic
from manipulator_sampler.shapes import Body, Kind, Shape
from priorplan_core.arrays import Floats
from priorplan_core.documents import Document, attribute, child, number, numbers
from priorplan_core.errors import InputError, located, shown, unknown_name

JOINT_KINDS = ("revolute", "continuous", "prismatic", "fixed")
MAX_COLLISIONS = 10_000


def read_urdf(
    document: Document, link_shapes: Mapping[str, tuple[Shape, ...]] | None = None
) -> tuple[dict[str, Body], dict[str, Joint]]:
    """Return the links, root first, and the joints, parents first. `link_shapes` replace all <collision>s."""
    with located(document.source):
        link_elements, joint_elements = _by_name(document.root, "link"), _by_name(document.root, "joint")
        if not link_elements:
            raise InputError("has no <link> elements; is it an SRDF, or a xacro that only defines macros?")
        if (count := len(document.root.findall("link/collision"))) > MAX_COLLISIONS:
            raise InputError(f"has {count:,} <collision> elements; the limit is {MAX_COLLISIONS:,}")
    joints, links, meshes = {}, {}, Meshes(document.folder)
    for name, element in joint_elements.items():
        with located(document.source, f"joint {name!r}"):
            joints[name] = _joint(name, element, link_elements)
    with located(document.source):
        root, ordered = _tree(list(link_elements), joints)
        joints = {joint.name: joint._replace(mimic=_leader(joint, joints)) for joint in ordered}
    for name in (root, *(joint.child for joint in ordered)):
        if link_shapes is not None:
            links[name] = Body(name, link_shapes.get(name, ()))
            continue
        with located(document.source, f"link {name!r}"):
            collisions = link_elements[name].findall("collision")
            links[name] = Body(name, tuple(_shape(element, meshes) for element in collisions))
    if not any(link.shapes for link in links.values()):
        raise InputError("no link has a <collision> element, so nothing could be checked", document.source)
    unseen = [name for name in links if not links[name].shapes and link_elements[name].findall("visual")]
    if unseen:
        warn_once(f"{document.source}: not checked, having no <collision>: {', '.join(unseen)}")
    return links, joints


def _by_name(root: Element, tag: str) -> dict[str, Element]:
    elements = {}
    for element in root.findall(tag):
        name = attribute(element, "name")
        if name in elements:
            raise InputError(f"{tag} {shown(name)} is given twice")
        elements[name] = element
    return elements


def _origin(element: Element) -> Floats:
    origin = element.find("origin")
    if origin is None:
        return np.eye(4)
    pose = shapes.pose(numbers(origin, "xyz", 3, "0 0 0"))
    if np.abs(pose).max() > MAX_COORDINATE:
        raise InputError(f"<origin> xyz must be within {MAX_COORDINATE:g} m, got {shown(origin.get('xyz'))}")
    for axis, angle in zip(np.eye(3)[::-1], numbers(origin, "rpy", 3, "0 0 0")[::-1], strict=True):
        pose = pose @ shapes.pose(orientation=[*axis * math.sin(angle / 2), math.cos(angle / 2)])
    return pose


def _shape(collision: Element, meshes: Meshes) -> Shape:
    geometry, at = child(collision, "geometry"), _origin(collision)
    if len(geometry) != 1:
        raise InputError(f"<geometry> holds {len(geometry)} shapes; give one")
    element = geometry[0]
    if element.tag == "mesh":
        mesh = meshes.from_file(attribute(element, "filename"), numbers(element, "scale", 3, "1 1 1"))
        return Shape(Kind.MESH, np.zeros(3), at, mesh)
    if element.tag == "box":
        shape = shapes.box(numbers(element, "size", 3), at)
    elif element.tag == "cylinder":
        shape = shapes.cylinder(number(element, "radius"), number(element, "length"), at)
    elif element.tag == "sphere":
        shape = shapes.sphere(number(element, "radius"), at)
    else:
        raise InputError(f"the shape <{element.tag}> is not supported; use box, cylinder, sphere or mesh")
    if shape.half_size.min() < 0 or shape.half_size.max() > MAX_COORDINATE:
        raise InputError(
            f"<{element.tag}> needs sizes of 0 to {MAX_COORDINATE:g} m, got {shown(element.attrib)}"
        )
    return shape


def _joint(name: str, element: Element, links: Mapping[str, Element]) -> Joint:
    kind: Any = attribute(element, "type")
    if kind not in JOINT_KINDS:
        raise InputError(f"the joint type {shown(kind)} is not supported; use {', '.join(JOINT_KINDS)}")
    parent_link, child_link = (attribute(child(element, tag), "link") for tag in ("parent", "child"))
    for link in (parent_link, child_link):
        if link not in links:
            raise InputError(unknown_name("link", link, links))
    joint = Joint(name, kind, parent_link, child_link, _origin(element), np.array([1.0, 0, 0]), 0.0, 0.0)
    if kind == "fixed":
        return joint
    if (axis := element.find("axis")) is not None:
        direction = np.array(numbers(axis, "xyz", 3, "1 0 0"))
        if not direction.any():
            raise InputError("<axis> xyz is 0 0 0; a moving joint needs a direction")
        joint = joint._replace(axis=direction / math.hypot(*direction))
    if (mimic := element.find("mimic")) is not None:
        multiplier, offset = number(mimic, "multiplier", "1"), number(mimic, "offset", "0")
        joint = joint._replace(mimic=Mimic(attribute(mimic, "joint"), multiplier, offset))
    return _with_limits(joint, element)


def _with_limits(joint: Joint, element: Element) -> Joint:
    if (limit := element.find("limit")) is not None:
        joint = joint._replace(max_velocity=abs(number(limit, "velocity", "0")) or None)
    if joint.kind == "continuous":
        return joint._replace(lower=-math.inf, upper=math.inf)
    lower, upper = (number(child(element, "limit"), name, "0") for name in ("lower", "upper"))
    if lower > upper:
        raise InputError(f"<limit> lower is {lower:g}, above upper, {upper:g}")
    if (safety := element.find("safety_controller")) is not None:
        soft_lower = max(lower, number(safety, "soft_lower_limit", repr(lower)))
        soft_upper = min(upper, number(safety, "soft_upper_limit", repr(upper)))
        if soft_lower < soft_upper:
            joint = joint._replace(soft_limits=(soft_lower, soft_upper))
    return joint._replace(lower=lower, upper=upper)


def _tree(links: list[str], joints: Mapping[str, Joint]) -> tuple[str, list[Joint]]:
    """Return the root link, and the joints depth first."""
    below, above = defaultdict(list), dict[str, str]()
    for joint in joints.values():
        if above.setdefault(joint.child, joint.name) != joint.name:
            raise InputError(
                f"link {joint.child!r} hangs from both {above[joint.child]!r} and {joint.name!r}"
            )
        below[joint.parent].append(joint)
    roots = [link for link in links if link not in above]
    if len(roots) != 1:
        raise InputError(f"exactly one link must have no parent joint, but {len(roots)} do: {shown(roots)}")
    ordered, waiting = [], below[roots[0]][::-1]
    while waiting:
        ordered.append(waiting.pop())
        waiting += below[ordered[-1].child][::-1]
    if len(ordered) < len(joints):
        loop = sorted(set(joints) - {joint.name for joint in ordered})
        raise InputError(f"the joints {shown(loop)} form a loop; a URDF is a tree")
    return roots[0], ordered


def _leader(joint: Joint, joints: Mapping[str, Joint]) -> Mimic | None:
    """Follow a chain of mimic joints to the one that moves by itself."""
    mimic, place = joint.mimic, f"joint {joint.name!r}"
    if mimic is None:
        return None
    movable = dict.fromkeys(name for name, other in joints.items() if other.kind != "fixed")
    for _ in joints:
        if mimic.joint not in movable:
            raise InputError(unknown_name("moving joint in <mimic>", mimic.joint, movable), place=place)
        next_up = joints[mimic.joint].mimic
        if next_up is None:
            return mimic
        offset = mimic.multiplier * next_up.offset + mimic.offset
        mimic = Mimic(next_up.joint, mimic.multiplier * next_up.multiplier, offset)
    raise InputError("its <mimic> leads round a loop", place=place)
