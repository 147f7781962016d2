"""The wheel-leg planner against its own optimiser, the bare network and bare MuJoCo."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import mujoco.rollout
import numpy as np

from benchmarks.measure import Row, command_seconds, interleaved, optional, require
from benchmarks.ros_graph import ros_graph
from priorplan_core.networks import Network
from priorplan_core.paths import data_path
from wheel_leg_planner import (
    Planner,
    PlannerSettings,
    Pose,
    Profile,
    State,
    control_tick,
    cross,
    first_command,
    load_terrain,
)
from wheel_leg_planner.controller import PERIOD
from wheel_leg_planner.detector import KINDS
from wheel_leg_planner.learn.recipe import Recipe
from wheel_leg_planner.learn.rewards import episode
from wheel_leg_planner.learn.scenes import Scene, draw_scene
from wheel_leg_planner.onboard.scout import Scout
from wheel_leg_planner.policy import MODELS
from wheel_leg_planner.robot import stance_height
from wheel_leg_planner.sim.lidar import RAYS, scan
from wheel_leg_planner.sim.rollout import STEPS_PER_TICK, Outcome
from wheel_leg_planner.sim.simulator import Simulator
from wheel_leg_planner.sim.task import COURSE

SEED = 9002
LAPS = 20
DENSE_POINTS = 131_072  # a scan of a 128-beam LiDAR
SENT_POINTS = 30_000  # of a 16-beam one; Fast DDS's default buffers lose best-effort clouds of megabytes
DENSE_SAMPLES = 10_000
RECIPE = Recipe(lidar_share=0, large_share=0, untidy_share=0)


def rows() -> Iterator[Row]:
    """Yield the timings."""
    planner = Planner()
    scenes = _scenes(planner, 30)
    clouds = _clouds(planner, scenes[0])
    yield from _planning(planner, scenes)
    yield _episodes(planner, RECIPE, scenes[:30])
    yield from _mapping(planner, clouds)
    yield from _courses(planner)
    with optional("wheel-leg over ROS"):
        yield from service_rows()
        yield from _detection(clouds)


def service_rows() -> Iterator[Row]:
    """Yield `plan_crossing`'s round trips, each beside the same plans in this process."""
    service, planner = require("priorplan_msgs.srv").PlanCrossing, Planner()
    scenes = _scenes(planner, 4)
    with ros_graph() as graph:
        graph.start("wheel_leg_planner.nodes.keyframe_planner")

        def call(case: tuple[Scene, Any]) -> None:
            reply = graph.call(service, "plan_crossing", case[1])
            assert reply.success, reply.reason

        for what, chosen in [
            ("12 obstacles", scenes),
            (f"{DENSE_SAMPLES:,} samples", [*map(_dense, scenes)]),
        ]:
            cases = [(scene, _request(service, scene)) for scene in chosen]
            ours, direct = interleaved([call, lambda case: _plan(planner, case[0])], cases, 10, batch=12)
            yield Row("wheel-leg-plan", "ros", what, ours, "in-process", direct)


def write_laps(file: Path, laps: int) -> Path:
    """Write a terrain that repeats the demo course."""
    lap = load_terrain(data_path(COURSE))
    table = [np.column_stack([lap.x + k * (np.ptp(lap.x) + 0.25), *lap.height]) for k in range(laps)]
    np.savetxt(file, np.concatenate(table), "%.4f", ",", header="x,left,right", comments="")
    return file


def _scenes(planner: Planner, each: int) -> list[Scene]:
    random = np.random.default_rng(SEED)
    return [draw_scene(planner.robot, RECIPE, random, kind) for _ in range(each) for kind in KINDS]


def _dense(scene: Scene) -> Scene:
    world = scene.case.world
    x = np.linspace(world.terrain.x[0], world.terrain.x[-1], DENSE_SAMPLES)
    terrain = Profile(x, np.array([np.interp(x, world.terrain.x, side) for side in world.terrain.height]))
    return scene._replace(case=scene.case._replace(world=world._replace(terrain=terrain)))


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
    (dense,) = interleaved(contenders[:1], [*map(_dense, scenes)])
    yield Row("wheel-leg-plan", "python", f"{DENSE_SAMPLES:,} samples", dense)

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


def _clouds(planner: Planner, scene: Scene) -> dict[str, Any]:
    simulator, random = Simulator(planner.robot), np.random.default_rng(SEED)
    simulator.reset(scene.case.world)
    dense = np.concatenate([scan(simulator, random) for _ in range(2 * DENSE_POINTS // RAYS)])[:DENSE_POINTS]
    return {f"{RAYS:,} rays": scan(simulator, random), f"{len(dense):,} points": dense}


def _mapping(planner: Planner, clouds: dict[str, Any]) -> Iterator[Row]:
    scout = Scout(planner.robot)
    scout.move(Pose(np.array([0, 0, stance_height(planner.robot)]), np.zeros(3)), 0.0)
    for what, cloud in clouds.items():
        (seconds,) = interleaved([lambda points: (scout.add(points, 0.0), scout.outlook())], [cloud], 30)
        yield Row("wheel-leg-detect", "python", what, seconds)


def _detection(clouds: dict[str, Any]) -> Iterator[Row]:
    """From publishing a cloud to hearing of the obstacle in it."""
    build, ahead = require("priorplan_core.ros.messages"), require("priorplan_msgs.msg").GroundAhead
    odometry = build.odometry_message("odom", "base_link", 0.0, np.eye(4), np.zeros(3), np.zeros(3))
    parts = [cloud[:SENT_POINTS] for cloud in clouds.values()]
    messages = {f"{len(part):,} points": build.cloud_message("base_link", part) for part in parts}
    with ros_graph() as graph:
        graph.start("wheel_leg_planner.nodes.obstacle_detector")
        answers, first = graph.record(ahead, "obstacle"), next(iter(messages.values()))
        odom = graph.node.create_publisher(type(odometry), "odom", 1)
        points = graph.node.create_publisher(type(first), "points", 1)

        def detect(cloud: Any) -> None:
            answers.clear()
            points.publish(cloud)
            graph.spin_until(lambda: bool(answers), "the cloud was lost", 5.0)

        greeting = graph.node.create_timer(0.2, lambda: (odom.publish(odometry), points.publish(first)))
        graph.spin_until(lambda: bool(answers), "the detector never answered")
        greeting.cancel()
        for what, message in messages.items():
            yield Row("wheel-leg-detect", "ros", what, interleaved([detect], [message], 20)[0])


def _courses(planner: Planner) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for laps in (1, LAPS):
            file, what = write_laps(Path(folder, "laps.csv"), laps), f"{3 * laps} obstacles"
            contenders = [planner.plan_course, lambda terrain: cross(terrain, planner)]
            times = interleaved(contenders, [load_terrain(file)])
            for name, seconds in zip(("plan", "cross"), times, strict=True):
                yield Row(f"wheel-leg-{name}", "python", what, seconds)
                process = command_seconds("wheel-leg", name, "--terrain", file, repeats=1)
                yield Row(f"wheel-leg-{name}", "cli", what, process)


def _request(service: Any, scene: Scene) -> Any:
    terrain = scene.case.world.terrain
    left, right = terrain.height.tolist()
    return service.Request(x=terrain.x.tolist(), left=left, right=right, body_x=float(scene.ends.start_x))
