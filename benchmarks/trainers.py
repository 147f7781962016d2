"""How much faster each `train` is on two cores than on one: `python -m benchmarks.trainers`.

Each recipe is the default one with every count cut by about the same factor, and with updates of full size.
A process first trains a token recipe, which pays for imports, kernels and workers: that is its start-up.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
import yaml

from priorplan.cli import app as priorplan
from priorplan_core.command import command, new_app, report
from priorplan_core.errors import InputError, unknown_name

CUTS = {"arm": 32, "usv": 36, "wheel-leg": 25}  # each leaves about 35 s of one core
TOKEN = 10**6  # a cut that leaves just a job for each worker
HEADER = (
    "trainer",
    "cut",
    "start-up",
    "one core",
    "two cores",
    "ratio with start-up",
    "extrapolated to full size",
)

app = new_app("")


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


@app.command()
@command
def run(names: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(CUTS)}.")] = None) -> None:
    """Time the trainers, with warm kernels, on a machine that is otherwise idle."""
    cores, results, rows = sorted(os.sched_getaffinity(0)), {}, []
    if len(cores) < 2:
        raise InputError("this needs two cores")
    for system in names or CUTS:
        if system not in CUTS:
            raise InputError(unknown_name("trainer", system, CUTS))
        (start_1, one), (start_2, two) = (_pinned(system, cores[:count]) for count in (1, 2))
        cut, full = ((start_1 + factor * one) / (start_2 + factor * two) for factor in (1, CUTS[system]))
        results[system] = {
            "start_up_s": [start_1, start_2],
            "run_s": [one, two],
            "cut_ratio": cut,
            "full_ratio": full,
        }
        seconds = f"{start_1:.1f}, {start_2:.1f} s", f"{one:.1f} s", f"{two:.1f} s"
        rows.append((system, f"1/{CUTS[system]}", *seconds, f"{cut:.2f}", f"{full:.2f}"))
    report(results, rows, as_json=False, out=Path("out/trainers.json"), header=HEADER)


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.trainers")
