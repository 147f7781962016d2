"""Writes Gazebo's SDF. Lengths are in metres, and a pose is x, y, z, roll, pitch, yaw."""

from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

Numbers = Iterable[float]

LINE_LENGTH = 300  # characters; an element that fits keeps to one line


def element(tag: str, *children: Element, name: str = "", **values: Any) -> Element:
    """Return an element with a `leaf` for each of `values`, and then `children`."""
    made = Element(tag, {"name": name} if name else {})
    for key, value in values.items():
        made.append(leaf(key, value))
    made.extend(children)
    return made


def leaf(tag: str, value: Any) -> Element:
    """Return an element that holds a text, a truth value or numbers."""
    made = Element(tag)
    if isinstance(value, str | bool):
        made.text = value if isinstance(value, str) else str(value).lower()
    else:
        made.text = " ".join(f"{round(number, 9) + 0.0:.7g}" for number in np.ravel(value).tolist())
    return made


def box(size: Numbers) -> Element:
    """Return the geometry of a box."""
    return element("geometry", element("box", size=size))


def cylinder(radius: float, length: float) -> Element:
    """Return the geometry of a cylinder along z."""
    return element("geometry", element("cylinder", radius=radius, length=length))


def solid(name: str, geometry: Element, pose: Numbers, colour: Numbers, *surface: Element) -> list[Element]:
    """Return a shape that is both seen and touched."""
    return [
        element("collision", geometry, *surface, name=name, pose=pose),
        visual(name, geometry, pose, colour),
    ]


def visual(name: str, geometry: Element, pose: Numbers, colour: Numbers) -> Element:
    """Return a shape that is only seen, by people and by LiDARs. `colour` is r, g, b."""
    return element(
        "visual", geometry, element("material", ambient=colour, diffuse=colour), name=name, pose=pose
    )


def inertial(mass: float, moments: Sequence[float], centre: Numbers = (0, 0, 0), *more: Element) -> Element:
    """Return a mass [kg] with its principal moments (3,) [kg m^2] about its centre."""
    inertia = element("inertia", ixx=moments[0], iyy=moments[1], izz=moments[2])
    return element("inertial", inertia, *more, pose=[*centre, 0, 0, 0], mass=mass)


def joint(name: str, parent: str, child: str, axis: Numbers, **limits: Any) -> Element:
    """Return a hinge at the child's origin."""
    made = element("joint", name=name, parent=parent, child=child)
    made.set("type", "revolute")
    made.append(element("axis", element("limit", **limits), xyz=axis))
    return made


def lidar(
    topic: str, pose: Numbers, rate: float, ranges: Sequence[float], noise: float, **sweeps: Sequence[float]
) -> Element:
    """Return a LiDAR. `sweeps` are `horizontal` and perhaps `vertical`: rays, first and last angle [rad]."""
    scan = [element(key, samples=n, min_angle=low, max_angle=high) for key, (n, low, high) in sweeps.items()]
    rays = element(
        "lidar",
        element("scan", *scan),
        element("range", min=ranges[0], max=ranges[1]),
        element("noise", type="gaussian", mean=0, stddev=noise),
        visibility_mask=1,  # a world hides its water from the rays with other visibility_flags
    )
    made = element("sensor", rays, name="lidar", pose=pose, topic=topic, update_rate=rate, always_on=True)
    made.set("type", "gpu_lidar")
    return made


def plugin(system: str, *children: Element, **values: Any) -> Element:
    """Return one of Gazebo's own systems, such as "OdometryPublisher"."""
    words = "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in system)
    made = element("plugin", *children, name=f"gz::sim::systems::{system}", **values)
    made.set("filename", f"gz-sim{words}-system")
    return made


def odometry(rate: float) -> Element:
    """Return the system that reports a model's true motion, which paces the bridge."""
    return plugin("OdometryPublisher", odom_topic="odom", odom_publish_frequency=rate, dimensions=3)


def put_models(document: Element, models: Iterable[Element]) -> None:
    """Put each model into a world file's root, in place of the model of its name if there is one."""
    new = {model.get("name"): model for model in models}
    for world in document.iterfind("world"):
        world[:] = [new.get(part.get("name"), part) if part.tag == "model" else part for part in world]


def text(document: Element) -> str:
    """Return the text of a file."""
    for part in document.iter():
        part.tail, part.text = None, None if len(part) else part.text
    return "\n".join(['<?xml version="1.0"?>', *_lines(document, ""), ""])


def _lines(part: Element, indent: str) -> list[str]:
    whole = tostring(part, "unicode")
    if len(whole) <= LINE_LENGTH or len(part) == 0:
        return [indent + whole]
    inner = [line for child in part for line in _lines(child, indent + "  ")]
    return [indent + whole[: whole.index(">") + 1], *inner, f"{indent}</{part.tag}>"]
