"""One-step REINFORCE: a whole crossing is one action."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from priorplan_core.arrays import Floats
from priorplan_core.workers import run_jobs, worker_count
from wheel_leg_planner.learn.network import KeyframeNetwork
from wheel_leg_planner.learn.recipe import Recipe, Span, Stage
from wheel_leg_planner.learn.rewards import Trials, run_trials
from wheel_leg_planner.learn.scenes import Scene
from wheel_leg_planner.policy import ACTION_SIZE
from wheel_leg_planner.robot import Robot
from wheel_leg_planner.trajectory import KEYFRAMES

NOISE_STREAM = 3  # of random numbers; the benchmark's is 0
SPEED_DEVIATION = 2.0  # m/s of exploration for each metre of the deviation of x
MAX_ADVANTAGE = 3.0  # so that one crash does not outweigh a whole batch of small lessons
LEAST_REHEARSED = 8  # terrains in a job without episodes; fewer would take less time than their sending
CURVE_COLUMNS = (
    "stage",
    "update",
    "episodes",
    "reward",
    "success_rate",
    "rehearsal_score",
    "check_pass_rate",
)


class Run(NamedTuple):
    """What stays the same through a training run."""

    robot: Robot
    recipe: Recipe
    seed: int
    workers: int | None


def update(
    run: Run,
    network: KeyframeNetwork,
    optimizer: torch.optim.Optimizer,
    scenes: list[Scene],
    index: int,
    step: int,
) -> list[float]:
    """Make update `step` of stage `index` on its scenes. Return the last four of CURVE_COLUMNS."""
    stage = run.recipe.stages[index]
    mean = network(torch.from_numpy(np.array([scene.heights for scene in scenes])))

    x, angle = (_scheduled(span, stage, step) for span in (stage.x_deviation, stage.angle_deviation))
    speed = SPEED_DEVIATION * x if run.recipe.architecture.learns_speed else 0.0
    deviation = np.array([x, angle, angle, angle] * 2 * KEYFRAMES + [speed])
    random = np.random.default_rng([run.seed, NOISE_STREAM, index, step])
    noises = [exploration(stage, count, random) for count in (stage.episodes, stage.rehearsals)]
    episodes, rehearsals = (mean.detach().numpy()[:, None] + deviation * noise for noise in noises)

    shares = _shares(stage.terrains, worker_count(run.workers), 1 if stage.episodes else LEAST_REHEARSED)
    jobs = [Trials(run.robot, run.recipe, scenes[part], episodes[part], rehearsals[part]) for part in shares]
    results = [np.concatenate(parts) for parts in zip(*run_jobs(run_trials, jobs, run.workers), strict=True)]

    ascent = np.zeros((stage.terrains, ACTION_SIZE))
    means: list[float] = []
    for noise, result, weight in zip(noises, results, (1.0, stage.rehearsal_weight), strict=True):
        if result.size:
            ascent += weight * np.mean(
                advantages(result[:, :, 0], stage.baseline)[:, :, None] * noise, axis=1
            )
        means += result.mean(axis=(0, 1)).tolist() if result.size else [np.nan, np.nan]
    score = np.divide(ascent, deviation, out=np.zeros_like(ascent), where=deviation > 0)
    optimizer.param_groups[0]["lr"] = _scheduled(stage.learning_rate, stage, step)
    optimizer.zero_grad()
    torch.autograd.backward(mean, torch.from_numpy(-score / stage.terrains).float())
    optimizer.step()
    return means


def _shares(count: int, workers: int, least: int) -> Iterator[slice]:
    """Yield ever smaller jobs, so that there are few and yet the workers finish together."""
    first = 0
    while first < count:
        size = max((count - first) // (workers + 1), least)
        yield slice(first, first + size)
        first += size


def exploration(stage: Stage, count: int, random: np.random.Generator) -> Floats:
    """Return (terrains, count, 73) Gaussian noise of unit deviation."""
    draws = count // 2 if stage.baseline else count
    noise = random.standard_normal((stage.terrains, draws, ACTION_SIZE))
    common = np.tile(random.standard_normal((stage.terrains, draws, KEYFRAMES * 4)), 2)
    noise[:, :, :-1] *= np.sqrt(1 - stage.shared_exploration)
    noise[:, :, :-1] += np.sqrt(stage.shared_exploration) * common
    return np.concatenate([noise, -noise], axis=1) if stage.baseline else noise


def advantages(rewards: Floats, baseline: bool) -> Floats:
    """Return how much better each of (terrains, n) tries was than the others on its terrain."""
    if not baseline:
        return rewards
    gains: Floats = rewards - rewards.mean(axis=1, keepdims=True)
    return gains.clip(-MAX_ADVANTAGE, MAX_ADVANTAGE)


def _scheduled(span: Span, stage: Stage, step: int) -> float:
    return float(span[0] * (span[1] / span[0]) ** (step / max(stage.updates - 1, 1)))
