"""3-D algebra for kernels. The same code serves plain numbers and `Lanes`, mixed freely."""

import operator
from typing import Annotated, Any, NamedTuple

from numba import types
from numba.extending import overload

from manipulator_sampler.native.lanes import LANES, Lanes, spread, where_less
from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, part_options, subkernel


class Vec(NamedTuple):
    """A point or a direction."""

    x: Any
    y: Any
    z: Any

    def __add__(self, other: "Vec") -> "Vec":  # type: ignore[override]
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vec") -> "Vec":
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other: Any) -> "Vec":
        return Vec(self.x * other, self.y * other, self.z * other)


class Pose(NamedTuple):
    """A frame's axes and origin, in another frame."""

    x: Vec
    y: Vec
    z: Vec
    origin: Vec


class Twist(NamedTuple):
    """A rigid motion's rate: the point p moves at `linear` + `angular` x p."""

    linear: Vec
    angular: Vec


# How each is stored in a table: once, or once a lane.
type Point = Annotated[Vec, types.float64]
type Points = Annotated[Vec, LANES]
type Placement = Annotated[Pose, types.float64]
type Placements = Annotated[Pose, LANES]
type Twists = Annotated[Twist, LANES]


def _overload(operation: Any, method: Any) -> None:
    def choose(self: Any, other: Any) -> Any:
        return method if getattr(self, "instance_class", None) is Vec else None

    overload(operation, strict=False, jit_options=part_options(True))(choose)


_overload(operator.add, Vec.__add__)
_overload(operator.sub, Vec.__sub__)
_overload(operator.mul, Vec.__mul__)


def placement(matrix: Floats) -> Pose:
    """Return a (4, 4) pose as Python writes it into a table."""
    return Pose(*map(Vec._make, matrix[:3].T.tolist()))


@inline
def vec_of(values: Floats) -> Vec:
    return Vec(values[0], values[1], values[2])


@subkernel
def pose_of(matrix: Floats) -> Pose:
    """Return a (4, 4) pose as kernels use it."""
    return Pose(
        Vec(matrix[0, 0], matrix[1, 0], matrix[2, 0]),
        Vec(matrix[0, 1], matrix[1, 1], matrix[2, 1]),
        Vec(matrix[0, 2], matrix[1, 2], matrix[2, 2]),
        Vec(matrix[0, 3], matrix[1, 3], matrix[2, 3]),
    )


@inline
def dot(a: Vec, b: Vec) -> Any:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def rotate(pose: Pose, direction: Vec) -> Vec:
    """Return a direction given in `pose`'s frame, in the outer frame."""
    x, y, z = direction
    return Vec(
        pose.x.x * x + pose.y.x * y + pose.z.x * z,
        pose.x.y * x + pose.y.y * y + pose.z.y * z,
        pose.x.z * x + pose.y.z * y + pose.z.z * z,
    )


@inline
def unrotate(pose: Pose, direction: Vec) -> Vec:
    """Return a direction given in the outer frame, in `pose`'s."""
    return Vec(dot(pose.x, direction), dot(pose.y, direction), dot(pose.z, direction))


@inline
def outward(pose: Pose, point: Vec) -> Vec:
    """Return a point given in `pose`'s frame, in the outer frame."""
    x, y, z = point
    return Vec(
        pose.origin.x + pose.x.x * x + pose.y.x * y + pose.z.x * z,
        pose.origin.y + pose.x.y * x + pose.y.y * y + pose.z.y * z,
        pose.origin.z + pose.x.z * x + pose.y.z * y + pose.z.z * z,
    )


@inline
def inward(pose: Pose, point: Vec) -> Vec:
    """Return a point given in the outer frame, in `pose`'s."""
    return unrotate(pose, point - pose.origin)


@inline
def compose(pose: Pose, inner: Pose) -> Pose:
    """Return a pose given in `pose`'s frame, in the outer frame."""
    return Pose(
        rotate(pose, inner.x), rotate(pose, inner.y), rotate(pose, inner.z), outward(pose, inner.origin)
    )


@inline
def relative(pose: Pose, other: Pose) -> Pose:
    """Return `other`, given in the outer frame, in `pose`'s."""
    return Pose(
        unrotate(pose, other.x), unrotate(pose, other.y), unrotate(pose, other.z), inward(pose, other.origin)
    )


@inline
def velocity(twist: Twist, point: Vec) -> Vec:
    return twist.linear + cross(twist.angular, point)


@inline
def relative_twist(pose: Pose, twist: Twist) -> Twist:
    """Return a twist given in the outer frame, in `pose`'s."""
    return Twist(unrotate(pose, velocity(twist, pose.origin)), unrotate(pose, twist.angular))


@inline
def spread_point(point: Vec) -> Vec:
    return Vec(spread(point.x), spread(point.y), spread(point.z))


@inline
def pick_less(a: Lanes, b: Lanes, then: Vec, otherwise: Vec) -> Vec:
    """Return `then` in the lanes where a < b, else `otherwise`."""
    return Vec(
        where_less(a, b, then.x, otherwise.x),
        where_less(a, b, then.y, otherwise.y),
        where_less(a, b, then.z, otherwise.z),
    )


@inline
def point_in(points: Vec, lane: int) -> Vec:
    return Vec(points.x[lane], points.y[lane], points.z[lane])


@inline
def pose_in(poses: Pose, lane: int) -> Pose:
    return Pose(
        point_in(poses.x, lane),
        point_in(poses.y, lane),
        point_in(poses.z, lane),
        point_in(poses.origin, lane),
    )
