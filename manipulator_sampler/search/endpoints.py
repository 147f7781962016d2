"""A problem's way into the search's float32 tables, and its answer's way out."""

import math

from manipulator_sampler.collision.proof import to_config
from manipulator_sampler.native.lanes import distance, replaced
from manipulator_sampler.search.state import Search, random
from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline


@inline
def _widened(limits: Floats, ends: Floats, joint: int) -> tuple[float, float]:
    """Return a joint's limits (2, joints), widened to hold the start and the goals."""
    low, high = limits[0, joint], limits[1, joint]
    for index in range(len(ends)):
        low, high = min(low, ends[index, joint]), max(high, ends[index, joint])
    return low, high


@inline
def set_endpoints(search: Search, ends: Floats, limits: Floats, seed: int) -> None:
    """Start a problem."""
    search.start, search.goal_count = to_config(ends[0]), len(ends) - 1
    for goal in range(search.goal_count):
        search.goals[goal] = to_config(ends[goal + 1])
    lower = upper = search.start
    for joint in range(ends.shape[1]):
        low, high = _widened(limits, ends, joint)
        lower, upper = replaced(lower, joint, low), replaced(upper, joint, high)
    search.lower = search.sample_lower = lower
    search.upper = search.sample_upper = upper
    for joint in range(ends.shape[1]):
        if search.continuous >> joint & 1:
            start, goal_position = ends[0, joint], ends[1, joint]
            search.sample_lower = replaced(search.sample_lower, joint, min(start, goal_position) - math.pi)
            search.sample_upper = replaced(search.sample_upper, joint, max(start, goal_position) + math.pi)
    search.world.work = search.proposals.count = search.best.count = 0
    search.proposals.bounded = False
    search.best.length = math.inf
    search.random = seed
    for _ in range(3):  # neighbouring seeds part company
        random(search)
        search.random ^= search.random >> 29


@inline
def read_best(search: Search, ends: Floats, limits: Floats, path: Floats) -> float:
    """Copy the best path to `path` and return its length. The proof's slack covers the rounding undone."""
    best = search.best
    goal = 0
    while distance(search.goals[goal], best.points[best.count - 1]) > 0:
        goal += 1
    length = 0.0
    for index in range(best.count):
        squared = 0.0
        for joint in range(ends.shape[1]):
            low, high = _widened(limits, ends, joint)
            position = min(max(best.points[index][joint], low), high)
            if index == 0 or index == best.count - 1:
                position = ends[0 if index == 0 else goal + 1, joint]
            path[index, joint] = position
            squared += (position - path[max(index - 1, 0), joint]) ** 2
        length += math.sqrt(squared)
    return length
