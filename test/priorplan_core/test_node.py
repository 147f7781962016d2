import json
import signal

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import Parameter, ParameterType, ParameterValue
from rcl_interfaces.srv import DescribeParameters, SetParameters
from std_srvs.srv import SetBool, Trigger

from benchmarks.measure import service_seconds
from benchmarks.ros_launch import module_command

NODE = "example_node"
pytestmark = pytest.mark.usefixtures("importable")


@pytest.fixture(scope="module")
def node(ros, importable):
    # With simulated time and no /clock, as when the simulator has died.
    parameters = {"limits.speed": 2, "hull.mass": 40.0, "model": "", "weights": [3, 4], "use_sim_time": True}
    return ros.start(NODE, parameters)


def test_parameters_become_settings(ros, node):
    assert json.loads(ros.call(Trigger, "settings", Trigger.Request()).message) == {
        "frame": "map",
        "limits": {"speed": 2.0, "tries": 7},
        "hull": {"mass": 40.0},
        "model": None,
        "weights": [3.0, 4.0],
        "warm_up_time": 0,
    }


def test_parameters_are_described_with_their_ranges(ros, node):
    request = DescribeParameters.Request(names=["limits.speed", "limits.tries", "warm_up_time"])
    speed, tries, time = ros.call(DescribeParameters, "example/describe_parameters", request).descriptors
    assert (speed.description, speed.additional_constraints) == ("Top speed [m/s].", "> 0, <= 5")
    assert (speed.floating_point_range[0].from_value, speed.floating_point_range[0].to_value) == (0, 5)
    assert tries.integer_range[0].from_value == 1
    assert time.type == ParameterType.PARAMETER_DOUBLE


def test_a_parameter_cannot_seem_to_change_while_the_node_runs(ros, node):
    value = ParameterValue(type=ParameterType.PARAMETER_DOUBLE, double_value=1.0)
    request = SetParameters.Request(parameters=[Parameter(name="limits.speed", value=value)])
    (result,) = ros.call(SetParameters, "example/set_parameters", request).results
    assert not result.successful
    assert "read-only" in result.reason


def test_data_in_another_frame_gets_an_error_reply(ros, node):
    reply = ros.call(SetBool, "place", SetBool.Request(data=False))
    assert not reply.success
    assert reply.message == "request: goal.header: is in frame 'odom'; transform it to 'map'"
    assert ros.call(SetBool, "place", SetBool.Request(data=True)).success


def test_a_fault_is_answered_and_diagnosed_and_the_node_lives(ros, node):
    def status(level):
        return ros.receive(DiagnosticArray, "/diagnostics", lambda m: m.status[0].level == level).status[0]

    reply = ros.call(Trigger, "divide", Trigger.Request())
    assert not reply.success
    assert "ZeroDivisionError" in reply.message
    assert status(DiagnosticStatus.ERROR).message == reply.message
    assert ros.call(Trigger, "settings", Trigger.Request()).success
    assert {item.key: item.value for item in status(DiagnosticStatus.OK).values}["faults"] == "1"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"limits.speed": 9.0}, "limits.speed: input should be less than or equal to 5, got 9.0"),
        ({"limits.sped": 1.0}, "unknown parameter 'limits.sped' (did you mean 'limits.speed'?)"),
        ({"weights": [1.0, "heavy"]}, "error: ROS arguments"),
    ],
)
def test_bad_parameters_exit_2(ros, parameters, message):
    node = ros.start(NODE, parameters, namespace="bad", wait=False)
    assert node.wait() == 2
    assert message in node.log
    assert "Traceback" not in node.log


def test_only_a_nodes_own_section_must_hold_names_that_it_knows(ros, tmp_path):
    def start(section):
        file = tmp_path / f"{len(section)}.yaml"
        file.write_text(f"{section}: {{ros__parameters: {{limits: {{sped: 1.0}}}}}}")
        command = [*module_command(NODE), "--ros-args", "--params-file", str(file), "--"]
        return ros.run(command, namespace="sections", wait=False)

    shared, own = start("/**"), start("/**/example")
    shared.wait_until_ready()
    assert "ignoring the parameter 'limits.sped' (did you mean 'limits.speed'?)" in shared.log
    assert own.wait() == 2


def assert_stopped_cleanly(node):
    assert node.wait() == 0
    assert "stopping with ROS up: True" in node.log
    assert "KeyboardInterrupt" not in node.log
    assert "Traceback" not in node.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_an_idle_node(ros, number):
    node = ros.start(NODE, namespace="idle")
    node.process.send_signal(number)
    assert_stopped_cleanly(node)


def test_ctrl_c_stops_a_node_that_is_warming_up(ros):
    node = ros.start(NODE, {"warm_up_time": 600.0}, namespace="cold", wait=False)
    node.wait_for("warming")
    assert not ros.node.create_client(Trigger, "cold/settings").wait_for_service(0.5)
    node.stop()
    assert_stopped_cleanly(node)
    assert "ready" not in node.log


def test_ctrl_c_stops_a_node_in_the_middle_of_a_request(ros):
    node = ros.start(NODE, namespace="busy")
    client = ros.node.create_client(Trigger, "busy/linger")
    ros.spin_until(client.service_is_ready, "no service")
    client.call_async(Trigger.Request())
    node.wait_for("lingering")
    node.stop()
    assert_stopped_cleanly(node)


def test_a_missing_import_prints_the_build_command(ros):
    node = ros.start("unbuilt_msgs", wait=False)
    assert node.wait() == 1
    assert "No module named 'unbuilt_msgs'" in node.log
    assert "ros/build-workspace" in node.log
    assert "Traceback" not in node.log


def test_a_benchmark_times_only_round_trips_that_succeed():
    assert service_seconds(NODE, Trigger, "settings", [Trigger.Request()]) > 0
    with pytest.raises(RuntimeError, match="divide failed"):
        service_seconds(NODE, Trigger, "divide", [Trigger.Request()])
