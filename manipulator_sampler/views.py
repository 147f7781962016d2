"""What the network is shown: the arm and its surroundings, at a few places on the straight line to the goal.

The occupancy grids ride on the arm, so a shelf looks the same at any bearing and height, and a few hundred
cells are fine where they matter.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from manipulator_sampler.collision.boxes import find_nearby
from manipulator_sampler.collision.kinematics import place_frames
from manipulator_sampler.collision.obstacles import offset_from
from manipulator_sampler.collision.tables import World
from manipulator_sampler.hand import Hand
from manipulator_sampler.native.lanes import WIDTH, Lanes, lane_numbers, maximum, minimum, spread, sqrt
from manipulator_sampler.native.structs import Struct, Table
from manipulator_sampler.native.vectors import (
    Placement,
    Points,
    Pose,
    Vec,
    compose,
    cross,
    dot,
    inward,
    outward,
    placement,
    point_in,
    pose_in,
    unrotate,
)
from priorplan_core.arrays import Floats, Floats32
from priorplan_core.kernel import inline, kernel, subkernel

VIEWS = 5
HAND_GRID = 6, 0.1  # cells a side, and their size [m] for the default arm
LINK_GRID = 4, 0.13
LONG_LINK = 0.2  # m for the default arm; each longer link has a grid
MOST_NEARBY = 64  # obstacles measured for one block of cells; a dense cloud is thinned to so many

type Row = tuple[float, float, float, float]
type Views = tuple[Floats32, Floats32]


class Grid(BaseModel):
    """A cube of cells, fixed in one of the chain's moving frames."""

    frame: int = Field(ge=0)
    pose: tuple[Row, Row, Row, Row]  # of its centre
    side: int = Field(gt=0, le=32, multiple_of=2)  # cells
    cell: float = Field(gt=0)  # m


class Layout(BaseModel):
    """A network's inputs, as its model file records them. The first grid is the hand's."""

    views: int = Field(ge=2, le=WIDTH)
    grids: list[Grid] = Field(min_length=1)
    steps: int = Field(gt=0)
    latents: int = Field(gt=0)


def grids_for(hand: Hand) -> list[Grid]:
    """Return a fine grid round the hand, and a coarser one round each long link."""
    behind_grip = hand.grip.copy()
    behind_grip[:3, 3] -= 0.05 * hand.scale * hand.grip[:3, 2]
    places = [(hand.frame, behind_grip, HAND_GRID)]
    for joint in (hand.chain.frames[index] for index in hand.chain.lineage(hand.frame)[1:]):
        if np.linalg.norm(joint.origin[:3, 3]) > LONG_LINK * hand.scale:
            middle = np.eye(4)
            middle[:3, 3] = joint.origin[:3, 3] / 2
            places.append((joint.parent, middle, LINK_GRID))
    return [
        Grid(frame=frame, pose=pose.round(6).tolist(), side=side, cell=cell * hand.scale)
        for frame, pose, (side, cell) in places
    ]


class _Block(NamedTuple):
    """Two by two by two cells."""

    frame: int
    centres: Points
    fade: float  # m from an obstacle at which a cell counts as empty


class _Eye(Struct):
    blocks: Table[_Block]
    hand_frame: int
    hand: Placement
    unit: float  # m that count as 1


class Viewer:
    """Takes the views of one layout, for a chain with so many joints and moving frames."""

    def __init__(self, layout: Layout, joints: int, moving_frames: int) -> None:
        blocks = [block for grid in layout.grids for block in _blocks(grid)]
        hand = layout.grids[0]
        self._eye = _Eye(
            blocks=Table.of(_Block, blocks),
            hand_frame=hand.frame,
            hand=placement(np.array(hand.pose)),
            unit=hand.side * hand.cell / 2,
        )
        self.shapes = (layout.views, WIDTH * len(blocks)), (layout.views, 2 * joints + 6 + 6 * moving_frames)

    def look(self, world: World, start: Floats, goal: Floats) -> Views:
        """Return the grids and the postures, each (views, n), from the start's view to the goal's.

        A cell is 1 within an obstacle and fades to 0 a cell and a half away. A posture is the joint
        positions, the goal less the start, and in the hand's frame: its two ends, and the Jacobian.
        """
        grids, postures = np.empty(self.shapes[0], np.float32), np.empty(self.shapes[1], np.float32)
        _look(world, self._eye, start, goal, grids, postures)
        return grids, postures


def _blocks(grid: Grid) -> Sequence[_Block]:
    corners, pose = np.array([*itertools.product((0, 1), repeat=3)]), np.array(grid.pose)
    firsts = np.array([*itertools.product(range(0, grid.side, 2), repeat=3)])
    centres = (firsts[:, None] + corners - (grid.side - 1) / 2) * grid.cell @ pose[:3, :3].T + pose[:3, 3]
    return [_Block(grid.frame, Vec(*block.T), 1.5 * grid.cell) for block in centres]


@inline
def _occupancy(world: World, centres: Vec, fade: float) -> Lanes:
    count, gap = find_nearby(world, centres, spread(fade)), spread(math.inf)
    for nearby in range(0, count, 1 + count // MOST_NEARBY):
        obstacle = world.obstacles[world.nearby[nearby]]
        offset = offset_from(obstacle, inward(obstacle.pose, centres))
        gap = minimum(gap, sqrt(dot(offset, offset)) - obstacle.rounding)
    return maximum(1 - maximum(gap, 0.0) * (1 / fade), 0.0)


@subkernel
def _hand_in(world: World, eye: _Eye, view: int) -> Pose:
    return compose(pose_in(world.poses[eye.hand_frame], view), eye.hand)


@inline
def _write(row: Floats32, first: int, vector: Vec) -> None:
    row[first], row[first + 1], row[first + 2] = vector


@kernel
def _look(world: World, eye: _Eye, start: Floats, goal: Floats, grids: Floats32, postures: Floats32) -> None:
    views, joints = len(grids), len(start)
    for joint in range(joints):
        world.positions[joint] = start[joint] + (goal[joint] - start[joint]) / (views - 1) * lane_numbers()
    place_frames(world)
    for view in range(views):
        for index in range(grids.shape[1] // WIDTH):
            block = eye.blocks[index]
            cells = _occupancy(
                world, outward(pose_in(world.poses[block.frame], view), block.centres), block.fade
            )
            for lane in range(WIDTH):
                grids[view, index * WIDTH + lane] = cells[lane]

        hand, row, per_metre = _hand_in(world, eye, view), postures[view], 1 / eye.unit
        for joint in range(joints):
            row[joint], row[joints + joint] = world.positions[joint][view], goal[joint] - start[joint]
        for end in range(2):
            there = _hand_in(world, eye, end * (views - 1)).origin
            _write(row, 2 * joints + 3 * end, inward(hand, there) * per_metre)
        for frame in range(1, world.arm.frame_count):
            axis, origin = point_in(world.poses[frame].z, view), point_in(world.poses[frame].origin, view)
            _write(row, 2 * joints + 6 * frame, unrotate(hand, axis))
            _write(
                row, 2 * joints + 6 * frame + 3, unrotate(hand, cross(axis, hand.origin - origin)) * per_metre
            )
