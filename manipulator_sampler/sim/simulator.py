"""An arm in MuJoCo, under gravity and with contacts, driven as a joint trajectory controller would."""

from collections.abc import Sequence

import mujoco
import numpy as np
from scipy.interpolate import CubicHermiteSpline

from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.sim.model import body_name, build_spec, moving_joints
from manipulator_sampler.timing import Trajectory
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

TIME_STEP = 0.001  # s
BANDWIDTH = 200.0  # rad/s of the critically damped joint controller
MAX_JUMP = 0.05  # rad or m between the arm and a trajectory's point at time 0


class Simulator:
    """The joints `joint_names`, and those that mimic them, from the request's start. Others are welded.

    Its computed-torque controller knows the model exactly, so it shows contacts, not tracking errors.
    """

    def __init__(self, robot: Robot, scene: Scene, request: Request, joint_names: Sequence[str]) -> None:
        self.joint_names = names = tuple(joint_names)
        self._model = model = build_spec(robot, scene, request, names).compile()
        model.opt.timestep = TIME_STEP
        self._data = mujoco.MjData(model)
        # qpos = positions @ gearing + offsets, which drives the mimic joints too
        self._gearing, self._offsets = np.zeros((len(names), model.nq)), np.zeros(model.nq)
        for joint in moving_joints(robot, names):
            leader, multiplier, offset = joint.mimic or (joint.name, 1.0, 0.0)
            address = model.joint(joint.name).qposadr[0]
            self._gearing[names.index(leader), address], self._offsets[address] = multiplier, offset
        self._addresses = [model.joint(name).qposadr[0] for name in names]
        self._touching: set[tuple[int, int]] = set()
        self.max_error = 0.0  # rad or m, of any joint at any time
        start = robot.default_positions() | dict(request.start)
        self._hold(np.array([start[name] for name in names]))
        self._data.qpos[:] = self._wanted(0.0) @ self._gearing + self._offsets

    @property
    def positions(self) -> Floats:
        """The joints' positions (joints,) [rad or m]."""
        return np.asarray(self._data.qpos[self._addresses])

    @property
    def velocities(self) -> Floats:
        """The joints' velocities (joints,) [per s]."""
        return np.asarray(self._data.qvel[self._addresses])

    @property
    def contacts(self) -> list[tuple[str, str]]:
        """The bodies that have touched and may not."""
        return sorted({(body_name(self._model, a), body_name(self._model, b)) for a, b in self._touching})

    @property
    def time_left(self) -> float:
        """Until the trajectory ends [s]; negative once it has."""
        return self._end - self._time

    def follow(self, trajectory: Trajectory, delay: float = 0.0) -> None:
        """Replace the trajectory by one that begins after `delay` [s], and join its points with cubics.

        Joints that it does not name stay where they are.
        """
        for name in set(trajectory.joint_names).difference(self.joint_names):
            raise InputError(unknown_name("joint", name, self.joint_names), place="joint_names")
        columns = [self.joint_names.index(name) for name in trajectory.joint_names]
        times, here = trajectory.times + delay, self._wanted(self._time)
        if times[-1] < 0:
            raise InputError(f"ended {-times[-1]:g} s ago", place="header.stamp")
        later = times > TIME_STEP / 2
        if not later.all():
            gap = np.abs(trajectory.positions[~later][-1] - here[columns]).max()
            if gap > MAX_JUMP:
                raise InputError(f"begins {gap:.3g} from the arm; give that point some time", place="points")
        positions = np.tile(here, (1 + int(later.sum()), 1))
        velocities = np.zeros_like(positions)
        velocities[0, columns] = self._wanted(self._time, 1)[columns]
        positions[1:, columns], velocities[1:, columns] = (
            trajectory.positions[later],
            trajectory.velocities[later],
        )
        self._set(np.append(0.0, times[later]), positions, velocities)

    def halt(self) -> None:
        """Drop the trajectory, and hold the arm where it was told to be."""
        self._hold(self._wanted(self._time))

    def advance(self, duration: float) -> Floats:
        """Simulate `duration` [s], and return the positions (steps, joints) before each time step."""
        model, data = self._model, self._data
        times = self._time + TIME_STEP * np.arange(round(duration / TIME_STEP))
        self._time += TIME_STEP * len(times)
        targets = self._wanted(times) @ self._gearing + self._offsets
        # MuJoCo's Euler step moves by the new velocity, so the one that it holds is half a step old.
        speeds = self._wanted((times - TIME_STEP / 2).clip(min=0), 1) @ self._gearing
        gains = self._wanted(times, 2) @ self._gearing
        reached, force = np.empty_like(targets), np.empty(model.nv)
        for step in range(len(times)):
            mujoco.mj_step1(model, data)
            reached[step] = data.qpos
            if data.ncon:
                self._touching |= {(int(c.geom1), int(c.geom2)) for c in data.contact if c.dist < 0}
            feedback = BANDWIDTH**2 * (targets[step] - data.qpos) + 2 * BANDWIDTH * (speeds[step] - data.qvel)
            mujoco.mj_mulM(model, data, force, gains[step] + feedback)
            data.qfrc_applied[:] = force + data.qfrc_bias
            mujoco.mj_step2(model, data)
        self.max_error = max(self.max_error, float(np.abs(reached - targets).max()))
        return np.asarray(reached[:, self._addresses])

    def _hold(self, positions: Floats) -> None:
        self._set(np.zeros(1), positions[None], 0 * positions[None])

    def _set(self, times: Floats, positions: Floats, velocities: Floats) -> None:
        """Start a trajectory at time 0. A last, level piece holds its end for ever."""
        self._time, self._end = 0.0, float(times[-1])
        self._wanted = CubicHermiteSpline(
            np.append(times, self._end + 1),
            np.vstack([positions, positions[-1]]),
            np.vstack([velocities[:-1], np.zeros((2, positions.shape[1]))]),
        )
