"""The node `usv_gazebo`: the boat in Gazebo, through ros_gz_bridge."""

import numpy as np
from geometry_msgs.msg import Vector3
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float64

from priorplan_core.errors import InputError
from priorplan_core.ros import qos
from priorplan_core.ros.gazebo import GazeboBridge
from priorplan_core.ros.geometry import read_pose, yaw_of
from priorplan_core.ros.messages import vector_message
from priorplan_core.ros.node import run_node
from priorplan_core.ros.parameters import SOURCE
from usv_dwa.dwa.state import Motion
from usv_dwa.nodes.simulated import SCAN_PERIOD, SimulatedBoat
from usv_dwa.sim.gazebo import THRUSTERS, Shore, models, thrusts


class UsvGazebo(GazeboBridge):
    """Has the topics and the demo task of `usv_sim`. Its autopilot turns `cmd_vel` into thrust."""

    def __init__(self) -> None:
        super().__init__("usv")
        self._graph = graph = SimulatedBoat(self, self._obey)
        if graph.scenario.ships or any(graph.settings.wind):
            raise InputError("other ships and wind need sim:=builtin", SOURCE)
        self.models = models(graph.vessel, graph.scenario, graph.settings)
        self._shore = Shore(graph.vessel, graph.scenario)
        self._command: tuple[float, float] | None = None
        self._thrusters = [
            self.create_publisher(Float64, f"gazebo/thrust/{name}", qos.COMMAND) for name in THRUSTERS
        ]
        self._current = self.create_publisher(Vector3, "gazebo/current", qos.COMMAND)
        self.subscribe(LaserScan, "gazebo/scan", self._pass_scan)

    def step(self) -> None:
        graph, pose, twist = self._graph, read_pose(self.odometry.pose.pose), self.odometry.twist.twist
        x, y = (pose[:2, 3] + graph.scenario.route.points[0]).tolist()
        motion = Motion(x, y, yaw_of(pose), twist.linear.x, twist.linear.y, twist.angular.z)
        graph.publish_motion(motion)
        # The built-in boat anchors while it has no commands. For this one the water stands still.
        current = np.add(graph.scenario.current, graph.settings.current) * (self._command is not None)
        forces = thrusts(graph.vessel, motion, current, *(self._command or (0.0, 0.0)))
        for thruster, force in zip(self._thrusters, forces, strict=True):
            thruster.publish(Float64(data=force))
        if self.due(SCAN_PERIOD):
            self._current.publish(vector_message([*current, 0.0]))
            graph.judge(motion, self._shore.touches(motion), self._shore.least_clearance)

    def halt(self) -> None:
        self._command = None

    def _obey(self, speed: float, yaw_rate: float) -> None:
        self._command = speed, yaw_rate

    def _pass_scan(self, scan: LaserScan) -> None:
        self._graph.publish_scan(np.array(scan.ranges), scan.range_max, self.stamp_of(scan))


def main() -> None:
    """Run the node."""
    run_node(UsvGazebo)
