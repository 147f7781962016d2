"""The node `sample_server`: the CVAE, as the service `sample_configurations`."""

from pathlib import Path

import numpy as np
from priorplan_msgs.srv import SampleConfigurations
from pydantic import Field
from std_msgs.msg import String

from manipulator_sampler.formats.service import SOURCE, read_sample_request
from manipulator_sampler.learned import SHIPPED_MODEL, Geometry, LearnedSampler, Misfit
from manipulator_sampler.nodes.names import MODEL_TOPIC, SAMPLE_SERVICE
from manipulator_sampler.nodes.parameters import RobotSettings
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.views import Layout
from priorplan_core.arrays import Floats, Floats32
from priorplan_core.errors import InputError
from priorplan_core.networks import Network
from priorplan_core.ros import qos
from priorplan_core.ros.messages import doubles
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings

MAX_SAMPLES = 100_000


class ServerSettings(Settings):
    """The node's own parameters."""

    model: Path | None = Field(None, description="A trained sampler; unset, the shipped one")


class SampleServer(BaseNode):
    """Answers for a problem of its own robot, or for the network's inputs, which need no robot."""

    def __init__(self) -> None:
        super().__init__("sample_server")
        described, model = self.declare_settings(RobotSettings), self.declare_settings(ServerSettings).model
        self._network = Network(model or SHIPPED_MODEL, "arm")
        self._planner = ArmPlanner(described.load_robot())
        self._sampler: LearnedSampler | Misfit
        try:
            self._sampler = LearnedSampler(self._planner.robot, self._network)
        except Misfit as misfit:
            if model and described.robot_description:
                raise
            # The model may be for the robot that MoveIt describes to arm_planner.
            self._sampler = misfit
            self.get_logger().warning(f"{misfit}. It serves only planners whose robot it fits")
        card = self._network.card
        self._layout, self._joint_names = Layout(**card.inputs), Geometry(**card.fits).joint_names
        self._card = self.create_publisher(String, MODEL_TOPIC, qos.LATCHED)
        self.serve(SampleConfigurations, SAMPLE_SERVICE, self._sample)

    def warm_up(self) -> None:
        if isinstance(self._sampler, LearnedSampler):
            self._planner.warm_up()

    def open(self) -> None:
        super().open()
        # Only now, since a planner that sees it will call at once.
        self._card.publish(String(data=self._network.card.model_dump_json()))

    def _sample(self, message: SampleConfigurations.Request) -> SampleConfigurations.Response:
        samples, steps = self._for_inputs(message) if message.latents else self._for_problem(message)
        return SampleConfigurations.Response(
            success=True, joint_names=list(self._joint_names), samples=doubles(samples), steps=doubles(steps)
        )

    def _for_problem(self, message: SampleConfigurations.Request) -> tuple[Floats | Floats32, Floats]:
        if isinstance(self._sampler, Misfit):
            raise self._sampler.with_traceback(None)
        _check_count(message.count, "count")
        checker = self._planner.checker(*read_sample_request(message, self._planner.robot), message.seed)
        if checker.reason:
            raise InputError(checker.reason, SOURCE)
        return self._sampler.sample(checker, message.count, message.seed)

    def _for_inputs(self, message: SampleConfigurations.Request) -> tuple[Floats32, Floats]:
        views, steps, latents = self._layout.views, self._layout.steps, self._layout.latents
        _check_count(-(-len(message.latents) // latents) * steps, "latents")
        try:
            (paths,) = self._network(
                np.asarray(message.grids, np.float32).reshape(views, -1),
                np.asarray(message.postures, np.float32).reshape(views, -1),
                np.asarray(message.latents, np.float32).reshape(-1, latents),
            )
        except Exception:  # onnxruntime's errors share no narrower base
            problem = f"grids, postures and latents do not have the sizes that {MODEL_TOPIC} gives"
            raise InputError(problem, SOURCE) from None
        if not np.isfinite(paths).all():
            raise InputError("expected finite grids, postures and latents", SOURCE)
        return paths, np.tile((np.arange(steps) + 0.5) / steps, len(paths))


def _check_count(count: int, place: str) -> None:
    if not 0 < count <= MAX_SAMPLES:
        raise InputError(f"asks for {count:,} samples; 1 to {MAX_SAMPLES:,} are accepted", SOURCE, place)


def main() -> None:
    """Run the node."""
    run_node(SampleServer)
