import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("priorplan_msgs")

from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry

from benchmarks.loopback import private_network
from priorplan_core.ros.geometry import read_pose

WORLDS = Path(__file__).parents[2] / "worlds"


def poses(odometry):
    return np.array([read_pose(message.pose.pose) for message in odometry])


def assert_ends_cleanly(graph):
    assert set(graph.stop().values()) == {0}
    for node in graph.nodes.values():
        assert "Traceback" not in node.log


@pytest.mark.parametrize("version", [8, 10])
@pytest.mark.parametrize("system", ["wheel_leg", "usv"])
def test_the_shipped_world_loads_and_runs(activate, system, version):
    activate(version)
    command = ["gz", "sim", "-s", "-r", "-v", "2", "--headless-rendering", "--iterations", "50"]
    with private_network():
        run = subprocess.run(
            [*command, WORLDS / f"{system}.sdf"], capture_output=True, text=True, timeout=300
        )
    complaints = [line for line in (run.stdout + run.stderr).splitlines() if "err" in line.lower()]
    assert (run.returncode, complaints) == (0, [])


def test_the_wheel_leg_robot_finds_a_step_in_lidar_points_and_climbs_it(ros, gazebo, tmp_path):
    (terrain := tmp_path / "step.csv").write_text(
        "x,left,right\n-1,0,0\n1.8,0,0\n1.801,0.3,0.3\n4.4,0.3,0.3\n"
    )
    odometry = ros.record(Odometry, "wheel_leg/odom")
    # The user's own world, in which the course is made anew all the same.
    (world := tmp_path / "mine.sdf").write_text(
        (WORLDS / "wheel_leg.sdf").read_text().replace('"sun"', '"moon"')
    )
    graph = gazebo("wheel_leg", {"terrain": str(terrain), "world": str(world)})
    assert "reached the goal" in graph.wait_for_task()
    track = poses(odometry)
    assert track[-1, 0, 3] > 3
    # Its legs may still be swinging, between the stance and the vertical.
    assert 0.125 + 0.3 * np.cos(np.pi / 4) - 0.02 < track[-1, 2, 3] - 0.3 < 0.125 + 0.3 + 0.02
    # Neither end of the body's underside comes down to the ground.
    x, _, z, _ = (track @ np.array([[0.55, -0.55], [0, 0], [-0.06, -0.06], [1, 1]])).transpose(1, 0, 2)
    assert (z > np.where(x > 1.8, 0.3, 0) + 0.01).all()
    graph.check_layout()
    assert_ends_cleanly(graph)


@pytest.mark.parametrize(("vessel", "size"), [("patrol", 8.45), ("otter", 2.0), ("wamv", 4.9)])
def test_the_boat_sees_a_rock_on_its_route_and_sails_round_it(ros, gazebo, tmp_path, vessel, size):
    (route := tmp_path / "route.csv").write_text(f"x,y\n500000,6000000\n{500000 + 10 * size},6000000\n")
    water = np.full((50, 100), 254, np.uint8)  # 20 lengths by 10, with the route through its middle
    water[22:26, 48:52] = 0
    Image.fromarray(water).save(tmp_path / "land.pgm")
    (land := tmp_path / "land.yaml").write_text(
        f"image: land.pgm\nresolution: {size / 5}\norigin: [{500000 - 5 * size}, {6000000 - 5 * size}, 0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25\n"
    )
    odometry = ros.record(Odometry, "usv/odom")
    graph = gazebo("usv", {"vessel": vessel, "route_file": str(route), "map_file": str(land)})
    graph.wait_for_task()
    x, y = ((poses(odometry)[:, :2, 3] - (500000, 6000000)) / size).T
    assert np.hypot(x[-1] - 10, y[-1]) < 1.5
    graph.check_layout()
    abreast = y[(x > 4.6) & (x < 5.4)]
    assert (abreast < -0.35).all() or (abreast > 0.75).all()

    def speed():
        return abs(odometry[-1].twist.twist.linear.x)

    # Gazebo's thrusters hold their last command, so it is the bridge node that must stop them.
    commands = ros.node.create_publisher(Twist, "usv/cmd_vel", 1)
    helm = ros.node.create_timer(0.02, lambda: commands.publish(Twist(linear=Vector3(x=2.0))))
    ros.spin_until(lambda: speed() > 1, "the boat does not obey")
    helm.cancel()
    ros.spin_until(lambda: speed() < 0.05, "the boat sails on without commands")
    assert_ends_cleanly(graph)
