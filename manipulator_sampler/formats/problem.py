"""A scene and a request from MoveIt's PlanningScene and MotionPlanRequest, as YAML files or live messages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from manipulator_sampler.formats import messages
from manipulator_sampler.formats.clouds import without_points_on
from manipulator_sampler.formats.constraints import read_goals, read_upright
from manipulator_sampler.formats.contacts import read_allowed, read_padding
from manipulator_sampler.formats.frames import Frames, fixed_frames, read_state
from manipulator_sampler.formats.meshes import Meshes
from manipulator_sampler.formats.notices import warn_once
from manipulator_sampler.formats.objects import Objects, attach, moved, read_world
from manipulator_sampler.formats.octomap import read_octomap
from manipulator_sampler.problem import Cloud, HeldObject, Request, Scene
from manipulator_sampler.robot import Robot
from priorplan_core.errors import InputError, located, unknown_name
from priorplan_core.files import FilePath, read_yaml
from priorplan_core.point_clouds import MAX_POINTS

AT_REST = 0.05  # rad/s or m/s; above an idle encoder's noise

FramedCloud = tuple[str, Cloud]  # the frame that a cloud's pose is in ("" for the world), and the cloud


def load_problem(
    scene_file: FilePath,
    request_file: FilePath,
    robot: Robot,
    clouds: Sequence[Cloud] = (),
    time_limit: float | None = None,
) -> tuple[Scene, Request]:
    """Read a PlanningScene and a MotionPlanRequest from YAML.

    `clouds` are added to the scene, and a `time_limit` [s] replaces the request's.
    """
    data, framed = (read_yaml(scene_file), read_yaml(request_file)), [("", cloud) for cloud in clouds]
    scene, request = read_problem(*data, robot, framed, scene_file, request_file)
    return scene, replace(request, time_limit=time_limit or request.time_limit)


@contextmanager
def naming_files(scene_file: FilePath, request_file: FilePath) -> Iterator[None]:
    """Put the file's name into an error from the planner, which knows only "scene" and "request"."""
    try:
        yield
    except InputError as error:
        source = {"scene": scene_file, "request": request_file}.get(error.source, error.source)
        raise InputError(error.problem, source, error.place) from None


def find_problems(folder: FilePath) -> list[tuple[Path, Path]]:
    """Return each pair of sceneNAME.yaml and requestNAME.yaml in or below a folder, in order."""
    requests = sorted(
        path for path in Path(folder).rglob("request*") if path.suffix.lower() in (".yaml", ".yml")
    )
    if not requests:
        raise InputError("expected a folder with pairs such as scene0001.yaml and request0001.yaml", folder)
    return [(path.with_name(path.name.replace("request", "scene", 1)), path) for path in requests]


def read_problem(
    scene_data: Any,
    request_data: Any,
    robot: Robot,
    clouds: Sequence[FramedCloud] = (),
    scene_source: FilePath = "scene",
    request_source: FilePath = "request",
) -> tuple[Scene, Request]:
    """Convert the two messages, each live or as plain data. The sources name them in errors."""
    scene = messages.PlanningScene.parse(scene_data, scene_source)
    request = messages.MotionPlanRequest.parse(request_data, request_source)
    scene_meshes, request_meshes = Meshes(Path(scene_source).parent), Meshes(Path(request_source).parent)
    with located(request_source):
        start = read_state(request.start_state, robot, "start_state")
    with located(scene_source):
        current = read_state(scene.robot_state, robot, "robot_state")
        now = Frames(robot, current.completed_by(start), fixed_frames(robot, scene.fixed_frame_transforms))
        objects = Objects(read_world(scene.world.collision_objects, now, scene_meshes), {})
        attach(scene.robot_state, objects, now, scene_meshes, "robot_state")
        sensed = _clouds(scene.world.octomap, clouds, now)
    with located(request_source):
        at_start = Frames(robot, start.completed_by(current), now.fixed)
        attach(request.start_state, objects, at_start, request_meshes, "start_state")
        held = tuple(objects.held.values())
        motion = read_request(request, at_start, held)
    with located(scene_source):
        if held:
            carried = [part for item in held for part in moved(item.shapes, at_start.links[item.link])]
            sensed = without_points_on(sensed, carried)
        fixed = [*objects.world, *(cloud.name for cloud in sensed)]
        sensed = tuple(cloud for cloud in sensed if len(cloud.points))
        allowed = read_allowed(scene.allowed_collision_matrix, robot, held, fixed)
        return Scene(tuple(objects.world.values()), sensed, allowed, read_padding(scene, robot, held)), motion


def _clouds(
    octomap: messages.OctomapWithPose, given: Sequence[FramedCloud], frames: Frames
) -> tuple[Cloud, ...]:
    if (count := sum(len(cloud.points) for _, cloud in given)) > MAX_POINTS:
        raise InputError(f"the clouds come to {count:,} points; the limit is {MAX_POINTS:,}")
    clouds = [
        cloud._replace(pose=frames.pose(messages.Header(frame_id=frame), "cloud") @ cloud.pose)
        for frame, cloud in given
    ]
    if octomap.octomap.data:
        pose = frames.pose(octomap.header, "world.octomap") @ octomap.origin.matrix()
        clouds += read_octomap(octomap.octomap, pose, "world.octomap.octomap")
    return tuple(clouds)


def read_request(
    message: messages.MotionPlanRequest, frames: Frames, held: tuple[HeldObject, ...]
) -> Request:
    """Return the motion that a request asks for. `frames` holds the robot at its start."""
    robot, (positions, root_pose) = frames.robot, frames.state
    for field, value in (
        ("trajectory_constraints", message.trajectory_constraints.constraints),
        ("reference_trajectories", message.reference_trajectories),
        ("max_cartesian_speed", message.max_cartesian_speed > 0),
    ):
        if value:
            raise InputError("is not supported; leave it out", place=field)
    name = _group_name(message.group_name, robot)
    group = robot.groups[name]
    if missing := [joint for joint in group.joints if joint not in positions]:
        problem = f"neither it nor the scene's robot_state gives a position for {', '.join(missing)}"
        raise InputError(problem, place="start_state.joint_state")
    if any(abs(velocity) > AT_REST for velocity in message.start_state.joint_state.velocity):
        warn_once("start_state: the robot is moving, but a trajectory starts from rest")
    return Request(
        start=positions,
        goals=read_goals(message.goal_constraints, group, frames),
        group=name,
        held=held,
        upright=read_upright(message.path_constraints, group, frames),
        root_pose=None if root_pose is None or np.array_equal(root_pose, np.eye(4)) else root_pose,
        # In MoveIt, 0 means unset.
        time_limit=message.allowed_planning_time or None,
        velocity_scaling=message.max_velocity_scaling_factor or 1.0,
        acceleration_scaling=message.max_acceleration_scaling_factor or 1.0,
    )


def _group_name(name: str, robot: Robot) -> str:
    if name and name not in robot.groups:
        problem = f"{unknown_name('group', name, robot.groups)}. Groups come from the SRDF"
        raise InputError(problem, place="group_name")
    return name or next(iter(robot.groups))
