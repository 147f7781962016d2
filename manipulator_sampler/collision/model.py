"""A robot's collision model for one group, grip and set of rules, and the cache of such models."""

import itertools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from manipulator_sampler.chain import Chain, build_chain
from manipulator_sampler.collision import neighbours
from manipulator_sampler.collision.assembly import Placed, SafeRange, assemble, place, reach_from_root, slack
from manipulator_sampler.collision.solids import Geometry, prepare, shape_key
from manipulator_sampler.collision.tables import Pair
from manipulator_sampler.collision.world import enter_scene, make_room_for_bodies, new_world
from manipulator_sampler.problem import HeldObject, Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Body, Shape
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

OVERHANG = 0.024  # of the robot's length: how far its balls stand out
BASE_INSET = 0.0005  # m that a part which never moves may sink into an obstacle, such as its table
KEPT = 32  # entries in each cache


class Model:
    """The kernels' `world` for a chain and its parts, with the names that the tables leave out."""

    def __init__(
        self, chain: Chain, parts: Sequence[Placed], pairs: Mapping[Pair, SafeRange], scene: Scene
    ) -> None:
        depth = BASE_INSET + 2 * slack(chain, reach_from_root(chain, parts))
        standing = [_inset(part, depth) for part in parts if part.frame == 0 and scene.checks_standing]
        self.chain, self.parts = chain, [*parts, *standing]
        exposed = [index for index, part in enumerate(self.parts) if part.frame > 0 or index >= len(parts)]
        self.world = new_world(assemble(chain, self.parts, exposed, pairs))
        self._padding = np.array([[part.padding] for part in self.parts])
        own = {part.body for part in parts} | set(chain.links)
        self._may_touch: dict[str, list[int]] = {}
        for pair in (pair for pair, may in scene.allowed.items() if may and len(pair - own) == 1):
            rows = [index for index, part in enumerate(self.parts) if part.body in pair]
            (name,) = pair - own
            self._may_touch.setdefault(name, []).extend(rows)
        self._most_bodies = 0
        self.no_turns = np.zeros(len(chain.joint_names))
        self._plain = not self._may_touch and not self._padding.any()

    def enter(self, scene: Scene, root_pose: Floats) -> None:
        """Put the arm into a scene that has the rules it was built for."""
        world, bodies = self.world, len(scene.obstacles) + len(scene.clouds)
        if bodies > self._most_bodies:
            make_room_for_bodies(world, bodies)
            self._most_bodies = bodies
        world.body_count, world.tilt_count = bodies, 0
        if not self._plain:
            padding = world.padding.array[: bodies * len(self.parts)].reshape(len(self.parts), bodies)
            padding[:] = self._padding
            for index, name in enumerate(scene.body_names()):
                if name in self._may_touch:
                    padding[self._may_touch[name], index] = -math.inf
        enter_scene(world, scene, root_pose)


def _inset(part: Placed, depth: float) -> Placed:
    """Return a standing part, smaller by `depth` [m] and without padding, which its table would break."""
    corners = part.geometry.corners
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    scale = np.maximum(1 - depth / np.maximum(corners.max(axis=0) - centre, 1e-9), 0.5)
    shrink = np.diag([*scale, 1.0])
    shrink[:3, 3] = centre * (1 - scale)
    padding = -min(depth, part.geometry.rounding)  # a pose cannot shrink a sphere
    inset = place(part.body, 0, part.pose @ shrink, part.geometry, padding)
    return inset._replace(corners=part.corners)  # a contact's depth is that of the true shape


class Models:
    """Builds a robot's models on demand, and keeps the latest with what is costly in them."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._outside = {
            name: {joint: at for joint, at in robot.default_positions().items() if joint not in group.joints}
            for name, group in robot.groups.items()
        }
        self._overhang = OVERHANG * _length(robot)
        self._geometries: dict[int, Geometry] = {}
        self._held_geometries: dict[Hashable, Geometry] = {}
        self._safe_ranges: dict[Hashable, SafeRange] = {}
        self._models: dict[Hashable, Model] = {}

    def get(self, scene: Scene, request: Request) -> Model:
        """Return the model for a request's group, other joints and held objects under a scene's rules."""
        group = request.group or next(iter(self._outside))
        if group not in self._outside:
            raise InputError(unknown_name("group", group, self._outside), "request", "group_name")
        outside = self._outside[group]
        others: tuple[Any, ...] = (*map(request.start.get, outside, outside.values()),)
        key = group, scene.rules, others, *map(_held_key, request.held)
        return self._models.get(key) or _remember(
            self._models,
            key,
            partial(self._build, group, dict(zip(outside, others, strict=True)), request.held, scene),
            KEPT,
        )

    def _build(
        self, group: str, others: Mapping[str, float], held: Sequence[HeldObject], scene: Scene
    ) -> Model:
        for name, position in others.items():
            if not math.isfinite(position):
                raise InputError(
                    f"joint {name!r} is at {position}; expected a finite number", "request", "start_state"
                )
        chain = build_chain(self._robot, group, others)
        parts = [
            self._placed(chain, link, link.name, shape, scene)
            for link in self._robot.links.values()
            for shape in link.shapes
        ]
        allowed = dict.fromkeys(self._robot.allowed, True) | dict(scene.allowed)
        for thing in held:
            where = "request", f"held object {thing.name!r}"
            if thing.link not in chain.links:
                raise InputError(unknown_name("link", thing.link, chain.links), *where)
            if thing.name in chain.links:  # it would be excused from all that the link may touch
                raise InputError("has the name of a link; give it another", *where)
            parts += [self._placed(chain, thing, thing.link, shape, scene) for shape in thing.shapes]
            # As in MoveIt, two things held by one link are not checked against each other.
            touching = {
                thing.link,
                *thing.touch_links,
                *(other.name for other in held if other.link == thing.link),
            }
            allowed |= {frozenset((thing.name, name)): True for name in touching}
        parts.sort(key=lambda part: part.frame)

        pairs = {}
        for (second, other), (first, part) in itertools.combinations(enumerate(parts), 2):
            # As in MoveIt, two links that the group does not move are not checked against each other.
            if (
                part.frame > 0
                and part.body != other.body
                and not allowed.get(frozenset((part.body, other.body)))
            ):
                safe = self._safe_range(chain, part, other)
                if safe != neighbours.ALWAYS_APART:
                    pairs[Pair(first, second)] = safe
        return Model(chain, parts, pairs, scene)

    def _placed(self, chain: Chain, body: Body | HeldObject, link: str, shape: Shape, scene: Scene) -> Placed:
        if isinstance(body, HeldObject):
            geometry = _remember(
                self._held_geometries, shape_key(shape), lambda: prepare(shape, self._overhang), KEPT
            )
        elif (geometry := self._geometries.get(id(shape))) is None:  # type: ignore[assignment]
            geometry = self._geometries[id(shape)] = prepare(shape, self._overhang)
        frame, link_pose = chain.links[link]
        padding = scene.padding.get(body.name, scene.padding.get(link, 0.0))
        return place(body.name, frame, link_pose @ shape.pose, geometry, padding)

    def _safe_range(self, chain: Chain, part: Placed, other: Placed) -> SafeRange:
        if len(neighbours.shared_variables(chain, part, other)) > 2:
            return SafeRange()
        key = neighbours.pair_key(chain, part, other)
        return _remember(self._safe_ranges, key, lambda: neighbours.safe_range(chain, part, other), KEPT**2)


def _remember[Value](
    cache: dict[Hashable, Value], key: Hashable, make: Callable[[], Value], limit: int
) -> Value:
    if key not in cache:
        if len(cache) >= limit:
            del cache[next(iter(cache))]
        cache[key] = make()
    return cache[key]


def _held_key(thing: HeldObject) -> Hashable:
    shapes = tuple((shape_key(shape), shape.pose.tobytes()) for shape in thing.shapes)
    return thing.name, thing.link, thing.touch_links, shapes


def _length(robot: Robot) -> float:
    """Return the longest run of joint offsets from a robot's first moving joint, and at least 0.3 m."""
    lengths = {robot.root: -math.inf}
    for joint in robot.joints.values():
        length = lengths[joint.parent] + float(np.linalg.norm(joint.origin[:3, 3]))
        lengths[joint.child] = length if joint.kind == "fixed" else max(length, 0.0)
    return max(0.3, *lengths.values())
