import numpy as np
import pytest
import shapely

from usv_dwa import ShipTrack

SPEED, MEETING = 5.0, 600.0  # the boat heads north, and would hit the ship after this many seconds


@pytest.fixture
def meet(sail):
    def encounter(course, speed, east=0.0):
        velocity = speed * np.array([np.sin(np.radians(course)), np.cos(np.radians(course))])
        start = np.array([east, SPEED * MEETING]) - MEETING * velocity
        ship = ShipTrack(np.array([start, start + velocity]), np.array([speed]), 120.0, 20.0)
        run = sail([(0, 0), (0, 7000)], speeds=SPEED, ships=(ship,))
        t, x, y, yaw, own_speed = run.track[50:, :5].T
        sight = start + t[:, None] * velocity - np.column_stack([x, y])
        closest = np.hypot(*sight.T).argmin()
        assert run.success
        assert run.time < 1.2 * 7000 / SPEED
        assert run.min_ship_distance == pytest.approx(np.hypot(*sight[closest]))
        assert run.min_ship_distance > 250
        turn = np.degrees(np.pi / 2 - yaw)
        acts = np.flatnonzero((np.abs(turn) > 3) | (own_speed < 0.9 * SPEED))[0]
        return {
            "warning": MEETING - t[acts],
            "first turn": turn[acts + 75],  # to starboard, 15 s later
            "ship to port": np.cos(yaw[closest]) * sight[closest, 1]
            > np.sin(yaw[closest]) * sight[closest, 0],
            "astern of ship": sight[closest] @ velocity > 0,
        }

    return encounter


@pytest.mark.parametrize("east", [0.0, 100.0, -100.0])
def test_head_on_it_turns_early_to_starboard_and_passes_port_to_port(meet, east):
    seen = meet(180, 6.0, east)
    assert seen["first turn"] > 20
    assert seen["warning"] > 200
    assert seen["ship to port"]


@pytest.mark.parametrize("course", [225, 270, 310])
def test_for_a_ship_from_starboard_it_turns_early_to_starboard_and_passes_astern(meet, course):
    seen = meet(course, 6.0)
    assert seen["first turn"] > 20
    assert seen["warning"] > 200
    assert seen["astern of ship"]


@pytest.mark.parametrize("course", [0, 20, 340])
def test_overtaking_it_keeps_out_of_the_way_with_a_clear_turn(meet, course):
    seen = meet(course, 2.5)
    assert abs(seen["first turn"]) > 20
    assert seen["warning"] > 200


@pytest.mark.parametrize("course", [50, 90, 135])
def test_for_a_ship_from_port_it_stands_on_then_acts_but_not_to_port(meet, course):
    seen = meet(course, 6.0)
    assert seen["warning"] < 180
    assert seen["first turn"] > -3


def test_overtaken_from_the_port_quarter_it_stands_on_then_turns_away(meet):
    seen = meet(10, 9.0)
    assert seen["warning"] < 180
    assert seen["first turn"] > -3


def test_a_ship_that_passes_clear_is_left_alone(sail):
    ship = ShipTrack(np.array([(600.0, 6000.0), (600.0, 0.0)]), np.array([6.0]), 120.0, 20.0)
    assert sail([(0, 0), (0, 5000)], ships=(ship,)).mean_cross_track < 0.01


def test_a_ship_at_anchor_on_a_waypoint_is_passed_by(sail):
    ship = ShipTrack(np.array([(0.0, 3000.0), (1.0, 3000.0)]), np.array([0.0]), 120.0, 20.0)
    run = sail([(0, 0), (0, 3000), (2000, 5000)], ships=(ship,))
    assert run.success
    assert run.min_ship_distance > 250


def test_in_a_channel_too_narrow_to_overtake_it_follows_instead_of_weaving(sail):
    banks = shapely.box(-100, -140, 2000, -120) | shapely.box(-100, 120, 2000, 140)
    ship = ShipTrack(np.array([(400.0, 5.0), (3000.0, 5.0)]), np.array([4.0]), 30.0, 7.0)
    run = sail([(0, 0), (1500, 0)], banks, ships=(ship,))
    assert run.success
    assert run.distance < 1550
    assert run.min_ship_distance > 200
