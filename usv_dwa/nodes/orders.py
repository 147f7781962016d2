"""The ways of telling the boat where to go, other than Nav2's action."""

from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from priorplan_msgs.srv import LoadRoute
from pydantic import Field
from rclpy.node import Node
from std_srvs.srv import Trigger

from priorplan_core.errors import InputError
from priorplan_core.ros import qos
from priorplan_core.ros.node import BaseNode
from priorplan_core.ros.transforms import Frames
from priorplan_core.settings import Settings
from usv_dwa.formats.datum import Datum
from usv_dwa.formats.messages import read_serialised_path
from usv_dwa.formats.places import LocalFrame
from usv_dwa.formats.scenarios import load_route
from usv_dwa.nodes.sensors import Sensors
from usv_dwa.nodes.settings import BoatSettings
from usv_dwa.pilot import Order, Pilot
from usv_dwa.route import Route

FIX_POLL_PERIOD = 0.2  # s


class DatumSettings(Settings):
    """Where the frame lies on the globe."""

    datum: tuple[float, ...] | None = Field(
        None, description="Latitude, longitude [deg] and optionally yaw [rad] of the frame; unset, use `fix`."
    )


class Orders:
    """The topics `route` and `goal_pose`, the services `load_route` and `cancel_route`, and `route_file`."""

    def __init__(
        self, node: BaseNode, pilot: Pilot, frames: Frames, sensors: Sensors, boat: BoatSettings
    ) -> None:
        self._node, self._pilot, self._frames, self._sensors, self._boat = node, pilot, frames, sensors, boat
        datum = node.declare_settings(DatumSettings).datum
        self._datum = Datum.parse(datum) if datum else None
        self._from_file: tuple[Route, LocalFrame | None] | None = None

    def open(self, background: Node) -> None:
        """Begin to take orders. Files are read on the `background` node's thread, as that can take long."""
        node = self._node
        node.subscribe(Path, "route", self._on_route, qos.LATCHED, raw=True, goal=True)
        node.subscribe(PoseStamped, "goal_pose", self._on_goal, qos.COMMAND, goal=True)
        node.serve(LoadRoute, "load_route", self._load_route, background)
        node.serve(Trigger, "cancel_route", self._cancel_route)
        if self._boat.route_file:
            self._from_file = load_route(self._boat.route_file)
            node.every(FIX_POLL_PERIOD, self._start_route_file, steady=True, name="route_file")

    def _follow(self, order: Order) -> None:
        self._from_file = None
        self._pilot.follow(order)

    def _cancel(self) -> None:
        self._from_file = None
        if self._pilot.order is not None:
            self._pilot.end("cancelled", "the route was cancelled")

    def _on_route(self, data: bytes) -> None:
        path = read_serialised_path(data)
        if not len(path.points):
            self._cancel()
            return
        self._node.require_new_goal(path.stamp)
        pose = self._frames.lookup(self._boat.frame, path.frame)
        self._follow(Order.through(path.points, "").moved(pose))

    def _on_goal(self, message: PoseStamped) -> None:
        pose, place = self._frames.lookup(self._boat.frame, message.header.frame_id), message.pose.position
        self._follow(Order.through([(place.x, place.y)], "").moved(pose))

    def _cancel_route(self, _request: Trigger.Request) -> Trigger.Response:
        had_route = self._pilot.order is not None
        self._cancel()
        return Trigger.Response(success=True, message="cancelled" if had_route else "there was no route")

    def _load_route(self, request: LoadRoute.Request) -> LoadRoute.Response:
        route = self._placed(*load_route(request.file), request.datum)
        self._follow(Order(route, route.points[-1], request.join))
        return LoadRoute.Response(success=True, waypoints=len(route.points), length=float(route.along[-1]))

    def _start_route_file(self) -> None:
        if self._from_file is not None:
            route = self._placed(*self._from_file, ())
            self._follow(Order(route, route.points[-1], False))

    def _placed(self, route: Route, frame: LocalFrame | None, given: Sequence[float]) -> Route:
        if frame is None:
            return route
        datum = Datum.parse(given) if len(given) else self._datum or self._sensors.datum
        if datum is None:
            raise InputError("the route is geographic; give a datum, or publish `fix` and `odom`")
        return datum.place(route, frame)
