"""The boat as Nav2's controller server, against the real nav2_msgs and tf2_ros. The tests share one graph."""

import math
from array import array

import numpy as np
import pytest

pytest.importorskip("priorplan_msgs")
pytest.importorskip("nav2_msgs", reason="Nav2 is not installed")
pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import TransformStamped, Twist
from lifecycle_msgs.srv import ChangeState, GetState
from nav2_msgs.action import FollowPath
from nav2_msgs.msg import SpeedLimit
from nav_msgs.msg import MapMetaData, OccupancyGrid, Odometry
from rclpy.action import ActionClient
from std_srvs.srv import SetBool
from tf2_ros import StaticTransformBroadcaster

from priorplan_core.ros import qos
from priorplan_core.ros.geometry import planar_pose
from priorplan_core.ros.messages import header, path_message, pose_message

Result = FollowPath.Result
FAR = (-90_000, 0)  # open water all the way


class Navigator:
    """What Nav2's behaviour tree and lifecycle manager do."""

    def __init__(self, ros, graph):
        self.ros, self.graph, self.feedback = ros, graph, []
        self.client = ActionClient(ros.node, FollowPath, "/boat/follow_path")
        self.commands = ros.record(Twist, "/boat/cmd_vel_nav", 1000)
        self.costmaps = ros.node.create_publisher(OccupancyGrid, "/boat/local_costmap/costmap", qos.LATCHED)

    def wait(self, future):
        self.ros.spin_until(future.done, "no answer")
        return future.result()

    def change(self, label):
        request = ChangeState.Request()
        request.transition.label = label
        return self.ros.call(ChangeState, "/boat/dwa_planner/change_state", request).success

    def position(self):
        position = self.ros.receive(Odometry, "/boat/odom").pose.pose.position
        return np.array([position.x, position.y])

    def send(self, points, frame="map", **fields):
        self.ros.spin_until(self.client.server_is_ready, "no follow_path")
        goal = FollowPath.Goal(path=path_message(frame, np.reshape(points, (-1, 2))), **fields)
        return self.wait(
            self.client.send_goal_async(goal, lambda message: self.feedback.append(message.feedback))
        )

    def set_off(self):
        handle = self.send([self.position(), FAR])
        self.ros.receive(Twist, "/boat/cmd_vel_nav", lambda command: command.linear.x > 0)
        return handle

    def outcome(self, handle):
        reply = self.wait(handle.get_result_async())
        return reply.status, reply.result.error_code

    def wait_for_stop(self):
        self.ros.spin_until(lambda: self.commands[-1] == Twist(), "the last command is not zero")

    def send_costmap(self, value):
        info = MapMetaData(
            resolution=1e4, width=20, height=20, origin=pose_message(planar_pose(-1e5, -1e5, 0))
        )
        self.costmaps.publish(OccupancyGrid(header=header("map"), info=info, data=array("b", [value] * 400)))


@pytest.fixture(scope="module")
def nav(ros):
    # A scale of 10 keeps the waits for a fault short; the timeouts themselves are out of reach.
    planner = {"timeout_scale": 10.0, "timeouts.odom": 100.0, "timeouts.scan": 100.0}
    parameters = {"dwa_planner": planner, "usv_sim": {"real_time_factor": 10.0}}
    graph = ros.launch("usv", {"nav2": "true", "namespace": "boat"}, parameters, only=[])
    simulator = graph.processes["usv_sim"]
    wiring = {**simulator.node.remappings, "cmd_vel": "cmd_vel_nav"}  # in place of the collision monitor
    graph.processes["usv_sim"] = simulator._replace(node=simulator.node._replace(remappings=wiring))
    navigator = Navigator(ros, graph)
    graph.start(list(graph.processes))
    return navigator


def test_it_takes_goals_only_while_active_and_survives_a_wrong_transition(ros, nav):
    def state():
        return ros.call(GetState, "/boat/dwa_planner/get_state", GetState.Request()).current_state.label

    assert state() == "unconfigured"
    assert not nav.send([(0, 0), FAR]).accepted
    wrong = ChangeState.Request()
    wrong.transition.id = wrong.transition.TRANSITION_ACTIVATE
    assert not ros.call(ChangeState, "/boat/dwa_planner/change_state", wrong).success
    assert nav.change("configure")
    assert nav.change("activate")
    assert state() == "active"
    assert not ros.node.get_subscriptions_info_by_topic("/boat/goal_pose")
    assert not ros.node.get_subscriptions_info_by_topic("/boat/route")


def test_a_path_in_another_frame_is_followed_to_its_end_with_feedback(ros, nav):
    chart = TransformStamped(header=header("map"), child_frame_id="chart")
    chart.transform.translation.y = 100.0
    chart.transform.rotation = pose_message(planar_pose(0, 0, math.pi)).orientation
    broadcaster = StaticTransformBroadcaster(ros.node)
    broadcaster.pub_tf = ros.node.create_publisher(
        broadcaster.pub_tf.msg_type, "/boat/tf_static", qos.LATCHED
    )
    broadcaster.sendTransform(chart)
    handle = nav.send(np.linspace((0, 100), (0, 200), 200), "chart")
    assert nav.outcome(handle) == (GoalStatus.STATUS_SUCCEEDED, Result.NONE)
    assert math.dist(nav.position(), (0, -100)) < 8.45
    nav.wait_for_stop()
    distances = [feedback.distance_to_goal for feedback in nav.feedback]
    assert distances == sorted(distances, reverse=True)
    assert distances[0] > 50 > distances[-1]
    assert max(feedback.speed for feedback in nav.feedback) > 3


def test_a_new_goal_pre_empts_without_a_stop_and_a_cancel_stops(ros, nav):
    first = nav.set_off()
    ros.receive(Odometry, "/boat/odom", lambda now: now.twist.twist.linear.x > 9)
    begun, second = len(nav.commands), nav.set_off()
    assert nav.outcome(first) == (GoalStatus.STATUS_ABORTED, Result.NONE)
    assert all(command.linear.x > 0 for command in nav.commands[begun:])
    assert nav.wait(second.cancel_goal_async()).goals_canceling
    assert nav.outcome(second) == (GoalStatus.STATUS_CANCELED, Result.NONE)
    nav.wait_for_stop()


def test_the_speed_limit_holds_and_0_lifts_it(ros, nav):
    limits = ros.node.create_publisher(SpeedLimit, "/boat/speed_limit", qos.LATCHED)
    ros.spin_until(lambda: limits.get_subscription_count() > 0, "nobody listens to speed_limit")
    nav.set_off()
    for limit, speed in [(SpeedLimit(percentage=True, speed_limit=20.0), 1.94), (SpeedLimit(), 9.7)]:
        limits.publish(limit)
        ros.spin_until(
            lambda speed=speed: all(abs(command.linear.x - speed) < 0.01 for command in nav.commands[-10:]),
            f"the speed is not {speed}",
        )


@pytest.mark.parametrize(
    ("points", "frame", "fields", "code"),
    [
        ([], "map", {}, Result.INVALID_PATH),
        ([(0, 0), (math.nan, 0)], "map", {}, Result.INVALID_PATH),
        ([(0, 0), FAR], "nowhere", {}, Result.TF_ERROR),
        ([(0, 0), FAR], "map", {"controller_id": "MPPI"}, Result.INVALID_CONTROLLER),
    ],
)
def test_a_bad_goal_gets_nav2s_code_and_ends_the_one_before(nav, points, frame, fields, code):
    before = nav.set_off()
    assert nav.outcome(nav.send(points, frame, **fields)) == (GoalStatus.STATUS_ABORTED, code)
    assert nav.outcome(before)[0] == GoalStatus.STATUS_ABORTED
    nav.wait_for_stop()


def test_a_lethal_costmap_leaves_no_valid_control(ros, nav):
    handle = nav.set_off()
    nav.send_costmap(100)
    assert nav.outcome(handle) == (GoalStatus.STATUS_ABORTED, Result.NO_VALID_CONTROL)
    nav.send_costmap(99)


def test_disabling_or_deactivating_ends_the_goal(ros, nav):
    handle = nav.set_off()
    ros.call(SetBool, "/boat/enable", SetBool.Request(data=False))
    assert nav.outcome(handle) == (GoalStatus.STATUS_ABORTED, Result.UNKNOWN)
    ros.call(SetBool, "/boat/enable", SetBool.Request(data=True))
    handle = nav.set_off()
    assert nav.change("deactivate")
    assert nav.outcome(handle)[0] == GoalStatus.STATUS_ABORTED
    nav.wait_for_stop()
    assert all(map(nav.change, ["cleanup", "configure", "activate"]))


def test_when_the_sensors_and_the_clock_fall_silent_the_goal_times_out(nav):
    handle = nav.set_off()
    nav.graph["usv_sim"].stop()
    assert nav.outcome(handle) == (GoalStatus.STATUS_ABORTED, Result.CONTROLLER_TIMED_OUT)
    nav.wait_for_stop()
    assert set(nav.graph.stop().values()) == {0}
    assert "Traceback" not in nav.graph["dwa_planner"].log
