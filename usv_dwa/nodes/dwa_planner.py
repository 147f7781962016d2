"""The node `dwa_planner`: it steers a boat along a route, and answers `plan_local`."""

from importlib.util import find_spec

from priorplan_msgs.srv import PlanLocal
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from priorplan_core.errors import InputError
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.node import run_node
from priorplan_core.ros.parameters import SOURCE
from usv_dwa.nav2_goal import GoalSettings
from usv_dwa.nodes.controller import Controller
from usv_dwa.nodes.orders import Orders
from usv_dwa.nodes.pictures import planner_picture
from usv_dwa.nodes.plan_local import LocalPlans

PICTURE_PERIOD = 0.2  # s


class DwaPlanner(Controller):
    """The control loop, with all that gives it orders or watches it."""

    def __init__(self) -> None:
        super().__init__("dwa_planner")
        self._local = LocalPlans(self.pilot.planner.vessel, self.policy, self.tuning, self.boat.frame)
        self.serve(PlanLocal, "plan_local", self._local.answer)
        self.serve(Trigger, "clear_obstacles", self._clear_obstacles)
        orders = Orders(self, self.pilot, self.frames, self.sensors, self.boat)
        if not self.role.nav2:
            orders.open(self.background.node)
        goal_settings = self.declare_settings(GoalSettings)
        if find_spec("nav2_msgs"):
            from usv_dwa.nodes.follow_path import FollowPathServer

            FollowPathServer(self, goal_settings)
        elif self.role.nav2:
            raise InputError("needs the package nav2_msgs, which is not installed", SOURCE, "nav2")
        self._markers = LazyPublisher(self, MarkerArray, "markers", PICTURE_PERIOD)
        self._markers.offer(self._picture)

    def warm_up(self) -> None:
        self._local.warm_up()

    def open(self) -> None:
        super().open()
        self.background.start()

    def _clear_obstacles(self, _request: Trigger.Request) -> Trigger.Response:
        self.pilot.planner.forget_obstacles()
        return Trigger.Response(success=True, message="forgot every obstacle that is not on a chart")

    def _picture(self) -> MarkerArray:
        self._markers.offer(self._picture)  # it is always out of date
        return planner_picture(self.boat.frame, self.boat.base_frame, self.pilot)


def main() -> None:
    """Run the node."""
    run_node(DwaPlanner, stops_a_robot=True)
