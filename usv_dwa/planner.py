"""The planner, for Python callers: give it a route, then call `plan` once every period."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError, shown
from usv_dwa.dwa import state
from usv_dwa.dwa.cycle import plan_cycle
from usv_dwa.dwa.progress import VISIT_LENGTHS
from usv_dwa.dwa.records import new_record, new_records
from usv_dwa.dwa.state import Helm, Motion, Ship, Ships, Waypoints, Weights
from usv_dwa.policy import CYCLES_PER_DECISION, SCORING, Policy, bounded, load_policy
from usv_dwa.raster import Raster
from usv_dwa.route import MAX_COORDINATE, Route
from usv_dwa.scan import Scan
from usv_dwa.settings import PlannerSettings, ScanSettings
from usv_dwa.surroundings import Surroundings
from usv_dwa.vessel import Vessel, load_vessel

STATUSES = ("under_way", "no_safe_command", "arrived", "no_way", "no_progress")
RULES = ("obstacle", "ship", "range")
_NO_SHIPS = new_records(Ship, 0)
_NO_POINTS = np.empty((0, 2))
_SCANNING = ScanSettings()


class OtherShip(NamedTuple):
    """Another vessel, as AIS reports it."""

    x: float  # m
    y: float  # m
    course: float  # rad, anticlockwise from x
    speed: float  # m/s
    length: float  # m
    beam: float  # m


class Command(NamedTuple):
    """What to do for the next period. Send it whatever the status: if not under way, it stops the boat."""

    speed: float  # m/s ahead, over ground
    yaw_rate: float  # rad/s, anticlockwise
    status: str  # one of STATUSES
    reason: str  # empty while under way


class Planner:
    """Follows one route with one vessel, and remembers what it has seen. Use one planner per thread."""

    def __init__(
        self,
        vessel: Vessel | None = None,
        policy: Policy | None = None,
        settings: PlannerSettings | None = None,
    ) -> None:
        self.vessel, self.policy = vessel or load_vessel(), policy or load_policy()
        self._boat = self.vessel.as_boat()
        self._tuning = (settings or PlannerSettings()).as_tuning(self._boat)
        self._tuning.scoring = SCORING[self.policy.method]
        self.period = float(self._tuning.period)  # s between calls of `plan`
        self._speed_cap, self._surroundings = math.inf, Surroundings(self._boat, self._tuning)
        self._ship_ids: Sequence[int] = ()
        self.reset()

    def reset(self) -> None:
        """Forget the route, the obstacles seen and the commands in flight, but no chart or speed limit."""
        self.helm = new_record(
            Helm, boat=self._boat, tuning=self._tuning, table=self.policy.table, speed_cap=self._speed_cap
        )
        self.helm.evasion.checked_at = -math.inf
        self._table, self._observation = self.helm.table, self.helm.observation
        self._route: Route | None = None
        self._waived: Bools = np.zeros(0, bool)
        self._cycles, self._joining = 0, False
        self._goal_before: tuple[Floats, float] | None = None
        self.waypoints: Waypoints = ()
        self._surroundings.enter_charts_again()

    def restart(self) -> None:
        """Begin a new voyage in the same waters: as `reset`, but keep the obstacles and the current."""
        old = self.helm
        self.reset()
        self.helm.memory, self.helm.tuning, self.helm.drift = old.memory, old.tuning, old.drift
        self.resume()

    def resume(self) -> None:
        """Carry on after a pause in which `plan` was not called and the boat was told to stop."""
        helm = self.helm
        helm.sent[:], helm.drift.started, helm.retreat.until, helm.retreat.yaw_rate = 0.0, False, 0.0, 0.0

    def set_route(self, route: Route, waived: Bools | None = None) -> None:
        """Follow `route`, but for its `waived` (n,) waypoints.

        The same route again changes nothing. Another is joined where the boat is at the next `plan`, or
        from its start if the boat is nowhere near it.
        """
        old, progress = self._route, self.helm.progress
        waived = np.zeros(len(route.points), bool) if waived is None else waived
        if old is None or not (
            np.array_equal(old.points, route.points) and np.array_equal(self._waived, waived)
        ):
            if old is not None and not self._joining:
                self._goal_before = old.points[-1], self.waypoints[-1].along - progress.gained_along
            if old is not None and math.dist(old.points[0], route.points[0]) > self._boat.length:
                progress.along = 0.0  # it was measured from another start
            self.waypoints, self._joining = route.as_waypoints(self._boat, waived), True
        self._route, self._waived = route, waived.copy()
        self.set_speed_limit(self._speed_cap)

    def set_speed_limit(self, speed: float) -> None:
        """Keep to `speed` [m/s] on every leg, from now on. Infinity lifts the limit."""
        if not speed > 0:
            raise InputError(f"expected a speed limit above 0, got {speed}")
        self.helm.speed_cap = self._speed_cap = speed
        if self._route is not None:
            speeds = np.append(self._route.speeds, self._route.speeds[-1])
            np.asarray(self.waypoints)["speed"] = np.minimum(speeds, min(speed, self._boat.max_speed))

    def set_weights(self, weights: ArrayLike) -> None:
        """Score by these (9,) weights, or (3, 9) by the paper's states, until a network next decides."""
        self._table[:] = bounded(np.asarray(weights, dtype=float))

    def set_chart(self, raster: Raster, name: str = "map") -> None:
        """Keep clear of a grid's blocked cells, seen or not. It replaces the last grid of that `name`."""
        self._surroundings.set_chart(self.helm, raster, name)

    def see(self, scan: Scan, motion: Motion, settings: ScanSettings = _SCANNING) -> Floats:
        """Take in a scan made at `motion`, and return its (n, 2) points for `plan`.

        Remembered points that scans keep passing through are erased. A sensor that covers less than the
        settings say narrows the view and lowers the speed.
        """
        return self._surroundings.see(self.helm, scan, motion, settings)

    def forget_obstacles(self) -> None:
        """Erase every point but those of the present charts."""
        self._surroundings.forget(self.helm)

    def limit_sight(self, distance: float) -> None:
        """Go slowly enough for obstacles that become known only at this `distance` [m]."""
        self.helm.tuning.sensor_range = min(self._tuning.sensor_range, distance)

    def identify_ships(self, ids: Sequence[int]) -> None:
        """Name the `ships` of the calls to come, so that each keeps its role when their order changes.

        A ship with the id 0 is taken to be the one that had its place before.
        """
        roles, places = self.helm.evasion.roles, {name: place for place, name in enumerate(self._ship_ids)}
        before = [places.get(name) if name else place for place, name in enumerate(ids)]
        roles[: len(ids)] = [0 if place is None else roles[place] for place in before]
        roles[len(ids) :], self._ship_ids = 0, ids

    def join_route(self, motion: Motion) -> None:
        """Take up the route from where the boat is."""
        if self._route is None:
            raise InputError("there is no route; call set_route first")
        helm, progress, detour = self.helm, self.helm.progress, self.helm.detour
        leg, along = _joining_point(self._route, motion, self._boat, progress.along)
        progress.leg, progress.along, progress.gained_along = leg, along, along
        progress.corner, progress.last_corner = self.waypoints[leg].corner, leg
        detour.rejoin, detour.failures, detour.checked = 0.0, 0, False
        before, self._goal_before, self._joining = self._goal_before, None, False
        if before and math.dist(before[0], self._route.points[-1]) < 0.5 * helm.tuning.goal_tolerance:
            # A new way to the same goal, as a global planner sends every second, must not hide a stall.
            progress.gained_along = min(self.waypoints[-1].along - before[1], along)
        else:
            progress.arriving, progress.gained_at, progress.moved_at = False, helm.time, helm.time

    def plan(
        self, motion: Motion, points: ArrayLike = _NO_POINTS, ships: Sequence[OtherShip] = ()
    ) -> Command:
        """Return the command for a boat that now sees (n, 2) obstacle `points`, in the route's frame.

        Points that are not finite are skipped. Keep each ship at the same place in `ships` from call to call.
        """
        motion = check_motion(motion)
        cloud = np.require(points, float, ["C", "W"])
        if cloud.ndim != 2 or cloud.shape[1] != 2:
            if cloud.size:
                raise InputError(f"expected (n, 2) obstacle points, got the shape {cloud.shape}")
            cloud = _NO_POINTS
        if self._joining or self._route is None:
            self.join_route(motion)
        if self._surroundings.charts and self._surroundings.is_aground(self.helm, motion):
            self.resume()
            return Command(0.0, 0.0, "no_safe_command", "no safe command; the chart has land under the boat")
        deciding = self.policy.observes and self._cycles % CYCLES_PER_DECISION == 0
        self._cycles += 1
        others = _as_records(ships) if len(ships) else _NO_SHIPS
        status, speed, yaw_rate = plan_cycle(self.helm, self.waypoints, motion, cloud, others, deciding)
        if deciding:
            self.decide()
        return Command(speed, yaw_rate, STATUSES[status], self.reason() if status else "")

    def plan_once(
        self, route: Route, motion: Motion, points: ArrayLike = _NO_POINTS, ships: Sequence[OtherShip] = ()
    ) -> Command:
        """Forget everything, then answer this one question."""
        table = self.policy.table
        # The policy observes what a cycle has laid out, so its weights serve a second pass.
        for _ in range(1 + self.policy.observes):
            self.reset()
            self.set_route(route)
            self._table[:] = table
            command = self.plan(motion, points, ships)
            table = self._table.copy()
        return command

    def decide(self) -> None:
        """Let the policy choose the weights, from the last observation."""
        self._table[:] = self.policy.decide(self._observation)

    @property
    def weights(self) -> Weights:
        """The policy's present choice."""
        return Weights(*self._table[self.helm.situation].tolist())

    @property
    def guide(self) -> Floats:
        """The (n, 2) line [m] that the last cycle steered by."""
        guide = self.helm.guide
        return np.column_stack([guide.x[: guide.count], guide.y[: guide.count]])

    def reason(self) -> str:
        """Explain the last cycle's status."""
        helm = self.helm
        place = f"{helm.progress.along:.1f} m along the route, before waypoint {helm.progress.corner + 1}"
        counts = ", ".join(f"{rule} {count}" for rule, count in zip(RULES, helm.rejected, strict=True))
        rejections = f"of {helm.arcs.count} arcs, each rule rejected: {counts}"
        return {
            state.UNDER_WAY: "",
            state.NO_SAFE_COMMAND: f"no safe command; {rejections}",
            state.ARRIVED: "arrived",
            state.NO_WAY: f"no way through: obstacles close off the goal or the boat, {place}",
            state.NO_PROGRESS: f"no progress for {helm.time - helm.progress.gained_at:.0f} s, {place}",
        }[helm.status]


def check_motion(values: Sequence[float]) -> Motion:
    """Return a pose and a velocity that a boat can have, or refuse them."""
    motion = Motion(*map(float, values))
    placed = abs(motion.x) + abs(motion.y) + abs(motion.yaw) < 2 * MAX_COORDINATE
    if not (placed and sum(map(abs, motion[3:])) < 200):
        raise InputError(f"expected a finite pose and a velocity under 200 m/s, got {shown(tuple(motion))}")
    return motion


def check_ships(ships: Sequence[OtherShip]) -> None:
    """Refuse too many ships, or one that is not finite or has no size."""
    if len(ships) > state.MAX_SHIPS:
        raise InputError(f"{len(ships)} ships are more than the limit of {state.MAX_SHIPS}")
    for index, ship in enumerate(ships):
        if not (math.isfinite(sum(ship)) and ship.length > 0 and ship.beam > 0):
            raise InputError(
                f"expected finite values and a size above 0, got {ship}", place=f"ship {index + 1}"
            )


def _as_records(ships: Sequence[OtherShip]) -> Ships:
    check_ships(ships)
    x, y, yaw, speed, length, beam = np.array(ships, dtype=float).T
    vx, vy = speed * np.cos(yaw), speed * np.sin(yaw)
    return new_records(Ship, len(x), x=x, y=y, vx=vx, vy=vy, yaw=yaw, length=length, beam=beam)


def _joining_point(route: Route, motion: Motion, boat: state.Boat, was_along: float) -> tuple[int, float]:
    """Return the leg and the distance along the route at which a boat joins it."""
    legs, offsets = np.diff(route.points, axis=0), np.array(motion[:2]) - route.points[:-1]
    lengths = np.hypot(*legs.T)
    shares = np.clip(np.sum(offsets * legs, axis=1) / lengths**2, 0, 1)
    gaps = np.hypot(*(offsets - shares[:, None] * legs).T)
    along = route.along[:-1] + shares * lengths
    at_start = was_along == 0 and np.hypot(*offsets[0]) < VISIT_LENGTHS * boat.length
    if at_start or gaps.min() > 10 * boat.reach:
        return 0, 0.0
    # Where the route crosses itself, the boat's heading tells the legs apart; failing that, its old progress.
    against = 1 - legs @ [math.cos(motion.yaw), math.sin(motion.yaw)] / lengths
    misfit = gaps + boat.reach * against
    candidates = np.flatnonzero(misfit < misfit.min() + 0.25 * boat.length)
    leg = int(candidates[np.argmin(np.abs(along[candidates] - was_along))])
    return leg, float(along[leg])
