"""A training run from start to finish. Run again into the same folder, it carries on where it stopped."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.command import progress, tracked
from priorplan_core.export import export_network
from priorplan_core.networks import ModelCard
from priorplan_core.workers import run_jobs
from wheel_leg_planner.detector import KINDS
from wheel_leg_planner.learn.cloning import clone
from wheel_leg_planner.learn.curves import write_curves
from wheel_leg_planner.learn.dataset import Lesson, examples
from wheel_leg_planner.learn.network import KeyframeNetwork
from wheel_leg_planner.learn.reinforce import Run, update
from wheel_leg_planner.learn.scenes import update_scenes
from wheel_leg_planner.policy import HEIGHTS, LAYOUT, fitted_figures
from wheel_leg_planner.sim.terrain import size_range

CHECKPOINT_PERIOD = 30.0  # s

_log = logging.getLogger(__name__)


def train(run: Run, folder: Path, command: str) -> dict[str, Any]:
    """Write cloned.onnx, learned.onnx and the learning curves into `folder`; return a summary."""
    torch.set_num_threads(1)  # the cores are the workers'
    torch.manual_seed(run.seed)
    network = KeyframeNetwork(run.recipe.architecture)
    optimizer = torch.optim.Adam(network.parameters())
    checkpoint = folder / "checkpoint.npz"
    identity = {"robot": run.robot._asdict(), "seed": run.seed, **run.recipe.model_dump()}

    def save() -> None:
        state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        save_checkpoint(checkpoint, identity, state | {"losses": losses, "curve": np.array(curve)})
        write_curves(folder, losses, curve)

    saved = load_checkpoint(checkpoint, identity)
    curve: list[list[float]] = []
    if saved is None:
        losses = clone(network, *_dataset(run, folder / "dataset.npz", identity), run.recipe.cloning)
        _export(run, network, folder / "cloned.onnx", command)
        save()
    else:
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        losses, curve = saved["losses"], saved["curve"].tolist()
        _log.warning("Resuming after update %d.", len(curve))

    steps = [(index, step) for index, stage in enumerate(run.recipe.stages) for step in range(stage.updates)]
    left = steps[len(curve) :]
    # Scenes do not depend on the network, so workers draw the next ones while this process has it.
    drawn = run_jobs(partial(update_scenes, run.robot, run.recipe, run.seed), left, run.workers, ahead=2)
    seconds, timed_episodes, saved_at = 0.0, 0, time.monotonic()
    with progress("Reinforcing", len(steps)) as set_done:
        for (index, step), scenes in zip(left, drawn, strict=True):
            began, stage = time.monotonic(), run.recipe.stages[index]
            if step == 0:
                optimizer.state.clear()  # each stage has gradients of its own size
            count = stage.terrains * stage.episodes
            means = update(run, network, optimizer, scenes, index, step)
            curve.append([index, len(curve) + 1, (curve[-1][2] if curve else 0) + count, *means])
            seconds, timed_episodes = (
                seconds + (time.monotonic() - began) * bool(count),
                timed_episodes + count,
            )
            set_done(len(curve))
            if time.monotonic() > saved_at + CHECKPOINT_PERIOD:
                save()
                saved_at = time.monotonic()
    save()
    _export(run, network, folder / "learned.onnx", command)
    return {
        "model": str(folder / "learned.onnx"),
        "cloned_model": str(folder / "cloned.onnx"),
        "validation_loss": losses[-1][1],
        "updates": len(curve),
        "episodes": int(curve[-1][2]) if curve else 0,
        "episodes_per_hour": 3600 * timed_episodes / seconds if seconds else None,
    }


def _dataset(run: Run, path: Path, identity: dict[str, Any]) -> tuple[Any, Any]:
    data = load_checkpoint(path, identity)
    if data is None:
        count = run.recipe.cloning.solutions
        lessons = (Lesson(run.robot, run.recipe, run.seed, number) for number in range(count))
        heights, actions = zip(
            *tracked(run_jobs(examples, lessons, run.workers), "Optimising", count), strict=True
        )
        data = {"heights": np.array(heights), "actions": np.array(actions)}
        save_checkpoint(path, identity, data)
    return data["heights"], data["actions"]


def _export(run: Run, network: KeyframeNetwork, path: Path, command: str) -> None:
    card = ModelCard(
        system="wheel-leg",
        fits=fitted_figures(run.robot),
        inputs=LAYOUT,
        trained_on={kind: size_range(run.robot, run.recipe.obstacles, kind)[1] for kind in KINDS},
        command=command,
        seed=run.seed,
    )
    export_network(network, {"heights": torch.zeros(1, 2, HEIGHTS)}, ["action"], card, path)
