"""Training terrains, each with what the robot makes of it at the start of the crossing."""

from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats32
from wheel_leg_planner.detector import KINDS, RUN_UP, Kind, Obstacle, detect
from wheel_leg_planner.ground import Ground, Profile, ground_around
from wheel_leg_planner.learn.recipe import Recipe
from wheel_leg_planner.planner import crossing_ends, cruise_speed
from wheel_leg_planner.policy import observe
from wheel_leg_planner.robot import START_ANGLES, Robot, reach, scale
from wheel_leg_planner.settings import PlannerSettings
from wheel_leg_planner.sim.lidar import glimpse
from wheel_leg_planner.sim.terrain import Case, SetName, random_case, size_range
from wheel_leg_planner.trajectory import Ends

FROM_REST = 0.1  # the share of crossings that start at rest, as after a reset of the legs
MAX_GRADE = 0.08
MAX_SPACING = 0.1  # m between a terrain's samples, on the reference robot
MAX_LATE = 0.15  # m, likewise
MAX_DRAWS = 200
STREAM = 2  # of random numbers; the benchmark's is 0


class Scene(NamedTuple):
    """A case as measured."""

    case: Case
    ground: Ground
    obstacle: Obstacle
    ends: Ends
    heights: Floats32  # (2, 150), the network's input


def update_scenes(robot: Robot, recipe: Recipe, seed: int, update: tuple[int, int]) -> list[Scene]:
    """Draw the scenes for an update, which is a stage's index and a step in it."""
    index, step = update
    stage = recipe.stages[index]
    random = np.random.default_rng([seed, STREAM, index, step // stage.repeats])
    return [draw_scene(robot, recipe, random) for _ in range(stage.terrains)]


def draw_scene(
    robot: Robot,
    recipe: Recipe,
    random: np.random.Generator,
    kind: Kind | None = None,
    size: float | None = None,
) -> Scene:
    """Draw a scene whose obstacle the detector finds; by default of any kind and size [m]."""
    kind = kind or KINDS[random.integers(len(KINDS))]
    low, high = size_range(robot, recipe.obstacles, kind)
    for _ in range(MAX_DRAWS):
        least = high - (high - low) / 4 if random.random() < recipe.large_share else low
        name: SetName = "lidar" if random.random() < recipe.lidar_share else recipe.obstacles
        case = random_case(robot, name, kind, random, size or random.uniform(least, high))
        late = 0.0
        if random.random() < recipe.untidy_share:
            case, late = _untidy(robot, case, random), random.uniform(0, MAX_LATE * scale(robot))
        scene = measured(robot, case, name == "lidar", random, late)
        if scene is not None:
            return scene
    raise RuntimeError(f"the detector found no {kind} in {MAX_DRAWS} terrains")


def _untidy(robot: Robot, case: Case, random: np.random.Generator) -> Case:
    """Return the case on a slope, with its edges leaning as they do in a coarsely sampled file."""
    terrain, spacing = case.world.terrain, random.uniform(0.01, MAX_SPACING) * scale(robot)
    x = np.arange(terrain.x[0], terrain.x[-1], spacing)
    heights = np.array([np.interp(x, terrain.x, side) for side in terrain.height])
    sloped = Profile(x, heights + random.uniform(-MAX_GRADE, MAX_GRADE) * x)
    return case._replace(world=case.world._replace(terrain=sloped))


def measured(
    robot: Robot, case: Case, by_lidar: bool, random: np.random.Generator, late: float = 0.0
) -> Scene | None:
    """Return the scene of a case, or None if the detector does not see its obstacle and landing.

    The robot is `late` [m] past the start of the crossing.
    """
    x, terrain = min(case.edges) - RUN_UP * scale(robot) + case.pose_error + late, case.world.terrain
    ground = ground_around(
        robot, glimpse(robot, terrain, x, case.pose_error, random) if by_lidar else terrain, x
    )
    obstacle = detect(robot, ground, x)
    if obstacle is None or obstacle.kind != case.kind or obstacle.target_x < case.far_x + reach(robot):
        return None
    cruise = cruise_speed(robot, PlannerSettings())
    ends = crossing_ends(
        robot, obstacle, x, 0.0 if random.random() < FROM_REST else cruise, START_ANGLES, cruise
    )
    return Scene(case, ground, obstacle, ends, observe(robot, ground, obstacle))
