"""Scans, charts, the speed limit and changes of route, closed-loop without ROS."""

import math

import numpy as np
import pytest
import shapely

from priorplan_core.errors import InputError
from usv_dwa import Land, Motion, Planner, PlannerSettings, Raster, Route, Scan, Vessel, load_vessel
from usv_dwa.pilot import Order
from usv_dwa.policy import HIGHEST, LOWEST

AT_REST = Motion(0.0, 0.0, 0.0)
LINE = [(0, 0), (300, 0)]
BEARINGS = np.linspace(-math.pi / 3, math.pi / 3, 121)


def scan_of(ranges, time=0.0, range_min=6.0, range_max=200.0):
    ranges = np.array(np.broadcast_to(ranges, 121), dtype=float)
    return Scan(0.0, 0.0, BEARINGS[0], BEARINGS[1] - BEARINGS[0], ranges, range_min, range_max, time)


def sector(value, first, last, others=np.inf):
    return np.where((np.arange(121) >= first) & (np.arange(121) <= last), value, others)


def remembered(planner):
    memory = planner.helm.memory
    return np.column_stack([memory.x[: memory.count], memory.y[: memory.count]])


def grid(shape, resolution=1.0, origin=(-50.0, -150.0), cells=(300, 400)):
    y, x = (np.indices(cells) + 0.5) * resolution
    return Raster(shapely.contains_xy(shape, x + origin[0], y + origin[1]), resolution, (*origin, 0.0), False)


def test_ranges_are_read_by_rep_117():
    ranges = np.full(121, np.inf)
    ranges[[20, 40, 60, 80, 100]] = np.nan, -np.inf, 50.0, 0.0, 200.0
    points = Planner().see(scan_of(ranges), AT_REST)
    assert np.flatnonzero(np.isfinite(points[:, 0])).tolist() == [40, 60]
    assert points[[40, 60]] == pytest.approx(np.array([[5.638, -2.052], [50, 0]]), abs=1e-3)


@pytest.mark.parametrize(
    ("scan", "message"),
    [
        (scan_of(np.nan), "only 0 of its"),
        (scan_of(sector(np.nan, 55, 65)), "no reading from -0.10 to 0.10 rad"),
        (scan_of(sector(-np.inf, 50, 70), range_min=0.1), "no reading from"),  # inside the hull
        (scan_of(np.inf)._replace(first=1.0), "covers less than"),
    ],
)
def test_unknown_water_ahead_is_never_taken_for_free(scan, message):
    with pytest.raises(InputError, match=message):
        Planner().see(scan, AT_REST)


def test_a_short_sensor_lowers_the_speed_to_what_it_can_stop_from():
    planner = Planner()
    planner.set_route(Route.through(LINE))
    command = planner.plan(Motion(0.0, 0.0, 0.0, 9.0), planner.see(scan_of(np.inf, range_max=15.0), AT_REST))
    assert 0 < command.speed < math.sqrt(2 * 3.1 * (15 - 8.45 / 2))  # it brakes at 3.1 m/s^2


@pytest.mark.parametrize(
    ("later", "erased"),
    [(np.inf, True), (90.0, True), (sector(np.nan, 59, 61), False), (sector(20.0, 55, 65), False)],
    ids=["no return", "a return beyond", "unknown", "hidden"],
)
def test_a_point_is_erased_only_by_a_second_of_rays_through_it(later, erased):
    planner = Planner()
    planner.see(scan_of(sector(40.0, 60, 60)), AT_REST)
    there = []
    for tick in range(1, 13):
        planner.see(scan_of(later, 0.1 * tick), AT_REST)
        there.append(bool(np.any(np.hypot(*(remembered(planner) - (40, 0)).T) < 0.1)))
    assert all(there[:9])
    assert there[-1] != erased


def test_the_boat_sails_straight_through_where_an_obstacle_was(voyage):
    trip = voyage(LINE)
    trip.pilot.planner.see(scan_of(sector(70.0, 40, 80)), AT_REST)
    assert np.abs(trip.sail()[:, 1]).max() < 3
    assert trip.pilot.status == "arrived"


def test_it_rounds_charted_land_that_no_scan_shows(voyage, patrol, footprints):
    island = shapely.box(120, -40, 160, 30)
    trip = voyage(LINE)
    trip.pilot.set_map(grid(island))
    track = trip.sail()
    assert trip.pilot.status == "arrived"
    rectangles = footprints(np.column_stack([track[:, 0], track]), patrol)
    assert shapely.distance(rectangles, island).min() > 0.1 * patrol.length


def test_a_waypoint_is_passed_by_once_a_map_shows_it_on_land(voyage):
    trip = voyage([(0, 0), (170, 0), (170, 140)])
    trip.sail(2.0)
    trip.pilot.set_map(grid(shapely.box(120, -150, 350, 50)))
    assert len(trip.sail()) < 50 / trip.STEP
    assert trip.pilot.status == "arrived"


def test_a_new_costmap_erases_only_what_it_covers_and_no_other_chart_has():
    near, far, fixed = shapely.box(30, -5, 40, 5), shapely.box(150, -5, 160, 5), shapely.box(30, 20, 40, 30)
    planner = Planner()
    planner.set_route(Route.through(LINE))
    planner.set_chart(grid(fixed))
    planner.set_chart(grid(near | far), "costmap")
    planner.plan(AT_REST)
    planner.set_chart(grid(shapely.Polygon(), origin=(-50.0, -50.0), cells=(100, 100)), "costmap")
    gaps = shapely.distance(shapely.multipoints(remembered(planner)), [near, far, fixed])
    assert gaps == pytest.approx([15, 0, 0], abs=0.01)


def test_land_under_the_boat_or_at_the_goal_is_named(voyage):
    for land, status, reason in [
        (shapely.box(-50, -150, 100, 150), "no_safe_command", "land under the boat"),
        (shapely.box(250, -20, 340, 20), "no_way", "land at the goal (300.00, 0.00)"),
    ]:
        trip = voyage(LINE)
        trip.pilot.set_map(grid(land))
        assert np.abs(trip.sail(1.0)[:, 3]).max() == 0
        assert trip.pilot.status == status
        assert reason in trip.pilot.reason


@pytest.mark.parametrize("resolution", [0.1, 7.0])
def test_a_turned_grids_shore_lies_on_its_cells_without_gaps(resolution):
    blocked = np.zeros((round(70 / resolution),) * 2, bool)
    blocked[
        round(14 / resolution) : round(35 / resolution), round(21 / resolution) : round(28 / resolution)
    ] = 1
    raster = Raster(blocked, resolution, (6e6, 100.0, 0.5), closed=False).coarsened(0.4)
    block = shapely.affinity.translate(
        shapely.affinity.rotate(shapely.box(21, 14, 28, 35), 0.5, (0, 0), True), 6e6, 100
    )
    shore = shapely.multipoints(raster.shore(6e6, 120.0, 30.0, 0.6))
    assert shapely.hausdorff_distance(shore, block.exterior, densify=0.01) < 0.3 + 0.4


def test_a_speed_limit_holds_until_it_is_lifted(voyage):
    trip = voyage(LINE)
    trip.sail(8.0)
    trip.pilot.planner.set_speed_limit(0.2)
    assert trip.sail(60.0)[200:, 3] == pytest.approx(0.2, abs=0.02)  # slow, yet never taken for a stall
    trip.pilot.planner.set_speed_limit(math.inf)
    assert trip.sail()[:, 3].max() > 9


def test_weights_from_outside_are_used_within_their_range():
    planner = Planner()
    planner.set_weights([1e9, np.nan, *LOWEST[2:]])
    assert planner.weights == LOWEST._replace(heading=HIGHEST.heading)


def test_a_route_is_replaced_under_way_without_slowing(voyage):
    trip = voyage(LINE)
    x = trip.sail(12.0)[-1, 0]
    trip.pilot.follow(Order.through([(x, 0), (x + 100, 10), (x + 300, 60)], "route"))
    assert trip.sail(10.0)[:, 3].min() > 8.5
    assert math.dist(trip.sail()[-1, :2], (x + 300, 60)) < 8.45


def test_a_new_round_trip_from_where_the_boat_is_is_sailed_whole(voyage):
    trip = voyage(LINE)
    x = trip.sail(25.0)[-1, 0]
    trip.pilot.follow(Order.through([(x, 0), (x + 80, 40), (x, 80), (x - 60, 0), (x, 0)], "route"))
    assert trip.sail()[:, 1].max() > 45


def test_a_mission_is_sailed_from_its_first_waypoint_though_a_later_leg_is_nearer(voyage):
    trip, route = voyage(LINE), Route.through([(100, 120), (0, 120), (0, 10), (150, 10)])
    trip.pilot.follow(Order(route, route.points[-1], join=False))
    assert np.hypot(*(trip.sail()[:, :2] - (100, 120)).T).min() < 5 * 8.45
    assert trip.pilot.status == "arrived"


def test_a_new_path_every_second_does_not_hide_that_the_boat_is_stuck():
    planner = Planner()
    for cycle in range(600):
        if cycle % 5 == 0:
            planner.set_route(Route.through([(0.01 * (cycle % 2), 0), (300, 0)]))
        command = planner.plan(AT_REST)
    assert command.status == "no_progress"


def test_a_boat_without_a_hull_model_that_lags_is_still_told_to_brake_in_time():
    vessel = Vessel(length=2, beam=1, max_speed=2, max_yaw_rate=0.5, max_accel=1, max_yaw_accel=1)
    planner, x, speed = Planner(vessel, settings=PlannerSettings(period=0.05)), 0.0, 0.0
    planner.set_route(Route.through([(0, 0), (40, 0)]))
    for _ in range(600):
        speed += (planner.plan(Motion(x, 0.0, 0.0, speed)).speed - speed) * 0.05 / 0.4
        x += 0.05 * speed
    assert (x, speed) == pytest.approx((40, 0), abs=2)
    assert abs(speed) < 0.01


def test_a_ship_that_takes_minutes_to_stop_gets_under_way_at_20_hz():
    ship = Vessel(length=100, beam=16, max_speed=7, max_yaw_rate=0.02, max_accel=0.03, max_yaw_accel=0.001)
    planner = Planner(ship, settings=PlannerSettings(period=0.05))
    command = planner.plan_once(Route.through([(0, 0), (9000, 0)]), Motion(0, 0, 0, 6.0), [(500, 600)])
    assert command.status == "under_way"


def test_a_ship_keeps_its_role_when_the_list_is_reordered():
    planner = Planner()
    planner.identify_ships([7, 8, 9])
    planner.helm.evasion.roles[:3] = 1, 2, 3
    planner.identify_ships([9, 5, 7])
    assert planner.helm.evasion.roles[:4].tolist() == [3, 0, 1, 0]


def test_the_simulated_boat_anchors_when_commands_stop(voyage):
    trip = voyage(LINE, Land(), load_vessel("otter"), current=(0.0, 0.3))
    trip.sail(5.0)
    trip.boat.command = None
    for _ in range(100):
        trip.boat.advance()
    assert trip.boat.anchored
    assert trip.boat.motion[3:] == (0, 0, 0)
