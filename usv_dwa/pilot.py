"""Steers a live boat: inputs come when they will, and a command is due every period."""

import math
from collections.abc import Sequence
from threading import RLock
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown
from priorplan_core.ros.geometry import transform_points
from usv_dwa.dwa.progress import VISIT_LENGTHS
from usv_dwa.dwa.state import Motion
from usv_dwa.planner import Command, OtherShip, Planner
from usv_dwa.raster import Raster
from usv_dwa.route import MAX_COORDINATE, SAME_POINT, Route
from usv_dwa.scan import Scan
from usv_dwa.settings import ScanSettings

ENDINGS = ("arrived", "no_way", "no_progress")
MAX_RECKONING = 0.5  # s by which a pose is carried forward or back


class Order(NamedTuple):
    """Where to go. Make one with `Order.through`."""

    route: Route | None  # None for one point
    goal: Floats  # (2,) m
    join: bool  # whether the boat takes the route up where it is nearest, or goes to its start

    @classmethod
    def through(cls, points: ArrayLike, source: str) -> "Order":
        """Check (n, 2) points, to be joined where they are nearest. A single point is a goal."""
        xy = np.array(points, dtype=float)
        if len(xy) == 0:
            raise InputError("has no poses", source)
        if not np.all(np.abs(xy - xy[0]) <= SAME_POINT):
            return cls(Route.through(xy, source=source), xy[-1], True)
        if not np.all(np.abs(xy) < MAX_COORDINATE):
            raise InputError(f"expected coordinates within {MAX_COORDINATE:g} m, got {shown(xy[0])}", source)
        return cls(None, xy[0], False)

    def moved(self, pose: Floats) -> "Order":
        """Return it in another frame, given the pose (4, 4) of its own frame there."""
        route = self.route and Route.through(transform_points(pose, self.route.points))
        return Order(route, transform_points(pose, self.goal), self.join)

    def route_from(self, boat: Motion, length: float) -> Route:
        """Return the route for a boat of this `length` [m], with a first leg from the boat if need be."""
        route, here = self.route, np.array(boat[:2])
        if route is None:
            return Route.through([here if math.dist(here, self.goal) > 1e-3 else here - 1e-2, self.goal])
        if self.join or math.dist(here, route.points[0]) < VISIT_LENGTHS * length:
            return route
        return Route(np.vstack([here, route.points]), np.r_[route.speeds[0], route.speeds])


class Pilot:
    """A planner, its order, and the latest of each input. Only `follow` may come from another thread."""

    def __init__(self, planner: Planner, scanning: ScanSettings) -> None:
        self.planner, self.scanning = planner, scanning
        self.order: Order | None = None
        self.route: Route | None = None  # the last one begun
        self.status, self.reason = "idle", ""
        self._taken: Order | None = None
        self._map: Raster | None = None
        self._route_is_checked = False  # against the map
        self._lock = RLock()
        self.forget()

    def forget(self) -> None:
        """Drop all that was measured, as when time jumps back. An order is taken up afresh."""
        self.planner.reset()
        self.motion: Motion | None = None
        self.located_at, self._taken = 0.0, None
        self._points: Floats = np.empty((0, 2))
        self._ships: Sequence[OtherShip] = ()
        self._ships_at = 0.0

    def locate(self, motion: Motion, time: float) -> None:
        """Note where the boat was at `time` [s]."""
        self.motion, self.located_at = motion, time

    def motion_at(self, time: float) -> Motion:
        """Return the last motion, carried on to `time` [s]."""
        if self.motion is None:
            raise InputError("there is no odometry yet")
        x, y, yaw, surge, sway, yaw_rate = self.motion
        lapse = min(max(time - self.located_at, -MAX_RECKONING), MAX_RECKONING)
        cos, sin = math.cos(yaw + yaw_rate * lapse / 2), math.sin(yaw + yaw_rate * lapse / 2)
        x, y = x + lapse * (surge * cos - sway * sin), y + lapse * (surge * sin + sway * cos)
        return Motion(x, y, yaw + yaw_rate * lapse, surge, sway, yaw_rate)

    def see(self, scan: Scan) -> None:
        """Take in a scan, under way or not."""
        self._points = self.planner.see(scan, self.motion_at(scan.time), self.scanning)

    def ignore_last_scan(self) -> None:
        """Stop taking the last scan as what is in view, since it is stale."""
        self._points = self._points[:0]

    def set_map(self, raster: Raster) -> None:
        """Take in the chart of fixed land. Waypoints on it are passed by."""
        self._map, self._route_is_checked = raster, False
        self.planner.set_chart(raster, "map")

    def track(self, ships: Sequence[OtherShip], ids: Sequence[int], time: float) -> None:
        """Note the other ships at `time` [s]. `ids` are as in `Planner.identify_ships`."""
        self.planner.identify_ships(ids)
        self._ships, self._ships_at = ships, time

    def ships_at(self, time: float) -> list[OtherShip]:
        """Return the other ships, carried on to `time` [s]."""
        lapse = time - self._ships_at
        return [
            s._replace(
                x=s.x + lapse * s.speed * math.cos(s.course), y=s.y + lapse * s.speed * math.sin(s.course)
            )
            for s in self._ships
        ]

    def follow(self, order: Order) -> None:
        """Replace the order. A boat under way carries on without a stop."""
        with self._lock:
            if self.order is None:
                self.status, self.reason = "waiting", ""
            self.order = order

    def end(self, status: str, reason: str) -> None:
        """Drop the order."""
        with self._lock:
            self.order, self._taken, self.status, self.reason = None, None, status, reason

    def pause(self, reason: str) -> None:
        """Note that the boat has been told to stop, though it may keep its order."""
        with self._lock:
            self.planner.resume()
            if self.order is not None:
                self.status, self.reason = "waiting", reason

    @property
    def distance_to_goal(self) -> float:
        """How much [m] of the route lies ahead."""
        waypoints = self.planner.waypoints
        if self.order is not None and self._taken is None:  # not begun
            route, here = self.order.route, (self.motion or self.order.goal)[:2]
            return float(route.along[-1]) if route else math.dist(here, self.order.goal)
        return float(waypoints[-1].along - self.planner.helm.progress.along) if len(waypoints) else 0.0

    def steer(self, time: float) -> Command:
        """Return the command for the period from `time` [s]. At the voyage's end the order is dropped."""
        with self._lock:
            motion, boat = self.motion_at(time), self.planner.vessel
            if self.order is not None and self.order is not self._taken:
                self._take(self.order, motion)
            if self.order and self.route and not self._route_is_checked:
                self._lay(self.route)
            if self.order is None:
                return Command(0.0, 0.0, self.status, self.reason)
            command = self.planner.plan(motion, self._points, self.ships_at(time))
            if command.status not in ENDINGS:
                self.status, self.reason = command.status, command.reason
            elif abs(motion.surge) < 0.2 * boat.max_speed:  # until then it brakes along a checked curve
                self.end(command.status, command.reason)
                return command._replace(speed=0.0, yaw_rate=0.0)
            return command

    def _take(self, order: Order, motion: Motion) -> None:
        if self._taken is None or not order.join:
            self.planner.restart()
        self._taken, self.route = order, order.route_from(motion, self.planner.vessel.length)
        self._route_is_checked = False

    def _lay(self, route: Route) -> None:
        on_land, self._route_is_checked = self._map.covers(route.points) if self._map else None, True
        if on_land is not None and on_land[-1]:
            x, y = route.points[-1]
            self.end("no_way", f"no way through: the map has land at the goal ({x:.2f}, {y:.2f})")
        else:
            self.planner.set_route(route, on_land)
