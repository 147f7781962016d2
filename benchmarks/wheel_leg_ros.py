"""The wheel-leg graph in real time: the controller's period, the nodes' memory, and how soon it stops.

Run it as `python -m benchmarks.wheel_leg_ros`.
"""

import math
import re
import signal
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from geometry_msgs.msg import Twist, Vector3
from priorplan_msgs.msg import GroundAhead
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool

from benchmarks.ros_graph import Graph, ros_graph
from benchmarks.wheel_leg import service_rows, write_laps
from priorplan_core.command import Json, command, new_app, report
from priorplan_core.ros.geometry import seconds

LAP_TIME = 12.0  # s, less than the demo course takes
STOPS = 5  # of each kind

app = new_app("")


class Run:
    """The launch on the wall clock, as on a robot, with the hardware adapter beside the simulator."""

    def __init__(self, graph: Graph, duration: float) -> None:
        terrain = write_laps(graph.folder / "laps.csv", math.ceil(duration / LAP_TIME) + 3)
        arguments = {"terrain": str(terrain), "demo": "false", "use_sim_time": "false"}
        self.graph, self.launch = graph, graph.launch("wheel_leg", arguments, lockstep=False)
        graph.start("wheel_leg_planner.nodes.ros2_control_adapter")
        self.ticks: list[float] = []  # s, the stamp of each command
        self.heard: dict[str, float] = {}  # s, when each input last came, and when the wheels last stopped
        self.is_asking, self.is_driving = True, False
        self._wishes, subscribe = (
            graph.node.create_publisher(Twist, "cmd_vel", 1),
            graph.node.create_subscription,
        )
        graph.node.create_timer(0.05, self._ask)
        subscribe(JointState, "joint_commands", self._note_command, 100)
        subscribe(Float64MultiArray, "wheel_controller/commands", self._note_wheels, 100)
        subscribe(GroundAhead, "obstacle", lambda _: self._note("obstacle"), 1, raw=True)
        subscribe(JointState, "joint_states", lambda _: self._note("joint_states"), 1, raw=True)
        graph.spin_until(lambda: self.is_driving, "the robot never set off")

    def wait(self, duration: float) -> None:
        end = time.monotonic() + duration
        self.graph.spin_until(lambda: time.monotonic() > end, "the nodes have ended", duration + 10)

    def megabytes(self) -> dict[str, float]:
        """Return each node's resident size."""
        status = {name: Path(f"/proc/{node.process.pid}/status") for name, node in self.launch.nodes.items()}
        return {
            name: int(re.findall(r"VmRSS:\s*(\d+)", file.read_text())[0]) / 1e3
            for name, file in status.items()
        }

    def time_to_stop(self, topic: str, publisher: str | None) -> float:
        """Freeze a node, or cmd_vel; return the time [s] from its last message to the wheel drives' stop."""
        self.graph.call(SetBool, "enable", SetBool.Request(data=True))  # the last fault may have lasted 2 s
        self.graph.spin_until(lambda: self.is_driving, "the robot did not drive on")
        self.wait(0.4)
        self.is_asking = publisher is not None
        if publisher:
            self.launch[publisher].process.send_signal(signal.SIGSTOP)
        try:
            self.graph.spin_until(lambda: not self.is_driving, "the wheels never stopped", 5.0)
            return self.heard["stop"] - self.heard[topic]
        finally:
            self.is_asking = True
            if publisher:
                self.launch[publisher].process.send_signal(signal.SIGCONT)

    def _note(self, name: str) -> None:
        self.heard[name] = time.monotonic()

    def _ask(self) -> None:
        if self.is_asking:
            self._wishes.publish(Twist(linear=Vector3(x=0.8)))
            self._note("cmd_vel")

    def _note_command(self, message: JointState) -> None:
        self.ticks.append(seconds(message.header.stamp))
        self._note("joint_commands")

    def _note_wheels(self, message: Float64MultiArray) -> None:
        self.is_driving = any(message.data)
        if not self.is_driving:
            self._note("stop")


def _endure(run: Run, duration: float) -> dict[str, Any]:
    first = len(run.ticks)
    run.wait(duration / 10)
    before = run.megabytes()
    run.wait(duration * 9 / 10)
    periods = np.diff(run.ticks[first:])
    result: dict[str, Any] = {
        "ticks": len(periods),
        "crossings": run.launch["keyframe_planner"].log.count(": planned "),
        "rate_hz": 1 / periods.mean(),
        **dict(
            zip(
                ("period_median_s", "period_p99_s", "period_max_s"),
                np.percentile(periods, [50, 99, 100]),
                strict=True,
            )
        ),
    }
    for name, size in run.megabytes().items():
        result |= {f"{name}_mb": size, f"{name}_growth_mb": size - before[name]}
    return result


@app.command()
@command
def measure(
    minutes: Annotated[float, typer.Option(min=0.1, max=25, help="To drive for.")] = 10, as_json: Json = False
) -> None:
    """Drive over lap after lap of the demo course, silence each input in turn, then time the service."""
    with ros_graph() as graph:
        run = Run(graph, 60 * minutes)
        result = _endure(run, 60 * minutes)
        for topic, publisher in [
            ("obstacle", "obstacle_detector"),
            ("joint_states", "wheel_leg_sim"),
            ("cmd_vel", None),
            ("joint_commands", "motion_controller"),
        ]:
            times = [run.time_to_stop(topic, publisher) for _ in range(STOPS)]
            result[f"silent_{topic}_to_stop_median_s"] = np.median(times)
            result[f"silent_{topic}_to_stop_max_s"] = max(times)
    row = next(service_rows())
    result["service_adds_s"] = row.ours_s - (row.peer_s or 0.0)
    report(result, [(name, f"{value:.5g}") for name, value in result.items()], as_json=as_json)


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.wheel_leg_ros")
