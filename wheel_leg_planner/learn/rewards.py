"""What a tried plan is worth: in MuJoCo, or by the check alone. Workers import this, and no torch."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.workers import kept
from wheel_leg_planner.check import fault, measure
from wheel_leg_planner.learn.recipe import Recipe, Reward
from wheel_leg_planner.learn.scenes import Scene
from wheel_leg_planner.policy import decode
from wheel_leg_planner.robot import GRAVITY, Robot, scale, total_mass
from wheel_leg_planner.sim.rollout import ANGLES, LEG_RATES, ROLL, SPIN, TIME, YAW, Outcome, accelerations
from wheel_leg_planner.sim.simulator import Simulator
from wheel_leg_planner.trajectory import Trajectory, interpolate

UNHURRIED = 3.2  # s that a rehearsal may take at little cost, on the reference robot


class Trials(NamedTuple):
    """A job: the plans to try on some scenes."""

    robot: Robot
    recipe: Recipe
    scenes: list[Scene]
    episodes: Floats  # (scenes, n, 73) actions to run in MuJoCo
    rehearsals: Floats  # (scenes, m, 73) actions to score by the check


def run_trials(trials: Trials) -> tuple[Floats, Floats]:
    """Return the episodes' (scenes, n, 2) and the rehearsals' (scenes, m, 2) reward and success."""
    robot = trials.robot
    episodes, rehearsals = (
        np.empty((*actions.shape[:2], 2)) for actions in (trials.episodes, trials.rehearsals)
    )
    for k, scene in enumerate(trials.scenes):
        for j, action in enumerate(trials.episodes[k]):
            episodes[k, j] = episode(robot, trials.recipe, scene, _trajectory(robot, scene, action))
        for j, action in enumerate(trials.rehearsals[k]):
            rehearsals[k, j] = rehearsal(robot, scene, _trajectory(robot, scene, action))
    return episodes, rehearsals


def episode(robot: Robot, recipe: Recipe, scene: Scene, trajectory: Trajectory) -> tuple[float, bool]:
    """Run a crossing in MuJoCo, checked or not; return its reward and whether it reached the target."""
    simulator = _simulator(robot)
    simulator.reset(scene.case.world, scene.ends.start_x, scene.ends.start_speed)
    arrived = simulator.follow(trajectory, scene.ends.target_x, patience=recipe.patience) == Outcome.ARRIVED
    return reward(recipe.reward, simulator.log, arrived), arrived


def reward(weights: Reward, log: Floats, arrived: bool) -> float:
    """Return the paper's reward for an episode's log."""
    asymmetry = log[:, ANGLES : ANGLES + 3] - log[:, ANGLES + 3 : ANGLES + 6]
    squares = (
        weights.acceleration * np.sum(accelerations(log) ** 2) / GRAVITY**2
        + weights.roll_and_yaw * np.sum(log[:, [ROLL, YAW]] ** 2)
        + weights.angular_rate * np.sum(log[:, SPIN : SPIN + 3] ** 2)
        + weights.leg_rate * np.sum(log[:, LEG_RATES : LEG_RATES + 6] ** 2) / 6
        + weights.asymmetry * np.sum(asymmetry**2) / 3
    )
    return float(
        (weights.success if arrived else weights.failure) - squares / len(log) - weights.time * log[-1, TIME]
    )


def rehearsal(robot: Robot, scene: Scene, trajectory: Trajectory) -> tuple[float, bool]:
    """Return a score that grows with the check's margins, and whether the check passed.

    The plan is shifted by the scene's pose error and the mass by its shift, so that margins cover both.
    """
    size, world = scale(robot), scene.case.world
    late = scene.case.pose_error + world.delay * scene.ends.target_speed
    loaded = robot._replace(
        body_com_x=robot.body_com_x + world.com_shift * total_mass(robot) / robot.body_mass
    )
    margins = measure(loaded, scene.ground, trajectory._replace(first_x=trajectory.first_x + late))
    passed = not fault(robot, margins)
    shortfalls = (  # each is about 1 where the check would fail
        1 - (margins.clearance / size - 0.01) / 0.05,
        1 - (margins.wheel_gap / size - 0.01) / 0.06,
        1 - margins.joint_room / 0.2,
        margins.kerb / robot.wheel_radius * 1.3,
        margins.fall / size / 0.15,
        margins.roll / 0.4,
        (margins.pitch - 0.5) / 0.25,
        margins.duration / math.sqrt(size) - UNHURRIED,
    )
    cost = sum(max(shortfall, 0.0) ** 2 for shortfall in shortfalls) + (not passed)
    return -math.log1p(cost + 0.003 * margins.roughness + 0.05 * margins.duration), passed


def _trajectory(robot: Robot, scene: Scene, action: Floats) -> Trajectory:
    return interpolate(robot, decode(robot, scene.obstacle, action), scene.ends)


@kept
def _simulator(robot: Robot) -> Simulator:
    return Simulator(robot)
