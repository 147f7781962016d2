"""arm_executor as on a real robot: the test plays the arm's driver and controller, and owns the clock."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("priorplan_msgs")

from priorplan_msgs.srv import ExecuteTrajectory
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from manipulator_sampler.execution import Execution
from manipulator_sampler.nodes.joints import trajectory_message
from manipulator_sampler.timing import Limits, time_path
from priorplan_core.ros.geometry import seconds
from priorplan_core.ros.messages import time_message

SCALE = 1000.0
# Joint b moves twice as far as a. It cruises at 1 rad/s from 1 s to 4 s, and is at t - 0.5 meanwhile.
LINE = time_path(["a", "b"], [[0, 0], [2, 4]], Limits(np.ones(2), np.ones(2)), lambda *_: True)


class Arm:
    def __init__(self, ros):
        self.ros, self.time = ros, 100.0
        parameters = {
            "use_sim_time": True,
            "required_sensors": [""],
            "timeout_scale": SCALE,
            "stall_time": 30.0,
        }
        self.graph = ros.launch(
            "arm", {"sim": "none", "controller": "jtc"}, {"arm_executor": parameters}, only=["arm_executor"]
        )
        self.commands = ros.record(JointTrajectory, "jtc/joint_trajectory")
        self._states = ros.node.create_publisher(JointState, "joint_states", 1)
        self._clock = ros.node.create_publisher(Clock, "/clock", 1)
        ros.spin_until(
            lambda: self._states.get_subscription_count() and self._clock.get_subscription_count(), "no node"
        )

    def say(self, **positions):
        self._clock.publish(Clock(clock=time_message(self.time)))
        self._states.publish(JointState(name=list(positions), position=list(positions.values())))

    def enable(self, on=True):
        self.ros.call(SetBool, "enable", SetBool.Request(data=on))

    def execute(self, trajectory=LINE):
        request = ExecuteTrajectory.Request(trajectory=trajectory_message(trajectory))
        return self.ros.call(ExecuteTrajectory, "execute_trajectory", request)

    def set_off(self):
        """Start the trajectory."""
        assert not self.commands
        self.enable()

        def is_accepted():
            self.say(a=0.0, b=0.0)
            return self.execute().success

        self.ros.spin_until(is_accepted, "it never accepts")
        return self.next_command()

    def next_command(self, meanwhile=lambda: None):
        self.ros.spin_until(lambda: meanwhile() or self.commands, "no command")
        return self.commands.pop(0)


@pytest.fixture(scope="module")
def arm(ros):
    return Arm(ros)


def assert_a_controller_takes(message):
    """The checks of joint_trajectory_controller's validate_trajectory_msg."""
    times = [seconds(point.time_from_start) for point in message.points]
    assert message.joint_names == ["a", "b"]
    assert seconds(message.header.stamp) == 0
    assert times
    assert (np.diff(times) > 0).all()
    assert all(len(p.positions) == len(p.velocities) == len(p.accelerations) == 2 for p in message.points)
    assert not any(point.effort for point in message.points)
    assert np.abs(message.points[-1].velocities).max() <= np.finfo(np.float32).eps


def assert_stops_at(message, where):
    assert_a_controller_takes(message)
    assert seconds(message.points[-1].time_from_start) == pytest.approx(0.1)
    np.testing.assert_allclose(message.points[-1].positions, where, atol=0.01)


def test_nothing_moves_unasked(ros, arm):
    assert "call `enable`" in arm.execute().reason
    arm.enable()
    ros.spin_until(lambda: arm.say(a=0.0) or "has not given 'b'" in arm.execute().reason, "b is not missed")
    ros.spin_until(lambda: arm.say(a=0.0, b=0.5) or "'b' is 0.5 from" in arm.execute().reason, "b is not far")
    assert not arm.commands


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"times": LINE.times[::-1]}, "times that increase"),
        ({"positions": LINE.positions * math.nan}, "points[0].positions: expected 2 finite"),
        ({"velocities": LINE.velocities + 1}, "end at rest"),
        ({"joint_names": ("a", "a")}, "each once"),
    ],
)
def test_a_malformed_trajectory_is_refused(arm, change, complaint):
    assert complaint in arm.execute(LINE._replace(**change)).reason


def test_a_trajectory_reaches_the_controller_and_arrival_sends_nothing(ros, arm):
    assert_a_controller_takes(arm.set_off())
    arm.time += LINE.times[-1] + 0.1
    ros.spin_until(
        lambda: arm.say(a=2.0, b=4.0) or "has arrived" in arm.graph["arm_executor"].log, "no arrival"
    )
    assert not arm.commands


def test_disabling_stops_the_arm(arm):
    arm.set_off()
    arm.enable(False)
    assert_stops_at(arm.next_command(), [0, 0])


def test_nan_stops_the_arm(arm):
    arm.set_off()
    assert_stops_at(arm.next_command(lambda: arm.say(a=0.0, b=math.nan)), [0, 0])
    arm.graph["arm_executor"].wait_for("stopped the arm: joint_states gives nan for 'b'")


def test_a_silent_driver_stops_the_arm_though_another_goes_on(ros, arm):
    arm.set_off()
    ros.set_parameters("arm_executor", {"timeouts.joint_states": 0.15 / SCALE})
    assert_stops_at(arm.next_command(lambda: arm.say(gripper=0.0)), [0, 0])
    ros.set_parameters("arm_executor", {"timeouts.joint_states": 0.15})


def test_an_arm_that_does_not_follow_is_stopped(arm):
    arm.set_off()
    arm.time += 60
    assert_stops_at(arm.next_command(lambda: arm.say(gripper=0.0)), [0, 0])
    arm.graph["arm_executor"].wait_for("stopped the arm: the arm does not follow")


def test_when_time_jumps_back_the_arm_is_held_where_it_is_next_seen(ros, arm):
    arm.set_off()
    arm.time = 1.0
    ros.spin_until(lambda: arm.say() or "time jumped back" in arm.graph["arm_executor"].log, "no jump")
    assert_stops_at(arm.next_command(lambda: arm.say(a=-1.0, b=0.3)), [-1, 0.3])
    assert "time jumped back" in arm.execute().reason


def shared_memory_segments(process):
    """Each DDS participant that uses shared memory has one."""
    return set(re.findall(r"/dev/shm/fastrtps_[0-9a-f]{16}\b", Path(f"/proc/{process}/maps").read_text()))


@pytest.mark.parametrize(("name", "segments"), [("arm_executor", 0), ("arm_sim", 0), ("arm_planner", 1)])
def test_only_the_planners_requests_use_shared_memory_and_not_its_heartbeat(ros, arm, name, segments):
    if not shared_memory_segments("self"):
        pytest.skip("Fast DDS's shared memory is not in use")
    # With the tests' usual LOCALHOST, ROS adds shared memory whatever a node asks for.
    alone = ["env", "ROS_AUTOMATIC_DISCOVERY_RANGE=OFF", *ros.executable("priorplan", name)]
    node = ros.run(alone, namespace="alone")
    assert len(shared_memory_segments(node.process.pid)) == segments
    assert node.stop() == 0


def test_ctrl_c_stops_the_arm_and_a_restart_moves_nothing(arm):
    arm.set_off()
    arm.graph["arm_executor"].interrupt()
    arm.graph.restart("arm_executor")
    assert_stops_at(arm.next_command(), [0, 0])
    assert "call `enable`" in arm.execute().reason
    assert not arm.commands


@pytest.mark.parametrize("pace", [1.0, 0.25])
def test_a_stop_follows_the_path_from_where_the_arm_must_be(pace):
    execution = Execution(LINE, began=10.0)
    execution.observe({"a": 0.75, "b": 1.5}, now=10 + 2 / pace)
    stop = execution.braking(now=10 + 2 / pace + 0.2, duration=0.1)
    # It has gone on unseen for 0.2 s, and brakes evenly, which takes it as far as 0.05 s more would.
    np.testing.assert_allclose(stop.positions[-1], np.array([0.5, 1]) * (1.5 + 0.25 * pace), atol=0.01)
    np.testing.assert_allclose(stop.positions[:, 1], 2 * stop.positions[:, 0])
    np.testing.assert_allclose(stop.velocities[:, 1], pace * (1 - stop.times / 0.1), atol=0.02)
