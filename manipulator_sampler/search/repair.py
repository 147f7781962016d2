"""Proving the candidate path on the real shapes, and pushing it clear where the proof fails."""

import math

from manipulator_sampler.native.lanes import Config, clamp, total
from manipulator_sampler.native.structs import call
from manipulator_sampler.search.sampling import gaussian
from manipulator_sampler.search.state import (
    FAILED,
    PROVED,
    PROVING,
    Search,
    copy_path,
    is_free,
    measure,
    splice,
)
from priorplan_core.kernel import inline

MAX_REPAIRS = 8
CLEARANCE = 0.004  # m, or rad of tilt, that a repair aims to leave
MAX_DEPTH = 0.02  # a concave part's estimate can be far too deep
MAX_PUSH = 0.3  # rad
CLOSE_RESOLUTION = 32.0  # checks a radian
WAYS_ROUND = 24
SCATTER = 0.012  # rad more with each of them
NEAR_WAYPOINT = 0.3  # of an edge: this near, the waypoint moves and none is added


@inline
def _push(search: Search, direction: Config) -> Config:
    """Return a step out of the contact, through the Jacobian's transpose, and not along the edge."""
    contact = search.world.contact
    aside = contact.escape - direction * (
        total(contact.escape * direction) / (total(direction * direction) + 1e-12)
    )
    strength = max(math.sqrt(total(aside * aside)), 1e-6)
    wanted = min(max(contact.depth, 0.0), MAX_DEPTH) + CLEARANCE
    return aside * (min(wanted / strength, MAX_PUSH) / strength)


@inline
def _way_round(search: Search, a: Config, via: Config, b: Config) -> Config:
    """Return a point near `via` that joins a to b under much closer checks, or `via` if none is found.

    A push cannot mend an edge that has gone right through something thin between two loose checks.
    """
    world, resolution = search.world, search.world.resolution
    world.resolution = CLOSE_RESOLUTION
    for attempt in range(WAYS_ROUND):
        point = clamp(via + gaussian(search) * (SCATTER * attempt), search.lower, search.upper)
        if is_free(search, a, point) and is_free(search, b, point):
            via = point
            break
    world.resolution = resolution
    return via


@inline
def _repair(search: Search, edge: int, fraction: float) -> None:
    """Move a waypoint, or add one, to take the path out of the contact at this fraction of an edge."""
    path = search.path
    a, b = path.points[edge], path.points[edge + 1]
    push = _push(search, b - a)
    if fraction < NEAR_WAYPOINT and edge > 0:
        index, point = edge, a + push / (1 - fraction)
    elif fraction > 1 - NEAR_WAYPOINT and edge + 2 < path.count:
        index, point = edge + 1, b + push / fraction
    else:
        index, point = edge + 1, a + (b - a) * fraction + push
        splice(path, index, index, 1)
    point = clamp(point, search.lower, search.upper)
    if search.repairs:
        point = _way_round(search, path.points[index - 1], point, path.points[index + 1])
    path.points[index] = point
    search.proved_edges = index - 1
    search.repairs += 1


@inline
def prove(search: Search, work: int) -> int:
    """Prove the candidate further, for about this much work. Once proved, it is kept if it is the best."""
    path, stop = search.path, search.world.work + work
    while search.proved_edges < path.count - 1:
        if search.world.work > stop:
            return PROVING
        edge = search.proved_edges
        fraction = call(search.prove, (search.world, path.points[edge], path.points[edge + 1]))
        if fraction == 1:
            search.proved_edges += 1
        elif search.repairs < MAX_REPAIRS + path.count // 2:
            _repair(search, edge, fraction)
        else:
            return FAILED
    measure(path)
    if path.length < search.best.length:
        copy_path(path, search.best)
    return PROVED
