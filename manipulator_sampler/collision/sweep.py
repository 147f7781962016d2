"""Eight short motions at once, examined on the real shapes.

Over a short motion each point follows its tangent, give or take `remainder`. A cluster's ball is tried first,
then each part's balls, then the part's swept hull.
"""

import math
from typing import NamedTuple

from manipulator_sampler.collision.convex import NOT_APART, SURFACES_APART, Meeting, apart, furthest, swallows
from manipulator_sampler.collision.kinematics import (
    joint_efforts,
    move_frames,
    place_frames,
    remainder,
)
from manipulator_sampler.collision.obstacles import extent, find_nearby, offset_from
from manipulator_sampler.collision.tables import Contact, Part, Piece, Solid, Span, World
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
def _touches(
    world: World, suspect: Suspect, lanes: int, normals: Vec, margins: Lanes, padding: float
) -> bool:
    """Examine the true shapes in some lanes. Tell if they touch; mark lanes that need splitting."""
    # Twice the slack, so that a short enough interval is always either proved or touching.
    contact_margin = padding + 2 * world.arm.slack
    while lanes:
        lane = first_lane(lanes)
        lanes &= lanes - 1
        meeting, normal = _meeting(world, suspect, lane), point_in(normals, lane)
        length = math.sqrt(dot(normal, normal))
        normal = normal * (1 / length) if length > 1e-9 else Vec(0.0, 0.0, 1.0)
        solid, pose, _, other, other_pose = meeting
        at_rest = world.sweep.at_rest
        verdict = apart(
            world, meeting, margins[lane] + padding + (world.arm.slack if at_rest else 0.0), normal
        )
        touching = verdict == NOT_APART
        if touching and not at_rest:
            world.undecided[lane] |= suspect.bit
            still = Meeting(solid, pose, Twist(normal * 0.0, normal * 0.0), other, other_pose)
            touching = apart(world, still, contact_margin, normal) == NOT_APART
        elif at_rest and verdict == SURFACES_APART:
            touching = swallows(world, solid, pose, other, other_pose)
            touching = touching or swallows(world, other, other_pose, solid, pose)
        if touching:
            _note_contact(world, suspect, meeting, lane, normal, padding)
            return True
    return False


@inline
def _margins(world: World, levers: Span) -> tuple[Lanes, Lanes]:
    """Return the room that the true shapes need, and that balls need so as to hide no contact."""
    margins = remainder(world, levers, world.sweep.step, world.sweep.half)
    return margins, margins + world.arm.slack


@subkernel
def _touches_obstacle(world: World, index: int) -> bool:
    arm, sweep = world.arm, world.sweep
    cluster = arm.clusters[index]
    pose, twist = world.poses[cluster.frame], world.twists[cluster.frame]
    margins, room = _margins(world, cluster.levers)
    centre = outward(pose, cluster.bound.centre)
    speed = velocity(twist, centre)
    radii = sqrt(dot(speed, speed)) + room + cluster.bound.radius
    for nearby in range(find_nearby(world, centre, radii)):
        obstacle = world.obstacles[world.nearby[nearby]]
        offset = offset_from(obstacle, inward(obstacle.pose, centre))
        if less(radii + obstacle.rounding, sqrt(dot(offset, offset))) == ALL_LANES:
            continue
        local, motion = relative(obstacle.pose, pose), relative_twist(obstacle.pose, twist)
        for row in range(cluster.parts.first, cluster.parts.stop):
            part, padding = arm.parts[row], world.padding[row * world.body_count + obstacle.body]
            needed, point = room + padding + obstacle.rounding, outward(local, part.bound.centre)
            gap = _swept_gap(offset_from(obstacle, point), velocity(motion, point)) - part.bound.radius
            lanes = sweep.lanes & ~less(needed, gap)
            if not lanes:
                continue
            gap, normal = spread(math.inf), point
            for ball in range(part.balls.first, part.balls.stop):
                point = outward(local, arm.balls[ball].centre)
                offset = offset_from(obstacle, point)
                ball_gap = _swept_gap(offset, velocity(motion, point)) - arm.balls[ball].radius
                gap, normal = minimum(ball_gap, gap), pick_less(ball_gap, gap, offset, normal)
            if not (sweep.at_rest and extent(obstacle.size, obstacle.kind) < 2 * part.bound.radius):
                lanes &= ~less(needed, gap)
            suspect = Suspect(row, cluster.frame, world.nearby[nearby], 0, True, 1 << index % BITS)
            if lanes and _touches(world, suspect, lanes, rotate(obstacle.pose, normal), margins, padding):
                return True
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
        if lanes and _touches(world, suspect, lanes, rotate(other_pose, normal), margins, 0.0):
            return True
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
