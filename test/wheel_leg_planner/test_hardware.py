"""The graph of `sim:=none`. The test is the robot: it sends the sensors, and hears the commands."""

import math
from array import array
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

messages = pytest.importorskip("priorplan_msgs.msg")

from geometry_msgs.msg import Quaternion, TransformStamped, Twist, Vector3  # noqa: E402
from rosgraph_msgs.msg import Clock  # noqa: E402
from sensor_msgs.msg import JointState, PointCloud2, PointField  # noqa: E402
from std_msgs.msg import Float64MultiArray  # noqa: E402
from std_srvs.srv import SetBool  # noqa: E402

from priorplan_core.paths import data_path  # noqa: E402
from priorplan_core.ros import qos  # noqa: E402
from priorplan_core.ros.messages import header, odometry_message, time_message  # noqa: E402

LEGS, WHEELS = [f"hip{k}" for k in range(6)], [f"hub{k}" for k in range(6)]
SIGNS, OFFSETS = np.array([1.0, 1, 1, -1, -1, -1]), np.linspace(0.1, 0.6, 6)
STANCE = SIGNS * np.radians([-45, -45, 45] * 2) + OFFSETS
STATES = "joint_state_broadcaster/joint_states"
PATIENCE = 1000.0  # of the timeouts, so that only what a test does makes an input stale

BODY = np.eye(4)
BODY[:3, :3], BODY[:3, 3] = Rotation.from_euler("z", -2.0).as_matrix(), (12.0, 5.0, 7.0)

# Each driver's point, as (name, type, offset), and its size.
LAYOUTS = {
    "velodyne": (
        [("x", "<f4", 0), ("y", "<f4", 4), ("z", "<f4", 8), ("ring", "<u2", 16), ("time", "<f4", 18)],
        22,
    ),
    "ouster": (
        [("x", "<f4", 0), ("y", "<f4", 4), ("z", "<f4", 8), ("t", "<u4", 20), ("range", "<u4", 32)],
        48,
    ),
    "doubles": ([("intensity", ">f4", 0), ("z", ">f8", 4), ("y", ">f8", 12), ("x", ">f8", 20)], 28),
}
TYPES = {"u2": PointField.UINT16, "u4": PointField.UINT32, "f4": PointField.FLOAT32, "f8": PointField.FLOAT64}


def ground(edge, frame="lidar"):
    """Points of level ground with a 0.25 m step at `edge` [m] ahead of the body."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(0.9, 4.5, 0.018), np.linspace(-0.36, 0.36, 8)))
    points = np.column_stack([x, y, 0.25 * (x > edge) - 0.337])
    return points @ BODY[:3, :3].T + BODY[:3, 3] if frame == "odom" else points - (0.55, 0, 0.41)


def cloud(points, layout="velodyne", frame="lidar"):
    """An organised cloud of four padded rows, with rays that have no return."""
    fields, size = LAYOUTS[layout]
    names, formats, offsets = zip(*fields, strict=True)
    points = np.vstack([points, np.zeros((4, 3)), np.full((4, 3), np.nan), np.full((4, 3), np.inf)])
    rows = np.zeros(
        (4, len(points) // 4 + 1), {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    )
    for axis, values in zip("xyz", points.T, strict=True):
        rows[axis][:, :-1] = values.reshape(4, -1)
    return PointCloud2(
        header=header(frame),
        height=4,
        width=len(points) // 4,
        fields=[
            PointField(name=name, offset=at, datatype=TYPES[kind[1:]], count=1) for name, kind, at in fields
        ],
        is_bigendian=layout == "doubles",
        point_step=size,
        row_step=rows[0].nbytes,
        data=array("B", rows.tobytes()),
    )


class Hardware:
    """Sends `inputs` and the clock 20 times a second. A test may change or remove them, or set `stamps`."""

    def __init__(self, ros, graph):
        self.ros, self.graph, self.time = ros, graph, 100.0
        self.legs = ros.record(Float64MultiArray, "leg_controller/commands")
        self.wheels = ros.record(Float64MultiArray, "wheel_controller/commands")
        self.mend()
        publish = ros.node.create_publisher
        self._publishers = {topic: publish(type(sent), topic, 5) for topic, sent in self.inputs.items()}
        self._clock = publish(Clock, "/clock", 1)
        ros.node.create_timer(0.05, self._send)

    def mend(self):
        self.stamps = {}  # by topic, as a function of the time
        self.inputs = {
            "odom": odometry_message("odom", "base_link", 0, BODY, np.zeros(3), np.zeros(3)),
            STATES: JointState(name=(LEGS + WHEELS)[::-1], position=[*STANCE, *[math.nan] * 6][::-1]),
            "points": cloud(ground(3.0)),
            "cmd_vel": Twist(linear=Vector3(x=0.5)),
        }

    def enable(self):
        assert self.ros.call(SetBool, "enable", SetBool.Request(data=True)).success

    def wait_for_wheels(self, rate):
        self.wheels.clear()
        wanted = pytest.approx(SIGNS * rate, abs=1e-3)
        self.ros.spin_until(lambda: self.wheels and list(self.wheels[-1].data) == wanted, f"no {rate} rad/s")

    def wait_for_stop(self):
        self.ros.spin_until(lambda: not any(self.wheels[-1].data), "the wheels never stopped")

    def set_timeout(self, node, topic, seconds):
        self.ros.set_parameters(f"/{node}", {f"timeouts.{topic}": seconds / PATIENCE})

    def _send(self):
        self.time += 0.05
        for topic, message in self.inputs.items():
            if topic != "cmd_vel":
                message.header.stamp = time_message(self.stamps.get(topic, float)(self.time))
            self._publishers[topic].publish(message)
        self._clock.publish(Clock(clock=time_message(self.time)))


@pytest.fixture(scope="module")
def started(ros):
    adapter = {"leg_joints": LEGS, "wheel_joints": WHEELS, "leg_offsets": OFFSETS.tolist()}
    adapter |= {"leg_signs": SIGNS.tolist(), "wheel_signs": SIGNS.tolist()}
    parameters = {"/**": {"timeout_scale": PATIENCE}, "ros2_control_adapter": adapter}
    nodes = ["ros2_control_adapter", "motion_controller", "obstacle_detector"]
    hardware = Hardware(
        ros, ros.launch("wheel_leg", {"sim": "none", "use_sim_time": "true"}, parameters, only=nodes)
    )
    with ros.diagnosing("motion_controller", "call `enable`"):
        ros.receive(messages.GroundAhead, "obstacle")
    hardware.unasked = list(hardware.legs), list(hardware.wheels)
    return hardware


@pytest.fixture
def driving(started):
    started.mend()
    started.enable()
    started.wait_for_wheels(0.5 / 0.125)
    return started


def test_nothing_moves_before_enable(started):
    legs, wheels = started.unasked
    assert not legs
    assert not np.any([message.data for message in wheels])


def test_the_hardwares_names_signs_and_offsets_hold_both_ways(driving, ros):
    assert list(driving.legs[-1].data) == pytest.approx(STANCE)
    joints = ros.receive(JointState, "joint_states")
    assert joints.position[joints.name.index("right_rear_shoulder")] == pytest.approx(math.radians(45))


def test_the_controller_file_matches_the_adapter(started, ros):
    sections = yaml.safe_load(data_path("config/wheel_leg/controllers.yaml").read_bytes())
    controllers = {
        name.removeprefix("/**/"): section["ros__parameters"] for name, section in sections.items()
    }
    names = ros.receive(JointState, "joint_states").name
    assert controllers["leg_controller"] == {"interface_name": "position", "joints": names[:6]}
    assert controllers["wheel_controller"] == {"interface_name": "velocity", "joints": names[6:]}
    assert set(controllers) - {"controller_manager"} < set(controllers["controller_manager"])
    assert controllers["joint_state_broadcaster"]["use_local_topics"]


@pytest.mark.parametrize(
    ("layout", "frame", "edge"),
    [("ouster", "lidar", 2.6), ("doubles", "odom", 2.3), ("velodyne", "/lidar", 2.0)],
)
def test_each_drivers_cloud_shows_the_step(started, ros, layout, frame, edge):
    started.mend()
    started.inputs["points"] = cloud(ground(edge, frame), layout, frame)
    ahead = ros.receive(messages.GroundAhead, "obstacle", lambda seen: abs(seen.obstacle_x - edge) < 0.03)
    assert (ahead.kind, ahead.size) == ("step_up", pytest.approx(0.25, abs=0.01))
    assert (ahead.path_x, ahead.path_y, ahead.path_heading) == pytest.approx((12, 5, -2))


def test_a_cloud_in_a_frame_that_only_tf_knows_is_transformed(started, ros):
    tf2_ros = pytest.importorskip("tf2_ros")
    mount = TransformStamped(header=header("base_link"), child_frame_id="camera")
    mount.transform.translation.x, mount.transform.translation.z = 0.55, 0.41
    mount.transform.rotation = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)  # optical: z ahead, x right, y down
    tf2_ros.StaticTransformBroadcaster(ros.node).sendTransform(mount)
    started.inputs["points"] = cloud(ground(1.7)[:, [1, 2, 0]] * (-1, -1, 1), frame="camera")
    ahead = ros.receive(messages.GroundAhead, "obstacle", lambda seen: abs(seen.obstacle_x - 1.7) < 0.03)
    assert (ahead.kind, ahead.size) == ("step_up", pytest.approx(0.25, abs=0.01))


def test_a_cloud_without_a_stamp_is_placed_by_odometry_that_comes_late(started, ros):
    started.stamps = {"odom": lambda time: time - 0.2, "points": lambda _: 0.0}
    started.inputs["points"] = cloud(ground(1.4))
    ros.receive(messages.GroundAhead, "obstacle", lambda seen: abs(seen.obstacle_x - 1.4) < 0.03)
    started.mend()
    ros.receive(messages.GroundAhead, "obstacle", lambda seen: seen.obstacle_x > 2.9)


def silence(hardware, topic):
    del hardware.inputs[topic]


def freeze(hardware, topic):
    hardware.stamps[topic] = lambda _, time=hardware.time: time


def spoil_clock(hardware, topic):
    hardware.stamps[topic] = lambda time: time + PATIENCE


def spoil_frame(hardware, topic):
    hardware.inputs[topic].header.frame_id = "nowhere"


def spoil_values(hardware, topic):
    inputs = hardware.inputs
    if topic == "points":
        inputs[topic] = cloud(ground(3.0) * np.nan)
    elif topic == "odom":
        inputs[topic].pose.pose.position.x = math.nan
    elif topic == "cmd_vel":
        inputs[topic].linear.x = math.inf
    else:
        inputs[topic].position[-1] = math.nan


def spoil_size(hardware, topic):
    hardware.inputs[topic].width *= 2


@pytest.mark.parametrize(
    ("topic", "spoil", "node", "complaint"),
    [
        ("odom", silence, "motion_controller", "odom is stale"),
        (STATES, silence, "motion_controller", "joint_states is stale"),
        ("points", silence, "motion_controller", "obstacle is stale"),
        ("cmd_vel", silence, "motion_controller", ""),
        ("odom", spoil_values, "motion_controller", "pose: expected finite numbers"),
        (STATES, spoil_values, "ros2_control_adapter", "expected finite numbers"),
        ("points", spoil_values, "obstacle_detector", "has no valid point"),
        ("cmd_vel", spoil_values, "motion_controller", "linear: expected finite numbers"),
        ("odom", spoil_frame, "motion_controller", "'nowhere'"),
        ("points", spoil_frame, "obstacle_detector", "'nowhere'"),
        ("points", spoil_size, "obstacle_detector", "do not fit"),
        ("odom", spoil_clock, "motion_controller", "check the clocks"),
        ("points", freeze, "obstacle_detector", "repeats the stamp"),
    ],
)
def test_a_bad_input_stops_the_wheels_and_holds_the_legs(driving, ros, topic, spoil, node, complaint):
    watched = {STATES: "joint_states", "points": "obstacle"}.get(topic, topic)
    with ros.diagnosing(node, complaint):
        spoil(driving, topic)
        driving.set_timeout("motion_controller", watched, 0.1)
        driving.wait_for_stop()
    assert list(driving.legs[-1].data) == pytest.approx(STANCE)
    driving.set_timeout("motion_controller", watched, PATIENCE)


def test_a_malformed_plan_is_refused(driving, ros):
    plans = ros.node.create_publisher(messages.CrossingPlan, "plan", qos.LATCHED)
    plans.publish(messages.CrossingPlan(spacing=0.1, speed=[1.0, 1.0], leg_angles=[math.nan] * 12))
    ros.diagnosis("motion_controller", "leg_angles: must be within")
    ros.node.destroy_publisher(plans)
    driving.wait_for_wheels(0.5 / 0.125)


def test_time_that_jumps_back_stops_the_robot_and_clears_the_map(driving, ros):
    driving.inputs["points"] = cloud(ground(3.5))
    driving.time -= 50
    ros.diagnosis("motion_controller", "time jumped back")
    driving.wait_for_stop()
    ahead = ros.receive(messages.GroundAhead, "obstacle", lambda seen: seen.header.stamp.sec < 90)
    assert ahead.obstacle_x == pytest.approx(3.5, abs=0.03)


def test_a_stop_holds_the_legs_but_ctrl_c_on_an_idle_controller_leaves_them_alone(driving, ros):
    commands = ros.record(JointState, "joint_commands")
    ros.spin_until(lambda: commands, "no commands")
    ros.call(SetBool, "enable", SetBool.Request(data=False))
    ros.spin_until(lambda: not any(commands[-1].velocity), "no stop")
    assert commands[-1].position[:6] == pytest.approx(np.radians([-45, -45, 45] * 2))
    commands.clear()
    driving.graph.restart("motion_controller")
    ros.spin_until(lambda: commands, "no last stop")
    assert not commands[0].position


def test_the_adapter_shares_no_lock_with_other_processes(started, ros):
    if "/dev/shm/fastrtps" not in Path("/proc/self/maps").read_text():
        pytest.skip("Fast DDS's shared memory is not in use")
    # With the tests' usual LOCALHOST, ROS adds shared memory whatever a node asks for.
    alone = ["env", "ROS_AUTOMATIC_DISCOVERY_RANGE=OFF", *ros.executable("priorplan", "ros2_control_adapter")]
    adapter = ros.run(alone, namespace="alone")
    assert "/dev/shm/fastrtps" not in Path(f"/proc/{adapter.process.pid}/maps").read_text()
    adapter.interrupt()


def test_the_adapter_stops_the_wheels_when_the_controller_dies(driving, ros):
    driving.graph["motion_controller"].kill()
    driving.set_timeout("ros2_control_adapter", "joint_commands", 0.1)
    driving.wait_for_stop()
    assert driving.graph["ros2_control_adapter"].stop() == 0
