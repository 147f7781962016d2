"""Markers for rviz. Lengths are in metres, and points are (n, 2) or (n, 3).

`name` is a marker's namespace, which rviz can switch off. A colour is (r, g, b) or (r, g, b, a), from 0 to 1;
markers of many parts also take one for each part.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from geometry_msgs.msg import Point
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from priorplan_core.arrays import Floats
from priorplan_core.ros.geometry import spatial
from priorplan_core.ros.messages import header, point_message, pose_message, vector_message

_SOLIDS = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "cylinder": Marker.CYLINDER}


def line(name: str, points: ArrayLike, colour: ArrayLike, width: float) -> Marker:
    """Return a line through the points."""
    return _of_parts(name, Marker.LINE_STRIP, points, colour, (width, 0, 0))


def segments(name: str, pairs: ArrayLike, colour: ArrayLike, width: float) -> Marker:
    """Return separate lines between pairs (n, 2, 2 or 3) of points."""
    return _of_parts(name, Marker.LINE_LIST, pairs, colour, (width, 0, 0))


def dots(name: str, points: ArrayLike, colour: ArrayLike, size: float) -> Marker:
    """Return a ball at each point."""
    return _of_parts(name, Marker.SPHERE_LIST, points, colour, (size, size, size))


def cubes(name: str, points: ArrayLike, colour: ArrayLike, size: float) -> Marker:
    """Return a cube at each point."""
    return _of_parts(name, Marker.CUBE_LIST, points, colour, (size, size, size))


def triangles(name: str, corners: ArrayLike, colour: ArrayLike) -> Marker:
    """Return a surface from its triangles' corners (n, 3, 2 or 3)."""
    return _of_parts(name, Marker.TRIANGLE_LIST, corners, colour, (1, 1, 1))


def arrow(name: str, start: ArrayLike, end: ArrayLike, colour: ArrayLike, width: float) -> Marker:
    """Return an arrow from one point to another."""
    return _of_parts(name, Marker.ARROW, np.array([start, end]), colour, (width, 2 * width, 0))


def solid(
    name: str, shape: Literal["box", "sphere", "cylinder"], pose: Floats, size: ArrayLike, colour: ArrayLike
) -> Marker:
    """Return a shape at a pose (4, 4). `size` (3,) is its full extent along its own axes."""
    (shade,) = _colours(colour)
    return Marker(
        ns=name, type=_SOLIDS[shape], pose=pose_message(pose), scale=vector_message(size), color=shade
    )


def text(name: str, position: ArrayLike, words: str, colour: ArrayLike, height: float) -> Marker:
    """Return words that face the viewer."""
    (shade,) = _colours(colour)
    marker = Marker(ns=name, type=Marker.TEXT_VIEW_FACING, text=words, color=shade)
    marker.pose.position, marker.scale.z = point_message(position), float(height)
    marker.scale.x = 0.5 * height  # rviz takes this for the width of a space
    return marker


def picture(frame: str, markers: Iterable[Marker]) -> MarkerArray:
    """Return the markers as one picture in `frame`, which replaces the last one on its topic."""
    shown = [Marker(action=Marker.DELETEALL)]
    shown += [marker for marker in markers if marker.points or marker.text or marker.type in _SOLIDS.values()]
    for number, marker in enumerate(shown):
        marker.header, marker.id = header(frame), number
    return MarkerArray(markers=shown)


def _of_parts(name: str, kind: int, points: ArrayLike, colour: ArrayLike, scale: ArrayLike) -> Marker:
    marker = Marker(ns=name, type=kind, scale=vector_message(scale))
    corners = spatial(points)
    if len(corners) < (2 if kind == Marker.LINE_STRIP else 1):
        return marker
    # rviz draws in float32, so points far from the frame's origin are given from a near one.
    origin = np.round(corners[0], -3)
    marker.pose.position = point_message(origin)
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in (corners - origin).tolist()]
    shades = _colours(colour)
    marker.color = shades[0]
    if len(shades) > 1:
        marker.colors = [shade for shade in shades for _ in range(len(corners) // len(shades))]
    return marker


def _colours(colour: ArrayLike) -> list[ColorRGBA]:
    rows = np.atleast_2d(np.asarray(colour, np.float64)).tolist()
    return [ColorRGBA(r=r, g=g, b=b, a=alpha[0] if alpha else 1.0) for r, g, b, *alpha in rows]
