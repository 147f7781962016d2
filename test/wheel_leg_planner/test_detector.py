import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorplan_core.errors import InputError
from wheel_leg_planner import Profile, State, load_robot
from wheel_leg_planner.detector import KINDS, detect
from wheel_leg_planner.ground import ground_around
from wheel_leg_planner.navigator import next_order
from wheel_leg_planner.robot import START_ANGLES
from wheel_leg_planner.sim.terrain import random_case


def look(robot, profile, x=0.8):
    return detect(robot, ground_around(robot, profile, x), x)


@settings(max_examples=150)
@given(st.sampled_from(KINDS), st.integers(0, 2**32 - 1))
def test_it_finds_the_obstacle_that_was_drawn(kind, seed):
    robot = load_robot()
    case = random_case(robot, "full", kind, np.random.default_rng(seed))
    found = look(robot, case.world.terrain, min(case.edges) - 1.2)
    assert found.kind == kind
    assert found.near == pytest.approx(case.edges, abs=0.02)
    assert found.size == pytest.approx(max(case.sizes), abs=0.025 + case.roughness / 2)
    assert (found.start_x, found.target_x) == pytest.approx(
        (min(case.edges) - 1.2, case.far_x + 1.2), abs=0.02
    )


@pytest.mark.parametrize("spacing", [0.002, 0.01, 0.05, 0.1])
@pytest.mark.parametrize("kind", KINDS)
def test_noise_dropouts_spacing_and_origin_do_not_matter(robot, course, kind, spacing):
    x, height, _ = course((kind, 2.0, 0.3), spacing=spacing)
    random = np.random.default_rng(1)
    height = height + 412 + random.normal(0, 0.01, height.shape)
    height[:, 3::17] = np.nan
    found = look(robot, Profile(x + 6e6, height), 6e6 + 0.8)
    assert found.kind == kind
    assert found.x - 6e6 == pytest.approx(2.0, abs=spacing / 2 + 0.02)
    assert found.size == pytest.approx(0.3, abs=0.03)


def with_hole(profile, first, last):
    return profile._replace(height=np.where((profile.x > first) & (profile.x < last), np.nan, profile.height))


def test_only_small_holes_and_shadows_are_filled(robot, course):
    flat, drop = course(end=8), course(("step_down", 2.0, 0.3), end=8)
    assert look(robot, with_hole(flat, 2.0, 2.1)) is None
    assert look(robot, with_hole(flat, 2.0, 2.3)).description == "the 0.30 m trench at x = 2.00 m"
    assert look(robot, with_hole(drop, 2.0, 2.26)).description == "the 0.30 m step down at x = 2.00 m"
    assert look(robot, with_hole(drop, 2.0, 2.7)).kind == "trench"  # longer than the drop's shadow


def test_a_robot_that_sees_nothing_is_told_to_stop(planner, course):
    blind = with_hole(course(end=8), -9, 9)
    order = next_order(planner, blind, State(), START_ANGLES, goal_x=6.0)
    assert "unseen" in order.plan.reason
    assert not order.trajectory.speed.any()
    assert planner.plan(course(end=8), State(x=50.0)) is None


def test_a_profile_of_the_wrong_shape_is_refused(planner):
    with pytest.raises(InputError, match=r"got \(9,\) and \(9, 2\)"):
        planner.plan(Profile(np.arange(9), np.zeros((9, 2))))
