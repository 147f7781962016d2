"""The scene's convex pieces: entering them, indexing them, and finding those near a ball."""

import math

import numpy as np

from manipulator_sampler.collision.tables import BOX, CYLINDER, TRIANGLE, Boxes, Obstacle, Span, World
from manipulator_sampler.native.lanes import (
    WIDTH,
    Lanes,
    clamp,
    first_lane,
    greatest,
    least,
    less,
    maximum,
    minimum,
    replaced,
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
    spread_point,
    vec_of,
)
from manipulator_sampler.shapes import Kind
from priorplan_core.arrays import Floats, Ints
from priorplan_core.kernel import inline, kernel, subkernel

TOP_BOXES = 4  # rows of boxes that are scanned without a level above them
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
        world.obstacles[world.obstacle_count] = Obstacle(pose, size, rounding, kind, body)
        world.obstacle_count += 1


@kernel
def set_primitives(world: World, rows: np.ndarray, root_pose: Floats) -> None:
    """Replace the obstacles by the primitives in `rows` (SHAPE_ROW), moved to the root in float64."""
    root = pose_of(root_pose)
    world.obstacle_count = 0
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
def _range_along(obstacle: Obstacle, x: float, y: float, z: float, origin: float) -> tuple[float, float]:
    """Return an obstacle's range along the root axis that is (x, y, z) in the obstacle's frame."""
    size = obstacle.size
    if obstacle.kind == TRIANGLE:
        second, third = size.x * x, size.y * x + size.z * y
        low, high = min(0.0, second, third), max(0.0, second, third)
    else:
        across = (
            size.x * abs(x) + size.y * abs(y) if obstacle.kind == BOX else size.x * math.sqrt(x * x + y * y)
        )
        high = across + size.z * abs(z)
        low = -high
    return origin + low - obstacle.rounding, origin + high + obstacle.rounding


@inline
def _with_lane(points: Vec, lane: int, x: float, y: float, z: float) -> Vec:
    return Vec(replaced(points.x, lane, x), replaced(points.y, lane, y), replaced(points.z, lane, z))


@kernel
def index_obstacles(world: World) -> None:
    """Build the tree of bounding boxes, eight to a row, over the obstacles in their present order."""
    far = spread_point(Vec(math.inf, math.inf, math.inf))
    below, row, of_obstacles = Span(0, world.obstacle_count), 0, True
    while of_obstacles or below.stop - below.first > TOP_BOXES:
        level = row
        for first in range(below.first, below.stop, WIDTH):
            low, high = far, far * -1.0
            for lane in range(min(WIDTH, below.stop - first)):
                if of_obstacles:
                    obstacle = world.obstacles[first + lane]
                    a, b, c, origin = obstacle.pose
                    x = _range_along(obstacle, a.x, b.x, c.x, origin.x)
                    y = _range_along(obstacle, a.y, b.y, c.y, origin.y)
                    z = _range_along(obstacle, a.z, b.z, c.z, origin.z)
                else:
                    inner = world.boxes[first + lane]
                    x = least(inner.low.x), greatest(inner.high.x)
                    y = least(inner.low.y), greatest(inner.high.y)
                    z = least(inner.low.z), greatest(inner.high.z)
                low, high = _with_lane(low, lane, x[0], y[0], z[0]), _with_lane(high, lane, x[1], y[1], z[1])
            world.boxes[row] = Boxes(low, high, first, of_obstacles)
            row += 1
        below, of_obstacles = Span(level, row), False
    world.top_boxes = below


@inline
def find_nearby(world: World, centres: Vec, radii: Lanes) -> int:
    """List in `world.nearby` the obstacles whose boxes meet the box round eight balls, and count them."""
    low = Vec(least(centres.x - radii), least(centres.y - radii), least(centres.z - radii))
    high = Vec(greatest(centres.x + radii), greatest(centres.y + radii), greatest(centres.z + radii))
    count, waiting, row = 0, 0, world.top_boxes.first
    while waiting > 0 or row < world.top_boxes.stop:
        if waiting > 0:
            waiting -= 1
            boxes = world.boxes[world.box_stack[waiting]]
        else:
            boxes = world.boxes[row]
            row += 1
        before, after = boxes.low - high, low - boxes.high
        apart = maximum(maximum(before.x, after.x), maximum(before.y, after.y))
        meeting = less(maximum(apart, maximum(before.z, after.z)), 0.0)
        while meeting:
            if boxes.of_obstacles:
                world.nearby[count] = boxes.first + first_lane(meeting)
                count += 1
            else:
                world.box_stack[waiting] = boxes.first + first_lane(meeting)
                waiting += 1
            meeting &= meeting - 1
    world.work += count >> 3
    return count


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
