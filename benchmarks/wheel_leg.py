"""The wheel-leg planner against its own optimiser, the bare network and bare MuJoCo."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import mujoco.rollout
import numpy as np

from benchmarks.measure import Row, command_seconds, interleaved, optional, require, service_seconds
from priorplan_core.networks import Network
from priorplan_core.paths import data_path
from wheel_leg_planner import (
    Heightmap,
    Planner,
    PlannerSettings,
    Pose,
    State,
    control_tick,
    first_command,
    load_terrain,
)
from wheel_leg_planner.controller import PERIOD
from wheel_leg_planner.detector import KINDS
from wheel_leg_planner.learn.recipe import Recipe
from wheel_leg_planner.learn.rewards import episode
from wheel_leg_planner.learn.scenes import Scene, draw_scene
from wheel_leg_planner.policy import MODELS
from wheel_leg_planner.sim.lidar import RAYS, scan
from wheel_leg_planner.sim.rollout import STEPS_PER_TICK, Outcome
from wheel_leg_planner.sim.simulator import Simulator
from wheel_leg_planner.sim.task import COURSE

SEED = 9001
LAPS = 20


def rows() -> Iterator[Row]:
    """Yield the timings."""
    planner, random = Planner(), np.random.default_rng(SEED)
    recipe = Recipe(lidar_share=0, large_share=0, untidy_share=0)
    scenes = [draw_scene(planner.robot, recipe, random, kind) for _ in range(30) for kind in KINDS]
    yield from _planning(planner, scenes)
    yield _episodes(planner, recipe, scenes[:30])
    yield _mapping(planner, scenes[0])
    yield from _commands()
    with optional("wheel-leg-plan over ROS"):
        service = require("priorplan_msgs.srv").PlanCrossing
        requests = [_request(service, scene) for scene in scenes[:12]]
        seconds = service_seconds(
            "wheel_leg_planner.nodes.keyframe_planner", service, "plan_crossing", requests
        )
        yield Row("wheel-leg-plan", "ros", "12 obstacles", seconds)


def _plan(planner: Planner, scene: Scene) -> Any:
    return planner.plan(scene.case.world.terrain, State(x=scene.ends.start_x, speed=scene.ends.start_speed))


def _planning(planner: Planner, scenes: list[Scene]) -> Iterator[Row]:
    optimizer = Planner(settings=PlannerSettings(planner="optimizer"))
    network, what = Network(MODELS / "learned.onnx", "wheel-leg"), f"{len(scenes)} obstacles"
    contenders = [
        lambda scene: _plan(planner, scene),
        lambda scene: _plan(optimizer, scene),
        lambda scene: network(scene.heights[None]),
    ]
    ours, optimised, bare = interleaved(contenders, scenes, batch=30)
    yield Row("wheel-leg-plan", "python", what, ours, "optimizer", optimised)
    yield Row("wheel-leg-plan", "python", what, ours, "bare-network", bare)

    trajectory, command = _plan(planner, scenes[0]).trajectory, first_command(scenes[0].ends.start_angles)
    states = [State(x=x) for x in np.linspace(trajectory.first_x, scenes[0].ends.target_x, 300).tolist()]
    (tick,) = interleaved([lambda state: control_tick(planner.robot, trajectory, state, command)], states)
    yield Row("wheel-leg-tick", "python", "one crossing", tick)


def _episodes(planner: Planner, recipe: Recipe, scenes: list[Scene]) -> Row:
    """A training episode, set-up and reward included, against MuJoCo replaying its controls."""
    cases = []
    for scene in scenes:
        simulator, trajectory = Simulator(planner.robot), _plan(planner, scene).trajectory
        simulator.reset(scene.case.world, scene.ends.start_x, scene.ends.start_speed)
        start, controls = np.concatenate([[0.0], simulator.data.qpos, simulator.data.qvel]), []
        while simulator.follow(trajectory, scene.ends.target_x, PERIOD) == Outcome.TIME_UP:
            controls += [simulator.data.ctrl.copy()] * STEPS_PER_TICK
        cases.append((scene, trajectory, simulator, start, np.array(controls)))
    contenders = [
        lambda case: episode(planner.robot, recipe, *case[:2]),
        lambda case: mujoco.rollout.rollout(case[2].model, case[2].data, *case[3:]),
    ]
    ours, bare = interleaved(contenders, cases, repeats=2)
    return Row("wheel-leg-episode", "python", f"{len(cases)} crossings", ours, "bare-mujoco", bare)


def _mapping(planner: Planner, scene: Scene) -> Row:
    simulator, heightmap = Simulator(planner.robot), Heightmap(planner.robot)
    simulator.reset(scene.case.world)
    random, pose = np.random.default_rng(SEED), Pose(simulator.data.qpos[:3], np.zeros(3))

    def update(cloud: Any) -> None:
        heightmap.add(cloud, pose, 0.0)
        heightmap.profile(0.0)

    (seconds,) = interleaved([update], [scan(simulator, random) for _ in range(30)])
    return Row("wheel-leg-heightmap", "python", f"{RAYS} rays", seconds)


def _commands() -> Iterator[Row]:
    course = data_path(COURSE)
    for name in ("plan", "cross"):
        yield Row(
            f"wheel-leg-{name}", "cli", "3 obstacles", command_seconds("wheel-leg", name, "--terrain", course)
        )
    lap = load_terrain(course)
    table = [np.column_stack([lap.x + k * (np.ptp(lap.x) + 0.25), *lap.height]) for k in range(LAPS)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "long.csv")
        np.savetxt(file, np.concatenate(table), "%.4f", ",", header="x,left,right", comments="")
        yield Row(
            "wheel-leg-cross",
            "cli",
            f"{3 * LAPS} obstacles",
            command_seconds("wheel-leg", "cross", "--terrain", file),
        )


def _request(service: Any, scene: Scene) -> Any:
    terrain = scene.case.world.terrain
    left, right = terrain.height.tolist()
    return service.Request(x=terrain.x.tolist(), left=left, right=right, body_x=float(scene.ends.start_x))
