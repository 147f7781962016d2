"""The service that the MoveIt plugin calls, asked as the plugin asks it. It needs no MoveIt."""

import math

import numpy as np
import pytest
import yaml

pytest.importorskip("priorplan_msgs")

from priorplan_msgs.msg import ArmBodies, ArmDescription, ArmGeometry
from priorplan_msgs.srv import PlanForMoveIt
from std_msgs.msg import UInt64

from benchmarks.mesh_check import sampled_trajectory
from manipulator_sampler import shapes
from manipulator_sampler.formats import plugin_bodies
from manipulator_sampler.formats.error_codes import Code
from manipulator_sampler.timing import Trajectory

# A gantry slides a cube of 0.1 m along x and y. The node has never heard of it, and cannot find its mesh.
URDF = """<robot name="gantry"><link name="base"/><link name="bridge"/>
<link name="head"><collision><geometry><mesh filename="package://nowhere/head.stl"/></geometry></collision></link>
<joint name="x" type="prismatic"><parent link="base"/><child link="bridge"/><origin xyz="0 0 0.5"/>
  <axis xyz="1 0 0"/><limit lower="-9" upper="9" velocity="9" effort="1"/></joint>
<joint name="y" type="prismatic"><parent link="bridge"/><child link="head"/>
  <axis xyz="0 1 0"/><limit lower="-9" upper="9" velocity="9" effort="1"/></joint></robot>"""
SRDF = '<robot name="gantry"><group name="slides"><chain base_link="base" tip_link="head"/></group></robot>'
LIMITS = [-1.0, 1.0, 0.5, 2.0, -0.4, 0.4, 0.25, math.nan]
ROBOT_KEY = 7


def bodies(*items):
    """Each item is a name, a kind, its sizes, its position and perhaps a key."""
    return ArmBodies(
        names=[item[0] for item in items],
        owners=range(len(items)),
        kinds=[item[1] for item in items],
        sizes=[float(size) for item in items for size in (*item[2], 0, 0, 0, 0)[:4]],
        poses=[value for item in items for value in shapes.pose(item[3]).ravel().tolist()],
        keys=[(*item, 0)[4] for item in items],
    )


LINKS = bodies(("base", ArmBodies.BOX, [0.2] * 3, (0, 0, 0)), ("head", ArmBodies.BOX, [0.1] * 3, (0, 0, 0)))
DESCRIPTION = ArmDescription(urdf=URDF, srdf=SRDF, links=LINKS, joint_names=["x", "y"], limits=LIMITS)
PILLAR = ("pillar", ArmBodies.BOX, [0.2, 0.2, 2], (0, 0, 0))  # it also runs through the base
WALL = ("wall", ArmBodies.BOX, [0.1, 9, 2], (0, 0, 0))


def request(*world, goal=(0.8, 0.0), asked=(), **fields):
    constraints = [
        {"joint_name": name, "position": position} for name, position in zip("xy", goal, strict=True)
    ]
    text = {"group_name": "slides", "goal_constraints": [{"joint_constraints": constraints}], **dict(asked)}
    usual = {
        "robot_key": ROBOT_KEY,
        "robot": [DESCRIPTION],
        "joint_names": ["x", "y"],
        "positions": [-0.8, 0.0],
    }
    usual |= {"request": yaml.safe_dump(text), "root_pose": np.eye(4).ravel(), "world": bodies(*world)}
    return PlanForMoveIt.Request(**usual | fields)


@pytest.fixture(scope="module")
def call(ros):
    ros.start("manipulator_sampler.nodes.arm_planner", {"use_sample_server": True})
    return lambda message: ros.call(PlanForMoveIt, "plan_for_moveit", message)


def track(reply):
    """Return positions (n, 2) every millimetre along the reply's spline."""
    assert (reply.error_code, reply.reason) == (Code.SUCCESS, "")
    tables = (
        np.reshape(values, (-1, 2)) for values in (reply.positions, reply.velocities, reply.accelerations)
    )
    return sampled_trajectory(Trajectory(("x", "y"), np.array(reply.times), *tables), 0.001)


def clearance(reply, half_size):
    """Return how far the head's centre keeps from a square on the origin, along x or y."""
    return np.abs(track(reply)).max(axis=1).min() - half_size


def test_a_robot_and_a_mesh_are_asked_for_once(call):
    plate = ("plate", ArmBodies.MESH, [], (0, 0, 0), 11)
    mesh = ArmGeometry(key=11, values=[0.0, -0.1, 0.0, 0.0, 0.1, 0.5, 0.0, -0.1, 1.0], triangles=[0, 1, 2])
    assert sorted(call(request(plate, robot=[])).missing) == [ROBOT_KEY, 11]
    first, again = call(request(plate, geometries=[mesh])), call(request(plate, robot=[]))
    assert again.positions == first.positions
    assert clearance(again, 0.1) > 0.05


def test_moveits_limits_replace_the_urdfs_and_a_missing_one_is_assumed(call):
    reply = call(request(PILLAR, goal=(0.8, 0.7)))
    assert clearance(reply, 0.1) > 0.05
    np.testing.assert_allclose(track(reply)[[0, -1]], [[-0.8, 0], [0.8, 0.4]], atol=1e-9)
    assert (np.abs(np.reshape(reply.velocities, (-1, 2))) <= [0.5, 0.25]).all()
    assert (np.abs(np.reshape(reply.accelerations, (-1, 2))) <= [2, 1]).all()
    assert "the goal 0.7 of 'y' is past its limit" in reply.notes[0]
    assert "limit for y: assuming 1" in reply.notes[-1]


def test_held_objects_voxels_padding_and_allowed_pairs_count(call):
    tray = bodies(("tray", ArmBodies.BOX, [0.3, 0.3, 0.02], (0, 0, 0)))
    assert clearance(call(request(PILLAR, held=tray, held_by=["head"])), 0.1) > 0.15
    voxels = ArmGeometry(key=12, values=[0.0, 0.0, 0.0, 0.4, 0.9, 0.3, 0.0, 0.02])
    sensed = request(("<octomap>", ArmBodies.VOXELS, [], (0, 0, 0.5), 12), geometries=[voxels])
    assert clearance(call(sensed), 0.2) > 0.05
    # MoveIt pads the head to a cube of 0.2 m, corners and all.
    padded = {"padded_links": ["head"], "paddings": [0.05], "scales": [1.0]}
    assert clearance(call(request(PILLAR, **padded)), 0.1) > 0.1
    assert call(request(PILLAR, positions=[-0.201, 0.0], **padded)).success
    assert clearance(call(request(WALL, allowed=[1, 2])), 0.0) < 0.001


@pytest.mark.parametrize(
    ("message", "code", "cause"),
    [
        (request(PILLAR, positions=[0.0, 0.0]), Code.START_STATE_IN_COLLISION, "deep in 'pillar'"),
        (request(PILLAR, goal=(0.0, 0.0)), Code.GOAL_IN_COLLISION, "deep in 'pillar'"),
        (
            request(("floor", ArmBodies.PLANE, [0, 0, 2, -0.4], (5, 5, 0.3))),
            Code.START_STATE_IN_COLLISION,
            "'floor'",
        ),
        (request(("tip", ArmBodies.CONE, [0.1, 0.92], (-0.8, 0, 0))), Code.START_STATE_IN_COLLISION, "'tip'"),
        (request(WALL, asked={"allowed_planning_time": 0.05}), Code.TIMED_OUT, "no path was found in 0.05 s"),
        (request(positions=[-3.0, 0.0]), Code.START_STATE_INVALID, "outside its limits"),
        (request(asked={"group_name": "leg"}), Code.INVALID_GROUP_NAME, "unknown group 'leg'"),
        (request(asked={"goal_constraints": []}), Code.INVALID_GOAL_CONSTRAINTS, "is empty"),
        (request(asked={"planner_id": "RRT"}), Code.PLANNING_FAILED, "unknown planner id 'RRT'"),
        (request(allowed=[0, 9]), Code.PLANNING_FAILED, "indices below 2"),
        (
            request(("it", ArmBodies.BOX, [math.nan], (0, 0, 0))),
            Code.PLANNING_FAILED,
            "world.sizes: expected finite",
        ),
        (request(("it", ArmBodies.MESH, [], (0, 0, 0))), Code.PLANNING_FAILED, "cannot have a shape"),
        (request(robot_key=8, robot=[ArmDescription(urdf="arm.urdf")]), Code.PLANNING_FAILED, "XML"),
    ],
)
def test_a_failure_has_moveits_code(call, message, code, cause):
    reply = call(message)
    assert (reply.success, reply.error_code) == (False, code)
    assert cause in reply.reason


def test_a_learned_strategy_without_its_server_plans_and_says_so(ros, call):
    reply = call(request(PILLAR, asked={"planner_id": "lsg"}))
    assert reply.success
    assert "sample_server is silent: planning with uniform samples" in reply.notes
    ros.diagnosis("arm_planner", "sample_server is not running")


def test_a_cancellation_ends_its_own_request_alone_even_while_that_waits(ros, call):
    client = ros.node.create_client(PlanForMoveIt, "plan_for_moveit")
    cancel = ros.node.create_publisher(UInt64, "plan_for_moveit/cancel", 10)
    ros.spin_until(lambda: client.service_is_ready() and cancel.get_subscription_count(), "no node")
    running, waiting = (
        client.call_async(request(WALL, id=id, asked={"allowed_planning_time": 600})) for id in (1, 2)
    )
    spared = client.call_async(request(PILLAR, id=3))
    for id in (2, 1):
        cancel.publish(UInt64(data=id))
    ros.spin_until(spared.done, "no reply")
    codes = [future.result().error_code for future in (running, waiting, spared)]
    assert codes == [Code.PREEMPTED, Code.PREEMPTED, Code.SUCCESS]


def test_old_geometry_makes_room_but_never_what_a_request_needs(monkeypatch):
    monkeypatch.setattr(plugin_bodies, "MAX_KEPT_BYTES", 1500)
    kept = plugin_bodies.Geometries()

    def update(sent, *named):
        return kept.update([ArmGeometry(key=key, values=[0.0] * 4) for key in sent], [ArmBodies(keys=named)])

    assert update([1, 2], 1, 2) == update([], 1, 2) == update([3], 3) == []
    assert update([], 1, 2, 3) == [1, 2]
