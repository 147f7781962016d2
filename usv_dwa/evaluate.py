"""The test set's figures, and the least cross-track error that any planner could reach on it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from priorplan_core.arrays import Floats
from priorplan_core.command import tracked
from priorplan_core.files import FilePath
from priorplan_core.workers import carried, kept, run_jobs
from usv_dwa.policy import Policy, load_policy, model_name
from usv_dwa.settings import Method, RunSettings
from usv_dwa.sim.cases import TEST, outline, random_case
from usv_dwa.sim.voyage import simulate
from usv_dwa.sim.world import Scenario
from usv_dwa.vessel import Vessel

_MOVES = ((1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2))
_CELLS_PER_REACH = 16
_BAND_REACHES = 5  # to each side of a leg

Models = list[tuple[Method, FilePath | None]]  # each method, and its file unless it is the shipped one


class Trial(NamedTuple):
    """What to sail the test set with."""

    methods: Sequence[Method]
    model: Path | None
    vessel: Vessel
    settings: RunSettings
    seed: int
    floor: bool = False


@kept
def _policies(models: Models) -> list[Policy]:
    return [load_policy(*model) for model in models]


def _model_file(model: Path | None, method: Method) -> FilePath | None:
    return carried(model / model_name(method) if model and model.is_dir() else model)


def _sail_case(trial: Trial, models: Models, index: int) -> tuple[list[dict[str, Any]], float]:
    case = random_case(trial.seed, index, TEST, trial.vessel)
    runs = [simulate(case, trial.vessel, policy, trial.settings) for policy in _policies(models)]
    floor = least_cross_track(case, trial.vessel, trial.settings) if trial.floor else np.nan
    return [run.summary() for run in runs], floor


def _mean(cases: Sequence[Mapping[str, Any]], key: str) -> float | None:
    return float(np.mean([case[key] for case in cases])) if cases else None


def _means(cases: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {"mean_cross_track_m": _mean(cases, "mean_cross_track_m"), "mean_time_s": _mean(cases, "time_s")}


def bench(trial: Trial, episodes: int, workers: int | None) -> dict[str, Any]:
    """Return the first method's figures and, under `methods`, each one's. Means are over the arrivals.

    A method's `shared` means are over the cases that the first method finished too, beside the first's.
    """
    models = [(method, _model_file(trial.model, method)) for method in trial.methods]
    jobs = run_jobs(partial(_sail_case, trial, models), range(episodes), workers)
    results, floors = zip(*tracked(jobs, "Sailing", episodes), strict=True)
    methods: dict[str, dict[str, Any]] = {}
    for column, method in enumerate(trial.methods):
        cases = [row[column] for row in results]
        both = [row for row in results if row[0]["success"] and row[column]["success"]]
        methods[method] = {
            "success_rate": _mean(cases, "success"),
            "collisions": sum(case["collided"] for case in cases),
            **_means([case for case in cases if case["success"]]),
            "min_clearance_m": min(case["min_clearance_m"] for case in cases),
            "shared": {
                "cases": len(both),
                **_means([row[column] for row in both]),
                "first": _means([row[0] for row in both]),
            },
            "cases": cases,
        }
    result = {"method": trial.methods[0], **methods[trial.methods[0]]}
    del result["shared"]
    result |= {"methods": methods} if len(methods) > 1 else {}
    return result | ({"floor_cross_track_m": float(np.nanmean(floors))} if trial.floor else {})


def least_cross_track(case: Scenario, vessel: Vessel, settings: RunSettings) -> float:
    """Return the mean error [m] of the best detours: all obstacles known, no inertia, the least margin."""
    boat, route = vessel.as_boat(), case.route.points
    blocked = outline(case.land, 0.5 * boat.beam + settings.as_tuning(boat).margin)
    shapely.prepare(blocked)
    legs = [_best_leg(route, start, end, blocked, boat.reach) for start, end in pairwise(route)]
    strayed, sailed = np.sum(legs, axis=0)
    return float(strayed / sailed)


def _best_leg(
    route: Floats, start: Floats, end: Floats, blocked: shapely.Geometry, reach: float
) -> tuple[float, float]:
    """Return the summed error [m^2] and the length [m] of the path that strays least from one leg."""
    steps = round(float(np.hypot(*(end - start))) / reach * _CELLS_PER_REACH)
    step, half, lead = (end - start) / steps, _BAND_REACHES * _CELLS_PER_REACH, 2 * _CELLS_PER_REACH
    along, across = np.mgrid[-lead : steps + lead + 1, -half : half + 1]
    points = (start + along[..., None] * step + across[..., None] * [-step[1], step[0]]).reshape(-1, 2)
    legs, offsets = np.diff(route, axis=0), points[:, None] - route[:-1]
    shares = np.clip(np.sum(offsets * legs, axis=2) / np.sum(legs**2, axis=1), 0, 1)
    error = np.linalg.norm(offsets - shares[..., None] * legs, axis=2).min(axis=1)
    free, index = ~shapely.contains_xy(blocked, *points.T), np.arange(len(points)).reshape(along.shape)
    tails = np.concatenate(
        [index[: len(index) - i, max(-j, 0) : index.shape[1] - max(j, 0)].ravel() for i, j in _MOVES]
    )
    heads = np.concatenate([index[i:, max(j, 0) : index.shape[1] - max(-j, 0)].ravel() for i, j in _MOVES])
    tails, heads = (nodes[free[tails] & free[heads]] for nodes in (tails, heads))
    costs = np.hypot(*(points[heads] - points[tails]).T) * (
        0.5 * (error[tails] + error[heads]) + 1e-3 * reach
    )
    graph = coo_array(
        (costs, (tails.astype(np.int32), heads.astype(np.int32))), shape=(len(points),) * 2
    ).tocsr()
    previous = dijkstra(graph, directed=False, indices=index[lead, half], return_predecessors=True)[1]
    path = [index[lead + steps, half]]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    lengths = np.hypot(*np.diff(points[path], axis=0).T)
    strayed = float(lengths @ (0.5 * (error[path][1:] + error[path][:-1])))
    return (strayed if len(path) > 1 else np.nan), float(lengths.sum())
