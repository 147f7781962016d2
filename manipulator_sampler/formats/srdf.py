"""What an SRDF adds to a URDF: groups, named states, the pairs that may touch, the virtual joint."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from xml.etree.ElementTree import Element

from manipulator_sampler.formats.notices import warn_unknown
from manipulator_sampler.robot import Group, Robot
from priorplan_core.documents import Document, attribute, number
from priorplan_core.errors import InputError, located

DEFAULT_GROUP = "arm"
MAX_GROUPS = 200


def without_srdf(robot: Robot) -> Robot:
    """Return the robot with one group of all its joints, and with neighbouring links allowed to touch."""
    rigid_with = {robot.root: robot.root}
    solid_above = {robot.root: robot.root}  # the nearest link with geometry, itself included
    neighbours = set()
    for joint in robot.joints.values():
        rigid_with[joint.child] = rigid_with[joint.parent] if joint.kind == "fixed" else joint.child
        solid_above[joint.child] = (
            joint.child if robot.links[joint.child].shapes else solid_above[joint.parent]
        )
        neighbours.add(frozenset((joint.child, solid_above[joint.parent])))
    rigid = {frozenset((a, b)) for a, b in combinations(robot.links, 2) if rigid_with[a] == rigid_with[b]}
    return replace(robot, groups=_one_group(robot), allowed=frozenset(neighbours | rigid))


def with_srdf(robot: Robot, document: Document) -> Robot:
    """Return the robot with what the SRDF says of it. Names that the URDF lacks only draw a warning."""
    root = document.root
    with located(document.source):
        if root.find("link") is not None:
            raise InputError("this is a URDF; expected an SRDF, with <group> and <disable_collisions>")
        if (count := len(root.findall("group"))) > MAX_GROUPS:
            raise InputError(f"has {count:,} <group> elements; the limit is {MAX_GROUPS}")
        for joint in root.findall("virtual_joint"):
            if attribute(joint, "child_link") == robot.root:
                frame = attribute(joint, "parent_frame").lstrip("/")
                robot = replace(robot, world_frame=frame, virtual_joint=attribute(joint, "name"))
        warn_unknown(document.source, _unknown_names(robot, root))
        return replace(robot, groups=_groups(robot, root) or _one_group(robot), allowed=_allowed(robot, root))


def _one_group(robot: Robot) -> dict[str, Group]:
    joints = tuple(robot.default_positions())
    return {DEFAULT_GROUP: Group(joints, robot.joints[joints[-1]].child, {})}


def _names(parent: Element, path: str, key: str = "name") -> list[str]:
    return [attribute(element, key) for element in parent.findall(path)]


def _unknown_names(robot: Robot, root: Element) -> set[str]:
    links = _names(root, "group/link") + _names(root, "disable_default_collisions", "link")
    links += _names(root, "group/chain", "base_link") + _names(root, "group/chain", "tip_link")
    for tag in ("disable_collisions", "enable_collisions"):
        links += _names(root, tag, "link1") + _names(root, tag, "link2")
    joints = _names(root, "group/joint") + _names(root, "group_state/joint")
    groups = _names(root, "group/group") + _names(root, "group_state", "group")
    return (
        (set(links) - set(robot.links))
        | (set(joints) - {*robot.joints, robot.virtual_joint})
        | (set(groups) - set(_names(root, "group")))
    )


def _groups(robot: Robot, root: Element) -> dict[str, Group]:
    """Return the groups that have a joint to plan."""
    elements = {attribute(element, "name"): element for element in root.findall("group")}
    planned = set(robot.default_positions()) - set(_names(root, "passive_joint"))
    tools = {tool.get("parent_group"): tool.get("parent_link", "") for tool in root.findall("end_effector")}
    own = {name: _members(robot, element) for name, element in elements.items()}
    subgroups = {name: set(_names(element, "group")) & elements.keys() for name, element in elements.items()}
    groups = {}
    for name in elements:
        members = set().union(*(own[part] for part in _with_subgroups(name, subgroups)))
        ordered = [joint for joint in robot.joints if joint in members]
        joints = tuple(joint for joint in ordered if joint in planned)
        if joints:
            tip = tools[name] if tools.get(name) in robot.links else robot.joints[ordered[-1]].child
            groups[name] = Group(joints, tip, _states(root, name, joints))
    return groups


def _with_subgroups(name: str, subgroups: Mapping[str, set[str]]) -> list[str]:
    found = [name]
    for group in found:
        found += subgroups[group].difference(found)
    return found


def _members(robot: Robot, group: Element) -> set[str]:
    """Return the joints that a group names, holds the child link of, or has along a chain."""
    links = set(_names(group, "link"))
    joints = {
        *_names(group, "joint"),
        *(name for name, joint in robot.joints.items() if joint.child in links),
    }
    for chain in group.findall("chain"):
        base, tip = attribute(chain, "base_link"), attribute(chain, "tip_link")
        if base in robot.links and tip in robot.links:
            joints |= joints_above(robot, tip) ^ joints_above(robot, base)
    return joints


def joints_above(robot: Robot, link: str) -> set[str]:
    """Return the joints between the root and a link."""
    names = set()
    for joint in reversed(list(robot.joints.values())):
        if joint.child == link:
            names.add(joint.name)
            link = joint.parent
    return names


def _states(root: Element, group: str, joints: Iterable[str]) -> dict[str, dict[str, float]]:
    return {
        attribute(state, "name"): {
            attribute(joint, "name"): number(joint, "value")
            for joint in state.findall("joint")
            if attribute(joint, "name") in joints
        }
        for state in root.findall("group_state")
        if attribute(state, "group") == group
    }


def _allowed(robot: Robot, root: Element) -> frozenset[frozenset[str]]:
    def pairs(tag: str) -> set[frozenset[str]]:
        return set(map(frozenset, zip(_names(root, tag, "link1"), _names(root, tag, "link2"), strict=True)))

    unchecked = robot.links.keys() & _names(root, "disable_default_collisions", "link")
    by_default = {frozenset((link, other)) for link in unchecked for other in robot.links}
    allowed = (by_default - pairs("enable_collisions")) | pairs("disable_collisions")
    return frozenset(pair for pair in allowed if len(pair) == 2 and pair <= robot.links.keys())
