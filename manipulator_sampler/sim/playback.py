"""Running a whole trajectory in MuJoCo, as a second opinion on its contacts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.sim.simulator import TIME_STEP, Simulator
from manipulator_sampler.timing import Trajectory
from priorplan_core.arrays import Floats

SETTLING_TIME = 0.1  # s for which the last point is held


class Playback(NamedTuple):
    """What the simulated arm did."""

    times: Floats  # (n,) s
    positions: Floats  # (n, dof) rad or m, of the trajectory's joints
    max_error: float  # rad or m, of any joint at any time
    contacts: list[tuple[str, str]]  # the bodies that touched and may not


def play(robot: Robot, scene: Scene, request: Request, trajectory: Trajectory) -> Playback:
    """Put the arm at a trajectory's first point, and follow it to its end."""
    first = dict(zip(trajectory.joint_names, trajectory.positions[0].tolist(), strict=True))
    simulator = Simulator(
        robot, scene, replace(request, start={**request.start, **first}), trajectory.joint_names
    )
    simulator.follow(trajectory)
    positions = simulator.advance(trajectory.times[-1] + SETTLING_TIME)
    return Playback(
        TIME_STEP * np.arange(len(positions), dtype=float), positions, simulator.max_error, simulator.contacts
    )
