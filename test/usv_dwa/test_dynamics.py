import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from priorplan_core.errors import InputError
from usv_dwa import Motion, RunSettings, load_vessel
from usv_dwa.dwa.dynamics import Flow, sail

CALM = Flow(0.0, 0.0, 0.0, 0.0)
SIX_FIGURES = "length: 4\nbeam: 2\nmax_speed: 3\nmax_yaw_rate: 0.4\nmax_accel: 1\nmax_yaw_accel: 0.5\n"


def hold(name, speed, yaw_rate, seconds, start=(0, 0, 0), flow=CALM):
    boat, motion = load_vessel(name).as_boat(), Motion(*start)
    for _ in range(round(seconds / 0.05)):
        motion = sail(boat, motion, speed, yaw_rate, flow, 0.05)
    return motion


@pytest.mark.parametrize(("name", "top_speed", "stop"), [("patrol", 9.7, 15.5), ("otter", 3.1, 1.9)])
def test_hulls_reach_and_stop_as_published(name, top_speed, stop):
    flat_out = hold(name, 20.0, 0.0, 15)
    assert flat_out.surge == pytest.approx(top_speed, rel=0.01)
    assert hold(name, 0.0, 0.0, 8, (0, 0, 0, flat_out.surge)).x == pytest.approx(stop, rel=0.05)


def test_the_otter_spins_at_20_degrees_a_second():
    assert math.degrees(hold("otter", 0.0, 5.0, 5).yaw_rate) == pytest.approx(20, rel=0.02)


def test_a_hard_turn_in_a_current_matches_scipy():
    def rates(_, state):  # the patrol boat at full throttle and full rudder; velocities through the water
        _, _, yaw, u, v, r = state
        return [
            u * math.cos(yaw) - v * math.sin(yaw) + 0.3,
            u * math.sin(yaw) + v * math.cos(yaw) - 0.4,
            r,
            v * r + (13100 - 50 * u - 135 * u * abs(u)) / 3980,
            -u * r + (-645 - 200 * v - 2000 * v * abs(v)) / 3980,
            (4 * 645 - 1281 * r - 3224 * r**3) / 19703,
        ]

    expected = solve_ivp(rates, (0, 4), [0, 0, 0, 8 - 0.3, 0.4, 0], rtol=1e-9).y[:3, -1]
    got = hold("patrol", 50.0, 5.0, 4, (0, 0, 0, 8.0), Flow(0.3, -0.4, 0.0, 0.0))
    assert got[:3] == pytest.approx(expected, abs=0.1)


def test_wind_pushes_a_stopped_hull_until_drag_balances_it():
    drift = hold("patrol", 0.0, 0.0, 60, flow=Flow(0.0, 0.0, 0.0, 10.0)).sway
    assert 200 * drift + 2000 * drift**2 == pytest.approx(0.5 * 1.225 * 10.0 * 10.0**2, rel=0.01)


@pytest.mark.parametrize("name", ["patrol", "otter", "wamv"])
def test_each_hull_holds_its_line_across_current_and_wind(sail, name):
    settings = RunSettings(current=(0.0, 0.5), wind=(3.0, 6.0))
    run = sail([(0, 0), (600, 0)], vessel=load_vessel(name), settings=settings)
    middle = run.track[len(run.track) // 2]
    assert run.success
    assert abs(middle[2]) < 0.3
    assert middle[3] < -0.04  # it crabs into the current


def test_latency_delays_the_start_and_is_allowed_for(sail, patrol):
    route = [(0, 0), (400, 0), (400, 300), (700, 400)]
    prompt, late = sail(route), sail(route, vessel=patrol.replace(command_latency=1.1))
    assert late.track[late.track[:, 4] > 0][0, 0] == pytest.approx(1.2)
    assert late.success
    assert late.mean_cross_track < prompt.mean_cross_track + 0.5


def test_a_vessel_without_a_hull_keeps_within_its_limits(sail, small):
    run = sail([(0, 0), (4, 0), (4, 3), (0, 0.5)], vessel=small)
    t, x, y, _, speed, yaw_rate = run.track.T
    assert run.success
    assert np.all(np.abs([speed, yaw_rate]).max(axis=1) <= np.array([2, 1.57]) + 1e-9)
    assert np.all(np.abs(np.diff([speed, yaw_rate]) / np.diff(t)).max(axis=1) <= np.array([10, 20]) + 1e-6)
    assert np.hypot(np.diff(x), np.diff(y)) == pytest.approx(np.abs(speed[1:]) * np.diff(t), abs=1e-4)


def test_a_vessel_file_may_name_a_shipped_hull_or_a_hull_file(tmp_path):
    hull = "mass: [200, 300, 400]\nlinear_damping: [80, 150, 300]\nthrust_ahead: 400\nthrust_astern: 200\n"
    (tmp_path / "cat.yaml").write_text(hull + "thruster_offset: 0.8\n")
    for name, mass in (("wamv", 180), ("cat.yaml", 200)):
        (tmp_path / "boat.yaml").write_text(f"{SIX_FIGURES}hull: {name}\n")
        assert load_vessel(tmp_path / "boat.yaml").hull.mass[0] == mass
    (tmp_path / "cat.yaml").write_text(hull)
    with pytest.raises(InputError, match=r"cat\.yaml: give either thruster_offset"):
        load_vessel(tmp_path / "boat.yaml")
    with pytest.raises(InputError, match="did you mean 'otter'"):
        load_vessel("oter")
