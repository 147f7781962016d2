"""The nodes of arm.launch.py as separate processes. The tests share one graph, and follow one another."""

import numpy as np
import pytest

pytest.importorskip("priorplan_msgs")

from priorplan_msgs.msg import ArmGoal
from priorplan_msgs.srv import PlanArm, SampleConfigurations
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import MarkerArray

from benchmarks.arm_requests import service_request
from benchmarks.mesh_check import MeshCheck, sampled
from benchmarks.ros_launch import PATIENT
from manipulator_sampler import ArmPlanner, PlannerSettings, load_problem, load_robot
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF
from manipulator_sampler.formats.service import read_service_request
from priorplan_core.ros import qos

ROBOT = load_robot()
PROBLEM = load_problem(SCENE, REQUEST, ROBOT)
NAMES = ROBOT.groups["panda_arm"].joints
START = [PROBLEM[1].start[name] for name in NAMES]
GOAL = [PROBLEM[1].goals[0].positions[name] for name in NAMES]
CHECK = MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)


@pytest.fixture(scope="module")
def states(ros):
    return ros.record(JointState, "cell/joint_states", 2000)


@pytest.fixture(scope="module")
def graph(ros, states):
    """Each node starts before those that it needs."""
    parameters = {"arm_sim": {"real_time_factor": 5.0}, "arm_planner": {"sample_timeout": 5 / PATIENT}}
    graph = ros.launch("arm", {"namespace": "cell"}, parameters, only=["arm_sim", "arm_executor"])
    ros.spin_until(lambda: ros.node.count_publishers("/cell/joint_states"), "no simulator")
    graph.start(["arm_planner", "sample_server"])
    return graph


def positions(states):
    return np.array([state.position[:7] for state in states])


def move(ros, goal, **fields):
    request = PlanArm.Request(
        goals=[ArmGoal(joints=JointState(name=NAMES, position=goal))], execute=True, **fields
    )
    return ros.call(PlanArm, "cell/plan_arm", request)


def wait_for_rest(ros, states):
    first = len(states)
    ros.spin_until(
        lambda: len(states) > first + 25 and np.ptp(positions(states[-25:]), axis=0).max() < 1e-6, "no rest"
    )
    return positions(states[-1:])[0]


def test_the_demo_carries_the_cup_with_the_servers_samples(ros, graph, states):
    summary = graph.wait_for_task()
    assert "carried cup to the goal without a contact" in summary
    assert summary.endswith("with the sampler lsg-bs")
    assert int({v.key: v.value for v in ros.diagnosis("sample_server", "ready").values}["requests"]) > 0
    np.testing.assert_allclose(wait_for_rest(ros, states), GOAL, atol=1e-4)
    moved = positions(states)
    np.testing.assert_allclose(moved[0], START, atol=1e-4)
    assert CHECK.first_contact(*PROBLEM, NAMES, moved) is None
    assert CHECK.link_poses(PROBLEM[1], NAMES, moved)["panda_hand_tcp"][:, 2, 0].min() >= np.cos(0.2) ** 2


def test_a_late_rviz_is_shown_the_plan(ros, graph):
    graph.check_layout()

    def drawn(topic):
        return ros.receive(MarkerArray, f"cell/{topic}_markers", qos=qos.LATCHED).markers[1:]

    def points(marker):
        return np.array([(point.x, point.y, point.z) for point in marker.points])

    cup = CHECK.link_poses(PROBLEM[1], NAMES, np.array([START, GOAL]))["panda_hand_tcp"][:, :3, 3]
    np.testing.assert_allclose(points(drawn("path")[0])[[0, -1]], cup, atol=1e-4)
    trees = drawn("tree")
    assert trees
    for tree in trees:  # each holds its root
        assert np.linalg.norm(points(tree) - cup[["start", "goal"].index(tree.ns)], axis=1).min() < 1e-4
    (samples,) = drawn("sample")
    nearer_the_start = np.linalg.norm(points(samples)[[0, -1], None] - cup, axis=2).argmin(axis=1)
    assert nearer_the_start.tolist() == [0, 1]
    assert samples.colors[0] != samples.colors[-1]
    assert len(drawn("scene")) == 10
    (held,) = drawn("held")
    assert (held.header.frame_id, held.frame_locked) == ("panda_hand_tcp", True)


def test_the_server_gives_the_samples_and_paths_of_the_model_in_process(ros, graph):
    asked, planner = (
        service_request(*PROBLEM, path_only=True, seed=3),
        ArmPlanner(ROBOT, PlannerSettings(sampler="lsg")),
    )
    request = SampleConfigurations.Request(
        start=asked.start, goals=asked.goals, objects=asked.objects, count=40
    )
    reply = ros.call(SampleConfigurations, "cell/sample_configurations", request)
    samples, steps = planner.sampler.sample(planner.checker(*PROBLEM), 40)
    np.testing.assert_allclose(np.reshape(reply.samples, (40, 7)), samples, atol=1e-5)
    np.testing.assert_array_equal(reply.steps, steps)

    ros.set_parameters("cell/arm_planner", {"sampler": "lsg"})
    reply = ros.call(PlanArm, "cell/plan_arm", asked)
    expected = planner.plan(*read_service_request(asked, ROBOT), seed=3).path
    assert (reply.sampler_used, reply.notes) == ("lsg", [])
    np.testing.assert_array_equal(np.reshape(reply.path, (-1, 7)), expected)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"count": 100_001}, "count: asks for 100,001 samples; 1 to 100,000"),
        ({"goals": [ArmGoal(named_state="ready")]}, "start: neither it nor"),
        ({"latents": [0.0] * 8, "grids": [0.0] * 5}, "do not have the sizes"),
    ],
)
def test_the_server_answers_a_malformed_request(ros, graph, fields, message):
    reply = ros.call(
        SampleConfigurations, "cell/sample_configurations", SampleConfigurations.Request(**fields)
    )
    assert not reply.success
    assert message in reply.reason


def test_the_simulator_refuses_what_a_controller_would(ros, graph, states):
    publisher = ros.node.create_publisher(JointTrajectory, "cell/joint_trajectory", 1)
    ros.spin_until(publisher.get_subscription_count, "no simulator")
    for names, position, complaint in [
        (NAMES[:1], np.nan, "finite"),
        (["elbow"], 0.0, "unknown joint"),
        (NAMES[:1], 2.0, "from the arm"),
    ]:
        publisher.publish(
            JointTrajectory(joint_names=names, points=[JointTrajectoryPoint(positions=[position])])
        )
        ros.diagnosis("arm_sim", complaint)
    np.testing.assert_allclose(wait_for_rest(ros, states), GOAL, atol=1e-4)


def test_without_its_server_the_planner_carries_on_and_says_so(ros, graph, states):
    graph.release("sample_server")
    graph["sample_server"].kill()
    first, reply = len(states), move(ros, START)
    assert reply.success, reply.reason
    assert (reply.sampler_used, "sample_server is silent" in reply.notes[0]) == ("us", True)
    ros.diagnosis("arm_planner", "planning with uniform samples")
    ros.spin_until(lambda: np.abs(positions(states[-1:]) - START).max() < 1e-4, "it never came back")
    # The request named no obstacle and no cup: an empty start brings in the node's scene.
    assert CHECK.first_contact(*PROBLEM, NAMES, positions(states[first:])) is None

    graph.restart("sample_server")
    asked = service_request(*PROBLEM, path_only=True)
    ros.spin_until(
        lambda: not ros.call(PlanArm, "cell/plan_arm", asked).notes, "the server is not used again"
    )


def test_when_the_planner_dies_the_arm_stops_on_its_path(ros, graph, states):
    graph.release("arm_planner")
    reply = move(ros, GOAL, velocity_scaling=0.002)
    assert reply.success, reply.reason
    assert "still moving" in move(ros, GOAL).reason
    ros.spin_until(lambda: np.abs(positions(states[-1:]) - START).max() > 0.02, "it never set off")
    graph["arm_planner"].kill()
    ros.set_parameters("cell/arm_executor", {"timeouts.planner_alive": 0.001})
    graph["arm_executor"].wait_for("stopped the arm: planner_alive is stale")
    rest = wait_for_rest(ros, states)
    path = sampled([point.positions for point in reply.trajectory.points], 0.0005)
    assert np.abs(path - rest).max(axis=1).min() < 0.001
    assert np.abs(rest - GOAL).max() > 0.5


def test_ctrl_c_ends_every_node_quietly(graph):
    del graph.nodes["arm_planner"]
    assert set(graph.stop().values()) == {0}
    assert not any("Traceback" in node.log for node in graph.nodes.values())
