"""Eight short motions at once, examined on the real shapes.

Over a short motion each point follows its tangent, give or take `remainder`. A cluster's ball is tried first,
then each part's balls, then the part's swept hull.
"""

import math
from typing import NamedTuple

from manipulator_sampler.collision.boxes import box_round, push_row, push_top
from manipulator_sampler.collision.convex import (
    NOT_APART,
    SURFACES_APART,
    Meeting,
    apart,
    furthest,
    hulls_apart,
    swallows,
)
from manipulator_sampler.collision.kinematics import (
    joint_efforts,
    move_frames,
    place_frames,
    remainder,
)
from manipulator_sampler.collision.obstacles import extent, offset_from
from manipulator_sampler.collision.tables import (
    LEAF,
    MIXED,
    Contact,
    Obstacle,
    Part,
    Piece,
    Solid,
    Span,
    World,
)
from manipulator_sampler.collision.upright import note_tilt, upright_remainder, upright_room
from manipulator_sampler.native.lanes import (
    ALL_LANES,
    WIDTH,
    Lanes,
    first_lane,
    less,
    maximum,
    minimum,
    spread,
    sqrt,
    total,
)
from manipulator_sampler.native.vectors import (
    Pose,
    Twist,
    Vec,
    compose,
    cross,
    dot,
    inward,
    outward,
    pick_less,
    point_in,
    pose_in,
    relative,
    relative_twist,
    rotate,
    spread_point,
    velocity,
)
from priorplan_core.kernel import inline, kernel, subkernel

BITS = 62  # clusters and pairings beyond this many share bits
UPRIGHT_BIT = 1 << BITS
LONG_INTERVAL = 0.02  # rad either way: to split one is cheaper than to take a concave shape apart
TOUCHING = -1  # in place of a set of lanes


class Suspect(NamedTuple):
    """Two things whose balls come too close."""

    part: int
    frame: int
    other: int
    other_frame: int
    with_obstacle: bool
    bit: int


@inline
def _swept_gap(offset: Vec, speed: Vec) -> Lanes:
    """Return a lower bound on a moving point's distance to a convex set: that convex distance's tangent."""
    gap = sqrt(dot(offset, offset))
    return gap - abs(dot(offset, speed)) / maximum(gap, 1e-12)


@subkernel
def _probe(world: World, index: int) -> Solid:
    obstacle = world.obstacles[index]
    world.probe.pieces[0] = Piece(
        obstacle.kind, obstacle.size, Span(0, 0), 0, extent(obstacle.size, obstacle.kind)
    )
    world.probe.rounding = obstacle.rounding
    return world.probe


@subkernel
def _meeting(world: World, suspect: Suspect, lane: int) -> Meeting:
    """Return the suspects' solids in the root's frame, with the first one's motion as the other sees it."""
    part = world.arm.parts[suspect.part]
    twist, other_twist = world.twists[suspect.frame], world.twists[suspect.other_frame]
    motion = Twist(
        point_in(twist.linear - other_twist.linear, lane), point_in(twist.angular - other_twist.angular, lane)
    )
    pose = compose(pose_in(world.poses[suspect.frame], lane), part.pose)
    if suspect.with_obstacle:
        return Meeting(
            part.solid, pose, motion, _probe(world, suspect.other), world.obstacles[suspect.other].pose
        )
    other = world.arm.parts[suspect.other]
    other_pose = compose(pose_in(world.poses[suspect.other_frame], lane), other.pose)
    return Meeting(part.solid, pose, motion, other.solid, other_pose)


@subkernel
def _note_contact(
    world: World, suspect: Suspect, meeting: Meeting, lane: int, normal: Vec, padding: float
) -> None:
    deepest = furthest(meeting.solid, 0, meeting.pose, normal * -1.0)
    overlap = dot(furthest(meeting.other, 0, meeting.other_pose, normal) - deepest, normal)
    depth = overlap + meeting.solid.rounding + meeting.other.rounding + padding
    moment = cross(deepest, normal)
    escape = joint_efforts(world, suspect.frame, lane, normal, moment)
    escape -= joint_efforts(world, suspect.other_frame, lane, normal, moment)
    world.contact = Contact(suspect.part, suspect.other, suspect.with_obstacle, lane, depth, escape)


@subkernel
def _examine(world: World, suspect: Suspect, lanes: int, normals: Vec, margins: Lanes, padding: float) -> int:
    """Examine the true shapes in some lanes. Return TOUCHING, or the lanes that are not proved.

    Those are marked for splitting, unless the other is a node, which is to be opened instead.
    """
    at_rest, slack, unproved = world.sweep.at_rest, world.arm.slack, 0
    is_node = suspect.with_obstacle and suspect.other >= world.obstacle_count
    length_of_step = math.sqrt(total(world.sweep.step * world.sweep.step))
    while lanes:
        lane = first_lane(lanes)
        lanes &= lanes - 1
        meeting, normal = _meeting(world, suspect, lane), point_in(normals, lane)
        length = math.sqrt(dot(normal, normal))
        normal = normal * (1 / length) if length > 1e-9 else Vec(0.0, 0.0, 1.0)
        solid, pose, _, other, other_pose = meeting
        margin = margins[lane] + padding + (slack if at_rest else 0.0)
        still = Meeting(solid, pose, Twist(normal * 0.0, normal * 0.0), other, other_pose)
        # Twice the slack, so that a short enough interval is always either proved or touching.
        contact_margin = padding + 2 * slack
        if is_node or world.sweep.half[lane] * length_of_step > LONG_INTERVAL:
            if hulls_apart(world, meeting, margin, normal):
                continue
            if is_node or hulls_apart(world, still, contact_margin, normal):
                unproved |= 1 << lane
                continue
        verdict = apart(world, meeting, margin, normal)
        touching = verdict == NOT_APART
        if touching and not at_rest:
            unproved |= 1 << lane
            touching = apart(world, still, contact_margin, normal) == NOT_APART
        elif at_rest and verdict == SURFACES_APART:
            touching = swallows(world, solid, pose, other, other_pose)
            touching = touching or swallows(world, other, other_pose, solid, pose)
        if touching:
            _note_contact(world, suspect, meeting, lane, normal, padding)
            return TOUCHING
    for lane in range(WIDTH):
        if unproved >> lane & 1 and not is_node:
            world.undecided[lane] |= suspect.bit
    return unproved


@inline
def _margins(world: World, levers: Span) -> tuple[Lanes, Lanes]:
    """Return the room that the true shapes need, and that balls need so as to hide no contact."""
    margins = remainder(world, levers, world.sweep.step, world.sweep.half)
    return margins, margins + world.arm.slack


@inline
def _near_lanes(
    world: World, row: int, obstacle: Obstacle, local: Pose, motion: Twist, needed: Lanes, lanes: int
) -> tuple[int, Vec]:
    """Return those lanes in which a part's balls do not clear an obstacle, and the direction from it."""
    part = world.arm.parts[row]
    point = outward(local, part.bound.centre)
    gap = _swept_gap(offset_from(obstacle, point), velocity(motion, point)) - part.bound.radius
    lanes &= ~less(needed, gap)
    if not lanes:
        return 0, point
    gap, normal = spread(math.inf), point
    for ball in range(part.balls.first, part.balls.stop):
        point = outward(local, world.arm.balls[ball].centre)
        offset = offset_from(obstacle, point)
        ball_gap = _swept_gap(offset, velocity(motion, point)) - world.arm.balls[ball].radius
        gap, normal = minimum(ball_gap, gap), pick_less(ball_gap, gap, offset, normal)
    # The balls cover only the surface, and at rest a small obstacle may lie wholly within it.
    if not (world.sweep.at_rest and extent(obstacle.size, obstacle.kind) < 2 * part.bound.radius):
        lanes &= ~less(needed, gap)
    return lanes, rotate(obstacle.pose, normal)


@subkernel
def _touches_obstacle(world: World, index: int) -> bool:
    cluster = world.arm.clusters[index]
    pose, twist = world.poses[cluster.frame], world.twists[cluster.frame]
    margins, room = _margins(world, cluster.levers)
    centre = outward(pose, cluster.bound.centre)
    speed = velocity(twist, centre)
    radii = sqrt(dot(speed, speed)) + room + cluster.bound.radius
    box, open_lanes = box_round(centre, radii), world.sweep.lanes
    waiting = push_top(world, box, open_lanes)
    while waiting:
        waiting -= 1
        other, lanes = world.waiting[waiting]
        obstacle = world.obstacles[other]
        offset = offset_from(obstacle, inward(obstacle.pose, centre))
        lanes &= ~less(radii + obstacle.rounding, sqrt(dot(offset, offset)))
        if lanes & open_lanes and obstacle.body != MIXED:
            local, motion = relative(obstacle.pose, pose), relative_twist(obstacle.pose, twist)
            unproved = 0
            for row in range(cluster.parts.first, cluster.parts.stop):
                padding = world.padding[row * world.body_count + obstacle.body]
                needed = room + padding + obstacle.rounding
                near, normals = _near_lanes(
                    world, row, obstacle, local, motion, needed, lanes & open_lanes & ~unproved
                )
                if not near:
                    continue
                suspect = Suspect(row, cluster.frame, other, 0, True, 1 << index % BITS)
                near = _examine(world, suspect, near, normals, margins, padding)
                if near == TOUCHING:
                    return True
                unproved |= near
            lanes = unproved
            if obstacle.inside == LEAF:  # these lanes will be split, whatever else is near
                open_lanes &= ~unproved
        if lanes & open_lanes and obstacle.inside != LEAF:
            world.work += 1
            waiting = push_row(world, obstacle.inside, box, lanes, waiting)
    return False


@subkernel
def _touches_itself(world: World, index: int) -> bool:
    arm, sweep = world.arm, world.sweep
    pairing = arm.pairings[index]
    position = world.positions[pairing.variable]
    travel = sweep.half * abs(sweep.step[pairing.variable]) + world.tube[pairing.variable]
    safe = less(pairing.safe_low, position - travel) & less(position + travel, pairing.safe_high)
    if not sweep.lanes & ~safe:
        return False
    margins, room = _margins(world, pairing.levers)
    pose, other_pose = world.poses[pairing.frame], world.poses[pairing.other_frame]
    own, others = world.twists[pairing.frame], world.twists[pairing.other_frame]
    twist = Twist(own.linear - others.linear, own.angular - others.angular)
    centre = outward(pose, pairing.bound.centre)
    gap = _swept_gap(centre - outward(other_pose, pairing.other_bound.centre), velocity(twist, centre))
    safe |= less(room + pairing.bound.radius + pairing.other_bound.radius, gap)
    if not sweep.lanes & ~safe:
        return False
    local, motion = relative(other_pose, pose), relative_twist(other_pose, twist)
    for row in range(pairing.pairs.first, pairing.pairs.stop):
        pair = arm.pairs[row]
        part, other = arm.parts[pair.part], arm.parts[pair.other]
        point = outward(local, part.bound.centre)
        between = point - other.bound.centre
        gap = _swept_gap(between, velocity(motion, point)) - part.bound.radius - other.bound.radius
        lanes = sweep.lanes & ~safe & ~less(room, gap)
        if not lanes:
            continue
        may_swallow = less(sqrt(dot(between, between)), max(part.bound.radius, other.bound.radius))
        gap, normal = _ball_gap(world, part, other.balls, local, motion, room)
        lanes &= ~less(room, gap) | (may_swallow if sweep.at_rest else 0)
        bit = 1 << (arm.cluster_count + index) % BITS
        suspect = Suspect(pair.part, pairing.frame, pair.other, pairing.other_frame, False, bit)
        lanes = _examine(world, suspect, lanes, rotate(other_pose, normal), margins, 0.0) if lanes else 0
        if lanes == TOUCHING:
            return True
        safe |= lanes  # they will be split, whatever the other pairs do
    return False


@inline
def _ball_gap(
    world: World, part: Part, others: Span, local: Pose, motion: Twist, room: Lanes
) -> tuple[Lanes, Vec]:
    """Return the least swept gap, and its direction, from a part's balls to others within `room` of it."""
    gap, normal = spread(math.inf), spread_point(Vec(0.0, 0.0, 0.0))
    centre = outward(local, part.bound.centre)
    speed = velocity(motion, centre)
    for other_row in range(others.first, others.stop):
        other = world.arm.balls[other_row]
        if (
            less(room + part.bound.radius + other.radius, _swept_gap(centre - other.centre, speed))
            == ALL_LANES
        ):
            continue
        for row in range(part.balls.first, part.balls.stop):
            ball = world.arm.balls[row]
            point = outward(local, ball.centre)
            offset = point - other.centre
            ball_gap = _swept_gap(offset, velocity(motion, point)) - ball.radius - other.radius
            gap, normal = minimum(ball_gap, gap), pick_less(ball_gap, gap, offset, normal)
    return gap, normal


@inline
def _tilts(world: World) -> bool:
    sweep = world.sweep
    margins = upright_remainder(world, sweep.step, sweep.half)
    turning = world.twists[world.tilt_frame].angular
    least_room = margins if sweep.at_rest else upright_remainder(world, sweep.step, spread(0.0))
    tilted = sweep.lanes & ~less(least_room * 1.01, upright_room(world, turning * 0.0))
    if tilted:
        note_tilt(world, first_lane(tilted))
        return True
    undecided = ~less(margins, upright_room(world, turning))
    for lane in range(WIDTH):
        if undecided >> lane & 1:
            world.undecided[lane] |= UPRIGHT_BIT
    return False


@kernel
def sweep_touches(world: World) -> bool:
    """Tell if some lane's middle is in contact. If none is, `world.undecided` says what is left to prove."""
    arm, sweep = world.arm, world.sweep
    world.work += 6
    place_frames(world)
    move_frames(world, sweep.step, sweep.half)
    for lane in range(WIDTH):
        world.undecided[lane] = 0
    for index in range(arm.cluster_count if sweep.at_rest else arm.moving_clusters):
        if sweep.wanted >> index % BITS & 1 and _touches_obstacle(world, index):
            return True
    for index in range(arm.pairing_count if sweep.at_rest else arm.moving_pairings):
        if sweep.wanted >> (arm.cluster_count + index) % BITS & 1 and _touches_itself(world, index):
            return True
    return world.tilt_count > 0 and sweep.wanted & UPRIGHT_BIT != 0 and _tilts(world)
