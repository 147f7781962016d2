import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from wheel_leg_planner import Heightmap, Pose
from wheel_leg_planner.sim.lidar import scan
from wheel_leg_planner.sim.simulator import Simulator, World


def patch(x, z, y=0.33):
    return np.array([[x + dx, y, z] for dx in np.linspace(-0.05, 0.05, 21)])


def at(x, angles=(0.0, 0.0, 0.0)):
    return Pose(np.array([x, 0.0, 0.337]), np.array(angles))


def left_height(heightmap, robot_x, x):
    profile = heightmap.profile(robot_x)
    return profile.height[0, np.argmin(np.abs(profile.x - x))]


@pytest.mark.parametrize("origin", [0.0, 6e6])
def test_a_cloud_is_placed_by_its_own_pose_and_remembered(robot, origin):
    heightmap, angles = Heightmap(robot), (0.1, -0.2, 0.3)
    in_body = Rotation.from_euler("ZYX", angles[::-1]).inv().apply(patch(2.0, 0.25) - [0, 0, 0.337])
    heightmap.add(np.vstack([in_body, [np.nan, 0, 0], [np.inf, 0, 0]]), at(origin, angles), 0.0)
    heightmap.add(np.empty((0, 3)), at(origin + 2.8), 5.0)
    assert left_height(heightmap, origin + 2.8, origin + 2.0) == pytest.approx(0.25)
    assert np.isnan(left_height(heightmap, origin + 2.8, origin + 2.5))


def test_old_ground_does_not_come_round_again(robot):
    heightmap, lap = Heightmap(robot), 512 * 0.02
    heightmap.add(patch(2.0, 0.0), at(0.0), 0.0)
    heightmap.add(patch(2.0, 0.0, y=-0.33), at(lap), 1.0)
    assert np.isnan(left_height(heightmap, lap, lap + 2.0))


def test_the_map_forgets_a_passer_by_and_a_restarted_bag(robot):
    heightmap = Heightmap(robot)
    heightmap.add(patch(2.0, 0.3), at(0.0), 10.0)
    heightmap.add(patch(2.0, -0.337), at(0.0), 10.1)
    assert left_height(heightmap, 0.0, 2.0) == pytest.approx(0.637)
    heightmap.add(patch(2.0, -0.337), at(0.0), 11.5)
    assert left_height(heightmap, 0.0, 2.0) == pytest.approx(0.0)
    heightmap.add(np.empty((0, 3)), at(0.0), 3.0)
    assert np.isnan(left_height(heightmap, 0.0, 2.0))


def test_the_lidar_cannot_see_the_foot_of_a_drop(robot, course):
    simulator, heightmap, random = Simulator(robot), Heightmap(robot), np.random.default_rng(0)
    simulator.reset(World(course(("step_down", 1.5, 0.4))))
    for _ in range(10):
        heightmap.add(scan(simulator, random), at(0.0), 0.0)
    x, height, _ = heightmap.profile(0.0)
    shadow_end = 1.5 + 0.4 * (1.5 - 0.55) / (0.337 + 0.41)
    assert np.isnan(height[:, (x > 1.55) & (x < shadow_end - 0.05)]).all()
    assert height[:, (x > shadow_end + 0.05) & (x < 2.8)] == pytest.approx(-0.4, abs=0.02)
    assert height[:, (x > 1.0) & (x < 1.45)] == pytest.approx(0.0, abs=0.02)
