"""Planning every problem in a folder."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean, median
from typing import Any
from uuid import UUID, uuid4

from manipulator_sampler.formats.problem import load_problem, naming_files
from manipulator_sampler.motion import OUR_SEARCH, Motion, plan_motion
from manipulator_sampler.planner import ArmPlanner, Plan
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.settings import PlannerSettings
from priorplan_core.files import FilePath
from priorplan_core.workers import carried, kept, reader, run_jobs, worker_count

type Problem = tuple[Scene, Request]

JOB = 10  # problems that a worker takes at once, with one copy of the robot


@dataclass(frozen=True)
class Batch:
    """How to plan each problem."""

    robot: Robot = field(compare=False)
    settings: PlannerSettings
    model: FilePath | None = None
    seed: int = 0  # the same for each problem, so that `arm plan` repeats any one of them
    search: str = OUR_SEARCH
    timed: bool = False
    time_limit: float | None = None  # s; replaces the requests' own
    identity: UUID = field(default_factory=uuid4)  # stands for the robot, whose copies are never equal


def plan_problems(batch: Batch, files: Sequence[tuple[Path, Path]], workers: int | None) -> Iterator[Motion]:
    """Yield the result for each pair of scene and request files, in order."""
    size = min(JOB, math.ceil(len(files) / worker_count(workers)))
    jobs = (
        [
            (pair, reader(load_problem, *pair, batch.robot, (), batch.time_limit))
            for pair in files[first : first + size]
        ]
        for first in range(0, len(files), size)
    )
    plan = partial(_plan, replace(batch, model=carried(batch.model)))
    return chain.from_iterable(run_jobs(plan, jobs, workers))


@kept
def _planner(batch: Batch) -> ArmPlanner:
    planner = ArmPlanner(batch.robot, batch.settings, batch.model)
    planner.warm_up()  # compiling must not count against the deadline
    return planner


def _plan(batch: Batch, problems: Sequence[tuple[tuple[Path, Path], Callable[[], Problem]]]) -> list[Motion]:
    planner, motions = _planner(batch), []
    for files, read in problems:
        problem = read()
        with naming_files(*files):
            motions.append(plan_motion(planner, *problem, batch.seed, search=batch.search, timed=batch.timed))
    return motions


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
