"""Keeping clear of other vessels by rules 13 to 17 of the collision regulations.

Ships are taken to hold their course and speed. A manoeuvre is a course and speed held for a time, then a
return to the route; the one that keeps every ship at a distance, on the right side, and loses least
time wins.
"""

import math
from typing import NamedTuple

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.detours import LOOK_REACHES, passable_radius
from usv_dwa.dwa.geometry import clamp, norm, wrapped
from usv_dwa.dwa.memory import obstructs
from usv_dwa.dwa.progress import project, route_point
from usv_dwa.dwa.state import Helm, Motion, Ship, Ships, Waypoints

NO_RISK, HEAD_ON, CROSSING_GIVE_WAY, OVERTAKING, CROSSING_STAND_ON, OVERTAKEN = range(6)

ABAFT_THE_BEAM = math.radians(112.5)  # rule 13
NEARLY_RECIPROCAL = math.radians(15)  # rule 14 gives no figure
# Rule 8 asks for alterations large enough to be seen. Starboard is negative, and comes first.
ALTERATIONS = tuple(math.radians(d) for d in (0, -25, -35, -50, -70, -90, -130, 25, 35, 50, 70, 90, 130))
SPEED_SHARES = (1.0, 0.5, 0.1)
HOLD_SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0, 1.4, 2.0, 3.0)  # of the give-way time
RETURN_SLOPE = 2.0  # m along the route for each metre back towards it
# Shares of the passing distance below which a manoeuvre begins, and below which it is changed.
BEGIN_BELOW, CHANGE_BELOW = 0.9, 0.8
CHECK_PERIOD = 1.0  # s
# What a manoeuvre pays, in seconds of lost time.
TOO_CLOSE, WRONG_SIDE, FORBIDDEN_TURN = 1e5, 1500.0, 1000.0
CRAMPED, TURNING_BACK_EARLY, SLOWING, TO_PORT = 600.0, 100.0, 40.0, 20.0


class Manoeuvre(NamedTuple):
    """A course [rad] and speed [m/s] held until a time [s] from now, at (x, y); then back to the route."""

    course: float
    speed: float
    hold: float
    x: float
    y: float
    rejoin: float  # m along the route
    offset: float  # m from the route when the hold ends


class Passing(NamedTuple):
    """The closest approach of a ship."""

    share: float  # of its passing distance
    time: float  # s from now
    to_port: bool  # its bearing draws left, as when passing port to port or astern of a ship from starboard


@inline
def _cruise(helm: Helm, route: Waypoints) -> float:
    return route[helm.progress.leg].speed


@subkernel
def _manoeuvre(
    helm: Helm, route: Waypoints, now: Motion, course: float, speed: float, hold: float
) -> Manoeuvre:
    progress = helm.progress
    x, y = now.x + speed * hold * math.cos(course), now.y + speed * hold * math.sin(course)
    there = Motion(x, y, course, 0.0, 0.0, 0.0)
    along, offset = project(route, progress.leg, progress.along, progress.along + speed * hold, there)
    corner = progress.corner
    while route[corner].along <= along and corner < len(route) - 1:
        corner = route[corner].corner
    rejoin = min(along + RETURN_SLOPE * offset, route[corner].along)
    return Manoeuvre(course, speed, hold, x, y, rejoin, offset)


@subkernel
def _passing(
    helm: Helm, route: Waypoints, now: Motion, plan: Manoeuvre, ship: Ship, horizon: float
) -> Passing:
    """Sail the manoeuvre and the route after it, one straight run at a time, for `horizon` seconds."""
    x, y, time, least, closest, to_port = now.x, now.y, 0.0, math.inf, 0.0, True
    to_x, to_y, duration, leg = plan.x, plan.y, plan.hold, helm.progress.leg
    for run in range(32):
        if duration > 0:
            dx, dy = ship.x + ship.vx * time - x, ship.y + ship.vy * time - y
            vx, vy = ship.vx - (to_x - x) / duration, ship.vy - (to_y - y) / duration
            when = clamp(
                -(dx * vx + dy * vy) / (vx * vx + vy * vy + 1e-12), 0.0, min(duration, horizon - time)
            )
            gap = norm(dx + vx * when, dy + vy * when)
            if gap < least:
                least, closest, to_port = gap, time + when, dx * vy - dy * vx > 0
        x, y, time = to_x, to_y, time + duration
        if time >= horizon or leg == len(route) - 1:
            break
        speed = route[leg].speed
        if run == 0:
            leg, to_x, to_y = route_point(route, leg, plan.rejoin)
        else:
            leg = route[leg].corner
            to_x, to_y = route[leg].x, route[leg].y
        duration = norm(to_x - x, to_y - y) / speed
    # A ship that is already too close can only be kept from coming closer.
    wanted = min(helm.tuning.passing_distance + ship.length, norm(ship.x - now.x, ship.y - now.y))
    return Passing(least / (wanted + 1e-9), closest, to_port)


@subkernel
def _role(now: Motion, course: float, ship: Ship) -> int:
    """Return what the rules make of a ship that is on a collision course with a boat on `course`."""
    sight = math.atan2(ship.y - now.y, ship.x - now.x)
    bearing, aspect = wrapped(sight - course), wrapped(sight + math.pi - ship.yaw)
    if abs(aspect) > ABAFT_THE_BEAM or norm(ship.vx, ship.vy) < 0.25:
        return OVERTAKING
    if abs(bearing) > ABAFT_THE_BEAM:
        return OVERTAKEN
    if abs(wrapped(ship.yaw + math.pi - course)) < NEARLY_RECIPROCAL:
        return HEAD_ON
    return CROSSING_GIVE_WAY if bearing < 0 else CROSSING_STAND_ON


@subkernel
def _must_act(
    helm: Helm, route: Waypoints, now: Motion, ships: Ships, plan: Manoeuvre, course: float
) -> bool:
    """Give each ship that `plan` comes too close to a role, and tell whether it is time to act."""
    roles, tuning, act = helm.evasion.roles, helm.tuning, False
    tolerated = CHANGE_BELOW if helm.evasion.active else BEGIN_BELOW
    for k in range(len(ships)):
        ship = ships[k]
        if _passing(helm, route, now, plan, ship, tuning.give_way_time).share < tolerated:
            if roles[k] == NO_RISK:
                roles[k] = _role(now, course, ship)
            stand_on = roles[k] >= CROSSING_STAND_ON and not helm.evasion.active
            late = _passing(helm, route, now, plan, ship, tuning.stand_on_time).share < tolerated
            act = act or late or not stand_on
        elif not helm.evasion.active:
            roles[k] = NO_RISK
    return act


@subkernel
def _penalty(helm: Helm, route: Waypoints, now: Motion, ships: Ships, plan: Manoeuvre, turn: float) -> float:
    """Return what a manoeuvre that alters course by `turn` pays for risks and for breaking rules."""
    penalty = 0.0
    for k in range(len(ships)):
        ship, role = ships[k], helm.evasion.roles[k]
        passing = _passing(helm, route, now, plan, ship, plan.hold + 2 * helm.tuning.give_way_time)
        penalty += TOO_CLOSE * max(0.999 - passing.share, 0.0)
        dx, dy = ship.x - now.x, ship.y - now.y
        cos, sin = math.cos(now.yaw), math.sin(now.yaw)
        if dx * (ship.vx - now.surge * cos) + dy * (ship.vy - now.surge * sin) < 0:  # not yet past
            port_to_port = role in (HEAD_ON, CROSSING_GIVE_WAY)
            penalty += WRONG_SIDE * (port_to_port and not passing.to_port)
            penalty += TURNING_BACK_EARLY * (role == HEAD_ON and passing.time > plan.hold)  # rule 8 (d)
            on_port_side = dy * cos - dx * sin > 0
            no_port_turn = port_to_port or (role >= CROSSING_STAND_ON and on_port_side)  # rule 17 (c)
            penalty += FORBIDDEN_TURN * ((no_port_turn and turn > 0) or (role == HEAD_ON and turn == 0))
    return penalty


@subkernel
def _runs_aground(helm: Helm, now: Motion, course: float) -> bool:
    ahead = LOOK_REACHES * helm.boat.reach
    x, y = now.x + ahead * math.cos(course), now.y + ahead * math.sin(course)
    return obstructs(helm.memory, now.x, now.y, x, y, 2 * passable_radius(helm))


@subkernel
def _lacks_sea_room(helm: Helm, route: Waypoints, course: float, side: float) -> bool:
    """Tell whether land is within the passing distance to port (`side` 1) or starboard (-1) of the route."""
    cos, sin, half = math.cos(course), math.sin(course), 0.5 * helm.tuning.passing_distance
    _, x, y = route_point(route, helm.progress.leg, helm.progress.along)
    x, y, ahead = x - side * half * sin, y + side * half * cos, LOOK_REACHES * helm.boat.reach
    return obstructs(helm.memory, x, y, x + ahead * cos, y + ahead * sin, half)


@subkernel
def _choose(helm: Helm, route: Waypoints, now: Motion, ships: Ships, course: float) -> None:
    """Start the cheapest manoeuvre; `course` is the one that the boat would steer with no ship about."""
    evasion, cruise, least = helm.evasion, _cruise(helm, route), math.inf
    for turn in ALTERATIONS:
        aground = TOO_CLOSE * _runs_aground(helm, now, course + turn)
        # In a channel an alteration ends at the bank, so slowing comes first there.
        cramped = CRAMPED * (turn != 0 and _lacks_sea_room(helm, route, course, math.copysign(1.0, turn)))
        for share in SPEED_SHARES:
            for hold in HOLD_SHARES:
                time = hold * helm.tuning.give_way_time
                plan = _manoeuvre(helm, route, now, course + turn, share * cruise, time)
                _, x, y = route_point(route, helm.progress.leg, plan.rejoin)
                lost = time + (norm(x - plan.x, y - plan.y) - plan.rejoin + helm.progress.along) / cruise
                cost = lost + aground * share + cramped + SLOWING * (share < 1) + TO_PORT * (turn > 0)
                if cost < least and (turn != 0 or share < 1):
                    cost += _penalty(helm, route, now, ships, plan, turn)
                    if cost < least:
                        least, evasion.until = cost, helm.time + time
                        evasion.course, evasion.speed = plan.course, plan.speed
    evasion.active = True


@subkernel
def keep_lookout(helm: Helm, route: Waypoints, now: Motion, ships: Ships) -> None:
    """Start, keep, change or end the manoeuvre in `helm.evasion`."""
    evasion, progress = helm.evasion, helm.progress
    if helm.time - evasion.checked_at < CHECK_PERIOD or (len(ships) == 0 and not evasion.active):
        return
    evasion.checked_at = helm.time
    back = _manoeuvre(helm, route, now, now.yaw, 0.0, 0.0)
    _, x, y = route_point(route, progress.leg, max(back.rejoin, progress.along + helm.boat.reach))
    homeward = math.atan2(y - now.y, x - now.x)
    start, end = route[progress.leg], route[progress.leg + 1]
    course = math.atan2(end.y - start.y, end.x - start.x)
    if abs(wrapped(homeward - course)) > math.radians(45):
        course = homeward

    plan = back
    if evasion.active and helm.time < evasion.until:
        if _penalty(helm, route, now, ships, back, -1.0) > 0:
            plan = _manoeuvre(helm, route, now, evasion.course, evasion.speed, evasion.until - helm.time)
        else:
            evasion.until = helm.time
    if _must_act(helm, route, now, ships, plan, course) or (
        plan.hold > 0 and _runs_aground(helm, now, evasion.course)
    ):
        _choose(helm, route, now, ships, course)
    elif evasion.active and plan.hold == 0:
        evasion.course, evasion.speed = homeward, _cruise(helm, route)
        evasion.active = back.offset > 0.5 * helm.boat.reach and not _runs_aground(helm, now, homeward)
