from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import BPoly, CubicHermiteSpline

from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.problem import Request
from manipulator_sampler.robot import Mimic
from manipulator_sampler.timing import Limits, joint_limits, missing_limits, time_path

CORNER = np.array([[0.0, 0], [1, 0], [1, 1]])
UNIT = Limits(np.ones(2), np.ones(2))


def interpolated(trajectory):
    """Return dense moments, and the cubics and the quintics that a controller would follow."""
    _, times, *derivatives = trajectory
    moments = np.linspace(0, times[-1], 7 * len(times))
    return (
        moments,
        CubicHermiteSpline(times, *derivatives[:2]),
        BPoly.from_derivatives(times, np.stack(derivatives, axis=1)),
    )


def distance_to(polyline, points):
    starts, edges = polyline[:-1], np.diff(polyline, axis=0)
    offsets = points[:, None] - starts
    along = ((offsets * edges).sum(axis=2) / (edges**2).sum(axis=1)).clip(0, 1)
    return np.abs(offsets - along[..., None] * edges).max(axis=2)


@pytest.mark.parametrize(("distance", "best"), [(0.25, 1.0), (3.0, 4.0), (300.0, 301.0)])
def test_a_straight_move_takes_the_time_of_its_trapezoid(distance, best):
    trajectory = time_path("ab", [[0, 0], [distance, -0.5 * distance]], UNIT, lambda *_: False)
    assert best <= trajectory.times[-1] <= 1.005 * best + 0.03


@pytest.mark.parametrize("seed", range(12))
def test_limits_hold_at_every_instant(seed):
    random = np.random.default_rng(seed)
    path = np.cumsum(
        random.normal(size=(5, 3)) * 10 ** random.uniform(-7 if seed % 3 == 0 else -1, 0, (5, 1)), axis=0
    )
    if seed % 4 == 0:
        path[2], path[4] = path[0], path[3]  # a reversal, and a repeated waypoint
    limits = Limits(random.uniform(0.5, 3, 3), random.uniform(1, 15, 3))
    trajectory = time_path("abc", path, limits, lambda *_: random.random() < 0.7)
    moments, cubic, quintic = interpolated(trajectory)
    for curve in (cubic, quintic):
        assert (np.abs(curve(moments, 1)) <= limits.velocity).all()
        assert (np.abs(curve(moments, 2)) <= limits.acceleration).all()
    np.testing.assert_allclose(cubic(moments), quintic(moments), atol=1e-12)
    np.testing.assert_array_equal(trajectory.positions[[0, -1]], path[[0, -1]])
    assert not np.any([trajectory.velocities[[0, -1]], trajectory.accelerations[[0, -1]]])


def test_a_corner_that_cannot_be_rounded_is_a_stop_on_the_path():
    trajectory = time_path("ab", CORNER, UNIT, lambda *_: False)
    moments, cubic, _ = interpolated(trajectory)
    assert distance_to(CORNER, cubic(moments)).min(axis=1).max() < 1e-12
    assert (trajectory.positions == CORNER[1]).all(axis=1).any()


@pytest.mark.parametrize("room", [1.0, 0.05, 0.01])
def test_the_motion_stays_within_what_was_proved(room):
    proved = []

    def proves(points, tube):
        """An obstacle fills the inside of the corner, `room` from both edges."""
        proved.append((points, tube))
        return not ((points[:, 0] - tube < 1 - room) & (points[:, 1] + tube > room)).any()

    trajectory = time_path("ab", CORNER, UNIT, proves)
    moments, cubic, _ = interpolated(trajectory)
    points, tube = proved[-1]
    chords = np.column_stack(
        [np.interp(moments, trajectory.times, column) for column in trajectory.positions.T]
    )
    for curve in (cubic(moments), chords):
        off_path = curve[distance_to(CORNER, curve).min(axis=1) > 1e-12]
        assert distance_to(points, off_path).min(axis=1).max() <= tube + 1e-12
    assert proves(points, tube)
    assert trajectory.times[-1] < time_path("ab", CORNER, UNIT, lambda *_: False).times[-1]


def test_a_rounding_that_fails_its_second_proof_becomes_a_stop():
    answers = iter([True])
    trajectory = time_path("ab", CORNER, UNIT, lambda *_: next(answers, False))
    assert distance_to(CORNER, trajectory.positions).min(axis=1).max() < 1e-12


def test_staying_put_is_one_point():
    assert time_path("ab", [[1, 2], [1, 2]], UNIT, lambda *_: True).positions.tolist() == [[1, 2]]


def test_limits_are_scaled_and_geared_but_never_invented():
    robot, names = load_robot(), ["panda_joint2", "panda_finger_joint1"]
    follower = robot.joints["panda_finger_joint2"]._replace(mimic=Mimic(names[1], -4.0, 0.0))
    robot = replace(robot, joints={**robot.joints, follower.name: follower})
    limits = joint_limits(robot, names, Request({}, (), velocity_scaling=0.5, acceleration_scaling=0.1))
    np.testing.assert_allclose(limits, [[2.175 / 2, 0.2 / 4 / 2], [0.1875, np.inf]])
    assert "no max_acceleration is known for panda_finger_joint1" in missing_limits(names, limits)
