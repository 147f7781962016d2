"""The compiled closed loop: scan, plan, sail, measure."""

import math
from collections.abc import Sequence
from typing import Annotated

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel, subkernel
from usv_dwa.dwa import state
from usv_dwa.dwa.cycle import plan_cycle
from usv_dwa.dwa.dynamics import Flow, sail
from usv_dwa.dwa.geometry import norm, on_segment, wrapped
from usv_dwa.dwa.memory import remember
from usv_dwa.dwa.state import Boat, Helm, Motion, Ships, Waypoints
from usv_dwa.sim.sensing import Scene, gather, land_clearance, scan, ship_clearance

COLUMNS = ("t", "x", "y", "yaw", "speed", "yaw_rate", "cross_track", "along", "situation")
CROSS_TRACK, ALONG, SITUATION = map(COLUMNS.index, ("cross_track", "along", "situation"))
SAILING, ENDED, HIT_LAND, HIT_SHIP = range(4)
SUBSTEPS = 2  # so the truth is integrated more finely than the planner predicts it
NEARBY_LEGS = 50  # to each side of the present one, for the cross-track error
SLACK = 0.25  # of the sensor's range: how far the boat moves before the nearby edges are listed again


class ShipLeg:
    """One straight run of another ship. A ship's legs are listed in order."""

    ship: int
    start: float  # s
    x: float
    y: float
    vx: float
    vy: float
    yaw: float


class Truth:
    """The real state of a voyage, and its running totals."""

    outcome: int
    steps: int
    motion: Annotated[Floats, float, 6]
    flow: Annotated[Floats, float, 4]
    gathered_x: float
    gathered_y: float
    sailed: float  # m
    strayed: float  # m^2: cross-track error summed over the distance sailed
    least_clearance: float
    least_ship_distance: float  # between centres


@inline
def true_motion(truth: Truth) -> Motion:
    """Return where the boat is."""
    values = truth.motion
    return Motion(values[0], values[1], values[2], values[3], values[4], values[5])


@subkernel
def look(truth: Truth, scene: Scene, at: Motion, sensor_range: float) -> None:
    """Scan from a pose."""
    if truth.steps == 0 or norm(at.x - truth.gathered_x, at.y - truth.gathered_y) > SLACK * sensor_range:
        truth.gathered_x, truth.gathered_y = at.x, at.y
        gather(scene, at, (1 + 2 * SLACK) * sensor_range)
    scan(scene, at, sensor_range)


@subkernel
def obey(truth: Truth, scene: Scene, boat: Boat, speed: float, yaw_rate: float, duration: float) -> None:
    """Sail under a command, watching for contact with land on the way."""
    at, flow = true_motion(truth), Flow(truth.flow[0], truth.flow[1], truth.flow[2], truth.flow[3])
    parts = SUBSTEPS * math.ceil(duration * boat.max_speed / boat.length)
    for _ in range(parts):
        at = sail(boat, at, speed, yaw_rate, flow, duration / parts)
        truth.least_clearance = land_clearance(scene, boat, at, truth.least_clearance)
    for k, value in enumerate((at.x, at.y, wrapped(at.yaw), at.surge, at.sway, at.yaw_rate)):
        truth.motion[k] = value
    if truth.least_clearance == 0:
        truth.outcome = HIT_LAND


@subkernel
def move_ships(truth: Truth, boat: Boat, legs: Sequence[ShipLeg], ships: Ships, time: float) -> None:
    """Put the other ships where they are at `time` [s], and watch for contact with them."""
    for k in range(len(legs)):
        leg = legs[k]
        if leg.start <= time:
            ship = ships[leg.ship]
            ship.x, ship.y = leg.x + leg.vx * (time - leg.start), leg.y + leg.vy * (time - leg.start)
            ship.vx, ship.vy, ship.yaw = leg.vx, leg.vy, leg.yaw
    at = true_motion(truth)
    for k in range(len(ships)):
        truth.least_ship_distance = min(truth.least_ship_distance, norm(ships[k].x - at.x, ships[k].y - at.y))
        gap = ship_clearance(ships[k], boat, at)
        truth.least_clearance = min(truth.least_clearance, gap)
        if gap == 0:
            truth.outcome = HIT_SHIP


@subkernel
def _write_row(truth: Truth, helm: Helm, route: Waypoints, track: Floats) -> None:
    at, row, least = true_motion(truth), truth.steps, math.inf
    for k in range(
        max(helm.progress.leg - NEARBY_LEGS, 0), min(helm.progress.leg + NEARBY_LEGS, len(route) - 1)
    ):
        a, b = route[k], route[k + 1]
        least = min(least, on_segment(at.x - a.x, at.y - a.y, b.x - a.x, b.y - a.y)[1])
    time, error, situation = row * helm.tuning.period, math.sqrt(least), float(helm.situation)
    for k, value in enumerate(
        (time, at.x, at.y, at.yaw, at.surge, at.yaw_rate, error, helm.progress.along, situation)
    ):
        track[row, k] = value


@kernel
def sail_cycles(
    truth: Truth,
    helm: Helm,
    route: Waypoints,
    scene: Scene,
    legs: Sequence[ShipLeg],
    ships: Ships,
    track: Floats,
    cycles: int,
    observing: bool,
) -> tuple[int, int, float, float]:
    """Run up to `cycles` periods, a row of `track` each. Return outcome, steps, progress, `strayed`."""
    boat, period, sensor_range = helm.boat, helm.tuning.period, helm.tuning.sensor_range
    if truth.steps == 0:
        # Turning off a berth swings the stern into water that the sensor has not covered, so look round.
        at, looks = true_motion(truth), math.ceil(2 * math.pi / scene.field_of_view)
        for k in range(1, looks):
            look(
                truth,
                scene,
                Motion(at.x, at.y, at.yaw + 2 * math.pi * k / looks, 0.0, 0.0, 0.0),
                sensor_range,
            )
            remember(helm, at, scene.points, False)
        look(truth, scene, at, sensor_range)
        truth.least_clearance = land_clearance(scene, boat, at, truth.least_clearance)
        truth.outcome = HIT_LAND if truth.least_clearance == 0 else SAILING
        move_ships(truth, boat, legs, ships, 0.0)
        _write_row(truth, helm, route, track)
    in_flight = int(boat.latency / period)
    overlap = boat.latency - in_flight * period  # how long the older command lasts into each period
    for cycle in range(cycles):
        if truth.outcome != SAILING:
            break
        before = true_motion(truth)
        look(truth, scene, before, sensor_range)
        status = plan_cycle(helm, route, before, scene.points, ships, observing and cycle == cycles - 1)[0]
        if status == state.ARRIVED or (status > state.ARRIVED and abs(before.surge) < 0.2 * boat.max_speed):
            truth.outcome = ENDED
            break
        for age, duration in ((in_flight + 1, overlap), (in_flight, period - overlap)):
            if duration > 1e-9:
                obey(truth, scene, boat, helm.sent[age, 0], helm.sent[age, 1], duration)
        truth.steps += 1
        move_ships(truth, boat, legs, ships, truth.steps * period)
        _write_row(truth, helm, route, track)
        step = norm(truth.motion[0] - before.x, truth.motion[1] - before.y)
        truth.sailed += step
        truth.strayed += step * track[truth.steps, CROSS_TRACK]
    return truth.outcome, truth.steps, helm.progress.along, truth.strayed
