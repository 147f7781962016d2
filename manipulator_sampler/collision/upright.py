"""The upright constraint in kernels: linear bounds on one frame's rotation matrix."""

import math

from manipulator_sampler.collision.kinematics import joint_efforts, place_frames, set_along
from manipulator_sampler.collision.tables import UPRIGHT, Contact, Tilt, World
from manipulator_sampler.native.lanes import Config, Lanes, filled, maximum, minimum, spread, total
from manipulator_sampler.native.vectors import Pose, Vec, cross, dot, pose_in
from priorplan_core.kernel import inline, kernel, subkernel

PROJECTION_STEPS = 12


@inline
def _room(tilt: Tilt, pose: Pose) -> Lanes:
    return dot(pose.x, tilt.x) + dot(pose.y, tilt.y) + dot(pose.z, tilt.z) - tilt.floor


@inline
def _gradient(tilt: Tilt, pose: Pose) -> Vec:
    """Return the rate of `_room` per unit of angular velocity."""
    return cross(pose.x, tilt.x) + cross(pose.y, tilt.y) + cross(pose.z, tilt.z)


@subkernel
def upright_room(world: World, turning: Vec) -> Lanes:
    """Return the least room in the bounds, to first order, as the frame turns this much either way."""
    pose = world.poses[world.tilt_frame]
    least_room, other_room = spread(math.inf), spread(-math.inf)
    for index in range(world.tilt_count):
        tilt = world.tilts[index]
        room = maximum(_room(tilt, pose) - abs(dot(_gradient(tilt, pose), turning)), other_room)
        if tilt.or_next:
            other_room = room
        else:
            least_room, other_room = minimum(least_room, room), spread(-math.inf)
    return least_room


@inline
def upright_remainder(world: World, step: Config, half: Lanes) -> Lanes:
    """Bound the error of `upright_room`'s first order. Each bound's weights have a nuclear norm of 1."""
    turned, tube = 0.0, 0.0
    for index in range(world.tilt_lever_count):
        lever = world.tilt_levers[index]
        turned += abs(step[lever.variable]) * lever.turn
        tube += world.tube[lever.variable] * lever.turn
    return half * half * (0.5 * turned * turned) + (tube + world.arm.slack / world.arm.reach)


@subkernel
def note_tilt(world: World, lane: int) -> None:
    """Set `world.contact` to the bound that leaves the least room in a lane."""
    pose = pose_in(world.poses[world.tilt_frame], lane)
    worst, least_room, chosen, room = 0, math.inf, 0, -math.inf
    for index in range(world.tilt_count):
        if _room(world.tilts[index], pose) > room:
            chosen, room = index, _room(world.tilts[index], pose)
        if not world.tilts[index].or_next:
            if room < least_room:
                worst, least_room = chosen, room
            room = -math.inf
    moment = _gradient(world.tilts[worst], pose)
    escape = joint_efforts(world, world.tilt_frame, lane, moment * 0.0, moment)
    world.contact = Contact(UPRIGHT, 0, False, lane, -least_room, escape)


@kernel
def project(world: World, configuration: Config, room: float) -> Config:
    """Move a configuration toward the constraint by Newton steps, aiming to leave `room` inside it."""
    for _ in range(PROJECTION_STEPS):
        set_along(world, configuration, filled(0.0), spread(0.0))
        place_frames(world)
        note_tilt(world, 0)
        world.work += 2
        depth, escape = world.contact.depth, world.contact.escape
        if depth < -0.5 * room:
            break
        configuration += escape * ((depth + room) / (total(escape * escape) + 1e-3))
    return configuration
