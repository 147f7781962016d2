"""The working memory of the collision kernels, and entering a scene into it."""

import numpy as np

from manipulator_sampler.collision import obstacles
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
    World,
)
from manipulator_sampler.native.lanes import MAX_JOINTS, WIDTH, Lanes
from manipulator_sampler.native.structs import Table
from manipulator_sampler.native.vectors import Placements, Twists
from manipulator_sampler.problem import Scene
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError

MAX_OBSTACLES = 5_000_000  # primitives, triangles, points and voxels together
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
        box_stack=Table(int, STACK),
        piece_stack=Table(Pair, STACK),
        intervals=Table(Interval, MAX_INTERVALS),
        undecided=Table(int, WIDTH),
        probe=Solid(pieces=Table(Piece, 1)),
    )
    for axis in "xyz":
        world.poses.array[0][axis][axis] = 1
    _make_room(world, 64)
    make_room_for_bodies(world, 64)
    return world


def _make_room(world: World, count: int) -> None:
    world.obstacles, world.nearby = Table(Obstacle, count), Table(int, count)
    world.boxes = Table(Boxes, count // (WIDTH - 1) + 16)


def make_room_for_bodies(world: World, count: int) -> None:
    """Replace the padding tables by zeros for this many bodies."""
    world.padding, world.loose_padding = (Table(float, count * world.arm.part_count) for _ in range(2))


def enter_scene(world: World, scene: Scene, root_pose: Floats) -> None:
    """Replace the obstacles. Bodies are numbered as the scene's obstacles, then its clouds."""
    count = len(scene.shape_rows)
    if scene.meshes or scene.clouds:
        count += sum(len(shape.mesh.faces) for _, shape in scene.meshes if shape.mesh)
        count += sum(len(cloud.points) for cloud in scene.clouds)
    if count > len(world.nearby.array):
        if count > MAX_OBSTACLES:
            problem = f"has {count:,} shapes, triangles, points and voxels; the limit is {MAX_OBSTACLES:,}"
            raise InputError(problem, "scene")
        _make_room(world, count)
    obstacles.set_primitives(world, scene.shape_rows, root_pose)
    for body, shape in scene.meshes:
        assert shape.mesh is not None
        pose = _in_root(root_pose, shape.pose)
        vertices = shape.mesh.vertices @ pose[:3, :3].T + pose[:3, 3]
        obstacles.add_mesh(world, vertices, np.ascontiguousarray(shape.mesh.faces), body)
    for body, cloud in enumerate(scene.clouds, len(scene.obstacles)):
        points, pose = np.ascontiguousarray(cloud.points, np.float64), _in_root(root_pose, cloud.pose)
        size = float(cloud.half_size)
        obstacles.add_cloud(world, points, pose, size * cloud.cubes, size * (not cloud.cubes), body)
    if count > obstacles.TOP_BOXES * WIDTH:
        _sort_by_place(world)
    obstacles.index_obstacles(world)


def _in_root(root_pose: Floats, pose: Floats) -> Floats:
    shifted = pose.copy()
    shifted[:3, 3] -= root_pose[:3, 3]
    shifted[:3] = root_pose[:3, :3].T @ shifted[:3]
    return shifted


def _sort_by_place(world: World) -> None:
    """Order the obstacles along a Morton curve, so that neighbours in the table are neighbours in space."""
    rows, reach = world.obstacles.array[: world.obstacle_count], world.arm.reach
    spaced = sum((np.arange(1024) >> bit & 1) << 3 * bit for bit in range(10))
    keys = np.zeros(len(rows), np.int64)
    for shift, axis in enumerate("xyz"):
        cells = np.clip((rows["pose"]["origin"][axis] / reach + 1) * 512, 0, 1023).astype(np.int64)
        keys |= np.take(spaced, cells) << shift
    order = np.sort(keys << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    whole_rows = rows.view((np.void, rows.itemsize))
    whole_rows[:] = np.take(whole_rows, order)
