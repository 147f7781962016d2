"""The edges that join the two trees, and the path through the best of them."""

import math

from manipulator_sampler.native.lanes import distance
from manipulator_sampler.search.state import MAX_BRIDGES, MAX_UNREPAIRED, NONE, Bridge, Path, Search, measure
from manipulator_sampler.search.tree import cost
from priorplan_core.kernel import inline, subkernel

STRAIGHT_ON = 2e-6  # rad of detour, which rounding alone can make


@inline
def _bridge_length(search: Search, index: int) -> float:
    start_node, goal_node = search.bridges[index]
    span = distance(search.start_tree.points[start_node], search.goal_tree.points[goal_node])
    return cost(search.start_tree, start_node) + span + cost(search.goal_tree, goal_node)


@subkernel
def add_bridge(search: Search, start_node: int, goal_node: int) -> None:
    """Keep a bridge, in place of the longest if there is no room."""
    slot = search.bridge_count
    if slot < MAX_BRIDGES:
        search.bridge_count += 1
    else:
        slot = _extreme_bridge(search, -1.0)
    search.bridges[slot] = Bridge(start_node, goal_node)


@subkernel
def _extreme_bridge(search: Search, sign: float) -> int:
    """Return the shortest bridge for a sign of 1, the longest for -1."""
    chosen, extreme = 0, math.inf
    for index in range(search.bridge_count):
        length = sign * _bridge_length(search, index)
        if length < extreme:
            chosen, extreme = index, length
    return chosen


@inline
def _drop_straight(path: Path) -> None:
    """Drop the waypoints at which a path goes straight on."""
    kept = 0
    for index in range(1, path.count - 1):
        before, point, after = path.points[kept], path.points[index], path.points[index + 1]
        if distance(before, point) + distance(point, after) > distance(before, after) + STRAIGHT_ON:
            kept += 1
            path.points[kept] = point
    path.points[kept + 1] = path.points[path.count - 1]
    path.count = kept + 2
    measure(path)


@inline
def trace(search: Search) -> bool:
    """Make the shortest way through a bridge the candidate, if it fits."""
    path, bridge = search.path, search.bridges[_extreme_bridge(search, 1.0)]
    path.count = 0
    for tree, node in ((search.start_tree, bridge.start_node), (search.goal_tree, bridge.goal_node)):
        first = path.count
        while node != NONE:
            if path.count == MAX_UNREPAIRED:
                return False
            path.points[path.count] = tree.points[node]
            path.count += 1
            node = tree.parents[node]
        if first == 0:
            for index in range(path.count // 2):
                mirror = path.count - 1 - index
                path.points[index], path.points[mirror] = path.points[mirror], path.points[index]
    _drop_straight(path)
    return True
