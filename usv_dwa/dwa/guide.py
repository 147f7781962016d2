"""The guide: the next few reaches of the line that the boat should sail."""

import math

from priorplan_core.kernel import subkernel
from usv_dwa.dwa.geometry import (
    append,
    append_spaced,
    into_frame,
    nearest_on_line,
    norm,
    point_along,
    segment_length,
)
from usv_dwa.dwa.progress import VISIT_LENGTHS, append_route
from usv_dwa.dwa.state import CREEP, GUIDED, Helm, Motion, Waypoints

GUIDE_REACHES = 3.0


@subkernel
def lay_guide(helm: Helm, route: Waypoints, now: Motion) -> None:
    """Lay the guide along an evasive course, a detour or the route, whichever comes first in that order."""
    guide, progress, reach = helm.guide, helm.progress, helm.boat.reach
    goal, corner = route[len(route) - 1], route[progress.corner]
    length, spacing = GUIDE_REACHES * reach, reach / 8
    guide.count, helm.aim_limit = 0, math.inf
    to_goal = max(norm(goal.x - now.x, goal.y - now.y), goal.along - progress.along)
    if helm.evasion.active:
        _lay_straight(helm, now, helm.evasion.course)
    elif to_goal < reach and progress.corner == len(route) - 1 and _goal_in_sight(helm, now):
        _lay_straight(helm, now, math.atan2(goal.y - now.y, goal.x - now.x))
    elif helm.tuning.scoring != GUIDED:
        append(guide, route[progress.last_corner].x, route[progress.last_corner].y)
        append(guide, corner.x, corner.y)
    else:
        start, laid = progress.along, 0.0
        if helm.detour.path.count > 0:
            start, laid = max(start, helm.detour.rejoin), _lay_detour(helm, now, length, spacing)
        if laid < length:
            append_route(guide, route, progress.leg, start, start + length - laid, spacing)
            # Aiming no farther past a corner than this brings the boat close enough to visit it.
            helm.aim_limit = laid + corner.along - start + (VISIT_LENGTHS - 1) * helm.boat.length
        helm.aim_limit = min(helm.aim_limit, _distance_to_turning_back(helm))


@subkernel
def turning_speed(helm: Helm, now: Motion) -> float:
    """Return the speed [m/s] for a boat whose guide leads astern, so that it turns about in little room."""
    x, y = point_along(helm.guide, min(helm.boat.reach, helm.aim_limit))
    ahead, aside = into_frame(x - now.x, y - now.y, math.cos(now.yaw), math.sin(now.yaw))
    progress, creep = helm.progress, CREEP * helm.boat.max_speed
    just_backed = (
        progress.backings > 0 and (helm.time - progress.backing_until) * helm.boat.max_yaw_rate < math.pi
    )
    if just_backed and ahead < 2 * abs(aside):
        return 0.1 * creep  # turn on the spot, or it would sail straight back into the same corner
    helm.turning_about = ahead < (2.0 if helm.turning_about else -0.1) * abs(aside)
    return 2 * creep if helm.turning_about else math.inf


@subkernel
def _goal_in_sight(helm: Helm, now: Motion) -> bool:
    """Tell whether what is left of the detour, if there is one, is nearly straight."""
    path, left = helm.detour.path, 0.0
    if path.count == 0:
        return True
    for k in range(helm.detour.vertex + 1, path.count - 1):
        left += segment_length(path, k)
    return left < 1.02 * norm(path.x[path.count - 1] - now.x, path.y[path.count - 1] - now.y)


@subkernel
def _lay_straight(helm: Helm, now: Motion, course: float) -> None:
    length = GUIDE_REACHES * helm.boat.reach
    append(helm.guide, now.x, now.y)
    append(helm.guide, now.x + length * math.cos(course), now.y + length * math.sin(course))


@subkernel
def _lay_detour(helm: Helm, now: Motion, length: float, spacing: float) -> float:
    """Lay up to `length` of the detour from abeam of the boat, and return how much that was."""
    path, k = helm.detour.path, helm.detour.vertex
    share = nearest_on_line(path, k, k + 1, now.x, now.y)[1]
    x, y = path.x[k], path.y[k]
    append(helm.guide, x + share * (path.x[k + 1] - x), y + share * (path.y[k + 1] - y))
    laid = -share * segment_length(path, k)
    while k < path.count - 1 and laid < length:
        laid += segment_length(path, k)
        k += 1
        append_spaced(helm.guide, path.x[k], path.y[k], spacing)
    return laid


@subkernel
def _distance_to_turning_back(helm: Helm) -> float:
    """Return how far along the guide it starts to come back; aiming past that would cut off a hairpin."""
    step, farthest = helm.boat.reach / 6, 0.0
    for k in range(1, 16):
        x, y = point_along(helm.guide, k * step)
        away = norm(x - helm.guide.x[0], y - helm.guide.y[0])
        if away < 0.7 * farthest:
            return (k - 1) * step
        farthest = max(farthest, away)
    return math.inf
