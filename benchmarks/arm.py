"""The arm planner on the MotionBenchMaker problems.

python -m benchmarks arm                     times, beside VAMP and OMPL + MuJoCo
python -m benchmarks.arm                     plans every problem and checks each path on the meshes
python -m benchmarks.arm --families --peer vamp    the same for each family of problems
python -m benchmarks.arm --trajectories      checks the timed trajectories too
python -m benchmarks.arm panda --every 10 --peer ompl    a tenth of the problems, with a peer and its check
"""

import resource
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer

from benchmarks.measure import (
    Missing,
    Row,
    command_seconds,
    data_folder,
    interleaved,
    optional,
    require,
    timings,
)
from manipulator_sampler import demo
from manipulator_sampler.formats.description import DEFAULT_LIMITS, load_robot
from manipulator_sampler.formats.problem import find_problems, load_problem
from manipulator_sampler.motion import plan_motion
from manipulator_sampler.planner import ArmPlanner, Plan
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.settings import PlannerSettings
from manipulator_sampler.timing import joint_limits
from priorplan_core.arrays import Floats
from priorplan_core.command import Seed, command, new_app, print_table, tracked
from priorplan_core.errors import InputError, unknown_name

ROBOTS = {"panda": "Panda", "ur5": "UR5"}
PEERS = ("vamp", "vamp_shortcuts", "ompl")
TURN = 20  # problems that a contender plans before the other's turn
TEST_ACCELERATION = (
    2.0  # rad/s^2 for the UR5, whose files give none; only so that there is a trajectory to check
)
HEADER = ("problems", "planner", "solved", "colliding", "median us", "mean us", "p95 us", "mean length")

Problem = tuple[Scene, Request]

app = new_app("")


class Suite(NamedTuple):
    """One robot's problems."""

    urdf: Path
    srdf: Path
    robot: Robot
    files: list[tuple[Path, Path]]
    problems: list[Problem]

    def families(self) -> np.ndarray:
        """Return each problem's family: the name of its folder."""
        return np.array([request.parent.name for _, request in self.files])

    def by_family(self) -> Iterator[tuple[str, "Suite"]]:
        """Yield each family's name and its own suite."""
        for family in np.unique(self.families()):
            members = np.flatnonzero(self.families() == family)
            files, problems = ([whole[index] for index in members] for whole in (self.files, self.problems))
            yield str(family), self._replace(files=files, problems=problems)  # type: ignore[arg-type]


def load_suite(name: str, every: int = 1) -> Suite:
    """Read a robot and every so many of its problems."""
    folder = data_folder() / "arm" / name
    urdf, srdf = folder / f"{name}.urdf", folder / f"{name}.srdf"
    robot = load_robot(urdf, srdf, DEFAULT_LIMITS if name == "panda" else None)
    if name == "ur5":
        joints = {
            key: joint._replace(max_acceleration=TEST_ACCELERATION) for key, joint in robot.joints.items()
        }
        robot = replace(robot, joints=joints)
    files = find_problems(folder)[::every]
    return Suite(urdf, srdf, robot, files, [load_problem(*pair, robot) for pair in files])


def solver_for(
    robot: Robot, settings: PlannerSettings | None = None
) -> tuple[ArmPlanner, Callable[[Problem], Plan]]:
    """Return a warm planner, and a function that plans with it and raises on failure."""
    planner = ArmPlanner(robot, settings)
    planner.warm_up()

    def solve(problem: Problem) -> Plan:
        plan = planner.plan(*problem)
        if not plan.success:  # a quick failure must not count as speed
            raise RuntimeError(plan.reason)
        return plan

    return planner, solve


def rows() -> Iterator[Row]:
    """Yield the arm's rows of `make bench`."""
    for name in ROBOTS:
        with optional(f"arm-plan on the {ROBOTS[name]} problems"):
            yield from _suite_rows(name)
    robot = load_robot()
    cup = load_problem(demo.SCENE, demo.REQUEST, robot)
    planner, solve = solver_for(robot)
    times = interleaved([solve, lambda problem: plan_motion(planner, *problem)], [cup], repeats=20)
    yield Row("arm-plan-cup", "python", "the demo task", times[0])
    yield Row("arm-plan-timed", "python", "the demo task", times[1])
    seconds = command_seconds("arm", "plan", "--scene", demo.SCENE, "--request", demo.REQUEST)
    yield Row("arm-plan-timed", "cli", "the demo task", seconds)
    with optional("arm-plan by command line"):
        yield from _command_rows(load_suite("panda", every=TURN))


def _suite_rows(name: str) -> Iterator[Row]:
    suite = load_suite(name)
    planner, solve = solver_for(suite.robot)
    valid = [index for index, problem in enumerate(suite.problems) if not planner.checker(*problem).reason]
    problems, families = [suite.problems[index] for index in valid], suite.families()[valid]
    label = f"{len(problems)} {ROBOTS[name]} problems"
    peers = _peers(suite, problems, PEERS)
    ours, *others = np.array(timings([solve, *peers.values()], problems, batch=TURN))
    if not peers:
        yield Row("arm-plan", "python", label, np.median(ours))
    for peer, theirs in zip(peers, others, strict=True):
        yield Row("arm-plan", "python", label, np.median(ours), peer, np.median(theirs))
        if peer == "vamp":
            yield Row(
                "arm-plan-p95", "python", label, np.percentile(ours, 95), peer, np.percentile(theirs, 95)
            )
            for family in np.unique(families):
                own, their = np.median([ours[families == family], theirs[families == family]], axis=1)
                yield Row("arm-plan-family", "python", str(family), own, peer, their)


def _peers(
    suite: Suite, problems: list[Problem], names: Sequence[str]
) -> dict[str, Callable[[Problem], Any]]:
    """Return the `plan` of each of these peers that is installed."""
    peers = {}
    for name in names:
        with optional(f"the peer {name}"):
            peers[name] = require(f"benchmarks.arm_{name}").Peer(suite.robot, problems).plan
    return peers


def _command_rows(suite: Suite) -> Iterator[Row]:
    robot, (scene, request) = ("--urdf", suite.urdf, "--srdf", suite.srdf), suite.files[0]
    seconds = command_seconds("arm", "plan", "--scene", scene, "--request", request, *robot)
    yield Row("arm-plan", "cli", "one Panda problem", seconds)
    seconds = command_seconds(
        "arm", "bench", "--problems", suite.urdf.parent, "--workers", 1, *robot, repeats=1
    )
    yield Row("arm-bench", "cli", "all Panda problems", seconds)


@app.command()
@command
def verify(
    robots: Annotated[list[str] | None, typer.Argument(help="panda, ur5, or both by default.")] = None,
    every: Annotated[int, typer.Option(min=1, help="Take every so many problems.")] = 1,
    peer: Annotated[
        list[str] | None, typer.Option(help="Also run and check a peer: vamp, vamp_shortcuts or ompl.")
    ] = None,
    trajectories: Annotated[
        bool, typer.Option("--trajectories", help="Also check the timed motions.")
    ] = False,
    families: Annotated[bool, typer.Option("--families", help="A row for each family.")] = False,
    sampler: str | None = None,
    refine: float | None = None,
    seed: Seed = 0,
) -> None:
    """Plan the problems and check each result on the meshes. Exit 1 if one of ours fails or collides."""
    settings = PlannerSettings.load(sampler=sampler, refine=refine)
    table: list[Sequence[object]] = []
    faults: list[str] = []
    for name in robots or ROBOTS:
        if name not in ROBOTS:
            raise InputError(unknown_name("robot", name, ROBOTS))
        try:
            whole = load_suite(name, every)
            for label, suite in whole.by_family() if families else [(name, whole)]:
                audit = _Audit(suite, settings, seed)
                table.append((label, "ours", *audit.run(audit.path, faults)))
                if trajectories:
                    table.append((label, "ours, timed", *audit.run(audit.trajectory, faults)))
                for peer_name, plan in _peers(suite, suite.problems, peer or ()).items():
                    table.append((label, peer_name, *audit.run(plan, [])))
        except Missing as missing:
            raise InputError(str(missing)) from None
    print_table(table, HEADER)
    print(*faults, f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB", sep="\n")
    raise typer.Exit(1 if faults else 0)


class _Audit:
    """Runs a planner on the problems whose start and goal are free on the meshes, and checks its results."""

    def __init__(self, suite: Suite, settings: PlannerSettings, seed: int) -> None:
        self.suite, self.seed, self.planner = suite, seed, solver_for(suite.robot, settings)[0]
        self.meshes = require("benchmarks.mesh_check")
        self.check = self.meshes.MeshCheck(suite.urdf, suite.srdf)
        self.joint_names = suite.robot.groups[suite.problems[0][1].group].joints

    def path(self, problem: Problem) -> Floats | None:
        plan = self.planner.plan(*problem, seed=self.seed)
        return plan.path if plan.success else None

    def trajectory(self, problem: Problem) -> Floats | None:
        trajectory = plan_motion(self.planner, *problem, self.seed).trajectory
        if trajectory is None:
            return None
        limits = joint_limits(self.suite.robot, self.joint_names, problem[1])
        if (abs(trajectory.velocities) > limits.velocity).any() or (
            abs(trajectory.accelerations) > limits.acceleration
        ).any():
            return None
        return np.asarray(self.meshes.sampled_trajectory(trajectory))

    def run(self, plan: Callable[[Problem], Floats | None], faults: list[str]) -> list[str]:
        """Return the table's cells, and add a line to `faults` for each problem that failed."""
        plan(self.suite.problems[0])
        paths, times = [], []
        for problem in self.suite.problems:
            began = time.perf_counter()
            paths.append(plan(problem))
            times.append(1e6 * (time.perf_counter() - began))
        lengths, solvable, colliding = [], 0, 0
        cases = zip(self.suite.files, self.suite.problems, paths, strict=True)
        for (_, file), problem, path in tracked(cases, "Checking on the meshes", len(paths)):
            if path is None and self._end_collides(*problem):
                continue
            solvable += 1
            if path is None:
                faults.append(f"{file}: not solved")
                continue
            lengths.append(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
            if contact := self.check.first_contact(*problem, self.joint_names, path):
                colliding += 1
                faults.append(f"{file}: {contact.first} touches {contact.second} at {contact.configuration}")
        spread = (f"{value:.0f}" for value in (np.median(times), np.mean(times), np.percentile(times, 95)))
        return [f"{len(lengths)} of {solvable}", str(colliding), *spread, f"{np.mean(lengths):.3f}"]

    def _end_collides(self, scene: Scene, request: Request) -> bool:
        goal: Any = request.goals[0]
        ends = (
            [[positions[name] for name in self.joint_names]] for positions in (request.start, goal.positions)
        )
        return any(self.check.first_contact(scene, request, self.joint_names, end) for end in ends)


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.arm")
