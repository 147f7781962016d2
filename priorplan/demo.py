"""The demo: each system's own task, side by side on the cores, which halves the first run's compiling."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from priorplan_core.workers import run_jobs, worker_count

PACKAGES = {"arm": "manipulator_sampler", "usv": "usv_dwa", "wheel_leg": "wheel_leg_planner"}


class Shown(NamedTuple):
    """One system's demo."""

    result: dict[str, Any]  # as its own sub-command prints it
    summary: str
    picture: Path
    replay: Path


def run_demos(folder: Path, seed: int, workers: int | None) -> dict[str, Shown]:
    """Run the three tasks and write their pictures and replays into `folder`."""
    jobs = [(package, folder.absolute() / f"{name}.png", seed) for name, package in PACKAGES.items()]
    # On two cores, three processes finish sooner than two, of which one would compile two systems.
    count = workers or (len(jobs) if worker_count(None) > 1 else 1)
    outcomes = run_jobs(_run, jobs, min(count, len(jobs)))
    return {
        name: Shown(*outcome, folder / f"{name}.png", folder / f"{name}.html")
        for name, outcome in zip(PACKAGES, outcomes, strict=True)
    }


def _run(job: tuple[str, Path, int]) -> tuple[dict[str, Any], str]:
    package, picture, seed = job
    result, summary = import_module(f"{package}.demo").run_demo(picture, seed)
    return result, summary
