"""A robot on a terrain, behind a few methods."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from priorplan_core.arrays import Floats
from wheel_leg_planner.controller import PERIOD, first_command
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.robot import START_ANGLES, Robot, State, scale, stance_height, wheel_centres
from wheel_leg_planner.sim import native, rollout
from wheel_leg_planner.sim.model import build_model, lay_ground, segments
from wheel_leg_planner.sim.rollout import Outcome
from wheel_leg_planner.trajectory import Trajectory, steady

PATIENCE = 5.0  # s without progress, from the paper
MAX_CROSSING_TIME = 15.0  # s, from the paper

_LAID = 12.0  # m of ground laid ahead and behind, on the reference robot: a long course is no slower


class World(NamedTuple):
    """What is true in a simulation. The planner is told none of it."""

    terrain: Profile  # without NaN
    friction: float = 0.8
    com_shift: float = 0.0  # m forward, of the whole robot's centre of mass
    delay: float = 0.0  # s by which the state and the clouds arrive late
    width: float = 1.5  # m of ground on each side of the path, on the reference robot


class Simulator:
    """One robot in MuJoCo. Use one simulator a thread."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self._log = np.empty((2048, rollout.COLUMNS))
        self._compile(slabs=64)

    def reset(self, world: World, x: float = 0.0, speed: float = 0.0) -> None:
        """Stand the robot in the start stance at `x` [m], rolling at `speed` [m/s]."""
        self.world, self._tick = world, 0
        self.command = first_command(START_ANGLES, speed)
        self._lay(x)
        mujoco.mj_resetData(self.model, self.data)
        z, pitch, roll = self._resting_pose(x)
        self.data.qpos[:3] = x, 0.0, z
        mujoco.mju_euler2Quat(self.data.qpos[3:7], np.array([roll, pitch, 0.0]), "XYZ")
        self.data.qpos[7::2] = START_ANGLES
        self.data.qvel[0], self.data.qvel[7::2] = speed, speed / self.robot.wheel_radius
        self.follow(steady(START_ANGLES, speed), duration=0.0)

    def follow(
        self,
        trajectory: Trajectory,
        until_x: float = math.inf,
        duration: float = MAX_CROSSING_TIME,
        patience: float = PATIENCE,
    ) -> Outcome:
        """Run until the body passes `until_x` [m], `duration` [s] is up, or a failure rule is broken."""
        self._keep_ground_laid()
        last = self._tick + round(duration / PERIOD)
        if last >= len(self._log):
            self._log = np.concatenate([self._log, np.empty((last, rollout.COLUMNS))])
        stint = rollout.Stint(float(until_x), last, round(patience / PERIOD), self._delay)
        self._tick, outcome = rollout.run(
            self.robot, self._physics, trajectory, stint, self.command, self._log, self._tick
        )
        return Outcome(outcome)

    def obey(self) -> str:
        """Run one tick of `command`, as set from outside; return the failure rule that it breaks, or "".

        It overwrites the last row of the log, so that it can run for ever.
        """
        self._keep_ground_laid()
        outcome = Outcome(rollout.obey(self.robot, self._physics, self.command, self._log[self._tick]))
        return rollout.FAILURES[outcome] if outcome in rollout.COLLISIONS else ""

    @property
    def log(self) -> Floats:
        """A row for each control tick so far; `rollout` names the columns. The next reset overwrites it."""
        return self._log[: self._tick + 1]

    @property
    def state(self) -> State:
        """The state as the controller knows it."""
        return State(*map(float, rollout.state_in(self._log[max(self._tick - self._delay, 0)])))

    @property
    def _delay(self) -> int:
        return round(self.world.delay / PERIOD)

    def _compile(self, slabs: int) -> None:
        self.model = build_model(self.robot, slabs)
        self.data = data = mujoco.MjData(self.model)
        addresses = native.step_address(), self.model._address, data._address
        self._physics = rollout.Physics(*addresses, data.qpos, data.qvel, data.ctrl, data.sensordata)

    def _lay(self, x: float) -> None:
        terrain, extent = self.world.terrain, _LAID * scale(self.robot)
        first, last = np.searchsorted(terrain.x, [x - extent, x + extent])
        nearby = slice(max(first - 1, 0), last + 1)
        pieces = segments(self.robot, terrain.x[nearby], terrain.height[:, nearby])
        if len(pieces) > self.model.body_geomnum[0]:
            self._compile(slabs=len(pieces) * 3 // 2)
        lay_ground(self.model, self.robot, pieces, self.world.width)
        self.model.geom_friction[:, 0] = self.world.friction
        shift = self.world.com_shift * self.model.body_subtreemass[1] / self.robot.body_mass
        self.model.body_ipos[1, 0] = self.robot.body_com_x + shift
        mujoco.mj_setConst(self.model, self.data)
        self._laid_at = x

    def _keep_ground_laid(self) -> None:
        if abs(self.data.qpos[0] - self._laid_at) < _LAID * scale(self.robot) / 3:
            return
        qpos, qvel = self.data.qpos.copy(), self.data.qvel.copy()
        self._lay(qpos[0])
        self.data.qpos[:], self.data.qvel[:] = qpos, qvel

    def _resting_pose(self, x: float) -> tuple[float, float, float]:
        """Return height, pitch and roll: parallel to the ground under the wheels, with none of them in it."""
        robot, terrain = self.robot, self.world.terrain
        ahead = wheel_centres(robot, 0.0, 0.0, 0.0, START_ANGLES)[1][:, 0]
        across = np.linspace(-1, 1, 13)[:, None] * robot.wheel_radius
        under = np.hstack([np.interp(x + ahead[:3] + across, terrain.x, side) for side in terrain.height])
        heights = np.max(under + np.sqrt(robot.wheel_radius**2 - across**2), axis=0) - robot.wheel_radius
        plane = np.column_stack([np.ones(6), -ahead, np.repeat([0.5, -0.5], 3) * robot.track])
        fit = np.linalg.solve(plane.T @ plane, plane.T @ heights)
        return fit[0] + np.max(heights - plane @ fit) + stance_height(robot), fit[1], fit[2]
