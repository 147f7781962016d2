"""Seeing the ground as a robot does: with occlusion, noise, dropouts, delay and pose error."""

import math
from collections import deque

import mujoco
import numpy as np

from priorplan_core.arrays import Floats
from wheel_leg_planner.ground import SPACING, Profile
from wheel_leg_planner.heightmap import Heightmap
from wheel_leg_planner.path import Pose
from wheel_leg_planner.robot import Robot, scale, stance_height
from wheel_leg_planner.sim.rollout import ROLL, TIME, YAW, X, Z
from wheel_leg_planner.sim.simulator import Simulator

RAYS = 3000  # a scan, in new directions each time, as from a LiDAR with a non-repeating pattern
AZIMUTH = math.radians(45)  # either side of straight ahead
ELEVATION = math.radians(-65), math.radians(-2)
RANGE = 6.0  # m, on the reference robot
NOISE = 0.01  # m, the deviation of a range
DROPOUTS = 0.05
FIRST_SCANS = 3  # taken before the robot moves


def scan(simulator: Simulator, random: np.random.Generator) -> Floats:
    """Return one scan's (n, 3) points [m] in the body's frame. Rays stop at the ground and at the robot."""
    robot, model, data = simulator.robot, simulator.model, simulator.data
    azimuth, elevation = random.uniform(-AZIMUTH, AZIMUTH, RAYS), random.uniform(*ELEVATION, RAYS)
    level = np.cos(elevation)
    rays = np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])
    mujoco.mj_kinematics(model, data)
    mount, rotation = np.array([robot.lidar_x, 0.0, robot.lidar_z]), data.xmat[1].reshape(3, 3)
    origin, ranges = data.xpos[1] + rotation @ mount, np.empty(RAYS)
    directions, geoms = (rays @ rotation.T).ravel(), np.empty(RAYS, np.int32)
    mujoco.mj_multiRay(
        model, data, origin, directions, None, True, -1, geoms, ranges, None, RAYS, RANGE * scale(robot)
    )
    kept = (ranges > 0) & (random.random(RAYS) >= DROPOUTS)
    ranges += random.normal(0, NOISE, RAYS)
    points: Floats = mount + ranges[kept, None] * rays[kept]
    return points


class LidarView:
    """Each call takes a scan, and returns the profile in a heightmap of the scans that have arrived."""

    def __init__(self, simulator: Simulator, pose_error: float, random: np.random.Generator) -> None:
        self._simulator, self._random = simulator, random
        self._error = np.array([pose_error, 0.0, pose_error])
        self._heightmap = Heightmap(simulator.robot)
        self._in_transit: deque[tuple[Floats, Pose, float]] = deque()
        self._started = False

    def __call__(self) -> Profile:
        simulator, row = self._simulator, self._simulator.log[-1]
        pose = Pose(row[X : Z + 1] + self._error, row[ROLL : YAW + 1].copy())
        for _ in range(1 if self._started else FIRST_SCANS):
            self._in_transit.append((scan(simulator, self._random), pose, row[TIME]))
        arrived = row[TIME] - (simulator.world.delay if self._started else 0.0)
        while self._in_transit and self._in_transit[0][2] <= arrived:
            self._heightmap.add(*self._in_transit.popleft())
        self._started = True
        return self._heightmap.profile(simulator.state.x)


def glimpse(
    robot: Robot, terrain: Profile, x: float, pose_error: float, random: np.random.Generator
) -> Profile:
    """Return a profile with the faults of a `LidarView` at `x` [m], worked out in the plane for training."""
    along = np.arange(terrain.x[0], terrain.x[-1], SPACING * scale(robot))
    heights = np.array([np.interp(along, terrain.x, side) for side in terrain.height])
    ahead = np.maximum(along - x - robot.lidar_x, 1e-6)
    sight = (heights - stance_height(robot) - robot.lidar_z) / ahead
    hidden = (sight < np.maximum.accumulate(sight, axis=1)) & (ahead > robot.leg_length)
    sparse = random.random(heights.shape) < DROPOUTS + 0.1 * ahead / scale(robot)
    heights += random.normal(0, NOISE / 2, heights.shape)  # a cell averages several points
    return Profile(along + pose_error, np.where(hidden | sparse, np.nan, heights))
