"""A tree's growth and its nearest-neighbour search."""

import math

from manipulator_sampler.native.lanes import WIDTH, Config, distance, first_lane, less, replaced, spread
from manipulator_sampler.search.state import NONE, Neighbour, Search, Tree
from priorplan_core.kernel import inline, subkernel


@inline
def set_parent(tree: Tree, node: int, parent: int) -> None:
    tree.parents[node] = parent
    tree.steps[node] = 0.0 if parent == NONE else distance(tree.points[node], tree.points[parent])


@subkernel
def add_node(search: Search, tree: Tree, point: Config, parent: int) -> int:
    """Add a node and return it."""
    node, joints = tree.count, search.world.arm.joint_count
    tree.count += 1
    tree.points[node] = point
    set_parent(tree, node, parent)
    block, lane = node // WIDTH * joints, node % WIDTH
    for joint in range(joints):
        column = tree.columns[block + joint] if lane else spread(math.inf)
        tree.columns[block + joint] = replaced(column, lane, point[joint])
    return node


@inline
def cost(tree: Tree, node: int) -> float:
    """Return the length of the way to the root. Trees are shallow, so rewiring need update nothing."""
    length = 0.0
    while node != NONE:
        length += tree.steps[node]
        node = tree.parents[node]
    return length


@subkernel
def find_neighbours(search: Search, tree: Tree, point: Config, wanted: int) -> int:
    """List in `search.neighbours` the nodes nearest a point, nearest first, and count them."""
    joints, neighbours = search.world.arm.joint_count, search.neighbours
    count, worst = 0, math.inf
    search.world.work += tree.count >> 8
    for block in range((tree.count + WIDTH - 1) // WIDTH):
        squares = spread(0.0)
        for joint in range(joints):
            offset = tree.columns[block * joints + joint] - point[joint]
            squares += offset * offset
        lanes = less(squares, worst)
        while lanes:
            lane = first_lane(lanes)
            place = min(count, wanted - 1)
            while place > 0 and neighbours[place - 1].squared_distance > squares[lane]:
                neighbours[place] = neighbours[place - 1]
                place -= 1
            neighbours[place] = Neighbour(block * WIDTH + lane, squares[lane])
            count = min(count + 1, wanted)
            if count == wanted:
                worst = neighbours[count - 1].squared_distance
            lanes &= (lanes - 1) & less(squares, worst)
    return count
