"""A picture of a motion: the scene with the arm along its path, beside the joints' positions."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from manipulator_sampler.motion import Motion
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.rendering import covered, placed, render, triangles
from manipulator_sampler.robot import Robot
from priorplan_core.arrays import Floats
from priorplan_core.figures import ACCENT, OBSTACLE, PLAN, figure
from priorplan_core.files import FilePath

GHOSTS = 3  # faint arms between the start and the goal
TRACE_POINTS = 120
MAX_POINTS = 20_000  # drawn of a cloud
PIXELS = 900  # along the picture's longer side
MAX_EXTENT = 1.8  # how far the picture reaches from the base, as a multiple of how far the arm does
ELEVATION = np.radians(17)
SIDEWAYS = np.radians(52)  # of the camera, from straight behind the arm
GHOST_OPACITY, HIDDEN_OPACITY = 0.2, 0.3  # the latter of an arm behind an obstacle
SMALL = 0.35  # m; smaller obstacles have another colour than the furniture that they stand on

START_COLOUR, LARGE_COLOUR, SMALL_COLOUR, GRID_COLOUR = "#a9c7e4", "#e4dccd", "#8fae9b", "#e3e5e9"

Surfaces = list[tuple[Floats, str]]  # triangles (n, 3, 3) and their colour


class _View(NamedTuple):
    """An orthographic camera."""

    to_pixels: Floats  # (4, 4) from the root link's frame to column, row and nearness
    size: tuple[int, int]  # rows and columns
    low: Floats  # (3,) m, a corner of the box that it shows
    high: Floats  # (3,) m, the opposite one


def draw_motion(path: FilePath, robot: Robot, scene: Scene, request: Request, motion: Motion) -> None:
    """Draw a motion into a file. Without a path, draw the scene and the arm at its start."""
    plan = motion.plan
    with figure(path) as drawing:
        if plan.success:
            view, chart = (
                part.subplots() for part in drawing.subfigures(1, 2, squeeze=False, width_ratios=(1.75, 1))[0]
            )
            _draw_joints(chart, motion)
            title = f"{plan.length:.2f} rad, planned and proved free in {plan.planning_time_s * 1e3:.1f} ms"
        else:
            view, title = drawing.subplots(), f"No plan: {plan.reason}"
        view.set_title(title, wrap=True, fontsize=10)
        _draw_scene(view, robot, scene, request, _states(request, motion))


def _states(request: Request, motion: Motion) -> list[dict[str, float]]:
    """Return joint positions evenly spaced along the motion."""
    plan, trajectory = motion
    if not plan.success:
        return [dict(request.start)]
    points = plan.path if trajectory is None else trajectory.positions
    along = _distances(points)
    columns = [np.interp(np.linspace(0, along[-1], TRACE_POINTS), along, column) for column in points.T]
    return [
        dict(request.start) | dict(zip(plan.joint_names, row, strict=True)) for row in np.transpose(columns)
    ]


def _distances(points: Floats) -> Floats:
    return np.append(0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))


def _draw_joints(axes: Axes, motion: Motion) -> None:
    plan, trajectory = motion
    if trajectory is None:
        axes.plot(_distances(plan.path), plan.path, marker=".", label=plan.joint_names)
        axes.set_xlabel("distance along the path [rad]")
    else:
        axes.plot(trajectory.times, trajectory.positions, label=plan.joint_names)
        axes.set_xlabel("time [s]")
    axes.set_ylabel("joint position [rad or m]")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize=7)


def _draw_scene(
    axes: Axes, robot: Robot, scene: Scene, request: Request, states: list[dict[str, float]]
) -> None:
    """Draw everything in the root link's frame, whose z is up."""
    to_root = np.eye(4) if request.root_pose is None else np.linalg.inv(request.root_pose).astype(np.float64)
    poses = [robot.link_poses(state) for state in states]
    tool, tool_point = robot.groups[request.group or next(iter(robot.groups))].tip, np.array([0, 0, 0, 1.0])
    if request.held:
        tool, tool_point = request.held[0].link, request.held[0].shapes[0].pose[:, 3]
    trace = np.array([pose[tool] @ tool_point for pose in poses])[:, :3]
    arms = _arms(robot, request, [poses[i] for i in np.linspace(0, len(poses) - 1, GHOSTS + 2).astype(int)])
    bodies = [placed(triangles(body.shapes), to_root) for body in scene.obstacles if body.shapes]
    obstacles = [
        (body, SMALL_COLOUR if np.ptp(body, axis=(0, 1)).max() < SMALL else LARGE_COLOUR) for body in bodies
    ]
    clouds = [placed(c.points[:: 1 + len(c.points) // MAX_POINTS], to_root @ c.pose) for c in scene.clouds]
    points = np.concatenate([np.empty((0, 3)), *clouds])
    robot_points = _corners([surface for arm in arms for surface in arm])
    view = _view(trace, robot_points, np.concatenate([_corners(obstacles), points]))

    _draw_floor(axes, view)
    axes.imshow(_image(view, arms, obstacles), origin="lower", zorder=2)
    x, y, _ = placed(points, view.to_pixels).T
    axes.scatter(x, y, s=1.5, color=OBSTACLE, alpha=0.4, linewidths=0, zorder=3)
    if len(states) > 1:
        x, y, _ = placed(trace, view.to_pixels).T
        axes.plot(x, y, color=ACCENT, linewidth=1.6, zorder=4, label="the tool's path")
        for label, colour in (("start", START_COLOUR), ("goal", PLAN)):
            axes.plot([], [], "s", color=colour, label=label)
        axes.legend(loc="upper left", frameon=False, fontsize=8, borderaxespad=0)
    axes.set(xlim=(0, view.size[1]), ylim=(0, view.size[0]))
    axes.set_axis_off()


def _arms(robot: Robot, request: Request, poses: Sequence[dict[str, Floats]]) -> list[Surfaces]:
    """Return the robot at each of these link poses; the first is paler."""
    links = {name: triangles(link.shapes) for name, link in robot.links.items()}
    return [
        [(placed(links[name], pose[name]), PLAN if index else START_COLOUR) for name in links]
        + [(placed(triangles(item.shapes), pose[item.link]), ACCENT) for item in request.held]
        for index, pose in enumerate(poses)
    ]


def _corners(surfaces: Surfaces) -> Floats:
    return np.concatenate([np.empty((0, 3)), *(corners.reshape(-1, 3) for corners, _ in surfaces)])


def _view(trace: Floats, robot: Floats, others: Floats) -> _View:
    """Look over the arm's shoulder at the robot's points (n, 3), and those others that are near."""
    ahead = trace[[0, -1]].mean(axis=0)
    bearing = np.arctan2(ahead[1], ahead[0]) + np.pi + SIDEWAYS
    right = np.array([-np.sin(bearing), np.cos(bearing), 0])
    towards = np.array([np.cos(bearing), np.sin(bearing), np.tan(ELEVATION)]) * np.cos(ELEVATION)
    turn = np.array([right, np.cross(towards, right), towards])
    extent = MAX_EXTENT * np.linalg.norm(robot, axis=1).max()
    points = np.concatenate([robot, others.clip(-extent, extent)])
    low, high = points.min(axis=0) - [0.03, 0.03, 0], points.max(axis=0) + 0.03
    floor = np.array(list(product((low[0], high[0]), (low[1], high[1]), low[2:])))
    seen = np.concatenate([points, floor]) @ turn.T
    first, spread = seen.min(axis=0), 1.01 * np.ptp(seen, axis=0)
    scale = PIXELS / spread[:2].max()
    to_pixels = np.vstack([scale * np.column_stack([turn, -first]), [0, 0, 0, 1]])
    return _View(to_pixels, (int(scale * spread[1]), int(scale * spread[0])), low, high)


def _draw_floor(axes: Axes, view: _View) -> None:
    (x0, y0, z), (x1, y1, _) = view.low, view.high
    lines = [[(x, y0, z), (x, y1, z)] for x in np.linspace(x0, x1, 9)]
    lines += [[(x0, y, z), (x1, y, z)] for y in np.linspace(y0, y1, 9)]
    drawn = placed(np.array(lines), view.to_pixels)[:, :, :2]
    axes.add_collection(LineCollection(list(drawn), color=GRID_COLOUR, linewidths=0.6, zorder=1))


def _image(view: _View, arms: Sequence[Surfaces], obstacles: Surfaces) -> Floats:
    """Return RGBA (rows, columns, 4): solid arms at the ends, faint ones between, shadows from above."""

    def seen(surfaces: Surfaces, nearer: float = 0.0) -> Surfaces:
        return [
            (placed(corners, view.to_pixels) + np.array([0, 0, nearer]), colour)
            for corners, colour in surfaces
        ]

    # Where the two arms coincide, the goal's is shown.
    ends, world = render(seen(arms[0]) + seen(arms[-1], 2), view.size), render(seen(obstacles), view.size)
    nearness = np.maximum(ends.nearness, world.nearness)
    flattened = _corners(arms[0] + arms[-1] + obstacles).reshape(-1, 3, 3) * [1, 1, 0] + [0, 0, view.low[2]]
    image = np.zeros((*view.size, 4))  # colours are multiplied by their opacity

    def paint(colour: Floats, opacity: Floats) -> None:
        at = opacity > 0
        image[at] += opacity[at, None] * (np.column_stack([colour[at], np.ones(at.sum())]) - image[at])

    image[(*covered(placed(flattened, view.to_pixels), view.size)[1:], 3)] = 0.07
    paint(world.colour, 1.0 * np.isfinite(world.nearness))
    paint(ends.colour, np.isfinite(ends.nearness) * np.where(ends.nearness < nearness, HIDDEN_OPACITY, 1.0))
    for arm in arms[1:-1]:
        ghost = render(seen(arm), view.size)
        paint(ghost.colour, np.where(ghost.nearness > nearness + 1, GHOST_OPACITY, 0.0))
    image[:, :, :3] /= image[:, :, 3:].clip(min=1e-9)
    return image.clip(0, 1)
