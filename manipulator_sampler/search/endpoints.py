"""A problem's way into the search's float32 tables, and its answer's way out."""

import math

import numpy as np

from manipulator_sampler.collision.proof import to_config
from manipulator_sampler.native.lanes import distance, replaced
from manipulator_sampler.search.state import Search, random
from priorplan_core.arrays import Floats, Ints
from priorplan_core.kernel import kernel


@kernel
def set_endpoints(
    search: Search,
    ends: Floats,
    lower: Floats,
    upper: Floats,
    continuous: Ints,
    seed: int,
    stride: float,
    room: float,
) -> None:
    """Start a problem. `ends` (1 + goals, joints) is the start, then the goals."""
    search.start, search.goal_count = to_config(ends[0]), len(ends) - 1
    for goal in range(search.goal_count):
        search.goals[goal] = to_config(ends[goal + 1])
    search.lower = search.sample_lower = to_config(lower)
    search.upper = search.sample_upper = to_config(upper)
    for joint in continuous:
        start, goal_position = ends[0, joint], ends[1, joint]
        search.sample_lower = replaced(search.sample_lower, joint, min(start, goal_position) - math.pi)
        search.sample_upper = replaced(search.sample_upper, joint, max(start, goal_position) + math.pi)
    search.stride, search.room = stride, room
    search.world.work = search.proposals.count = search.best.count = 0
    search.proposals.bounded = False
    search.best.length = math.inf
    search.random = seed
    for _ in range(3):  # neighbouring seeds part company
        random(search)
        search.random ^= search.random >> 29


@kernel
def read_best(search: Search, ends: Floats, lower: Floats, upper: Floats) -> tuple[Floats, float]:
    """Return the best path (n, joints) and its length. The proof's slack covers undoing float32's rounding."""
    best = search.best
    goal = 0
    while distance(search.goals[goal], best.points[best.count - 1]) > 0:
        goal += 1
    path, length = np.empty((best.count, len(lower))), 0.0
    for index in range(best.count):
        squared = 0.0
        for joint in range(len(lower)):
            position = min(max(best.points[index][joint], lower[joint]), upper[joint])
            if index == 0 or index == best.count - 1:
                position = ends[0 if index == 0 else goal + 1, joint]
            path[index, joint] = position
            squared += (position - path[max(index - 1, 0), joint]) ** 2
        length += math.sqrt(squared)
    return path, length
