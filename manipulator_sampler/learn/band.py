"""A planned path, settled like an elastic band into the form that the network learns.

Shortest paths make poor lessons. They graze obstacles, so half of the samples round them collide, and paths
of nearly equal length lie far apart. Pulled taut against a soft margin, they come to rest on one curve.
"""

import math

import numpy as np

from manipulator_sampler.checker import Checker
from manipulator_sampler.collision.boxes import find_nearby
from manipulator_sampler.collision.kinematics import joint_efforts, place_frames
from manipulator_sampler.collision.obstacles import offset_from
from manipulator_sampler.collision.proof import to_config
from manipulator_sampler.collision.tables import Cluster, World
from manipulator_sampler.native.lanes import (
    WIDTH,
    first_lane,
    less,
    maximum,
    minimum,
    replaced,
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
from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, kernel

BEADS = 3 * WIDTH  # the band's free points
ITERATIONS = 150
MARGIN = 0.08  # m for the default arm
TENSION = 0.06
MOMENTUM = 0.9
LONGEST_MOVE = 0.04  # rad in one iteration, so that no bead jumps through a board


def along(path: Floats, fractions: Floats) -> Floats:
    """Return the configurations (n, joints) at these fractions (n,) of a path's length."""
    covered = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    return np.column_stack([np.interp(fractions * covered[-1], covered, column) for column in path.T])


def settled(checker: Checker, path: Floats, scale: float) -> Floats:
    """Return a free path (n, joints) after settling, for an arm of this scale. It need no longer be free."""
    band = along(path - checker.turns, np.linspace(0, 1, BEADS + 2))
    limits = np.array([checker.chain.lower, checker.chain.upper])
    _settle(checker.world, band, limits, MARGIN * scale, 1 / scale**2)
    return band + checker.turns


@inline
def _push(world: World, cluster: Cluster, margin: float) -> tuple[Vec, Vec]:
    """Return the force on a cluster and its moment. Each obstacle pushes the ball deepest in its margin."""
    arm, pose = world.arm, world.poses[cluster.frame]
    force = moment = nothing = spread_point(Vec(0.0, 0.0, 0.0))
    centre, reach = outward(pose, cluster.bound.centre), cluster.bound.radius + margin
    for nearby in range(find_nearby(world, centre, spread(reach))):
        obstacle = world.obstacles[world.nearby[nearby]]
        offset = offset_from(obstacle, inward(obstacle.pose, centre))
        if not less(sqrt(dot(offset, offset)), reach + obstacle.rounding):
            continue
        local, gap, point, away = relative(obstacle.pose, pose), spread(math.inf), nothing, nothing
        for index in range(cluster.parts.first, cluster.parts.stop):
            for row in range(arm.parts[index].balls.first, arm.parts[index].balls.stop):
                ball = arm.balls[row]
                at = outward(local, ball.centre)
                offset = offset_from(obstacle, at)
                own = sqrt(dot(offset, offset)) + (0.5 * ball.overhang - ball.radius)
                point, away = pick_less(own, gap, at, point), pick_less(own, gap, offset, away)
                gap = minimum(own, gap)
        depth = maximum(margin + obstacle.rounding - gap, 0.0)
        push = rotate(obstacle.pose, away) * (depth / sqrt(dot(away, away) + 1e-12))
        force, moment = force + push, moment + cross(outward(obstacle.pose, point), push)
    return force, moment


@inline
def _add_efforts(world: World, band: Floats, first: int, margin: float, efforts: Floats) -> None:
    """Add the obstacles' push, in joint space, on eight beads from `first` on."""
    for joint in range(band.shape[1]):
        for lane in range(WIDTH):
            world.positions[joint] = replaced(world.positions[joint], lane, band[first + lane, joint])
    place_frames(world)
    for index in range(world.arm.moving_clusters):
        cluster = world.arm.clusters[index]
        force, moment = _push(world, cluster, margin)
        lanes = less(0.0, dot(force, force))
        while lanes:
            lane = first_lane(lanes)
            effort = joint_efforts(world, cluster.frame, lane, point_in(force, lane), point_in(moment, lane))
            for joint in range(band.shape[1]):
                efforts[first + lane, joint] += effort[joint]
            lanes &= lanes - 1


@kernel
def _settle(world: World, band: Floats, limits: Floats, margin: float, stiffness: float) -> None:
    efforts, moves = np.zeros(band.shape), np.zeros(band.shape)
    for _ in range(ITERATIONS):
        efforts.fill(0.0)
        for first in range(1, BEADS, WIDTH):
            _add_efforts(world, band, first, margin, efforts)
        for bead in range(1, BEADS + 1):
            before, here, after = to_config(band[bead - 1]), to_config(band[bead]), to_config(band[bead + 1])
            push, tangent = to_config(efforts[bead]) * stiffness, after - before
            # A push along the band would only open a gap in it.
            push -= tangent * (total(push * tangent) / (total(tangent * tangent) + 1e-12))
            move = to_config(moves[bead]) * MOMENTUM + push + (before + after - 2 * here) * TENSION
            move *= min(1.0, LONGEST_MOVE / math.sqrt(total(move * move) + 1e-12))
            for joint in range(band.shape[1]):
                band[bead, joint] = min(
                    max(band[bead, joint] + move[joint], limits[0, joint]), limits[1, joint]
                )
                moves[bead, joint] = band[bead, joint] - here[joint]
