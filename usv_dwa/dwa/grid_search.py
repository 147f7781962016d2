"""A* over the remembered points. Water that has not been seen is taken to be free."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.blind_spots import bearing_bin
from usv_dwa.dwa.geometry import append, clamp, into_frame, nearest_on_line, norm, out_of_frame, single
from usv_dwa.dwa.state import BEARINGS, MAX_QUEUE, Grid, Memory, Motion, Polyline

FOUND, GOAL_ENCLOSED, WINDOW_TOO_SMALL = range(3)

# No move jumps a wall that is blocked this many cells to each side. Knight's moves give sixteen directions.
MIN_BLOCKED_CELLS = 1.15
_COLUMN_STEPS = np.array([1, 2, 1, 1, 0, -1, -1, -2, -1, -2, -1, -1, 0, 1, 1, 2])
_ROW_STEPS = np.roll(_COLUMN_STEPS, 4)
_HALF_STEPS = (0.5 * np.hypot(_COLUMN_STEPS, _ROW_STEPS)).astype(np.float32)
_BORDER = 2
_CELL_BITS = 18
_HIDDEN = 2.0  # a factor on water that is probably more of the obstacle
_TURNING = 2.5  # the extra price of water just abeam
_OTHER_SIDE = 4.0  # a factor on water across the route from a committed boat
_CROWDING = 6.0  # the extra price of the narrowest water that is passable at all


class Prices(NamedTuple):
    """What the search pays for. A metre of open water on the route costs 1."""

    blocked: float  # m: no path comes nearer an obstacle
    wanted: float  # m: nearer than this costs more
    off_route: float  # for each metre off the route
    far: float  # m off the route beyond which the price stays level
    unfamiliar: float  # a factor on water away from the last detour, which commits the boat to a side
    corridor: float  # m: how far "away" is
    shadow: float  # m behind an obstacle within which hidden water costs more
    turning: float  # m from the boat within which water off its bow costs more
    side: float  # positive if the boat is committed to port of the route, negative to starboard, else 0


@inline
def _to_cells(grid: Grid, x: float, y: float) -> tuple[float, float]:
    return into_frame((x - grid.x) / grid.cell, (y - grid.y) / grid.cell, grid.cos, grid.sin)


@subkernel
def _index(grid: Grid, x: float, y: float) -> int:
    column, row = _to_cells(grid, x, y)
    high = grid.side - 1.0 - _BORDER
    return int(clamp(row + 0.5, _BORDER + 0.0, high)) * grid.side + int(
        clamp(column + 0.5, _BORDER + 0.0, high)
    )


@inline
def _position(grid: Grid, column: int, row: int) -> tuple[float, float]:
    x, y = out_of_frame(column * grid.cell, row * grid.cell, grid.cos, grid.sin)
    return grid.x + x, grid.y + y


@inline
def _sight(grid: Grid, column: float, row: float) -> tuple[int, float]:
    """Return the bin of a place's bearing from the boat, and its distance in cells."""
    x, y = column - grid.eye_x, row - grid.eye_y
    return bearing_bin(x, y), norm(x, y)


@subkernel
def draw(grid: Grid, memory: Memory, now: Motion, last_path: Polyline, prices: Prices) -> None:
    """Clear the grid, then enter the distance to the obstacles and the corridor of the last detour."""
    side, spread = grid.side, int(prices.wanted / grid.cell) + 1
    for index in range(side * side):
        grid.clearance[index], grid.price[index], grid.cost[index] = (spread + 1) ** 2, 0.0, math.inf
        grid.familiar[index] = last_path.count == 0
    grid.eye_x, grid.eye_y = _to_cells(grid, now.x, now.y)
    grid.bow_x, grid.bow_y = into_frame(math.cos(now.yaw), math.sin(now.yaw), grid.cos, grid.sin)
    for bearing in range(BEARINGS + 1):
        grid.horizon[bearing] = math.inf
    for k in range(memory.count):
        x, y = _to_cells(grid, memory.x[k], memory.y[k])
        if not (0 <= x < side - 1 and 0 <= y < side - 1):
            continue
        bearing, away = _sight(grid, x, y)
        grid.horizon[bearing] = min(grid.horizon[bearing], away)
        column, row = int(x + 0.5), int(y + 0.5)
        if grid.clearance[row * side + column] <= (x - column) ** 2 + (y - row) ** 2:
            continue  # a point nearer this cell's centre stands for this one
        for j in range(max(row - spread, 0), min(row + spread + 1, side)):
            for i in range(max(column - spread, 0), min(column + spread + 1, side)):
                gap = single((i - x) ** 2 + (j - y) ** 2)
                grid.clearance[j * side + i] = min(grid.clearance[j * side + i], gap)
    spread = int(prices.corridor / grid.cell) + 1
    for k in range(last_path.count):
        row, column = divmod(_index(grid, last_path.x[k], last_path.y[k]), side)
        for j in range(max(row - spread, 0), min(row + spread + 1, side)):
            for i in range(max(column - spread, 0), min(column + spread + 1, side)):
                grid.familiar[j * side + i] = True


@subkernel
def _price(grid: Grid, column: int, row: int, route: Polyline, prices: Prices) -> float:
    index = row * grid.side + column
    clearance = math.sqrt(grid.clearance[index]) * grid.cell
    if clearance < prices.blocked:
        return math.inf
    x, y = _position(grid, column, row)
    off_route = min(nearest_on_line(route, 0, route.count - 1, x, y)[2], prices.far)
    crowded = max(prices.wanted - clearance, 0.0) / (prices.wanted - prices.blocked)
    price = (1 + prices.off_route * off_route) * (1 + _CROWDING * crowded**2)
    last = route.count - 1
    if prices.side * into_frame(x - route.x[last], y - route.y[last], grid.cos, grid.sin)[1] < -grid.cell:
        price *= _OTHER_SIDE
    bearing, away = _sight(grid, float(column), float(row))
    if 0 < (away - grid.horizon[bearing]) * grid.cell < prices.shadow:
        price *= _HIDDEN
    ahead = ((column - grid.eye_x) * grid.bow_x + (row - grid.eye_y) * grid.bow_y) / (away + 1e-9)
    price *= 1 + _TURNING * (1 - ahead) * max(1 - away * grid.cell / prices.turning, 0.0)
    return price if grid.familiar[index] else price * prices.unfamiliar


@subkernel
def _free_cell(grid: Grid, x: float, y: float, prices: Prices) -> int:
    """Return the cell of a point or, if it is blocked, the first free one straight away from the obstacle."""
    index = _index(grid, x, y)
    for _ in range(3):
        if grid.clearance[index] * grid.cell**2 < prices.blocked**2:
            here = index
            for move in range(0, len(_ROW_STEPS), 2):
                other = here + _ROW_STEPS[move] * grid.side + _COLUMN_STEPS[move]
                if 0 <= other < grid.side**2 and grid.clearance[other] > grid.clearance[index]:
                    index = other
    return index


@inline
def _push(grid: Grid, estimate: float, index: int) -> None:
    entry, slot = int(64 * estimate) << _CELL_BITS | index, grid.queued
    if slot < MAX_QUEUE:
        grid.queued += 1
        while slot > 0 and grid.queue[(slot - 1) >> 1] > entry:
            grid.queue[slot] = grid.queue[(slot - 1) >> 1]
            slot = (slot - 1) >> 1
        grid.queue[slot] = entry


@inline
def _pop(grid: Grid) -> int:
    grid.queued -= 1
    first, entry, slot = grid.queue[0], grid.queue[grid.queued], 0
    while 2 * slot + 1 < grid.queued:
        child = 2 * slot + 1
        child += grid.queue[child + 1] < grid.queue[child]
        if grid.queue[child] >= entry:
            break
        grid.queue[slot], slot = grid.queue[child], child
    grid.queue[slot] = entry
    return int(first & (2**_CELL_BITS - 1))


@subkernel
def search(grid: Grid, x: float, y: float, route: Polyline, prices: Prices, path: Polyline) -> int:
    """Find the cheapest `path` from (x, y) to the end of `route`.

    It starts from the goal, so a goal inside an island is found out after a few cells.
    """
    side, outcome, narrowest = grid.side, GOAL_ENCLOSED, MIN_BLOCKED_CELLS**2
    start = _free_cell(grid, x, y, prices)
    goal = _free_cell(grid, route.x[route.count - 1], route.y[route.count - 1], prices)
    start_row, start_column = divmod(start, side)
    grid.queued, grid.cost[goal], grid.price[goal], grid.towards_goal[goal] = 0, 0.0, 1.0, goal
    _push(grid, 0.0, goal)
    while grid.queued > 0:
        index = _pop(grid)
        cost = grid.cost[index]
        if cost < 0:
            continue
        if index == start:
            _trace(grid, start, prices, path)
            return FOUND
        grid.cost[index] = -1.0
        row, column = divmod(index, side)
        if min(row, column) < _BORDER or max(row, column) >= side - _BORDER:
            outcome = WINDOW_TOO_SMALL
            continue
        price = grid.price[index]
        for move in range(len(_ROW_STEPS)):
            across, up = _COLUMN_STEPS[move], _ROW_STEPS[move]
            other = np.uint32(index + up * side + across)  # unsigned: no check for an index from the end
            # An unpriced cell counts as free here, so one test rules out nearly every move.
            if cost + _HALF_STEPS[move] * (price + grid.price[other]) < grid.cost[other]:
                if grid.price[other] == 0:
                    grid.price[other] = _price(grid, column + across, row + up, route, prices)
                total = cost + _HALF_STEPS[move] * (price + grid.price[other])
                via = index + int(up / 2) * side + int(across / 2)  # a knight passes through this cell
                if total < grid.cost[other] and (via == index or grid.clearance[via] >= narrowest):
                    grid.cost[other], grid.towards_goal[other] = total, index
                    left = norm(column + across - start_column + 0.0, row + up - start_row + 0.0)
                    _push(grid, total + left, index + up * side + across)
    return outcome


@subkernel
def _trace(grid: Grid, index: int, prices: Prices, path: Polyline) -> None:
    """Write out the path from a cell, and round off its steps wherever that costs no needed room."""
    path.count, previous = 0, -1
    while index != previous or path.count < 2:
        x, y = _position(grid, index % grid.side, index // grid.side)
        append(path, x, y)
        previous, index = index, int(grid.towards_goal[index])
    roomy = (0.5 * (prices.blocked + prices.wanted) / grid.cell) ** 2
    for _ in range(2):
        for k in range(1, path.count - 1):
            x = 0.5 * path.x[k] + 0.25 * (path.x[k - 1] + path.x[k + 1])
            y = 0.5 * path.y[k] + 0.25 * (path.y[k - 1] + path.y[k + 1])
            before = grid.clearance[_index(grid, path.x[k], path.y[k])]
            if grid.clearance[_index(grid, x, y)] >= min(before, roomy):
                path.x[k], path.y[k] = x, y
