"""A robot as its URDF and SRDF describe it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from manipulator_sampler.shapes import Body, pose
from priorplan_core.arrays import Floats


class Mimic(NamedTuple):
    """A joint's position as `multiplier` times that of `joint`, which mimics no other, plus `offset`."""

    joint: str
    multiplier: float
    offset: float


class Joint(NamedTuple):
    """A joint. Positions are in rad, or in m if it is prismatic."""

    name: str
    kind: Literal["revolute", "continuous", "prismatic", "fixed"]
    parent: str
    child: str
    origin: Floats  # (4, 4) the child's pose in the parent at position 0
    axis: Floats  # (3,) unit vector in the child's frame
    lower: float  # -inf if continuous
    upper: float  # +inf if continuous
    max_velocity: float | None = None  # per s; None if no file gives one
    max_acceleration: float | None = None  # per s^2; None if no file gives one
    mimic: Mimic | None = None
    soft_limits: tuple[float, float] | None = None  # the URDF's safety controller, which MoveIt stays within

    def position(self, positions: Mapping[str, float]) -> float:
        """Return this joint's position, given those of the joints that mimic no other."""
        if self.mimic is not None:
            return self.mimic.multiplier * positions[self.mimic.joint] + self.mimic.offset
        return 0.0 if self.kind == "fixed" else positions[self.name]

    def child_in_parent(self, position: float) -> Floats:
        """Return the child's pose (4, 4) in the parent."""
        if self.kind == "prismatic":
            return self.origin @ pose(self.axis * position)
        return self.origin @ pose(orientation=[*self.axis * np.sin(position / 2), np.cos(position / 2)])


class Group(NamedTuple):
    """Joints that are planned together."""

    joints: tuple[str, ...]  # neither fixed nor mimicking, parents first
    tip: str  # the link that a pose goal means unless it names another
    states: Mapping[str, Mapping[str, float]]  # the SRDF's named states


@dataclass(frozen=True, eq=False)
class Robot:
    """A tree of links and joints, with its planning groups."""

    name: str
    links: Mapping[str, Body]  # the root first
    joints: Mapping[str, Joint]  # parents first
    groups: Mapping[str, Group]  # the default first
    allowed: frozenset[frozenset[str]] = field(default_factory=frozenset)  # link pairs that may touch
    world_frame: str = ""  # the parent frame of the SRDF's virtual joint; empty if it has none
    virtual_joint: str = ""  # its name, under which a robot state places the root link

    @property
    def root(self) -> str:
        """The link that no joint moves."""
        return next(iter(self.links))

    def default_positions(self) -> dict[str, float]:
        """Return MoveIt's default for each independent joint: zero if allowed, else mid-range."""
        return {
            name: 0.0 if joint.lower <= 0 <= joint.upper else (joint.lower + joint.upper) / 2
            for name, joint in self.joints.items()
            if joint.kind != "fixed" and joint.mimic is None
        }

    def link_poses(self, positions: Mapping[str, float]) -> dict[str, Floats]:
        """Return each link's pose (4, 4) in the root link. Joints that are not given are at their default."""
        known = self.default_positions() | dict(positions)
        poses = {self.root: np.eye(4)}
        for joint in self.joints.values():
            poses[joint.child] = poses[joint.parent] @ joint.child_in_parent(joint.position(known))
        return poses
