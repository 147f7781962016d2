import numpy as np
import pytest
import shapely

from usv_dwa import Motion, Planner, Route, simulate
from usv_dwa.evaluate import least_cross_track
from usv_dwa.settings import RunSettings
from usv_dwa.sim.cases import random_case
from usv_dwa.sim.world import Land, Scenario

LINE = [(0, 0), (1000, 0)]
SURVEY = [(0, 0), (300, 0), (300, 20), (0, 20), (0, 40), (300, 40), (150, -100), (150, 140), (150, 0), (0, 0)]


def wall(*points):
    return shapely.LineString(points).buffer(5, cap_style="flat")


def ring(x, radius):
    return shapely.Point(x, 0).buffer(radius).exterior.buffer(5)


@pytest.mark.parametrize(
    "obstacle",
    [
        wall((300, 80), (520, 80), (520, -80), (300, -80)),
        wall((200, 150), (700, 150), (700, -150), (200, -150)),
        wall((500, 600), (500, -700)),
        wall((500, 12.5), (500, 2000)) | wall((500, -12.5), (500, -2000)),
    ],
    ids=["U", "U deeper than the sensor sees", "wide wall", "gap"],
)
def test_it_finds_the_way_round(sail, patrol, footprints, obstacle):
    run = sail(LINE, obstacle, current=(0.0, 0.3))
    assert run.success
    assert (
        shapely.distance(footprints(run.track, patrol), obstacle).min() > 0.1 * patrol.length
    )  # half the margin


def test_it_commits_to_one_side_of_a_wall_dead_ahead(sail):
    y = sail(LINE, wall((500, 300), (500, -300))).track[:, 2]
    assert min(y.max(), -y.min()) < 30


@pytest.mark.parametrize("obstacle", [ring(1000, 100), ring(0, 150)], ids=["goal", "boat"])
def test_when_shut_in_it_says_so(sail, obstacle):
    run = sail(LINE, obstacle)
    assert run.reason.startswith("no way through")
    assert not run.success
    assert run.time < 300


def test_a_start_or_goal_on_land_is_named_with_its_depth(sail):
    assert "the goal (1000.00, 0.00) is 30.00 m inside" in sail(LINE, shapely.box(970, -50, 1100, 50)).reason
    assert "its centre (0.00, 0.00) is 2.00 m from" in sail(LINE, shapely.box(2, -50, 9, 50)).reason


def test_a_waypoint_on_land_is_passed_by(sail):
    assert sail([(0, 0), (500, 0), (500, 500)], shapely.Point(500, 0).buffer(60)).success


@pytest.mark.parametrize("route", [SURVEY, [(0, 0), (300, 0), (0, 0), (300, 0)]], ids=["survey", "shuttle"])
def test_waypoints_are_passed_in_order_and_it_stops_on_the_last(sail, patrol, route):
    run, row = sail(route, current=(0.0, 0.4)), 0
    for waypoint in route:
        row += np.flatnonzero(np.hypot(*(run.track[row:, 1:3] - waypoint).T) < 5 * patrol.length)[0]
    assert run.success
    assert run.distance == pytest.approx(shapely.LineString(route).length, rel=0.15)
    assert np.hypot(*(run.track[-1, 1:3] - route[-1])) < patrol.length
    assert abs(run.track[-1, 4]) < 0.2


def test_each_leg_is_sailed_at_its_speed(sail):
    track = sail([(0, 0), (400, 0), (600, 0), (1000, 0)], speeds=[8, 2, 5]).track
    assert np.interp([200, 405, 590, 800], track[:, 1], track[:, 4]) == pytest.approx([8, 2, 2, 5], abs=0.15)


def test_a_route_sent_again_or_extended_is_taken_up_where_the_boat_is(sail):
    track, planner = sail(SURVEY).track, Planner()
    crossing = np.flatnonzero(
        (np.abs(track[:, 3] - np.pi / 2) < 0.5) & (np.abs(track[:, 1] - 150) < 20) & (track[:, 2] > 20)
    )[0]
    for _, x, y, yaw, speed, yaw_rate in track[:crossing]:
        planner.set_route(Route.through(SURVEY))
        planner.plan(Motion(x, y, yaw, speed, 0.0, yaw_rate))
    assert planner.helm.progress.leg == 6
    planner.set_route(Route.through([*SURVEY, (-50, -50)]))
    assert planner.plan(Motion(x, y, yaw, speed, 0.0, yaw_rate)).status == "under_way"
    assert planner.helm.progress.leg == 6


def test_cross_track_error_is_shapelys_averaged_over_distance():
    case = random_case(3, 0)
    run = simulate(case)
    errors = shapely.distance(shapely.points(run.track[1:, 1:3]), shapely.LineString(case.route.points))
    steps = np.hypot(*np.diff(run.track[:, 1:3], axis=0).T)
    assert run.mean_cross_track == pytest.approx(np.average(errors, weights=steps))


def test_the_floor_round_a_circle_is_close_to_the_value_by_hand(patrol):
    radius = 50 + 2.71 / 2 + 0.2 * 8.45
    case = Scenario(Route.through(LINE), Land(circles=np.array([[500, 0, 50.0]])))
    expected = 2 * radius**2 / (1000 + (np.pi - 2) * radius)
    assert least_cross_track(case, patrol, RunSettings()) == pytest.approx(expected, rel=0.06)
