"""The arm planner on large inputs, on a new robot, and when it refines."""

import os
import tempfile
import time
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import trimesh

from benchmarks.arm import ROBOTS, Problem, Suite, load_suite, solver_for
from benchmarks.measure import Row, interleaved, optional, require
from manipulator_sampler import shapes
from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.problem import Cloud, Scene
from manipulator_sampler.settings import PlannerSettings

POINTS = 100_000
POINT_RADIUS = 0.0025  # m, as in VAMP
PEER_REFINES = 0.01  # s


def rows() -> Iterator[Row]:
    """Yield these rows of `make bench`."""
    suite = load_suite("panda", every=3)
    later = suite._replace(problems=suite.problems[14::20] + suite.problems[19::20])  # not tuned on
    yield from _cloud_rows(later)
    yield from _clutter_rows(later)
    with optional("arm-refine against VAMP"):
        yield _refine_row(suite)
    for name in ROBOTS:
        yield from _new_arm_rows(name)


def _as_cloud(scene: Scene, count: int) -> Scene:
    """Return points spread evenly over the surfaces of a scene's boxes and cylinders."""
    meshes = [
        trimesh.creation.box(2 * shape.half_size, shape.pose)
        if shape.kind == shapes.Kind.BOX
        else trimesh.creation.cylinder(shape.half_size[0], 2 * shape.half_size[2], transform=shape.pose)
        for body in scene.obstacles
        for shape in body.shapes
    ]
    points = trimesh.sample.sample_surface(trimesh.util.concatenate(meshes), count, seed=0)[0]
    return Scene(clouds=(Cloud("points", np.asarray(points), POINT_RADIUS, False, np.eye(4)),))


def _cloud_rows(suite: Suite) -> Iterator[Row]:
    planner, solve = solver_for(suite.robot)
    for count in (POINTS // 10, POINTS, 10 * POINTS):
        problems = [(_as_cloud(scene, count), request) for scene, request in suite.problems]
        problems = [problem for problem in problems if not planner.checker(*problem).reason]
        label = f"{count:,} points"
        if count == POINTS:
            with optional("arm-plan-cloud against VAMP"):
                yield from _cloud_rows_beside_vamp(suite, problems, label)
                continue
        yield Row("arm-plan-cloud", "python", label, *interleaved([solve], problems))  # type: ignore[arg-type]


def _cloud_rows_beside_vamp(suite: Suite, problems: list[Problem], label: str) -> Iterator[Row]:
    peer = require("benchmarks.arm_vamp").Peer(suite.robot, suite.problems)
    problems = [problem for problem in problems if peer.accepts(problem)]
    points = {scene: scene.clouds[0].points.astype(np.float32) for scene, _ in problems}
    filtered = {scene: peer.filtered(cloud) for scene, cloud in points.items()}
    contenders = [
        solver_for(suite.robot)[1],
        lambda problem: peer.plan_among(problem, peer.filtered(points[problem[0]])),
        lambda problem: peer.plan_among(problem, filtered[problem[0]]),
    ]
    ours, whole, without_filter = interleaved(contenders, problems)
    yield Row("arm-plan-cloud", "python", label, ours, "vamp", whole)
    yield Row("arm-plan-cloud", "python", label, ours, "vamp, its filter untimed", without_filter)


def _clutter_rows(suite: Suite) -> Iterator[Row]:
    """Add small boxes to each scene, in a ring from the edge of the arm's reach outward."""
    (planner, solve), random = solver_for(suite.robot), np.random.default_rng(0)
    for count in (100, 1000):
        away, bearing, height = random.uniform((0.95, 0, -0.3), (1.3, 2 * np.pi, 1.3), (count, 3)).T
        places = np.column_stack([away * np.cos(bearing), away * np.sin(bearing), height])
        boxes = (shapes.box((0.04, 0.04, 0.04), shapes.pose(at, random.normal(size=4))) for at in places)
        bodies = tuple(shapes.Body(f"box{index}", (box,)) for index, box in enumerate(boxes))
        problems = [(Scene(scene.obstacles + bodies), request) for scene, request in suite.problems]
        (seconds,) = interleaved([solve], [p for p in problems if not planner.checker(*p).reason], repeats=3)
        yield Row("arm-plan-clutter", "python", f"{count:,} more objects", seconds)


def _refine_row(suite: Suite) -> Row:
    """Return the first time at which all our paths are there, and on average as short as AORRTC's."""
    peer = require("benchmarks.arm_vamp").Peer(suite.robot, suite.problems)
    solve = solver_for(suite.robot, PlannerSettings(refine=PEER_REFINES))[1]
    problems = [problem for problem in suite.problems if peer.accepts(problem)]
    histories, lengths = zip(
        *(
            (np.array(solve(problem).history), peer.length_after(problem, PEER_REFINES))
            for problem in problems
        ),
        strict=True,
    )
    times = np.arange(1, 1001) * PEER_REFINES / 1000
    ours = np.mean(
        [np.append(np.inf, own[:, 1])[np.searchsorted(own[:, 0], times)] for own in histories], axis=0
    )
    label = f"{len(problems)} Panda problems to {np.mean(lengths):.3f} rad"
    reached = min(times[ours <= np.mean(lengths)], default=np.inf)
    return Row("arm-refine", "python", label, reached, "vamp", PEER_REFINES)


def _new_arm_rows(name: str) -> Iterator[Row]:
    """Time reading a robot and preparing its shapes, with the kernels loaded."""
    suite = load_suite(name, every=1000)
    solver_for(suite.robot)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, PRIORPLAN_CACHE=cache):
        for when in ("the first time", "again"):
            began = time.perf_counter()
            ArmPlanner(load_robot(suite.urdf, suite.srdf)).warm_up()
            yield Row("arm-new-robot", "python", f"{ROBOTS[name]}, {when}", time.perf_counter() - began)
