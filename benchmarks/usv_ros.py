"""The boat's nodes as separate processes, in real time: `python -m benchmarks.usv_ros [SECONDS]`.

It prints the control rate under bulky inputs, the time that a service adds, and the time from stale input to
a stop. `follow_path` needs nav2_msgs.
"""

import signal
import sys
import time
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import MapMetaData, OccupancyGrid, Odometry
from nav_msgs.msg import Path as PathMessage
from priorplan_msgs.msg import VoyageStatus
from priorplan_msgs.srv import GetWeights, LoadRoute, PlanLocal
from rclpy.action import ActionClient
from sensor_msgs.msg import LaserScan

from benchmarks import usv
from benchmarks.measure import Row, interleaved, optional, require
from benchmarks.ros_graph import Graph, ros_graph
from priorplan_core.arrays import Floats
from priorplan_core.ros import qos
from priorplan_core.ros.geometry import planar_pose, seconds
from priorplan_core.ros.messages import doubles, header, path_message, pose_message
from usv_dwa import load_policy

SETTLING_TIME = 0.5  # s


class Voyage:
    """The launch file's graph on the wall clock, with commands that carry their time of sending."""

    def __init__(self, ros: Graph) -> None:
        self.ros = ros
        self.routes = ros.node.create_publisher(PathMessage, "/route", qos.LATCHED)
        self.commands = ros.record(TwistStamped, "/cmd_vel", 1000)
        self.statuses = ros.record(VoyageStatus, "/status", qos.LATCHED)
        stamped = {"/**": {"enable_stamped_cmd_vel": True}}
        self.launch = ros.launch("usv", {"use_sim_time": "false"}, stamped, lockstep=False)
        self.wait_until_moving()

    def wait_until_moving(self) -> None:
        """Wait for a fresh command ahead."""
        self.commands.clear()
        self.ros.spin_until(lambda: any(c.twist.linear.x > 0 for c in self.commands), "the boat never moved")

    def spin(self, duration: float) -> None:
        """Listen for `duration` [s]."""
        end = time.monotonic() + duration
        self.ros.spin_until(lambda: time.monotonic() > end, "", duration + 10, period=0.02)

    def periods(self, each_second: Callable[[int], object], duration: int) -> Floats:
        """Return the times [s] between commands while something is done once a second."""
        self.spin(SETTLING_TIME)
        self.commands.clear()
        for second in range(duration):
            began = time.monotonic()
            each_second(second)
            self.spin(1 - (time.monotonic() - began))
        return np.diff([seconds(command.header.stamp) for command in self.commands])

    def stop_time(self, message_type: Any, topic: str) -> float:
        """Freeze the simulator, and return the time [s] from the last message on `topic` to the stop."""
        self.ros.set_parameters("/dwa_planner", {"timeouts.odom": 0.22 if topic == "/odom" else 1.0})
        heard = self.ros.record(message_type, topic)
        self.ros.spin_until(lambda: bool(heard), f"no {topic}")
        self.wait_until_moving()
        simulator = self.launch["usv_sim"].process
        simulator.send_signal(signal.SIGSTOP)
        try:
            self.spin(SETTLING_TIME)
        finally:
            simulator.send_signal(signal.SIGCONT)
        stop = self.commands[-1]
        if stop.twist.linear.x or stop.twist.angular.z:
            raise RuntimeError(f"the boat did not stop without {topic}")
        return seconds(stop.header.stamp) - seconds(heard[-1].header.stamp)

    def memory(self) -> str:
        """Return the planner's peak resident memory."""
        status = Path(f"/proc/{self.launch['dwa_planner'].process.pid}/status").read_text("utf-8")
        return f"{int(status.partition('VmHWM:')[2].split()[0]) / 1024:.0f} MB"


def _paths(poses: int) -> list[PathMessage]:
    """Return two paths that differ, as a global planner's do, and lead out of the demo's harbour."""
    along = np.linspace(0, 3000, poses)
    return [path_message("map", np.column_stack([-along, wave * np.sin(along / 50)])) for wave in (5, 6)]


def _loads(voyage: Voyage) -> Iterator[tuple[str, Callable[[int], object]]]:
    """Yield each bulky input's name, and a function that sends it."""
    ros, paths, long_paths = voyage.ros, _paths(2000), _paths(10_000)
    yield "route, 2,000 poses", lambda second: voyage.routes.publish(paths[second % 2])
    with optional("follow_path"):
        action = require("nav2_msgs.action").FollowPath
        client = ActionClient(ros.node, action, "/follow_path")
        ros.spin_until(client.server_is_ready, "no follow_path")
        yield (
            "follow_path, 2,000 poses",
            lambda second: client.send_goal_async(action.Goal(path=paths[second % 2])),
        )
    yield "route, 10,000 poses", lambda second: voyage.routes.publish(long_paths[second % 2])
    request = LoadRoute.Request(file=str(usv.write_route(ros.folder / "survey.csv", -usv.survey(10_000))))
    yield "load_route, 10,000 waypoints", lambda _: _call(ros, LoadRoute, "/load_route", request)
    cells = array("b", (100 * usv.archipelago(4000).astype(np.int8)).tobytes())
    info = MapMetaData(
        resolution=0.5, width=4000, height=4000, origin=pose_message(planar_pose(-1950, -50, 0))
    )
    maps = ros.node.create_publisher(OccupancyGrid, "/map", qos.LATCHED)
    grid = OccupancyGrid(header=header("map"), info=info, data=cells)
    yield "map, 4,000 x 4,000", lambda _: maps.publish(grid)


def _call(ros: Graph, service: Any, name: str, request: Any) -> None:
    if not (reply := ros.call(service, name, request)).success:
        raise RuntimeError(f"{name} failed: {reply.reason}")


def _service_times(ros: Graph) -> Iterator[tuple[str, float, float]]:
    """Yield each service's name, its median round trip [s], and the time [s] of the same work here."""
    cycles, planner, route = usv.recorded_cycles(360)[:400], usv.channel_planner(), usv.channel().route
    requests = [
        PlanLocal.Request(
            **cycle.motion._asdict(), obstacles=doubles(cycle.points), mode=PlanLocal.Request.CONTINUE
        )
        for cycle in cycles
    ]
    first = requests[0]
    first.mode, first.route, first.route_speeds = first.BEGIN, doubles(route.points), doubles(route.speeds)
    contenders = [
        lambda k: ros.call(PlanLocal, "/plan_local", requests[k]),
        lambda k: planner.plan(*cycles[k]),
    ]
    yield "plan_local, 360 points", *interleaved(contenders, range(len(cycles)), batch=50)
    policy, observation = load_policy(), np.full((1, 32), 0.25, np.float32)
    request = GetWeights.Request(observation=observation[0].tolist())
    contenders = [
        lambda _: _call(ros, GetWeights, "/get_weights", request),
        lambda _: policy.decide(observation),
    ]
    yield "get_weights", *interleaved(contenders, range(200), batch=50)


def rows() -> Iterator[Row]:
    """Yield the timings for `make bench`."""
    with ros_graph() as ros:
        voyage = Voyage(ros)
        for feature, times in zip(("usv-cycle", "usv-weights"), _service_times(ros), strict=True):
            what, remote, local = times
            yield Row(feature, "ros", what, remote)
            yield Row("usv-added-by-service", "ros", what, remote - local)
        yield Row("usv-stop", "ros", "a silent scan", voyage.stop_time(LaserScan, "/scan"))
        for what, send in _loads(voyage):
            periods = voyage.periods(send, 2)
            yield Row("usv-mean-period", "ros", f"{what}, every second", float(periods.mean()))
            yield Row("usv-longest-period", "ros", f"{what}, every second", float(periods.max()))


def main(duration: int) -> None:
    """Print the figures, with each bulky input sent every second for `duration` [s]."""
    with ros_graph() as ros:
        voyage = Voyage(ros)
        for what, remote, local in _service_times(ros):
            print(f"{what}: {1e3 * remote:.2f} ms, of which the service adds {1e3 * (remote - local):.2f} ms")
        for message_type, topic in ((Odometry, "/odom"), (LaserScan, "/scan")):
            times = [voyage.stop_time(message_type, topic) for _ in range(3)]
            print(f"from the last {topic} to the stop: at most {max(times):.3f} s")
        for what, send in _loads(voyage):
            periods = 1e3 * voyage.periods(send, duration)
            spread = f"p99 {np.percentile(periods, 99):.0f} ms, longest {periods.max():.0f} ms"
            state = f"{voyage.statuses[-1].status}, peak memory {voyage.memory()}"
            print(f"{what}, every second: {1e3 / periods.mean():.2f} Hz; period {spread}; {state}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
