"""The node `dwa_planner`, with the service `plan_local`."""

from array import array
from pathlib import Path

import numpy as np
from priorplan_msgs.srv import PlanLocal
from pydantic import Field

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.ros.frames import require_frame
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings
from usv_dwa.dwa.state import Motion
from usv_dwa.planner import OtherShip, Planner
from usv_dwa.policy import load_policy
from usv_dwa.route import Route
from usv_dwa.settings import Method, PlannerSettings
from usv_dwa.vessel import load_vessel

SOURCE = "request"
MAX_POINTS = 1_000_000


class NodeSettings(Settings):
    """The node's parameters, beside the planner's own."""

    vessel: str = Field("patrol", description="patrol, otter, wamv or a YAML file.")
    method: Method = Field("learned", description="Where the weights come from.")
    model: Path | None = Field(None, description="What `train` made for the method; unset, the shipped one.")
    frame: str = Field("map", description="The frame of poses, routes, obstacles and vessels.")


class DwaPlanner(BaseNode):
    """Gives the next command along a route."""

    def __init__(self) -> None:
        super().__init__("dwa_planner")
        self._settings = settings = self.declare_settings(NodeSettings)
        parts = load_vessel(settings.vessel), load_policy(settings.method, settings.model)
        tuning = self.declare_settings(PlannerSettings)
        # A question on its own must not disturb a voyage that somebody else is sailing.
        self._voyage, self._single = Planner(*parts, tuning), Planner(*parts, tuning)
        self.serve(PlanLocal, "plan_local", self._plan_local)

    def warm_up(self) -> None:
        self._single.plan_once(Route.through([(0, 0), (100, 0)]), Motion(0.0, 0.0, 0.0))

    def _plan_local(self, request: PlanLocal.Request) -> PlanLocal.Response:
        require_frame(request.header.frame_id, self._settings.frame, "header")
        motion = Motion(request.x, request.y, request.yaw, request.surge, request.sway, request.yaw_rate)
        points = _pairs(request.obstacles, "obstacles")
        ships = [OtherShip(s.x, s.y, s.course, s.speed, s.length, s.beam) for s in request.vessels]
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
            command = planner.plan(motion, points, ships)
        else:
            raise InputError(
                f"expected SINGLE, BEGIN or CONTINUE (0 to 2), got {request.mode}", SOURCE, "mode"
            )
        success = command.status in ("under_way", "arrived")
        reply = PlanLocal.Response(success=success, reason=command.reason, status=command.status)
        reply.command.linear.x, reply.command.angular.z, reply.period = (
            command.speed,
            command.yaw_rate,
            planner.period,
        )
        reply.guide, reply.weights = array("d", planner.guide.tobytes()), array("d", planner.weights)
        return reply


def _pairs(values: "array[float]", place: str) -> Floats:
    if len(values) % 2 or len(values) > 2 * MAX_POINTS:
        raise InputError(
            f"expected up to {MAX_POINTS:,} pairs x, y, got {len(values):,} numbers", SOURCE, place
        )
    return np.array(values, np.float64).reshape(-1, 2)


def _route(request: PlanLocal.Request) -> Route:
    return Route.through(_pairs(request.route, "route"), request.route_speeds or np.inf, f"{SOURCE}: route")


def main() -> None:
    """Run the node."""
    run_node(DwaPlanner)
