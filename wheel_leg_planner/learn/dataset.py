"""The optimiser's data set."""

from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats32
from wheel_leg_planner.detector import KINDS
from wheel_leg_planner.learn.recipe import Recipe
from wheel_leg_planner.learn.scenes import draw_scene, measured
from wheel_leg_planner.optimizer import placed, solve
from wheel_leg_planner.policy import encode
from wheel_leg_planner.robot import Robot, scale
from wheel_leg_planner.sim.simulator import World
from wheel_leg_planner.sim.terrain import EDGE_X, Case, obstacle_profile, size_range

STREAM = 1  # of random numbers; the benchmark's is 0


class Lesson(NamedTuple):
    """A job: one run of the optimiser."""

    robot: Robot
    recipe: Recipe
    seed: int
    number: int


def examples(lesson: Lesson) -> tuple[Floats32, Floats32]:
    """Solve one clean obstacle; return (n, 2, 150) inputs and the (n, 73) outputs wanted for them."""
    robot, recipe, random = (
        lesson.robot,
        lesson.recipe,
        np.random.default_rng([lesson.seed, STREAM, lesson.number]),
    )
    kind = KINDS[lesson.number % len(KINDS)]
    size = random.uniform(*size_range(robot, recipe.obstacles, kind))
    width, rise = (size, 0.0) if kind == "trench" else (0.0, size if kind == "step_up" else -size)
    frames = solve(robot, width, rise)
    frames[:, 0] -= recipe.cloning.lead

    tidy = recipe.replace(untidy_share=0.0)  # the optimiser knows only level ground
    scenes = [draw_scene(robot, tidy, random, kind, size) for _ in range(recipe.cloning.variants)]
    if not scenes:
        edges = (EDGE_X * scale(robot),) * 2
        world = World(obstacle_profile(robot, kind, (size, size), edges))
        clean = measured(robot, Case(kind, (size, size), edges, 0.0, 0.0, world), False, random)
        assert clean is not None
        scenes = [clean]
    labels = [encode(robot, scene.obstacle, placed(robot, frames, width, scene.obstacle)) for scene in scenes]
    return np.array([scene.heights for scene in scenes]), np.array(labels, np.float32)
