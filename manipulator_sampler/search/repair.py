"""Proving the candidate path on the real shapes, and pushing it clear where the proof fails."""

import math

from manipulator_sampler.native.lanes import clamp, total
from manipulator_sampler.native.structs import call
from manipulator_sampler.search.state import Search, copy_path, measure, splice
from priorplan_core.kernel import inline, kernel

PROVING, PROVED, REJECTED = range(3)

MAX_REPAIRS = 12
CLEARANCE = 0.004  # m, or rad of tilt, that a repair aims to leave
MAX_DEPTH = 0.02  # a concave part's estimate can be far too deep
MAX_PUSH = 0.3  # rad
NEAR_WAYPOINT = 0.3  # of an edge: this near, the waypoint moves and none is added


@inline
def _push(search: Search, edge: int, fraction: float) -> bool:
    """Move the path at this fraction of an edge away from the contact, through the Jacobian's transpose."""
    path, contact = search.path, search.world.contact
    strength = math.sqrt(total(contact.escape * contact.escape))
    if not strength > 1e-4:
        return False
    wanted = min(max(contact.depth, 0.0), MAX_DEPTH) + CLEARANCE
    push = contact.escape * (min(wanted / strength, MAX_PUSH) / strength)
    a, b = path.points[edge], path.points[edge + 1]
    if fraction < NEAR_WAYPOINT and edge > 0:
        index, point = edge, a + push / (1 - fraction)
    elif fraction > 1 - NEAR_WAYPOINT and edge + 2 < path.count:
        index, point = edge + 1, b + push / fraction
    else:
        index, point = edge + 1, a + (b - a) * fraction + push
        splice(path, index, index, 1)
    path.points[index] = clamp(point, search.lower, search.upper)
    search.proved_edges = index - 1
    return True


@kernel
def prove(search: Search, work: int) -> int:
    """Go on proving the candidate for about this much work. Once proved, it is kept if it is the best so far."""
    path, stop = search.path, search.world.work + work
    while search.proved_edges < path.count - 1:
        if search.world.work > stop:
            return PROVING
        edge = search.proved_edges
        fraction = call(search.prove, (search.world, path.points[edge], path.points[edge + 1]))
        if fraction == 1:
            search.proved_edges += 1
        elif search.repairs < MAX_REPAIRS + path.count // 2 and _push(search, edge, fraction):
            search.repairs += 1
        else:
            return REJECTED
    measure(path)
    if path.length < search.best.length:
        copy_path(path, search.best)
    return PROVED
