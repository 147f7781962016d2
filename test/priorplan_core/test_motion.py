"""The rules that every moving robot shares, across processes."""

import math
import signal
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, PointStamped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import MarkerArray

from benchmarks.ros_launch import module_command
from priorplan_core.ros import qos
from priorplan_core.ros.geometry import seconds
from priorplan_core.ros.messages import header, time_message

pytestmark = pytest.mark.usefixtures("importable")
ROBOT = module_command("example_robot")


def goal(x, frame="map", stamp=0.0):
    return PointStamped(header=header(frame, stamp), point=Point(x=float(x)))


class Bench:
    """A driver without a simulator, whose position sensor and clock are the test's."""

    def __init__(self, ros):
        self.ros, self.position, self.time = ros, 0.0, 100.0
        self.goals = ros.node.create_publisher(PointStamped, "real/goal", qos.LATCHED)
        self.goals.publish(goal(5))
        self.commands = ros.record(Float64, "real/speed")
        self._positions = ros.node.create_publisher(Float64, "real/position", 10)
        self._clock = ros.node.create_publisher(Clock, "/clock", 10)
        self.timer = ros.node.create_timer(0.02, self._sense)
        parameters = {"required_sensors": [], "use_sim_time": True, "timeouts.position": 60.0}
        self.node = ros.run(ROBOT, parameters, namespace="real")

    def _sense(self):
        if self.position is not None:
            self._positions.publish(Float64(data=self.position))
        if self.time is not None:
            self.time += 0.02
            self._clock.publish(Clock(clock=time_message(self.time)))

    def enable(self, on=True):
        return self.ros.call(SetBool, "real/enable", SetBool.Request(data=on))

    def wait_for_speed(self, speed):
        self.ros.spin_until(lambda: self.commands and self.commands[-1].data == speed, f"never {speed} m/s")

    def set_off(self):
        self.position, self.time = 0.0, self.time or 1000.0
        self.ros.set_parameters("real/driver", {"timeouts.position": 60.0})
        self.goals.publish(goal(5))
        self.enable()
        self.wait_for_speed(1.0)

    def speeds_over(self, duration):
        self.commands.clear()
        end = time.monotonic() + duration
        self.ros.spin_until(lambda: time.monotonic() > end, "")
        return [command.data for command in self.commands]


@pytest.fixture(scope="module")
def bench(ros, importable):
    return Bench(ros)


def test_motion_needs_enable_and_a_goal_newer_than_the_node(ros, bench):
    ros.diagnosis("real/driver", "goal: is older than this node's start")
    bench.enable()
    assert not any(bench.speeds_over(0.3))
    bench.enable(False)
    bench.goals.publish(goal(5))
    ros.diagnosis("real/driver", "motion is not enabled: call `enable`")
    assert not any(bench.speeds_over(0.1))
    bench.enable()
    bench.wait_for_speed(1.0)
    assert bench.node.log.count("aiming") == 1


def test_an_idle_node_sends_one_stop_and_then_nothing(bench):
    bench.set_off()
    bench.position = 6.0
    bench.wait_for_speed(0.0)
    assert bench.speeds_over(0.3) == []


@pytest.mark.parametrize(
    ("position", "complaint"), [(None, "position is stale"), (math.nan, "position: is NaN")]
)
def test_a_silent_or_nan_sensor_stops_the_robot(ros, bench, position, complaint):
    bench.set_off()
    bench.position = position
    ros.set_parameters("real/driver", {"timeouts.position": 0.2})
    bench.wait_for_speed(0.0)
    ros.diagnosis("real/driver", complaint)


def test_after_a_silent_clock_of_two_seconds_motion_needs_enabling_again(ros, bench):
    bench.set_off()
    last, bench.time = bench.time, None
    bench.wait_for_speed(0.0)
    ros.diagnosis("real/driver", "disabled after 2 s in which /clock is silent")
    bench.time = last
    assert bench.speeds_over(0.3) == []


def test_a_node_that_was_frozen_for_two_seconds_does_not_set_off_again(ros, bench):
    bench.set_off()
    bench.node.process.send_signal(signal.SIGSTOP)
    try:
        bench.speeds_over(2.1)
    finally:
        bench.node.process.send_signal(signal.SIGCONT)
    ros.diagnosis("real/driver", "stood still")
    assert not any(bench.speeds_over(0.3))


def test_time_jumping_back_stops_the_robot_until_it_is_enabled(ros, bench):
    bench.set_off()
    bench.time = 1.0
    ros.diagnosis("real/driver", "time jumped back: call `enable`")
    bench.wait_for_speed(0.0)
    bench.set_off()


def test_a_live_parameter_is_validated_and_then_used(ros, bench):
    bench.set_off()
    for speed, reason in [(0.0, "greater than 0"), (4.0, "rattles")]:
        with pytest.raises(ValueError, match=reason):
            ros.set_parameters("real/driver", {"speed": speed})
    ros.set_parameters("real/driver", {"speed": 2.0})
    bench.wait_for_speed(2.0)
    ros.set_parameters("real/driver", {"speed": 1.0})


def test_a_goal_in_an_unknown_frame_is_refused(ros, bench):
    bench.goals.publish(goal(7, "moon"))
    ros.diagnosis("real/driver", "goal: cannot transform from frame 'moon' to 'map'")
    assert "aiming at 7" not in bench.node.log


def test_a_plain_publisher_is_heard_and_a_picture_is_drawn_only_for_a_listener(ros, bench):
    plain = ros.node.create_publisher(PointStamped, "real/goal", 1)
    ros.spin_until(lambda: plain.publish(goal(8)) or "aiming at 8" in bench.node.log, "unheard")
    assert "drawing" not in bench.node.log
    wipe, dot = ros.receive(MarkerArray, "real/markers", qos=qos.LATCHED).markers
    assert (wipe.action, dot.points[0].x) == (wipe.DELETEALL, 8)


def test_a_missing_helper_is_named_and_done_without(ros, bench):
    assert not ros.call(Trigger, "real/consult", Trigger.Request()).success
    ros.diagnosis("real/driver", "advice is not running: driving unadvised")


def test_ctrl_c_sends_a_stop(ros, bench):
    bench.set_off()
    bench.timer.cancel()
    ros.spawn(["sleep", "600"])  # the client gives up once every process has ended
    assert bench.node.stop() == 0
    bench.wait_for_speed(0.0)


@pytest.fixture(scope="module")
def simulation(ros, importable):
    """A cart in lockstep with a driver that starts later."""
    pace = {"lockstep": ["driver"], "real_time_factor": 0.0, "global_clock": False}
    cart = ros.run([*ROBOT, "cart"], pace, namespace="sim")
    parameters = {"required_sensors": [""], "use_sim_time": True, "auto_enable": True, "timeout_scale": 200.0}
    goals = ros.node.create_publisher(PointStamped, "sim/goal", qos.LATCHED)
    goals.publish(goal(3))
    driver = ros.run([*ROBOT, "--ros-args", "-r", "/clock:=clock", "--"], parameters, namespace="sim")
    return cart, driver, goals


def resting_place(ros):
    """Return where the cart is a second after it has reached its first goal."""
    ros.receive(Float64, "sim/position", lambda position: position.data >= 3)
    arrived = seconds(ros.receive(Clock, "sim/clock").clock)
    ros.receive(Clock, "sim/clock", lambda clock: seconds(clock.clock) > arrived + 1)
    return ros.receive(Float64, "sim/position").data


def test_in_lockstep_the_cart_stops_within_a_few_steps_of_an_old_goal(ros, simulation):
    assert 3 <= resting_place(ros) <= 3.1


def test_helpers_pass_replies_on(ros, simulation):
    ros.spin_until(
        lambda: ros.call(Trigger, "sim/consult", Trigger.Request()).message == "go on", "no advice"
    )
    ros.spin_until(lambda: "go on" in [item.value for item in ros.diagnosis("sim/driver", "").values], "")


def test_a_goal_is_transformed_at_its_own_stamp_even_if_it_outruns_tf(ros, simulation):
    pytest.importorskip("tf2_ros")
    _, driver, goals = simulation
    x = resting_place(ros)
    goals.publish(goal(2, "mast", seconds(ros.receive(Clock, "sim/clock").clock) + 3))
    driver.wait_for(f"aiming at {x:.2f}, 2.00")  # the mast looks to the left


def test_time_begins_only_once_the_awaited_nodes_are_ready(ros):
    cart = ros.run([*ROBOT, "cart"], {"wait_for": ["driver"], "global_clock": False}, namespace="late")
    ticks = ros.record(Clock, "late/clock")
    ros.diagnosis("late/cart", "the simulation waits for driver")
    assert ticks == []
    driver = ros.run(ROBOT, namespace="late")
    ros.spin_until(lambda: bool(ticks), "time never began")
    assert (cart.stop(), driver.stop()) == (0, 0)


def test_the_simulator_stops_the_actuators_when_the_driver_dies(ros, simulation):
    cart, driver, goals = simulation
    goals.publish(goal(1e6))
    ros.receive(Float64, "sim/position", lambda position: position.data > 4)
    halts = cart.log.count("halted")
    driver.kill()
    ros.set_parameters("sim/cart", {"lockstep": [""]})
    ros.spin_until(lambda: cart.log.count("halted") > halts, "the cart drives on")
