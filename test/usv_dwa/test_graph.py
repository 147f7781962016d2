"""usv.launch.py's nodes as separate processes, closed-loop. The tests share one voyage, in order."""

import math

import pytest

pytest.importorskip("priorplan_msgs")
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import Odometry
from priorplan_msgs.msg import VoyageStatus
from priorplan_msgs.srv import GetWeights
from visualization_msgs.msg import MarkerArray

from priorplan_core.ros import qos
from priorplan_core.ros.messages import header
from usv_dwa import load_policy

NODES = ["usv_sim", "dwa_planner", "weight_policy"]
LENGTH = 8.45


@pytest.fixture(scope="module")
def graph(ros):
    launch = ros.launch("usv", {"namespace": "boat"}, only=[])
    launch.statuses = ros.record(VoyageStatus, "/boat/status", qos.LATCHED)
    launch.goals = ros.node.create_publisher(PoseStamped, "/boat/goal_pose", 5)
    launch.start(NODES)
    return launch


def status(ros, accept):
    return ros.receive(VoyageStatus, "/boat/status", accept, qos.LATCHED)


def odometry(ros, accept=lambda _: True):
    return ros.receive(Odometry, "/boat/odom", accept)


def click(ros, graph, x, y):
    """Send a goal as rviz's tool does."""
    goal = PoseStamped(header=header("map"))
    goal.pose.position.x, goal.pose.position.y = float(x), float(y)
    ros.spin_until(lambda: graph.goals.get_subscription_count() > 0, "nobody listens to goal_pose")
    graph.goals.publish(goal)


def test_the_demo_task_is_sailed_with_weights_from_the_service(ros, graph):
    assert "sailed" in graph.wait_for_task()
    status(ros, lambda now: now.status == "arrived")
    position = odometry(ros).pose.pose.position
    assert math.dist((position.x, position.y), (130, 175)) < LENGTH
    served = {tuple(now.weights) for now in graph.statuses if now.weights_from_service}
    assert served - {tuple(load_policy().table[0])}
    graph.check_layout()


def test_the_policy_service_gives_the_librarys_weights_and_refuses_bad_requests(ros, graph):
    def ask(**fields):
        return ros.call(GetWeights, "/boat/get_weights", GetWeights.Request(**fields))

    assert list(ask(observation=[0.25] * 32).weights[:9]) == pytest.approx(
        load_policy().decide([[0.25] * 32])[0]
    )
    assert "32 finite numbers" in ask(observation=[math.nan] * 32).reason
    assert "this is 'learned', not 'b1'" in ask(method="b1").reason


def test_a_click_sends_the_boat_there_though_the_policy_service_has_died(ros, graph):
    graph.release("weight_policy")
    graph["weight_policy"].stop()
    click(ros, graph, 70, 190)
    odometry(ros, lambda now: now.pose.pose.position.x < 110)
    status(ros, lambda now: now.status == "arrived")
    position = odometry(ros).pose.pose.position
    assert math.dist((position.x, position.y), (70, 190)) < LENGTH
    click(ros, graph, -90_000, 190)
    ros.diagnosis("dwa_planner", "using the planner's own policy")
    graph.start(["weight_policy"])
    status(ros, lambda now: now.weights_from_service)


def test_the_pictures_have_all_their_parts(ros, graph):
    def parts(message):
        return {marker.ns for marker in message.markers}

    wanted = {"boat", "route", "guide", "arcs", "weights", "obstacles"}
    ros.receive(MarkerArray, "/boat/markers", lambda message: wanted <= parts(message), qos.LATCHED)
    assert "land" in parts(ros.receive(MarkerArray, "/boat/sim_markers", qos=qos.LATCHED))


def test_when_the_simulator_restarts_time_jumps_back_and_the_task_begins_again(ros, graph):
    graph.restart("usv_sim")
    graph["dwa_planner"].wait_for("time jumped back")
    odometry(ros, lambda now: 20 < now.pose.pose.position.x < 300)  # it was far to the west


def test_when_the_planner_dies_the_boat_stops_until_it_is_back(ros, graph):
    click(ros, graph, -90_000, 190)
    ros.receive(Twist, "/boat/cmd_vel", lambda command: command.linear.x > 5)
    odometry(ros, lambda now: now.twist.twist.linear.x > 5)
    graph["dwa_planner"].kill()
    graph.release("dwa_planner")
    odometry(ros, lambda now: now.twist.twist.linear.x == 0)
    graph.start(["dwa_planner"])
    ros.set_parameters("/boat/usv_sim", {"lockstep": ["dwa_planner"]})
    click(ros, graph, -90_000, 190)
    odometry(ros, lambda now: now.twist.twist.linear.x > 1)
    assert graph.stop() == dict.fromkeys(NODES, 0)
