import re

import numpy as np
import pytest

from wheel_leg_planner import Planner, PlannerSettings, Profile, cross, load_robot
from wheel_leg_planner.evaluate import Experiment, evaluate, run_episodes
from wheel_leg_planner.policy import Policy
from wheel_leg_planner.robot import START_ANGLES
from wheel_leg_planner.sim.rollout import ANGLES, LEG_RATES, PITCH, ROLL, VELOCITY, WHEEL_RATES, Outcome, X, Z
from wheel_leg_planner.sim.simulator import Simulator, World
from wheel_leg_planner.trajectory import steady

STANDING = 0.337  # m, the height of the body's centre


def named(name, robot=None):
    return Planner(robot, PlannerSettings(planner=name))


@pytest.mark.parametrize(
    ("kind", "size", "rise"), [("step_up", 0.3, 0.3), ("step_down", 0.3, -0.3), ("trench", 0.4, 0)]
)
@pytest.mark.parametrize("name", ["optimizer", "cloned", "learned"])
def test_each_planner_crosses(course, name, kind, size, rise):
    crossing = cross(course((kind, 2.0, size), end=6), named(name))
    assert crossing.success, crossing.reason
    assert [plan.planner for plan in crossing.plans] == [name]
    assert crossing.log[-1, [X, Z]] == pytest.approx([4.8, STANDING + rise], abs=0.04)


def test_locked_legs_fail_the_step(course):
    crossing = cross(course(("step_up", 2.0, 0.3)), named("locked"))
    assert crossing.reason == "the robot made no progress"
    assert crossing.log[:, X].max() < 2.0 - 0.8


def test_a_tight_noisy_course_of_the_largest_obstacles(planner, course):
    obstacles = [("step_up", 1.3, 0.4), ("trench", 3.8, 0.7), ("step_down", 7.0, 0.4)]
    x, height, _ = course(*obstacles, spacing=0.02)
    random = np.random.default_rng(2)
    height = np.where(
        random.random(height.shape) < 0.05, np.nan, height + random.normal(230, 0.005, height.shape)
    )
    crossing = cross(Profile(x, height), planner, friction=0.4)
    assert crossing.success, crossing.reason
    assert [plan.obstacle.kind for plan in crossing.plans] == [kind for kind, _, _ in obstacles]
    for plan in crossing.plans:
        assert plan.trajectory.angles[:, 0] == pytest.approx(START_ANGLES, abs=0.01)
    assert np.abs(crossing.log[:, LEG_RATES : LEG_RATES + 6]).max() <= planner.robot.max_leg_rate


def test_a_course_longer_than_the_ground_that_is_laid(planner, course):
    crossing = cross(course(("step_up", 20.0, 0.3), spacing=0.05), planner)
    assert crossing.success
    assert crossing.log[-1, Z] == pytest.approx(0.3 + STANDING, abs=0.05)


@pytest.mark.parametrize(
    ("obstacles", "unseen_after", "message"),
    [
        ([("step_up", 2.0, 0.9)], 99, "0.90 m step up at x = 2.00 m is beyond the robot"),
        ([("trench", 2.0, 1.5)], 99, "1.50 m trench at x = 2.00 m is beyond the robot"),
        ([("step_up", 2.0, 0.5)], 99, "learned: it is larger.*optimizer: "),
        ([("step_down", 2.0, 0.2)], 2.0, "landing is unseen"),
        ([("step_up", 2.0, 0.2)], 2.6, "landing is unseen"),
        ([("step_up", 2.0, 0.2), ("step_up", 2.5, 0.2)], 99, "no room to land"),
    ],
)
def test_a_refused_robot_stops_upright_short_of_the_edge(planner, course, obstacles, unseen_after, message):
    x, height, _ = course(*obstacles, end=7)
    crossing = cross(Profile(x, np.where(x > unseen_after, np.nan, height)), planner, friction=0.4)
    assert not crossing.success
    assert re.search(message, crossing.reason)
    assert crossing.log[:, X].max() + 0.837 < 2.0
    assert np.abs(crossing.log[-1, [ROLL, PITCH, VELOCITY]]).max() < 0.02


def test_the_optimiser_takes_over_from_a_wrong_network(monkeypatch, course):
    propose = Policy.propose

    def too_late(self, ground, obstacle):
        keyframes = propose(self, ground, obstacle)
        keyframes.frames[:, :, 0] += 0.5
        return keyframes

    monkeypatch.setattr(Policy, "propose", too_late)
    step = course(("step_up", 2.0, 0.3))
    crossing = cross(step)
    assert crossing.success
    assert (crossing.plans[0].planner, crossing.plans[0].reason[:9]) == ("optimizer", "learned: ")
    assert not Planner(settings=PlannerSettings(fallback=False)).plan(step).success


def test_mirrored_ground_gives_mirrored_legs(planner, course):
    x, height, _ = course(("step_up", 2.0, 0.3))
    height[1] = 0.9 * np.roll(height[1], 10) * (x > 0)
    one, other = (planner.plan(Profile(x, sides)).keyframes.frames for sides in (height, height[::-1].copy()))
    assert one == pytest.approx(other[::-1], abs=1e-5)


def test_a_robot_of_other_dimensions_crosses_with_the_optimiser(small_robot, course):
    terrain = course(("step_up", 1.5, 0.2), ("trench", 4.0, 0.25), ("step_down", 6.5, 0.2))
    crossing = cross(terrain, named("optimizer", load_robot(small_robot)))
    assert crossing.success, crossing.reason
    assert len(crossing.plans) == 3


def test_motors_cannot_pass_their_speed_limits(robot, course):
    simulator = Simulator(robot)
    simulator.reset(World(course(end=30, spacing=1.0)))
    simulator.command.legs[[0, 3]] = -2.4  # a jump that the controller itself never asks for
    simulator.follow(steady(simulator.command.legs.copy(), 9.0), duration=2.0)
    assert 0.85 < np.abs(simulator.log[:, LEG_RATES]).max() / robot.max_leg_rate <= 1.0
    assert simulator.log[-1, WHEEL_RATES : WHEEL_RATES + 6] == pytest.approx(16, abs=0.1)
    assert simulator.log[-1, ANGLES] == pytest.approx(-2.4, abs=0.05)


@pytest.mark.parametrize(
    ("degrees", "outcome"),
    [
        ((-110, -110, 110), Outcome.GROUND_CONTACT),
        ((40, -45, 45), Outcome.WHEEL_CONTACT),
        ((-160, -45, 45), Outcome.JOINT_RANGE),
    ],
)
def test_the_failure_rules_end_an_episode(robot, course, degrees, outcome):
    simulator = Simulator(robot)
    simulator.reset(World(course(end=5, spacing=1.0)))
    assert simulator.follow(steady(np.radians(degrees * 2), 0.0), duration=2.0) == outcome


def test_friction_and_the_centre_of_mass_reach_the_physics(robot, course):
    simulator = Simulator(robot)
    simulator.reset(World(course(end=5, spacing=1.0), friction=0.1, com_shift=0.05))
    simulator.follow(steady(START_ANGLES, 2.0), duration=0.5)
    assert simulator.log[-1, VELOCITY] == pytest.approx(0.1 * 9.81 * 0.5, rel=0.15)
    legs = 2 * (2 + 1.5 / 2) * 0.212 / 51  # the middle pair is forward, and the others balance
    assert simulator.data.subtree_com[1, 0] - simulator.data.xpos[1, 0] == pytest.approx(
        0.05 + legs, abs=0.003
    )


@pytest.mark.parametrize(("name", "count"), [("full", 20), ("lidar", 8)])
def test_the_shipped_network_crosses_on_its_own(robot, name, count):
    summary = evaluate(Experiment(robot, PlannerSettings(fallback=False), None, name, 11), count, workers=1)
    assert summary["success_rate"] == {"step_up": 1, "step_down": 1, "trench": 1}
    assert max(summary["mean_time_s"].values()) < 4


def test_the_same_seed_gives_the_same_episodes_in_any_order(robot):
    experiment = Experiment(robot, PlannerSettings(), None, "lidar", 12)
    few, more = (
        [e._replace(planning_time=0) for e in run_episodes(experiment, n, workers=1)] for n in (1, 2)
    )
    assert few == more[::2]


def test_a_trench_whose_leaning_walls_widen_its_rim_is_refused(planner, course):
    crossing = cross(course(("trench", 2.5, 0.7), end=6.5, spacing=0.1), planner)
    assert "0.80 m wide at its rim" in crossing.reason
    assert crossing.log[:, X].max() + 0.837 < 2.4
    assert cross(course(("trench", 2.5, 0.6), end=6.5, spacing=0.1), planner).success


def test_one_empty_row_of_a_coarse_file_is_no_pit(planner, course):
    terrain = course(end=5, spacing=0.1)
    terrain.height[:, 30] = np.nan
    crossing = cross(terrain, planner)
    assert crossing.success
    assert np.abs(crossing.log[:, PITCH]).max() < 0.01


def test_what_lies_past_the_goal_is_not_planned_for(planner, course):
    terrain = course(("step_up", 2.0, 0.2), end=6, spacing=0.05)
    terrain.height[:, -2:] = np.nan
    for plans in (planner.plan_course(terrain), cross(terrain, planner).plans):
        assert [plan.planner for plan in plans] == ["learned"]


def test_a_crossing_leaves_a_run_up_for_the_next(planner, course):
    crossing = cross(course(("step_up", 2.0, 0.3), ("step_up", 4.1, 0.3)), planner)
    assert crossing.success, crossing.reason
    assert crossing.log[-1, Z] == pytest.approx(0.6 + STANDING, abs=0.04)
