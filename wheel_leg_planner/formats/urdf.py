"""A wheel-legged robot's figures from its URDF."""

import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.documents import read_document
from priorplan_core.errors import InputError, located, shown
from priorplan_core.files import FilePath
from priorplan_core.paths import data_path
from wheel_leg_planner.path import rotation
from wheel_leg_planner.robot import START_ANGLES, TARGET_ANGLES, Robot, leg_range

TOLERANCE = 1e-3  # within which two legs' figures count as equal
MAX_LENGTH = 20.0  # m; more is another unit
FIGURES = (1e-4, 1e6)  # the range of a size, mass, torque or speed
LIDAR_HEIGHT = 0.35  # m above the body's front, unless there is a link named "lidar"


class _Leg(NamedTuple):
    name: str
    parts: tuple[str, str, str]  # the names of its axle joint, its link and its wheel's link
    x: float
    y: float
    limits: list[float]  # rad, lower and upper
    figures: dict[str, float]  # the fields of Robot that all legs share


class Description(NamedTuple):
    """A robot's figures, with the names that ROS knows its parts by. Sixes are in the order of LEG_NAMES."""

    robot: Robot
    body: str  # a link
    shoulders: tuple[str, ...]  # joints
    axles: tuple[str, ...]
    legs: tuple[str, ...]  # links
    wheels: tuple[str, ...]
    mounts: dict[str, Floats]  # the (4, 4) pose in the body of each link that is fixed to it, and its own


def load_robot(path: FilePath | None = None) -> Robot:
    """Read a URDF with the structure of urdf/wheel_leg.urdf, whatever its names; by default that file.

    `path` is a file, plain or xacro, or the XML itself.
    """
    return load_description(path).robot


def load_description(path: FilePath | None = None) -> Description:
    """Read a robot as `load_robot` does, and keep its names."""
    if path is None:
        return _reference()
    document = read_document(path, "URDF", {})
    with located(document.source):
        return _description(document.root)


@cache
def _reference() -> Description:
    return load_description(data_path("urdf/wheel_leg.urdf"))


def _description(root: Element) -> Description:
    shoulders = [joint for joint in root.findall("joint") if _axle(root, joint) is not None]
    if len(shoulders) != 6 or len({_link_name(joint, "parent") for joint in shoulders}) != 1:
        raise InputError(
            f"has {len(shoulders)} legs; expected one body with 6 revolute joints, each to a leg that "
            "carries a wheel on a continuous joint"
        )
    legs = sorted((_leg(root, joint) for joint in shoulders), key=lambda leg: (leg.y < 0, -leg.x))
    _check_alike(legs)
    body = _link(root, shoulders[0], "parent")
    mounts = _mounts(root, body.get("name", ""))
    joints, axles, links, wheels = zip(*((leg.name, *leg.parts) for leg in legs), strict=True)
    return Description(_robot(body, legs, mounts), body.get("name", ""), joints, axles, links, wheels, mounts)


def _mounts(root: Element, body: str) -> dict[str, Floats]:
    neighbours = defaultdict(list)
    for joint in root.findall("joint[@type='fixed']"):
        neighbours[_link_name(joint, "parent")].append((joint, "child"))
        neighbours[_link_name(joint, "child")].append((joint, "parent"))
    mounts, pending = {body: np.eye(4)}, [body]
    for link in pending:
        for joint, end in neighbours[link]:
            if (other := _link_name(joint, end)) not in mounts:
                pose = np.eye(4)
                pose[:3, :3] = rotation(np.array(_numbers(joint, "origin", "rpy", 3, "0 0 0")))
                pose[:3, 3] = _origin(joint)
                mounts[other] = mounts[link] @ (pose if end == "child" else np.linalg.inv(pose))
                pending.append(other)
    return mounts


def _robot(body: Element, legs: list[_Leg], mounts: dict[str, Floats]) -> Robot:
    length, width, height = _positive(body, "collision/geometry/box", "size", 3)
    _expect(body, "collision/origin", "xyz", [0, 0, 0], "the box is centred between the middle shoulders")
    lidar = (
        mounts["lidar"][:3, 3].tolist() if "lidar" in mounts else [length / 2, 0, height / 2 + LIDAR_HEIGHT]
    )
    ranges = {
        f"{name}_{end}": limit
        for name, leg in zip(("front", "middle", "rear"), legs, strict=False)
        for end, limit in zip(("min", "max"), leg.limits, strict=True)
    }
    robot = Robot(
        shoulder_spacing=legs[0].x,
        body_length=length,
        body_width=width,
        body_height=height,
        body_mass=_positive(body, "inertial/mass", "value")[0],
        body_com_x=_numbers(body, "inertial/origin", "xyz", 3, "0 0 0")[0],
        lidar_x=lidar[0],
        lidar_z=lidar[2],
        **ranges,
        **legs[0].figures,
    )
    for index, leg in enumerate(legs):
        lower, upper = leg_range(robot, index)
        if lower >= START_ANGLES[index] or upper <= TARGET_ANGLES[index]:
            problem = f"the range {lower:g} to {upper:g} rad must include the stance, 45 deg from vertical"
            raise InputError(problem, place=f"joint {shown(leg.name)}")
    return robot


def _leg(root: Element, shoulder: Element) -> _Leg:
    axle = _axle(root, shoulder)
    assert axle is not None
    for joint in (shoulder, axle):
        _expect(joint, "axis", "xyz", [0, 1, 0], "joints turn about the body's y axis", "1 0 0")
        _expect(joint, "origin", "rpy", [0, 0, 0], "joint frames are parallel to the body's")
    leg, wheel = _link(root, shoulder, "child"), _link(root, axle, "child")
    (x, y, _), (_, hub_y, hub_z) = _origin(shoulder), _origin(axle)
    _expect(shoulder, "origin", "xyz", [x, y, 0], "shoulders are level with the body's centre")
    _expect(axle, "origin", "xyz", [0, hub_y, -max(abs(hub_z), 0.01)], "at angle 0 a leg points down")
    figures = {
        "wheel_radius": _positive(wheel, "collision/geometry/cylinder", "radius")[0],
        "wheel_width": _positive(wheel, "collision/geometry/cylinder", "length")[0],
        "leg_length": -hub_z,
        "leg_radius": _positive(leg, "collision/geometry/cylinder", "radius")[0],
        "shoulder_track": 2 * abs(y),
        "track": 2 * abs(y + hub_y),
        "leg_mass": _positive(leg, "inertial/mass", "value")[0],
        "wheel_mass": _positive(wheel, "inertial/mass", "value")[0],
        "max_leg_torque": _positive(shoulder, "limit", "effort")[0],
        "max_leg_rate": _positive(shoulder, "limit", "velocity")[0],
        "max_wheel_torque": _positive(axle, "limit", "effort")[0],
        "max_wheel_rate": _positive(axle, "limit", "velocity")[0],
    }
    limits = [_numbers(shoulder, "limit", end)[0] for end in ("lower", "upper")]
    parts = axle.get("name", ""), leg.get("name", ""), wheel.get("name", "")
    return _Leg(shoulder.get("name", ""), parts, x, y, limits, figures)


def _check_alike(legs: list[_Leg]) -> None:
    first = legs[0]
    for index, leg in enumerate(legs):
        limits = legs[index % 3].limits
        x, y = (1 - index % 3) * max(first.x, 0.01), max(first.y, 0.01) * (1 if index < 3 else -1)
        found = leg.figures | {"x": leg.x, "y": leg.y, "lower": leg.limits[0], "upper": leg.limits[1]}
        for name, wanted in (
            first.figures | {"x": x, "y": y, "lower": limits[0], "upper": limits[1]}
        ).items():
            if abs(found[name] - wanted) > TOLERANCE:
                problem = (
                    f"{name} is {found[name]:g}, not {wanted:g}; legs are alike, evenly spaced, mirrored"
                )
                raise InputError(problem, place=f"joint {shown(leg.name)}")


def _axle(root: Element, shoulder: Element) -> Element | None:
    if shoulder.get("type") != "revolute":
        return None
    leg = _link_name(shoulder, "child")
    axles = root.findall("joint[@type='continuous']")
    return next((joint for joint in axles if _link_name(joint, "parent") == leg), None)


def _link_name(joint: Element, end: str) -> str:
    element = joint.find(end)
    return "" if element is None else element.get("link", "")


def _link(root: Element, joint: Element, end: str) -> Element:
    name = _link_name(joint, end)
    link = next((link for link in root.findall("link") if link.get("name") == name), None)
    if link is None:
        raise InputError(f"its {end} link {shown(name)} is not defined", place=_place(joint))
    return link


def _place(owner: Element) -> str:
    return f"{owner.tag} {shown(owner.get('name', ''))}"


def _origin(joint: Element) -> list[float]:
    return _numbers(joint, "origin", "xyz", 3, "0 0 0")


def _numbers(owner: Element, path: str, attribute: str, count: int = 1, default: str = "") -> list[float]:
    element = owner.find(path)
    text = default if element is None else element.get(attribute, default)
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        found = shown(text) if text else "nothing"
        raise InputError(
            f"expected {count} number(s) in {path} {attribute}, got {found}", place=_place(owner)
        )
    if attribute in ("xyz", "size", "radius", "length") and max(map(abs, values)) > MAX_LENGTH:
        problem = f"{path} {attribute} is {shown(text)}; give metres, at most {MAX_LENGTH:g}"
        raise InputError(problem, place=_place(owner))
    return values


def _positive(owner: Element, path: str, attribute: str, count: int = 1) -> list[float]:
    values = _numbers(owner, path, attribute, count)
    if min(values) <= 0:
        raise InputError(f"{path} {attribute} must be above 0, got {min(values):g}", place=_place(owner))
    if min(values) < FIGURES[0] or max(values) > FIGURES[1]:
        problem = f"{path} {attribute} is {values}; expected {FIGURES[0]:g} to {FIGURES[1]:g}"
        raise InputError(problem, place=_place(owner))
    return values


def _expect(
    owner: Element, path: str, attribute: str, wanted: list[float], why: str, default: str = "0 0 0"
) -> None:
    values = _numbers(owner, path, attribute, 3, default)
    if not np.allclose(values, wanted, atol=TOLERANCE):
        raise InputError(f"{path} {attribute} is {values}, not {wanted}: {why}", place=_place(owner))
