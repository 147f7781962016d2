"""Inverse kinematics for pose goals with tolerances: damped least squares, from many seeds at once."""

import math
from typing import NamedTuple

import numpy as np

from manipulator_sampler.chain import Chain
from manipulator_sampler.collision.tilts import FREE
from manipulator_sampler.native.vectors import (
    Pose,
    Vec,
    compose,
    cross,
    dot,
    inward,
    outward,
    pose_of,
    relative,
    unrotate,
)
from manipulator_sampler.problem import Orientation, PoseGoal
from manipulator_sampler.shapes import Kind
from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.kernel import inline, kernel, subkernel

SEEDS = 24
MAX_STEPS = 60
MAX_STEP = 0.6  # rad
PRECISION = 1e-6  # m or rad; also the least tolerance
ANGLE_WEIGHT = 0.3  # m a radian
DISTINCT = 0.1  # rad between solutions

_JOINT = np.dtype(
    [
        ("origin", "f8", (4, 4)),
        ("variable", "i8"),
        ("multiplier", "f8"),
        ("offset", "f8"),
        ("prismatic", "?"),
    ],
    True,
)


class _Target(NamedTuple):
    """Six errors, each to be within its tolerance: a point's place in a box's frame, then three angles."""

    point: Floats  # (3,) m in the last frame
    box: Floats  # (4, 4) in the root
    link: Floats  # (4, 4) in the last frame
    reference: Floats  # (4, 4) in the root; only its rotation counts
    as_rotation_vector: bool


class Reacher:
    """Finds configurations that meet a pose goal. If it gives no orientation, `upright` does."""

    def __init__(self, chain: Chain, goal: PoseGoal, upright: Orientation | None, root_pose: Floats) -> None:
        parts = [part for part in goal if part is not None]
        for part in parts:
            if part.link not in chain.links:
                raise InputError(unknown_name("link", part.link, chain.links), "request", "goal_constraints")
        frames = {chain.links[part.link][0] for part in parts}
        if len(frames) != 1:
            problem = "a pose goal needs a position or an orientation, both for links that move as one"
            raise InputError(problem, "request", "goal_constraints")
        frame, region, orientation = frames.pop(), goal.region, goal.orientation
        if orientation is None and upright is not None and chain.links[upright.link][0] == frame:
            orientation = upright

        to_root = np.linalg.inv(root_pose)
        point, box, link, reference = np.zeros(3), np.eye(4), np.eye(4), np.eye(4)
        self._tolerance = np.full(6, math.inf)
        if region is not None:
            point, box = (chain.links[region.link][1] @ [*region.offset, 1])[:3], to_root @ region.shape.pose
            inscribed = {Kind.BOX: [1, 1, 1], Kind.CYLINDER: [2, 2, 1], Kind.SPHERE: [3, 3, 3]}[
                region.shape.kind
            ]
            self._tolerance[:3] = region.shape.half_size / np.sqrt(inscribed)
        if orientation is not None:
            link, reference[:3, :3] = (
                chain.links[orientation.link][1].copy(),
                to_root[:3, :3] @ orientation.rotation,
            )
            self._tolerance[3:] = np.where(orientation.tolerance >= FREE, math.inf, orientation.tolerance)
        self._target = _Target(
            point, box, link, reference, orientation is not None and orientation.as_rotation_vector
        )
        self._joints = np.array([chain.frames[index][1:6] for index in chain.lineage(frame)], dtype=_JOINT)
        self._chain = chain

    def solutions(
        self, start: Floats, random: np.random.Generator, centred: bool, whole_group: bool = False
    ) -> Floats:
        """Return distinct solutions (n, joints), each as near the start as whole turns can bring it.

        They aim at the middle of the tolerances if `centred`, else only at being inside them. Joints
        that do not move the link, such as a second arm's, leave the start only with `whole_group`.
        """
        chain, moved = self._chain, slice(None) if whole_group else self._joints["variable"]
        (lower, upper), tries = chain.preferred, np.tile(start, (SEEDS, 1))
        # The seeds spread out from the start, since the nearest solutions are the most wanted.
        anywhere = random.uniform(lower, upper, tries.shape)
        tries[:, moved] += (np.minimum(np.linspace(0, 2, SEEDS), 1)[:, None] * (anywhere - start))[:, moved]
        aim = np.where(np.isinf(self._tolerance) | (not centred), 0.9 * self._tolerance, 0.0)
        tolerance, reached = np.maximum(self._tolerance, PRECISION), np.empty(SEEDS, dtype=bool)
        _solve(self._joints, self._target, aim, tolerance, chain.preferred, tries, reached)

        found = tries[reached]
        turns = np.clip(
            np.round((start - found) / math.tau),
            np.ceil((lower - found) / math.tau),
            np.floor((upper - found) / math.tau),
        )
        found = found + math.tau * turns * chain.periodic
        repeats = np.tril(np.linalg.norm(found[:, None] - found, axis=2) < DISTINCT, -1).any(axis=1)
        return np.asarray(found[~repeats])


@inline
def _angles(error: Pose, as_rotation_vector: bool) -> Vec:
    """Return a rotation as a vector, or as intrinsic x-y-z angles with the second within a right angle."""
    if not as_rotation_vector:
        tilt = math.asin(min(max(error.z.x, -1.0), 1.0))
        return Vec(math.atan2(-error.z.y, error.z.z), tilt, math.atan2(-error.y.x, error.x.x))
    axis = Vec(error.y.z - error.z.y, error.z.x - error.x.z, error.x.y - error.y.x) * 0.5
    sine, cosine = math.sqrt(dot(axis, axis)), (error.x.x + error.y.y + error.z.z - 1) / 2
    if sine < 1e-12:
        return Vec(
            0.0 if cosine > 0 else math.pi, 0.0 if cosine > 0 else math.pi, 0.0 if cosine > 0 else math.pi
        )
    return axis * (math.atan2(sine, cosine) / sine)


@inline
def _angle_rates(angles: Vec, spin: Vec, as_rotation_vector: bool) -> Vec:
    """Return the rate of `_angles` under an angular velocity."""
    if as_rotation_vector:
        half = max(math.sqrt(dot(angles, angles)) / 2, 1e-4)
        once = cross(angles, spin)
        return spin - once * 0.5 + cross(angles, once) * ((1 - half / math.tan(half)) / (4 * half * half))
    sin, cos = math.sin(angles.x), math.cos(angles.x)
    third = (cos * spin.z - sin * spin.y) / max(math.cos(angles.y), 1e-3)
    return Vec(spin.x - math.sin(angles.y) * third, cos * spin.y + sin * spin.z, third)


@subkernel
def _moved(pose: Pose, joint: np.void, configuration: Floats) -> Pose:
    position = joint["multiplier"] * configuration[joint["variable"]] + joint["offset"]
    x, y, z, origin = compose(pose, pose_of(joint["origin"]))
    if joint["prismatic"]:
        return Pose(x, y, z, origin + z * position)
    sin, cos = math.sin(position), math.cos(position)
    return Pose(x * cos + y * sin, y * cos - x * sin, z, origin)


@subkernel
def _linearise(
    joints: np.ndarray, target: _Target, configuration: Floats, errors: Floats, jacobian: Floats
) -> None:
    """Fill in the six errors and their Jacobian (6, joints)."""
    root = Pose(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0), Vec(0.0, 0.0, 0.0))
    pose, box, reference = root, pose_of(target.box), pose_of(target.reference)
    for joint in joints:
        pose = _moved(pose, joint, configuration)
    point = outward(pose, Vec(target.point[0], target.point[1], target.point[2]))
    place = inward(box, point)
    angles = _angles(relative(reference, compose(pose, pose_of(target.link))), target.as_rotation_vector)
    for axis in range(3):
        errors[axis], errors[axis + 3] = place[axis], angles[axis]
    jacobian.fill(0.0)
    pose = root
    for joint in joints:
        pose = _moved(pose, joint, configuration)
        along = pose.z * joint["multiplier"]
        speed = unrotate(box, along if joint["prismatic"] else cross(along, point - pose.origin))
        spin = unrotate(reference, along * (0.0 if joint["prismatic"] else 1.0))
        rates = _angle_rates(angles, spin, target.as_rotation_vector)
        for axis in range(3):
            jacobian[axis, joint["variable"]] += speed[axis]
            jacobian[axis + 3, joint["variable"]] += rates[axis]


@subkernel
def _damped_step(jacobian: Floats, excess: Floats, damping: float, system: Floats, step: Floats) -> None:
    """Set `step` to J' (J J' + damping I)^-1 excess, by elimination. `excess` is used up."""
    for row in range(6):
        for column in range(6):
            system[row, column] = damping * (row == column)
            for joint in range(len(step)):
                system[row, column] += jacobian[row, joint] * jacobian[column, joint]
    for pivot in range(6):
        for row in range(6):
            factor = system[row, pivot] / system[pivot, pivot] * (row != pivot)
            excess[row] -= factor * excess[pivot]
            for column in range(6):
                system[row, column] -= factor * system[pivot, column]
    for joint in range(len(step)):
        step[joint] = 0.0
        for row in range(6):
            step[joint] += jacobian[row, joint] * excess[row] / system[row, row]


@kernel
def _solve(
    joints: np.ndarray,
    target: _Target,
    aim: Floats,
    tolerance: Floats,
    limits: Floats,
    tries: Floats,
    reached: Bools,
) -> None:
    """Move each of `tries` (n, joints) toward errors within `aim`; say which end within `tolerance`."""
    count = tries.shape[1]
    errors, excess, step = np.empty(6), np.empty(6), np.empty(count)
    jacobian, system = np.empty((6, count)), np.empty((6, 6))
    for index in range(len(tries)):
        configuration, stuck = tries[index], 0
        for iteration in range(MAX_STEPS + 1):
            _linearise(joints, target, configuration, errors, jacobian)
            reached[index], squared = True, 0.0
            for row in range(6):
                reached[index] &= abs(errors[row]) <= tolerance[row]
                weight = (abs(errors[row]) >= aim[row]) * (1.0 if row < 3 else ANGLE_WEIGHT)
                excess[row] = weight * (min(max(errors[row], -aim[row]), aim[row]) - errors[row])
                squared += excess[row] * excess[row]
                for joint in range(count):
                    jacobian[row, joint] *= weight * (1 - (stuck >> joint & 1))
            if squared < (0.1 * PRECISION) ** 2 or iteration == MAX_STEPS:
                break
            _damped_step(jacobian, excess, 0.1 * squared + 1e-9, system, step)
            stuck = 0  # a joint that has just run into its limit sits out the next step
            for joint in range(count):
                wanted = configuration[joint] + min(max(step[joint], -MAX_STEP), MAX_STEP)
                configuration[joint] = min(max(wanted, limits[0, joint]), limits[1, joint])
                stuck |= (configuration[joint] != wanted) << joint
