"""The boat planner's timings, beside dwa-c."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from benchmarks.measure import (
    Row,
    command_seconds,
    data_folder,
    interleaved,
    optional,
    require,
    service_seconds,
)
from priorplan_core.arrays import Floats
from usv_dwa import Land, Motion, Planner, Route, RunSettings, Scenario, load_vessel, simulate
from usv_dwa.policy import CYCLES_PER_DECISION
from usv_dwa.sim.cases import random_case
from usv_dwa.sim.stepping import true_motion
from usv_dwa.sim.voyage import Voyage

SEED = 9001
CHANNEL_SPEED = 8.0  # m/s: below top speed, where the peer's window would be cut in half


class Cycle(NamedTuple):
    """What a planner is given in one cycle."""

    motion: Motion
    points: Floats


def channel() -> Scenario:
    """Return a winding channel, 90 m wide and rocky, so that nearly every ray meets something."""
    random, x = np.random.default_rng(SEED), np.arange(0.0, 2001.0, 100.0)
    line = np.column_stack([x, 80 * np.sin(x / 160)])
    centre = shapely.LineString(line)
    rocks = line[2:-2:2] + random.uniform(-25, 25, (len(line[2:-2:2]), 2))
    circles = np.column_stack([rocks, random.uniform(3, 8, len(rocks))])
    return Scenario(Route.through(line, CHANNEL_SPEED), Land(centre.buffer(60) - centre.buffer(45), circles))


def recorded_cycles(points: int) -> list[Cycle]:
    """Sail the channel, and return each cycle's motion with exactly this many points of its scan."""
    settings, cycles = RunSettings(rays=1441), []
    voyage = Voyage(channel(), Planner(), settings)
    while not voyage.over:
        motion = Motion(*map(float, true_motion(voyage.truth)))
        deciding = len(cycles) % CYCLES_PER_DECISION == 0
        voyage.sail(1, deciding)
        if deciding:
            voyage.planner.decide()
        returns = voyage.scene.points[np.isfinite(voyage.scene.points[:, 0])]
        cycles.append(Cycle(motion, returns[np.linspace(0, len(returns) - 1, points).astype(int)]))
    return cycles


def channel_planner() -> Planner:
    """Return the default planner, set to follow the channel."""
    planner = Planner()
    planner.set_route(channel().route)
    return planner


def rows() -> Iterator[Row]:
    """Yield the timings."""
    for points in (360, 15, 1080):
        yield _cycle_row(points)
    cases = [random_case(SEED, index) for index in range(20)]
    policy, vessel = Planner().policy, load_vessel()
    (seconds,) = interleaved([lambda case: simulate(case, vessel, policy)], cases)
    yield Row("usv-run", "python", "20 test cases", seconds)
    yield Row("usv-run", "cli", "the demo task", command_seconds("usv", "run"))
    with optional("usv-run on the 640 km route"), tempfile.TemporaryDirectory() as folder:
        route, out = data_folder() / "usv/routes/gpx/Beaufort-St. Mary's.gpx", Path(folder, "run.json")
        yield Row(
            "usv-run",
            "cli",
            "640 km",
            command_seconds("usv", "run", "--route", route, "--out", out, repeats=1),
        )
    with optional("usv-cycle over ROS"):
        service = require("priorplan_msgs.srv").PlanLocal
        requests = [_request(service, cycle, index) for index, cycle in enumerate(recorded_cycles(360))]
        seconds = service_seconds("usv_dwa.nodes.dwa_planner", service, "plan_local", requests, repeats=1)
        yield Row("usv-cycle", "ros", "360 points", seconds)


def _cycle_row(points: int) -> Row:
    """Time whole cycles along the channel. Both get the same arcs, period, horizon and points."""
    cycles, planner, vessel = recorded_cycles(points), channel_planner(), load_vessel()
    what = f"{points} points, 420 arcs"
    with optional("usv-cycle against dwa-c"):
        adapter = require("benchmarks.usv_dwa_c")
        peer = adapter.Peer(
            vessel, channel().route, planner.period, adapter.Tuning(horizon=3.0, lookahead=60.0)
        )
        cases = [(cycle, peer.goal(cycle.motion), adapter.as_cloud(cycle.points)) for cycle in cycles]
        contenders = [lambda case: planner.plan(*case[0]), lambda case: peer.plan(case[0].motion, *case[1:])]
        ours, theirs = interleaved(contenders, cases[:600], batch=50)
        return Row("usv-cycle", "python", what, ours, "dwa-c", theirs)
    return Row("usv-cycle", "python", what, interleaved([lambda cycle: planner.plan(*cycle)], cycles)[0])


def _request(service: Any, cycle: Cycle, index: int) -> Any:
    request = service.Request(**cycle.motion._asdict(), obstacles=cycle.points.ravel().tolist())
    request.mode = request.CONTINUE if index else request.BEGIN
    if not index:
        route = channel().route
        request.route, request.route_speeds = route.points.ravel().tolist(), route.speeds.tolist()
    return request
