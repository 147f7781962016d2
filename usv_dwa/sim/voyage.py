"""A whole run in the simulator, from the first waypoint to the last."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorplan_core.arrays import Floats, Floats32
from priorplan_core.errors import InputError
from usv_dwa.dwa import state
from usv_dwa.dwa.records import new_record, new_records
from usv_dwa.dwa.state import Motion, Ship, Ships
from usv_dwa.planner import Planner
from usv_dwa.policy import CYCLES_PER_DECISION, Policy
from usv_dwa.settings import RunSettings
from usv_dwa.sim import stepping
from usv_dwa.sim.sensing import Scene, new_scene
from usv_dwa.sim.stepping import COLUMNS, ShipLeg, Truth, sail_cycles
from usv_dwa.sim.world import Scenario, ShipTrack
from usv_dwa.vessel import Vessel

MAX_STEPS = 6_000_000
PAPER_MAP_RADIUS = 500.0  # m, the divisor of the paper's path inconsistency
_CYCLES_PER_CALL = 500  # when no policy needs a turn


@dataclass(frozen=True, eq=False)
class Run:
    """How a voyage went."""

    success: bool
    reason: str
    collided: bool
    mean_cross_track: float  # m, averaged over the distance sailed
    min_clearance: float  # m from the footprint to land or a ship; at most the sensor's range
    min_ship_distance: float  # m between centres; infinite without ships
    distance: float  # m sailed
    along: float  # m of the route behind the boat
    log: Floats  # (n, 9) at every control step; see `stepping.COLUMNS`
    decisions: Floats  # (m, 3, 9) the weight tables, one for each `CYCLES_PER_DECISION` steps or one in all

    @property
    def track(self) -> Floats:
        """(n, 6) t [s], x, y [m], yaw [rad], speed [m/s] and yaw rate [rad/s] at every control step."""
        return self.log[:, :6]

    @property
    def time(self) -> float:
        """The duration, s."""
        return float(self.log[-1, 0])

    @property
    def weights(self) -> Floats:
        """The policy's (n, 9) weights at every control step."""
        decision = np.minimum(np.arange(len(self.log)) // CYCLES_PER_DECISION, len(self.decisions) - 1)
        weights: Floats = self.decisions[decision, self.log[:, stepping.SITUATION].astype(int)]
        return weights

    def summary(self) -> dict[str, Any]:
        """Return the figures under their JSON names."""
        return {
            "success": self.success,
            "reason": self.reason,
            "collided": self.collided,
            "time_s": self.time,
            "distance_m": self.distance,
            "mean_cross_track_m": self.mean_cross_track,
            "path_inconsistency": self.mean_cross_track / PAPER_MAP_RADIUS,
            "min_clearance_m": self.min_clearance,
            "min_ship_distance_m": self.min_ship_distance if self.min_ship_distance < math.inf else None,
        }


def set_out(
    scenario: Scenario, settings: RunSettings, sensor_range: float
) -> tuple[Truth, Scene, Sequence[ShipLeg], Ships]:
    """Return a scenario as the kernels read it, with the boat at rest on the first waypoint."""
    (x, y), (east, north) = scenario.route.points[0], np.diff(scenario.route.points[:2], axis=0)[0]
    truth = new_record(
        Truth,
        motion=Motion(x, y, math.atan2(north, east)),
        flow=(*np.add(scenario.current, settings.current), *settings.wind),
        least_clearance=sensor_range,
        least_ship_distance=math.inf,
    )
    scene = new_scene(scenario.land.edges, scenario.land.circles, settings.rays, settings.field_of_view)
    lengths, beams = [ship.length for ship in scenario.ships], [ship.beam for ship in scenario.ships]
    return (
        truth,
        scene,
        _ship_legs(scenario.ships),
        new_records(Ship, len(lengths), length=lengths, beam=beams),
    )


class Voyage:
    """A boat at rest on a scenario's first waypoint, facing the second, sailed a few cycles at a time."""

    def __init__(self, scenario: Scenario, planner: Planner, settings: RunSettings) -> None:
        self._scenario, self.planner = scenario, planner
        route = scenario.route
        on_land = scenario.land.covers(route.points)
        planner.reset()
        sensor_range = planner.helm.tuning.sensor_range
        self.truth, self.scene, self._legs, self._ships = set_out(scenario, settings, sensor_range)
        if on_land[0]:
            self.truth.least_clearance = 0.0
        planner.set_route(route, waived=on_land)
        planner.join_route(Motion(*self.truth.motion))
        self.step_limit = _step_limit(scenario, planner)
        self._goal_on_land = bool(on_land[-1])
        self._log = np.empty((2048, len(COLUMNS)))
        self.steps, self.along, self.strayed, self.over = 0, 0.0, 0.0, False

    def sail(self, cycles: int, observing: bool = False) -> None:
        """Run some cycles; with `observing`, the last one leaves the planner an observation."""
        if self.steps + cycles >= len(self._log):
            self._log = np.concatenate([self._log, np.empty((len(self._log) + cycles, len(COLUMNS)))])
        helm, route = self.planner.helm, self.planner.waypoints
        cycles = 0 if self._goal_on_land else cycles
        outcome, self.steps, self.along, self.strayed = sail_cycles(
            self.truth, helm, route, self.scene, self._legs, self._ships, self._log, cycles, observing
        )
        self.over = outcome != stepping.SAILING or self.steps >= self.step_limit or self._goal_on_land

    def result(self, decisions: Sequence[Floats32] = ()) -> Run:
        """Return how it has gone."""
        truth = self.truth
        return Run(
            success=bool(truth.outcome == stepping.ENDED and self.planner.helm.status == state.ARRIVED),
            reason=self._reason(),
            collided=truth.outcome in (stepping.HIT_LAND, stepping.HIT_SHIP),
            mean_cross_track=float(truth.strayed / truth.sailed) if truth.sailed else 0.0,
            min_clearance=float(truth.least_clearance),
            min_ship_distance=float(truth.least_ship_distance),
            distance=float(truth.sailed),
            along=self.along,
            log=self._log[: self.steps + 1],
            decisions=np.array(decisions),
        )

    def _lie_of_land(self, waypoint: int) -> str:
        land, point = self._scenario.land, self._scenario.route.points[waypoint]
        where = "inside" if land.covers(point[None])[0] else "from"
        return (
            f"({point[0]:.2f}, {point[1]:.2f}) is {land.distance_to_shore(point):.2f} m {where} an obstacle"
        )

    def _reason(self) -> str:
        outcome, (x, y) = self.truth.outcome, self.truth.motion[:2]
        if outcome == stepping.HIT_LAND and self.steps == 0:
            return f"the boat touches an obstacle at the start: its centre {self._lie_of_land(0)}"
        if outcome in (stepping.HIT_LAND, stepping.HIT_SHIP):
            what = "an obstacle" if outcome == stepping.HIT_LAND else "another ship"
            return f"the boat collided with {what} at x = {x:.2f} m, y = {y:.2f} m"
        if self._goal_on_land:
            return f"no way through: the goal {self._lie_of_land(-1)}"
        if outcome == stepping.ENDED:
            return self.planner.reason()
        return (
            f"out of time after {self.steps * self.planner.period:.0f} s, {self.along:.1f} m along the route"
        )


def simulate(
    scenario: Scenario,
    vessel: Vessel | None = None,
    policy: Policy | None = None,
    settings: RunSettings | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Run:
    """Sail a scenario. `on_progress` is told now and then how many metres of the route lie behind."""
    settings = settings or RunSettings()
    planner = Planner(vessel, policy, settings)
    voyage, observes = Voyage(scenario, planner, settings), planner.policy.observes
    table = planner.helm.table
    decisions = [table.astype(np.float32)]
    while not voyage.over:
        voyage.sail(CYCLES_PER_DECISION if observes else _CYCLES_PER_CALL, observes)
        if observes:
            planner.decide()
            decisions.append(table.astype(np.float32))
        if on_progress and voyage.steps % _CYCLES_PER_CALL == 0:
            on_progress(voyage.along)
    return voyage.result(decisions)


def _step_limit(scenario: Scenario, planner: Planner) -> int:
    """Allow five times the route's time, and enough on top to go round a large island or wait for ships."""
    boat, route = planner.helm.boat, scenario.route
    duration = route.duration(boat.max_speed)
    steps = duration / planner.period
    if steps > 0.9 * MAX_STEPS:
        raise InputError(
            f"the route is {route.along[-1] / 1000:,.0f} km long and takes {steps:,.0f} control steps; "
            f"the limit is {0.9 * MAX_STEPS:,.0f}. Split it, or set a longer `period` with --config"
        )
    detours = 1000 * boat.reach * duration / route.along[-1]
    turns = len(route.points) * math.pi / boat.max_yaw_rate
    waiting = 4 * planner.helm.tuning.give_way_time * bool(scenario.ships)
    return int(min((5 * duration + detours + turns + waiting) / planner.period, MAX_STEPS))


def _ship_legs(ships: Sequence[ShipTrack]) -> Sequence[ShipLeg]:
    rows = [np.empty((0, 7))]
    for index, ship in enumerate(ships):
        (starts, velocities), steps = ship.legs(), np.diff(ship.points, axis=0)
        yaw = np.arctan2(steps[:, 1], steps[:, 0])
        rows.append(np.column_stack([np.full(len(starts), index), starts, ship.points[:-1], velocities, yaw]))
    table = np.concatenate(rows)
    return new_records(ShipLeg, len(table), **dict(zip(ShipLeg.__annotations__, table.T, strict=True)))
