"""Random steps and trenches: the test sets, which training also draws from with other seeds."""

from typing import Literal, NamedTuple

import numpy as np

from wheel_leg_planner.detector import Kind
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.robot import Robot, scale
from wheel_leg_planner.sim.simulator import World

SetName = Literal["standard", "full", "lidar"]

# Distances are for the reference robot, and grow with `scale`.
STEP_HEIGHTS = {"standard": (0.10, 0.33), "full": (0.10, 0.40), "lidar": (0.10, 0.40)}
TRENCH_WIDTHS = {"standard": (0.15, 0.45), "full": (0.15, 0.70), "lidar": (0.15, 0.70)}
TRENCH_DEPTH = 0.6
FRICTION = (0.4, 1.0)
MAX_ROUGHNESS = 0.03
KNOT_SPACING = 0.25
MAX_SKEW = 0.15
MAX_SHRINK = 0.1
MAX_COM_SHIFT = 0.05
MAX_DELAY = 0.04  # s
MAX_POSE_ERROR = 0.05
EDGE_X = 2.2  # the robot starts at rest at 0
EXTENT = (-1.25, 5.75)

_WALL = 1e-6  # m between the top and the foot of a vertical edge


class Case(NamedTuple):
    """One episode's obstacle and conditions."""

    kind: Kind
    sizes: tuple[float, float]  # m, left then right
    edges: tuple[float, float]  # m, where each side's obstacle begins
    roughness: float  # m, the bound on the ground's unevenness
    pose_error: float  # m along the path, between the map and the pose that the controller is given
    world: World

    @property
    def far_x(self) -> float:
        """Where the obstacle ends on both sides."""
        return max(
            edge + size * (self.kind == "trench") for edge, size in zip(self.edges, self.sizes, strict=True)
        )


def size_range(robot: Robot, name: SetName, kind: Kind) -> tuple[float, float]:
    """Return the smallest and largest obstacle [m] of a set."""
    low, high = (TRENCH_WIDTHS if kind == "trench" else STEP_HEIGHTS)[name]
    return low * scale(robot), high * scale(robot)


def random_case(
    robot: Robot, name: SetName, kind: Kind, random: np.random.Generator, size: float | None = None
) -> Case:
    """Draw an episode of a set; `size` [m] fixes the larger side's obstacle."""
    unit = scale(robot)
    size = random.uniform(*size_range(robot, name, kind)) if size is None else size
    smaller, skew = size * (1 - random.uniform(0, MAX_SHRINK)), random.uniform(0, MAX_SKEW * unit)
    sizes = (size, smaller) if random.random() < 0.5 else (smaller, size)
    edge = (EDGE_X + random.uniform(0, KNOT_SPACING)) * unit
    edges = (edge, edge + skew) if random.random() < 0.5 else (edge + skew, edge)
    roughness = random.uniform(0, MAX_ROUGHNESS * unit)
    terrain = roughened(robot, obstacle_profile(robot, kind, sizes, edges), roughness, random)
    world = World(terrain, random.uniform(*FRICTION), random.uniform(-1, 1) * MAX_COM_SHIFT * unit)
    if name != "lidar":
        return Case(kind, sizes, edges, roughness, 0.0, world)
    world = world._replace(delay=random.uniform(0, MAX_DELAY))
    return Case(kind, sizes, edges, roughness, random.uniform(-1, 1) * MAX_POSE_ERROR * unit, world)


def obstacle_profile(
    robot: Robot, kind: Kind, sizes: tuple[float, float], edges: tuple[float, float]
) -> Profile:
    """Return level ground with one obstacle; `sizes` and `edges` [m] are left, then right."""
    near, size = np.array(edges)[:, None], np.array(sizes)[:, None]
    walls = np.concatenate([near, near + size] if kind == "trench" else [near]).ravel()
    x = np.unique(np.concatenate([np.multiply(EXTENT, scale(robot)), walls - _WALL, walls + _WALL]))
    if kind == "trench":
        return Profile(x, -TRENCH_DEPTH * scale(robot) * ((x > near) & (x < near + size)))
    return Profile(x, (x > near) * size * (1.0 if kind == "step_up" else -1.0))


def roughened(robot: Robot, profile: Profile, bound: float, random: np.random.Generator) -> Profile:
    """Add to each side its own piecewise-linear unevenness, within +-`bound` [m]."""
    knots = np.arange(profile.x[0], profile.x[-1], KNOT_SPACING * scale(robot))
    x = np.union1d(profile.x, knots)
    bumps = random.uniform(-bound, bound, (2, len(knots)))
    sides = [np.interp(x, profile.x, profile.height[k]) + np.interp(x, knots, bumps[k]) for k in range(2)]
    return Profile(x, np.array(sides))
