"""The search's model: shrunken balls, checked at intervals, eight configurations at once.

It is fast and nearly right. Nothing that it accepts is returned without the proof.
"""

import math

from manipulator_sampler.collision.kinematics import place_frames, set_along
from manipulator_sampler.collision.obstacles import find_nearby, offset_from
from manipulator_sampler.collision.tables import Cluster, Pairing, World
from manipulator_sampler.collision.upright import upright_room
from manipulator_sampler.native.lanes import (
    WIDTH,
    Config,
    distance,
    first_lane,
    lane_numbers,
    least,
    less,
    minimum,
    spread,
    sqrt,
)
from manipulator_sampler.native.vectors import Vec, dot, inward, outward, relative, spread_point
from priorplan_core.kernel import inline, kernel

RELIEF = 0.002  # m of room that the loose model leaves round a start or goal


@inline
def _within(offset: Vec, radius: float) -> int:
    return less(dot(offset, offset), radius * radius)


@inline
def _hits_obstacle(world: World, cluster: Cluster) -> int:
    arm, pose, shrink = world.arm, world.poses[cluster.frame], spread(world.shrink)
    centre = outward(pose, cluster.bound.centre)
    for nearby in range(find_nearby(world, centre, spread(cluster.bound.radius))):
        obstacle = world.obstacles[world.nearby[nearby]]
        if not _within(
            offset_from(obstacle, inward(obstacle.pose, centre)), cluster.bound.radius + obstacle.rounding
        ):
            continue
        local = relative(obstacle.pose, world.poses[cluster.frame])
        for index in range(cluster.parts.first, cluster.parts.stop):
            part, cell = arm.parts[index], index * world.body_count + obstacle.body
            padding = world.loose_padding[cell] + obstacle.rounding
            bound = part.bound.radius + max(world.padding[cell], 0.0) + obstacle.rounding
            if not _within(offset_from(obstacle, outward(local, part.bound.centre)), bound):
                continue
            gap = spread(math.inf)
            for row in range(part.balls.first, part.balls.stop):
                ball = arm.balls[row]
                offset = offset_from(obstacle, outward(local, ball.centre))
                gap = minimum(gap, sqrt(dot(offset, offset)) + (shrink * ball.overhang - ball.radius))
            if world.relieving:
                world.loose_padding[cell] = min(padding, least(gap) - RELIEF) - obstacle.rounding
            elif less(gap, padding):
                return less(gap, padding)
    return 0


@inline
def _hits_itself(world: World, pairing: Pairing) -> int:
    # Both sides overhang here, and what that blocks is blocked everywhere in the scene.
    arm, position, shrink = world.arm, world.positions[pairing.variable], spread((1 + world.shrink) / 2)
    unsafe = less(position, pairing.safe_low) | less(pairing.safe_high, position)
    if not unsafe:
        return 0
    centre = outward(world.poses[pairing.frame], pairing.bound.centre)
    other_centre = outward(world.poses[pairing.other_frame], pairing.other_bound.centre)
    if not _within(centre - other_centre, pairing.bound.radius + pairing.other_bound.radius):
        return 0
    local = relative(world.poses[pairing.other_frame], world.poses[pairing.frame])
    for index in range(pairing.pairs.first, pairing.pairs.stop):
        part, other = arm.parts[arm.pairs[index].part], arm.parts[arm.pairs[index].other]
        centre = outward(local, part.bound.centre)
        if not _within(centre - other.bound.centre, part.bound.radius + other.bound.radius):
            continue
        gap = spread(math.inf)
        for other_row in range(other.balls.first, other.balls.stop):
            other_ball = arm.balls[other_row]
            if _within(centre - other_ball.centre, part.bound.radius + other_ball.radius):
                for row in range(part.balls.first, part.balls.stop):
                    ball = arm.balls[row]
                    offset = outward(local, ball.centre) - other_ball.centre
                    inset = shrink * (ball.overhang + other_ball.overhang) - (ball.radius + other_ball.radius)
                    gap = minimum(gap, sqrt(dot(offset, offset)) + inset)
        if world.relieving:
            world.pair_padding[index] = min(world.pair_padding[index], least(gap) - RELIEF)
        elif less(gap, world.pair_padding[index]) & unsafe:
            return less(gap, world.pair_padding[index]) & unsafe
    return 0


@inline
def _blocked(world: World) -> int:
    """Return some of the lanes of `world.positions` that are blocked, or 0 if none is."""
    arm = world.arm
    world.work += 3
    place_frames(world)
    if world.tilt_count and not world.relieving:
        tilted = less(upright_room(world, spread_point(Vec(0.0, 0.0, 0.0))), 0.0)
        if tilted:
            return tilted
    for index in range(arm.moving_clusters):
        hits = _hits_obstacle(world, arm.clusters[index])
        if hits:
            return hits
    for index in range(arm.moving_pairings):
        hits = _hits_itself(world, arm.pairings[index])
        if hits:
            return hits
    return 0


@kernel
def loose_reach(world: World, start: Config, end: Config) -> float:
    """Return 1 if the edge looks free; otherwise a smaller fraction of it, beyond which it is blocked."""
    batches = max(1, math.ceil(distance(start, end) * world.resolution / WIDTH))
    spacing = 1 / (batches * WIDTH)
    # Each batch is spread over the whole edge, so a blocked edge is usually known after the first.
    for batch in range(batches):
        fractions = (lane_numbers() * batches + (batches - batch)) * spacing
        set_along(world, start, end - start, fractions)
        hits = _blocked(world)
        if hits:
            return float(fractions[first_lane(hits)] - spacing / 2)
    return 1.0
