"""The service `plan_local`: one planning cycle for a caller that does its own sensing and steering."""

from array import array

import numpy as np
from priorplan_msgs.srv import PlanLocal

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.ros.frames import require_frame
from priorplan_core.ros.messages import doubles
from usv_dwa.dwa.state import Motion
from usv_dwa.formats.messages import read_vessels
from usv_dwa.planner import Planner
from usv_dwa.policy import Policy
from usv_dwa.route import Route
from usv_dwa.settings import PlannerSettings
from usv_dwa.vessel import Vessel

SOURCE = "request"
MAX_POINTS = 1_000_000


class LocalPlans:
    """Its planners are its own, so no request disturbs the boat that the node steers."""

    def __init__(self, vessel: Vessel, policy: Policy, settings: PlannerSettings, frame: str) -> None:
        # A question on its own must not disturb a voyage that somebody else is sailing, either.
        self._voyage, self._single = Planner(vessel, policy, settings), Planner(vessel, policy, settings)
        self._frame = frame

    def warm_up(self) -> None:
        """Load the kernels."""
        self._single.forget_obstacles()
        self._single.plan_once(Route.through([(0, 0), (100, 0)]), Motion(0.0, 0.0, 0.0))

    def answer(self, request: PlanLocal.Request) -> PlanLocal.Response:
        """Return the next command."""
        require_frame(request.header.frame_id, self._frame, "header")
        motion = Motion(request.x, request.y, request.yaw, request.surge, request.sway, request.yaw_rate)
        points = _pairs(request.obstacles, "obstacles")
        ships = read_vessels(request.vessels, np.eye(4)) if request.vessels else ()
        if request.mode == request.SINGLE:
            planner = self._single
            command = planner.plan_once(_route(request), motion, points, ships)
        elif request.mode in (request.BEGIN, request.CONTINUE):
            planner, begins = self._voyage, request.mode == request.BEGIN
            route = _route(request) if request.route or begins else None
            if begins:
                planner.reset()
            if route:
                planner.set_route(route)
            planner.identify_ships([vessel.id for vessel in request.vessels])
            command = planner.plan(motion, points, ships)
        else:
            raise InputError(
                f"expected SINGLE, BEGIN or CONTINUE (0 to 2), got {request.mode}", SOURCE, "mode"
            )
        success = command.status in ("under_way", "arrived")
        reply = PlanLocal.Response(success=success, reason=command.reason, status=command.status)
        reply.command.linear.x, reply.command.angular.z = command.speed, command.yaw_rate
        reply.period, reply.guide, reply.weights = (
            planner.period,
            doubles(planner.guide),
            doubles(planner.weights),
        )
        return reply


def _pairs(values: "array[float]", place: str) -> Floats:
    if len(values) % 2 or len(values) > 2 * MAX_POINTS:
        raise InputError(
            f"expected up to {MAX_POINTS:,} pairs x, y, got {len(values):,} numbers", SOURCE, place
        )
    return np.array(values, np.float64).reshape(-1, 2)


def _route(request: PlanLocal.Request) -> Route:
    return Route.through(_pairs(request.route, "route"), request.route_speeds or np.inf, f"{SOURCE}: route")
