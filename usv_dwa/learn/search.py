"""The best constant weights for a method, by the cross-entropy method on their logarithms."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.workers import run_jobs
from usv_dwa.dwa.state import Weights
from usv_dwa.learn.recipe import Recipe, Reward
from usv_dwa.policy import HIGHEST, LOWEST, Policy
from usv_dwa.settings import Method
from usv_dwa.sim.cases import TRAINING, random_case
from usv_dwa.sim.voyage import simulate
from usv_dwa.vessel import Vessel

# Where each search starts. Only the ratios of the four terms matter, so the heading weight stays put.
_GUIDED_START = Weights(1.0, 0.12, 0.8, 2.2, 0.14, 0.9, 0.33, 0.7, 1.1)
_CLASSIC_START = Weights(1.0, 1.0, 6.0, 4.0, 0.3, 1.25, 0.5, 1.0, 1.0)
_GUIDED_SPREAD = Weights(0.0, 0.8, 0.7, 0.7, 0.5, 0.25, 0.6, 0.6, 0.6)
_CLASSIC_SPREAD = Weights(0.0, 0.8, 0.7, 0.8, 0.6, 0.25, 0.0, 0.0, 0.0)
_ELITE = 0.25


class _Job(NamedTuple):
    method: Method
    candidates: Floats
    vessel: Vessel
    reward: Reward
    seed: int
    case: int


def constrained(method: Method, weights: Floats) -> Floats:
    """Return (..., 9) weights within their range, with gamma above alpha for b1 and equal to it for b2."""
    bounded: Floats = np.clip(weights, LOWEST, HIGHEST)
    alpha, gamma = bounded[..., Weights._fields.index("heading")], Weights._fields.index("velocity")
    if method in ("b1", "b2"):
        bounded[..., gamma] = alpha if method == "b2" else np.maximum(bounded[..., gamma], 1.05 * alpha)
    return bounded


def _rewards(job: _Job) -> list[float]:
    scenario, boat, rewards = random_case(job.seed, job.case, TRAINING, job.vessel), job.vessel.as_boat(), []
    for weights in job.candidates:
        run = simulate(scenario, job.vessel, Policy(job.method, weights))
        earned = job.reward.earned(boat, run.time, run.along, run.mean_cross_track * run.distance)
        rewards.append(earned + job.reward.at_end(run.success))
    return rewards


def search_weights(
    method: Method,
    vessel: Vessel,
    recipe: Recipe,
    seed: int,
    checkpoint: Path,
    workers: int | None,
    on_progress: Callable[[float], None],
) -> tuple[Weights, list[float]]:
    """Return the weights, and the best candidates' mean reward in each generation."""
    search = recipe.search
    start, spread = (
        (_GUIDED_START, _GUIDED_SPREAD) if method == "fixed" else (_CLASSIC_START, _CLASSIC_SPREAD)
    )
    if (
        method == "b2"
    ):  # its gamma is smaller than the others', so the terms set against gamma start smaller too
        start = start._replace(clearance=start.clearance / start.velocity, line=start.line / start.velocity)
    made_with = recipe.model_dump(include={"reward", "search"}) | {
        "seed": seed,
        "vessel": vessel.model_dump(),
    }
    state = load_checkpoint(checkpoint, made_with) or {
        "mean": np.log(start),
        "spread": np.array(spread),
        "curve": [],
    }
    for generation in range(len(state["curve"]), search.generations):
        noise = np.random.default_rng([seed, generation]).normal(size=(search.candidates // 2, len(start)))
        candidates = constrained(method, np.exp(state["mean"] + state["spread"] * np.vstack([noise, -noise])))
        cases = range(generation * search.cases, (generation + 1) * search.cases)
        # Two jobs a case, since a hard case takes ten times as long as an easy one.
        halves = np.split(candidates, 2)
        jobs = [_Job(method, half, vessel, recipe.reward, seed, case) for case in cases for half in halves]
        rewards = np.reshape(list(run_jobs(_rewards, jobs, workers, threads=True)), (len(cases), -1)).mean(
            axis=0
        )
        best = np.argsort(-rewards)[: max(int(_ELITE * len(rewards)), 1)]
        elite = np.log(candidates[best])
        # A few cases rank the candidates only roughly, so each generation moves the search part of the way.
        state["spread"] = 0.7 * state["spread"] + 0.3 * np.sqrt(np.mean((elite - state["mean"]) ** 2, axis=0))
        state["mean"] += (0.9 - 0.5 * generation / search.generations) * (elite.mean(axis=0) - state["mean"])
        state["curve"].append(float(rewards[best].mean()))
        save_checkpoint(checkpoint, made_with, state)
        on_progress((generation + 1) / search.generations)
    return Weights(*constrained(method, np.exp(state["mean"])).round(3).tolist()), state["curve"]
