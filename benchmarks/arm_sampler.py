"""The arm's learned sampler.

python -m benchmarks arm-sampler          the time of 1,000 samples, and of plans with and without them
python -m benchmarks.arm_sampler panda    `auto` against uniform sampling on the shared Panda problems
python -m benchmarks.arm_sampler cups     plans 1,000 random cup-carrying problems, checked on the meshes
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated

import numpy as np
import typer

from benchmarks.arm import TURN, load_suite
from benchmarks.measure import Missing, Row, command_seconds, interleaved, require
from manipulator_sampler.evaluate import Problem, compare, level_problems
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF, load_robot
from manipulator_sampler.learned import LearnedSampler
from manipulator_sampler.motion import plan_motion
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.settings import PlannerSettings
from priorplan_core.command import Seed, command, new_app, print_table, tracked
from priorplan_core.errors import InputError

PROBLEMS = 200
REFINE = 0.005  # s

app = new_app("")


def rows() -> Iterator[Row]:
    """Yield the sampler's rows of `make bench`."""
    robot = load_robot()
    problems, label = list(islice(level_problems(robot, 3), PROBLEMS)), f"{PROBLEMS} level 3 problems"
    planners = {name: ArmPlanner(robot, PlannerSettings.load(sampler=name)) for name in ("us", "lsg-bs")}
    sampler, checker = LearnedSampler(robot), planners["us"].checker(*problems[0])
    for count in (64, 1000):
        (seconds,) = interleaved([partial(sampler.sample, checker, count)], range(200))
        yield Row("arm-sample", "python", f"{count} samples", seconds)

    def solve(planner: ArmPlanner, problem: Problem) -> None:
        if reason := planner.plan(*problem).reason:  # a quick failure must not count as speed
            raise RuntimeError(reason)

    times = interleaved([partial(solve, planner) for planner in planners.values()], problems, batch=TURN)
    yield from (
        Row(f"arm-plan-{name}", "python", label, time) for name, time in zip(planners, times, strict=True)
    )
    seconds = command_seconds("arm", "bench", "--level", 3, "--workers", 1, repeats=1)
    yield Row("arm-bench", "cli", "100 level 3 problems, 7 strategies", seconds)


@app.command()
@command
def panda(seed: Seed = 0, repeats: Annotated[int, typer.Option(min=1, help="Seeds for each.")] = 3) -> None:
    """Compare `auto` with `us`, and with the same search as `auto`'s but no network."""
    try:
        suite = load_suite("panda")
    except Missing as missing:
        raise InputError(str(missing)) from None
    first = {
        "us": PlannerSettings(sampler="us"),
        "us, focused": PlannerSettings(sampler="us", focus=True),
        "auto": PlannerSettings(),
    }
    settings = first | {f"{name}, refined": own.replace(refine=REFINE) for name, own in first.items()}
    results = [
        plans
        for more in range(repeats)
        for plans in compare(suite.robot, suite.problems, settings, seed + more)
    ]
    table = []
    for name in first:
        plans, refined = ([plans[key] for plans in results] for key in (name, f"{name}, refined"))
        times = [1e6 * plan.planning_time_s for plan in plans]
        table.append(
            [
                name,
                f"{sum(plan.success for plan in plans)} of {len(plans)}",
                f"{np.mean([plan.sampler_used != 'us' for plan in plans]):.0%}",
                *(f"{value:.0f}" for value in (np.median(times), np.mean(times), np.percentile(times, 95))),
                *(f"{np.mean([plan.length for plan in group]):.3f}" for group in (plans, refined)),
            ]
        )
    print_table(table, ("", "solved", "network", "median us", "mean us", "p95 us", "length", "after 5 ms"))


@app.command()
@command
def cups(seed: Seed = 0, episodes: Annotated[int, typer.Option(min=1)] = 1000) -> None:
    """Check each path and timed trajectory on the meshes. Exit 1 if one fails or collides."""
    robot, meshes = load_robot(), require("benchmarks.mesh_check")
    planner, check, faults = ArmPlanner(robot), meshes.MeshCheck(DEFAULT_URDF, DEFAULT_SRDF), 0
    problems = tracked(islice(level_problems(robot, 3, seed), episodes), "Checking on the meshes", episodes)
    for number, problem in enumerate(problems, 1):
        plan, trajectory = plan_motion(planner, *problem, seed)
        motions = () if trajectory is None else (plan.path, meshes.sampled_trajectory(trajectory))
        contacts = [
            found for path in motions if (found := check.first_contact(*problem, plan.joint_names, path))
        ]
        if contacts or not motions:
            faults += 1
            print(f"problem {number}: {contacts or plan.reason or plan.notes}")
    print(f"{episodes - faults} of {episodes} problems have a free path and a free trajectory")
    raise typer.Exit(1 if faults else 0)


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.arm_sampler")
