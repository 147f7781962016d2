"""What all of arm_planner's services share: one plan, with the node's settings, samples and pictures."""

from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import Field

from manipulator_sampler.motion import OUR_SEARCH, Motion, check_search, plan_motion
from manipulator_sampler.nodes.pictures import Pictures
from manipulator_sampler.nodes.samplers import WITHOUT, Draw, LocalSamplers, ServedSamplers
from manipulator_sampler.nodes.sideline import Sideline
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.settings import PlannerSettings, Strategy
from manipulator_sampler.timing import Limits, time_path
from priorplan_core.errors import InputError, located, unknown_name
from priorplan_core.ros.node import BaseNode
from priorplan_core.settings import Settings

STRATEGIES = get_args(Strategy)
UNGUIDED = ("auto", "us")  # the strategies that can do without a model


class SourceSettings(Settings):
    """Which search, and whose samples."""

    model: Path | None = Field(None, description="A trained sampler; unset, the shipped one if it fits")
    planner: str = Field(OUR_SEARCH, description="birrt, or ompl:NAME")
    use_sample_server: bool = Field(
        False, description="Ask sample_server, in place of running the model here"
    )
    sample_timeout: float = Field(
        0.2, gt=0, description="Time [s] after which a plan goes on without sample_server's samples"
    )


class Planning:
    """Plans for the node's own `robot`, or for any other."""

    def __init__(self, node: BaseNode, robot: Robot) -> None:
        self.robot, self._node = robot, node
        self._source = source = node.declare_settings(SourceSettings)
        with located("parameters", "planner"):
            check_search(source.planner)
        self._apply(
            node.declare_settings(PlannerSettings, live=PlannerSettings.model_fields, apply=self._apply)
        )
        served = source.use_sample_server
        self.samplers = ServedSamplers(node, source.sample_timeout) if served else LocalSamplers(source.model)
        self.pictures = Pictures(node)
        self._planners: dict[Robot, ArmPlanner] = {robot: ArmPlanner(robot, self.settings, source.model)}

    def warm_up(self, scene: Scene, request: Request) -> None:
        """Load all that a plan needs, with this problem's shapes. Refuse a `model` that does not fit."""
        self._planners[self.robot].warm_up()
        self._planners[self.robot].checker(scene, request)
        self.pictures.show_scene(self.robot, scene, request)
        self.samplers.of(self.robot)
        time_path(["joint"], [[0.0], [1.0]], Limits(np.ones(1), np.ones(1)), lambda *_: False)  # loads toppra
        self._sideline = Sideline(self._node)

    def forget(self, robot: Robot) -> None:
        """Free what was prepared for another robot."""
        self._planners.pop(robot, None)

    def solve(
        self,
        robot: Robot,
        scene: Scene,
        request: Request,
        seed: int = 0,
        *,
        timed: bool = True,
        strategy: str = "",
        request_id: int = 0,
    ) -> Motion:
        """Plan a motion. A `strategy` replaces the parameter `sampler`; a `request_id` can cancel it."""
        strategy = strategy or self.settings.sampler
        if strategy not in STRATEGIES:
            raise InputError(unknown_name("planner id", strategy, STRATEGIES), "request", "planner_id")
        if robot not in self._planners:
            self._planners[robot] = ArmPlanner(robot)
        planner, sampler = self._planners[robot], None if strategy == "us" else self.samplers.of(robot)
        is_alone = strategy not in UNGUIDED and not self.samplers.is_there
        planner.settings = self._variants["auto" if is_alone else strategy]
        planner.sampler = draw = sampler and Draw(sampler)
        with self._sideline.cancellable(request_id) as cancel:
            plan, trajectory = plan_motion(
                planner, scene, request, seed, cancel, search=self._source.planner, timed=timed
            )
        if is_alone or (draw and draw.failed):
            used = plan.sampler_used if draw and draw.first_batch is not None else "us"
            plan = plan._replace(
                sampler_used=used, notes=(*plan.notes, f"sample_server is silent: {WITHOUT}")
            )
        motion = Motion(plan, trajectory)
        has_trees = self._source.planner == OUR_SEARCH and (plan.success or plan.reason.startswith("no path"))
        samples = draw.first_batch if draw else None
        self.pictures.show(robot, scene, request, motion, samples, planner.trees if has_trees else None)
        return motion

    def _apply(self, settings: PlannerSettings) -> None:
        self.settings = settings
        self._variants = {strategy: settings.replace(sampler=strategy) for strategy in STRATEGIES}
