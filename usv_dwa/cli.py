"""The sub-commands `run`, `bench`, `paper` and `train`."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from priorplan_core.command import (
    Cluster,
    Config,
    Json,
    Model,
    Out,
    OutDir,
    Plot,
    Replay,
    Seed,
    Workers,
    command,
    new_app,
    progress,
    report,
)
from priorplan_core.errors import InputError

app = new_app("Follow a route with a boat.")


class MethodName(StrEnum):
    """Where the weights come from."""

    learned = "learned"
    fixed = "fixed"
    paper = "paper"
    a = "a"
    b1 = "b1"
    b2 = "b2"


def _file(name: str, description: str) -> Any:
    return typer.Option(name, metavar="FILE", help=description)


VesselName = Annotated[
    str, typer.Option("--vessel", metavar="NAME|FILE", help="patrol, otter, wamv or YAML.")
]
Methods = Annotated[list[MethodName] | None, typer.Option("--method", help="May be given several times.")]


def _names(methods: list[MethodName] | None, default: list[MethodName]) -> list[Any]:
    return [method.value for method in dict.fromkeys(methods or default)]


def _figure(value: float | None, unit: str, digits: int = 1) -> str:
    return "-" if value is None else f"{value:,.{digits}f} {unit}".strip()


@app.command()
@command
def run(
    route: Annotated[Path | None, _file("--route", "CSV, GPX, .plan, .waypoints, RTZ or GeoJSON.")] = None,
    land: Annotated[Path | None, _file("--map", "Land, as GeoJSON or a Nav2 map's YAML.")] = None,
    traffic: Annotated[Path | None, _file("--traffic", "A DNV traffic situation, or a CSV table.")] = None,
    case: Annotated[int | None, typer.Option(help="Which case of a traffic table.")] = None,
    vessel: VesselName = "patrol",
    method: Annotated[MethodName, typer.Option(help="Where the weights come from.")] = MethodName.learned,
    seed: Seed = 0,
    config: Config = None,
    model: Model = None,
    plot: Plot = None,
    replay: Replay = None,
    out: Annotated[
        Path | None, _file("--out", "The result as .json, or the track as .csv, .geojson or .gpx.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Sail a route in the simulator; without files, the demo task."""
    from usv_dwa import RunSettings, load_policy, load_scenario, load_vessel, simulate
    from usv_dwa.formats.tracks import track_format, write_track

    boat, settings, policy = load_vessel(vessel), RunSettings.load(config), load_policy(method.value, model)
    if route or land or traffic or case is not None:
        scenario, frame = load_scenario(route, land, traffic, case)
    else:
        from usv_dwa.demo import demo_scenario

        scenario, frame = demo_scenario(seed), None
    track_out = out if out and track_format(out, frame is not None) != ".json" else None
    with progress("Sailing", scenario.route.along[-1]) as set_done:
        sailed = simulate(scenario, boat, policy, settings, set_done)
    result = sailed.summary() | {"track": sailed.track}
    if frame:
        result["track_lonlat"] = frame.to_lonlat(sailed.track[:, 1:3])
    if track_out:
        write_track(track_out, sailed.track, result.get("track_lonlat"))
    if plot:
        from usv_dwa.plots import plot_run

        plot_run(plot, scenario, sailed)
    if replay is not None:
        from priorplan_core.replay import write_replay
        from usv_dwa.staging import stage_run

        write_replay(replay, stage_run(scenario, boat, sailed))
    report(result, _run_rows(result), as_json=as_json, out=None if track_out else out, success=sailed.success)


def _run_rows(result: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        ("result", result["reason"]),
        ("time", _figure(result["time_s"], "s")),
        ("distance", _figure(result["distance_m"], "m")),
        ("mean cross-track error", _figure(result["mean_cross_track_m"], "m", 2)),
        ("least clearance", _figure(result["min_clearance_m"], "m", 2)),
        ("nearest ship", _figure(result["min_ship_distance_m"], "m")),
    ]


@app.command()
@command
def bench(
    episodes: Annotated[int, typer.Option(min=1, max=100_000, help="How many cases.")] = 100,
    methods: Methods = None,
    floor: Annotated[bool, typer.Option("--floor", help="Also find the best possible detours.")] = False,
    vessel: VesselName = "patrol",
    seed: Seed = 0,
    config: Config = None,
    model: Model = None,
    workers: Workers = None,
    cluster: Cluster = None,
    plot: Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Sail the random test set. Further methods are compared with the first, where both arrive."""
    from priorplan_core.workers import on_cluster
    from usv_dwa import RunSettings, load_policy, load_vessel
    from usv_dwa.evaluate import Trial, bench

    names = _names(methods, [MethodName.learned])
    for name in names:
        load_policy(name, model)  # refuse a bad file before any worker starts
    trial = Trial(names, model, load_vessel(vessel), RunSettings.load(config), seed, floor)
    with on_cluster(cluster):
        result = bench(trial, episodes, workers)
    by_method = result.get("methods", {names[0]: result})
    if plot:
        from usv_dwa.plots import plot_bench

        plot_bench(plot, by_method)
    rows = [
        [name, f"{one['success_rate']:.1%}", one["collisions"], *_means(one.get("shared", one))]
        + (_means(one["shared"]["first"]) if name != names[0] else [])
        for name, one in by_method.items()
    ]
    rows += [["best detours", "", "", _figure(result["floor_cross_track_m"], "m", 2)]] if floor else []
    header = ["method", "arrived", "collisions", "cross-track", "time"]
    header += [f"{names[0]} on the same cases", ""] if len(names) > 1 else []
    report(result, rows, as_json=as_json, out=out, header=header)


def _means(figures: Mapping[str, Any]) -> list[str]:
    return [_figure(figures["mean_cross_track_m"], "m", 2), _figure(figures["mean_time_s"], "s")]


@app.command()
@command
def paper(
    out: OutDir = Path("out"), methods: Methods = None, model: Model = None, as_json: Json = False
) -> None:
    """Sail the paper's scenarios A and B, and make its table and plots."""
    from usv_dwa import load_policy, load_vessel, simulate
    from usv_dwa.plots import plot_comparison
    from usv_dwa.sim.cases import paper_scenario

    vessel = load_vessel("patrol").replace(
        hull=None, max_accel=3.0
    )  # in the paper it follows commands exactly
    policies = [load_policy(name, model) for name in _names(methods, list(MethodName))]
    result: dict[str, Any] = {}
    for name in "AB":
        runs = {policy.method: simulate(paper_scenario(name), vessel, policy) for policy in policies}
        plot_comparison(out / f"usv_scenario_{name}.png", paper_scenario(name), runs)
        result[name] = {method: run.summary() for method, run in runs.items()}
    rows = [
        (name, method, _figure(one["path_inconsistency"], "", 4), _figure(one["time_s"], "s"), one["reason"])
        for name, methods_run in result.items()
        for method, one in methods_run.items()
    ]
    header = ("scenario", "method", "PI", "time", "result")
    report(result, rows, as_json=as_json, out=out / "usv_scenarios.json", header=header)


@app.command()
@command
def train(
    out: OutDir,
    methods: Methods = None,
    vessel: VesselName = "patrol",
    seed: Seed = 0,
    config: Config = None,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Search constant weights and train the policies; by default, all. Run it again to resume."""
    from importlib.util import find_spec

    from priorplan_core.workers import on_cluster
    from usv_dwa import load_vessel
    from usv_dwa.learn.recipe import Recipe
    from usv_dwa.learn.training import STARTS_FROM, train

    names, boat, recipe = _names(methods, list(MethodName)), load_vessel(vessel), Recipe.load(config)
    if STARTS_FROM.keys() & names and not (find_spec("stable_baselines3") and find_spec("onnx")):
        raise InputError("training a policy needs the extra: pip install 'priorplan[train]'")
    words = [f"--config {config.name}"] if config else []
    words += [f"--vessel {Path(vessel).name}"] if vessel != "patrol" else []
    made_by = " ".join(["priorplan usv train --out DIR", *words, f"--seed {seed}"])
    with on_cluster(cluster):
        result = train(out, names, boat, recipe, seed, workers, made_by)
    rows = [(name, one["model"], f"{one['reward']:.2f}") for name, one in result.items()]
    report(result, rows, as_json=as_json, header=("method", "model", "last reward"))
