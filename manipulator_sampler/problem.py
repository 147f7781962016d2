"""What to plan: a scene and a request, as plain values."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from manipulator_sampler.shapes import Body, Shape
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError

SHAPE_ROW = np.dtype([("kind", "i8"), ("obstacle", "i8"), ("half_size", "f8", 3), ("pose", "f8", (4, 4))])
_EXPECTED_SHAPE = "expected a finite pose, sizes of 0 or more, and triangles or points (n, 3)"


class Cloud(NamedTuple):
    """Many equal obstacles: points that each fill a ball, or voxels that each fill a cube."""

    name: str
    points: Floats  # (n, 3) m, finite, in the frame that `pose` places
    half_size: float  # m: a ball's radius, or half a cube's side
    cubes: bool  # voxels, aligned with that frame
    pose: Floats  # (4, 4) in the world


class HeldObject(NamedTuple):
    """An object fixed to a link. It may touch that link and the `touch_links`."""

    name: str
    link: str
    shapes: tuple[Shape, ...]  # in the link's frame
    touch_links: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Scene:
    """The robot's surroundings, in the world frame."""

    obstacles: tuple[Body, ...] = ()
    clouds: tuple[Cloud, ...] = ()
    # Whether a pair of links, held objects, obstacles or clouds may touch. It overrides the SRDF.
    allowed: Mapping[frozenset[str], bool] = field(default_factory=dict)
    padding: Mapping[str, float] = field(default_factory=dict)  # m that a link keeps from obstacles
    checks_standing: bool = True  # check the links that the group does not move; MoveIt does not
    shape_rows: np.ndarray = field(init=False, repr=False)  # (n,) SHAPE_ROW: the same numbers in one array
    rules: bytes = field(init=False, repr=False)  # a digest of the three fields above
    meshes: tuple[tuple[int, Shape], ...] = field(init=False, repr=False)  # each with its obstacle's index

    def __post_init__(self) -> None:
        rows = [
            (shape.kind, index, shape.half_size, shape.pose)
            for index, obstacle in enumerate(self.obstacles)
            for shape in obstacle.shapes
        ]
        object.__setattr__(self, "shape_rows", np.array(rows, dtype=SHAPE_ROW))
        rules = (
            sorted((sorted(pair), may) for pair, may in self.allowed.items()),
            sorted(self.padding.items()),
            self.checks_standing,
        )
        object.__setattr__(self, "rules", hashlib.sha256(repr(rules).encode()).digest())
        meshes = [(index, s) for index, body in enumerate(self.obstacles) for s in body.shapes if s.mesh]
        object.__setattr__(self, "meshes", tuple(meshes))
        self._check()

    def _check(self) -> None:
        """Refuse what the kernels would silently skip, or read out of bounds."""
        rows = self.shape_rows
        sound = np.isfinite(rows["pose"]).all(axis=(1, 2)) & (rows["half_size"] >= 0).all(axis=1)
        broken = rows["obstacle"][~(sound & np.isfinite(rows["half_size"]).all(axis=1))].tolist()
        broken += [index for index, shape in self.meshes if shape.mesh and not shape.mesh.is_sound()]
        for index, cloud in enumerate(self.clouds, len(self.obstacles)):
            if not (
                cloud.points.shape[1:] == (3,)
                and np.isfinite(cloud.pose).all()
                and 0 <= cloud.half_size < np.inf
            ):
                broken.append(index)
        if broken:
            raise InputError(_EXPECTED_SHAPE, "scene", f"object {self.body_names()[broken[0]]!r}")
        for name, padding in self.padding.items():
            if not 0 <= padding < math.inf:
                raise InputError(f"is {padding}; expected 0 m or more", "scene", f"padding of {name!r}")

    def body_names(self) -> list[str]:
        """Return the obstacles' names, then the clouds'."""
        return [obstacle.name for obstacle in self.obstacles] + [cloud.name for cloud in self.clouds]


class JointGoal(NamedTuple):
    """Joint positions [rad or m]. A joint of the group that is not named ends where it starts."""

    positions: Mapping[str, float]


class NamedGoal(NamedTuple):
    """One of the SRDF's states of the group."""

    name: str


class Region(NamedTuple):
    """Where a point on a link must be."""

    link: str
    offset: Floats  # (3,) m, the point in the link's frame
    shape: Shape  # a box, cylinder or sphere in the world


class Orientation(NamedTuple):
    """How a link must be turned.

    The error is the link's rotation in the frame `rotation`, as intrinsic x-y-z angles or as a rotation
    vector. A tolerance of pi or more leaves that axis free, so (0.1, 0.1, pi) keeps a cup upright.
    """

    link: str
    rotation: Floats  # (3, 3) in the world
    tolerance: Floats  # (3,) rad
    as_rotation_vector: bool = False


class PoseGoal(NamedTuple):
    """A place, an orientation, or both, for one link."""

    region: Region | None
    orientation: Orientation | None


type Goal = JointGoal | NamedGoal | PoseGoal


@dataclass(frozen=True, eq=False)
class Request:
    """A motion to plan."""

    start: Mapping[str, float]  # rad or m: every joint of the group, and any others
    goals: tuple[Goal, ...]  # any one will do
    group: str = ""  # empty: the robot's first
    held: tuple[HeldObject, ...] = ()
    upright: Orientation | None = None  # holds along the whole path
    root_pose: Floats | None = None  # (4, 4) the root link in the world; None if they coincide
    time_limit: float | None = None  # s; None: the planner's setting
    velocity_scaling: float = 1.0
    acceleration_scaling: float = 1.0

    def __post_init__(self) -> None:
        """Refuse what would silently switch off a check, a limit or the deadline."""
        for thing in self.held:
            if not all(map(_is_sound, thing.shapes)):
                raise InputError(_EXPECTED_SHAPE, "request", f"held object {thing.name!r}")
        if self.root_pose is not None and not np.isfinite(self.root_pose).all():
            raise InputError("expected a finite pose", "request", "root_pose")
        if self.upright is not None and not np.min(self.upright.tolerance) >= 0:
            problem = f"has the tolerances {self.upright.tolerance}; expected 0 rad or more"
            raise InputError(problem, "request", "upright")
        if self.time_limit is not None and not self.time_limit >= 0:
            raise InputError(f"is {self.time_limit}; expected a time in s", "request", "time_limit")
        for name in ("velocity_scaling", "acceleration_scaling"):
            if not 0 < (factor := getattr(self, name)) <= 1:
                raise InputError(f"is {factor}; expected above 0 and at most 1", "request", name)


def _is_sound(shape: Shape) -> bool:
    if shape.mesh is not None and not (len(shape.mesh.faces) and shape.mesh.is_sound()):
        return False
    return bool(
        np.isfinite(shape.pose).all() and 0 <= shape.half_size.min() <= shape.half_size.max() < np.inf
    )
