"""Parts that are only a joint or two apart: their balls often overlap, so their free range is proved once."""

import itertools
import math
from collections.abc import Hashable

import numpy as np

from manipulator_sampler.chain import Chain
from manipulator_sampler.collision.assembly import Placed, SafeRange, assemble, between
from manipulator_sampler.collision.proof import mark_free
from manipulator_sampler.collision.store import Entry
from manipulator_sampler.collision.tables import Pair, World
from manipulator_sampler.collision.world import new_world
from priorplan_core.arrays import Bools, Floats

BINS = 32
HALVINGS = 3
WORTH_SAVING = 100_000  # work; a gripper that never reads the same twice must not fill the disk
ALWAYS_APART = SafeRange(0, -math.inf, math.inf)


def shared_variables(chain: Chain, part: Placed, other: Placed) -> list[int]:
    """Return the variables that move one part against the other."""
    up, down = between(chain, part.frame, other.frame)
    return sorted({chain.frames[index].variable for index in up + down})


def pair_key(chain: Chain, part: Placed, other: Placed) -> Hashable:
    """Return all that two parts' safe range depends on."""
    up, down = between(chain, part.frame, other.frame)
    joints = [chain.frames[index] for index in up + down]
    motions = tuple(
        (j.variable, j.multiplier, j.offset, j.prismatic, *chain.limits[j.variable]) for j in joints
    )
    poses = np.array([part.pose, other.pose, *(joint.origin for joint in joints)])
    return part.geometry.key, other.geometry.key, len(up), motions, poses.tobytes()


def safe_range(chain: Chain, part: Placed, other: Placed) -> SafeRange:
    """Return the widest range of one variable over which two parts are proved apart."""
    entry = Entry(__name__, pair_key(chain, part, other))
    if saved := entry.load():
        return SafeRange(**saved)
    variables = shared_variables(chain, part, other)
    world = new_world(assemble(chain, [part, other], [], {Pair(0, 1): SafeRange()}))
    safe = _widest_range(chain, variables, _clear_cells(world, chain, variables))
    if world.work > WORTH_SAVING:
        entry.save(safe._asdict())
    return safe


def _widest_range(chain: Chain, variables: list[int], clear: Bools) -> SafeRange:
    if clear.all():
        return ALWAYS_APART
    best, widest = SafeRange(), 0
    for axis, variable in enumerate(variables):
        bins = np.moveaxis(clear, axis, 0).reshape(BINS, -1).all(axis=1)
        edges = np.linspace(chain.lower[variable], chain.upper[variable], BINS + 1)
        edges[[0, -1]] = -math.inf, math.inf  # no path leaves the limits
        for first, stop in np.flatnonzero(np.diff(bins, prepend=False, append=False)).reshape(-1, 2):
            if stop - first > widest:
                best, widest = SafeRange(variable, edges[first], edges[stop]), stop - first
    return best


def _clear_cells(world: World, chain: Chain, variables: list[int]) -> Bools:
    """Return which cells of a grid over the variables' ranges are wholly free."""
    half = np.zeros(len(chain.lower))
    half[variables] = (chain.upper - chain.lower)[variables] / (2 * BINS)
    clear = np.ones((BINS,) * len(variables), dtype=bool)
    cells = np.argwhere(clear)
    centres = np.tile(chain.lower, (len(cells), 1))
    centres[:, variables] += (2 * cells + 1) * half[variables]
    corners = np.zeros((2 ** len(variables), len(half)))
    corners[:, variables] = list(itertools.product((-1, 1), repeat=len(variables)))
    for halving in range(HALVINGS + 1):
        undecided = ~_free(world, centres, half)
        cells, centres = cells[undecided], centres[undecided]
        lost = ~_free(world, centres, 0 * half) | (halving == HALVINGS)
        clear[tuple(cells[lost].T)] = False
        open_cells = clear[tuple(cells.T)]
        half = half / 2
        cells = np.repeat(cells[open_cells], len(corners), axis=0)
        centres = (centres[open_cells, None] + corners * half).reshape(-1, len(half))
    return clear


def _free(world: World, centres: Floats, half: Floats) -> Bools:
    world.tube[: len(half)] = half
    free = np.empty(len(centres), dtype=bool)
    mark_free(world, centres, free)
    return free
