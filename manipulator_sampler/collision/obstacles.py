"""The scene's convex pieces: entering them, and measuring to them."""

import math

import numpy as np

from manipulator_sampler.collision.tables import BOX, CYLINDER, LEAF, TRIANGLE, Obstacle, World
from manipulator_sampler.native.lanes import (
    clamp,
    maximum,
    minimum,
    spread,
    sqrt,
    where_less,
)
from manipulator_sampler.native.vectors import (
    Pose,
    Vec,
    cross,
    dot,
    outward,
    pick_less,
    pose_of,
    relative,
    vec_of,
)
from manipulator_sampler.shapes import Kind
from priorplan_core.arrays import Floats, Ints
from priorplan_core.kernel import inline, kernel, subkernel

ROUNDING = 16 * 2.0**-24  # of an obstacle's own coordinates, relative to their size


@inline
def extent(size: Vec, kind: int) -> float:
    """Return a bound on how far a convex shape reaches from its origin."""
    return math.sqrt(dot(size, size) - (size.y * size.y if kind == CYLINDER else 0.0))


@subkernel
def _add(world: World, pose: Pose, size: Vec, rounding: float, kind: int, body: int) -> None:
    """Enter an obstacle, unless it is out of the arm's reach."""
    away, radius = math.sqrt(dot(pose.origin, pose.origin)), extent(size, kind) + rounding
    if away - radius < world.arm.reach:
        rounding += ROUNDING * (away + radius)
        world.obstacles[world.obstacle_count] = Obstacle(pose, size, rounding, kind, body, LEAF)
        world.obstacle_count += 1


@inline
def add_primitives(world: World, rows: np.ndarray, root_pose: Floats) -> None:
    """Enter the primitives in `rows` (SHAPE_ROW), moved to the root in float64."""
    root = pose_of(root_pose)
    for row in rows:
        pose, size = relative(root, pose_of(row["pose"])), vec_of(row["half_size"])
        if row["kind"] == Kind.SPHERE:
            _add(world, pose, size * 0.0, size.x, BOX, row["obstacle"])
        elif row["kind"] != Kind.MESH:
            _add(world, pose, size, 0.0, BOX if row["kind"] == Kind.BOX else CYLINDER, row["obstacle"])


@kernel
def add_cloud(
    world: World, points: Floats, in_root: Floats, half_side: float, radius: float, body: int
) -> None:
    """Enter a rounded cube at each of the points (n, 3), whose frame has the pose `in_root`."""
    frame, size = pose_of(in_root), Vec(half_side, half_side, half_side)
    for point in points:
        _add(world, Pose(frame.x, frame.y, frame.z, outward(frame, vec_of(point))), size, radius, BOX, body)


@kernel
def add_mesh(world: World, vertices: Floats, faces: Ints, body: int) -> None:
    """Enter each triangle of a mesh whose vertices (n, 3) are in the root's frame."""
    for face in faces:
        corner = vec_of(vertices[face[0]])
        first, second = vec_of(vertices[face[1]]) - corner, vec_of(vertices[face[2]]) - corner
        if dot(first, first) < dot(second, second):
            first, second = second, first
        x = _unit(first, Vec(1.0, 0.0, 0.0))
        any_side = cross(x, Vec(0.0, 0.0, 1.0) if abs(x.z) < 0.5 else Vec(1.0, 0.0, 0.0))
        z = _unit(cross(x, second), _unit(any_side, any_side))
        y = cross(z, x)
        size = Vec(dot(first, x), dot(second, x), max(dot(second, y), 0.0))
        _add(world, Pose(x, y, z, corner), size, 0.0, TRIANGLE, body)


@inline
def _unit(vector: Vec, otherwise: Vec) -> Vec:
    length = math.sqrt(dot(vector, vector))
    return vector * (1 / length) if length > 1e-9 else otherwise


@inline
def offset_from(obstacle: Obstacle, points: Vec) -> Vec:
    """Return each point less the obstacle's nearest, in its frame and rounding aside. Zero is inside."""
    x, y, z = points
    size = obstacle.size
    if obstacle.kind == TRIANGLE:
        return _offset_from_triangle(size, points)
    along = z - clamp(z, -size.z, size.z)
    if obstacle.kind == BOX:
        return Vec(x - clamp(x, -size.x, size.x), y - clamp(y, -size.y, size.y), along)
    outside = maximum(1 - size.x / sqrt(x * x + y * y + 1e-30), 0.0)
    return Vec(x * outside, y * outside, along)


@subkernel
def _offset_from_triangle(size: Vec, points: Vec) -> Vec:
    corner, second, third = Vec(0.0, 0.0, 0.0), Vec(size.x, 0.0, 0.0), Vec(size.y, size.z, 0.0)
    offset, inside = Vec(spread(math.inf), points.y, points.z), spread(math.inf)
    for _ in range(3):
        edge, from_corner = second - corner, points - corner
        fraction = clamp(dot(from_corner, edge) * (1 / max(dot(edge, edge), 1e-24)), 0.0, 1.0)
        from_edge = from_corner - edge * fraction
        offset = pick_less(dot(from_edge, from_edge), dot(offset, offset), from_edge, offset)
        inside = minimum(inside, edge.x * from_corner.y - edge.y * from_corner.x)
        corner, second, third = second, third, corner
    return Vec(where_less(0.0, inside, 0.0, offset.x), where_less(0.0, inside, 0.0, offset.y), points.z)
