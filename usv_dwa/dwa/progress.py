"""Where the boat is on its route. Progress only grows, and only a short way at a time, so it never skips."""

import math

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.geometry import append, append_spaced, norm, on_segment
from usv_dwa.dwa.state import GUIDED, Helm, Motion, Polyline, Waypoints

VISIT_LENGTHS = 4.5  # a waypoint this many boat lengths away counts as visited


@subkernel
def route_point(route: Waypoints, leg: int, along: float) -> tuple[int, float, float]:
    """Return the leg, from `leg` on, and the point that lie `along` the route."""
    while leg < len(route) - 2 and route[leg + 1].along <= along:
        leg += 1
    start, end = route[leg], route[leg + 1]
    share = min((along - start.along) / (end.along - start.along), 1.0)
    return leg, start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)


@subkernel
def append_route(
    line: Polyline, route: Waypoints, leg: int, start: float, end: float, spacing: float
) -> None:
    """Add the route between two distances along it, thinned to about `spacing`."""
    leg, x, y = route_point(route, leg, start)
    append(line, x, y)
    while leg < len(route) - 2 and route[leg + 1].along < end:
        leg += 1
        append_spaced(line, route[leg].x, route[leg].y, spacing)
    _, x, y = route_point(route, leg, end)
    append(line, x, y)


@subkernel
def project(route: Waypoints, leg: int, start: float, end: float, now: Motion) -> tuple[float, float]:
    """Return the distance along the route, from `start` to `end`, nearest the boat, and how far off it is.

    A later leg counts only if the boat is not heading against it, which tells the sides of a hairpin apart.
    """
    best, least = start, math.inf
    cos, sin = math.cos(now.yaw), math.sin(now.yaw)
    for k in range(leg, len(route) - 1):
        a, b = route[k], route[k + 1]
        if a.along > end:
            break
        dx, dy, length = b.x - a.x, b.y - a.y, b.along - a.along
        if k == leg or dx * cos + dy * sin > -0.3 * length:
            share = on_segment(now.x - a.x, now.y - a.y, dx, dy)[0]
            along = min(max(a.along + share * length, start), end)
            share = (along - a.along) / length
            gap = norm(a.x + share * dx - now.x, a.y + share * dy - now.y)
            if gap < least:
                best, least = along, gap
    return best, least


@inline
def pass_corner(helm: Helm, route: Waypoints) -> None:
    """Make the following corner the one to visit."""
    helm.progress.last_corner = helm.progress.corner
    helm.progress.corner = route[helm.progress.corner].corner


@subkernel
def advance(helm: Helm, route: Waypoints, now: Motion) -> None:
    """Bring the progress up to date."""
    progress, length, last = helm.progress, helm.boat.length, len(route) - 1
    window = 2 * VISIT_LENGTHS * length + helm.boat.reach
    while progress.corner < last:
        corner = route[progress.corner]
        visited = norm(corner.x - now.x, corner.y - now.y) < VISIT_LENGTHS * length
        kept_off = helm.evasion.active and progress.along >= corner.along
        if not (kept_off or (visited and corner.along < progress.along + window)):
            break
        pass_corner(helm, route)

    end = min(max(progress.along + window, helm.detour.rejoin), route[progress.corner].along)
    along = project(route, progress.leg, progress.along, end, now)[0]
    turn = route[route[progress.leg].corner]
    if turn.along < min(along + 2 * length, end) and norm(turn.x - now.x, turn.y - now.y) < length:
        along = max(along, turn.along)  # the tip of a hairpin, which the nearest point never gets past
    if helm.tuning.scoring != GUIDED:  # these methods head for the next corner as soon as they visit one
        along = max(along, route[progress.last_corner].along)
    progress.along, progress.leg = along, route_point(route, progress.leg, along)[0]

    goal = route[last]
    near_goal = norm(goal.x - now.x, goal.y - now.y) < helm.tuning.goal_tolerance
    if near_goal and progress.corner == last and goal.along - along < 3 * helm.tuning.goal_tolerance:
        progress.arriving = True


@subkernel
def speed_limit(helm: Helm, route: Waypoints, now: Motion) -> float:
    """Return the leg's speed, lowered in time for slower legs, for the goal and for what the sensor sees."""
    boat, progress, goal = helm.boat, helm.progress, route[len(route) - 1]
    gently = 0.5 * boat.braking
    seen = max(helm.tuning.sensor_range - 0.5 * boat.length - helm.tuning.margin, 0.0)
    limit = min(route[progress.leg].speed, math.sqrt(2 * gently * seen))
    for k in range(progress.leg + 1, len(route) - 1):
        room = 2 * gently * max(route[k].along - progress.along, 0.0)
        if room > limit * limit:
            break
        limit = min(limit, math.sqrt(route[k].speed ** 2 + room))

    dx, dy = goal.x - now.x, goal.y - now.y
    remaining = max(norm(dx, dy), goal.along - progress.along)
    limit = min(limit, math.sqrt(2 * gently * remaining))
    if remaining < 2 * boat.reach:  # slow enough to turn onto the goal, so that it is never circled
        aside = abs(dy * math.cos(now.yaw) - dx * math.sin(now.yaw))
        limit = min(limit, 0.4 * boat.max_yaw_rate * remaining**2 / (aside + 1e-9))
    return limit
