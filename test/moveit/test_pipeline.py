"""The plugin in MoveItPy. Each success has passed the pipeline's ValidateSolution."""

import time
from dataclasses import replace

import numpy as np
import pytest
import trimesh

pytest.importorskip("moveit_msgs", reason="MoveIt is not installed")

from geometry_msgs.msg import Point, Pose, Quaternion
from moveit_msgs.msg import (
    AllowedCollisionEntry,
    BoundingVolume,
    CollisionObject,
    Constraints,
    LinkPadding,
    OrientationConstraint,
    PositionConstraint,
)
from moveit_msgs.msg import MoveItErrorCodes as Codes
from shape_msgs.msg import Plane, SolidPrimitive
from std_msgs.msg import Header

from benchmarks.arm import load_suite
from benchmarks.arm_moveit import messages, moveit_process
from benchmarks.mesh_check import MeshCheck, sampled_trajectory
from manipulator_sampler import (
    ArmPlanner,
    JointGoal,
    Request,
    Scene,
    load_problem,
    load_robot,
    plan_motion,
    shapes,
)
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF
from manipulator_sampler.formats.error_codes import Code
from manipulator_sampler.nodes.planning import STRATEGIES
from priorplan.graphs.moveit import moveit_py_parameters

NODE = "manipulator_sampler.nodes.arm_planner"
ROBOT = load_robot()
SHELF, CUP = load_problem(SCENE, REQUEST, ROBOT)
READY = dict(ROBOT.groups["panda_arm"].states["ready"])
SWING = Request(READY | {"panda_joint1": -1.0}, (JointGoal(READY | {"panda_joint1": 1.0}),), "panda_arm")
CHECK = MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)
WORLD = Header(frame_id="world")
SPEEDS = {"us": 0.05, "lsg": 0.1, "ls": 0.2}


def body(name, shape):
    return Scene((shapes.Body(name, (shape,)),))


# A post stands in the way of the shoulder, which only joint 1 moves.
POST = body("post", shapes.sphere(0.01, shapes.pose((0.085, -0.055, 0.333))))
HOPELESS = Request(READY, (JointGoal(READY | {"panda_joint1": 2.0}),), "panda_arm")


@pytest.fixture(scope="module")
def nodes(ros):
    server = ros.start("manipulator_sampler.nodes.sample_server", wait=False)
    nodes = {"planner": ros.start(NODE, {"use_sample_server": True, "sample_timeout": 30.0})}
    server.wait_until_ready()
    return nodes


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("moveit") / "log"


@pytest.fixture(scope="module")
def moveit(nodes, log):
    usual = moveit_py_parameters()["plan_request_params"] | {"planning_time": 60.0}
    sets = {
        name: {"plan_request_params": usual | {"planner_id": name, "max_velocity_scaling_factor": speed}}
        for name, speed in SPEEDS.items()
    }
    with moveit_process(log, **sets) as moveit:
        yield moveit


def solved(moveit, change, request):
    outcome = moveit.plan(change, request)
    assert (outcome.code, outcome.message) == (Codes.SUCCESS, "")
    assert outcome.reaches_goal
    return outcome.trajectory


def contact(scene, request, trajectory, check=CHECK):
    return check.first_contact(scene, request, trajectory.joint_names, sampled_trajectory(trajectory))


def received(ros):
    values = {item.key: item.value for item in ros.diagnosis("arm_planner", "").values}
    return int(values["requests"]), int(values["robots_and_meshes_received"])


def upright(tolerance, header=WORLD):
    tolerances = {
        f"absolute_{axis}_axis_tolerance": value
        for axis, value in zip("xyz", (3.1416, tolerance, tolerance), strict=True)
    }
    x_up = Quaternion(x=0.5**0.5, z=0.5**0.5, w=0.0)
    return OrientationConstraint(
        header=header, link_name="panda_hand_tcp", orientation=x_up, weight=1.0, **tolerances
    )


def at(x, y, z, frame="world"):
    ball = SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[0.001])
    region = BoundingVolume(primitives=[ball], primitive_poses=[Pose(position=Point(x=x, y=y, z=z))])
    return PositionConstraint(
        header=Header(frame_id=frame), link_name="panda_hand_tcp", constraint_region=region, weight=1.0
    )


def test_our_error_codes_are_moveits():
    assert all(getattr(Codes, code.name) == code for code in Code)


def test_a_joint_goal_comes_through_the_pipeline_as_it_was_proved(moveit):
    scene = body("box", shapes.box((0.1, 0.1, 0.6), shapes.pose((0.35, 0, 0.3))))
    trajectory = solved(moveit, *messages(ROBOT, scene, SWING, planner_id="us"))
    planner = ArmPlanner(ROBOT)
    planner.settings = planner.settings.replace(sampler="us")
    expected = plan_motion(planner, replace(scene, checks_standing=False), SWING).trajectory
    for ours, theirs in zip(expected[1:], trajectory[1:], strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-6)
    assert contact(scene, SWING, trajectory) is None


def test_a_held_cup_stays_upright_on_its_way_to_a_pose_in_an_objects_frame(moveit):
    goal = Constraints(
        position_constraints=[at(0.68, 0.24, 0.82, "bookshelf")], orientation_constraints=[upright(0.01)]
    )
    change, request = messages(ROBOT, SHELF, CUP, goal_constraints=[goal])
    request.path_constraints.orientation_constraints = [upright(0.2)]
    shelf = change.world.collision_objects[0]  # give it an origin of its own
    shelf.pose.position.z = goal.position_constraints[0].constraint_region.primitive_poses[0].position.z = (
        0.41
    )
    for pose in shelf.primitive_poses:
        pose.position.z -= 0.41
    trajectory = solved(moveit, change, request)
    assert contact(SHELF, CUP, trajectory) is None
    cup = CHECK.link_poses(CUP, trajectory.joint_names, sampled_trajectory(trajectory))["panda_hand_tcp"]
    assert np.linalg.norm(cup[-1, :3, 3] - [0.68, 0.24, 0.82]) <= 0.001
    assert cup[:, 2, 0].min() >= np.cos(0.2) ** 2


def test_the_arm_goes_round_an_octomap(moveit):
    # One occupied cell: below the root's child 7 come children 0, down to a cube of 8 x 0.02 m at the origin.
    data = np.array([3 << 14, *[3] * 11, 2], "<u2").view(np.int8).tolist()
    change, request = messages(ROBOT, Scene(), SWING)
    sensed = change.world.octomap
    sensed.header, sensed.origin.position = WORLD, Point(x=0.25, y=-0.08, z=0.45)
    sensed.octomap.id, sensed.octomap.binary, sensed.octomap.resolution, sensed.octomap.data = (
        "OcTree",
        True,
        0.02,
        data,
    )
    cube = body("cube", shapes.box((0.16, 0.16, 0.16), shapes.pose((0.33, 0, 0.53))))
    assert contact(cube, SWING, solved(moveit, *messages(ROBOT, Scene(), SWING))) is not None
    assert contact(cube, SWING, solved(moveit, change, request)) is None


def test_padding_and_the_collision_matrix_count(moveit):
    scene = body("ball", shapes.sphere(0.05, shapes.pose((0.31, 0, 0.5))))
    change, request = messages(ROBOT, scene, SWING)
    change.link_padding = [
        LinkPadding(link_name=name, padding=0.03) for name, link in ROBOT.links.items() if link.shapes
    ]
    bigger = body("ball", shapes.sphere(0.079, shapes.pose((0.31, 0, 0.5))))
    assert contact(bigger, SWING, solved(moveit, change, request)) is None

    change, request = messages(ROBOT, scene, SWING)
    matrix, names = change.allowed_collision_matrix, list(ROBOT.links)
    matrix.entry_names, matrix.default_entry_names, matrix.default_entry_values = names, ["ball"], [True]
    matrix.entry_values = [
        AllowedCollisionEntry(enabled=[frozenset((a, b)) in ROBOT.allowed for b in names]) for a in names
    ]
    assert contact(scene, SWING, solved(moveit, change, request)) is not None


def test_the_arm_goes_round_a_cone(moveit):
    change, request = messages(
        ROBOT, body("it", shapes.cylinder(0.2, 0.7, shapes.pose((0.35, 0, 0.35)))), SWING
    )
    change.world.collision_objects[0].primitives[0].type = SolidPrimitive.CONE
    surface = trimesh.creation.cone(0.2, 0.7)
    cone = body("it", shapes.mesh(surface.vertices, surface.faces, shapes.pose((0.35, 0, 0))))
    assert contact(cone, SWING, solved(moveit, *messages(ROBOT, Scene(), SWING))) is not None
    assert contact(cone, SWING, solved(moveit, change, request)) is None


def test_a_floor_may_cut_the_base_but_not_the_arm(moveit):
    def floor(height):
        change, request = messages(ROBOT, Scene(), SWING)
        plane = Plane(coef=[0.0, 0.0, 2.0, -2 * height])
        change.world.collision_objects = [
            CollisionObject(header=WORLD, id="floor", planes=[plane], plane_poses=[Pose()])
        ]
        return moveit.plan(change, request).code

    assert (floor(0.05), floor(0.5)) == (Codes.SUCCESS, Codes.START_STATE_IN_COLLISION)


@pytest.mark.parametrize("planner_id", STRATEGIES)
def test_each_planner_id_plans(moveit, planner_id):
    outcome = moveit.plan(*messages(ROBOT, SHELF, CUP, planner_id=planner_id))
    assert (outcome.code, outcome.planner_id) == (Codes.SUCCESS, planner_id)


@pytest.mark.parametrize(
    ("scene", "fields", "code", "cause"),
    [
        (Scene(), {"planner_id": "RRTConnect"}, Codes.PLANNING_FAILED, "unknown planner id 'RRTConnect'"),
        (
            body("it", shapes.sphere(0.1, shapes.pose((0.17, -0.26, 0.55)))),
            {},
            Codes.START_STATE_IN_COLLISION,
            "in 'it'",
        ),
        (
            body("it", shapes.sphere(0.1, shapes.pose((0.17, 0.26, 0.55)))),
            {},
            Codes.GOAL_IN_COLLISION,
            "the goal is in",
        ),
        (
            Scene(),
            {"goal_constraints": [Constraints(position_constraints=[at(3.0, 0.0, 0.0)])]},
            Codes.NO_IK_SOLUTION,
            "no joint",
        ),
        (
            Scene(),
            {"goal_constraints": [Constraints(position_constraints=[at(0.4, 0.0, 0.4, "eye")])]},
            Codes.FRAME_TRANSFORM_FAILURE,
            "unknown frame 'eye'",
        ),
        (
            Scene(),
            {"path_constraints": Constraints(orientation_constraints=[upright(0.1)])},
            Codes.START_STATE_VIOLATES_PATH_CONSTRAINTS,
            "the start breaks",
        ),
    ],
)
def test_a_failure_has_its_code_and_its_cause_in_the_log(moveit, log, scene, fields, code, cause):
    outcome = moveit.plan(*messages(ROBOT, scene, SWING, **fields))
    assert outcome.code == code
    assert cause in outcome.message
    assert f"No plan: {outcome.message}" in log.read_text()


def test_a_deadline_and_terminate_end_a_hopeless_plan(moveit):
    assert moveit.plan(*messages(ROBOT, POST, HOPELESS, allowed_planning_time=0.2)).code == Codes.TIMED_OUT
    future = moveit.submit(*messages(ROBOT, POST, HOPELESS, allowed_planning_time=3600.0))
    while not future.done():
        time.sleep(0.5)
        moveit.terminate()
    assert future.result().code == Codes.PREEMPTED
    solved(moveit, *messages(ROBOT, Scene(), SWING))  # so the node has stopped too


def test_parallel_requests_do_not_mix(moveit):
    outcomes = moveit.plan_at_once(*messages(ROBOT, Scene(), SWING), list(SPEEDS))
    fastest = {outcome.planner_id: np.abs(outcome.trajectory.velocities).max() for outcome in outcomes}
    assert fastest == pytest.approx({name: 2.175 * speed for name, speed in SPEEDS.items()}, rel=0.01)


def test_robots_and_meshes_travel_once_and_again_after_a_restart(ros, nodes, moveit):
    plate = body("plate", shapes.mesh([[0.25, 0, 0], [0.6, 0, 0], [0.3, 0, 0.6]], [[0, 1, 2]], shapes.pose()))
    problem = messages(ROBOT, plate, SWING)
    solved(moveit, *problem)
    assert nodes["planner"].stop() == 0
    missing = moveit.plan(*messages(ROBOT, plate, SWING, allowed_planning_time=0.2))
    assert missing.code == Codes.COMMUNICATION_FAILURE
    assert "arm_planner" in missing.message

    nodes["planner"] = ros.start(NODE)
    for _ in range(3):
        assert contact(plate, SWING, solved(moveit, *problem)) is None
    ros.spin_until(lambda: received(ros)[0] >= 4, "the requests are not counted")
    assert received(ros) == (
        4,
        2,
    )  # one more than was planned, which learnt that the robot and mesh were missing


@pytest.mark.parametrize(("name", "every", "count"), [("panda", 3, 140), ("ur5", 10, 14)])
@pytest.mark.usefixtures("data", "nodes")
def test_public_problems_pass_moveits_validation_and_the_mesh_check(log, name, every, count):
    suite = load_suite(name, every)
    check = MeshCheck(suite.urdf, suite.srdf)
    assert len(suite.problems) == count
    with moveit_process(log, suite.urdf, suite.srdf) as moveit:
        for problem in suite.problems:
            assert contact(*problem, solved(moveit, *messages(suite.robot, *problem)), check) is None


def test_a_node_that_dies_in_a_plan_does_not_hang_moveit(ros, nodes, moveit):
    future = moveit.submit(*messages(ROBOT, POST, HOPELESS, allowed_planning_time=2.0))
    nodes["planner"].kill()
    assert future.result(timeout=60).code in (Codes.TIMED_OUT, Codes.COMMUNICATION_FAILURE)
