"""When to search for a way round, where it should rejoin the route, and how wide to look."""

import math

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.geometry import into_frame, nearest_on_line, norm, out_of_frame
from usv_dwa.dwa.grid_search import FOUND, GOAL_ENCLOSED, MIN_BLOCKED_CELLS, Prices, draw, search
from usv_dwa.dwa.memory import obstructs
from usv_dwa.dwa.progress import append_route, pass_corner, route_point
from usv_dwa.dwa.state import MAX_GRID_SIDE, Helm, Motion, Polyline, Waypoints, Weights

LOOK_REACHES = 4.0  # how much of the route ahead is kept clear
CYCLES_BETWEEN_SEARCHES = 5
WINDOWS = 6  # a small grid, the full grid, then cells that double each time
_SMALL_SIDE = 80


@inline
def passable_radius(helm: Helm) -> float:
    """Return the least distance [m] from the boat's centre line to an obstacle."""
    return 0.5 * helm.boat.beam + helm.tuning.margin


@subkernel
def keep_clear(helm: Helm, route: Waypoints, now: Motion, weights: Weights) -> None:
    """Follow, renew or drop the detour."""
    detour, progress, reach = helm.detour, helm.progress, helm.boat.reach
    path, stretch = detour.path, detour.stretch
    if path.count > 0:
        last = min(detour.vertex + 8, path.count - 1)
        detour.vertex = nearest_on_line(path, detour.vertex, last, now.x, now.y)[0]
    waited = round((helm.time - detour.searched_at) / helm.tuning.period) if detour.checked else 0
    if helm.memory.count + path.count + detour.failures == 0 or waited % CYCLES_BETWEEN_SEARCHES != 0:
        return
    # Wide searches are slow, so what they found is kept for longer, unless it turns out to be blocked.
    fresh = 0 < waited < 4 * CYCLES_BETWEEN_SEARCHES and detour.window > 0 and detour.failures == 0
    if fresh and not _is_blocked(helm, helm.guide, 0.5 * passable_radius(helm)):
        return
    detour.searched_at, detour.checked = helm.time, True

    radius = passable_radius(helm) + 0.5 * weights.safe_distance * reach
    rejoin = _rejoin_point(helm, route, progress.along + LOOK_REACHES * reach)
    stretch.count = 0
    append_route(stretch, route, progress.leg, progress.along, rejoin, reach / 4)
    off_route = nearest_on_line(stretch, 0, stretch.count - 1, now.x, now.y)[2]
    blocked = path.count > 0 and off_route > passable_radius(helm)
    blocked = blocked or obstructs(helm.memory, now.x, now.y, stretch.x[0], stretch.y[0], radius)
    if not (blocked or _is_blocked(helm, stretch, radius)):
        path.count, detour.rejoin, detour.window, detour.failures = 0, 0.0, 0, 0
        return

    outcome = _search_ever_wider(helm, now, weights)
    if outcome == FOUND:
        detour.vertex, detour.rejoin, detour.failures = 0, rejoin, 0
    elif outcome == GOAL_ENCLOSED and rejoin < route[len(route) - 1].along:
        detour.rejoin = _give_up_route_to(helm, route, rejoin + reach)
        detour.checked = False
    else:
        detour.failures += 1


@subkernel
def _is_blocked(helm: Helm, line: Polyline, radius: float) -> bool:
    k = 0
    while k < line.count - 1 and not obstructs(
        helm.memory, line.x[k], line.y[k], line.x[k + 1], line.y[k + 1], radius
    ):
        k += 1
    return k < line.count - 1


@subkernel
def _give_up_route_to(helm: Helm, route: Waypoints, along: float) -> float:
    """Waive the corners before a distance along the route, and return it or the route's end."""
    last = len(route) - 1
    while helm.progress.corner < last and route[helm.progress.corner].along < along:
        pass_corner(helm, route)
    return min(along, route[last].along)


@subkernel
def _rejoin_point(helm: Helm, route: Waypoints, wanted: float) -> float:
    """Return where a detour should end: at `wanted` or the next corner, or in the first free water after."""
    along = min(max(wanted, helm.detour.rejoin), route[helm.progress.corner].along)
    radius = passable_radius(helm)
    for _ in range(64):
        _, x, y = route_point(route, helm.progress.leg, along)
        corner = route[helm.progress.corner].along
        if not obstructs(helm.memory, x, y, x, y, radius * (1 if along == corner else 2)):
            break
        along = (
            min(along + radius, corner) if along < corner else _give_up_route_to(helm, route, along + radius)
        )
    return along


@subkernel
def _search_ever_wider(helm: Helm, now: Motion, weights: Weights) -> int:
    detour, grid, reach = helm.detour, helm.grid, helm.boat.reach
    stretch, last = detour.stretch, detour.stretch.count - 1
    goal_x, goal_y = stretch.x[last], stretch.y[last]
    # Rows run along the last leg and the goal is a cell's centre, so a path can lie exactly on that leg.
    angle = math.atan2(goal_y - stretch.y[last - 1], goal_x - stretch.x[last - 1])
    grid.cos, grid.sin = math.cos(angle), math.sin(angle)
    boat_x, boat_y = into_frame(now.x - goal_x, now.y - goal_y, grid.cos, grid.sin)
    outcome, swinging = -1, 0.5 * norm(helm.boat.length, helm.boat.beam) + helm.tuning.margin
    # A current that is strong for this boat calls for room to be set down while it turns.
    strong = max(norm(helm.drift.x, helm.drift.y) - 0.06 * helm.boat.max_speed, 0.0)
    leeway = 5 * strong / helm.boat.max_yaw_rate
    # Far out on one side, a small grid could hold the way round the other side but not the rest of this one.
    far_out = nearest_on_line(stretch, 0, last, now.x, now.y)[2] > 2 * reach
    for window in range(WINDOWS):
        grid.side = _SMALL_SIDE if window == 0 and not far_out else MAX_GRID_SIDE
        # A hull slips and drifts, so it looks first for a way with room to swing round.
        needed = swinging if window == 0 and helm.boat.has_hull else passable_radius(helm)
        grid.cell = min(needed / MIN_BLOCKED_CELLS, reach / 9) * 2 ** max(window - 1, 0)
        if norm(boat_x, boat_y) > 0.8 * grid.side * grid.cell:
            continue
        column = math.floor(0.5 * (boat_x / grid.cell - grid.side))
        row = math.floor(0.5 * (boat_y / grid.cell - grid.side))
        x, y = out_of_frame(column * grid.cell, row * grid.cell, grid.cos, grid.sin)
        grid.x, grid.y = goal_x + x, goal_y + y
        blocked = max(needed, MIN_BLOCKED_CELLS * grid.cell)
        wanted = max(blocked, swinging) + leeway + weights.safe_distance * reach
        prices = Prices(
            blocked,
            wanted,
            weights.detour / reach,
            3 * reach,
            2.0 if window > 0 or far_out else 1.15,
            reach / 3,
            weights.shadow * reach,
            reach,
            math.copysign(1.0, boat_y) * far_out,
        )
        draw(grid, helm.memory, now, detour.path, prices)
        outcome = search(grid, now.x, now.y, stretch, prices, detour.path)
        detour.window = window
        if outcome == FOUND or (outcome == GOAL_ENCLOSED and window > 0):
            break
    return outcome
