"""When a FollowPath goal ends, without nav2_msgs. The codes are those of Nav2's FollowPath.action."""

import math

import numpy as np
import pytest
import shapely

from priorplan_core.errors import InputError
from usv_dwa import Land, Motion, Raster
from usv_dwa.nav2_goal import GoalSettings, GoalWatch, speed_limit
from usv_dwa.pilot import Order

LINE = [(0, 0), (150, 0)]


def judge(trip, each_second=lambda: None, **settings):
    watch = GoalWatch(trip.pilot, GoalSettings(**settings), trip.time)
    while trip.time < 200:
        each_second()
        order = trip.pilot.order
        trip.sail(0.99)
        if verdict := watch.verdict(order, trip.time):
            return verdict
    return None


def test_a_goal_succeeds_though_its_path_is_replaced_every_second(voyage):
    trip = voyage(LINE)

    def replan():
        trip.pilot.follow(Order.through(np.linspace(trip.boat.motion[:2], LINE[1], 50), "path"))

    assert judge(trip, replan)[:2] == (True, 0)
    assert math.dist(trip.boat.motion[:2], LINE[1]) < 8.45


def test_a_goal_that_another_order_replaces_is_aborted_without_a_code(voyage):
    pilot = voyage(LINE).pilot
    order, watch = pilot.order, GoalWatch(pilot, GoalSettings(), 0.0)
    pilot.follow(Order.through([(5, 5)], "goal"))
    assert watch.verdict(order, 0.1)[:2] == (False, 0)


def test_a_goal_that_is_shut_in_has_no_valid_control(voyage):
    verdict = judge(voyage(LINE, Land(shapely.Point(0, 0).buffer(60).exterior.buffer(3))))
    assert verdict.code == 106
    assert "no way through" in verdict.message


def test_no_safe_command_is_borne_for_the_failure_tolerance(voyage):
    trip = voyage(LINE)
    trip.pilot.planner.set_chart(Raster(np.ones((9, 9), bool), 5.0, (-20.0, -20.0, 0.0), False), "costmap")
    assert judge(trip, failure_tolerance=4.5).code == 106
    assert trip.time == pytest.approx(5, abs=0.1)


def test_a_boat_that_does_not_answer_fails_to_make_progress(voyage):
    trip = voyage(LINE)

    def hold():
        trip.boat.truth.motion = Motion(0.0, 0.0, 0.0)

    assert judge(trip, hold, movement_time_allowance=6.0).code == 105
    assert trip.time < 9


@pytest.mark.parametrize(("unknown_frame", "code"), [(False, 107), (True, 102)])
def test_a_fault_fails_the_goal_only_if_it_lasts(voyage, unknown_frame, code):
    watch = GoalWatch(voyage(LINE).pilot, GoalSettings(), 0.0)
    for time, fault in [(0.0, "stale"), (0.2, "stale"), (0.25, ""), (0.4, "stale"), (0.6, "stale")]:
        assert watch.fault_verdict(fault, unknown_frame, time) is None
    assert watch.fault_verdict("odom is stale", unknown_frame, 0.8) == (False, code, "odom is stale")


def test_speed_limits_and_controller_names():
    limits = [
        speed_limit(value, percentage, 4.0) for value, percentage in [(25, True), (3, False), (0, True)]
    ]
    assert limits == [1.0, 3.0, math.inf]
    with pytest.raises(InputError, match="0 or more"):
        speed_limit(math.nan, False, 4.0)
    GoalSettings().check_controller("")
    with pytest.raises(InputError, match="unknown controller 'MPPI'"):
        GoalSettings().check_controller("MPPI")
