"""Shortening the candidate: dropping waypoints, pulling and cutting corners, straightening single joints."""

from manipulator_sampler.native.lanes import Config, clamp, distance, replaced, total
from manipulator_sampler.search.state import (
    MAX_UNREPAIRED,
    Search,
    is_free,
    measure,
    reach_with_contact,
    splice,
)
from priorplan_core.kernel import inline, subkernel

FIRST_GAIN = 0.01  # of the length; later passes take smaller gains too, down to the attempt's least
CUT_TRIES = 3
FIRST_CUT = 0.42  # of each edge
PULL_TRIES = 4
FIRST_PULL = 0.76  # of the way to the chord
MANY_WAYPOINTS = 10  # with fewer, a second look seldom drops one


@inline
def _detour(a: Config, corner: Config, b: Config) -> float:
    return distance(a, corner) + distance(corner, b)


@inline
def _on_chord(a: Config, corner: Config, b: Config) -> Config:
    """Return the point that divides the chord as the corner divides the detour."""
    return a + (b - a) * (distance(a, corner) / max(_detour(a, corner, b), 1e-9))


@subkernel
def _drop_waypoints(search: Search, stop: int) -> None:
    """Join each waypoint to the furthest that it can see."""
    path, first = search.path, 0
    while first < path.count - 2 and search.world.work < stop:
        last = path.count - 1
        while last > first + 1:
            if is_free(search, path.points[first], path.points[last]):
                splice(path, first + 1, last, 0)
                break
            last -= 1 + (last - first) // 8
        first += 1


@inline
def _cut_corners(search: Search, least_gain: float, stop: int) -> None:
    """Replace each corner by a chord between its edges."""
    path, index = search.path, 1
    while index < path.count - 1 and path.count < MAX_UNREPAIRED and search.world.work < stop:
        before, corner, after = path.points[index - 1], path.points[index], path.points[index + 1]
        fraction = FIRST_CUT
        for _ in range(CUT_TRIES):
            a, b = corner + (before - corner) * fraction, corner + (after - corner) * fraction
            if _detour(a, corner, b) - distance(a, b) < least_gain:
                break
            if is_free(search, a, b):
                splice(path, index, index + 1, 2)
                path.points[index], path.points[index + 1] = a, b
                index += 1
                break
            fraction *= 0.5
        index += 1


@inline
def _straighten_joints(search: Search, least_gain: float, stop: int) -> None:
    """At each corner, move single joints onto the chord. Getting round seldom takes all of them."""
    path = search.path
    for index in range(1, path.count - 1):
        before, corner, after = path.points[index - 1], path.points[index], path.points[index + 1]
        for joint in range(search.world.arm.joint_count):
            length = _detour(before, corner, after)
            moved = replaced(corner, joint, _on_chord(before, corner, after)[joint])
            if length - _detour(before, moved, after) < least_gain or search.world.work > stop:
                continue
            if is_free(search, before, moved) and is_free(search, after, moved):
                corner = moved
        path.points[index] = corner


@inline
def _pulled(
    search: Search, near: Config, corner: Config, far: Config, least_gain: float, room: float
) -> Config:
    """Move a corner toward its chord, but keep it `room` [m] off whatever that meets."""
    world, length = search.world, _detour(near, corner, far)
    moved = corner + (_on_chord(near, corner, far) - corner) * FIRST_PULL
    for _ in range(PULL_TRIES):
        if length - _detour(near, moved, far) < least_gain:
            break
        fraction = reach_with_contact(search, near, moved)
        if fraction == 1:
            fraction = reach_with_contact(search, far, moved)
        if fraction == 1:
            return moved
        depth, escape = world.contact.depth, world.contact.escape
        if total(escape * escape) == 0:
            moved = (moved + corner) * 0.5
        else:
            lift = max((depth + room) / fraction, total(escape * (corner - moved)))
            moved = clamp(
                moved + escape * (lift / (total(escape * escape) + 1e-3)), search.lower, search.upper
            )
    return corner


@inline
def _pull_corners(search: Search, least_gain: float, room: float, stop: int) -> None:
    path = search.path
    for index in range(1, path.count - 1):
        near, corner, far = path.points[index - 1], path.points[index], path.points[index + 1]
        if distance(near, corner) > distance(far, corner):  # the shorter edge is sooner checked
            near, far = far, near
        if search.world.work < stop:
            path.points[index] = _pulled(search, near, corner, far, least_gain, room)


@inline
def simplify(search: Search, work: int) -> bool:
    """Shorten the candidate, and tell whether this much work was enough."""
    path, stop, least_share = search.path, search.world.work + work, search.attempt.least_gain
    search.proved_edges = search.repairs = 0
    _drop_waypoints(search, stop)
    measure(path)
    share = max(FIRST_GAIN, least_share)
    for _ in range(search.attempt.passes):
        length, gain = path.length, share * path.length
        _pull_corners(search, 0.8 * gain, 1.4 * share * search.world.arm.span, stop)
        _cut_corners(search, 0.6 * gain, stop)
        _straighten_joints(search, gain, stop)
        if path.count > MANY_WAYPOINTS:
            _drop_waypoints(search, stop)
        measure(path)
        if length - path.length < 5 * gain:
            # Finer moves gain a few times `gain` in all, which is of no use to a path far behind the best.
            if share < 1.01 * least_share or path.length - search.best.length > 6 * gain:
                break
            share = max(0.4 * share, least_share)
    return search.world.work < stop
