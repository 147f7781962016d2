from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("priorplan_msgs")

from geometry_msgs.msg import Point, Quaternion
from priorplan_msgs.msg import ArmCloud, ArmContact, ArmGoal, ArmObject, ArmPadding
from priorplan_msgs.srv import PlanArm
from sensor_msgs.msg import JointState, PointCloud2, PointField
from shape_msgs.msg import SolidPrimitive
from std_srvs.srv import Trigger

from benchmarks.arm_requests import service_request
from benchmarks.mesh_check import MeshCheck
from manipulator_sampler import Scene, load_problem, load_robot
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.formats.description import DEFAULT_LIMITS, DEFAULT_SRDF, DEFAULT_URDF
from manipulator_sampler.formats.service import read_service_request

NODE = "manipulator_sampler.nodes.arm_planner"
ROBOT = load_robot()
PROBLEM = load_problem(SCENE, REQUEST, ROBOT)
X_UP = Quaternion(x=0.5**0.5, z=0.5**0.5, w=0.0)


@pytest.fixture(scope="module")
def node(ros):
    robot = {"robot_description": DEFAULT_URDF.read_text(), "robot_description_semantic": DEFAULT_SRDF}
    return ros.start(NODE, robot | {"joint_limits": DEFAULT_LIMITS}, namespace="left")


@pytest.fixture
def call(ros, node):
    return lambda request: ros.call(PlanArm, "left/plan_arm", request)


def test_a_pose_goal_with_the_cup_upright_comes_back_timed(call):
    request = service_request(*PROBLEM, velocity_scaling=0.2, upright_link="panda_hand_tcp")
    request.upright_orientation.quaternion, request.upright_tolerance = X_UP, [3.15, 0.2, 0.2]
    goal = ArmGoal(link="panda_hand_tcp", orientation_tolerance=[3.15, 0.01, 0.01])
    goal.pose.pose.position, goal.pose.pose.orientation = Point(x=0.68, y=0.24, z=0.82), X_UP
    request.goals = [goal]
    reply = call(request)
    assert (reply.success, reply.reason) == (True, "")
    points, check = reply.trajectory.points, MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)
    positions = np.array([point.positions for point in points])
    times = np.array([point.time_from_start.sec + 1e-9 * point.time_from_start.nanosec for point in points])
    np.testing.assert_array_equal(positions[[0, -1]], np.reshape(reply.path, (-1, 7))[[0, -1]])
    assert 0.2 * 2 < np.abs(np.diff(positions, axis=0) / np.diff(times)[:, None]).max() <= 0.2 * 2.61
    assert check.first_contact(*PROBLEM, reply.trajectory.joint_names, positions) is None
    cup = check.link_poses(PROBLEM[1], reply.joint_names, positions)["panda_hand_tcp"]
    assert np.linalg.norm(cup[-1, :3, 3] - [0.68, 0.24, 0.82]) <= 0.001
    assert cup[:, 2, 0].min() >= np.cos(0.2) ** 2
    request.flat = True
    flat = call(request)
    assert not flat.trajectory.points
    np.testing.assert_allclose(flat.times, times, atol=1e-9)
    for field in ("positions", "velocities", "accelerations"):
        assert list(getattr(flat, field)) == [value for point in points for value in getattr(point, field)]


def cloud_at(frame):
    fields = [
        PointField(name=axis, offset=4 + 4 * i, datatype=PointField.FLOAT32, count=1)
        for i, axis in enumerate("xyz")
    ]
    data = np.array([[9, np.nan, 0, 0], [9, 0, 0, 0]], np.float32).tobytes()
    points = PointCloud2(height=1, width=2, fields=fields, point_step=16, row_step=32, data=data)
    points.header.frame_id = frame
    return ArmCloud(points=points)


def ball(name, radius=0.03, x=0.0, **fields):
    item = ArmObject(
        id=name, primitives=[SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[radius])], **fields
    )
    item.pose.position.x = x
    return item


def test_objects_are_placed_in_links_and_in_earlier_objects():
    start = JointState(name=list(PROBLEM[1].start), position=list(PROBLEM[1].start.values()))
    first = ball("first", x=0.5, frame_id="panda_link4")
    first.pose.orientation = Quaternion(z=3.0, w=3.0)  # a quarter turn, of any length
    objects = [
        first,
        ball("second", x=0.2, frame_id="first"),
        ball("kept", x=0.3, frame_id="world", held_by="panda_hand"),
    ]
    message = PlanArm.Request(start=start, goals=[ArmGoal(named_state="ready")], objects=objects)
    scene, request = read_service_request(message, ROBOT)
    links = MeshCheck(DEFAULT_URDF).link_poses(PROBLEM[1], [], np.empty((1, 0)))
    centres = [body.shapes[0].pose[:, 3] for body in scene.obstacles]
    np.testing.assert_allclose(
        centres, [[0.5, 0, 0, 1], [0.5, 0.2, 0, 1]] @ links["panda_link4"][0].T, atol=1e-12
    )
    kept = links["panda_hand"][0] @ request.held[0].shapes[0].pose[:, 3]
    np.testing.assert_allclose(kept, [0.3, 0, 0, 1], atol=1e-12)


def test_clouds_meshes_contacts_and_padding_all_count(call):
    def reason(**fields):
        request = service_request(Scene(), replace(PROBLEM[1], held=()), path_only=True)
        request.goals = [ArmGoal(named_state="ready")]
        for name, value in fields.items():
            setattr(request, name, value)
        return call(request).reason

    clouds = [cloud_at("panda_link6")]
    assert "<cloud>" in reason(clouds=clouds)
    assert reason(clouds=clouds, contacts=[ArmContact(first="<cloud>")]) == ""
    but_one = [ArmContact(first="<cloud>"), ArmContact(first="<cloud>", second="panda_link6", allowed=False)]
    assert "panda_link6" in reason(clouds=clouds, contacts=but_one)
    roof = [
        ArmObject(
            id="roof",
            mesh_vertices=[-2.0, -2.0, 1.2, 2.0, -2.0, 1.2, 0.0, 2.0, 1.2],
            mesh_triangles=[0, 1, 2],
        )
    ]
    assert reason(objects=roof) == ""
    assert "roof" in reason(objects=roof, padding=[ArmPadding(link_name="panda_link4", padding=0.7)])


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("goals", [], "request: goals: is empty"),
        ("goals", [ArmGoal()], "goals[0]: set exactly one"),
        (
            "goals",
            [ArmGoal(joints=JointState(name=["j"], position=[0.0]))],
            "goals[0].joints[0].joint_name: unknown",
        ),
        ("start", JointState(name=["panda_joint1"], position=[float("nan")]), "start.position[0]"),
        (
            "objects",
            [ArmObject(id="a", primitives=[SolidPrimitive(type=4)])],
            "objects[0].primitives[0]: the shape 'cone'",
        ),
        ("objects", [ArmObject(id="a", mesh_vertices=[0.0])], "objects[0].mesh_vertices"),
        ("objects", [ArmObject(id="a")], "objects[0]: 'a' has no primitives"),
        ("objects", [ball("a", x=float("nan"))], "objects[0].pose: expected finite"),
        ("objects", [ball("a", radius=-1.0)], "objects[0].primitives[0]: expected dimensions"),
        ("objects", [ball("panda_hand")], "objects[0].id: needs a name that no link has"),
        ("objects", [ball("a", frame_id="camera")], "objects[0].frame_id: unknown frame 'camera'"),
        ("objects", [ball("a", held_by="claw")], "objects[0].held_by: unknown link 'claw'"),
        ("clouds", [ArmCloud()] * 101, "101 clouds, more than the limit of 100"),
        ("goals", [ArmGoal()] * 1001, "1,001 entries, more than the limit of 1,000"),
        ("start", JointState(), "start: is empty, and joint_states has not given 'panda_joint1'"),
        ("execute", True, "execute: needs an empty start"),
        ("clouds", [cloud_at("camera")], "unknown frame 'camera'"),
        ("clouds", [ArmCloud()], "clouds[0]: needs the fields"),
        ("velocity_scaling", 2.0, "request: velocity_scaling"),
    ],
)
def test_a_bad_request_is_answered_and_the_node_lives(call, field, value, message):
    request = service_request(*PROBLEM)
    setattr(request, field, value)
    reply = call(request)
    assert not reply.success
    assert message in reply.reason
    assert call(service_request(*PROBLEM, path_only=True)).success


def test_a_hopeless_plan_can_be_cancelled(ros, node):
    def cancel():
        return ros.call(Trigger, "left/cancel_plan", Trigger.Request()).success

    assert not cancel()
    # A post stands in the way of the shoulder, which only joint 1 moves.
    ready = ROBOT.groups["panda_arm"].states["ready"]
    request = PlanArm.Request(
        time_limit=600.0, start=JointState(name=list(ready), position=list(ready.values()))
    )
    request.goals = [ArmGoal(joints=JointState(name=["panda_joint1"], position=[2.0]))]
    post = ArmObject(id="post", primitives=[SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[0.01])])
    post.pose.position = Point(x=0.085, y=-0.055, z=0.333)
    request.objects = [post]
    client = ros.node.create_client(PlanArm, "left/plan_arm")
    ros.spin_until(client.service_is_ready, "no service")
    future = client.call_async(request)
    while not (cancel() or future.done()):
        pass
    ros.spin_until(future.done, "no reply")
    assert future.result().reason == "cancelled"


def test_ctrl_c_ends_it_quietly(node):
    assert node.stop() == 0
    assert "Traceback" not in node.log
