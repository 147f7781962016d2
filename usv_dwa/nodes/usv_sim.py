"""The node `usv_sim`: the built-in hull model and range sensor, in place of a boat."""

from priorplan_msgs.msg import Vessel, VesselArray

from priorplan_core.ros import qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.messages import header
from priorplan_core.ros.node import run_node
from usv_dwa.nodes.settings import CONTROL_PERIOD
from usv_dwa.nodes.simulated import SCAN_PERIOD, SimulatedBoat
from usv_dwa.sim.live import LiveBoat

VESSELS_PERIOD = 1.0  # s


class UsvSim(SimulatorBridge):
    """Sails under `cmd_vel`, among land and other ships."""

    def __init__(self) -> None:
        super().__init__("usv_sim")
        self._graph = SimulatedBoat(self, self._obey)
        self._vessels = self.create_publisher(VesselArray, "vessels", qos.STATE)
        self.run_every(CONTROL_PERIOD)

    def warm_up(self) -> None:
        graph = self._graph
        self._boat = LiveBoat(graph.scenario, graph.vessel, graph.settings, CONTROL_PERIOD)

    def step(self) -> None:
        graph, boat = self._graph, self._boat
        boat.advance()
        graph.publish_motion(boat.motion)
        if self.due(SCAN_PERIOD):
            graph.publish_scan(boat.ranges, boat.sensor_range, self.time)
        if self.due(VESSELS_PERIOD):
            ships = [Vessel(id=number, **ship._asdict()) for number, ship in enumerate(boat.ships, 1)]
            self._vessels.publish(VesselArray(header=header(graph.boat.frame, self.time), vessels=ships))
        graph.judge(boat.motion, boat.collided, boat.truth.least_clearance)

    def halt(self) -> None:
        self._boat.command = None

    def _obey(self, speed: float, yaw_rate: float) -> None:
        self._boat.command = speed, yaw_rate


def main() -> None:
    """Run the node."""
    run_node(UsvSim)
