"""The paper's experiment: the six strategies on the cup task, at three levels of novelty.

Level 1 repeats training scenes and queries, level 2 asks new queries in those scenes, and level 3 is all new.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean, median
from typing import Any

import numpy as np

from manipulator_sampler.batch import Problem, summary
from manipulator_sampler.learned import LearnedSampler
from manipulator_sampler.planner import ArmPlanner, Plan
from manipulator_sampler.robot import Robot
from manipulator_sampler.settings import PlannerSettings
from manipulator_sampler.sim.worlds import CUP_TASK, Key, Stream, WorkLimit, Worlds, training_kind
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath
from priorplan_core.workers import carried, run_jobs

STRATEGIES = ("us", "ls", "lsg", "lsg-s", "lsg-b", "lsg-bs", "auto")
TIME_LIMIT = 1.0  # s to a first solution, as in the paper
SOLVABLE_WORK = 10_000_000  # of uniform search, a little more than fits into that time
MOST_MISSES = 100  # scenes in a row without a problem, before the task is judged impossible
NEAR_BEST = 1.05
JOB = 200  # problems that a worker takes at once
TURN = 20  # problems that each strategy plans before the next has its turn


def level_problems(
    robot: Robot, level: int, seed: int = 0, model: FilePath | None = None
) -> Iterator[Problem]:
    """Yield a level's problems, one a scene. Only those for which no path is found at all are left out."""
    planner = ArmPlanner(robot, PlannerSettings(sampler="us", focus=True, time_limit=3600), model)
    group = planner.sampler.group if isinstance(planner.sampler, LearnedSampler) else ""
    worlds, misses = Worlds(planner, group), 0
    for keys in _keys(robot, level, seed, model):
        misses += 1
        for problem in itertools.islice(worlds.problems(CUP_TASK, *keys), 1):
            limit = WorkLimit(planner.checker(*problem).world, SOLVABLE_WORK)
            # Not the seed under test, which would keep the problems on which it is lucky.
            if planner.plan(*problem, seed=seed + 1, cancel=limit).success:
                misses = 0
                yield problem
        if misses == MOST_MISSES:
            raise InputError(f"robot {robot.name!r} could not move the cup in {MOST_MISSES} scenes in a row")
    raise InputError("the model was not trained on that many bookshelves", place="--episodes")


def _keys(robot: Robot, level: int, seed: int, model: FilePath | None) -> Iterator[tuple[Key, Key]]:
    """Yield the keys of each scene and of its query."""
    if level == 3:
        yield from ((Key(seed, number, Stream.NEW_SCENES),) * 2 for number in itertools.count())
    network = LearnedSampler(robot, model).network
    if network.card.trained_on.get("problems") != "random":
        raise InputError("was trained on problem files, so it has level 3 only", network.path)
    for number in range(network.card.trained_on["recipe"]["scenes"]):
        if training_kind(number) == CUP_TASK:
            scene = Key(network.card.seed, number, Stream.TRAINING)
            yield scene, scene if level == 1 else Key(seed, number, Stream.NEW_QUERIES)


def contenders(planner: ArmPlanner) -> dict[str, PlannerSettings]:
    """Return the settings of the strategy that the planner was given, or else of all that it can use."""
    settings = planner.settings
    if "time_limit" not in settings.model_fields_set:
        settings = settings.replace(time_limit=TIME_LIMIT + settings.refine)
    if "sampler" in settings.model_fields_set:
        return {settings.sampler: settings}
    return {
        name: settings.replace(sampler=name) for name in (STRATEGIES if planner.sampler else ("us", "auto"))
    }


def compare(
    robot: Robot,
    problems: Sequence[Problem],
    settings: Mapping[str, PlannerSettings],
    seed: int = 0,
    model: FilePath | None = None,
    workers: int | None = 1,
) -> Iterator[dict[str, Plan]]:
    """Yield each problem's plan under each of the named settings."""
    jobs = [problems[first : first + JOB] for first in range(0, len(problems), JOB)]
    compare_some = partial(_compare, robot, settings, seed, carried(model))
    for plans in run_jobs(compare_some, jobs, workers if jobs[1:] else 1):
        yield from plans


def _compare(
    robot: Robot,
    settings: Mapping[str, PlannerSettings],
    seed: int,
    model: FilePath | None,
    problems: Sequence[Problem],
) -> list[dict[str, Plan]]:
    planner = ArmPlanner(robot, model=model)
    for planner.settings in settings.values():
        planner.plan(*problems[0], seed=seed)  # untimed: it fits spheres to the cup
    plans: list[dict[str, Plan]] = [{} for _ in problems]
    # Turns, so that a change in the machine's load meets every strategy alike.
    for first, name in itertools.product(range(0, len(problems), TURN), settings):
        planner.settings = settings[name]
        for index in range(first, min(first + TURN, len(problems))):
            plans[index][name] = planner.plan(*problems[index], seed=seed)
    return plans


def summaries(results: Sequence[Mapping[str, Plan]]) -> dict[str, dict[str, Any]]:
    """Return each strategy's figures.

    With refinement, `near_best` is the time to a path within 5% of the shortest that any strategy found.
    A plan that never got there counts with all its time, so the mean understates a slow strategy's.
    """
    figures = {name: summary([plans[name] for plans in results]) for name in results[0]}
    solved = [plans for plans in results if any(plan.success for plan in plans.values())]
    if len(figures) == 1 or not any(len(plan.history) > 1 for plans in solved for plan in plans.values()):
        return figures
    for name in figures:
        reached, times = zip(*(_near_best(plans[name], _best_known(plans)) for plans in solved), strict=True)
        figures[name]["near_best"] = {
            "rate": fmean(reached),
            "mean_s": fmean(times),
            "median_s": median(times),
        }
    return figures


def table(figures: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    """Return the paper's table for people, header first."""
    rows = [
        ["strategy", "solved", "mean length", "mean search", "with network", "near the best", "mean time"]
    ]
    for name, own in figures.items():
        rows.append([name, f"{own['success_rate']:.1%}"])
        if own["success_rate"]:
            rows[-1].append(f"{own['mean_length']:.3f} rad")
            rows[-1] += [f"{1e3 * own[key]:.3f} ms" for key in ("mean_search_s", "mean_first_solution_s")]
        if own["success_rate"] and "near_best" in own:
            rows[-1] += [f"{own['near_best']['rate']:.1%}", f"{1e3 * own['near_best']['mean_s']:.3f} ms"]
    return [row[: max(map(len, rows[1:]))] for row in rows]


def length_curves(results: Sequence[Mapping[str, Plan]], times: Floats) -> dict[str, Floats]:
    """Return each strategy's median length over the best known at `times` [s]; infinite before a path."""
    curves = {}
    for name in results[0]:
        ratios = np.full((len(results), len(times)), np.inf)
        for row, plans in zip(ratios, results, strict=True):
            for time, length in plans[name].history:
                row[times >= time] = length / _best_known(plans)
        curves[name] = np.median(ratios, axis=0)
    return curves


def _near_best(plan: Plan, best: float) -> tuple[bool, float]:
    times = [time for time, length in plan.history if length <= NEAR_BEST * best]
    return bool(times), min(times, default=plan.planning_time_s)


def _best_known(plans: Mapping[str, Plan]) -> float:
    return min((plan.length for plan in plans.values() if plan.success), default=np.inf)
