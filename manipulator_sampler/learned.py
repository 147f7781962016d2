"""The trained sampler: a CVAE's decoder, run by onnxruntime."""

import itertools
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from manipulator_sampler.chain import build_chain
from manipulator_sampler.checker import Checker
from manipulator_sampler.collision.model import Models
from manipulator_sampler.hand import find_hand
from manipulator_sampler.robot import Robot
from manipulator_sampler.views import Layout, Viewer, Views, grids_for
from manipulator_sampler.warm_up import tiny_problem
from priorplan_core.arrays import Floats, Floats32
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath
from priorplan_core.networks import Network
from priorplan_core.settings import input_error

SHIPPED_MODEL = Path(__file__).parent / "models" / "panda.onnx"
DRAWS = 8  # paths in a batch
STORED_LATENTS = 2**13  # drawn once, since seeding a generator takes a quarter as long as the network
SAME_GEOMETRY = 1e-4  # m, or rad


class Geometry(BaseModel):
    """The group that a model fits. Its limits, its links' shapes and its mount are no part of it."""

    joint_names: tuple[str, ...] = Field(min_length=1)
    frames: list[list[float]]  # each: parent, variable, multiplier, offset, prismatic, and its origin's 3 x 4

    @classmethod
    def of(cls, robot: Robot, group: str) -> Self:
        """Return a group's geometry."""
        chain, frames = build_chain(robot, group, {}), []
        for frame in chain.frames[1:]:
            mount = chain.links[robot.joints[chain.joint_names[frame.variable]].parent][1]
            origin = frame.origin if frame.parent else np.linalg.inv(mount) @ frame.origin
            frames.append([frame.parent, *frame[2:6], *origin[:3].round(9).ravel()])
        return cls(joint_names=chain.joint_names, frames=np.array(frames).tolist())

    def misfit(self, robot: Robot) -> tuple[str, str]:
        """Return the robot's group with these joints, and how it differs. Either may be empty."""
        group = next((name for name, group in robot.groups.items() if group.joints == self.joint_names), "")
        if not group:
            return "", f"it has no group of the joints {', '.join(self.joint_names)}"
        frames = self.of(robot, group).frames
        for own, other in zip(self.frames, frames, strict=False):
            if len(own) != len(other) or np.abs(np.subtract(own, other)).max() > SAME_GEOMETRY:
                return group, f"joint {self.joint_names[int(other[1])]!r} has another origin, axis or type"
        return group, "" if len(frames) == len(self.frames) else "its mimic joints differ"


class Decoder(Protocol):
    """What the sampler uses of a `Network`."""

    @property
    def card(self) -> Any:
        """The model file's metadata."""

    @property
    def path(self) -> FilePath:
        """The name to give in errors."""

    def __call__(self, *inputs: Floats32) -> list[Floats32]:
        """Return the paths for the grids, the postures and the latents."""


class Misfit(InputError):
    """A model is for another robot."""


class LearnedSampler:
    """Samples for one `group` of a robot from a model file; by default ours, for the Panda's kinematics.

    In place of a file it takes a ready network, which may run in another process.
    """

    def __init__(self, robot: Robot, path: FilePath | Decoder | None = None) -> None:
        if isinstance(path, str | PathLike):
            path = Network(path, "arm")
        self.network = network = path or _shipped_network()
        try:
            geometry = Geometry.model_validate(network.card.fits)
            self.layout = Layout.model_validate(network.card.inputs)
        except ValidationError as error:
            raise input_error(error, Layout, network.path) from None
        self.group, difference = geometry.misfit(robot)
        if difference:
            problem = f"does not fit robot {robot.name!r}: {difference}; make a model for it with `arm train`"
            raise Misfit(problem, network.path)
        self._joint_names = geometry.joint_names
        self._viewer = Viewer(self.layout, len(geometry.joint_names), len(geometry.frames))
        self._latents = self._draw(STORED_LATENTS, 0)
        self._try_network(len(geometry.frames))
        _load_kernel()

    def fits(self, checker: Checker) -> bool:
        """Tell whether a problem of this robot is for the model's group."""
        return checker.joint_names == self._joint_names

    def batches(self, checker: Checker, seed: int) -> Iterator[Floats | Floats32]:
        """Yield batches in the order of their steps. Every other one leads to the nearest goal."""
        views: dict[int, Views] = {}
        for number in itertools.count():
            goal = (number + 1) // 2 % (len(checker.ends) - 1) if number % 2 else 0
            if goal not in views:
                views[goal] = self._look(checker, goal)
            first = (seed * 2654435761 + number * DRAWS) % (STORED_LATENTS - DRAWS)
            paths = self._decode(checker, views[goal], self._latents[first : first + DRAWS])
            yield paths.swapaxes(0, 1).reshape(-1, paths.shape[2])

    def sample(self, checker: Checker, count: int, seed: int = 0) -> tuple[Floats | Floats32, Floats]:
        """Return samples (count, joints) toward the nearest goal, without noise, and their steps (count,)."""
        if checker.reason or not self.fits(checker):
            raise InputError(
                checker.reason or f"is a model for group {self.group!r} alone", self.network.path
            )
        steps = self.layout.steps
        paths = self._decode(checker, self._look(checker, 0), self._draw(-(-count // steps), seed))
        return paths.reshape(-1, paths.shape[2])[:count], (np.arange(count) % steps + 0.5) / steps

    def _draw(self, count: int, seed: int) -> Floats32:
        return np.random.default_rng(seed).standard_normal((count, self.layout.latents), np.float32)

    def _look(self, checker: Checker, goal: int) -> Views:
        return self._viewer.look(checker.world, checker.ends[0], checker.ends[1 + goal])

    def _decode(self, checker: Checker, views: Views, latents: Floats32) -> Floats | Floats32:
        """Return a path (draws, steps, joints) for each latent."""
        (paths,) = self.network(*views, latents)
        return paths + checker.turns if checker.chain.continuous else paths

    def _try_network(self, moving_frames: int) -> None:
        """Run the network once: its first call is slow, and the kernels trust its metadata."""
        views = (np.zeros(shape, np.float32) for shape in self._viewer.shapes)
        try:
            shape = self.network(*views, self._latents[:DRAWS])[0].shape
        except Exception:  # onnxruntime's errors share no narrower base
            shape = ()
        expected = DRAWS, self.layout.steps, len(self._joint_names)
        if shape != expected or any(grid.frame > moving_frames for grid in self.layout.grids):
            raise InputError("does not match its metadata; make models with `arm train`", self.network.path)


def load_sampler(robot: Robot, path: FilePath | Decoder | None) -> LearnedSampler | None:
    """Return a file's sampler, or without a file the shipped one if that fits."""
    try:
        return LearnedSampler(robot, path)
    except Misfit:
        if path is None:
            return None
        raise


@cache
def _shipped_network() -> Network:
    return Network(SHIPPED_MODEL, "arm")


@cache
def _load_kernel() -> None:
    robot, scene, request = tiny_problem()
    layout = Layout(views=2, grids=grids_for(find_hand(robot)), steps=1, latents=1)
    Viewer(layout, 1, 1).look(Models(robot).get(scene, request).world, np.zeros(1), np.ones(1))
