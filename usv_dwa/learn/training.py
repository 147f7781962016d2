"""`priorplan usv train`: constant weights first, then the two policies, into one folder."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from priorplan_core.command import progress
from priorplan_core.errors import InputError
from priorplan_core.files import write_text
from priorplan_core.networks import ModelCard
from priorplan_core.paths import data_path
from usv_dwa.dwa.state import Weights
from usv_dwa.learn.recipe import Ppo, Recipe, Stage
from usv_dwa.learn.search import search_weights
from usv_dwa.plots import plot_learning_curves
from usv_dwa.policy import LAYOUTS, ConstantWeights, Policy, model_name
from usv_dwa.settings import Method
from usv_dwa.vessel import Vessel

# `learned` starts from the weights of `fixed`; `paper` takes its horizon, which it does not learn, from b1.
STARTS_FROM: dict[Method, Method] = {"learned": "fixed", "paper": "b1"}


def train(
    out: Path,
    methods: Sequence[Method],
    vessel: Vessel,
    recipe: Recipe,
    seed: int,
    workers: int | None,
    command: str,
) -> dict[str, Any]:
    """Write each method's model file and learning curve into `out`. Run again, it resumes."""
    constants: dict[Method, Weights] = {}
    curves: dict[str, tuple[Sequence[str], list[list[float]]]] = {}
    for method in dict.fromkeys(STARTS_FROM.get(method, method) for method in methods):
        with progress(f"Searching weights for {method}", 1.0) as set_done:
            checkpoint = out / "checkpoints" / f"{method}.npz"
            constants[method], rewards = search_weights(
                method, vessel, recipe, seed, checkpoint, workers, set_done
            )
        values = ConstantWeights.parse({"method": method, **constants[method]._asdict()}).model_dump()
        write_text(
            out / model_name(method), f"# Made by: {command}\n{yaml.safe_dump(values, sort_keys=False)}"
        )
        curves[method] = (
            ("generation", "reward"),
            [[index, reward] for index, reward in enumerate(rewards, 1)],
        )
        logging.getLogger(__name__).warning("Wrote %s", out / model_name(method))
    for method in (method for method in methods if method in STARTS_FROM):
        curves[method] = _train_network(
            out, method, constants[STARTS_FROM[method]], vessel, recipe, seed, workers, command
        )
        logging.getLogger(__name__).warning("Wrote %s", out / model_name(method))
    for name, (columns, rows) in curves.items():
        lines = [",".join(columns), *(",".join(f"{value:.7g}" for value in row) for row in rows)]
        write_text(out / "curves" / f"{name}.csv", "\n".join(lines) + "\n")
    plot_learning_curves(out / "curves" / "reward.png", curves)
    return {
        name: {"model": str(out / model_name(name)), "reward": rows[-1][1]}
        for name, (_, rows) in curves.items()
    }


def _train_network(
    out: Path,
    method: Method,
    start: Weights,
    vessel: Vessel,
    recipe: Recipe,
    seed: int,
    workers: int | None,
    command: str,
) -> tuple[Sequence[str], list[list[float]]]:
    from usv_dwa.learn.environment import WeightsEnv
    from usv_dwa.learn.ppo import CURVE_COLUMNS, Round, train_policy

    setup = recipe.learned
    if method == "paper":
        setup = recipe.paper or Ppo.load(data_path("config/usv/paper.yaml"))
        start = start._replace(clearance=1.0, line=1.0)
    if (setup.observation == "rich") != (method == "learned"):
        raise InputError(f"{setup.observation!r} is the other policy's", place=f"{method}.observation")
    later = recipe.stages if method == "learned" else ()
    stages = [Stage(rounds=setup.rounds, learning_rate=setup.learning_rate, reward=recipe.reward), *later]
    rounds = [
        Round(rate, stage.reward)
        for stage in stages
        for rate in np.linspace(stage.learning_rate, setup.final_learning_rate, stage.rounds).tolist()
    ]
    card = ModelCard(
        system="usv",
        fits={"vessel": "any: inputs and outputs are in the vessel's own units"},
        inputs={"method": method, "layout": LAYOUTS[method], "first_weights": list(start)},
        trained_on={
            "vessel": vessel.model_dump(),
            "reward": recipe.reward.model_dump(),
            "ppo": setup.model_dump(),
            "start": list(start),
            "stages": [stage.model_dump() for stage in later],
        },
        command=command,
        seed=seed,
    )
    make_env = partial(WeightsEnv, vessel, Policy(method, start), setup)
    with progress(f"Training {method}", 1.0) as set_done:
        checkpoint = out / "checkpoints" / f"{method}.npz"
        return CURVE_COLUMNS, train_policy(
            make_env, setup, rounds, card, out / model_name(method), checkpoint, workers, set_done
        )
