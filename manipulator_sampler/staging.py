"""The 3-D replay of a motion: the shapes that the planner checked, moving as the trajectory times them."""

import numpy as np

from manipulator_sampler.motion import Motion
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.rendering import placed, triangles
from manipulator_sampler.robot import Robot
from priorplan_core.arrays import Floats
from priorplan_core.staging import BLUE, ORANGE, WHITE, Body, Clock, Dots, Floor, Line, Stage

LONGEST = 30.0  # s of replay
UNTIMED_SPEED = 1.0  # rad/s along a path that has no trajectory
SMALL = 0.35  # m; smaller obstacles have another colour than the furniture that they stand on
LARGE_COLOUR, SMALL_COLOUR = "#d9c9a8", "#7fa88f"
SIDEWAYS, ELEVATION = np.radians(55), np.radians(22)  # of the camera, from straight behind the arm


def stage_motion(robot: Robot, scene: Scene, request: Request, motion: Motion) -> Stage:
    """Describe a motion. Without a path, the arm stands at its start."""
    plan, root = motion.plan, np.eye(4) if request.root_pose is None else request.root_pose
    clock, states = _states(request, motion)
    frames = [robot.link_poses(state) for state in states]
    links = {name: root @ np.array([frame[name] for frame in frames]) for name in robot.links}
    shaped = [link for link in robot.links.values() if link.shapes]
    bodies = [
        Body(link.name, [(triangles(link.shapes), (WHITE, BLUE)[number % 2])], links[link.name])
        for number, link in enumerate(shaped)
    ]
    bodies += [Body(item.name, [(triangles(item.shapes), ORANGE)], links[item.link]) for item in request.held]
    solids = [(body.name, triangles(body.shapes)) for body in scene.obstacles if body.shapes]
    bodies += [
        Body(name, [(solid, SMALL_COLOUR if np.ptp(solid, axis=(0, 1)).max() < SMALL else LARGE_COLOUR)])
        for name, solid in solids
    ]
    trace = links[robot.groups[request.group or next(iter(robot.groups))].tip][:, :3, 3]
    if request.held:
        trace = (links[request.held[0].link] @ request.held[0].shapes[0].pose)[:, :3, 3]
    joints = np.concatenate([poses[:, :3, 3] for poses in links.values()])
    low, high = joints.min(axis=0), joints.max(axis=0)
    size = max(float(np.linalg.norm(high - low)), 0.1)
    ground = min([low[2], *(solid[:, :, 2].min() for _, solid in solids)])
    return Stage(
        f"Arm: {robot.name}",
        f"{plan.length:.2f} rad, proved collision-free." if plan.success else f"No plan: {plan.reason}",
        clock,
        focus=(low + high)[None] / 2,
        eye=2.2 * size * _over_the_shoulder(trace[[0, -1]].mean(axis=0) - root[:3, 3]),
        floor=Floor(ground - 1e-3 * size, size / 8),
        bodies=bodies,
        lines=[Line("the tool's path", trace, ORANGE)] if plan.success else [],
        dots=[
            Dots(cloud.name, placed(cloud.points, cloud.pose), 2 * cloud.half_size) for cloud in scene.clouds
        ],
    )


def _states(request: Request, motion: Motion) -> tuple[Clock, list[dict[str, float]]]:
    plan, trajectory = motion
    if not plan.success:
        return Clock.of(0.0, LONGEST), [dict(request.start)]
    if trajectory is None:
        lengths = np.linalg.norm(np.diff(plan.path, axis=0), axis=1)
        times, points = np.append(0.0, np.cumsum(lengths)) / UNTIMED_SPEED, plan.path
    else:
        times, points = trajectory.times, trajectory.positions
    clock = Clock.of(times[-1], LONGEST)
    rows = clock.sample(times, points)
    return clock, [dict(request.start) | dict(zip(plan.joint_names, row, strict=True)) for row in rows]


def _over_the_shoulder(ahead: Floats) -> Floats:
    bearing = np.arctan2(ahead[1], ahead[0]) + np.pi + SIDEWAYS
    direction: Floats = np.cos(ELEVATION) * np.array([np.cos(bearing), np.sin(bearing), np.tan(ELEVATION)])
    return direction
