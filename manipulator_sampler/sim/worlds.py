"""Random problems for any arm: furniture scaled to its reach, and motions between the places in it."""

import math
from collections.abc import Iterator
from enum import IntEnum
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from manipulator_sampler.checker import Checker
from manipulator_sampler.collision.tables import World
from manipulator_sampler.hand import find_hand
from manipulator_sampler.ik import Reacher
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.problem import HeldObject, JointGoal, Orientation, PoseGoal, Region, Request, Scene
from manipulator_sampler.shapes import Body, Shape, box, cylinder
from manipulator_sampler.sim.furniture import CUP_HEIGHT, CUP_RADIUS, KINDS, Bay, Furniture, placed
from priorplan_core.arrays import Floats

CUP_TASK = "bookshelf"
SHOULDER_HEIGHT = 0.333  # m, of the default arm
GRASP_YAW = 0.5  # rad either way from straight in
PLACES = 6  # tried in each scene
# Tables and boxes seldom need a sampler, so they get few turns.
OTHER_KINDS = ("cage", "shelf", "table", "cage", "shelf", "box", "cage", "shelf", "clutter", "cage")


def training_kind(number: int) -> str:
    """Return the kind of a training scene. Every other one is the paper's task."""
    return OTHER_KINDS[number // 2 % len(OTHER_KINDS)] if number % 2 else CUP_TASK


class Stream(IntEnum):
    """What random numbers are for. With one seed, each purpose still has its own."""

    TRAINING = 0
    NEW_QUERIES = 1
    NEW_SCENES = 2


class Key(NamedTuple):
    """What a scene, or the queries in it, are drawn from."""

    seed: int
    number: int
    stream: Stream


class WorkLimit(Event):
    """Cancels a plan after so much counted work. Unlike a deadline, it gives one result on any machine."""

    def __init__(self, world: World, work: int) -> None:
        super().__init__()
        self.world, self.work = world, work

    def is_set(self) -> bool:
        """Tell whether the work is spent."""
        return self.world.work > self.work


class Worlds:
    """Makes problems for one group of a planner's robot. Their ends are free; a path need not exist."""

    def __init__(self, planner: ArmPlanner, group: str = "") -> None:
        self.planner, self.hand = planner, find_hand(planner.robot, group)
        robot, chain, scale = planner.robot, self.hand.chain, self.hand.scale
        self._floor = chain.frames[chain.lineage(self.hand.frame)[0]].origin[:3, 3].copy()
        self._floor[2] -= SHOULDER_HEIGHT * scale
        self._link = self.hand.links[0]
        self._grip = np.linalg.inv(chain.links[self._link][1]) @ self.hand.grip
        upright = self._grip @ placed(0, 0, 0, 0, math.pi / 2)
        cup = cylinder(CUP_RADIUS * scale, CUP_HEIGHT * scale, upright)
        carton = box(np.array([0.05, 0.2, 0.05]) * scale, self._grip)
        self._cup, self._carton = (
            (HeldObject(name, self._link, (shape,), frozenset(self.hand.links)),)
            for name, shape in (("cup", cup), ("carton", carton))
        )
        self._others = robot.default_positions()
        for name in self._others:
            finger = robot.joints[name]
            if finger.kind == "prismatic" and finger.parent in self.hand.links:
                self._others[name] = min(max(CUP_RADIUS * scale, finger.lower), finger.upper)
        self._limits = np.maximum(chain.lower, -2 * math.pi), np.minimum(chain.upper, 2 * math.pi)
        rest = dict(zip(chain.joint_names, (chain.lower + chain.upper) / 2, strict=True))
        rest |= next(iter(robot.groups[self.hand.group].states.values()), {})
        self._rest = np.array([rest[name] for name in chain.joint_names])

    def scene(self, kind: str, key: Key) -> tuple[Scene, Furniture]:
        """Return a scene, and its furniture as it would stand before the default arm."""
        furniture, scale = KINDS[kind](np.random.default_rng([*key, 0])), self.hand.scale
        shapes = tuple(
            Shape(shape.kind, shape.half_size * scale, self._scaled(furniture.pose @ shape.pose))
            for shape in furniture.shapes
        )
        return Scene((Body(kind, shapes),)), furniture

    def problems(self, kind: str, scene_key: Key, query_key: Key) -> Iterator[tuple[Scene, Request]]:
        """Yield the motions between a few places in one scene. The planner may be used in between."""
        scene, furniture = self.scene(kind, scene_key)
        random, is_cup_task = np.random.default_rng([*query_key, 1]), kind == CUP_TASK
        held = self._cup if is_cup_task else ((), self._cup, self._carton)[random.integers(3)]
        flipped = bool(random.integers(2))
        places: list[tuple[Bay | None, Floats]] = []
        for attempt in range(PLACES):
            checker = self.planner.checker(scene, self._request(self._rest, self._rest, held))
            if is_cup_task or (furniture.bays and attempt % 3):
                bay = furniture.bays[int(random.integers(len(furniture.bays)))]
                grip = _grip_in(bay, flipped if is_cup_task else bool(random.integers(2)), random)
                found = self._reaching(checker, self._scaled(furniture.pose @ grip), random)
            else:
                bay, found = None, self._in_the_open(checker, bool(furniture.bays), random)
            if not len(found):
                continue
            for start_bay, starts in places if furniture.bays else places[-1:]:
                if start_bay is not bay or not furniture.bays:
                    start, goal = (rows[random.choice(len(rows))] for rows in (starts, found))
                    # The planner takes a pose goal's nearest solution. Other tools hand it any.
                    if bay is not None and (is_cup_task or random.random() < 0.3):
                        goal = found[np.linalg.norm(found - start, axis=1).argmin()]
                    yield scene, self._request(start, goal, held)
            places.append((bay, found))

    def _scaled(self, pose: Floats) -> Floats:
        pose[:3, 3] = self._floor + self.hand.scale * pose[:3, 3]
        return pose

    def _request(self, start: Floats, goal: Floats, held: tuple[HeldObject, ...]) -> Request:
        begin, end = (dict(zip(self.hand.chain.joint_names, q.tolist(), strict=True)) for q in (start, goal))
        return Request(self._others | begin, (JointGoal(end),), self.hand.group, held)

    def _reaching(self, checker: Checker, grip: Floats, random: Generator) -> Floats:
        """Return free configurations (n, joints) with the grip at a pose; for few joints, at its place."""
        region = Region(self._link, self._grip[:3, 3], box(np.full(3, 2e-4), grip))
        orientation = Orientation(self._link, grip[:3, :3] @ self._grip[:3, :3].T, np.full(3, 1e-3), True)
        goal = PoseGoal(region, orientation if len(self._rest) >= 6 else None)
        reacher = Reacher(checker.chain, goal, None, checker.root_pose)
        found = reacher.solutions(self._rest, random, centred=True)
        return np.asarray(found[checker.free(found)])

    def _in_the_open(self, checker: Checker, may_rest: bool, random: Generator) -> Floats:
        """Return free configurations (n, joints), near the arm's first named state or anywhere."""
        found = random.uniform(*self._limits, (8, len(self._rest)))
        if may_rest and random.random() < 0.8:
            found = self._rest + random.uniform(0, 0.3) * (found - self._rest)
        return np.asarray(found[checker.free(found)])


def _grip_in(bay: Bay, flipped: bool, random: Generator) -> Floats:
    """Return a random pose (4, 4) of the grip in a bay. A level hand has its x up, or down if `flipped`."""
    x, y, z = (random.uniform(*limits) for limits in (bay.x, bay.y, bay.z))
    if bay.from_above:
        return placed(x, y, z, random.uniform(-math.pi, math.pi), math.pi)
    level = placed(x, y, z, random.uniform(-GRASP_YAW, GRASP_YAW), math.pi / 2)
    return np.asarray(level @ placed(0, 0, 0, 0.0 if flipped else math.pi))
