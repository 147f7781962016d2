"""The boat planner's timings, beside dwa-c."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image

from benchmarks.measure import Row, command_seconds, interleaved, optional, require
from priorplan_core.arrays import Bools, Floats
from usv_dwa import (
    Land,
    Motion,
    OtherShip,
    Planner,
    Raster,
    Route,
    RunSettings,
    Scan,
    Scenario,
    load_vessel,
    simulate,
)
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


def survey(waypoints: int) -> Floats:
    """Return a route that winds east in lines 300 m long, with a waypoint every 3 m."""
    line, step = np.divmod(np.arange(waypoints), 100)
    north = np.where(line % 2, 99 - step, step) * 3.0
    return np.column_stack([90.0 * line + 4 * np.sin(north / 25), north])


def archipelago(side: int) -> Bools:
    """Return (side, side) cells of 0.5 m with ragged islands, which keep clear of the map's edges."""
    random = np.random.default_rng(SEED)
    hills = Image.fromarray(random.normal(size=(side // 100,) * 2).astype(np.float32))
    ripples = Image.fromarray(random.normal(size=(side // 8,) * 2).astype(np.float32))
    heights = [np.asarray(image.resize((side, side), Image.Resampling.BICUBIC)) for image in (hills, ripples)]
    return np.pad((heights[0] + 0.1 * heights[1] > 1.3)[150:-150, 150:-150], 150)


def write_route(file: Path, points: ArrayLike) -> Path:
    """Write an x,y route, and return the file."""
    np.savetxt(file, points, "%.2f", ",", header="x,y", comments="")
    return file


def rows() -> Iterator[Row]:
    """Yield the timings."""
    for points, count in ((360, 600), (15, 600), (1080, 100)):
        yield _cycle_row(points, count)
    yield from _python_rows()
    with tempfile.TemporaryDirectory() as folder:
        yield from _command_rows(Path(folder))
    with optional("the boat over ROS"):
        yield from require("benchmarks.usv_ros").rows()


def _python_rows() -> Iterator[Row]:
    policy, vessel, random = Planner().policy, load_vessel(), np.random.default_rng(SEED)
    cases = [random_case(SEED, index) for index in range(20)]
    (seconds,) = interleaved([lambda case: simulate(case, vessel, policy)], cases)
    yield Row("usv-run", "python", "20 test cases", seconds)

    planner, start = channel_planner(), Motion(0.0, 0.0, 0.0)
    for count in (1, 256):
        places = random.uniform((500, -3000, -3, 1), (6000, 3000, 3, 8), (count, 4))
        ships = [OtherShip(*place, 50.0, 10.0) for place in places.tolist()]
        (seconds,) = interleaved([lambda ships: planner.plan(start, ships=ships)], [ships], 100)
        yield Row("usv-traffic", "python", f"a cycle, {count} ships", seconds)
    for rays in (360, 4096):
        sweeps = [
            Scan(0, 0, -np.pi, 2 * np.pi / rays, random.normal(40, 0.3, rays), 1, 200, k / 10)
            for k in range(50)
        ]
        (seconds,) = interleaved([lambda scan: planner.see(scan, start)], sweeps)
        yield Row("usv-scan", "python", f"{rays:,} rays", seconds)
    for waypoints in (200, 10_000):
        (seconds,) = interleaved(
            [lambda xy: planner.plan_once(Route.through(xy), start)], [survey(waypoints)], 5
        )
        yield Row("usv-route", "python", f"{waypoints:,} waypoints to a command", seconds)
    for side in (500, 4000):
        blocked = archipelago(side)
        row, column = np.argwhere(~blocked[side // 2 :, side // 2 :])[0] + side // 2 + 0.5  # open water
        chart = Raster(blocked, 0.5, (-0.5 * column, -0.5 * row, 0.0), closed=False)
        (seconds,) = interleaved([lambda chart: (planner.set_chart(chart), planner.plan(start))], [chart], 5)
        yield Row("usv-chart", "python", f"{side:,} x {side:,} cells to a command", seconds)


def _command_rows(folder: Path) -> Iterator[Row]:
    Image.fromarray(~archipelago(4000)[::-1]).save(folder / "map.png")
    about = {
        "image": "map.png",
        "resolution": 0.5,
        "origin": [0, 0, 0],
        "occupied_thresh": 0.65,
        "free_thresh": 0.2,
    }
    (folder / "map.yaml").write_text(json.dumps(about), "utf-8")
    across = write_route(folder / "across.csv", [(40, 40), (1960, 1960)])
    yield Row("usv-run", "cli", "the demo task", command_seconds("usv", "run"))
    for what, words in [
        ("a 4,000 x 4,000 map", ["--route", across, "--map", folder / "map.yaml"]),
        ("10,000 waypoints, 40 km", ["--route", write_route(folder / "survey.csv", survey(10_000))]),
    ]:
        yield Row("usv-run", "cli", what, command_seconds("usv", "run", *words, repeats=1))
    bench = command_seconds("usv", "bench", "--episodes", 10, "--seed", SEED, "--workers", 1, repeats=1)
    yield Row("usv-bench", "cli", "10 cases", bench)


def _cycle_row(points: int, count: int) -> Row:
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
        ours, theirs = interleaved(contenders, cases[:count], batch=50)
        return Row("usv-cycle", "python", what, ours, "dwa-c", theirs)
    return Row("usv-cycle", "python", what, interleaved([lambda cycle: planner.plan(*cycle)], cycles)[0])
