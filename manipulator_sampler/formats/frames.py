"""Where the robot stands, and the frames that a scene or a request may name."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manipulator_sampler.formats import messages
from manipulator_sampler.formats.notices import warn_unknown
from manipulator_sampler.robot import Robot
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

WORLD = "world"


class State(NamedTuple):
    """What a robot state says; either part may be missing."""

    positions: dict[str, float]  # of joints that move by themselves
    root_pose: Floats | None  # (4, 4) in the world

    def completed_by(self, other: "State") -> "State":
        """Return this state with its gaps filled from another."""
        root_pose = other.root_pose if self.root_pose is None else self.root_pose
        return State(other.positions | self.positions, root_pose)


def paired(message: messages.Message, names: str, values: str, place: str) -> list[tuple[Any, Any]]:
    """Return the pairs from two lists of a message, which must be equally long."""
    first, second = getattr(message, names), getattr(message, values)
    if len(first) != len(second):
        problem = f"{names} has {len(first)} entries and {values} has {len(second)}; they must match"
        raise InputError(problem, place=place)
    return list(zip(first, second, strict=True))


def read_state(message: messages.RobotState, robot: Robot, place: str) -> State:
    """Return the joint positions and the root's pose in a robot state."""
    positions: dict[str, float] = {}
    for name, position in paired(message.joint_state, "name", "position", f"{place}.joint_state"):
        if positions.setdefault(name, position) != position:
            problem = f"{name!r} is given as both {positions[name]:g} and {position:g}"
            raise InputError(problem, place=f"{place}.joint_state")
    floating, floating_place = message.multi_dof_joint_state, f"{place}.multi_dof_joint_state"
    transforms = dict(paired(floating, "joint_names", "transforms", floating_place))
    warn_unknown(
        place, (positions.keys() - robot.joints.keys()) | (transforms.keys() - {robot.virtual_joint})
    )
    root_pose = None
    if robot.virtual_joint in transforms:
        if floating.header.frame_id.lstrip("/") not in ("", robot.world_frame):
            problem = f"is in the frame {floating.header.frame_id!r}; give it in {robot.world_frame!r}"
            raise InputError(problem, place=floating_place)
        root_pose = transforms[robot.virtual_joint].matrix()
    return State(
        {name: positions[name] for name in robot.default_positions() if name in positions}, root_pose
    )


class Frames:
    """Poses in the world: of fixed frames and objects, and of the robot's links in one state."""

    def __init__(self, robot: Robot, state: State, fixed: dict[str, Floats]) -> None:
        self.robot, self.state, self.fixed = robot, state, fixed

    @cached_property
    def links(self) -> Mapping[str, Floats]:
        """Each link's pose (4, 4)."""
        root = np.eye(4) if self.state.root_pose is None else self.state.root_pose
        return {name: root @ pose for name, pose in self.robot.link_poses(self.state.positions).items()}

    def pose(self, header: messages.Header, place: str) -> Floats:
        """Return the pose (4, 4) of the frame that a header names."""
        name = header.frame_id.lstrip("/")
        if name in self.robot.links:
            return self.links[name]
        if name not in self.fixed:
            known = filter(None, [*self.fixed, *self.robot.links])
            raise InputError(unknown_name("frame", name, known), place=f"{place}.header.frame_id")
        return self.fixed[name]


def fixed_frames(robot: Robot, transforms: Sequence[messages.TransformStamped]) -> dict[str, Floats]:
    """Return the pose (4, 4) of the world frame, under each of its names, and of a scene's fixed frames.

    MoveIt puts the world in `child_frame_id` and the new frame in the header; tf does the opposite. In both
    the transform is the new frame's pose in the world.
    """
    frames = dict.fromkeys(("", robot.world_frame or robot.root), np.eye(4))
    for index, message in enumerate(transforms):
        ends = [message.child_frame_id.lstrip("/"), message.header.frame_id.lstrip("/")]
        if WORLD in ends and not frames.keys() & ends:
            frames[WORLD] = np.eye(4)
        known, new = ends if ends[0] in frames else ends[::-1]
        place = f"fixed_frame_transforms[{index}]"
        if known not in frames:
            problem = f"joins {ends[0]!r} and {ends[1]!r}; one must be {robot.world_frame or robot.root!r}"
            raise InputError(problem, place=place)
        pose = frames[known] @ message.transform.matrix()
        if (new in frames or new == robot.root) and not np.allclose(
            frames.get(new, np.eye(4)), pose, 0, 1e-6
        ):
            problem = f"cannot move {ends[0]!r} against {ends[1]!r}; the virtual joint places the robot"
            raise InputError(problem, place=place)
        frames[new] = pose
    return {WORLD: np.eye(4)} | frames
