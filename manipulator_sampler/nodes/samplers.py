"""Where arm_planner's learned samples come from: its own process, or sample_server."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from priorplan_msgs.srv import SampleConfigurations
from std_msgs.msg import String

from manipulator_sampler.checker import Checker
from manipulator_sampler.learned import LearnedSampler, Misfit, load_sampler
from manipulator_sampler.nodes.names import MODEL_TOPIC, SAMPLE_SERVICE
from manipulator_sampler.robot import Robot
from priorplan_core.arrays import Floats, Floats32
from priorplan_core.errors import InputError
from priorplan_core.networks import ModelCard
from priorplan_core.ros import qos
from priorplan_core.ros.helper import BlockingHelper
from priorplan_core.ros.node import BaseNode

WITHOUT = "planning with uniform samples"
UNIFORM_BATCH = 512
LOOK_PERIOD = 1.0  # s


class Unanswered(Exception):
    """The server gave no samples."""


class Draw:
    """One plan's use of a sampler. If the server fails, the rest of its samples are uniform."""

    def __init__(self, sampler: LearnedSampler) -> None:
        self._sampler = sampler
        self.first_batch: Floats | Floats32 | None = None  # (n, joints), in the order of their steps
        self.failed = False

    def fits(self, checker: Checker) -> bool:
        return self._sampler.fits(checker)

    def batches(self, checker: Checker, seed: int) -> Iterator[Floats | Floats32]:
        try:
            for batch in self._sampler.batches(checker, seed):
                if self.first_batch is None:
                    self.first_batch = batch
                yield batch
        except Unanswered:
            self.failed = True
        random = np.random.default_rng(seed)
        while True:
            yield random.uniform(checker.lower, checker.upper, (UNIFORM_BATCH, len(checker.joint_names)))


class LocalSamplers:
    """A sampler for each robot, from a model file; by default the shipped one, where it fits."""

    is_there = True  # whether there is a model to try

    def __init__(self, model: Path | None) -> None:
        self._model = model
        self._known: WeakKeyDictionary[Robot, LearnedSampler | None] = WeakKeyDictionary()

    def of(self, robot: Robot) -> LearnedSampler | None:
        """Return a robot's sampler, if there is one."""
        if robot not in self._known:
            self._known[robot] = self._load(robot)
        return self._known[robot]

    def _load(self, robot: Robot) -> LearnedSampler | None:
        return load_sampler(robot, self._model)


class ServedSamplers(LocalSamplers):
    """The same, with the network in sample_server. The scene stays here: only the network's inputs travel."""

    def __init__(self, node: BaseNode, timeout: float) -> None:
        super().__init__(None)
        self.is_there = False
        self._node = node
        self._helper = BlockingHelper(node, SampleConfigurations, SAMPLE_SERVICE, timeout, WITHOUT)
        self._network: _ServedNetwork | None = None
        node.subscribe(String, MODEL_TOPIC, self._meet, qos.LATCHED)
        node.every(LOOK_PERIOD, self._look_for_server, steady=True)

    def of(self, robot: Robot) -> LearnedSampler | None:
        return super().of(robot) if self.is_there else None

    def _load(self, robot: Robot) -> LearnedSampler | None:
        try:
            return LearnedSampler(robot, self._network)
        except Misfit as misfit:
            self._node.get_logger().warning(f"{misfit}. Until then, {WITHOUT}")
            return None

    def _meet(self, message: String) -> None:
        try:
            card = ModelCard.model_validate_json(message.data)
        except ValueError:
            raise InputError("expected a model's metadata, as sample_server publishes it") from None
        self._network, self.is_there = _ServedNetwork(card, self._helper), True
        self._known.clear()
        self._node.set_condition(SAMPLE_SERVICE, "")

    def _look_for_server(self) -> None:
        servers = self._node.count_publishers(self._node.resolve_topic_name(MODEL_TOPIC))
        self.is_there = self._network is not None and servers > 0
        self._node.set_condition(
            "server", "" if self.is_there else f"sample_server is not running: {WITHOUT}"
        )


class _ServedNetwork:
    path = "sample_server's model"

    def __init__(self, card: ModelCard, helper: BlockingHelper) -> None:
        self.card, self._helper = card, helper
        self._path_shape = card.inputs.get("steps", 0), len(card.fits.get("joint_names", ()))

    def __call__(self, *inputs: Floats32) -> list[Floats32]:
        shape = len(inputs[2]), *self._path_shape
        # A new sampler tries its network on blank views. The server has done that for itself.
        if not inputs[1].any():
            return [np.zeros(shape, np.float32)]
        grids, postures, latents = (array("f", values.tobytes()) for values in inputs)
        reply = self._helper.call(
            SampleConfigurations.Request(grids=grids, postures=postures, latents=latents)
        )
        if reply is None or len(reply.samples) != np.prod(shape):
            raise Unanswered
        return [np.asarray(reply.samples, np.float32).reshape(shape)]
