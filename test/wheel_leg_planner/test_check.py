import numpy as np
import pytest

from wheel_leg_planner.check import fault, measure
from wheel_leg_planner.detector import KINDS
from wheel_leg_planner.ground import ground_around
from wheel_leg_planner.learn.recipe import Recipe
from wheel_leg_planner.learn.rewards import episode
from wheel_leg_planner.learn.scenes import draw_scene
from wheel_leg_planner.policy import MODELS, Policy
from wheel_leg_planner.trajectory import Trajectory, interpolate


def held(degrees=(-45, -45, 45)):
    angles = np.radians(np.tile(degrees, 2))
    return Trajectory(0.8, 0.02, np.repeat(angles[:, None], 121, axis=1), np.full(121, 0.8))


def test_margins_on_flat_ground_are_those_worked_by_hand(robot, course):
    margins = measure(robot, ground_around(robot, course(end=8), 0.8), held())
    assert margins.wheel_gap == pytest.approx(0.5 - 0.25, abs=1e-6)
    assert margins.clearance == pytest.approx(
        0.125 + 0.4 * 0.212 - 0.02, abs=0.015
    )  # the leg, above its wheel
    assert margins.joint_room == pytest.approx(np.radians(95), abs=1e-3)
    assert margins.duration == pytest.approx(2.4 / 0.8)
    assert max(margins.kerb, margins.fall) < 0.005
    assert fault(robot, margins) == ""


@pytest.mark.parametrize(
    ("obstacle", "degrees", "message"),
    [
        (("step_up", 2.0, 0.3), (-45, -45, 45), "run into an edge 0.3"),
        (("step_down", 2.0, 0.6), (-45, -45, 45), "lose its support"),
        (("step_up", 2.0, 0.0), (-45, -45, 45 + 110), "pass its range by 5 deg"),
        (("step_up", 2.0, 0.0), (20, -45, 45), "wheels would touch"),
        (("step_up", 2.0, 0.0), (-105, -105, 105), "touch the ground"),
        (("step_up", 2.0, 0.0), (-45, np.nan, 45), "not finite"),
    ],
)
def test_each_rule_refuses(robot, course, obstacle, degrees, message):
    assert message in fault(robot, measure(robot, ground_around(robot, course(obstacle), 0.8), held(degrees)))


def test_a_jump_in_angle_is_refused(robot, course):
    trajectory = held()
    trajectory.angles[0, 60:] -= 0.2
    assert "458 deg/s" in fault(robot, measure(robot, ground_around(robot, course(end=8), 0.8), trajectory))


def test_the_check_predicts_mujoco_on_spoilt_plans(robot):
    policy = Policy(robot, MODELS / "learned.onnx")
    random, recipe = np.random.default_rng(4), Recipe(lidar_share=0)
    arrivals = {True: [], False: []}
    for kind in KINDS * 40:
        scene = draw_scene(robot, recipe, random, kind)
        keyframes = policy.propose(scene.ground, scene.obstacle)
        keyframes.frames[:] += random.normal(0, [0.06, 0.35, 0.35, 0.35], (9, 4))
        trajectory = interpolate(robot, keyframes, scene.ends)
        passed = not fault(robot, measure(robot, scene.ground, trajectory))
        arrivals[passed].append(episode(robot, recipe, scene, trajectory)[1])
    assert min(map(len, arrivals.values())) >= 20
    assert np.mean(arrivals[True]) >= 0.85  # about 0.95 on a large sample; this one has some fifty
    assert np.mean(arrivals[False]) <= 0.7
