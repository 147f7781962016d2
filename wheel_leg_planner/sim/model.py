"""The MuJoCo model of a robot, and the ground as thin boxes that can be laid again for each episode."""

import mujoco
import numpy as np
import shapely

from priorplan_core.arrays import Floats
from wheel_leg_planner.robot import LEG_NAMES, LEGS, REAR, Robot, scale, servo_gains, shoulder_x

TIMESTEP = 0.005  # s

# Distances are for the reference robot, and grow with `scale`.
SLAB_THICKNESS = 0.01  # m; thin, so that a tilted slab does not stick out past a vertical edge
TOLERANCE = 0.001  # m by which the slabs may differ from the profile

# Wheels' gains are unstable without a rotor's inertia. On the reference robot it is 0.06 kg m^2.
ARMATURE_TIME = 0.00524  # s, rotor inertia over wheel gain
# MuJoCo compiles shortcuts for a centred mass and for an unturned geom, and both change afterwards.
_OFF_CENTRE = 0.001  # m
_PARKED = (0.0, 0.0, -1000.0)


def build_model(robot: Robot, slabs: int) -> mujoco.MjModel:
    """Compile the robot, with `slabs` boxes of ground as the first geoms.

    Joints and actuators come in pairs, shoulder then wheel, leg by leg. Sensors count forbidden contacts:
    first the body and each leg with the ground, then neighbouring wheels.
    """
    stiffness, damping, wheel_gain = servo_gains(robot)
    half = np.array([robot.body_length, robot.body_width, robot.body_height]) / 2
    inertia = robot.body_mass / 3 * (np.sum(half**2) - half**2)
    slab = (
        f'<geom type="box" size="1 1 1" pos="{_words(_PARKED)}" euler="0 1 0" contype="0" conaffinity="1"/>'
    )
    actuators = "".join(
        f'<position joint="{name}_shoulder" kp="{stiffness}" kv="{damping}" '
        f'forcerange="{-robot.max_leg_torque} {robot.max_leg_torque}"/>'
        f'<velocity joint="{name}_axle" kv="{wheel_gain}" '
        f'forcerange="{-robot.max_wheel_torque} {robot.max_wheel_torque}"/>'
        for name in LEG_NAMES
    )
    pairs = [("base_link", "world"), *((f"{name}_leg", "world") for name in LEG_NAMES)]
    pairs += [
        (f"{LEG_NAMES[leg]}_wheel", f"{LEG_NAMES[leg + 1]}_wheel") for leg in range(LEGS) if leg % 3 != REAR
    ]
    sensors = "".join(f'<contact body1="{one}" body2="{other}" data="found"/>' for one, other in pairs)
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="{TIMESTEP}" integrator="implicitfast"><flag multiccd="disable"/></option>
          <default><geom contype="1" conaffinity="0"/></default>
          <worldbody>
            {slab * slabs}
            <body name="base_link">
              <freejoint/>
              <inertial pos="{robot.body_com_x + _OFF_CENTRE} 0 0" mass="{robot.body_mass}"
                        diaginertia="{_words(inertia)}"/>
              <geom type="box" size="{_words(half)}" group="1"/>
              {"".join(_leg(robot, leg, ARMATURE_TIME * wheel_gain) for leg in range(LEGS))}
            </body>
          </worldbody>
          <actuator>{actuators}</actuator>
          <sensor>{sensors}</sensor>
        </mujoco>""")


def _leg(robot: Robot, leg: int, armature: float) -> str:
    name, side = LEG_NAMES[leg], 1 if leg < 3 else -1
    hub = side * (robot.track - robot.shoulder_track) / 2
    # MuJoCo takes the larger friction of a pair, unless one geom has priority.
    return f"""
        <body name="{name}_leg" pos="{shoulder_x(robot, leg)} {side * robot.shoulder_track / 2} 0">
          <joint name="{name}_shoulder" axis="0 1 0"/>
          <geom type="capsule" fromto="0 0 0 0 0 {-robot.leg_length}" size="{robot.leg_radius}"
                mass="{robot.leg_mass}" group="1"/>
          <body name="{name}_wheel" pos="0 {hub} {-robot.leg_length}">
            <joint name="{name}_axle" axis="0 1 0" armature="{armature}"/>
            <geom type="cylinder" size="{robot.wheel_radius} {robot.wheel_width / 2}" zaxis="0 1 0"
                  mass="{robot.wheel_mass}" priority="1" contype="3" conaffinity="2" group="1"/>
          </body>
        </body>"""


def _words(values: Floats | tuple[float, ...]) -> str:
    return " ".join(map(str, values))


def segments(robot: Robot, x: Floats, height: Floats) -> Floats:
    """Return (n, 5) straight pieces of ground: x and z of each end, then +1 for left or -1 for right."""
    pieces = []
    for side, heights in zip((1.0, -1.0), height, strict=True):
        line = shapely.simplify(
            shapely.linestrings(x, heights), TOLERANCE * scale(robot), preserve_topology=False
        )
        points = shapely.get_coordinates(line)
        pieces.append(np.column_stack([points[:-1], points[1:], np.full(len(points) - 1, side)]))
    return np.concatenate(pieces)


def lay_ground(model: mujoco.MjModel, robot: Robot, pieces: Floats, width: float) -> None:
    """Make a slab's top face of each piece, and park the other slabs. Call `mj_setConst` afterwards.

    The ground reaches `width` [m, on the reference robot] to each side of the path.
    """
    x0, z0, x1, z1, side = pieces.T
    count, angle = len(pieces), np.arctan2(z1 - z0, x1 - x0)
    depth, width = SLAB_THICKNESS * scale(robot) / 2, width * scale(robot) / 2
    model.geom_pos[: model.body_geomnum[0]] = _PARKED
    model.geom_pos[:count] = np.column_stack(
        [(x0 + x1) / 2 + depth * np.sin(angle), side * width, (z0 + z1) / 2 - depth * np.cos(angle)]
    )
    model.geom_quat[:count, 0], model.geom_quat[:count, 2] = np.cos(angle / 2), -np.sin(angle / 2)
    model.geom_size[:count, 0] = np.hypot(x1 - x0, z1 - z0) / 2
    model.geom_size[:count, 1:] = width, depth
    model.geom_aabb[:count, 3:] = model.geom_size[:count]
    model.geom_rbound[:count] = np.linalg.norm(model.geom_size[:count], axis=1)
