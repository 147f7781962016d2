"""One planning cycle, from a pose and obstacle points to a checked command."""

import math

from priorplan_core.arrays import Floats
from priorplan_core.kernel import kernel, subkernel
from usv_dwa.dwa import state
from usv_dwa.dwa.arcs import arc_duration, clearance_range, score_arcs
from usv_dwa.dwa.blind_spots import fence_blind_travel, mark_blind_spots
from usv_dwa.dwa.colregs import keep_lookout
from usv_dwa.dwa.detours import keep_clear
from usv_dwa.dwa.dynamics import Flow, reachable, sail
from usv_dwa.dwa.geometry import clamp, line_length, norm
from usv_dwa.dwa.guide import lay_guide, turning_speed
from usv_dwa.dwa.memory import recall, remember
from usv_dwa.dwa.observation import observe, paper_state
from usv_dwa.dwa.progress import advance, speed_limit
from usv_dwa.dwa.state import Helm, Motion, Ships, Waypoints, Weights
from usv_dwa.dwa.stopping import choose_safe_arc, look_around, stop

DRIFT_TIME_CONSTANT = 1.0  # s
PATIENCE_REACHES = 25.0  # the boat gives up after the time for this distance without getting on
FAILED_SEARCHES = 3  # in a row, before it says that there is no way
# An evasive course is held with these, whatever the policy says.
EVASIVE = Weights(1.0, 1.0, 2.0, 1.0, 0.2, 0.7, 0.5, 1.0, 1.0)
# A boat that has stalled keeps close to its guide until it is under way again.
CAREFUL = Weights(1.0, 0.1, 0.5, 3.0, 0.25, 0.5, 0.15, 0.3, 0.5)


@kernel
def plan_cycle(
    helm: Helm, route: Waypoints, measured: Motion, points: Floats, ships: Ships, observing: bool
) -> tuple[int, float, float]:
    """Return the status, speed [m/s] and yaw rate [rad/s] for the next period.

    `points` (n, 2) are the obstacles in view, in the world. With `observing`, also fill `helm.observation`.
    """
    remember(helm, measured, points, False)
    fence_blind_travel(helm, measured)
    mark_blind_spots(helm, measured, points)
    helm.situation = paper_state(measured, points)
    _estimate_drift(helm, measured)
    now = _after_latency(helm, measured)
    advance(helm, route, now)
    helm.speed_limit = speed_limit(helm, route, now)
    keep_lookout(helm, route, now, ships)
    weights = _weights(helm, now, route[helm.progress.leg].speed)
    if helm.evasion.active:
        helm.speed_limit = min(helm.speed_limit, helm.evasion.speed)
        helm.detour.path.count = 0
    elif helm.tuning.scoring == state.GUIDED:
        keep_clear(helm, route, now, weights)
    lay_guide(helm, route, now)
    if helm.tuning.scoring == state.GUIDED:
        helm.speed_limit = min(helm.speed_limit, turning_speed(helm, now))
    helm.status = _standing(helm, route, now)
    _steer(helm, route, now, ships, weights)
    _send(helm, measured, now)
    if observing:
        observe(helm, route, now)
    return helm.status, helm.speed, helm.yaw_rate


@subkernel
def _steer(helm: Helm, route: Waypoints, now: Motion, ships: Ships, weights: Weights) -> None:
    floor = look_around(helm, ships, now)
    for rule in range(len(helm.rejected)):
        helm.rejected[rule] = 0
    backing = helm.time < helm.progress.backing_until
    if helm.status == state.UNDER_WAY and not (backing or helm.progress.arriving):
        sailed = (max(norm(now.surge, now.sway), helm.speed_limit)) * arc_duration(helm, weights)
        recall(
            helm.memory, now, 1.2 * sailed + clearance_range(helm, weights) + helm.boat.beam, False, helm.near
        )
        score_arcs(helm, now, route[helm.progress.corner], weights)
        if choose_safe_arc(helm, ships, now, floor):
            return
        helm.status = state.NO_SAFE_COMMAND
    stop(helm, ships, now, floor, backing)


@subkernel
def _weights(helm: Helm, now: Motion, cruise: float) -> Weights:
    """Return the policy's weights, unless the boat is evading a ship or has stalled."""
    progress, boat = helm.progress, helm.boat
    if helm.cycles == 0 or norm(now.x - progress.moved_x, now.y - progress.moved_y) > boat.length:
        progress.moved_at, progress.moved_x, progress.moved_y = helm.time, now.x, now.y
    if helm.evasion.active:
        progress.moved_at = helm.time
        return EVASIVE
    pace = max(helm.speed_limit, min(0.05 * boat.max_speed, cruise))
    half_turn = math.pi / boat.max_yaw_rate + boat.length / pace
    stalled = (helm.time - progress.moved_at) / half_turn
    if helm.tuning.scoring == state.GUIDED and stalled > 0.7:
        if stalled > 1.4 and helm.time > progress.backing_until + 0.7 * half_turn:
            progress.backing_until = helm.time + 0.3 * half_turn * (1 + progress.backings % 3)
            progress.backings += 1
        return CAREFUL
    row = helm.table[helm.situation]
    return Weights(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8])


@subkernel
def _standing(helm: Helm, route: Waypoints, now: Motion) -> int:
    """Tell whether the boat is under way, has arrived, or should give up."""
    progress, boat = helm.progress, helm.boat
    if progress.arriving:
        return state.ARRIVED if abs(now.surge) < 0.02 * boat.max_speed else state.UNDER_WAY
    if helm.detour.failures >= FAILED_SEARCHES:
        return state.NO_WAY
    exploring = helm.tuning.scoring == state.GUIDED and helm.memory.added > progress.gained_points + 50
    if progress.along > progress.gained_along + boat.length or exploring or helm.evasion.active:
        progress.gained_at, progress.gained_along = helm.time, progress.along
        progress.gained_points = helm.memory.added
    speed, waited = route[progress.leg].speed, helm.time - progress.gained_at
    if waited * speed > PATIENCE_REACHES * boat.reach and waited * boat.max_yaw_rate > 6 * math.pi:
        corner = route[progress.corner]
        way_back = norm(corner.x - now.x, corner.y - now.y) if progress.along == 0 else 0.0
        if waited * speed > 8 * line_length(helm.detour.path) + 2 * way_back:
            return state.NO_PROGRESS
    return state.UNDER_WAY


@subkernel
def _estimate_drift(helm: Helm, measured: Motion) -> None:
    """Put down to drift whatever sideways motion the hull's model does not explain."""
    drift = helm.drift
    if not drift.started:
        drift.started, drift.expected_sway = True, measured.sway if helm.boat.has_hull else 0.0
    correction = (measured.sway - drift.expected_sway) * min(helm.tuning.period / DRIFT_TIME_CONSTANT, 1.0)
    drift.x -= correction * math.sin(measured.yaw)
    drift.y += correction * math.cos(measured.yaw)
    drift.expected_sway += correction


@subkernel
def _after_latency(helm: Helm, now: Motion) -> Motion:
    """Return the motion at the moment when this cycle's command will take effect."""
    period, flow = helm.tuning.period, Flow(helm.drift.x, helm.drift.y, 0.0, 0.0)
    for age in range(math.ceil(helm.boat.latency / period) - 1, -1, -1):
        duration = min(period, helm.boat.latency - age * period)
        now = sail(helm.boat, now, helm.sent[age, 0], helm.sent[age, 1], flow, duration)
    return now


@subkernel
def _send(helm: Helm, measured: Motion, now: Motion) -> None:
    """Finish the command, note it as in flight, and predict the next cycle's sway."""
    period, drift = helm.tuning.period, helm.drift
    if not helm.boat.has_hull:
        # A real boat lags. Ramped from its measured velocity, it would brake far more gently than checked.
        surge = clamp(helm.speed, min(now.surge, helm.sent[0, 0]), max(now.surge, helm.sent[0, 0]))
        turn = clamp(helm.yaw_rate, min(now.yaw_rate, helm.sent[0, 1]), max(now.yaw_rate, helm.sent[0, 1]))
        base = Motion(0.0, 0.0, 0.0, surge, 0.0, turn) if helm.cycles > 0 else now
        helm.speed, helm.yaw_rate = reachable(helm.boat, base, helm.speed, helm.yaw_rate, period)
    in_flight = int(helm.boat.latency / period)
    for age in range(in_flight + 1, 0, -1):
        helm.sent[age, 0], helm.sent[age, 1] = helm.sent[age - 1, 0], helm.sent[age - 1, 1]
    helm.sent[0, 0], helm.sent[0, 1] = helm.speed, helm.yaw_rate
    modelled = Motion(0.0, 0.0, measured.yaw, measured.surge, drift.expected_sway, measured.yaw_rate)
    speed, yaw_rate = helm.sent[in_flight, 0], helm.sent[in_flight, 1]
    drift.expected_sway = sail(
        helm.boat, modelled, speed, yaw_rate, Flow(drift.x, drift.y, 0.0, 0.0), period
    ).sway
    helm.cycles += 1
    helm.time = helm.cycles * period
