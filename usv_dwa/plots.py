"""Pictures of runs, of the paper's comparison, and of training."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.patches import Circle, PathPatch, Polygon
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D

from priorplan_core.arrays import Floats
from priorplan_core.figures import ACCENT, GOOD, OBSTACLE, figure
from priorplan_core.files import FilePath
from usv_dwa.dwa.state import Weights
from usv_dwa.settings import Method
from usv_dwa.sim.stepping import ALONG, CROSS_TRACK
from usv_dwa.sim.voyage import PAPER_MAP_RADIUS, Run
from usv_dwa.sim.world import Land, Scenario

MAX_POINTS_DRAWN = 5000
WATER = "#eef5fb"
_PLOTTED_WEIGHTS = {
    "heading": "heading, alpha",
    "velocity": "velocity, gamma",
    "safe_distance": "d_safe [reaches]",
}


def _thinned(rows: Floats) -> Floats:
    kept: Floats = rows[np.unique(np.linspace(0, len(rows) - 1, MAX_POINTS_DRAWN).astype(int))]
    return kept


def _draw_land(axes: Axes, land: Land) -> None:
    for part in shapely.get_parts(land.shapes):
        if part.geom_type == "Polygon":
            rings = shapely.get_rings(shapely.normalize(part))
            outline = Outline.make_compound_path(
                *(Outline(shapely.get_coordinates(ring), closed=True) for ring in rings)
            )
            axes.add_patch(PathPatch(outline, color=OBSTACLE, linewidth=0.5))
        else:
            axes.plot(*shapely.get_coordinates(part).T, color=OBSTACLE)
    for x, y, radius in land.circles:
        axes.add_patch(Circle((x, y), radius, color=OBSTACLE))
    if raster := land.raster:
        to_world = Affine2D().scale(raster.resolution).rotate(raster.origin[2]).translate(*raster.origin[:2])
        rows, columns = raster.blocked.shape
        colours = ListedColormap([WATER, OBSTACLE])
        image = axes.imshow(
            raster.blocked, colours, vmin=0, vmax=1, origin="lower", extent=(0, columns, 0, rows)
        )
        image.set_transform(to_world + axes.transData)


def _draw_chart(axes: Axes, scenario: Scenario, runs: Sequence[Run], aspect: float) -> None:
    """Draw the land and the route, framed round the runs in a box `aspect` times as wide as it is high."""
    _draw_land(axes, scenario.land)
    axes.plot(*scenario.route.points.T, "--", color=ACCENT, linewidth=1, label="route")
    axes.plot(*scenario.route.points[-1], "*", color=ACCENT, markersize=11, zorder=5)
    points = np.vstack([scenario.route.points, *(_thinned(run.track)[:, 1:3] for run in runs)])
    centre, size = 0.5 * (points.min(axis=0) + points.max(axis=0)), 1.15 * np.ptp(points, axis=0)
    half = 0.5 * max(size[0], aspect * size[1]) * np.array([1, 1 / aspect])
    (left, bottom), (right, top) = centre - half, centre + half
    axes.set(
        xlim=(left, right),
        ylim=(bottom, top),
        xlabel="east [m]",
        ylabel="north [m]",
        aspect=1,
        facecolor=WATER,
    )


def _draw_ships(axes: Axes, scenario: Scenario, track: Floats) -> None:
    """Draw each ship's track, and the ship where it comes closest."""
    hull = np.array([(0.5, 0), (0.25, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.25, -0.5)])
    for index, ship in enumerate(scenario.ships):
        positions, later = ship.positions(track[:, 0]), ship.positions(track[:, 0] + 1)
        row = np.argmin(np.hypot(*(positions - track[:, 1:3]).T))
        axes.plot(
            *positions.T, color=GOOD, linewidth=1, label=None if index else "ships, drawn where closest"
        )
        axes.plot(*np.array([positions[row], track[row, 1:3]]).T, ":.", color=GOOD, linewidth=1)
        yaw = math.atan2(*(later[row] - positions[row])[::-1])
        place = Affine2D().scale(ship.length, ship.beam).rotate(yaw).translate(*positions[row])
        axes.add_patch(Polygon(place.transform(hull), color=GOOD))


def plot_run(path: FilePath, scenario: Scenario, run: Run) -> None:
    """Draw a run's track, coloured by speed."""
    track = _thinned(run.track)
    with figure(path) as drawing:
        axes = drawing.subplots()
        _draw_chart(axes, scenario, [run], 1.72)
        _draw_ships(axes, scenario, track)
        steps: Any = np.stack([track[:-1, 1:3], track[1:, 1:3]], axis=1)
        line = LineCollection(
            steps, array=track[1:, 4], cmap="viridis_r", linewidth=2.2, capstyle="round", zorder=4
        )
        axes.add_collection(line, autolim=False)
        drawing.colorbar(line, ax=axes, label="speed [m/s]", shrink=0.75, pad=0.02)
        axes.legend(loc="best", frameon=False)
        outcome = (
            f"Arrived in {run.time:,.0f} s" if run.success else run.reason.partition(":")[0].capitalize()
        )
        axes.set_title(f"{outcome}, {run.mean_cross_track:.3g} m from the route on average")


def plot_comparison(path: FilePath, scenario: Scenario, runs: Mapping[Method, Run]) -> None:
    """Draw the paper's three plots: tracks, path inconsistency, and the policies' weights over time."""
    with figure(path, 11, 6.5) as drawing:
        grid = drawing.add_gridspec(4, 2, width_ratios=(1.15, 1))
        chart, inconsistency = drawing.add_subplot(grid[:, 0]), drawing.add_subplot(grid[0, 1])
        weights = {name: drawing.add_subplot(grid[row, 1]) for row, name in enumerate(_PLOTTED_WEIGHTS, 1)}
        _draw_chart(chart, scenario, list(runs.values()), 1.0)
        for colour, (method, run) in zip(("C0", "C2", "C3", "C4", "C5", "C6"), runs.items(), strict=False):
            style: dict[str, Any] = {"color": colour, "linewidth": 1.2}
            chart.plot(
                *run.track[:, 1:3].T, label=method + ("" if run.success else " (did not arrive)"), **style
            )
            inconsistency.plot(run.log[:, ALONG], run.log[:, CROSS_TRACK] / PAPER_MAP_RADIUS, **style)
            for name in weights if method in ("learned", "paper") else ():
                weights[name].plot(run.track[:, 0], run.weights[:, Weights._fields.index(name)], **style)
        chart.legend(frameon=False)
        inconsistency.set(xlabel="along the route [m]", ylabel="PI")
        for name, axes in weights.items():
            axes.set(xlabel="time [s]", ylabel=_PLOTTED_WEIGHTS[name], ylim=(0, None))


def plot_bench(path: FilePath, methods: Mapping[str, Mapping[str, Any]]) -> None:
    """Draw, for each method, the share of all cases that it finished within each cross-track error."""
    with figure(path) as drawing:
        axes = drawing.subplots()
        for name, result in methods.items():
            errors = sorted(case["mean_cross_track_m"] for case in result["cases"] if case["success"])
            axes.step(
                [0, *errors], np.arange(len(errors) + 1) / len(result["cases"]), where="post", label=name
            )
        axes.set(xlabel="mean cross-track error [m]", ylabel="share of cases finished within it", ylim=(0, 1))
        axes.legend(frameon=False)


def plot_learning_curves(
    path: FilePath, curves: Mapping[str, tuple[Sequence[str], list[list[float]]]]
) -> None:
    """Draw each method's reward; a curve is its column names and rows, with the reward second."""
    with figure(path, 10, 2.8 * math.ceil(len(curves) / 3)) as drawing:
        for index, (name, (columns, rows)) in enumerate(curves.items(), 1):
            axes = drawing.add_subplot(math.ceil(len(curves) / 3), 3, index)
            axes.plot(*np.array(rows)[:, :2].T, ".-")
            axes.set(title=name, xlabel=columns[0], ylabel="reward of a voyage")
