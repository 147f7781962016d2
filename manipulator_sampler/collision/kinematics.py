"""Where the frames are, how they move, and how far that can differ from a straight line."""

from manipulator_sampler.collision.tables import Span, World
from manipulator_sampler.native.lanes import Config, Lanes, filled, replaced, sin_cos, spread
from manipulator_sampler.native.vectors import Pose, Twist, Vec, compose, cross, dot, point_in
from priorplan_core.kernel import inline, subkernel


@inline
def set_along(world: World, start: Config, step: Config, fractions: Lanes) -> None:
    """Fill the lanes with the configurations at these fractions of a step."""
    for variable in range(world.arm.joint_count):
        world.positions[variable] = start[variable] + step[variable] * fractions


@subkernel
def place_frames(world: World) -> None:
    """Compute `world.poses` from `world.positions`."""
    for index in range(1, world.arm.frame_count):
        frame = world.arm.frames[index]
        position = world.positions[frame.variable] * frame.multiplier + frame.offset
        x, y, z, origin = compose(world.poses[frame.parent], frame.origin)
        if frame.prismatic:
            world.poses[index] = Pose(x, y, z, origin + z * position)
        else:
            sin, cos = sin_cos(position)
            world.poses[index] = Pose(x * cos + y * sin, y * cos - x * sin, z, origin)


@subkernel
def move_frames(world: World, step: Config, half: Lanes) -> None:
    """Compute `world.twists`, for joints that move by `half` of a step in unit time."""
    for index in range(1, world.arm.frame_count):
        frame = world.arm.frames[index]
        linear, angular = world.twists[frame.parent]
        pose = world.poses[index]
        rate = pose.z * (half * (step[frame.variable] * frame.multiplier))
        if frame.prismatic:
            world.twists[index] = Twist(linear + rate, angular)
        else:
            world.twists[index] = Twist(linear + cross(pose.origin, rate), angular + rate)


@inline
def remainder(world: World, levers: Span, step: Config, half: Lanes) -> Lanes:
    """Bound how far [m] any point strays from its tangent within `half` of a step, tube included.

    For joints i <= j along a chain, the second derivative of a point's position is at most j's lever arm if i
    turns, and zero if i slides. Taylor's theorem gives the rest.
    """
    curvature, turned, tube = 0.0, 0.0, 0.0
    for index in range(levers.first, levers.stop):
        lever = world.arm.levers[index]
        travel = abs(step[lever.variable])
        curvature += travel * lever.arm * (2 * turned + travel * lever.turn)
        turned += travel * lever.turn
        tube += world.tube[lever.variable] * lever.arm
    return half * half * spread(0.5 * curvature) + (tube + world.arm.slack)


@subkernel
def joint_efforts(world: World, frame_index: int, lane: int, force: Vec, moment: Vec) -> Config:
    """Return the Jacobian's transpose times a force and its moment about the root."""
    efforts = filled(0.0)
    while frame_index > 0:
        frame = world.arm.frames[frame_index]
        pose = world.poses[frame_index]
        about = force if frame.prismatic else moment - cross(point_in(pose.origin, lane), force)
        effort = frame.multiplier * dot(point_in(pose.z, lane), about)
        efforts = replaced(efforts, frame.variable, efforts[frame.variable] + effort)
        frame_index = frame.parent
    return efforts
