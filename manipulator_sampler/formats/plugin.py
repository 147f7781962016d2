"""What the MoveIt plugin sends: a robot and a problem, with robots and meshes named by their content."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from manipulator_sampler.formats import messages
from manipulator_sampler.formats.contacts import read_padding
from manipulator_sampler.formats.frames import Frames, State, fixed_frames, paired
from manipulator_sampler.formats.limits import with_follower_limits, with_limits
from manipulator_sampler.formats.plugin_bodies import Geometries, read_bodies, rows
from manipulator_sampler.formats.problem import read_request
from manipulator_sampler.formats.srdf import with_srdf
from manipulator_sampler.formats.urdf import read_urdf
from manipulator_sampler.problem import HeldObject, Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Kind
from priorplan_core.documents import Document
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import parse_xml, parse_yaml

SOURCE = "MoveIt's request"
MAX_ROBOTS = 8
ASSUMED_LIMIT = 1.0  # per s, and per s^2, for a joint whose velocity or acceleration MoveIt does not know

# MoveIt pads a shape by moving each face out, which moves its corners so much farther.
_CORNER_GAIN = {Kind.BOX: math.sqrt(3), Kind.CYLINDER: math.sqrt(2)}


class Problem(NamedTuple):
    """A request, converted."""

    scene: Scene
    request: Request
    planner_id: str
    notes: list[str]


class Missing(Exception):
    """Content that the plugin must send. `keys` names it."""

    def __init__(self, keys: list[int]) -> None:
        super().__init__(keys)
        self.keys = keys


class Described:
    """A robot as MoveIt has loaded it. Its `allowed` is empty, since each request brings the whole matrix."""

    def __init__(self, description: Any, geometries: Geometries) -> None:
        links, _ = read_bodies(description.links, geometries, "robot.links")
        self.link_names = list(description.links.names)
        urdf, srdf = (_xml(getattr(description, kind.lower()), kind) for kind in ("URDF", "SRDF"))
        robot = Robot(urdf.root.get("name", ""), *read_urdf(urdf, dict(links)), groups={})
        if strays := sorted(set(self.link_names) - robot.links.keys()):
            raise InputError(unknown_name("link", strays[0], robot.links), place="robot.links")
        robot = with_limits(with_srdf(robot, srdf), _limits(description), "MoveIt's joint limits")
        # A follower without limits of its own leaves them to its leader.
        self.unlimited = {
            name: joint._replace(
                max_velocity=joint.max_velocity or ASSUMED_LIMIT,
                max_acceleration=joint.max_acceleration or ASSUMED_LIMIT,
            )
            for name in robot.default_positions()
            if not ((joint := robot.joints[name]).max_velocity and joint.max_acceleration)
        }
        robot = replace(robot, joints=dict(robot.joints) | self.unlimited, allowed=frozenset())
        self.robot = with_follower_limits(robot)

    def notes(self, joint_names: Sequence[str]) -> list[str]:
        """Say which of these joints' limits are assumed."""
        names = ", ".join(name for name in joint_names if name in self.unlimited)
        advice = f"assuming {ASSUMED_LIMIT:g}; give them in joint_limits.yaml"
        return [f"MoveIt lacks a velocity or acceleration limit for {names}: {advice}"] if names else []


class Store:
    """The robots, meshes and octomaps that have travelled, as far as they fit."""

    def __init__(self, on_drop: Callable[[Robot], object] = lambda _: None) -> None:
        self._on_drop = on_drop
        self.geometries = Geometries()
        self._robots: OrderedDict[int, Described] = OrderedDict()

    def take(self, message: Any) -> Described:
        """Keep what a request brings, and return its robot. Raise Missing if it names more."""
        key, descriptions = message.robot_key, list(message.robot)
        bodies = [message.world, message.held, *(description.links for description in descriptions)]
        missing = self.geometries.update(message.geometries, bodies)
        if key not in self._robots and not descriptions:
            missing.append(key)
        if missing:
            raise Missing(missing)
        if key not in self._robots:
            self._robots[key] = Described(descriptions[0], self.geometries)
        self._robots.move_to_end(key)
        if len(self._robots) > MAX_ROBOTS:
            self._on_drop(self._robots.popitem(last=False)[1].robot)
        return self._robots[key]


def read_plugin_request(message: Any, described: Described, store: Store) -> Problem:
    """Convert a PlanForMoveIt request, which the store has taken."""
    robot, values = described.robot, parse_yaml(message.request, SOURCE)
    asked = messages.MotionPlanRequest.parse(values, SOURCE)
    notes = _clamp_goals(asked, robot)
    positions = dict(paired(message, "joint_names", "positions", "start_state"))
    poses = rows(message.frame_poses, len(message.frame_names), (4, 4), "frame_poses")
    fixed = fixed_frames(robot, ()) | {
        n.lstrip("/"): p for n, p in zip(message.frame_names, poses, strict=True)
    }
    frames = Frames(robot, State(positions, rows(message.root_pose, 1, (4, 4), "root_pose")[0]), fixed)

    carried, _ = read_bodies(message.held, store.geometries, "held")
    if len(carried) != len(message.held_by):
        raise InputError("each needs its link in held_by, and must not be an octomap", place="held")
    held = tuple(
        HeldObject(name, link, parts) for (name, parts), link in zip(carried, message.held_by, strict=True)
    )
    for link in {thing.link for thing in held} - robot.links.keys():
        raise InputError(unknown_name("link", link, robot.links), place="held_by")
    request = read_request(asked, frames, held)
    obstacles, clouds = read_bodies(message.world, store.geometries, "world", frames.state.root_pose)
    allowed = _allowed(message.allowed, [*described.link_names, *message.held.names, *message.world.names])
    scene = Scene(obstacles, clouds, allowed, _padding(message, robot, held), checks_standing=False)
    return Problem(scene, request, str(values.get("planner_id") or ""), notes)


def with_padded_corners(scene: Scene, request: Request, robot: Robot) -> Scene:
    """Return the scene with the padding that also covers MoveIt's padded boxes and cylinders."""
    parts = {name: link.shapes for name, link in robot.links.items()}
    parts |= {thing.name: thing.shapes for thing in request.held}
    padding = {
        name: distance * max((_CORNER_GAIN.get(shape.kind, 1.0) for shape in parts[name]), default=1.0)
        for name, distance in scene.padding.items()
    }
    return scene if padding == scene.padding else replace(scene, padding=padding)


def _clamp_goals(asked: messages.MotionPlanRequest, robot: Robot) -> list[str]:
    """Move joint goals that lie beyond a limit onto it, which is how MoveIt reads them. Return warnings."""
    notes = []
    for item in (item for goal in asked.goal_constraints for item in goal.joint_constraints):
        joint = robot.joints.get(item.joint_name)
        if joint is None or joint.kind == "fixed" or joint.mimic is not None:
            continue
        nearest = min(max(item.position, joint.lower), joint.upper)
        if not -item.tolerance_below <= nearest - item.position <= item.tolerance_above:
            notes.append(
                f"the goal {item.position:g} of {joint.name!r} is past its limit; going to {nearest:g}"
            )
            item.position = nearest
    return notes


def _xml(text: str, kind: str) -> Document:
    """Read plain XML: a caller must not be able to name a file, or to have xacro evaluate expressions."""
    return Document(parse_xml(text, kind), kind, Path())


def _limits(description: Any) -> dict[str, Any]:
    """Return the limits as joint_limits.yaml would give them."""
    table = rows(description.limits, len(description.joint_names), (4,), "robot.limits", finite=False)
    keys = ("min_position", "max_position", "max_velocity", "max_acceleration")
    return {
        "joint_limits": {
            name: {key: value for key, value in zip(keys, row, strict=True) if math.isfinite(value)}
            for name, row in zip(description.joint_names, table.tolist(), strict=True)
        }
    }


def _allowed(indices: Sequence[int], names: Sequence[str]) -> dict[frozenset[str], bool]:
    if len(indices) % 2 or max(indices, default=-1) >= len(names):
        raise InputError(f"expected pairs of indices below {len(names)}", place="allowed")
    pairs = zip(indices[::2], indices[1::2], strict=True)
    return {frozenset((names[first], names[second])): True for first, second in pairs}


def _padding(message: Any, robot: Robot, held: Sequence[HeldObject]) -> dict[str, float]:
    if not message.padded_links:
        return {}
    paddings, scales = (paired(message, "padded_links", field, field) for field in ("paddings", "scales"))
    rules = {
        # Negative padding shrinks a link in MoveIt; here it keeps its size.
        "link_padding": [{"link_name": link, "padding": max(value, 0.0)} for link, value in paddings],
        "link_scale": [{"link_name": link, "scale": value} for link, value in scales],
    }
    return read_padding(messages.PlanningScene.parse(rules, SOURCE), robot, held)
