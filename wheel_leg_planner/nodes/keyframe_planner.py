"""The node `keyframe_planner`: a plan for each obstacle that the robot comes to, and `plan_crossing`."""

import pathlib

from priorplan_msgs.msg import CrossingPlan, GroundAhead
from priorplan_msgs.srv import PlanCrossing
from pydantic import Field
from visualization_msgs.msg import MarkerArray

from priorplan_core.ros import qos
from priorplan_core.ros.frames import require_frame
from priorplan_core.ros.geometry import seconds
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.messages import doubles
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings
from wheel_leg_planner.formats.messages import read_outlook, read_request
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.nodes.base import declare_robot
from wheel_leg_planner.nodes.pictures import plan_picture
from wheel_leg_planner.onboard.dispatcher import Dispatcher
from wheel_leg_planner.path import Path
from wheel_leg_planner.planner import Plan, Planner
from wheel_leg_planner.settings import PlannerSettings


class ModelSettings(Settings):
    """The node's own parameter, beside the planner's."""

    model: pathlib.Path | None = Field(None, description="A trained network; unset, the shipped one.")


class KeyframePlanner(BaseNode):
    """Only plans for the topic `obstacle` reach the controller; a service call moves nothing."""

    def __init__(self) -> None:
        super().__init__("keyframe_planner")
        description, self._frame = declare_robot(self)
        settings, model = self.declare_settings(PlannerSettings), self.declare_settings(ModelSettings).model
        self._planner = Planner(description.robot, settings, model)
        self._dispatcher = Dispatcher(self._planner)
        self._plans = self.create_publisher(CrossingPlan, "plan", qos.LATCHED)
        self._markers = LazyPublisher(self, MarkerArray, "keyframe_markers")
        self.subscribe(GroundAhead, "obstacle", self._consider, qos.COMMAND)
        self.serve(PlanCrossing, "plan_crossing", self._plan_crossing)

    def warm_up(self) -> None:
        self._planner.warm_up()

    def _consider(self, ahead: GroundAhead) -> None:
        outlook = read_outlook(ahead, self._frame)
        plan = self._dispatcher.consider(outlook, seconds(ahead.header.stamp))
        if plan is None:
            return
        self._plans.publish(self._present(plan, outlook.profile, outlook.path, ahead))
        outcome = f"planned {plan.obstacle.description} ({plan.planner}, {plan.planning_time * 1e3:.1f} ms)"
        self.values["last_plan"] = outcome = outcome if plan.success else f"refused: {plan.reason}"
        self.get_logger().info(outcome)

    def _plan_crossing(self, request: PlanCrossing.Request) -> PlanCrossing.Response:
        require_frame(request.header.frame_id, self._frame, "header")
        profile, state, angles = read_request(request, self._planner.robot)
        plan = self._planner.plan(profile, state, angles)
        if plan is None:
            return PlanCrossing.Response(success=False, reason="there is no obstacle ahead")
        message = self._present(plan, profile, Path(), request)
        return PlanCrossing.Response(success=plan.success, reason=plan.reason, plan=message)

    def _present(
        self, plan: Plan, profile: Profile, path: Path, cause: GroundAhead | PlanCrossing.Request
    ) -> CrossingPlan:
        """Draw a plan, and return its message."""
        self._markers.offer(lambda: plan_picture(self._planner.robot, plan, profile, path, self._frame))
        obstacle = plan.obstacle
        message = CrossingPlan(
            path_x=path.x,
            path_y=path.y,
            path_heading=path.heading,
            kind=obstacle.kind,
            x=obstacle.x,
            size=obstacle.size,
            planner=plan.planner,
            reason=plan.reason,
            planning_time=plan.planning_time,
        )
        message.header.stamp, message.header.frame_id = cause.header.stamp, self._frame
        if plan.keyframes is not None:
            message.keyframes = doubles(plan.keyframes.frames)
        if (trajectory := plan.trajectory) is not None:
            message.first_x, message.spacing = trajectory.first_x, trajectory.spacing
            message.leg_angles, message.speed = doubles(trajectory.angles), doubles(trajectory.speed)
            message.target_x = obstacle.target_x
        return message


def main() -> None:
    """Run the node."""
    run_node(KeyframePlanner)
