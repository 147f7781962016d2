"""Shortening the candidate: dropping waypoints, cutting corners and straightening one joint at a time."""

from manipulator_sampler.native.lanes import Config, distance, replaced
from manipulator_sampler.search.state import MAX_UNREPAIRED, Search, is_free, measure, splice
from priorplan_core.kernel import inline, kernel, subkernel

CUT_TRIES = 3


@inline
def _detour(a: Config, corner: Config, b: Config) -> float:
    return distance(a, corner) + distance(corner, b)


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
        fraction = 0.6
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
            on_chord = before + (after - before) * (distance(before, corner) / max(length, 1e-9))
            moved = replaced(corner, joint, on_chord[joint])
            if length - _detour(before, moved, after) < least_gain or search.world.work > stop:
                continue
            if is_free(search, before, moved) and is_free(search, after, moved):
                corner = moved
        path.points[index] = corner


@kernel
def simplify(search: Search, least_share: float, passes: int, work: int) -> bool:
    """Shorten the candidate by moves that each gain this share of its length. Tell if it ran out of work."""
    path, stop = search.path, search.world.work + work
    search.proved_edges = search.repairs = 0
    _drop_waypoints(search, stop)
    measure(path)
    for _ in range(passes):
        length = path.length
        _cut_corners(search, least_share * length, stop)
        _straighten_joints(search, least_share * length, stop)
        _drop_waypoints(search, stop)
        measure(path)
        if length - path.length < 2 * least_share * length:
            break
    return search.world.work >= stop
