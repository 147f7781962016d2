"""The simulated robot as its drivers would show it: odometry, joints and clouds, with the course anywhere."""

import numpy as np

from priorplan_core.arrays import Floats
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.path import Path, Pose
from wheel_leg_planner.robot import Robot, scale
from wheel_leg_planner.sim.course import solid_ground
from wheel_leg_planner.sim.lidar import scan
from wheel_leg_planner.sim.rollout import ROLL, SPIN, VELOCITY, YAW, X, Z
from wheel_leg_planner.sim.simulator import Simulator, World

# Room to drive about. Distances are for the reference robot, and grow with `scale`.
WIDTH = 8.0  # m of ground on each side of the path
RUN_OUT = 3.0  # m of level ground before and after the terrain


def roomy_ground(robot: Robot, terrain: Profile) -> Profile:
    """Return the ground to simulate for a terrain: without holes, and level for a way beyond both ends."""
    x, height, _ = solid_ground(robot, terrain)
    x = np.concatenate([[x[0] - RUN_OUT * scale(robot)], x, [x[-1] + RUN_OUT * scale(robot)]])
    return Profile(x, np.pad(height, ((0, 0), (1, 1)), "edge"))


class LiveRobot:
    """A robot on a course that runs along `path` in the fixed frame. Set `command`, then call `step`."""

    def __init__(self, robot: Robot, terrain: Profile, friction: float, path: Path, seed: int = 0) -> None:
        self._simulator, self._path, self._random = Simulator(robot), path, np.random.default_rng(seed)
        self._simulator.reset(World(roomy_ground(robot, terrain), friction, width=WIDTH))
        self.command = self._simulator.command

    def step(self) -> str:
        """Run one control period, which is two steps of physics. Return what collides, or ""."""
        return self._simulator.obey()

    def scan(self) -> Floats:
        """Return a scan's (n, 3) points [m] in the body's frame."""
        return scan(self._simulator, self._random)

    @property
    def pose(self) -> Pose:
        """The body in the fixed frame."""
        row = self._simulator.log[-1]
        x, y, z = row[X : Z + 1].tolist()
        return Pose(
            np.array([*self._path.point(x, y), z]), np.add(row[ROLL : YAW + 1], (0, 0, self._path.heading))
        )

    @property
    def twist(self) -> tuple[Floats, Floats]:
        """The body's (3,) velocity [m/s] and (3,) spin [rad/s], in its own frame."""
        row, axes = self._simulator.log[-1], self._simulator.data.xmat[1].reshape(3, 3)
        return row[VELOCITY : VELOCITY + 3] @ axes, row[SPIN : SPIN + 3]

    @property
    def joints(self) -> tuple[Floats, Floats]:
        """The (2, 6) angles [rad] and (2, 6) rates [rad/s] of the shoulders, then the axles."""
        data = self._simulator.data
        return data.qpos[7:].reshape(-1, 2).T, data.qvel[6:].reshape(-1, 2).T
