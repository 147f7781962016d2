"""Gazebo's models of a robot and of its course, from the same figures as MuJoCo's."""

import math
from xml.etree.ElementTree import Element

import numpy as np

from priorplan_core import sdf
from wheel_leg_planner.controller import PERIOD
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.navigator import LOOK_PERIOD
from wheel_leg_planner.robot import (
    LEG_NAMES,
    LEGS,
    START_ANGLES,
    Robot,
    leg_range,
    reach,
    scale,
    servo_gains,
    shoulder_x,
    stance_height,
    wheel_centres,
    wheel_y,
)
from wheel_leg_planner.sim import lidar
from wheel_leg_planner.sim.live import WIDTH
from wheel_leg_planner.sim.model import ARMATURE_TIME, SLAB_THICKNESS, segments

JOINTS = [f"{leg}_{joint}" for joint in ("shoulder", "axle") for leg in LEG_NAMES]
# SDF cannot give a joint a starting angle, so the model is built in the stance, and its joints read 0 there.
JOINT_ZEROS = np.concatenate([START_ANGLES, np.zeros(LEGS)])  # rad
RINGS, COLUMNS = 128, 48

BLUE, ORANGE, DARK, EARTH = (0.12, 0.44, 0.7), (0.88, 0.48, 0.1), (0.15, 0.15, 0.17), (0.62, 0.55, 0.43)


def models(robot: Robot, ground: Profile, friction: float) -> list[Element]:
    """Return the models `robot` and `scenery` of worlds/wheel_leg.sdf. `ground` has no NaN."""
    return [_robot(robot, ground, friction), _course(robot, ground, friction)]


def _robot(robot: Robot, ground: Profile, friction: float) -> Element:
    size = np.array([robot.body_length, robot.body_width, robot.body_height])
    eye = sdf.lidar(
        "lidar",
        (robot.lidar_x, 0, robot.lidar_z, 0, 0, 0),
        1 / LOOK_PERIOD,
        (0.1 * scale(robot), lidar.RANGE * scale(robot)),
        lidar.NOISE,
        horizontal=(COLUMNS, -lidar.AZIMUTH, lidar.AZIMUTH),
        vertical=(RINGS, *lidar.ELEVATION),
    )
    moments = robot.body_mass / 12 * (np.sum(size**2) - size**2)
    mass = sdf.inertial(robot.body_mass, moments, (robot.body_com_x, 0, 0))
    beneath = np.linspace(-reach(robot), reach(robot), 200)
    highest = max(np.interp(beneath, ground.x, side).max() for side in ground.height)
    return sdf.element(
        "model",
        sdf.element("link", mass, *sdf.solid("body", sdf.box(size), [0] * 6, BLUE), eye, name="base_link"),
        *(part for leg in range(LEGS) for part in _leg(robot, leg, friction)),
        _servos(robot),
        sdf.plugin("JointStatePublisher", topic="joint_states"),
        sdf.odometry(1 / PERIOD),
        name="robot",
        pose=(0, 0, highest + stance_height(robot), 0, 0, 0),
    )


def _leg(robot: Robot, leg: int, friction: float) -> list[Element]:
    name, angle, length = LEG_NAMES[leg], START_ANGLES[leg], robot.leg_length
    y = math.copysign(robot.shoulder_track / 2, wheel_y(robot, leg))
    hub_x, hub_z = wheel_centres(robot, 0.0, 0.0, 0.0, START_ANGLES)[1][leg]
    across = robot.leg_mass * (robot.leg_radius**2 / 4 + length**2 / 12)
    limb = sdf.element(
        "link",
        sdf.inertial(
            robot.leg_mass, (across, across, robot.leg_mass * robot.leg_radius**2 / 2), (0, 0, -length / 2)
        ),
        *sdf.solid("leg", sdf.cylinder(robot.leg_radius, length), (0, 0, -length / 2, 0, 0, 0), ORANGE),
        name=f"{name}_leg",
        pose=(shoulder_x(robot, leg), y, 0, 0, angle, 0),
    )
    # SDF has no rotor inertia, without which the wheel's servo is unstable, so the wheel carries it.
    spin = robot.wheel_mass * robot.wheel_radius**2 / 2 + ARMATURE_TIME * servo_gains(robot)[2]
    tumble = spin / 2 + robot.wheel_mass * robot.wheel_width**2 / 12
    tyre = sdf.cylinder(robot.wheel_radius, robot.wheel_width)
    wheel = sdf.element(
        "link",
        sdf.inertial(robot.wheel_mass, (tumble, spin, tumble)),
        *sdf.solid("wheel", tyre, (0, 0, 0, math.pi / 2, 0, 0), DARK, _surface(friction)),
        name=f"{name}_wheel",
        pose=(hub_x, wheel_y(robot, leg), hub_z, 0, angle, 0),
    )
    swing = {"effort": robot.max_leg_torque, "velocity": robot.max_leg_rate}
    roll = {"effort": robot.max_wheel_torque, "velocity": robot.max_wheel_rate}
    lower, upper = np.subtract(leg_range(robot, leg), angle)
    return [
        limb,
        wheel,
        sdf.joint(JOINTS[leg], "base_link", f"{name}_leg", (0, 1, 0), lower=lower, upper=upper, **swing),
        sdf.joint(JOINTS[LEGS + leg], f"{name}_leg", f"{name}_wheel", (0, 1, 0), **roll),
    ]


def _servos(robot: Robot) -> Element:
    """Each joint's torque is a gain on its angle's error plus one on its rate's, up to the joint's limit."""
    stiffness, damping, wheel_gain = servo_gains(robot)
    gains = [(stiffness, damping)] * LEGS + [(0.0, wheel_gain)] * LEGS
    return sdf.plugin(
        "JointTrajectoryController",
        *(
            sdf.leaf(tag, value)
            for name, pair in zip(JOINTS, gains, strict=True)
            for tag, value in zip(
                ("joint_name", "position_p_gain", "velocity_p_gain"), (name, *pair), strict=True
            )
        ),
        topic="joint_targets",
    )


def _course(robot: Robot, ground: Profile, friction: float) -> Element:
    thickness, width = SLAB_THICKNESS * scale(robot), WIDTH * scale(robot)
    slabs = []
    for number, (x0, z0, x1, z1, side) in enumerate(segments(robot, ground.x, ground.height).tolist()):
        slope, shape = math.atan2(z1 - z0, x1 - x0), (math.hypot(x1 - x0, z1 - z0), width, thickness)
        x, z = (x0 + x1 + thickness * math.sin(slope)) / 2, (z0 + z1 - thickness * math.cos(slope)) / 2
        pose = (x, side * width / 2, z, 0, -slope, 0)
        slabs += sdf.solid(f"slab{number}", sdf.box(shape), pose, EARTH, _surface(friction))
    return sdf.element("model", sdf.element("link", *slabs, name="ground"), name="scenery", static=True)


def _surface(friction: float) -> Element:
    return sdf.element("surface", sdf.element("friction", sdf.element("ode", mu=friction, mu2=friction)))
