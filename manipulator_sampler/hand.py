"""Where a group's hand is and how far it reaches, judged from the robot's description alone."""

from typing import NamedTuple

import numpy as np

from manipulator_sampler.chain import Chain, build_chain
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Shape
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

DEFAULT_REACH = 1.09  # m from the default arm's shoulder to its grip, along its links
FINGER_OVERLAP = 0.009  # m by which fingertips pass the middle of what they hold
TOOL_LENGTH = 2.0  # of the gripper that is imagined on a bare flange, in sizes of that flange

_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


class Hand(NamedTuple):
    """The far end of a group."""

    group: str
    chain: Chain
    frame: int  # the chain's moving frame that carries it
    links: tuple[str, ...]  # all that this frame carries, parents first
    grip: Floats  # (4, 4) in that frame: between the fingertips, z along them and x across the flat hand
    scale: float  # the group's reach over the default arm's


def find_hand(robot: Robot, group: str = "") -> Hand:
    """Return the hand of a group, by default the robot's first."""
    group = group or next(iter(robot.groups))
    if group not in robot.groups:
        raise InputError(unknown_name("group", group, robot.groups))
    chain = build_chain(robot, group, {})
    frame = chain.links[robot.groups[group].tip][0] or len(chain.frames) - 1
    carried = {link: pose for link, (carrier, pose) in chain.links.items() if carrier == frame}
    corners = [_corners(shape, pose) for link, pose in carried.items() for shape in robot.links[link].shapes]
    grip = _grip(_with_tool(np.concatenate(corners), chain.frames[frame].origin)) if corners else np.eye(4)
    reach = float(sum(chain.frames[index].length for index in chain.lineage(frame)[1:]))
    scale = max(round((reach + float(np.linalg.norm(grip[:3, 3]))) / DEFAULT_REACH, 2), 0.05)
    return Hand(group, chain, frame, tuple(carried), grip, scale)


def _corners(shape: Shape, link_pose: Floats) -> Floats:
    pose = link_pose @ shape.pose
    corners = _CORNERS * shape.half_size if shape.mesh is None else shape.mesh.vertices
    return np.asarray(corners @ pose[:3, :3].T + pose[:3, 3])


def _with_tool(corners: Floats, origin: Floats) -> Floats:
    """Return a hand's corners (n, 3), with a tool's tip added if it is a bare flange.

    A flange turns about the line of its link, and reaches farther back or sideways than it does ahead.
    """
    ahead = origin[:3, 2] @ origin[:3, 3]  # m along its axis from the joint before
    axis, extent = np.array([0.0, 0.0, np.sign(ahead)]), np.abs(corners).max()
    face = (corners @ axis).max()
    if abs(ahead) <= 0.9 * np.linalg.norm(origin[:3, 3]) or face > extent / 2:
        return corners
    return np.vstack([corners, axis * (face + TOOL_LENGTH * extent)])


def _grip(corners: Floats) -> Floats:
    """Return the grip of a hand with these corners (n, 3), along the frame's axis on which it is longest."""
    directions = np.concatenate([np.eye(3), -np.eye(3)])
    lengths = corners @ directions.T
    longest = int(lengths.max(axis=0).argmax())
    along, length = directions[longest], lengths[:, longest].max()
    sideways = np.roll(np.eye(3), -longest - 1, axis=0)[:2]
    outer = corners[lengths[:, longest] >= 0.6 * length] @ sideways.T
    across = np.linalg.eigh(outer.T @ outer)[1][:, 0] @ sideways
    across *= np.sign(across @ [1, 0.1, 0.01])  # an eigenvector's sign differs between machines
    grip = np.eye(4)
    grip[:3] = np.column_stack([across, np.cross(along, across), along, along * (length - FINGER_OVERLAP)])
    return grip
