"""From a robot to a model file. Run again, it takes up where it stopped."""

import hashlib
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from manipulator_sampler.formats.problem import load_problem
from manipulator_sampler.hand import find_hand
from manipulator_sampler.learn.cvae import Cvae
from manipulator_sampler.learn.data import Examples, Source, gather
from manipulator_sampler.learned import Geometry
from manipulator_sampler.robot import Robot
from manipulator_sampler.views import VIEWS, Layout, grids_for
from priorplan_core.arrays import Floats32, Ints
from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.command import progress
from priorplan_core.errors import InputError
from priorplan_core.export import export_network
from priorplan_core.files import read_bytes
from priorplan_core.networks import ModelCard
from priorplan_core.settings import Settings
from priorplan_core.workers import local_count

MODEL_NAME = "sampler.onnx"
CHECKPOINT_EVERY = 1000  # updates
SHARES = 2  # of a batch on a CPU, each for one thread; fixed, so that the sums do not depend on the cores
HARD_FIRST = 0.3  # an example is drawn in proportion to this power of its search's work


Spread = Callable[..., Any]  # a `map` that may use several threads


class Recipe(Settings):
    """What to train on, and for how long. The defaults make the shipped model."""

    group: str = Field(
        "", description="The planning group; by default the first problem's, or the robot's first."
    )
    scenes: int = Field(16_000, ge=1, description="Scenes to plan in. Each gives about four paths.")
    updates: int = Field(32_000, ge=1, description="Gradient steps.")
    batch: int = Field(256, ge=2, description="Paths in each.")
    learning_rate: float = Field(2e-3, gt=0, description="AdamW's, at its peak.")
    weight_decay: float = Field(0.1, ge=0, description="AdamW's.")
    beta: float = Field(
        0.015, gt=0, description="Reconstruction error, in rad, that one nat of divergence is worth."
    )
    steps: int = Field(16, ge=2, le=256, description="Discrete steps along a path.")
    latents: int = Field(8, ge=1, le=256, description="Dimensions of the latent space.")


def train(
    robot: Robot,
    recipe: Recipe,
    folder: Path,
    files: Sequence[tuple[Path, Path]] = (),
    seed: int = 0,
    workers: int | None = None,
    command: str = "",
) -> dict[str, Any]:
    """Plan paths in random scenes or the scene and request `files`, and write their CVAE into `folder`."""
    hand = find_hand(robot, recipe.group or (load_problem(*files[0], robot)[1].group if files else ""))
    layout = Layout(views=VIEWS, grids=grids_for(hand), steps=recipe.steps, latents=recipe.latents)
    geometry = Geometry.of(robot, hand.group).model_dump()
    origin = {
        "seed": seed,
        "robot": [geometry, hand.chain.limits],
        "grids": layout.model_dump()["grids"],
        "steps": recipe.steps,
        "problems": hashlib.sha256(b"".join(read_bytes(file) for pair in files for file in pair)).hexdigest(),
    }
    source = Source(robot, hand.group, layout, seed, tuple(files))
    examples = gather(source, recipe.scenes, folder / "paths", origin, workers)

    torch.set_num_threads(1)  # on a busy machine, two threads that wait for each other are 20 times slower
    fitting = _Fitting(examples, layout, recipe, seed)
    # Idle weights decay into denormal numbers, and a CPU then crawls. Each thread has its own flag for them.
    threads = min(local_count(workers), SHARES)
    with ThreadPoolExecutor(threads, initializer=torch.set_flush_denormal, initargs=(True,)) as pool:
        losses = fitting.run(folder / "training.npz", origin | recipe.model_dump(), pool.map)
    trained_on = {
        "problems": len(files) or "random",
        "examples": len(examples.work),
        "joint_limits": hand.chain.limits,
        "recipe": recipe.model_dump(),
    }
    card = ModelCard(
        system="arm",
        fits=geometry,
        inputs=layout.model_dump(),
        trained_on=trained_on,
        command=command,
        seed=seed,
    )
    inputs = {
        "grids": torch.zeros(examples.grids.shape[1:]),
        "postures": torch.zeros(examples.postures.shape[2:]),
        "latents": torch.zeros(2, recipe.latents),
    }
    export_network(fitting.network.cpu(), inputs, ["paths"], card, folder / MODEL_NAME, ["latents", "paths"])
    return {
        "model": str(folder / MODEL_NAME),
        "examples": len(examples.work),
        "device": fitting.device,
    } | losses


class _Fitting:
    """Maximises the ELBO. An update's draws depend on its number alone, so a resumed run ends the same."""

    def __init__(self, examples: Examples, layout: Layout, recipe: Recipe, seed: int) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._recipe, self._seed = recipe, seed
        self._grids, self._postures, self._points = (
            torch.from_numpy(part).to(self.device) for part in examples[2:]
        )
        self._odds = np.cumsum(examples.work**HARD_FIRST)
        torch.manual_seed(seed)
        postures = self._postures[:10_000].flatten(0, 1)
        self.network = Cvae(layout, self._points.shape[2], self._grids.shape[2], postures).to(self.device)
        self._parameters = list(self.network.parameters())
        self._optimiser = torch.optim.AdamW(self._parameters, weight_decay=recipe.weight_decay, fused=True)

    def run(self, checkpoint: Path, origin: dict[str, Any], spread: Spread) -> dict[str, float]:
        """Train, and return each loss's mean over the last updates."""
        done, losses, updates = 0, {}, self._recipe.updates
        if state := load_checkpoint(checkpoint, origin):
            done, losses = state["done"], state["losses"]
            self.network.load_state_dict(state["network"])
            self._optimiser.load_state_dict(state["optimiser"])
        torch.set_flush_denormal(True)
        try:
            with progress("Training", updates) as set_done:
                for first in range(done, updates, CHECKPOINT_EVERY):
                    done = min(first + CHECKPOINT_EVERY, updates)
                    error, nats = (
                        torch.stack([*map(partial(self._update, spread), range(first, done))])
                        .mean(0)
                        .tolist()
                    )
                    if not math.isfinite(error + nats):
                        raise InputError("training diverged; lower it", place="learning_rate")
                    losses = {"reconstruction_error": error, "divergence": nats}
                    tensors = {
                        "network": self.network.state_dict(),
                        "optimiser": self._optimiser.state_dict(),
                    }
                    save_checkpoint(checkpoint, origin, {"done": done, "losses": losses} | tensors)
                    set_done(done)
        finally:
            torch.set_flush_denormal(False)
        return losses

    def _update(self, spread: Spread, number: int) -> Tensor:
        recipe, random = self._recipe, np.random.default_rng([self._seed, number])
        rows = self._odds.searchsorted(random.uniform(0, self._odds[-1], recipe.batch))
        noise = random.standard_normal((recipe.batch, recipe.latents), np.float32)
        through, count = (number + 0.5) / recipe.updates, SHARES if self.device == "cpu" else 1
        descend = partial(self._gradients, recipe.beta * min(10 * through, 1))
        shares = spread(descend, np.array_split(rows, count), np.array_split(noise, count))
        sums: list[Tensor] = [reduce(Tensor.add_, parts) for parts in zip(*shares, strict=True)]
        losses, *gradients = sums
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient
        self._optimiser.param_groups[0]["lr"] = recipe.learning_rate * min(30 * through, 1 - through)
        self._optimiser.step()
        return losses

    def _gradients(self, beta: float, rows: Ints, noise: Floats32) -> list[Tensor]:
        """Return what some rows add to the batch's two losses, and then to each parameter's gradient."""
        forward, backward = torch.from_numpy(rows).to(self.device).tensor_split(2)  # as good from either end
        grids = torch.cat([self._grids[forward], self._grids[backward].flip(1)]) / 255
        postures = torch.cat([self._postures[forward, 0], self._postures[backward, 1]])
        points = torch.cat([self._points[forward], self._points[backward].flip(1)])
        losses = self.network.losses(grids, postures, points, torch.from_numpy(noise).to(self.device))
        error, nats = weighted = torch.stack(losses) * (len(rows) / self._recipe.batch)
        return [weighted.detach(), *torch.autograd.grad(error + beta * nats, self._parameters)]
