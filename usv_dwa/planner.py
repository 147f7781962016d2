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
from usv_dwa.policy import CYCLES_PER_DECISION, SCORING, Policy, load_policy
from usv_dwa.route import MAX_COORDINATE, Route
from usv_dwa.settings import PlannerSettings
from usv_dwa.vessel import Vessel, load_vessel

STATUSES = ("under_way", "no_safe_command", "arrived", "no_way", "no_progress")
RULES = ("obstacle", "ship", "range")
_NO_SHIPS = new_records(Ship, 0)
_NO_POINTS = np.empty((0, 2))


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
        self.reset()

    def reset(self) -> None:
        """Forget the route, the obstacles and the commands in flight."""
        self.helm = new_record(Helm, boat=self._boat, tuning=self._tuning, table=self.policy.table)
        self.helm.evasion.checked_at = -math.inf
        self._table, self._observation = self.helm.table, self.helm.observation
        self._route: Route | None = None
        self._cycles, self._joining = 0, False
        self.waypoints: Waypoints = ()

    def set_route(self, route: Route, waived: Bools | None = None) -> None:
        """Follow `route`, but for its `waived` (n,) waypoints.

        The same route again changes nothing. Another is joined where the boat is at the next `plan`, or
        from its start if the boat is nowhere near it.
        """
        old, self._route = self._route, route
        self.waypoints = route.as_waypoints(self._boat, waived)
        self._joining = self._joining or old is None or not np.array_equal(old.points, route.points)

    def join_route(self, motion: Motion) -> None:
        """Take up the route from where the boat is."""
        if self._route is None:
            raise InputError("there is no route; call set_route first")
        progress, detour = self.helm.progress, self.helm.detour
        leg, along = _joining_point(self._route, motion, self._boat, progress.along)
        progress.leg, progress.along, progress.gained_along = leg, along, along
        progress.corner, progress.last_corner = self.waypoints[leg].corner, leg
        progress.arriving, progress.gained_at = False, self.helm.time
        progress.moved_at = self.helm.time
        detour.rejoin, detour.failures, detour.checked = 0.0, 0, False
        self._joining = False

    def plan(
        self, motion: Motion, points: ArrayLike = _NO_POINTS, ships: Sequence[OtherShip] = ()
    ) -> Command:
        """Return the command for a boat that now sees (n, 2) obstacle `points`, in the route's frame.

        Points that are not finite are skipped. Keep each ship at the same place in `ships` from call to call.
        """
        motion = Motion(*map(float, motion))
        if not (
            abs(motion.x) + abs(motion.y) + abs(motion.yaw) < 2 * MAX_COORDINATE
            and sum(map(abs, motion[3:])) < 200
        ):
            raise InputError(
                f"expected a finite pose and a velocity under 200 m/s, got {shown(tuple(motion))}"
            )
        cloud = np.require(points, float, ["C", "W"])
        if cloud.ndim != 2 or cloud.shape[1] != 2:
            if cloud.size:
                raise InputError(f"expected (n, 2) obstacle points, got the shape {cloud.shape}")
            cloud = _NO_POINTS
        if self._joining or self._route is None:
            self.join_route(motion)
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


def _as_records(ships: Sequence[OtherShip]) -> Ships:
    if len(ships) > state.MAX_SHIPS:
        raise InputError(f"{len(ships)} ships are more than the limit of {state.MAX_SHIPS}")
    for index, ship in enumerate(ships):
        if not (math.isfinite(sum(ship)) and ship.length > 0 and ship.beam > 0):
            raise InputError(
                f"expected finite values and a size above 0, got {ship}", place=f"ship {index + 1}"
            )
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
