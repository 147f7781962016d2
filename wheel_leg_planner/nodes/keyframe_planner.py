"""The node `keyframe_planner`, with the service `plan_crossing`."""

import math
from array import array
from pathlib import Path

import numpy as np
from priorplan_msgs.msg import CrossingPlan
from priorplan_msgs.srv import PlanCrossing
from pydantic import Field

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.ros.frames import require_frame
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings
from wheel_leg_planner.formats.terrain import check_profile, check_start
from wheel_leg_planner.formats.urdf import load_robot
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.planner import Plan, Planner
from wheel_leg_planner.robot import LEGS, START_ANGLES, State
from wheel_leg_planner.settings import PlannerSettings

SOURCE = "request"


class NodeSettings(Settings):
    """The node's parameters, beside the planner's own."""

    robot: Path | None = Field(None, description="A URDF file; unset, the reference robot.")
    model: Path | None = Field(None, description="A trained network; unset, the shipped one.")
    frame: str = Field("odom", description="The frame whose x axis is the path.")


class KeyframePlanner(BaseNode):
    """Plans the crossing of the next obstacle in a profile."""

    def __init__(self) -> None:
        super().__init__("keyframe_planner")
        self._settings = settings = self.declare_settings(NodeSettings)
        self._planner = Planner(
            load_robot(settings.robot), self.declare_settings(PlannerSettings), settings.model
        )
        self.serve(PlanCrossing, "plan_crossing", self._plan_crossing)

    def warm_up(self) -> None:
        self._planner.warm_up()

    def _plan_crossing(self, request: PlanCrossing.Request) -> PlanCrossing.Response:
        require_frame(request.header.frame_id, self._settings.frame, "header")
        profile, state, angles = _read(request)
        check_start(self._planner.robot, profile, state.x, SOURCE)
        plan = self._planner.plan(profile, state, angles)
        if plan is None:
            return PlanCrossing.Response(success=False, reason="there is no obstacle ahead")
        message = _message(plan)
        message.header.stamp, message.header.frame_id = request.header.stamp, self._settings.frame
        return PlanCrossing.Response(success=plan.success, reason=plan.reason, plan=message)


def _read(request: PlanCrossing.Request) -> tuple[Profile, State, Floats]:
    for name in ("left", "right"):
        if (count := len(getattr(request, name))) != len(request.x):
            raise InputError(f"has {count} heights, but x has {len(request.x)}", SOURCE, name)
    profile = Profile(np.array(request.x, np.float64), np.array([request.left, request.right], np.float64))
    check_profile(profile, SOURCE, lambda row: f"sample {row}")
    for name in ("body_x", "speed"):
        if not math.isfinite(value := getattr(request, name)):
            raise InputError(f"expected a finite number, got {value}", SOURCE, name)
    angles = np.array(request.leg_angles or START_ANGLES, np.float64)
    if len(angles) != LEGS or not np.isfinite(angles).all():
        raise InputError(
            f"expected {LEGS} finite angles or none, got {angles[:12].tolist()}", SOURCE, "leg_angles"
        )
    return profile, State(x=request.body_x, speed=request.speed), angles


def _message(plan: Plan) -> CrossingPlan:
    obstacle = plan.obstacle
    message = CrossingPlan(
        kind=obstacle.kind,
        x=obstacle.x,
        size=obstacle.size,
        planner=plan.planner,
        planning_time=plan.planning_time,
    )
    if plan.keyframes is not None:
        message.keyframes = array("d", plan.keyframes.frames.tobytes())
    if (trajectory := plan.trajectory) is not None:
        message.first_x, message.spacing, message.target_x = (
            trajectory.first_x,
            trajectory.spacing,
            obstacle.target_x,
        )
        message.leg_angles = array("d", trajectory.angles.tobytes())
        message.speed = array("d", trajectory.speed.tobytes())
    return message


def main() -> None:
    """Run the node."""
    run_node(KeyframePlanner)
