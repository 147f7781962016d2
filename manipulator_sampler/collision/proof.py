"""Proofs on the real shapes: of a configuration, and of an edge, split until each interval is clear."""

import math

from manipulator_sampler.collision.kinematics import set_along
from manipulator_sampler.collision.tables import Contact, Interval, Sweep, World
from manipulator_sampler.native.lanes import WIDTH, Config, distance, filled, replaced, spread
from manipulator_sampler.native.structs import call
from priorplan_core.arrays import Bools, Floats
from priorplan_core.kernel import inline, kernel

FIRST_INTERVAL = 0.3  # rad, at most
SPLIT = 4
MAX_INTERVALS = 4096  # waiting at once
MAX_EDGE_WORK = 200_000  # an edge that needs more is refused, so that the kernel comes back
EVERYTHING = -1


@kernel
def proved_reach(world: World, start: Config, end: Config) -> float:
    """Return 1 if the whole edge is proved free, given that one of its ends is.

    Otherwise return the fraction of it at which the proof failed, and describe that in `world.contact`.
    """
    step, length, give_up = end - start, distance(start, end), world.work + MAX_EDGE_WORK
    waiting = min(WIDTH * math.ceil(length / (WIDTH * FIRST_INTERVAL)), MAX_INTERVALS // 2)
    for index in range(waiting):
        world.intervals[index] = Interval((index + 0.5) / waiting, 0.5 / waiting, EVERYTHING)
    while waiting:
        taken, wanted = min(waiting, WIDTH), 0
        middles, halves = spread(world.intervals[waiting - 1].middle), spread(0.0)
        waiting -= taken
        for lane in range(taken):
            middle, half, undecided = world.intervals[waiting + lane]
            middles, halves = replaced(middles, lane, middle), replaced(halves, lane, half)
            wanted |= undecided
        set_along(world, start, step, middles)
        world.sweep = Sweep(step, halves, (1 << taken) - 1, wanted, False)
        if call(world.sweep_touches, (world,)):
            return float(middles[world.contact.lane])
        for lane in range(taken):
            if world.undecided[lane] == 0:
                continue
            half = halves[lane] / SPLIT
            if half < 2.0**-20 or world.work > give_up or waiting + SPLIT > MAX_INTERVALS:
                world.contact = Contact(0, 0, False, lane, 0.0, filled(0.0))
                return float(middles[lane])
            for part in range(SPLIT):
                middle = middles[lane] + (2 * part + 1 - SPLIT) * half
                world.intervals[waiting] = Interval(middle, half, world.undecided[lane])
                waiting += 1
    return 1.0


@inline
def to_config(values: Floats) -> Config:
    """Return one position for each joint as a configuration."""
    configuration = filled(0.0)
    for variable in range(len(values)):
        configuration = replaced(configuration, variable, values[variable])
    return configuration


@inline
def _load(world: World, configurations: Floats, first: int) -> int:
    """Fill the lanes with the configurations from `first` on, and return those in use."""
    taken = min(WIDTH, len(configurations) - first)
    for variable in range(world.arm.joint_count):
        positions = spread(configurations[first, variable])
        for lane in range(1, taken):
            positions = replaced(positions, lane, configurations[first + lane, variable])
        world.positions[variable] = positions
    return (1 << taken) - 1


@inline
def _touches_at_rest(world: World, lanes: int) -> bool:
    world.sweep = Sweep(filled(0.0), spread(0.0), lanes, EVERYTHING, True)
    return bool(call(world.sweep_touches, (world,)))


@kernel
def all_free(world: World, configurations: Floats, limits: Floats) -> bool:
    """Tell whether up to eight configurations (n, joints) are all within the limits (2, joints) and free."""
    for row in range(len(configurations)):
        for variable in range(world.arm.joint_count):
            if not limits[0, variable] <= configurations[row, variable] <= limits[1, variable]:
                return False
    return not _touches_at_rest(world, _load(world, configurations, 0))


@kernel
def mark_free(world: World, configurations: Floats, free: Bools) -> int:
    """Set `free` (n,) for the configurations (n, joints), and count the others.

    `world.contact` describes the last of those.
    """
    blocked = 0
    for first in range(0, len(configurations), WIDTH):
        lanes = _load(world, configurations, first)
        while lanes and _touches_at_rest(world, lanes):
            lanes &= ~(1 << world.contact.lane)
            blocked += 1
        for lane in range(min(WIDTH, len(configurations) - first)):
            free[first + lane] = lanes >> lane & 1
    return blocked


@kernel
def proves_edge(world: World, path: Floats, edge: int) -> bool:
    """Tell whether one edge of a path (n, joints), whose first end is free, is free all along."""
    return proved_reach(world, to_config(path[edge]), to_config(path[edge + 1])) == 1.0
