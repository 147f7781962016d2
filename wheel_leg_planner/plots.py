"""Pictures of plans, crossings and evaluations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from priorplan_core.arrays import Floats
from priorplan_core.figures import ACCENT, GOOD, OBSTACLE, PLAN, figure
from priorplan_core.files import written_whole
from wheel_leg_planner.detector import KINDS
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.planner import Plan
from wheel_leg_planner.robot import Robot, reach, wheel_centres
from wheel_leg_planner.sim.course import Crossing
from wheel_leg_planner.sim.rollout import ANGLES, PITCH, TIME, X, Z

LEG_COLOURS = {"front": ACCENT, "middle": GOOD, "rear": PLAN}
PLANNER_STYLES = {
    "learned": (PLAN, "-"),
    "cloned": (ACCENT, "--"),
    "optimizer": (GOOD, "-."),
    "locked": (OBSTACLE, ":"),
}
CLOSE_UPS, MAX_SNAPSHOTS = 4, 40
FRAME_TICKS, MAX_FRAMES = 5, 400  # of an animation; a long run is played faster


def draw_plans(path: Path, terrain: Profile, plans: Sequence[Plan]) -> None:
    """Draw the ground, and under it the planned leg angles with their keyframes."""
    with figure(path) as drawing:
        side, angles = drawing.subplots(2, 1, sharex=True)
        _draw_ground(side, terrain)
        _draw_keyframes(angles, plans)
        for plan in plans:
            if (path_ := plan.trajectory) is not None and plan.keyframes is not None:
                _draw_angles(
                    angles, path_.first_x + path_.spacing * np.arange(len(path_.speed)), path_.angles
                )


def draw_crossing(path: Path, robot: Robot, terrain: Profile, crossing: Crossing) -> None:
    """Draw the first obstacle close up, the whole run, and the measured leg angles with their keyframes."""
    log = crossing.log
    with figure(path) as drawing:
        grid = drawing.add_gridspec(3, CLOSE_UPS, height_ratios=(1, 0.9, 1.1))
        side = drawing.add_subplot(grid[1, :])
        angles = drawing.add_subplot(grid[2, :], sharex=side)
        side.tick_params(labelbottom=False)
        _draw_close_ups([drawing.add_subplot(grid[0, k]) for k in range(CLOSE_UPS)], robot, terrain, crossing)
        _draw_ground(side, terrain)
        side.plot(log[:, X], log[:, Z], color=PLAN, linewidth=0.8, linestyle=":")
        for x in _snapshot_places(robot, crossing):
            _draw_robot(side, robot, log[np.argmin(np.abs(log[:, X] - x))])
        for plan in crossing.plans[:MAX_SNAPSHOTS]:
            label = f"{plan.obstacle.size:.2f} m {plan.obstacle.kind.replace('_', ' ')}"
            side.text(
                plan.obstacle.x, 0.9, label, ha="center", va="bottom", transform=side.get_xaxis_transform()
            )
        side.set_aspect("equal", adjustable="datalim")
        _draw_keyframes(angles, crossing.plans)
        _draw_angles(angles, log[:, X], log[:, ANGLES : ANGLES + 6].T)
        side.margins(x=0)
        angles.margins(x=0)


def animate(path: Path, robot: Robot, terrain: Profile, crossing: Crossing) -> None:
    """Write the run, seen from the side, as a GIF."""
    drawing = Figure(figsize=(6, 3), layout="tight")
    axes, writer, view = drawing.subplots(), PillowWriter(fps=100 // FRAME_TICKS), 2.5 * reach(robot)
    _draw_ground(axes, terrain)
    axes.set_aspect("equal")
    axes.set_axis_off()
    with written_whole(path) as temporary, writer.saving(drawing, temporary, dpi=80):
        for row in crossing.log[:: max(FRAME_TICKS, len(crossing.log) // MAX_FRAMES)]:
            parts = _draw_robot(axes, robot, row)
            axes.set(xlim=(row[X] - view, row[X] + view), ylim=(row[Z] - view / 2, row[Z] + view / 2))
            writer.grab_frame()
            for part in parts:
                part.remove()


def draw_evaluation(path: Path, summaries: Mapping[Any, dict[str, Any]]) -> None:
    """Draw success against size in each friction and roughness band, then planning time and acceleration."""
    with figure(path, 15, 8.5) as drawing:
        grid = drawing.add_gridspec(2, 1, height_ratios=(3, 1.1))
        top, bottom = drawing.add_subfigure(grid[0]), drawing.add_subfigure(grid[1])
        for kind, row in zip(KINDS, top.subplots(3, 8, sharey=True), strict=True):
            for name, summary in summaries.items():
                bands = [
                    (field, band)
                    for field in ("friction", "roughness")
                    for band in summary[f"by_{field}"][kind]
                ]
                for axes, (field, band) in zip(row, bands, strict=True):
                    sizes = [(cell["from"] + cell["to"]) / 2 for cell in band["by_size"]]
                    rates = np.array([cell["success_rate"] for cell in band["by_size"]], float)
                    colour, line = PLANNER_STYLES[name]
                    axes.plot(sizes, 100 * rates, line, color=colour, marker=".", label=name)
                    axes.set(
                        title=f"{field} {band['from']:.3g}-{band['to']:.3g}",
                        xlabel="size [m]",
                        ylim=(-5, 105),
                    )
            for axes in row:
                axes.title.set_fontsize(9)
            row[0].set_ylabel(f"{kind.replace('_', ' ')}: success [%]")
        top.legend(
            *top.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
        )
        times, *peaks = bottom.subplots(1, 4)
        _draw_spreads(
            times,
            {
                name: summary["planning_time_s"].get(name)
                for name, summary in summaries.items()
                if name != "locked"
            },
        )
        times.set(xscale="log", xlabel="planning time [s]: min, mean, max")
        times.xaxis.set(major_formatter="{x:g}", minor_formatter="")
        for axes, kind in zip(peaks, KINDS, strict=True):
            _draw_spreads(
                axes, {name: summary["peak_acceleration_m_s2"][kind] for name, summary in summaries.items()}
            )
            axes.set_xlabel(f"{kind.replace('_', ' ')}: peak acceleration [m/s²]")


def _draw_spreads(axes: Axes, spreads: Mapping[str, dict[str, float] | None]) -> None:
    for name, spread in spreads.items():
        if spread is not None:
            axes.plot(
                [spread["min"], spread["mean"], spread["max"]],
                [name] * 3,
                "o-",
                markevery=[1],
                color=PLANNER_STYLES[name][0],
            )
    axes.margins(y=0.3)


def _draw_close_ups(panels: Sequence[Axes], robot: Robot, terrain: Profile, crossing: Crossing) -> None:
    log, half = crossing.log, 1.15 * reach(robot)
    first, last = log[0, X], log[-1, X]
    if crossing.plans and crossing.plans[0].success:
        obstacle = crossing.plans[0].obstacle
        first, last = obstacle.x - 0.75 * half, max(obstacle.far) + 0.75 * half
    for axes, x in zip(panels, np.linspace(first, last, len(panels)), strict=True):
        row = log[np.argmin(np.abs(log[:, X] - x))]
        _draw_ground(axes, terrain)
        _draw_robot(axes, robot, row)
        axes.set(xlim=(row[X] - half, row[X] + half), ylim=(row[Z] - 0.75 * half, row[Z] + 0.45 * half))
        axes.text(0.02, 0.98, f"{row[TIME]:.1f} s", va="top", transform=axes.transAxes)
        axes.set_aspect("equal")
        axes.set_axis_off()


def _snapshot_places(robot: Robot, crossing: Crossing) -> list[float]:
    """Return a place over each obstacle, and others wherever a whole robot fits between those."""
    places = [(plan.obstacle.x + max(plan.obstacle.far)) / 2 for plan in crossing.plans if plan.success]
    end = crossing.log[-1, X]
    for x in (end, *np.linspace(0, end, MAX_SNAPSHOTS)):
        if all(abs(x - taken) > 2.05 * reach(robot) for taken in places):
            places.append(x)
    return [x for x in places if x <= end][:MAX_SNAPSHOTS]


def _draw_ground(axes: Axes, terrain: Profile) -> None:
    bottom = np.nanmin(terrain.height) - 0.15
    for heights in terrain.height:
        axes.fill_between(terrain.x, bottom, heights, color=OBSTACLE, alpha=0.45, linewidth=0)
    axes.set_ylabel("height [m]")


def _draw_robot(axes: Axes, robot: Robot, row: Floats) -> list[Artist]:
    shoulders, wheels = wheel_centres(robot, row[X], row[Z], row[PITCH], row[ANGLES : ANGLES + 6])
    corner = row[X] - robot.body_length / 2, row[Z] - robot.body_height / 2
    body = Rectangle(
        corner,
        robot.body_length,
        robot.body_height,
        angle=-np.degrees(row[PITCH]),
        rotation_point="center",
        color="#30343b",
        zorder=3,
    )
    parts: list[Artist] = [axes.add_patch(body)]
    for leg, (shoulder, wheel) in enumerate(zip(shoulders, wheels, strict=True)):
        colour, (alpha, layer) = list(LEG_COLOURS.values())[leg % 3], (0.3, 2) if leg < 3 else (1.0, 4)
        tyre = Circle(
            (wheel[0], wheel[1]),
            robot.wheel_radius,
            fill=False,
            color=colour,
            linewidth=1.8,
            alpha=alpha,
            zorder=layer,
        )
        parts.append(axes.add_patch(tyre))
        parts += axes.plot(
            *np.transpose([shoulder, wheel]), color=colour, linewidth=2, alpha=alpha, zorder=layer
        )
    return parts


def _draw_angles(axes: Axes, x: Floats, angles: Floats) -> None:
    for leg, colour in enumerate(2 * list(LEG_COLOURS.values())):
        axes.plot(x, np.degrees(angles[leg]), color=colour, linewidth=1.2, alpha=0.35 if leg < 3 else 1.0)


def _draw_keyframes(axes: Axes, plans: Sequence[Plan]) -> None:
    for keyframes in filter(None, (plan.keyframes for plan in plans)):
        for frames, alpha in zip(keyframes.frames, (0.35, 1.0), strict=True):
            for angles, colour in zip(frames.T[1:], LEG_COLOURS.values(), strict=True):
                axes.plot(frames[:, 0], np.degrees(angles), "o", color=colour, markersize=2.5, alpha=alpha)
    legend = [Line2D([], [], color=colour, label=f"{name} leg") for name, colour in LEG_COLOURS.items()]
    legend += [Line2D([], [], color=OBSTACLE, alpha=0.5, label="left side")]
    legend += [Line2D([], [], color="#30343b", marker="o", markersize=2.5, linestyle="", label="keyframes")]
    axes.legend(handles=legend, ncols=5, frameon=False, loc="lower center", bbox_to_anchor=(0.5, 0.97))
    axes.set(xlabel="x [m]", ylabel="leg angle [deg]")
