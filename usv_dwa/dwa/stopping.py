"""The stopping check. Nothing here reads a weight: weights only set the order in which arcs are tried.

A command passes if the boat can obey it for one period, brake along the same curve and then stay stopped,
without its footprint coming within the margin of anything. A stopped boat still drifts sideways, so it must
have room to do that, or to swing into line with the current, or, if slow, to carry on to a place that has.
"""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.blind_spots import add_blind_spots
from usv_dwa.dwa.dynamics import Flow, reachable, sail
from usv_dwa.dwa.geometry import clamp, into_frame, norm, on_segment, single
from usv_dwa.dwa.memory import recall
from usv_dwa.dwa.state import CREEP, OBSTACLE, RANGE, SHIP, Cloud, Helm, Motion, Ships

MAX_STEPS = 2000
ADRIFT = 3.5  # turning times for which a stopped boat is followed
CARRY_ON = 3.0  # boat lengths that a slow boat may go before it must stop
_LEVELS = 2.0**30


class Trial(NamedTuple):
    """A command, held for a time and followed by a stop."""

    speed: float
    yaw_rate: float
    hold: float  # s
    swing: bool  # whether the stopped boat turns into line with the current


class Outcome(NamedTuple):
    """How a trial goes."""

    least: float  # m, the least clearance on the way
    final: float  # m, the clearance at the end
    rule: int  # what the least clearance was to
    time: float  # s until the trial ended or was given up
    stopped: bool  # whether the boat had stopped by then


@inline
def _turning_time(helm: Helm) -> float:
    """Return how long [s] the boat takes to turn by a radian."""
    boat = helm.boat
    return 1 / boat.max_yaw_rate + boat.max_yaw_rate / boat.turning_up


@inline
def _is_slow(helm: Helm, now: Motion) -> bool:
    return abs(now.surge) < 2.5 * CREEP * helm.boat.max_speed


@subkernel
def _stopping_room(helm: Helm, now: Motion) -> float:
    """Return the distance [m] within which any trial must end."""
    boat, drift = helm.boat, norm(helm.drift.x, helm.drift.y)
    speed = max(norm(now.surge, now.sway), CREEP * boat.max_speed) + boat.max_accel * helm.tuning.period
    slowly = ((ADRIFT + 2) * drift + abs(now.sway) + 1.5 * CREEP * boat.max_speed) * _turning_time(helm)
    return (
        speed * helm.tuning.period
        + speed**2 / boat.braking
        + slowly
        + (1 + CARRY_ON * _is_slow(helm, now)) * boat.length
    )


@subkernel
def _obstacle_clearance(cloud: Cloud, at: Motion, half_length: float, half_beam: float, most: float) -> float:
    """Return the distance from the footprint to the nearest point, or `most`."""
    x, y, cos, sin = single(at.x), single(at.y), single(math.cos(at.yaw)), single(math.sin(at.yaw))
    bow, side, zero = single(half_length), single(half_beam), single(0)
    # A minimum over integers vectorises; one over floats does not while NaN has a meaning.
    scale, top, least = single(_LEVELS / most**2), single(_LEVELS), np.int32(_LEVELS)
    for k in range(cloud.count):
        dx, dy = cloud.x[k] - x, cloud.y[k] - y
        ahead, aside = abs(dx * cos + dy * sin) - bow, abs(dy * cos - dx * sin) - side
        ahead, aside = ahead if ahead > zero else zero, aside if aside > zero else zero
        level = (ahead * ahead + aside * aside) * scale
        least = min(least, np.int32(level if level < top else top))
    return most * math.sqrt(least / _LEVELS)


@subkernel
def _ship_clearance(helm: Helm, ships: Ships, now: Motion, at: Motion, time: float) -> float:
    """Return the gap between the circle round the boat and the nearest ship's hull, `time` after `now`."""
    least, time = math.inf, time + helm.boat.latency
    for k in range(len(ships)):
        ship = ships[k]
        cos, sin = math.cos(now.yaw), math.sin(now.yaw)
        x, y = into_frame(ship.x + ship.vx * time - now.x, ship.y + ship.vy * time - now.y, cos, sin)
        dx, dy = ship.length * math.cos(ship.yaw - now.yaw), ship.length * math.sin(ship.yaw - now.yaw)
        gap = math.sqrt(on_segment(at.x - x + 0.5 * dx, at.y - y + 0.5 * dy, dx, dy)[1])
        least = min(least, gap - 0.5 * ship.beam)
    return least - 0.5 * norm(helm.boat.length, helm.boat.beam)


@inline
def _braking_turn(helm: Helm, yaw_rate: float, from_speed: float, speed: float) -> float:
    """Return the yaw rate that keeps a braking boat on its curve."""
    return yaw_rate * min(abs(speed) / max(abs(from_speed), CREEP * helm.boat.max_speed), 1.0)


@subkernel
def _swinging_turn(helm: Helm, yaw: float, drift_x: float, drift_y: float) -> float:
    """Return the yaw rate that brings the bow or the stern, whichever is nearer, into the current."""
    ahead, aside = into_frame(drift_x, drift_y, math.cos(yaw), math.sin(yaw))
    angle = math.atan2(aside if ahead >= 0 else -aside, abs(ahead))
    return helm.boat.max_yaw_rate * clamp(2 * angle, -1.0, 1.0)


@inline
def _has_stopped(helm: Helm, at: Motion) -> bool:
    return abs(at.surge) < 0.1 * CREEP * helm.boat.max_speed


@subkernel
def _try(helm: Helm, ships: Ships, now: Motion, trial: Trial, floor: float) -> Outcome:
    """Sail a trial in the boat's frame. Give up once the clearance is below `floor`."""
    boat, period, room = helm.boat, helm.tuning.period, _stopping_room(helm, now)
    drift_x, drift_y = into_frame(helm.drift.x, helm.drift.y, math.cos(now.yaw), math.sin(now.yaw))
    flow, at = Flow(drift_x, drift_y, 0.0, 0.0), Motion(0.0, 0.0, 0.0, now.surge, now.sway, now.yaw_rate)
    # Steps are short enough for consecutive footprints to overlap by two thirds.
    parts = math.ceil(period * (boat.max_speed / boat.length + boat.max_yaw_rate) * 3)
    # A ship that takes minutes to stop would otherwise run out of steps at a short period.
    coarse = max(period, (boat.max_speed / boat.braking + _turning_time(helm)) * 8 / MAX_STEPS)
    least, gap, to_ship, rule, time, end = math.inf, 0.0, 0.0, OBSTACLE, 0.0, math.inf
    for _ in range(MAX_STEPS):
        speed, yaw_rate, dt = trial.speed, trial.yaw_rate, period
        if time > trial.hold - 1e-9:
            speed, yaw_rate, dt = 0.0, _braking_turn(helm, trial.yaw_rate, now.surge, at.surge), coarse
            if end == math.inf and _has_stopped(helm, at):
                adrift = abs(at.sway) + norm(drift_x, drift_y) > 1e-4 * boat.max_speed
                end = time + (ADRIFT * _turning_time(helm) if adrift else abs(at.yaw_rate) / boat.turning_up)
            if end < math.inf and trial.swing:
                yaw_rate, dt = _swinging_turn(helm, at.yaw, drift_x, drift_y), 3 * coarse
            elif end < math.inf and abs(at.yaw_rate) < 0.1 * boat.max_yaw_rate:
                dt = max(coarse, min(0.3 * _turning_time(helm), 0.3 * boat.beam * parts / abs(at.sway)))
        if not boat.has_hull:
            speed, yaw_rate = reachable(boat, at, speed, yaw_rate, dt)
        for _ in range(parts):
            was, at, time = at, sail(boat, at, speed, yaw_rate, flow, dt / parts), time + dt / parts
            # No part of the hull moves farther, so with room to spare there is no need to look.
            gap -= norm(at.x - was.x, at.y - was.y) + abs(at.yaw - was.yaw) * 0.5 * (boat.length + boat.beam)
            if gap < helm.tuning.margin or time >= end:
                gap = _obstacle_clearance(helm.close, at, 0.5 * boat.length, 0.5 * boat.beam, room)
            to_ship = _ship_clearance(helm, ships, now, at, time)
            if min(gap, to_ship) < least:
                least, rule = min(gap, to_ship), OBSTACLE if gap <= to_ship else SHIP
            if least < floor:
                return Outcome(least, least, rule, time, end < math.inf)
        if norm(at.x, at.y) > room:
            break
        if time >= end:
            return Outcome(least, min(gap, to_ship), rule, time, True)
    return Outcome(-1.0, -1.0, RANGE, time, False)


@subkernel
def look_around(helm: Helm, ships: Ships, now: Motion) -> float:
    """Gather what a stop could come near, and return the clearance [m] that every manoeuvre must keep.

    That is the margin, or the present clearance for a boat that is already inside it. A boat that starts
    alongside may use half its clearance, since it cannot turn away without swinging its stern in.
    """
    boat, here = helm.boat, Motion(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    radius = _stopping_room(helm, now) + 0.5 * norm(boat.length, boat.beam) + helm.tuning.margin
    recall(helm.memory, now, radius, True, helm.close)
    helm.close_points = helm.close.count
    add_blind_spots(helm, now)
    gap = _obstacle_clearance(helm.close, here, 0.5 * boat.length, 0.5 * boat.beam, _stopping_room(helm, now))
    gap = min(gap, _ship_clearance(helm, ships, now, here, 0.0))
    margin = helm.tuning.margin
    if helm.cycles == 0 and _has_stopped(helm, now) and gap < 1.25 * margin:
        helm.berth_clearance = 0.5 * gap
    elif gap > 2 * margin:
        helm.berth_clearance = 0.0
    return clamp(gap, 1e-3 * margin, helm.berth_clearance if helm.berth_clearance > 0 else margin)


@inline
def _command(helm: Helm, now: Motion, trial: Trial) -> None:
    helm.speed, helm.yaw_rate = trial.speed, trial.yaw_rate
    retreat = helm.retreat
    retreat.speed, retreat.yaw_rate, retreat.from_speed = trial.speed, trial.yaw_rate, now.surge
    retreat.until = helm.time + trial.hold


@subkernel
def _check(helm: Helm, ships: Ships, now: Motion, speed: float, yaw_rate: float, floor: float) -> Outcome:
    """Give the command if one of the ways of stopping after it keeps the clearance."""
    trial = Trial(speed, yaw_rate, helm.tuning.period, False)
    outcome = Outcome(math.inf, math.inf, OBSTACLE, 0.0, True)
    if helm.close.count > 0 or len(ships) > 0:
        outcome = _try(helm, ships, now, trial, floor)
    if outcome.least < floor and outcome.stopped:
        trial = Trial(speed, yaw_rate, trial.hold, True)
        outcome = _try(helm, ships, now, trial, floor)
        if outcome.least < floor and _is_slow(helm, now):
            hold = min(1.2 * _turning_time(helm), CARRY_ON * helm.boat.length / abs(speed))
            for swing in (False, True):
                if outcome.least < floor:
                    trial = Trial(speed, yaw_rate, hold, swing)
                    outcome = _try(helm, ships, now, trial, floor)
    if outcome.least >= floor:
        _command(helm, now, trial)
    return outcome


@subkernel
def choose_safe_arc(helm: Helm, ships: Ships, now: Motion, floor: float) -> bool:
    """Command the best-scoring arc that passes the check. Return False if none does."""
    arcs, columns = helm.arcs, helm.tuning.yaw_rates
    full_ahead = now.surge + helm.boat.speeding_up * helm.tuning.period
    while True:
        best, top = -1, single(-math.inf)
        for k in range(arcs.count):
            if arcs.score[k] > top:
                best, top = k, arcs.score[k]
        if best < 0:
            return False
        speed, yaw_rate = min(float(arcs.speed[best]), helm.speed_limit), float(arcs.yaw_rate[best])
        yaw_rate = clamp(yaw_rate, -helm.boat.max_yaw_rate, helm.boat.max_yaw_rate)
        outcome = _check(helm, ships, now, speed, yaw_rate, floor)
        if outcome.least >= floor:
            return True
        # Faster commands on the same helm go too, as do slower ones that also mean full throttle.
        for k in range(best % columns, arcs.count, columns):
            faster = (k >= best or arcs.speed[k] >= full_ahead) and speed > 0 and arcs.speed[k] > 0
            if arcs.score[k] > -math.inf and (k == best or faster):
                arcs.score[k] = -math.inf
                helm.rejected[outcome.rule] += 1


@subkernel
def stop(helm: Helm, ships: Ships, now: Motion, floor: float, back_off: bool) -> None:
    """Command the stop that last passed the check.

    If that would now end inside the margin, as when something has only just come into view, or if asked to
    `back_off`, command whichever slow manoeuvre keeps the most room instead.
    """
    if not _retreat(helm, ships, now, floor, back_off, False) and helm.close.count > helm.close_points:
        # Hemmed in: never dodge a blind spot at the cost of a real obstacle, but hold station if possible.
        helm.close.count = helm.close_points
        _retreat(helm, ships, now, floor, back_off, True)


@subkernel
def _retreat(helm: Helm, ships: Ships, now: Motion, floor: float, back_off: bool, swing_first: bool) -> bool:
    """Command the best way of stopping, and tell whether it keeps the clearance."""
    boat, retreat, touching, best = helm.boat, helm.retreat, 0.1 * floor, -math.inf
    speed, yaw_rate, hold = retreat.speed, retreat.yaw_rate, retreat.until - helm.time
    if hold < 1e-9:
        speed, hold = 0.0, helm.tuning.period
        yaw_rate = _braking_turn(helm, yaw_rate, retreat.from_speed, now.surge)
    swinging = False  # whether that is the better way to lie stopped here
    for swing in (swing_first, not swing_first):
        outcome = _try(helm, ships, now, Trial(speed, yaw_rate, hold, swing), touching)
        if _worth(outcome, floor, helm.tuning.margin) > best:
            swinging = swing
            best, helm.speed, helm.yaw_rate = _worth(outcome, floor, helm.tuning.margin), speed, yaw_rate
            if swing and _has_stopped(helm, now):
                helm.yaw_rate = _swinging_turn(helm, now.yaw, helm.drift.x, helm.drift.y)
        if outcome.least >= floor and not back_off:
            return True
    for turning_times in (0.15, 0.5, 1.4):
        for ahead in (0.0, 1.0, -1.0):
            for aside in (0.0, 1.0, -1.0, 0.3, -0.3):
                speed, yaw_rate = (
                    ahead * min(CREEP * boat.max_speed, helm.speed_cap),
                    aside * boat.max_yaw_rate,
                )
                trial = Trial(speed, yaw_rate, turning_times * _turning_time(helm), swinging)
                worth = _worth(_try(helm, ships, now, trial, touching), floor, helm.tuning.margin)
                if back_off and worth >= floor and (ahead or aside):
                    # The roomiest manoeuvre may lead straight back, so each attempt favours different ones.
                    whim = math.sin(helm.progress.backings * (2.4 * ahead + 5.1 * aside + 1.3))
                    worth += (1 + whim) * boat.length
                if worth > best:
                    best = worth
                    _command(helm, now, trial)
    return best >= floor


@inline
def _worth(outcome: Outcome, floor: float, margin: float) -> float:
    """Rank trials: those that keep the clearance, those that touch nothing, then by time to contact.

    Where a trial ends counts too, or a boat would drift ashore sooner than pass close on its way out.
    """
    if outcome.least >= floor:
        return floor + outcome.final
    if outcome.least >= 0.1 * floor:
        return floor * (outcome.least + 0.5 * min(outcome.final, 2 * margin)) / (floor + margin)
    return -1 / outcome.time
