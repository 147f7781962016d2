"""The launch file's nodes as separate processes, in a closed loop with MuJoCo."""

import math

import numpy as np
import pytest

messages = pytest.importorskip("priorplan_msgs.msg")

from geometry_msgs.msg import Twist, Vector3  # noqa: E402
from nav_msgs.msg import Odometry  # noqa: E402
from sensor_msgs.msg import JointState, PointCloud2  # noqa: E402
from std_srvs.srv import SetBool  # noqa: E402
from visualization_msgs.msg import MarkerArray  # noqa: E402

from priorplan_core.point_clouds import message_points  # noqa: E402
from priorplan_core.ros import qos  # noqa: E402
from priorplan_core.ros.lockstep import answer_ticks  # noqa: E402


def test_the_demo_crosses_its_course_from_any_pose_with_a_tilted_lidar(ros, edited_urdf):
    robot = edited_urdf(('xyz="0.55 0 0.41"', 'xyz="0.55 0 0.41" rpy="3.14 0.5 1.0"'), ("_shoulder", "_hip"))
    start = {"start_x": 300.0, "start_y": -70.0, "start_yaw": 2.4}
    plans = ros.record(messages.CrossingPlan, "/rover/plan", qos.LATCHED)
    graph = ros.launch("wheel_leg", {"namespace": "rover", "robot": str(robot)}, {"wheel_leg_sim": start})
    assert "reached the goal" in graph.wait_for_task()

    assert [plan.kind for plan in plans] == ["step_up", "trench", "step_down"]
    ahead = np.array([math.cos(2.4), math.sin(2.4)])
    edges = [np.dot([plan.path_x - 300, plan.path_y + 70], ahead) + plan.x for plan in plans]
    assert edges == pytest.approx([2.0, 5.12, 9.0], abs=0.06)

    graph.check_layout()
    cells = message_points(ros.receive(PointCloud2, "/rover/heightmap", qos=qos.LATCHED))
    along = (cells[:, :2] - [300, -70]) @ ahead
    assert np.median(cells[(along > 7) & (along < 8.5), 2]) == pytest.approx(0.34, abs=0.03)
    pictures = {
        name: ros.receive(MarkerArray, f"/rover/{name}_markers", qos=qos.LATCHED).markers
        for name in ("keyframe", "obstacle", "terrain")
    }
    assert {"tracks", "terrain"} <= {marker.ns for markers in pictures.values() for marker in markers}
    wheel = next(marker for marker in pictures["keyframe"] if marker.ns == "wheel paths")
    assert (wheel.points[0].z, wheel.points[-1].z) == pytest.approx((0.35 + 0.125, 0.125), abs=0.04)
    assert set(graph.stop().values()) == {0}


class Driver:
    """Keeps asking for full speed, and watches the simulated robot."""

    def __init__(self, ros):
        self.ros, self.odom, self.joints = (
            ros,
            ros.record(Odometry, "odom"),
            ros.record(JointState, "joint_states"),
        )
        wishes = ros.node.create_publisher(Twist, "cmd_vel", 1)
        ros.node.create_timer(0.05, lambda: wishes.publish(Twist(linear=Vector3(x=0.8))))
        answer_ticks(ros.node)

    def wait_for(self, *nodes):
        """Keep the simulator in step with these nodes, and with the test."""
        self.ros.set_parameters("/wheel_leg_sim", {"lockstep": ["client", *nodes]})

    @property
    def x(self):
        return self.odom[-1].pose.pose.position.x if self.odom else -math.inf

    def enable(self):
        assert self.ros.call(SetBool, "enable", SetBool.Request(data=True)).success

    def stands(self):
        """Wait until the wheels have been still for a simulated half second, and return the legs' angles."""
        self.joints.clear()

        def still():
            return len(self.joints) > 50 and np.abs([j.velocity[6:] for j in self.joints[-50:]]).max() < 0.3

        self.ros.spin_until(still, "the wheels never stopped")
        return np.array(self.joints[-1].position[:6])


def test_the_robot_is_safe_while_nodes_come_and_go(ros, course, as_csv):
    terrain = as_csv(course(("step_up", 2.0, 0.3), ("step_up", 5.5, 0.6)))
    arguments = {"terrain": str(terrain), "demo": "false"}
    parameters = {"motion_controller": {"auto_enable": False}}
    graph, driver = ros.launch("wheel_leg", arguments, parameters, only=["wheel_leg_sim"]), Driver(ros)
    driver.wait_for("motion_controller", "obstacle_detector")
    with ros.diagnosing("motion_controller", "call `enable`"):
        graph.start(["motion_controller", "obstacle_detector"])
    driver.stands()
    assert abs(driver.x) < 0.02

    with ros.diagnosing("motion_controller", "there is no plan"):
        driver.enable()
    driver.stands()
    assert 0.7 < driver.x < 1.0  # the front wheels are 0.84 m ahead of the centre

    graph.start(["keyframe_planner"])
    driver.wait_for("motion_controller", "obstacle_detector", "keyframe_planner")
    ros.spin_until(lambda: driver.x > 1.15, "the crossing never began")
    graph["motion_controller"].kill()
    driver.wait_for("obstacle_detector", "keyframe_planner")
    held = driver.stands()
    assert driver.x < 2.0
    assert held[0] < -1.1  # the front leg is still raised

    with ros.diagnosing("motion_controller", "call `enable`"):  # though it is handed the latched plan
        graph.restart("motion_controller")
        driver.wait_for("motion_controller", "obstacle_detector", "keyframe_planner")
    assert driver.stands() == pytest.approx(held, abs=0.03)

    with ros.diagnosing("motion_controller", "step up at x"):
        driver.enable()
    driver.stands()
    assert 4.2 < driver.x < 4.6
    assert driver.odom[-1].pose.pose.position.z == pytest.approx(0.3 + 0.337, abs=0.02)
    assert "beyond the robot" in graph["keyframe_planner"].log
    assert "collision" not in graph["wheel_leg_sim"].log
