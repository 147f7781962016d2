"""The boat on the public suites, and its cycle times. Run `python -m benchmarks.usv_suites --help`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import data_folder, optional, require
from benchmarks.usv import channel_planner, recorded_cycles
from priorplan_core.arrays import Floats
from priorplan_core.command import new_app, print_table, tracked
from priorplan_core.kernel import kernel
from priorplan_core.paths import data_path
from priorplan_core.tables import read_table
from usv_dwa import (
    Land,
    Planner,
    Route,
    RunSettings,
    Scenario,
    load_policy,
    load_scenario,
    load_vessel,
    simulate,
)
from usv_dwa.dwa.dynamics import reachable
from usv_dwa.dwa.state import Boat
from usv_dwa.sim.sensing import Scene
from usv_dwa.sim.stepping import SAILING, Truth, look, obey, true_motion
from usv_dwa.sim.voyage import Voyage

BARN_VESSEL = data_path("config/usv/barn.yaml")
BARN_START, BARN_GOAL, BARN_TIME_LIMIT = (-2.25, 3.0), (-2.25, 13.0), 100.0
# The best of 22 settings that a random search tried on every 16th world.
PEER_TUNING = {"horizon": 0.564, "lookahead": 1.052, "heading": 0.187, "clearance": 0.041, "padding": 0.017}

app = new_app("The boat on BARN, on the Imazu and DNV encounters, and against the clock.")


def barn_worlds(folder: Path) -> Iterator[Scenario]:
    """Yield the worlds in `folder`, each with its reference path as the route."""
    cylinders = read_table(folder / "cylinders.csv", [("world", "col", "row")]).columns
    paths = read_table(folder / "paths.csv", [("world", "x", "y")]).columns
    circles = np.column_stack([-4.425 + 0.15 * cylinders["col"], 0.075 + 0.15 * cylinders["row"]])
    for world in np.unique(paths["world"]):
        route = [BARN_START, *np.column_stack([paths["x"], paths["y"]])[paths["world"] == world], BARN_GOAL]
        own = np.pad(circles[cylinders["world"] == world], ((0, 0), (0, 1)), constant_values=0.075)
        yield Scenario(Route.through(route), Land(circles=own))


def barn_score(world: Scenario, track: Floats, collided: bool) -> float:
    """Return BARN's score, 0.5 at most, for a track whose rows begin t, x, y."""
    times = track[np.hypot(*(track[:, 1:3] - BARN_GOAL).T) < 1.0, 0]
    if collided or not len(times) or times[0] >= BARN_TIME_LIMIT:
        return 0.0
    optimal = world.route.along[-1] / 2.0
    return float(optimal / np.clip(times[0], 2 * optimal, 8 * optimal))


@kernel
def _step(
    truth: Truth, scene: Scene, boat: Boat, command: tuple[float, float], period: float, seen: float
) -> None:
    look(truth, scene, true_motion(truth), seen)
    speed, yaw_rate = reachable(boat, true_motion(truth), command[0], command[1], period)
    obey(truth, scene, boat, speed, yaw_rate, period)
    truth.steps += 1
    look(truth, scene, true_motion(truth), seen)


def sail_peer(world: Scenario, tuning: dict[str, float]) -> tuple[Floats, bool]:
    """Let dwa-c steer through a world, with our sensor. Return t, x, y and whether it collided."""
    adapter, planner = (
        require("benchmarks.usv_dwa_c"),
        Planner(load_vessel(BARN_VESSEL), load_policy("fixed")),
    )
    voyage, period, boat = Voyage(world, planner, RunSettings()), planner.period, planner.helm.boat
    peer = adapter.Peer(
        planner.vessel, world.route, period, adapter.Tuning(**tuning, speeds=10, yaw_rates=15)
    )
    truth, seen, command, track = voyage.truth, planner.helm.tuning.sensor_range, (0.0, 0.0), []
    while truth.outcome == SAILING and len(track) * period < BARN_TIME_LIMIT:
        _step(truth, voyage.scene, boat, command, period, seen)
        motion = true_motion(truth)
        track.append((len(track) * period, motion.x, motion.y))
        stuck = len(track) > 200 and np.ptp(track[-200:], axis=0)[1:].max() < 0.01  # for ten seconds
        if stuck or np.hypot(motion.x - BARN_GOAL[0], motion.y - BARN_GOAL[1]) < 1.0:
            break
        speed, yaw_rate = peer.plan(motion, peer.goal(motion), adapter.as_cloud(voyage.scene.points))
        # With no free arc it returns whatever was in memory; take that as a stop.
        is_valid = 0 <= speed <= boat.max_speed and abs(yaw_rate) <= boat.max_yaw_rate + 1e-6
        command = (speed, yaw_rate) if is_valid else (0.0, 0.0)
    return np.array(track), truth.outcome != SAILING


@app.command()
def barn() -> None:
    """Score the default policy and dwa-c on the BARN worlds."""
    worlds, vessel, policy = (
        list(barn_worlds(data_folder() / "usv/barn")),
        load_vessel(BARN_VESSEL),
        load_policy(),
    )
    runs = (simulate(world, vessel, policy) for world in tracked(worlds, "priorplan", len(worlds)))
    tracks: dict[str, Any] = {"priorplan": [(run.track, run.collided) for run in runs]}
    with optional("dwa-c"):
        tracks["dwa-c"] = [sail_peer(world, PEER_TUNING) for world in tracked(worlds, "dwa-c", len(worlds))]
    rows = []
    for name, sailed in tracks.items():
        scores = np.array([barn_score(world, *one) for world, one in zip(worlds, sailed, strict=True)])
        rows.append(
            (name, len(worlds), np.sum(scores > 0), sum(hit for _, hit in sailed), f"{scores.mean():.3f}")
        )
    print_table(rows, ("planner", "worlds", "arrived", "collisions", "score"))


@app.command()
def traffic() -> None:
    """Sail the Imazu and DNV encounters, each against the time of its route at its speed."""
    folder, vessel, policy, rows = data_folder() / "usv/traffic", load_vessel(), load_policy(), []
    suites = {
        "Imazu": [load_scenario(traffic=folder / "imazu.csv", case=case)[0] for case in range(1, 23)],
        "DNV": [load_scenario(traffic=file)[0] for file in sorted(folder.glob("*.json"))],
    }
    for name, cases in suites.items():
        runs = [simulate(case, vessel, policy) for case in tracked(cases, name, len(cases))]
        slowest = max(
            run.time / case.route.duration(vessel.max_speed) for run, case in zip(runs, cases, strict=True)
        )
        nearest = min(run.min_ship_distance for run in runs)
        counts = len(runs), sum(run.success for run in runs), sum(run.collided for run in runs)
        rows.append((name, *counts, f"{nearest:.0f} m", f"{slowest:.3f}"))
    print_table(
        rows, ("suite", "cases", "arrived", "collisions", "nearest centre", "worst time / straight time")
    )


@app.command()
def cycles() -> None:
    """Time every cycle, policy included, of five passages of the channel at 360 points."""
    recorded, times, searched = recorded_cycles(360), [], []
    for _ in range(5):
        planner = channel_planner()
        detour = planner.helm.detour
        for cycle in recorded:
            before, start = detour.searched_at, time.perf_counter()
            planner.plan(*cycle)
            times.append(time.perf_counter() - start)
            searched.append(detour.searched_at != before and detour.path.count > 0)
    plain = np.array(times)[~np.array(searched)]
    rows = [
        ("arcs a second, searches included", f"{planner.helm.arcs.count / np.mean(times):,.0f}"),
        ("cycle without a search, median", f"{np.median(plain) * 1e6:.0f} us"),
        ("cycle without a search, p99", f"{np.percentile(plain, 99) * 1e6:.0f} us"),
        ("any cycle, p99", f"{np.percentile(times, 99) * 1e6:.0f} us"),
    ]
    print_table(rows)


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.usv_suites")
