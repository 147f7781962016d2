"""One attempt, from new trees to a proved path. An easy problem takes a single call."""

from manipulator_sampler.native.clock import nanoseconds
from manipulator_sampler.search.birrt import grow, plant
from manipulator_sampler.search.endpoints import read_best, set_endpoints
from manipulator_sampler.search.repair import prove
from manipulator_sampler.search.simplify import simplify
from manipulator_sampler.search.state import (
    FAILED,
    GROWING,
    NEW_PROBLEM,
    PLANTING,
    PROVED,
    PROVING,
    SIMPLIFYING,
    Search,
)
from priorplan_core.arrays import Floats
from priorplan_core.kernel import kernel

SLICE = 10_000  # work between looks at the clock


@kernel
def advance(
    search: Search, stage: int, ends: Floats, limits: Floats, seed: int, best: Floats
) -> tuple[int, int, float]:
    """Carry `search.attempt` on from a stage, for a bounded amount of work, and return the stage reached.

    `ends` (1 + goals, joints) is the start, then the goals. At PROVED, the first rows of `best` hold the
    shortest path so far, and the other two results are their count and its length.
    """
    if stage == NEW_PROBLEM:
        set_endpoints(search, ends, limits, seed)
    if stage <= PLANTING:
        plant(search)
    if stage <= GROWING:
        stage = grow(search, SLICE)
        search.bridged_at = nanoseconds()
    if stage == SIMPLIFYING and simplify(search, 5 * SLICE):
        is_better = search.path.length < search.best.length * (1 - search.attempt.least_gain)
        stage = PROVING if is_better else FAILED
    if stage == PROVING:
        stage = prove(search, SLICE)
    if stage == PROVED:
        return stage, search.best.count, read_best(search, ends, limits, best)
    return stage, 0, 0.0
