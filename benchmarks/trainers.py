"""How much faster each `train` is on two cores than on one: `python -m benchmarks trainers`.

Each recipe is the default one with every count cut by about the same factor, and with updates of full size.
A process first trains a token recipe, which pays for imports, kernels and workers: that is its start-up.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from benchmarks.measure import Missing, Row
from priorplan.cli import app as priorplan

CUTS = {"arm": 32, "usv": 36, "wheel-leg": 25}  # each leaves about 35 s of one core
TOKEN = 10**6  # a cut that leaves just a job for each worker


def recipe(system: str, cut: float) -> dict[str, Any]:
    """Return a system's default recipe with 1 / `cut` of its work."""

    def part(count: int, least: int = 1) -> int:
        return max(round(count / cut), least)

    if system == "arm":
        from manipulator_sampler.learn.data import JOB
        from manipulator_sampler.learn.train import Recipe as ArmRecipe

        return {"scenes": part(ArmRecipe().scenes, JOB + 1), "updates": part(ArmRecipe().updates)}
    if system == "wheel-leg":
        from wheel_leg_planner.learn.recipe import Recipe as LegRecipe

        legs = LegRecipe().model_dump(mode="json")
        legs["cloning"]["solutions"] = part(legs["cloning"]["solutions"], 6)
        for stage in legs["stages"]:
            stage |= {"updates": part(stage["updates"])} | ({"terrains": 2} if cut == TOKEN else {})
        return legs
    from priorplan_core.paths import data_path
    from usv_dwa.learn.recipe import Ppo, Recipe

    full, paper = Recipe(), Ppo.load(data_path("config/usv/paper.yaml"))
    rounds, token = (
        full.learned.rounds + sum(stage.rounds for stage in full.stages),
        {"steps": 8} if cut == TOKEN else {},
    )
    return {
        "search": {"generations": 1, "cases": part(full.search.generations * full.search.cases)}
        | ({"candidates": 4} if token else {}),
        "learned": {"rounds": 1, "updates": part(rounds * full.learned.updates)} | token,
        "stages": [],
        "paper": paper.model_dump(mode="json")
        | {"rounds": 1, "updates": part(paper.rounds * paper.updates)}
        | token,
    }


def _train(system: str, cut: float) -> float:
    began = time.perf_counter()
    with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        Path(folder, "recipe.yaml").write_text(yaml.safe_dump(recipe(system, cut)))
        words = [system, "train", "--out", folder, "--config", f"{folder}/recipe.yaml"]
        if priorplan(words, standalone_mode=False):
            raise RuntimeError(f"{system} train failed")
    return time.perf_counter() - began


def _pinned(system: str, cores: list[int]) -> list[float]:
    """Return the start-up and the cut run's time [s], in a process that may use only these cores."""
    cuts = TOKEN, CUTS[system]
    code = f"from benchmarks.trainers import _train; print([_train({system!r}, cut) for cut in {cuts}])"
    pin = partial(os.sched_setaffinity, 0, cores)
    done = subprocess.run([sys.executable, "-c", code], preexec_fn=pin, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    times: list[float] = json.loads(done.stdout)
    return times


def rows() -> Iterator[Row]:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise Missing("there is only one core")
    for system, cut in CUTS.items():
        (start_1, one), (start_2, two) = (_pinned(system, cores[:count]) for count in (1, 2))
        row = partial(Row, f"{system}-train", "cli")
        yield row(f"1/{cut} of the recipe on two cores", two, "one core", one)
        yield row("the same with its start-up", start_2 + two, "one core", start_1 + one)
