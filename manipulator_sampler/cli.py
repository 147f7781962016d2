"""The sub-commands."""

from itertools import islice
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
    tracked,
)
from priorplan_core.errors import InputError, shown
from priorplan_core.startup import without_pyplot

if TYPE_CHECKING:
    from manipulator_sampler.motion import Motion
    from manipulator_sampler.planner import ArmPlanner
    from manipulator_sampler.problem import Request, Scene
    from manipulator_sampler.robot import Robot
    from manipulator_sampler.settings import PlannerSettings

app = new_app("Plan collision-free motions for an arm.")


def _file(name: str, text: str) -> Any:
    return typer.Option(name, metavar="FILE", help=text)


Urdf = Annotated[Path | None, _file("--urdf", "The robot, as URDF or xacro; by default our own arm.")]
Srdf = Annotated[Path | None, _file("--srdf", "Its groups, named states and the links that may touch.")]
JointLimits = Annotated[Path | None, _file("--joint-limits", "MoveIt's joint_limits.yaml, for a trajectory.")]
XacroArgs = Annotated[
    list[str] | None, typer.Option("--xacro-arg", metavar="NAME:=VALUE", help="For a xacro.")
]
Sampler = Annotated[
    str | None, typer.Option(metavar="NAME", help="auto (the default), us, ls, lsg, lsg-s, lsg-b or lsg-bs.")
]
Search = Annotated[
    str, typer.Option("--planner", metavar="NAME", help="birrt, or ompl:RRTConnect and so on.")
]
Refine = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Improve the first path for this long.")
]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Replaces the request's allowed_planning_time.")
]
Problems = Annotated[Path | None, typer.Option(metavar="DIR", help="Pairs of sceneN.yaml and requestN.yaml.")]


@app.command()
@command
def plan(
    scene_file: Annotated[Path, _file("--scene", "A moveit_msgs/PlanningScene, as YAML.")],
    request_file: Annotated[Path, _file("--request", "A moveit_msgs/MotionPlanRequest, as YAML.")],
    urdf: Urdf = None,
    srdf: Srdf = None,
    joint_limits: JointLimits = None,
    xacro_args: XacroArgs = None,
    cloud: Annotated[
        list[Path] | None, _file("--cloud", "Obstacle points: PCD, PLY, CSV, XYZ or NPY.")
    ] = None,
    cloud_radius: Annotated[
        float, typer.Option(metavar="METRES", help="The ball that a point fills.")
    ] = 0.01,
    sampler: Sampler = None,
    search: Search = "birrt",
    refine: Refine = None,
    time_limit: TimeLimit = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Run the trajectory in MuJoCo.")] = False,
    seed: Seed = 0,
    config: Config = None,
    model: Model = None,
    plot: Plot = None,
    replay: Replay = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Plan one motion, and time it if the joints' limits are known."""
    from manipulator_sampler.formats.clouds import load_cloud
    from manipulator_sampler.formats.problem import load_problem, naming_files
    from manipulator_sampler.motion import plan_motion

    settings = _settings(config, search, sampler=sampler, refine=refine, time_limit=time_limit)
    robot = _robot(urdf, srdf, joint_limits, xacro_args)
    clouds = [load_cloud(file, cloud_radius) for file in cloud or ()]
    scene, request = load_problem(scene_file, request_file, robot, clouds, time_limit)
    planner = _warm_planner(robot, settings, model)
    with naming_files(scene_file, request_file), without_pyplot():  # toppra would take 0.3 s over it
        motion = plan_motion(planner, scene, request, seed, search=search)
    result, rows = motion.as_json(), _plan_rows(motion)
    if simulate and motion.plan.success:
        outcome, row = _simulated(robot, scene, request, motion)
        result, rows = result | outcome, [*rows, row]
    if plot is not None:
        from manipulator_sampler.plots import draw_motion

        draw_motion(plot, robot, scene, request, motion)
    if replay is not None:
        from manipulator_sampler.staging import stage_motion
        from priorplan_core.replay import write_replay

        write_replay(replay, stage_motion(robot, scene, request, motion))
    report(result, rows, as_json=as_json, out=out, success=result["success"])


@app.command()
@command
def bench(
    problems: Problems = None,
    level: Annotated[
        int | None,
        typer.Option(min=1, max=3, help="The paper's task. 1: as trained; 2: new queries; 3: all new."),
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="Problems of the level; by default 100.")
    ] = None,
    urdf: Urdf = None,
    srdf: Srdf = None,
    joint_limits: JointLimits = None,
    xacro_args: XacroArgs = None,
    sampler: Sampler = None,
    search: Search = "birrt",
    refine: Refine = None,
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    config: Config = None,
    model: Model = None,
    workers: Workers = None,
    cluster: Cluster = None,
    plot: Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Plan every problem in and below a folder, or a level of the paper's experiment.

    With --problems and --joint-limits, each path is also timed. With --level and no --sampler, all
    strategies are compared.
    """
    from manipulator_sampler.batch import Batch, plan_problems, summary
    from manipulator_sampler.formats.problem import find_problems
    from priorplan_core.workers import on_cluster

    settings = _settings(config, search, sampler=sampler, refine=refine, time_limit=time_limit)
    robot = _robot(urdf, srdf, joint_limits, xacro_args)
    if level is not None and problems is None and search == "birrt":
        with on_cluster(cluster):
            result, table = _bench_level(robot, settings, model, level, episodes or 100, seed, workers, plot)
        report(result, table[1:], as_json=as_json, out=out, header=table[0])
        return
    if problems is None or level or episodes or plot:
        raise InputError(
            "give --problems DIR [--planner NAME], or --level 1|2|3 [--episodes N] [--plot FILE]"
        )
    files = find_problems(problems)
    batch = Batch(robot, settings, model, seed, search, joint_limits is not None, time_limit)
    with on_cluster(cluster):
        motions = list(tracked(plan_problems(batch, files, workers), "Planning", len(files)))
    names = [request.relative_to(problems).as_posix() for _, request in files]
    results = [{"request": name} | motion.as_json() for name, motion in zip(names, motions, strict=True)]
    totals = summary([motion.plan for motion in motions])
    rows = [("solved", f"{sum(motion.plan.success for motion in motions)} of {len(results)}")]
    if totals["success_rate"]:
        rows += [
            ("mean length", f"{totals['mean_length']:.3f} rad"),
            ("mean time to a first solution", f"{totals['mean_first_solution_s'] * 1e3:.3f} ms"),
            ("median planning time", f"{totals['median_planning_time_s'] * 1e3:.3f} ms"),
        ]
    rows += [(result["request"], result["reason"]) for result in results if not result["success"]]
    report({"problems": results, "summary": totals}, rows, as_json=as_json, out=out)


@app.command()
@command
def train(
    out: OutDir,
    problems: Problems = None,
    urdf: Urdf = None,
    srdf: Srdf = None,
    xacro_args: XacroArgs = None,
    config: Config = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Train a sampler on random scenes, or on --problems. Run it again to resume; --config is the recipe."""
    from manipulator_sampler.formats.problem import find_problems
    from priorplan_core.workers import on_cluster

    try:
        from manipulator_sampler.learn import train
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; install priorplan[train]") from None
    recipe, robot = train.Recipe.load(config), _robot(urdf, srdf, None, xacro_args)
    given = {"problems": problems, "urdf": urdf, "srdf": srdf, "config": config}
    options = "".join(f" --{option} {file.name}" for option, file in given.items() if file)
    line = f"priorplan arm train --out DIR --seed {seed}{options}"
    files = find_problems(problems) if problems else ()
    with on_cluster(cluster):
        summary = train.train(robot, recipe, out, files, seed, workers, line)
    report(summary, [(name.replace("_", " "), value) for name, value in summary.items()], as_json=as_json)


def _simulated(
    robot: "Robot", scene: "Scene", request: "Request", motion: "Motion"
) -> tuple[dict[str, Any], tuple[str, str]]:
    """Return what a run in MuJoCo adds to the result, and to its table."""
    from manipulator_sampler.sim.playback import play

    if motion.trajectory is None:
        raise InputError(motion.plan.notes[-1], place="--simulate")
    run = play(robot, scene, request, motion.trajectory)
    outcome: dict[str, Any] = {"simulation": {"max_tracking_error": run.max_error, "contacts": run.contacts}}
    if touched := "; ".join(" touched ".join(pair) for pair in run.contacts):
        outcome |= {"success": False, "reason": f"in MuJoCo, {touched}"}
    return outcome, (
        "in MuJoCo",
        f"{touched or 'no contact'}, within {run.max_error:.1e} rad of the trajectory",
    )


def _bench_level(
    robot: "Robot",
    settings: "PlannerSettings",
    model: Path | None,
    level: int,
    episodes: int,
    seed: int,
    workers: int | None,
    plot: Path | None,
) -> tuple[dict[str, Any], list[list[str]]]:
    """Return the result, and its table with the header."""
    from manipulator_sampler import evaluate
    from manipulator_sampler.motion import Motion

    planner = _warm_planner(robot, settings, model)
    contenders = evaluate.contenders(planner)
    drawn = islice(evaluate.level_problems(robot, level, seed, model), episodes)
    cases = list(tracked(drawn, "Drawing problems", episodes))
    plans = list(
        tracked(evaluate.compare(robot, cases, contenders, seed, model, workers), "Planning", episodes)
    )
    if plot is not None:
        from manipulator_sampler.sampler_plots import draw_level

        draw_level(plot, planner, cases, plans)
    figures = evaluate.summaries(plans)
    results = [
        {"request": f"level{level}/{number}"} | Motion(plan[settings.sampler], None).as_json()
        for number, plan in enumerate(plans, 1)
    ]
    result = {"problems": results, "summary": figures[settings.sampler], "strategies": figures}
    return result, evaluate.table(figures)


def _settings(config: Path | None, search: str, **overrides: Any) -> "PlannerSettings":
    from manipulator_sampler.motion import check_search
    from manipulator_sampler.settings import PlannerSettings

    check_search(search)
    return PlannerSettings.load(config, **overrides)


def _robot(
    urdf: Path | None, srdf: Path | None, limits: Path | None, xacro_args: list[str] | None
) -> "Robot":
    from manipulator_sampler.formats.description import load_robot

    arguments = {}
    for word in xacro_args or ():
        name, sign, arguments[name] = word.partition(":=")
        if not sign:
            raise InputError(f"expected NAME:=VALUE, got {shown(word)}", place="--xacro-arg")
    return load_robot(urdf, srdf, limits, arguments)


def _warm_planner(robot: "Robot", settings: "PlannerSettings", model: Path | None) -> "ArmPlanner":
    from manipulator_sampler.planner import ArmPlanner

    planner = ArmPlanner(robot, settings, model)
    planner.warm_up()  # compiling must not count against the deadline
    return planner


def _plan_rows(motion: "Motion") -> list[tuple[str, str]]:
    found, trajectory = motion
    if found.success:
        rows = [("path", f"{len(found.path)} waypoints, {found.length:.3f} rad, proved collision-free")]
    else:
        rows = [("no plan", found.reason)]
    rows += [("planning time", f"{found.planning_time_s * 1e3:.3f} ms"), ("sampler", found.sampler_used)]
    if trajectory is not None:
        rows.append(("trajectory", f"{trajectory.times[-1]:.2f} s, {len(trajectory.times)} points"))
    return rows + [("note", note) for note in found.notes]
