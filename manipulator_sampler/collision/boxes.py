"""The tree of bounding boxes over the obstacles: building it, and finding those near eight balls."""

import math

import numpy as np

from manipulator_sampler.collision.obstacles import ROUNDING, add_primitives
from manipulator_sampler.collision.tables import (
    BOX,
    MIXED,
    TRIANGLE,
    Boxes,
    Obstacle,
    Span,
    Waiting,
    World,
)
from manipulator_sampler.native.lanes import (
    ALL_LANES,
    WIDTH,
    Lanes,
    first_lane,
    greatest,
    least,
    less,
    maximum,
    replaced,
    spread,
)
from manipulator_sampler.native.vectors import Pose, Vec, dot, spread_point
from priorplan_core.arrays import Floats, Ints
from priorplan_core.kernel import inline, kernel

TOP_BOXES = 4  # rows of boxes that are scanned without a level above them


@inline
def _spaced(position: float, reach: float) -> int:
    """Return a coordinate as ten bits, with two zeros after each."""
    bits = int(min(max((position / reach + 1) * 512, 0.0), 1023.0))
    bits = (bits | bits << 16) & 0x030000FF
    bits = (bits | bits << 8) & 0x0300F00F
    bits = (bits | bits << 4) & 0x030C30C3
    return (bits | bits << 2) & 0x09249249


@kernel
def place_keys(world: World, first: int, keys: Ints) -> None:
    """Number the obstacles from `first` on along a Morton curve. A key's lower 32 bits are its own index."""
    for index in range(len(keys)):
        (x, y, z), reach = world.obstacles[first + index].pose.origin, world.arm.reach
        keys[index] = (_spaced(x, reach) | _spaced(y, reach) << 1 | _spaced(z, reach) << 2) << 32 | index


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


@inline
def _node(boxes: Boxes, body: int, row: int) -> Obstacle:
    low = Vec(least(boxes.low.x), least(boxes.low.y), least(boxes.low.z))
    high = Vec(greatest(boxes.high.x), greatest(boxes.high.y), greatest(boxes.high.z))
    pose = Pose(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0), (low + high) * 0.5)
    rounding = ROUNDING * math.sqrt(dot(low, low) + dot(high, high))
    return Obstacle(pose, (high - low) * 0.5, rounding, BOX, body, row)


@kernel
def add_and_index(world: World, kept: int, rows: np.ndarray, root_pose: Floats) -> None:
    """Keep so many obstacles, add the primitives in `rows`, and build the tree over all in that order."""
    world.obstacle_count = kept
    add_primitives(world, rows, root_pose)
    far = spread_point(Vec(math.inf, math.inf, math.inf))
    below, row, count = Span(0, world.obstacle_count), 0, world.obstacle_count
    while True:
        level = row
        for first in range(below.first, below.stop, WIDTH):
            low, high, body = far, far * -1.0, world.obstacles[first].body
            for lane in range(min(WIDTH, below.stop - first)):
                obstacle = world.obstacles[first + lane]
                a, b, c, origin = obstacle.pose
                x = _range_along(obstacle, a.x, b.x, c.x, origin.x)
                y = _range_along(obstacle, a.y, b.y, c.y, origin.y)
                z = _range_along(obstacle, a.z, b.z, c.z, origin.z)
                low, high = _with_lane(low, lane, x[0], y[0], z[0]), _with_lane(high, lane, x[1], y[1], z[1])
                body = body if obstacle.body == body else MIXED
            world.boxes[row] = Boxes(low, high, first)
            world.obstacles[count + row] = _node(world.boxes[row], body, row)
            row += 1
        if row - level <= TOP_BOXES:
            world.top_boxes = Span(level, row)
            return
        below = Span(count + level, count + row)


@inline
def box_round(centres: Vec, radii: Lanes) -> tuple[Vec, Vec]:
    """Return the corners of the box round eight balls, in every lane."""
    x, y, z = centres
    low = Vec(spread(least(x - radii)), spread(least(y - radii)), spread(least(z - radii)))
    return low, Vec(spread(greatest(x + radii)), spread(greatest(y + radii)), spread(greatest(z + radii)))


@inline
def push_row(world: World, row: int, box: tuple[Vec, Vec], lanes: int, count: int) -> int:
    """Put those of a row that meet a box on `world.waiting`, which holds `count`. Return the new count."""
    boxes = world.boxes[row]
    before, after = boxes.low - box[1], box[0] - boxes.high
    apart = maximum(maximum(before.x, after.x), maximum(before.y, after.y))
    meeting = less(maximum(apart, maximum(before.z, after.z)), 0.0)
    while meeting:
        world.waiting[count] = Waiting(boxes.first + first_lane(meeting), lanes)
        count += 1
        meeting &= meeting - 1
    return count


@inline
def push_top(world: World, box: tuple[Vec, Vec], lanes: int) -> int:
    """Start `world.waiting` with the top of the tree, as far as it meets a box. Return the count."""
    count = 0
    for row in range(world.top_boxes.first, world.top_boxes.stop):
        count = push_row(world, row, box, lanes, count)
    return count


@inline
def find_nearby(world: World, centres: Vec, radii: Lanes) -> int:
    """List in `world.nearby` the obstacles whose boxes meet the box round eight balls, and count them."""
    box, count = box_round(centres, radii), 0
    waiting = push_top(world, box, ALL_LANES)
    while waiting:
        waiting -= 1
        index = world.waiting[waiting].obstacle
        if index < world.obstacle_count:
            world.nearby[count] = index
            count += 1
        else:
            waiting = push_row(world, world.obstacles[index].inside, box, ALL_LANES, waiting)
    return count
