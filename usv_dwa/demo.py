"""The demo task: a patrol through skerries, across a current, with a bay in the way."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from usv_dwa.route import Route
from usv_dwa.sim.voyage import simulate
from usv_dwa.sim.world import Land, Scenario
from usv_dwa.vessel import load_vessel

_WAYPOINTS = [(0, 120), (520, 60), (700, 560), (1300, 600), (1240, 130)]
_SKERRIES = [  # x, y and radius, m
    (230, 88, 42), (400, 170, 30), (600, 300, 52), (470, 420, 45), (760, 330, 28), (150, 400, 70),
    (950, 160, 75), (1275, 360, 34), (1130, 330, 24), (330, 590, 32), (780, 60, 22),
]  # fmt: skip
_BAY = [(930, 650), (1010, 645), (1060, 590), (1030, 525), (950, 505)]


def demo_scenario(seed: int = 0) -> Scenario:
    """Return the task; the seed shapes the skerries."""
    random, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 48, endpoint=False)
    shapes = [shapely.LineString(_BAY).buffer(14)]
    for x, y, radius in _SKERRIES:
        waves = sum(np.sin(k * angles + random.uniform(0, 2 * np.pi)) * 0.25 / k for k in range(2, 6))
        spokes = radius * (1 + waves)
        shapes.append(
            shapely.Polygon(np.column_stack([x + spokes * np.cos(angles), y + spokes * np.sin(angles)]))
        )
    return Scenario(Route.through(_WAYPOINTS), Land(shapely.union_all(shapes)), current=(0.2, -0.3))


def run_demo(picture: Path, seed: int = 0) -> tuple[dict[str, Any], str]:
    """Sail, and write the picture with a replay beside it. Return the result and a summary."""
    # Not at the top: `usv run` wants only the task, and these take half a second to import.
    from priorplan_core.replay import write_replay
    from usv_dwa.plots import plot_run
    from usv_dwa.staging import stage_run

    scenario, vessel = demo_scenario(seed), load_vessel()
    run = simulate(scenario, vessel)
    plot_run(picture, scenario, run)
    write_replay(picture.with_suffix(".html"), stage_run(scenario, vessel, run))
    summary = f"{run.distance / 1000:.1f} km in {run.time:.0f} s, {run.mean_cross_track:.1f} m off the route"
    return run.summary() | {"track": run.track}, summary if run.success else run.reason
