"""The working memory of the collision kernels, and entering a scene into it."""

import numpy as np

from manipulator_sampler.collision import boxes, obstacles
from manipulator_sampler.collision.proof import MAX_INTERVALS
from manipulator_sampler.collision.sweep import sweep_touches
from manipulator_sampler.collision.tables import (
    Arm,
    Boxes,
    Interval,
    Obstacle,
    Pair,
    Piece,
    Solid,
    Tilt,
    Waiting,
    World,
)
from manipulator_sampler.native.lanes import MAX_JOINTS, WIDTH, Lanes
from manipulator_sampler.native.structs import Table
from manipulator_sampler.native.vectors import Placements, Twists
from manipulator_sampler.problem import Scene
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError

MAX_OBSTACLES = 5_000_000  # primitives, triangles, points and voxels together
FEW_OBSTACLES = boxes.TOP_BOXES * WIDTH  # need no order
LARGE_BODY = 512  # triangles, points or voxels
MAX_TILTS = 8
STACK = 256  # deeper than any tree of MAX_OBSTACLES, or of a mesh's pieces, needs


def new_world(arm: Arm) -> World:
    """Return an arm in an empty scene."""
    world = World(
        arm=arm,
        tilts=Table(Tilt, MAX_TILTS),
        pair_padding=Table(float, arm.pair_count),
        sweep_touches=sweep_touches,
        positions=Table(Lanes, MAX_JOINTS),
        poses=Table(Placements, arm.frame_count),
        twists=Table(Twists, arm.frame_count),
        waiting=Table(Waiting, STACK),
        piece_stack=Table(Pair, STACK),
        intervals=Table(Interval, MAX_INTERVALS),
        undecided=Table(int, WIDTH),
        probe=Solid(pieces=Table(Piece, 1)),
    )
    for axis in "xyz":
        world.poses.array[0][axis][axis] = 1
    _make_room(world, FEW_OBSTACLES)
    make_room_for_bodies(world, 64)
    return world


def _make_room(world: World, count: int) -> None:
    nodes = count // (WIDTH - 1) + 16
    world.obstacles, world.nearby = Table(Obstacle, count + nodes), Table(int, count)
    world.boxes = Table(Boxes, nodes)


def make_room_for_bodies(world: World, count: int) -> None:
    """Replace the padding tables by zeros for this many bodies."""
    world.padding, world.loose_padding = (Table(float, count * world.arm.part_count) for _ in range(2))


def enter_scene(world: World, scene: Scene, root_pose: Floats) -> None:
    """Replace the obstacles. Bodies are numbered as the scene's obstacles, then its clouds."""
    if len(scene.shape_rows) <= FEW_OBSTACLES and not (scene.meshes or scene.clouds):
        boxes.add_and_index(world, 0, scene.shape_rows, root_pose)
        return
    count = len(scene.shape_rows) + sum(len(cloud.points) for cloud in scene.clouds)
    count += sum(len(shape.mesh.faces) for _, shape in scene.meshes if shape.mesh)
    if count > len(world.nearby.array):
        if count > MAX_OBSTACLES:
            problem = f"has {count:,} shapes, triangles, points and voxels; the limit is {MAX_OBSTACLES:,}"
            raise InputError(problem, "scene")
        _make_room(world, count)
    boxes.add_and_index(world, 0, scene.shape_rows, root_pose)
    _add_large(world, scene, root_pose)
    boxes.add_and_index(world, world.obstacle_count, scene.shape_rows[:0], root_pose)


def _add_large(world: World, scene: Scene, root_pose: Floats) -> None:
    """Add the meshes and clouds. Each large one is kept together, since a node of one body prunes more."""
    first = 0
    for body, shape in scene.meshes:
        assert shape.mesh is not None
        first = _sorted_from(world, first, len(shape.mesh.faces))
        pose = _in_root(root_pose, shape.pose)
        vertices = shape.mesh.vertices @ pose[:3, :3].T + pose[:3, 3]
        obstacles.add_mesh(world, vertices, np.ascontiguousarray(shape.mesh.faces), body)
    for body, cloud in enumerate(scene.clouds, len(scene.obstacles)):
        first = _sorted_from(world, first, len(cloud.points))
        points, pose = np.ascontiguousarray(cloud.points, np.float64), _in_root(root_pose, cloud.pose)
        size = float(cloud.half_size)
        obstacles.add_cloud(world, points, pose, size * cloud.cubes, size * (not cloud.cubes), body)
    _sorted_from(world, first, LARGE_BODY)


def _in_root(root_pose: Floats, pose: Floats) -> Floats:
    shifted = pose.copy()
    shifted[:3, 3] -= root_pose[:3, 3]
    shifted[:3] = root_pose[:3, :3].T @ shifted[:3]
    return shifted


def _sorted_from(world: World, first: int, coming: int) -> int:
    """If a large body is coming, order the obstacles from `first` on by place. Return the first unsorted."""
    if coming < LARGE_BODY:
        return first
    rows = world.obstacles.array[first : world.obstacle_count]
    keys = np.empty(len(rows), np.int64)
    boxes.place_keys(world, first, keys)
    keys.sort()
    whole_rows = rows.view((np.void, rows.itemsize))
    whole_rows[:] = np.take(whole_rows, keys & 0xFFFFFFFF)
    return world.obstacle_count
