"""Planning every problem in a folder."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple
from uuid import uuid4

from manipulator_sampler.formats.problem import load_problem, naming_files
from manipulator_sampler.motion import OUR_SEARCH, Motion, plan_motion
from manipulator_sampler.planner import ArmPlanner, Plan
from priorplan_core.workers import run_jobs

_planner_of_run: dict[str, ArmPlanner] = {}  # a worker keeps its planner from one problem to the next


class Batch(NamedTuple):
    """How to plan each problem. All of it must survive pickling."""

    new_planner: Callable[[], ArmPlanner]
    seed: int = 0  # the same for each problem, so that `arm plan` repeats any one of them
    search: str = OUR_SEARCH
    timed: bool = False
    time_limit: float | None = None  # s; replaces the requests' own


def plan_problems(batch: Batch, files: Sequence[tuple[Path, Path]], workers: int | None) -> Iterator[Motion]:
    """Yield the result for each pair of scene and request files, in order."""
    return run_jobs(partial(_plan, uuid4().hex, batch), files, workers)


def _plan(run: str, batch: Batch, files: tuple[Path, Path]) -> Motion:
    if run not in _planner_of_run:
        _planner_of_run.clear()
        _planner_of_run[run] = batch.new_planner()
    planner = _planner_of_run[run]
    scene, request = load_problem(*files, planner.robot, time_limit=batch.time_limit)
    with naming_files(*files):
        return plan_motion(planner, scene, request, batch.seed, search=batch.search, timed=batch.timed)


def summary(plans: Sequence[Plan]) -> dict[str, Any]:
    """Return the share of problems solved, and means and medians over those; None if there are none."""
    solved = [plan for plan in plans if plan.success]

    def over_solved(average: Callable[[list[float]], float], field: str) -> float | None:
        return average([getattr(plan, field) for plan in solved]) if solved else None

    return {
        "success_rate": len(solved) / len(plans),
        "mean_length": over_solved(fmean, "length"),
        "mean_first_solution_s": over_solved(fmean, "first_solution_s"),
        "mean_search_s": over_solved(fmean, "search_s"),
        "median_planning_time_s": over_solved(median, "planning_time_s"),
    }
