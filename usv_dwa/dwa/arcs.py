"""The dynamic window: candidate commands, where each leads, and its score.

Every loop over the arcs is in 32-bit floats and free of branches, so that it runs eight arcs at a time.
"""

import math

import numpy as np

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.dynamics import SURGE, SWAY
from usv_dwa.dwa.geometry import clamp, into_frame, point_along, rough_angle, segment_length, single
from usv_dwa.dwa.state import (
    CLASSIC,
    CREEP,
    GUIDED,
    NOTHING_SEEN,
    PAPER,
    SWITCHED,
    Helm,
    Motion,
    Waypoint,
    Weights,
)

SAMPLES = 3  # places on each arc where clearance and the guide are measured
STEPS_PER_SAMPLE = 2
MAX_TURN = 2.0  # rad over one arc


@inline
def _within(value: np.float32, limit_below: np.float32, limit_above: np.float32) -> np.float32:
    value = value if value > limit_below else limit_below
    return value if value < limit_above else limit_above


@inline
def arc_duration(helm: Helm, weights: Weights) -> float:
    """Return how long [s] each arc is held."""
    return max(weights.horizon * helm.boat.reach / helm.boat.max_speed, 3 * helm.tuning.period)


@inline
def clearance_range(helm: Helm, weights: Weights) -> float:
    """Return the distance [m] from the boat's side at which the clearance term reaches 1."""
    braking_distance = helm.boat.max_speed**2 / (2 * helm.boat.braking)
    extra = braking_distance if helm.tuning.scoring == PAPER else helm.tuning.margin
    return weights.safe_distance * helm.boat.reach + extra


@subkernel
def score_arcs(helm: Helm, now: Motion, corner: Waypoint, weights: Weights) -> None:
    """Fill `helm.arcs` with the candidates and their scores."""
    duration = arc_duration(helm, weights)
    cos, sin = math.cos(now.yaw), math.sin(now.yaw)
    drift_x, drift_y = into_frame(helm.drift.x, helm.drift.y, cos, sin)
    _open_window(helm, now, duration, drift_y)
    for sample in range(1, SAMPLES + 1):
        for k in range(helm.arcs.count):
            helm.arcs.last_x[k], helm.arcs.last_y[k] = helm.arcs.x[k], helm.arcs.y[k]
        for _ in range(STEPS_PER_SAMPLE):
            _move(helm, duration / (SAMPLES * STEPS_PER_SAMPLE), drift_x, drift_y)
        _measure_clearance(helm, clearance_range(helm, weights) + 0.5 * helm.boat.beam)
        _measure_guide(helm, now, max(now.surge, helm.speed_limit) * duration * sample / SAMPLES)
    _aim(helm, now, corner, weights)
    _add_up(helm, weights, drift_x, drift_y)


@subkernel
def _open_window(helm: Helm, now: Motion, duration: float, drift_aside: float) -> None:
    """Spread the commands over what the boat can reach during one arc."""
    arcs, boat, rows, columns = helm.arcs, helm.boat, helm.tuning.speeds, helm.tuning.yaw_rates
    fastest = clamp(now.surge + boat.speeding_up * duration, 0.0, helm.speed_limit)
    slowest = clamp(now.surge - boat.braking * duration, 0.0, fastest)
    hardest, change = min(boat.max_yaw_rate, MAX_TURN / duration), boat.turning_up * duration
    astern = int(now.surge < CREEP * boat.max_speed)  # a slow boat gets one row astern, to back and turn
    for column in range(columns):
        share = 2 * column / (columns - 1) - 1
        yaw_rate = hardest * share * (0.3 + 0.7 * abs(share))  # finer near straight ahead
        yaw_rate = clamp(clamp(yaw_rate, now.yaw_rate - change, now.yaw_rate + change), -hardest, hardest)
        for row in range(rows):
            arcs.speed[row * columns + column] = slowest + (fastest - slowest) * (row - astern) / (
                rows - 1 - astern
            )
            arcs.yaw_rate[row * columns + column] = yaw_rate
        if astern:
            arcs.speed[column] = -min(CREEP * boat.max_speed, fastest)
    arcs.count = rows * columns
    for k in range(arcs.count):
        arcs.x[k], arcs.y[k], arcs.cos[k], arcs.sin[k], arcs.sailed[k] = 0.0, 0.0, 1.0, 0.0, 0.0
        arcs.surge[k], arcs.sway[k], arcs.turn[k] = now.surge, now.sway - drift_aside, now.yaw_rate
        arcs.to_obstacle[k], arcs.off_guide[k] = math.inf, 0.0


@subkernel
def _move(helm: Helm, duration: float, drift_x: float, drift_y: float) -> None:
    """Move every arc on, with the lag in speed and yaw rate, the slip of a turning hull, and the drift."""
    arcs, boat, hull = helm.arcs, helm.boat, helm.boat.hull
    dt, half, one = single(duration), single(0.5), single(1)
    faster, slower = single(boat.speeding_up * duration), single(-boat.braking * duration)
    harder = single(boat.turning_up * duration)
    per_mass = duration / hull.mass[SWAY] if boat.has_hull else 0.0
    slip, linear = single(hull.mass[SURGE] * per_mass), single(hull.linear[SWAY] * per_mass)
    quadratic, set_x, set_y = single(hull.quadratic[SWAY] * per_mass), single(drift_x), single(drift_y)
    for k in range(arcs.count):
        surge_change = _within(arcs.speed[k] - arcs.surge[k], slower, faster)
        turn_change = _within(arcs.yaw_rate[k] - arcs.turn[k], -harder, harder)
        surge, turn = arcs.surge[k] + half * surge_change, arcs.turn[k] + half * turn_change
        damping = quadratic * abs(arcs.sway[k])
        sway = (arcs.sway[k] * (one + damping) - slip * surge * turn) / (one + linear + damping + damping)
        half_sin = half * turn * dt
        half_cos = one - half * half_sin * half_sin
        cos = arcs.cos[k] * half_cos - arcs.sin[k] * half_sin
        sin = arcs.sin[k] * half_cos + arcs.cos[k] * half_sin
        aside = half * (arcs.sway[k] + sway) + set_y * cos - set_x * sin
        arcs.x[k] += (surge * cos - aside * sin) * dt
        arcs.y[k] += (surge * sin + aside * cos) * dt
        arcs.cos[k], arcs.sin[k] = cos * half_cos - sin * half_sin, sin * half_cos + cos * half_sin
        arcs.surge[k] += surge_change
        arcs.turn[k] += turn_change
        arcs.sway[k] = sway
        arcs.sailed[k] += surge * dt


@subkernel
def _measure_clearance(helm: Helm, radius: float) -> None:
    """Lower each arc's distance to the obstacles within `radius` of its latest chord."""
    arcs, near = helm.arcs, helm.near
    if near.count == 0:
        return
    # Arcs run ahead and fan out, so this box holds their chords.
    low_x, high_x, low_y, high_y = arcs.x[0], arcs.x[0], arcs.y[0], arcs.y[0]
    for k in range(arcs.count):
        low_x, high_x = min(low_x, arcs.last_x[k]), max(high_x, arcs.x[k])
        low_y, high_y = min(low_y, arcs.y[k]), max(high_y, arcs.y[k])
    for k in range(arcs.count):
        dx, dy = arcs.x[k] - arcs.last_x[k], arcs.y[k] - arcs.last_y[k]
        arcs.per_chord[k] = single(1) / (dx * dx + dy * dy + single(1e-12))
    for point in range(near.count):
        x, y = near.x[point], near.y[point]
        if (x - _within(x, low_x, high_x)) ** 2 + (y - _within(y, low_y, high_y)) ** 2 < radius * radius:
            for k in range(arcs.count):
                dx, dy = x - arcs.x[k], y - arcs.y[k]
                back_x, back_y = arcs.last_x[k] - arcs.x[k], arcs.last_y[k] - arcs.y[k]
                share = _within((dx * back_x + dy * back_y) * arcs.per_chord[k], single(0), single(1))
                dx, dy = dx - share * back_x, dy - share * back_y
                gap = dx * dx + dy * dy
                arcs.to_obstacle[k] = gap if gap < arcs.to_obstacle[k] else arcs.to_obstacle[k]


@subkernel
def _measure_guide(helm: Helm, now: Motion, sailed: float) -> None:
    """Add each arc's distance from the guide, of which only the part within `sailed` or so counts."""
    arcs, guide = helm.arcs, helm.guide
    cos, sin, left = math.cos(now.yaw), math.sin(now.yaw), 1.3 * sailed + 0.1 * helm.boat.reach
    for k in range(arcs.count):
        arcs.to_guide[k] = math.inf
    for segment in range(guide.count - 1):
        # Cut to length in 64 bits first: a leg can be so long that 32 bits lose its metres.
        ax, ay = into_frame(guide.x[segment] - now.x, guide.y[segment] - now.y, cos, sin)
        bx, by = into_frame(guide.x[segment + 1] - now.x, guide.y[segment + 1] - now.y, cos, sin)
        length = segment_length(guide, segment) + 1e-9
        ux, uy = (bx - ax) / length, (by - ay) / length
        abeam = -(ax * ux + ay * uy)
        x, y, along_x, along_y = single(ax + abeam * ux), single(ay + abeam * uy), single(ux), single(uy)
        behind, ahead = single(-abeam), single(length - abeam)
        for k in range(arcs.count):
            dx, dy = arcs.x[k] - x, arcs.y[k] - y
            along = _within(dx * along_x + dy * along_y, behind, ahead)
            dx, dy = dx - along * along_x, dy - along * along_y
            gap = dx * dx + dy * dy
            arcs.to_guide[k] = gap if gap < arcs.to_guide[k] else arcs.to_guide[k]
        left -= length
        if left < 0:
            break
    for k in range(arcs.count):
        arcs.off_guide[k] += np.sqrt(arcs.to_guide[k]) * single(1 / SAMPLES)


@subkernel
def _aim(helm: Helm, now: Motion, corner: Waypoint, weights: Weights) -> None:
    """Give each arc its target: a point on the guide beyond its end or, in the paper, the next waypoint."""
    arcs, columns = helm.arcs, helm.tuning.yaw_rates
    cos, sin = math.cos(now.yaw), math.sin(now.yaw)
    x, y = corner.x, corner.y
    for first in range(0, arcs.count, columns):
        if helm.tuning.scoring == GUIDED or helm.evasion.active:
            ahead = max(float(arcs.sailed[first]), 0.0) + weights.lookahead * helm.boat.reach
            x, y = point_along(helm.guide, min(ahead, helm.aim_limit))
        aim_x, aim_y = into_frame(x - now.x, y - now.y, cos, sin)
        for k in range(first, first + columns):
            arcs.aim_x[k], arcs.aim_y[k] = aim_x, aim_y


@subkernel
def _add_up(helm: Helm, weights: Weights, drift_x: float, drift_y: float) -> None:
    """Score each arc: alpha heading + beta clearance + gamma velocity + delta line, each from 0 to 1."""
    arcs, boat, scoring = helm.arcs, helm.boat, helm.tuning.scoring
    line_is_off = scoring == CLASSIC or (scoring == SWITCHED and helm.situation != NOTHING_SEEN)
    alpha, gamma = single(weights.heading), single(weights.velocity / max(helm.speed_limit, 1e-9))
    beta, delta = single(weights.clearance), single(0.0 if line_is_off else weights.line)
    either_or, zero, one = scoring == PAPER, single(0), single(1)
    half_beam, reach, full_clearance = (
        single(0.5 * boat.beam),
        single(boat.reach),
        clearance_range(helm, weights),
    )
    per_metre, safe = single(1 / full_clearance), single(weights.safe_distance * boat.reach)
    per_speed_squared, set_x, set_y = single(0.5 / boat.braking), single(drift_x), single(drift_y)
    steerage = single(0.1 * boat.max_speed)  # at rest there is no course over ground, and the bow stands in
    # An arc that runs into something loses to any that does not, whatever the weights.
    aground = single(weights.heading + weights.clearance + weights.velocity + weights.line)
    per_margin = single(1 / helm.tuning.margin)
    if scoring == SWITCHED and not line_is_off:
        beta = zero
    for k in range(arcs.count):
        cos, sin, dx, dy = arcs.cos[k], arcs.sin[k], arcs.aim_x[k] - arcs.x[k], arcs.aim_y[k] - arcs.y[k]
        ahead = arcs.surge[k] if arcs.surge[k] > steerage else steerage
        aside = arcs.sway[k] + set_y * cos - set_x * sin
        course_x, course_y = ahead * cos - aside * sin, ahead * sin + aside * cos
        error = rough_angle(course_x * dx + course_y * dy, abs(course_x * dy - course_y * dx))
        gap = np.sqrt(arcs.to_obstacle[k]) - half_beam
        clearance = beta * _within(gap * per_metre, zero, one)
        line = delta * reach / (reach + arcs.off_guide[k])
        in_danger = gap < arcs.surge[k] * arcs.surge[k] * per_speed_squared + safe  # the paper's lambda
        terms = (clearance if in_danger else line) if either_or else clearance + line
        arcs.score[k] = alpha * (one - error * single(1 / math.pi)) + gamma * arcs.speed[k] + terms
        arcs.score[k] -= aground * _within(one - gap * per_margin, zero, single(2))

    # Lying still on the line scores well on every term but one. Facing the target, it is the last resort.
    if abs(arcs.aim_y[0]) < 0.5 * arcs.aim_x[0]:
        for k in range(2 * helm.tuning.yaw_rates):
            arcs.score[k] -= (arcs.speed[k] <= 0) * (alpha + beta + delta)
