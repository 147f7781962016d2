"""The sub-commands of `priorplan wheel-leg`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    report,
)
from priorplan_core.errors import InputError

if TYPE_CHECKING:
    from wheel_leg_planner.ground import Profile
    from wheel_leg_planner.planner import Plan, Planner
    from wheel_leg_planner.robot import Robot
    from wheel_leg_planner.settings import PlannerSettings

app = new_app("Cross steps and trenches with a wheel-legged robot.")


class _PlannerName(StrEnum):
    learned = "learned"
    cloned = "cloned"
    optimizer = "optimizer"
    locked = "locked"


class _SetName(StrEnum):
    standard = "standard"
    full = "full"
    lidar = "lidar"


Terrain = Annotated[
    Path, typer.Option("--terrain", metavar="FILE", help="CSV with x,left,right; or a PNG or NPY heightmap.")
]
Choice = Annotated[_PlannerName | None, typer.Option("--planner", help="By default the learned network.")]
NoFallback = Annotated[bool, typer.Option("--no-fallback", help="Refuse, instead of trying the optimiser.")]
RobotFile = Annotated[Path | None, typer.Option("--robot", metavar="FILE", help="URDF of another robot.")]
Resolution = Annotated[float | None, typer.Option(metavar="M", help="The size of a heightmap's cells.")]
HeightRange = Annotated[float | None, typer.Option(metavar="M", help="The height of white in a PNG.")]
OriginX = Annotated[float | None, typer.Option(metavar="M", help="The x of a heightmap's first column; -1.")]


@app.command()
@command
def plan(
    terrain: Terrain,
    planner: Choice = None,
    no_fallback: NoFallback = False,
    robot: RobotFile = None,
    resolution: Resolution = None,
    height_range: HeightRange = None,
    origin_x: OriginX = None,
    config: Config = None,
    model: Model = None,
    seed: Seed = 0,
    plot: Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Plan the keyframes for each obstacle, without simulating."""
    chosen = _planner(robot, _settings(config, planner, no_fallback), model)
    profile = _terrain(terrain, chosen.robot, resolution, height_range, origin_x)
    chosen.warm_up()
    plans = chosen.plan_course(profile)
    success = all(found.success for found in plans)
    obstacles = [found.to_json() for found in plans]
    result = {
        "success": success,
        "reason": "" if success else plans[-1].reason,
        "planning_time_s": sum((found.planning_time for found in plans), 0.0),
        "keyframes": obstacles[0]["keyframes"] if obstacles else None,
        "obstacles": obstacles,
    }
    if plot is not None:
        from wheel_leg_planner.plots import draw_plans

        draw_plans(plot, profile, plans)
    summary = ("result", "planned" if success else plans[-1].reason) if plans else ("result", "no obstacle")
    report(result, [summary, *_plan_rows(plans, keyframes=True)], as_json=as_json, out=out, success=success)


@app.command()
@command
def cross(
    terrain: Terrain,
    planner: Choice = None,
    no_fallback: NoFallback = False,
    friction: Annotated[float, typer.Option(metavar="MU", help="Between wheels and ground.")] = 0.8,
    robot: RobotFile = None,
    resolution: Resolution = None,
    height_range: HeightRange = None,
    origin_x: OriginX = None,
    config: Config = None,
    model: Model = None,
    seed: Seed = 0,
    plot: Plot = None,
    replay: Replay = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Drive over the terrain in MuJoCo. A --plot that ends in .gif is an animation."""
    from wheel_leg_planner.sim import course

    chosen = _planner(robot, _settings(config, planner, no_fallback), model)
    profile = _terrain(terrain, chosen.robot, resolution, height_range, origin_x)
    crossing = course.cross(profile, chosen, friction)
    if plot is not None:
        from wheel_leg_planner.plots import animate, draw_crossing

        (animate if plot.suffix.lower() == ".gif" else draw_crossing)(plot, chosen.robot, profile, crossing)
    if replay is not None:
        from priorplan_core.replay import write_replay
        from wheel_leg_planner.staging import stage_crossing

        write_replay(replay, stage_crossing(chosen.robot, profile, crossing))
    result = crossing.to_json()
    rows = [
        ("result", "reached the goal" if crossing.success else crossing.reason),
        ("time", f"{result['time_s']:.2f} s"),
        ("peak acceleration", f"{result['peak_acceleration_m_s2']:.0f} m/s^2"),
        *_plan_rows(crossing.plans, keyframes=False),
    ]
    report(result, rows, as_json=as_json, out=out, success=crossing.success)


@app.command()
@command
def bench(
    set_name: Annotated[_SetName, typer.Option("--set", help="The random terrains.")] = _SetName.standard,
    episodes: Annotated[int, typer.Option(min=1, max=1_000_000, help="Of each kind of obstacle.")] = 100,
    planner: Choice = None,
    no_fallback: NoFallback = False,
    baseline_episodes: Annotated[
        int, typer.Option(min=0, help="Unless --planner is given, the other three also run up to this many.")
    ] = 100,
    robot: RobotFile = None,
    config: Config = None,
    model: Model = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    plot: Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Measure success, time and smoothness on random obstacles."""
    from priorplan_core.workers import on_cluster
    from wheel_leg_planner.evaluate import Experiment, baselines, evaluate

    settings = _settings(config, planner, no_fallback)
    experiment = Experiment(_planner(robot, settings, model).robot, settings, model, set_name.value, seed)
    with on_cluster(cluster):
        summaries = {settings.planner: evaluate(experiment, episodes, workers)}
        for other in baselines(experiment) if planner is None and baseline_episodes else ():
            summaries[other.settings.planner] = evaluate(other, min(episodes, baseline_episodes), workers)
    if plot is not None:
        from wheel_leg_planner.plots import draw_evaluation

        draw_evaluation(plot, summaries)
    result = {"set": set_name.value, "seed": seed, "planner": settings.planner, **summaries[settings.planner]}
    result["baselines"] = {name: summary for name, summary in summaries.items() if name != settings.planner}
    header = (
        "planner",
        "obstacle",
        "success",
        "95% interval",
        "time",
        "peak accel.",
        "planning",
        "plans from",
    )
    rows = [row for name, summary in summaries.items() for row in _bench_rows(name, summary)]
    report(result, rows, as_json=as_json, out=out, header=header)


@app.command()
@command
def train(
    out: OutDir,
    config: Config = None,
    robot: RobotFile = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Clone the optimiser, then reinforce. Run it again to resume; --config gives another recipe."""
    from priorplan_core.workers import on_cluster
    from wheel_leg_planner.formats.urdf import load_robot
    from wheel_leg_planner.learn.recipe import Recipe

    recipe, described = Recipe.load(config), load_robot(robot)
    try:
        from wheel_leg_planner.learn import reinforce, train
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; install priorplan[train]") from None
    files = [f" --{option} {file.name}" for option, file in (("config", config), ("robot", robot)) if file]
    line = f"priorplan wheel-leg train --out DIR --seed {seed}{''.join(files)}"
    with on_cluster(cluster):
        summary = train.train(reinforce.Run(described, recipe, seed, workers), out, line)
    rows = [(name.replace("_", " "), value) for name, value in summary.items() if value is not None]
    report(summary, rows, as_json=as_json)


def _settings(config: Path | None, planner: _PlannerName | None, no_fallback: bool) -> "PlannerSettings":
    from wheel_leg_planner.settings import PlannerSettings

    return PlannerSettings.load(
        config, planner=planner and planner.value, fallback=False if no_fallback else None
    )


def _planner(robot: Path | None, settings: "PlannerSettings", model: Path | None) -> "Planner":
    from wheel_leg_planner.formats.urdf import load_robot
    from wheel_leg_planner.planner import Planner

    return Planner(load_robot(robot), settings, model)


def _terrain(
    path: Path, robot: "Robot", resolution: float | None, height_range: float | None, origin_x: float | None
) -> "Profile":
    from wheel_leg_planner.formats.terrain import GridSettings, load_terrain

    return load_terrain(
        path, robot, GridSettings.load(resolution=resolution, height_range=height_range, origin_x=origin_x)
    )


def _plan_rows(plans: list["Plan"], keyframes: bool) -> list[tuple[str, str]]:
    from math import degrees

    rows = []
    for found in plans:
        source = f"{found.planner}, {found.planning_time * 1e3:.2f} ms" if found.success else "refused"
        rows.append((found.obstacle.description.removeprefix("the "), source))
        if keyframes and found.keyframes is not None:
            rows.append(("  left | right", "body x [m], then front, middle and rear leg [deg]"))
            for number, pair in enumerate(found.keyframes.frames.swapaxes(0, 1), 1):
                sides = (f"{x:7.3f}" + "".join(f"{degrees(a):7.1f}" for a in angles) for x, *angles in pair)
                rows.append((f"  keyframe {number}", "  |".join(sides)))
    return rows


def _bench_rows(name: str, summary: dict[str, Any]) -> list[list[str]]:
    rows = []
    for kind, rate in summary["success_rate"].items():
        low, high = summary["success_interval_95"][kind]
        time, peak = summary["mean_time_s"][kind], summary["peak_acceleration_m_s2"][kind]
        planning = summary["planning_time_s"].get(name)
        rows.append(
            [
                *(name, kind, f"{rate:.1%}", f"{low:.1%} - {high:.1%}"),
                f"{time:.2f} s" if time else "-",
                f"{peak['median']:.0f} m/s^2" if peak else "-",
                f"{planning['median'] * 1e3:.2f} ms" if planning else "-",
                ", ".join(f"{used} {count}" for used, count in summary["planners_used"][kind].items()),
            ]
        )
    return rows
