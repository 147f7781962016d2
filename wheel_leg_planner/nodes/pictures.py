"""What rviz shows of the terrain, the obstacle and the plan."""

from textwrap import fill

import numpy as np
from numpy.typing import ArrayLike
from visualization_msgs.msg import Marker, MarkerArray

from priorplan_core.arrays import Floats
from priorplan_core.ros import markers
from priorplan_core.ros.geometry import planar_pose, transform_points
from wheel_leg_planner.check import measure
from wheel_leg_planner.ground import SAMPLES, Profile, ground_around
from wheel_leg_planner.onboard.scout import Outlook
from wheel_leg_planner.path import Path
from wheel_leg_planner.planner import Plan
from wheel_leg_planner.ride import empty_ride
from wheel_leg_planner.robot import LEGS, Robot, scale, shoulder_x, wheel_y

WHITE, GREY, RED, ORANGE = (0.95, 0.95, 0.95), (0.6, 0.6, 0.6), (0.95, 0.25, 0.2), (1.0, 0.6, 0.1)
LEG_COLOURS = ((1.0, 0.85, 0.2), (0.95, 0.4, 0.8), (0.3, 0.9, 1.0))  # front, middle, rear
EARTH, WALL = (0.42, 0.40, 0.38), (0.28, 0.27, 0.26)


def terrain_picture(robot: Robot, slabs: Floats, path: Path, frame: str) -> MarkerArray:
    """Return the simulated ground near the path, from the (n, 5) slabs of `sim.model.segments`."""
    x0, z0, x1, z1, side = slabs.T
    sink, edge = 0.02 * scale(robot), 2.5 * scale(robot) * side  # lower, so that the heightmap lies on top
    ends = [(x0, 0 * edge, z0), (x1, 0 * edge, z1), (x1, edge, z1), (x0, edge, z0)]
    corners = np.array([ends[k] for k in (0, 1, 2, 0, 2, 3)]).transpose(2, 0, 1)
    corners[side < 0] = corners[side < 0, ::-1]  # all face up
    colours = np.repeat(np.where((np.abs(z1 - z0) > x1 - x0)[:, None], WALL, EARTH), 2, axis=0)
    x, y, z = corners.reshape(-1, 3).T
    return markers.picture(frame, [markers.triangles("terrain", _placed(path, x, y, z - sink), colours)])


def outlook_picture(robot: Robot, outlook: Outlook, frame: str) -> MarkerArray:
    """Return the heights under the two tracks, and a gate at the obstacle."""
    (x, heights, _), path, size = outlook.profile, outlook.path, scale(robot)
    parts = []
    for height, y in zip(heights, (robot.track / 2, -robot.track / 2), strict=True):
        points = _placed(path, x, y, height + 0.02 * size)
        pairs = np.stack([points[:-1], points[1:]], axis=1)[np.isfinite(np.diff(height))]
        parts.append(markers.segments("tracks", pairs, WHITE, 0.012 * size))
    before = heights[:, x < outlook.obstacle_x - 0.05 * size]
    if outlook.kind and np.isfinite(before).any():
        level = float(before.T[np.isfinite(before.T)][-1])
        is_seen = outlook.kind != "unseen"
        colour, words = ORANGE if is_seen else GREY, f"{outlook.kind.replace('_', ' ')} {outlook.size:.2f} m"
        y, z = robot.track * np.array([-1, -1, 1, 1]), level + 0.9 * size * np.array([0, 1, 1, 0])
        parts.append(markers.line("obstacle", _placed(path, outlook.obstacle_x, y, z), colour, 0.02 * size))
        above = _placed(path, outlook.obstacle_x, 0.0, level + 1.1 * size)
        parts.append(markers.text("obstacle", above, words if is_seen else "unseen", colour, 0.14 * size))
    return markers.picture(frame, parts)


def plan_picture(robot: Robot, plan: Plan, profile: Profile, path: Path, frame: str) -> MarkerArray:
    """Return where the check expects each wheel to go, with its leg at the three keyframes of its swing."""
    trajectory, size = plan.trajectory, scale(robot)
    ground = ground_around(
        robot, profile, plan.obstacle.start_x if trajectory is None else trajectory.first_x
    )
    along = ground.first_x + ground.spacing * np.arange(SAMPLES)
    datums = np.array([np.interp(along, profile.x, side) for side in profile.height]) - ground.height
    datum = float(np.median(datums[np.isfinite(datums)]))
    if trajectory is None:
        above = _placed(path, plan.obstacle.x, 0.0, datum + 1.45 * size)
        return markers.picture(
            frame, [markers.text("refusal", above, fill(plan.reason, 40), RED, 0.1 * size)]
        )
    if plan.keyframes is None:
        return markers.picture(frame, [])
    ride, last = empty_ride(len(trajectory.speed)), len(trajectory.speed) - 1
    measure(robot, ground, trajectory, ride)
    parts: list[Marker] = []
    for leg in range(LEGS):
        y, colour = wheel_y(robot, leg), LEG_COLOURS[leg % 3]
        wheels = _placed(path, ride.wheels[0, leg], y, datum + ride.wheels[1, leg])
        x = plan.keyframes.frames[leg // 3].reshape(3, 3, 4)[leg % 3, :, 0]
        points = np.rint((x - trajectory.first_x) / trajectory.spacing).clip(0, last).astype(int)
        (z, pitch, _), ahead = ride.body[:, points], shoulder_x(robot, leg)
        shoulders = _placed(path, x + ahead * np.cos(pitch), y, datum + z - ahead * np.sin(pitch))
        parts += [
            markers.line("wheel paths", wheels, colour, 0.012 * size),
            markers.segments(
                "keyframes", np.stack([shoulders, wheels[points]], axis=1), colour, 0.015 * size
            ),
            markers.dots("keyframes", wheels[points], colour, 0.06 * size),
        ]
    return markers.picture(frame, parts)


def _placed(path: Path, along: ArrayLike, left: ArrayLike, height: ArrayLike) -> Floats:
    """Return places [m] beside the path as points of the fixed frame."""
    return transform_points(planar_pose(*path), np.stack(np.broadcast_arrays(along, left, height), axis=-1))
