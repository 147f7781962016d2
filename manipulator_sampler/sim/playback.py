"""Running a trajectory in MuJoCo, under gravity and with contacts."""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.interpolate import CubicHermiteSpline

from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.sim.model import body_name, build_spec, moving_joints
from manipulator_sampler.timing import Trajectory
from priorplan_core.arrays import Floats

TIME_STEP = 0.001  # s
SETTLING_TIME = 0.1  # s for which the last point is held
BANDWIDTH = 200.0  # rad/s of the critically damped joint controller


class Playback(NamedTuple):
    """What the simulated arm did."""

    times: Floats  # (n,) s
    positions: Floats  # (n, dof) rad or m, of the trajectory's joints
    max_error: float  # rad or m, of any joint at any time
    contacts: list[tuple[str, str]]  # the bodies that touched and may not


def play(robot: Robot, scene: Scene, request: Request, trajectory: Trajectory) -> Playback:
    """Follow a trajectory with a computed-torque controller, joining its points with cubics.

    The controller knows the model exactly, so this shows contacts, not how well real hardware tracks.
    """
    names = trajectory.joint_names
    model = build_spec(robot, scene, request, names).compile()
    model.opt.timestep = TIME_STEP
    data = mujoco.MjData(model)
    # qpos = planned positions @ gearing + offsets, which drives the mimic joints too
    gearing, offsets = np.zeros((len(names), model.nq)), np.zeros(model.nq)
    for joint in moving_joints(robot, names):
        leader, multiplier, offset = joint.mimic or (joint.name, 1.0, 0.0)
        address = model.joint(joint.name).qposadr[0]
        gearing[names.index(leader), address], offsets[address] = multiplier, offset
    end = trajectory.times[-1] + SETTLING_TIME
    held = [*range(len(trajectory.times)), -1]
    wanted = CubicHermiteSpline(
        np.append(trajectory.times, end),
        trajectory.positions[held] @ gearing + offsets,
        trajectory.velocities[held] @ gearing,
    )
    times = np.arange(0, end, TIME_STEP)
    # MuJoCo's Euler step moves by the new velocity, so the one that it holds is half a step old.
    targets, speeds, gains = wanted(times), wanted(times - TIME_STEP / 2, 1), wanted(times, 2)
    reached, force, touching = np.empty_like(targets), np.empty(model.nv), set()
    data.qpos[:] = targets[0]
    for step in range(len(times)):
        mujoco.mj_step1(model, data)
        reached[step] = data.qpos
        if data.ncon:
            touching |= {
                (int(contact.geom1), int(contact.geom2)) for contact in data.contact if contact.dist < 0
            }
        feedback = BANDWIDTH**2 * (targets[step] - data.qpos) + 2 * BANDWIDTH * (speeds[step] - data.qvel)
        mujoco.mj_mulM(model, data, force, gains[step] + feedback)
        data.qfrc_applied[:] = force + data.qfrc_bias
        mujoco.mj_step2(model, data)
    contacts = sorted({(body_name(model, first), body_name(model, second)) for first, second in touching})
    planned = [model.joint(name).qposadr[0] for name in names]
    return Playback(times, reached[:, planned], float(np.abs(reached - targets).max()), contacts)
