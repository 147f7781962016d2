"""The paper's evaluation: many random crossings, each from rest and through the whole pipeline."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest

from priorplan_core.command import tracked
from priorplan_core.files import FilePath
from priorplan_core.workers import carried, kept, run_jobs
from wheel_leg_planner.detector import KINDS, RUN_UP, Kind
from wheel_leg_planner.planner import Planner
from wheel_leg_planner.robot import Robot, scale
from wheel_leg_planner.settings import PlannerSettings
from wheel_leg_planner.sim import terrain
from wheel_leg_planner.sim.course import drive
from wheel_leg_planner.sim.lidar import LidarView
from wheel_leg_planner.sim.rollout import LEG_RATES, TIME, X, accelerations
from wheel_leg_planner.sim.simulator import Simulator
from wheel_leg_planner.sim.terrain import SetName

STREAM = 0  # of random numbers; training uses others, so no seed gives a terrain that was trained on
BANDS, SIZE_BINS = 4, 6
_CHUNK = 20  # episodes in a job


class Experiment(NamedTuple):
    """A planner on a test set. The same seed gives every planner the same episodes."""

    robot: Robot
    settings: PlannerSettings
    model: FilePath | None
    set_name: SetName
    seed: int


class Episode(NamedTuple):
    """One run."""

    kind: Kind
    size: float  # m, of the left side's obstacle, as in the paper
    friction: float
    roughness: float  # m
    success: bool
    reason: str
    planner: str  # "none" for a refusal; "driven" if the robot saw nothing to plan for
    planning_time: float  # s
    crossing_time: float  # s from the start of the motion to its target; NaN on failure
    peak_acceleration: float  # m/s^2
    peak_leg_rate: float  # rad/s


def evaluate(experiment: Experiment, count: int, workers: int | None = None) -> dict[str, Any]:
    """Return the figures of `count` episodes of each kind."""
    return {"episodes": count, **summarise(experiment, run_episodes(experiment, count, workers))}


def baselines(experiment: Experiment) -> list[Experiment]:
    """Return the same experiment for each other planner, on its own. A model's clone is found beside it."""
    clone = None if experiment.model is None else Path(experiment.model).with_name("cloned.onnx")
    models = {"cloned": clone} if clone is None or clone.is_file() else {}
    return [
        experiment._replace(settings=experiment.settings.replace(planner=name, fallback=False), model=model)
        for name, model in (models | {"optimizer": None, "locked": None}).items()
        if name != experiment.settings.planner
        and (name != "cloned" or experiment.settings.planner == "learned")
    ]


def run_episodes(experiment: Experiment, count: int, workers: int | None = None) -> list[Episode]:
    """Run `count` episodes of each kind."""
    experiment = experiment._replace(model=carried(experiment.model))
    chunks = [range(first, min(first + _CHUNK, count)) for first in range(0, count, _CHUNK)]
    jobs = [(experiment, kind, numbers) for kind in KINDS for numbers in chunks]
    results = tracked(run_jobs(_run_chunk, jobs, workers), experiment.settings.planner, len(jobs))
    return [episode for chunk in results for episode in chunk]


def run_episode(experiment: Experiment, kind: Kind, number: int) -> Episode:
    """Run one episode; a refusal is a failure."""
    robot, (planner, simulator) = experiment.robot, _tools(experiment)
    random = np.random.default_rng([experiment.seed, STREAM, KINDS.index(kind), number])
    case = terrain.random_case(robot, experiment.set_name, kind, random)
    simulator.reset(case.world)
    look = LidarView(simulator, case.pose_error, random) if experiment.set_name == "lidar" else None
    run_up = RUN_UP * scale(robot)
    run = drive(simulator, planner, look or (lambda: case.world.terrain), case.far_x + run_up)
    started, ended = (np.argmax(run.log[:, X] >= x) for x in (min(case.edges) - run_up, case.far_x + run_up))
    return Episode(
        *(kind, case.sizes[0], case.world.friction, case.roughness, run.success, run.reason),
        run.plans[-1].planner if run.plans else "driven",
        run.plans[-1].planning_time if run.plans else math.nan,
        float(run.log[ended, TIME] - run.log[started, TIME]) if run.success else math.nan,
        float(accelerations(run.log[started:]).max(initial=0.0)),
        float(np.abs(run.log[:, LEG_RATES : LEG_RATES + 6]).max()),
    )


def _run_chunk(job: tuple[Experiment, Kind, range]) -> list[Episode]:
    return [run_episode(job[0], job[1], number) for number in job[2]]


@kept
def _tools(experiment: Experiment) -> tuple[Planner, Simulator]:
    planner = Planner(experiment.robot, experiment.settings, experiment.model)
    planner.warm_up()
    return planner, Simulator(experiment.robot)


def summarise(experiment: Experiment, episodes: Sequence[Episode]) -> dict[str, Any]:
    """Return the figures that `bench` prints. Most are given for each kind of obstacle."""
    kinds = {kind: _figures(experiment, [e for e in episodes if e.kind == kind]) for kind in KINDS}
    summary: dict[str, Any] = {name: {kind: kinds[kind][name] for kind in KINDS} for name in kinds[KINDS[0]]}
    used = sorted({episode.planner for episode in episodes} - {"none", "driven"})
    summary["planning_time_s"] = {
        name: _spread([e.planning_time for e in episodes if e.planner == name]) for name in used
    }
    return summary


def _figures(experiment: Experiment, episodes: Sequence[Episode]) -> dict[str, Any]:
    crossed = [episode for episode in episodes if episode.success]
    interval = binomtest(len(crossed), len(episodes)).proportion_ci(method="wilson")
    low, high = terrain.size_range(experiment.robot, experiment.set_name, episodes[0].kind)
    sizes = low * (1 - terrain.MAX_SHRINK), high
    bands = {
        "friction": terrain.FRICTION,
        "roughness": (0.0, terrain.MAX_ROUGHNESS * scale(experiment.robot)),
    }
    failed = (e for e in episodes if not e.success)
    return {
        "success_rate": len(crossed) / len(episodes),
        "success_interval_95": [interval.low, interval.high],
        "mean_time_s": float(np.mean([e.crossing_time for e in crossed])) if crossed else None,
        "peak_acceleration_m_s2": _spread([e.peak_acceleration for e in crossed]),
        "peak_leg_rate_rad_s": _spread([e.peak_leg_rate for e in crossed]),
        "planners_used": dict(Counter(episode.planner for episode in episodes)),
        "failures": dict(Counter("refused" if e.planner == "none" else e.reason for e in failed)),
        "by_size": [row for row, _ in _binned(episodes, "size", sizes, SIZE_BINS)],
        **{
            f"by_{field}": [
                row | {"by_size": [cell for cell, _ in _binned(band, "size", sizes, SIZE_BINS)]}
                for row, band in _binned(episodes, field, span, BANDS)
            ]
            for field, span in bands.items()
        },
    }


def _binned(
    episodes: Sequence[Episode], field: str, span: tuple[float, float], count: int
) -> Iterator[tuple[dict[str, Any], list[Episode]]]:
    edges = np.linspace(*span, count + 1)
    bins = np.digitize([getattr(episode, field) for episode in episodes], edges[1:-1])
    for k in range(count):
        inside = [episode for episode, where in zip(episodes, bins, strict=True) if where == k]
        rate = sum(episode.success for episode in inside) / len(inside) if inside else None
        yield {"from": edges[k], "to": edges[k + 1], "episodes": len(inside), "success_rate": rate}, inside


def _spread(values: Sequence[float]) -> dict[str, float] | None:
    if not values:
        return None
    least, median, p99, most = np.percentile(values, [0, 50, 99, 100]).tolist()
    return {"min": least, "median": median, "mean": float(np.mean(values)), "p99": p99, "max": most}
