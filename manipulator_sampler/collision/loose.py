"""The search's model: shrunken balls, checked at intervals, eight configurations at once.

It is fast and nearly right. Nothing that it accepts is returned without the proof.
"""

import math

from manipulator_sampler.collision.boxes import box_round, push_row, push_top
from manipulator_sampler.collision.kinematics import joint_efforts, place_frames, set_along
from manipulator_sampler.collision.obstacles import offset_from
from manipulator_sampler.collision.tables import LEAF, MIXED, Cluster, Contact, Pairing, World
from manipulator_sampler.collision.upright import upright_room
from manipulator_sampler.native.lanes import (
    ALL_LANES,
    WIDTH,
    Config,
    filled,
    first_lane,
    lane_numbers,
    least,
    less,
    minimum,
    spread,
    sqrt,
    total,
)
from manipulator_sampler.native.vectors import (
    Vec,
    cross,
    dot,
    inward,
    outward,
    pick_less,
    point_in,
    relative,
    rotate,
    spread_point,
)
from priorplan_core.kernel import inline, kernel, subkernel

RELIEF = 0.002  # m of room that the loose model leaves round a start or goal


@inline
def _within(offset: Vec, radius: float) -> int:
    return less(dot(offset, offset), radius * radius)


@subkernel
def _note_hit(world: World, frame: int, index: int, other: int, lane: int, padding: float) -> None:
    """Set `world.contact` for the ball of a part that is deepest in an obstacle."""
    part, obstacle, pose = world.arm.parts[index], world.obstacles[other], world.poses[frame]
    gap, point = spread(math.inf), pose.origin
    for row in range(part.balls.first, part.balls.stop):
        ball = world.arm.balls[row]
        centre = outward(pose, ball.centre)
        offset = offset_from(obstacle, inward(obstacle.pose, centre))
        own = sqrt(dot(offset, offset)) + (world.shrink * ball.overhang - ball.radius)
        gap, point = minimum(own, gap), pick_less(own, gap, centre, point)
    offset = offset_from(obstacle, inward(obstacle.pose, point))
    away = sqrt(dot(offset, offset))
    if lane and away[lane] == 0:  # a centre within the obstacle shows no way out
        lane -= 1
    normal = rotate(obstacle.pose, point_in(offset, lane)) * (1 / (away[lane] + 1e-9))
    escape = joint_efforts(world, frame, lane, normal, cross(point_in(point, lane), normal))
    world.contact = Contact(index, other, True, lane, padding - gap[lane], escape)


@inline
def _hits_parts(world: World, cluster: Cluster, other: int) -> int:
    """Return some of the lanes in which a cluster's balls meet an obstacle or a node."""
    arm, obstacle, shrink = world.arm, world.obstacles[other], spread(world.shrink)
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
        hits = less(gap, padding + (RELIEF if world.relieving else 0.0))
        if not hits:
            continue
        if obstacle.inside == LEAF and world.relieving:
            world.loose_padding[cell] = least(gap) - RELIEF - obstacle.rounding
            continue
        if obstacle.inside == LEAF and world.wants_contact:
            _note_hit(world, cluster.frame, index, other, first_lane(hits), padding)
        return hits
    return 0


@inline
def _hits_obstacle(world: World, cluster: Cluster) -> int:
    centre = outward(world.poses[cluster.frame], cluster.bound.centre)
    box = box_round(centre, spread(cluster.bound.radius))
    waiting = push_top(world, box, ALL_LANES)
    while waiting:
        waiting -= 1
        other = world.waiting[waiting].obstacle
        obstacle = world.obstacles[other]
        offset = offset_from(obstacle, inward(obstacle.pose, centre))
        hits = _within(offset, cluster.bound.radius + obstacle.rounding)
        if hits and obstacle.body != MIXED:
            hits = _hits_parts(world, cluster, other)
        if hits and obstacle.inside == LEAF:
            return hits
        if hits:
            world.work += 1
            waiting = push_row(world, obstacle.inside, box, ALL_LANES, waiting)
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
    """Return 1 if the edge looks free; otherwise a smaller fraction of it, at which it is blocked.

    With `world.wants_contact`, `world.contact` says how. Its `escape` is zero unless an obstacle was hit.
    """
    step = end - start
    squared = total(step * step)
    batches = max(1, math.ceil(math.sqrt(squared) * world.resolution / WIDTH))
    # Edges tend to be blocked where the last one was, and a short stretch has few obstacles near it.
    along = total((world.last_hit - start) * step) / (squared + 1e-12) if batches > 1 else 0.0
    first = int(min(max(along * batches, 0.0), batches - 1.0))
    world.contact = Contact(0, 0, False, 0, 0.0, filled(0.0))
    for done in range(batches):
        batch = first + done if first + done < batches else batches - 1 - done
        fractions = (lane_numbers() + (batch * WIDTH + 1)) * (1 / (batches * WIDTH))
        set_along(world, start, step, fractions)
        hits = _blocked(world)
        if hits:
            fraction = fractions[world.contact.lane if world.contact.with_obstacle else first_lane(hits)]
            world.last_hit = start + step * fraction
            return float(min(fraction, 0.999))
    return 1.0
