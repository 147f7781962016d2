"""Drawing the arm back along its own links, as out of a sleeve. Where the arm is, there is room for it."""

import math

from manipulator_sampler.collision.kinematics import joint_efforts, place_frames, set_along
from manipulator_sampler.collision.tables import World
from manipulator_sampler.native.lanes import Config, clamp, distance, filled, spread, total, where_less
from manipulator_sampler.native.vectors import Vec, cross, dot, outward, point_in
from manipulator_sampler.search.sampling import gaussian
from manipulator_sampler.search.state import Search, random
from priorplan_core.kernel import inline, subkernel

# Lengths are shares of the arm's span.
BACK = 0.185
SHORTEST_LINK = 0.02
DAMPING = 0.12
WRIST_WEIGHT = 1.75  # against the hand's 1
ONWARD = 0.9  # rad toward the other end of the path, where that does not hinder the move
ASIDE = 1.8  # the width of the noise on the direction of the move
JOINT_NOISE = 0.3  # rad
AT_LIMIT = 0.05  # rad
ITERATIONS = 7


@inline
def _backward(world: World, frame: int, point: Vec) -> Vec:
    """Return the direction from a point on a frame to the next joint toward the root, or else zero."""
    while frame:
        link = point_in(world.poses[frame].origin, 0) - point
        length = math.sqrt(dot(link, link))
        if length > SHORTEST_LINK * world.arm.span:
            return link * (1 / length)
        frame = world.arm.frames[frame].parent
    return point * 0.0


@subkernel
def _pull(search: Search, frame: int, point: Vec, aside: Vec, weight: float, first: int) -> Config:
    """Put a point's Jacobian in three rows from `first` on. Return its transpose times the point's move."""
    move = (_backward(search.world, frame, point) + aside) * (BACK * search.world.arm.span)
    efforts = filled(0.0)
    for axis in range(3):
        force = Vec(weight * (axis == 0), weight * (axis == 1), weight * (axis == 2))
        row = joint_efforts(search.world, frame, 0, force, cross(point, force))
        search.jacobian[first + axis] = row
        efforts += row * dot(move, force)
    return efforts


@inline
def _stiffness(search: Search, step: Config) -> Config:
    """Return the Jacobian's transpose times the Jacobian times a step."""
    product = filled(0.0)
    for row in range(6):
        product += search.jacobian[row] * total(search.jacobian[row] * step)
    return product


@inline
def _corrected(search: Search, origin: Config, step: Config, pull: Config) -> Config:
    """Solve the damped least squares by conjugate gradients, over the joints that no limit holds."""
    residual = pull - _stiffness(search, step)
    room = where_less(residual, 0.0, origin - search.lower, search.upper - origin)
    movable, damping = where_less(room, AT_LIMIT, 0.0, 1.0), (DAMPING * search.world.arm.span) ** 2
    residual *= movable
    direction, size = residual, total(residual * residual)
    for _ in range(ITERATIONS):
        product = _stiffness(search, direction) * movable + direction * damping
        length = size / (total(direction * product) + 1e-20)
        step, residual = step + direction * length, residual - product * length
        size, before = total(residual * residual), size
        direction = residual + direction * (size / (before + 1e-20))
    return step


@subkernel
def retreat(search: Search, origin: Config, other_end: Config, noise: float) -> Config:
    """Return a configuration in which the hand and the wrist have moved back. `noise` is about 1, or 0."""
    world = search.world
    world.work += 5
    set_along(world, origin, filled(0.0), spread(0.0))
    place_frames(world)
    tip, wrist = world.arm.clusters[0], world.arm.wrist
    hand = point_in(outward(world.poses[tip.frame], tip.bound.centre), 0)
    aside = Vec(random(search) - 0.5, random(search) - 0.5, random(search) - 0.5) * (noise * ASIDE)
    pull = _pull(search, tip.frame, hand, aside, 1.0, 0)
    pull += _pull(search, wrist, point_in(world.poses[wrist].origin, 0), aside, WRIST_WEIGHT, 3)

    onward = origin + (other_end - origin) * (ONWARD / (distance(other_end, origin) + 1e-6))
    if noise:
        onward += gaussian(search) * (noise * JOINT_NOISE)
    step = _corrected(search, origin, clamp(onward, search.lower, search.upper) - origin, pull)
    return clamp(origin + step, search.lower, search.upper)
