"""One step of a tree: bounded, within the constraint, and turned aside by what it meets."""

from manipulator_sampler.native.lanes import Config, clamp, distance, total
from manipulator_sampler.native.structs import call
from manipulator_sampler.search.state import Plane, Search, reach, reach_with_contact
from priorplan_core.kernel import inline, subkernel

CLEARANCE = 0.023  # of the arm's span, at the end of a turned step
SWEEPS = 3  # over the planes
SHORTEST_SLIDE = 0.05  # rad


@inline
def constrained(search: Search, point: Config) -> Config:
    """Return a configuration, moved into the upright constraint if there is one."""
    if search.world.tilt_count == 0:
        return point
    return clamp(call(search.project, (search.world, point, search.room)), search.lower, search.upper)


@subkernel
def steer(search: Search, origin: Config, target: Config, longest: float) -> Config:
    """Return the target, or a point on the way to it that is no further than `longest`."""
    length = distance(origin, target)
    if length <= longest:
        return target
    return constrained(search, origin + (target - origin) * (longest / length))


@inline
def _plane(search: Search, step: Config, fraction: float) -> Plane:
    """Return what keeps a step off the tangent plane of the contact that it met at this fraction."""
    contact = search.world.contact
    gap_at_origin = -contact.depth - fraction * total(contact.escape * step)
    # An origin behind the plane means a curved surface, which is to be cleared by the time it is reached.
    rise = -gap_at_origin if gap_at_origin > 0 else -gap_at_origin / fraction
    return Plane(contact.escape, rise + CLEARANCE * search.world.arm.span)


@subkernel
def slide(search: Search, origin: Config, point: Config, slides: int) -> tuple[Config, float, int]:
    """Check a step; while it is blocked, turn it along every surface met so far, up to `slides` times.

    Return its last end, the fraction of it that was reached, and how often it was turned.
    """
    world, wanted, turns = search.world, point - origin, 0
    while True:
        if turns == slides:
            return point, reach(search, origin, point), turns
        fraction = reach_with_contact(search, origin, point)
        if fraction == 1 or total(world.contact.escape * world.contact.escape) == 0:
            return point, fraction, turns
        search.planes[turns] = _plane(search, point - origin, fraction)
        turns += 1
        world.work += 2
        step = wanted
        for _ in range(SWEEPS if turns > 1 else 1):
            for index in range(turns):
                normal, least = search.planes[index]
                step += normal * (max(least - total(normal * step), 0.0) / (total(normal * normal) + 1e-3))
                step = clamp(step, search.lower - origin, search.upper - origin)
        if total(step * step) < SHORTEST_SLIDE**2:
            return point, fraction, turns
        point = steer(search, origin, constrained(search, origin + step), search.stride)
