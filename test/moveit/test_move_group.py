"""moveit.launch.py under the real `ros2 launch`: move_group, the example, and `get_motion_plan`."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("moveit_msgs", reason="MoveIt is not installed")

from moveit_msgs.msg import MoveItErrorCodes as Codes
from moveit_msgs.srv import GetMotionPlan, QueryPlannerInterfaces
from sensor_msgs.msg import JointState

from benchmarks.arm_moveit import messages
from benchmarks.mesh_check import MeshCheck, sampled_trajectory
from manipulator_sampler import load_problem, load_robot
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF
from manipulator_sampler.formats.motions import read_trajectory
from manipulator_sampler.nodes.planning import STRATEGIES

ROOT = Path(__file__).parents[2]
ROBOT = load_robot()
PROBLEM = load_problem(SCENE, REQUEST, ROBOT)
CHECK = MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)


@pytest.fixture(scope="module")
def launch(ros):
    if not shutil.which("ros2"):
        pytest.skip("the command ros2 is not installed")
    launch = ros.spawn(["ros2", "launch", "priorplan", "moveit.launch.py", "rviz:=false"])
    for text in ("[arm_planner]: ready", "[sample_server]: ready", "move_group has the scene"):
        launch.wait_for(text)
    return launch


def ask(ros, service, **fields):
    request = messages(ROBOT, *PROBLEM, **fields)[1]
    request.start_state.is_diff = True
    return ros.call(
        GetMotionPlan, service, GetMotionPlan.Request(motion_plan_request=request)
    ).motion_plan_response


@pytest.mark.usefixtures("launch")
@pytest.mark.parametrize("service", ["plan_kinematic_path", "get_motion_plan"])
def test_the_cup_is_planned_from_the_current_state_in_move_groups_scene(ros, service):
    response = ask(ros, service, planner_id="lsg-bs")
    assert response.error_code.val == Codes.SUCCESS
    trajectory = read_trajectory(response.trajectory.joint_trajectory)
    ends = [
        [place[name] for name in trajectory.joint_names]
        for place in (PROBLEM[1].start, PROBLEM[1].goals[0].positions)
    ]
    np.testing.assert_allclose(trajectory.positions[[0, -1]], ends, atol=1e-4)
    assert CHECK.first_contact(*PROBLEM, trajectory.joint_names, ends) is not None
    assert CHECK.first_contact(*PROBLEM, trajectory.joint_names, sampled_trajectory(trajectory)) is None


def test_a_failure_has_its_cause(ros, launch):
    assert ask(ros, "plan_kinematic_path", planner_id="BiRRT").error_code.val != Codes.SUCCESS
    launch.wait_for("No plan: request: planner_id: unknown planner id 'BiRRT'")
    code = ask(ros, "get_motion_plan", group_name="leg").error_code
    assert (code.val, "unknown group 'leg'" in code.message) == (Codes.INVALID_GROUP_NAME, True)


@pytest.mark.usefixtures("launch")
def test_the_plugin_lists_the_nodes_strategies(ros):
    (interface,) = ros.call(
        QueryPlannerInterfaces, "query_planner_interface", QueryPlannerInterfaces.Request()
    ).planner_interfaces
    assert (interface.pipeline_id, tuple(interface.planner_ids)) == ("priorplan", STRATEGIES)


def test_the_example_carries_the_cup_there_and_back(ros, launch):
    for height in (0.82, 0.22):
        example = ros.spawn([sys.executable, str(ROOT / "examples/moveit_cup.py")])
        assert example.wait() == 0, example.log
        state = ros.receive(JointState, "joint_states")
        cup = CHECK.link_poses(PROBLEM[1], state.name, np.array([state.position]))["panda_hand_tcp"][0]
        assert cup[2, 3] == pytest.approx(height, abs=0.004)
    assert "have touched" not in launch.log


def test_without_move_group_the_scene_is_the_nodes_own_or_there_is_no_plan(ros):
    node = "manipulator_sampler.nodes.arm_planner"
    ros.start(node, namespace="bare")
    assert (
        "run move_group, or set the parameter `scene`" in ask(ros, "bare/get_motion_plan").error_code.message
    )
    ros.start(node, {"scene": SCENE, "request": REQUEST}, namespace="own")
    driver, start = ros.node.create_publisher(JointState, "own/joint_states", 1), PROBLEM[1].start
    responses = []

    def is_planned():
        driver.publish(JointState(name=list(start), position=list(start.values())))
        responses.append(ask(ros, "own/get_motion_plan"))
        return responses[-1].error_code.val == Codes.SUCCESS

    ros.spin_until(is_planned, "no plan")
    trajectory = read_trajectory(responses[-1].trajectory.joint_trajectory)
    assert CHECK.first_contact(*PROBLEM, trajectory.joint_names, sampled_trajectory(trajectory)) is None


def test_ctrl_c_ends_the_launch(launch):
    assert launch.stop() == 0
    assert "Traceback" not in launch.log
