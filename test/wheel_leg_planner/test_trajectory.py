import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from wheel_leg_planner import State, control_tick, first_command
from wheel_leg_planner.robot import START_ANGLES, TARGET_ANGLES
from wheel_leg_planner.trajectory import ACCELERATION, Ends, Keyframes, interpolate, steady

ENDS = Ends(0.0, 0.8, START_ANGLES, 2.4, 0.8)


@pytest.fixture
def keyframes():
    random = np.random.default_rng(0)
    frames = random.uniform(-0.8, 0.8, (2, 9, 4))
    frames[:, :, 0] = np.linspace(0.2, 2.2, 9) + random.uniform(-0.08, 0.08, (2, 9))
    return Keyframes(frames, 1.2)


def test_swings_are_natural_splines_and_the_rest_is_straight(robot, keyframes):
    trajectory = interpolate(robot, keyframes, ENDS)
    x = np.linspace(0, 2.4, len(trajectory.speed))
    for leg in range(6):
        xs, angles = keyframes.frames[leg // 3, :, 0], keyframes.frames[leg // 3, :, 1 + leg % 3]
        expected = np.interp(x, [0, *xs, 2.4], [START_ANGLES[leg], *angles, TARGET_ANGLES[leg]])
        for swing_x, swing in zip(xs.reshape(3, 3), angles.reshape(3, 3), strict=True):
            inside = (x > swing_x[0]) & (x < swing_x[2])
            expected[inside] = CubicSpline(swing_x, swing, bc_type="natural")(x[inside])
        assert trajectory.angles[leg] == pytest.approx(expected, abs=1e-9)


def test_a_keyframe_out_of_order_goes_two_centimetres_past_the_one_before(robot, keyframes):
    keyframes.frames[0, :, 0] = [-1, 0.5, 0.4, 0.3, 1.0, 1.2, 1.4, 9, 9]
    interpolate(robot, keyframes, ENDS)
    assert keyframes.frames[0, :, 0] == pytest.approx([0.02, 0.5, 0.52, 0.54, 1.0, 1.2, 1.4, 2.36, 2.38])


def test_the_speed_respects_leg_rates_and_grip(robot, keyframes):
    _, spacing, angles, speed, *_ = interpolate(robot, keyframes, ENDS)
    rates = np.abs(np.diff(angles)) / spacing * np.maximum(speed[1:], speed[:-1])
    assert 0.7 * robot.max_leg_rate < rates.max() <= robot.max_leg_rate
    assert np.abs(np.diff(speed**2)).max() / (2 * spacing) <= ACCELERATION + 1e-9


def test_the_path_follower_has_the_papers_gains(robot):
    command = first_command(START_ANGLES, 1.0)
    control_tick(robot, steady(START_ANGLES, 1.0), State(y=0.1, yaw=0.2), command)
    assert command.wheels * 0.125 == pytest.approx([1.15] * 3 + [0.85] * 3)


def test_commands_keep_to_the_limits_whatever_the_state(robot, keyframes):
    trajectory, command = interpolate(robot, keyframes, ENDS), first_command(START_ANGLES)
    for state in np.random.default_rng(0).uniform(-3, 3, (200, 5)).tolist():
        before = command.legs.copy()
        control_tick(robot, trajectory, State(*state), command)
        assert np.abs(command.legs - before).max() <= robot.max_leg_rate * 0.01 + 1e-12
        assert np.abs(command.wheels).max() <= 16


def test_an_unknown_pose_stops_the_wheels_and_holds_the_legs(robot, keyframes):
    command = first_command(START_ANGLES, 1.0)
    control_tick(robot, interpolate(robot, keyframes, ENDS), State(x=float("nan")), command)
    assert command.wheels.tolist() == [0] * 6
    assert command.legs.tolist() == START_ANGLES.tolist()
