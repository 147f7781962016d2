"""What a 3-D replay shows, as plain values: each system describes its scene, and `replay` writes it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorplan_core.arrays import Floats

FRAME_RATE = 30  # per s of the replay
BLUE, ORANGE, DARK, WHITE = "#2878c0", "#f0871e", "#30343b", "#f4f5f7"

Surface = tuple[Floats, str]  # triangles (n, 3, 3) in m, and their colour


class Body(NamedTuple):
    """Surfaces that move as one, and the bodies that ride on it."""

    name: str
    surfaces: Sequence[Surface]
    poses: Floats | None = None  # (frames, 4, 4) in its parent; None if it stays at the parent's origin
    riders: Sequence["Body"] = ()


class Line(NamedTuple):
    """A line of constant width on the screen."""

    name: str
    points: Floats  # (n, 3) m
    colour: str


class Dots(NamedTuple):
    """A point cloud."""

    name: str
    points: Floats  # (n, 3) m
    size: float  # m across


class Label(NamedTuple):
    """Text above a point."""

    text: str
    point: Floats  # (3,) m


class Floor(NamedTuple):
    """An endless, level grid."""

    height: float  # m
    cell: float  # m
    colour: str = "#f1f2f4"
    line_colour: str = "#d5d8de"


class Clock(NamedTuple):
    """The moments of a run that the frames show."""

    times: Floats  # (frames,) s
    speed: int  # how many times faster than life it plays

    @classmethod
    def of(cls, duration: float, longest: float) -> "Clock":
        """Return frames from 0 to `duration` [s], sped up so that they play in at most `longest` [s]."""
        speed = max(math.ceil(duration / longest), 1)
        return cls(np.linspace(0, duration, math.ceil(duration / speed * FRAME_RATE) + 1), speed)

    def sample(self, times: Floats, rows: Floats) -> Floats:
        """Return (frames, m) values from rows (n, m) at `times` (n,) [s]. Unwrap angles first."""
        return np.column_stack([np.interp(self.times, times, column) for column in rows.T])


class Stage(NamedTuple):
    """A whole replay. z is up."""

    title: str
    caption: str
    clock: Clock
    focus: Floats  # (frames, 3) m, the point that the camera follows; or (1, 3) if it stands still
    eye: Floats  # (3,) m, the camera's first place, from the focus
    floor: Floor
    bodies: Sequence[Body]
    lines: Sequence[Line] = ()
    dots: Sequence[Dots] = ()
    labels: Sequence[Label] = ()


def poses(
    positions: ArrayLike, roll: ArrayLike = 0.0, pitch: ArrayLike = 0.0, yaw: ArrayLike = 0.0
) -> Floats:
    """Return poses (n, 4, 4) from positions (n, 3) [m] and angles (n,) [rad]; either may be one for all."""
    from viser.transforms import SE3, SO3

    places = np.atleast_2d(np.asarray(positions, float))
    *angles, _ = np.broadcast_arrays(roll, pitch, yaw, places[:, 0])
    turns = SO3.from_rpy_radians(*angles)
    return np.array(SE3.from_rotation_and_translation(turns, places).as_matrix())


def walls(starts: Floats, ends: Floats, sweep: ArrayLike) -> Floats:
    """Return the triangles that edges from `starts` to `ends` (n, 3) cover when moved by `sweep` (..., 3)."""
    offset = np.asarray(sweep, float)
    far_starts, far_ends = starts + offset, ends + offset
    return np.concatenate(
        [np.stack([starts, ends, far_ends], 1), np.stack([starts, far_ends, far_starts], 1)]
    )


def prism(outline: ArrayLike, sweep: ArrayLike) -> Floats:
    """Return the triangles of a flat, convex outline (n, 3) moved by `sweep` (3,)."""
    corners = np.asarray(outline, float)
    following = np.roll(corners, -1, axis=0)
    lid = np.stack([np.broadcast_to(corners[0], corners.shape), corners, following], 1)[1:-1]
    return np.concatenate([lid, lid + np.asarray(sweep), walls(corners, following, sweep)])


def block(size: ArrayLike, centre: ArrayLike = (0, 0, 0)) -> Floats:
    """Return the triangles of a box with these full side lengths (3,) [m]."""
    cube = prism([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], (0, 0, 1))
    scaled: Floats = (cube - 0.5) * np.asarray(size) + np.asarray(centre)
    return scaled
