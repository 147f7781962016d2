"""Gazebo's models of a vessel and of the land, and the autopilot that turns commands into thrust."""

import math
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from priorplan_core import sdf
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.ros.geometry import planar_pose, transform_points
from usv_dwa.dwa.state import Motion
from usv_dwa.settings import RunSettings
from usv_dwa.sim.world import Scenario
from usv_dwa.vessel import Hull, Vessel

THRUSTERS = ("port", "starboard", "rudder")
STEP_RATE, SCAN_RATE = 50.0, 10.0  # Hz
WATER_DENSITY, GRAVITY = 1025.0, 9.8  # kg/m^3 and m/s^2, as in worlds/usv.sdf
DRAUGHT = 0.05  # of the length, if the beam has room for floats that wide
MAX_WALLS = 5000  # each is drawn for every scan
PROPELLER_SHARE = 1e-3  # of the mass

WHITE, ROCK = (0.93, 0.93, 0.9), (0.52, 0.55, 0.42)


def hull_of(vessel: Vessel) -> Hull:
    """Return the hull, without which Gazebo has nothing to float."""
    if vessel.hull is None:
        raise InputError("Gazebo needs a vessel with a `hull`; use sim:=builtin for this one", "vessel")
    return vessel.hull


def models(vessel: Vessel, scenario: Scenario, settings: RunSettings) -> list[Element]:
    """Return the models `robot` and `scenery` of worlds/usv.sdf. Gazebo's origin is the first waypoint."""
    return [_boat(vessel, scenario, settings), _land(vessel, scenario)]


def _boat(vessel: Vessel, scenario: Scenario, settings: RunSettings) -> Element:
    hull, length = hull_of(vessel), vessel.length
    (surge, sway, yaw), mass = hull.mass, min(hull.mass[:2])
    width = min(mass / (2 * WATER_DENSITY * DRAUGHT * length**2), vessel.beam / 2)
    draught = mass / (2 * WATER_DENSITY * length * width)
    # Graded buoyancy takes each box as level, so it takes one at each corner to right the boat.
    x, y, shape = length / 4, (vessel.beam - width) / 2, sdf.box((length / 2, width, 2 * draught))
    floats = [
        part
        for number, (ahead, left) in enumerate([(x, y), (x, -y), (-x, y), (-x, -y)])
        for part in sdf.solid(f"float{number}", shape, (ahead, left, 0, 0, 0, 0), WHITE)
    ]
    deck = sdf.visual("deck", sdf.box((length / 2, 2 * y, draught / 4)), (0, 0, draught, 0, 0, 0), WHITE)
    view, reach = settings.field_of_view / 2, float(settings.as_tuning(vessel.as_boat()).sensor_range)
    mast = (0, 0, 2 * draught, 0, 0, 0)
    eye = sdf.lidar("scan", mast, SCAN_RATE, (length / 20, reach), 0, horizontal=(settings.rays, -view, view))
    moments = (yaw / 4, 0.9 * yaw, yaw)
    # Gazebo's physics refuses a mass matrix with the hull's `coupling`, so that is left out.
    added = sdf.element("fluid_added_mass", xx=surge - mass, yy=sway - mass)
    body = sdf.inertial(mass * (1 - len(THRUSTERS) * PROPELLER_SHARE), moments, (0, 0, 0), added)
    # A vessel file says nothing of heave, roll and pitch: they are damped to half the critical.
    heave, roll, pitch = (
        math.sqrt(mass * GRAVITY / draught * inertia) * arm
        for inertia, arm in ((mass, 1), (moments[0], y), (moments[1], x))
    )
    linear, quadratic = np.negative(hull.linear_damping), -_quadratic_damping(vessel)
    east, north = scenario.route.points[1] - scenario.route.points[0]
    return sdf.element(
        "model",
        sdf.element("link", body, *floats, deck, eye, name="base_link"),
        *_thrusters(vessel, mass * PROPELLER_SHARE),
        sdf.plugin(
            "Hydrodynamics",
            link_name="base_link",
            **dict(zip(("xU", "yV", "nR", "zW", "kP", "mQ"), (*linear, -heave, -roll, -pitch), strict=True)),
            **dict(zip(("xUabsU", "yVabsV", "nRabsR"), quadratic, strict=True)),
        ),
        sdf.odometry(STEP_RATE),
        name="robot",
        pose=(0, 0, 0, 0, 0, math.atan2(north, east)),
    )


def _quadratic_damping(vessel: Vessel) -> Floats:
    """Gazebo has no cubic damping, so this (3,) takes it in, to be exact at the top speed and yaw rate."""
    hull, typical = hull_of(vessel), (vessel.max_speed, vessel.max_speed / 10, vessel.max_yaw_rate)
    damping: Floats = np.add(hull.quadratic_damping, np.multiply(hull.cubic_damping, typical))
    return damping


def _thrusters(vessel: Vessel, mass: float) -> list[Element]:
    """Two push ahead, and one pushes the stern aside. A vessel steers with the pair or with the third."""
    hull, stern = hull_of(vessel), -vessel.length / 2
    push = (-hull.thrust_astern / 2, hull.thrust_ahead / 2)
    layout = [
        ((stern, hull.thruster_offset), (1, 0, 0), push),
        ((stern, -hull.thruster_offset), (1, 0, 0), push),
        ((-hull.rudder_arm, 0.0), (0, 1, 0), (-hull.rudder_force, hull.rudder_force)),
    ]
    parts = []
    for name, (place, axis, (least, most)) in zip(THRUSTERS, layout, strict=True):
        propeller = sdf.inertial(mass, [mass * (vessel.length / 100) ** 2] * 3)
        limits = {"min_thrust_cmd": least, "max_thrust_cmd": most, "propeller_diameter": vessel.length / 10}
        parts += [
            sdf.element("link", propeller, name=f"{name}_propeller", pose=(*place, 0, 0, 0, 0)),
            sdf.joint(name, "base_link", f"{name}_propeller", axis),
            sdf.plugin(
                "Thruster", joint_name=name, namespace="thrust", topic=name, velocity_control=True, **limits
            ),
        ]
    return parts


class Shore:
    """The land as Gazebo has it: walls along `lines`, and `circles` (n, 3), from the first waypoint [m]."""

    def __init__(self, vessel: Vessel, scenario: Scenario) -> None:
        self._origin, self.thickness = scenario.route.points[0], vessel.beam / 10
        edges = shapely.multilinestrings(
            shapely.linestrings(scenario.land.edges.reshape(-1, 2, 2) - self._origin)
        )
        self.lines = shapely.get_parts(shapely.simplify(shapely.line_merge(edges), self.thickness))
        self.circles = scenario.land.circles - (*self._origin, 0)
        self._corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (vessel.length, vessel.beam) / 2
        self.least_clearance = math.inf  # m, of all the motions that `touches` has seen

    def touches(self, motion: Motion) -> bool:
        """Tell whether the boat is on the shore."""
        x, y = motion[:2] - self._origin
        pose = planar_pose(x, y, motion.yaw)
        hull = shapely.Polygon(transform_points(pose, self._corners))
        to_circles = shapely.distance(hull, shapely.points(self.circles[:, :2])) - self.circles[:, 2]
        clearance = float(np.min(np.r_[shapely.distance(hull, self.lines), to_circles], initial=math.inf))
        self.least_clearance = min(self.least_clearance, clearance)
        return clearance < self.thickness


def _land(vessel: Vessel, scenario: Scenario) -> Element:
    shore, height = Shore(vessel, scenario), 2 * vessel.length  # tall, for the rays of a boat that rolls
    lines = [shapely.get_coordinates(line) for line in shore.lines]
    if (count := sum(len(line) - 1 for line in lines) + len(shore.circles)) > MAX_WALLS:
        raise InputError(
            f"has {count:,} straight shores; Gazebo takes {MAX_WALLS:,}, sim:=builtin any", "map_file"
        )
    shapes = []
    for line in lines:
        for (x, y), (east, north) in zip((line[:-1] + line[1:]) / 2, np.diff(line, axis=0), strict=True):
            wall = sdf.box((math.hypot(east, north), shore.thickness, height))
            shapes.append((wall, (x, y, 0, 0, 0, math.atan2(north, east))))
    for x, y, radius in shore.circles:
        shapes.append((sdf.cylinder(radius, height), (x, y, 0, 0, 0, 0)))
    parts = [part for n, shape in enumerate(shapes) for part in sdf.solid(f"shore{n}", *shape, ROCK)]
    return sdf.element("model", sdf.element("link", *parts, name="land"), name="scenery", static=True)


def thrusts(vessel: Vessel, motion: Motion, current: Floats, speed: float, yaw_rate: float) -> list[float]:
    """Return the forces [N] of THRUSTERS for a command [m/s, rad/s], in a `current` (2,) [m/s east, north].

    These are the loops that the planner assumes: each asks for an acceleration and cancels the drag,
    and steering has first call on thrust.
    """
    hull, cos, sin = hull_of(vessel), math.cos(motion.yaw), math.sin(motion.yaw)
    u = motion.surge - (cos * current[0] + sin * current[1])
    v, r = motion.sway - (cos * current[1] - sin * current[0]), motion.yaw_rate
    flow = np.array([u, v, r])
    drag = (hull.linear_damping + _quadratic_damping(vessel) * np.abs(flow)) * flow
    limits = np.array([vessel.max_accel, vessel.max_yaw_accel])
    errors = np.array([speed - motion.surge, yaw_rate - r])
    faster, tighter = np.clip(errors / hull.response_time, -limits, limits)
    broaching = (
        (hull.mass[1] - hull.mass[0]) * u * v
    )  # N m with which added mass turns a hull across its flow
    moment = np.clip(hull.mass[2] * tighter + drag[2] + broaching, -hull.max_moment, hull.max_moment)
    apart = moment / hull.thruster_offset if hull.thruster_offset else 0.0
    wanted = hull.mass[0] * faster + drag[0] - hull.mass[1] * v * r
    ahead = np.clip(wanted, abs(apart) - hull.thrust_astern, hull.thrust_ahead - abs(apart))
    rudder = 0.0 if hull.thruster_offset else -moment / hull.rudder_arm
    return [float(ahead - apart) / 2, float(ahead + apart) / 2, float(rudder)]
