"""The node `usv_sim`: the built-in hull model and range sensor, in place of a boat."""

from array import array
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from priorplan_msgs.msg import Vessel, VesselArray, VoyageStatus
from pydantic import Field
from sensor_msgs.msg import LaserScan, NavSatFix
from visualization_msgs.msg import MarkerArray

from priorplan_core.ros import qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.geometry import planar_pose, read_vector
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.messages import header, odometry_message, path_message
from priorplan_core.ros.node import run_node
from priorplan_core.ros.transforms import Broadcaster
from priorplan_core.settings import Settings
from usv_dwa.dwa.state import Motion
from usv_dwa.formats.scenarios import load_scenario
from usv_dwa.nodes.pictures import land_picture
from usv_dwa.nodes.settings import CONTROL_PERIOD, BoatSettings
from usv_dwa.settings import RunSettings
from usv_dwa.sim.cases import harbour_scenario
from usv_dwa.sim.live import LiveBoat, RouteTask
from usv_dwa.vessel import load_vessel

SCAN_PERIOD, FIX_PERIOD, VESSELS_PERIOD = 0.1, 0.2, 1.0  # s


class WorldSettings(Settings):
    """What there is to sail through, beside `route_file`. With none of the three it is the demo's harbour."""

    map_file: Path | None = Field(None, description="Land, as GeoJSON or a Nav2 map's YAML.")
    traffic_file: Path | None = Field(None, description="A DNV traffic situation, or a CSV table.")
    traffic_case: int | None = Field(None, description="Which case of a traffic table.")
    demo: bool = Field(True, description="Without a `route_file`, publish the world's own route.")


class UsvSim(SimulatorBridge):
    """Sails under `cmd_vel`, and judges the task."""

    def __init__(self) -> None:
        super().__init__("usv_sim")
        self._boat = boat = self.declare_settings(BoatSettings)
        self._world = world = self.declare_settings(WorldSettings)
        self._vessel, self._settings = load_vessel(boat.vessel), self.declare_settings(RunSettings)
        files = boat.route_file, world.map_file, world.traffic_file, world.traffic_case
        self._scenario, self._globe = (
            load_scenario(*files) if any(files) else (harbour_scenario(self._vessel), None)
        )
        tolerance = self._settings.goal_tolerance or self._vessel.length
        self._task: RouteTask | None = RouteTask(self._scenario.route.points, self._vessel, tolerance)
        self._odometry = self.create_publisher(Odometry, "odom", qos.STATE)
        self._scans = self.create_publisher(LaserScan, "scan", qos.STATE)
        self._fixes = self.create_publisher(NavSatFix, "fix", qos.STATE)
        self._vessels = self.create_publisher(VesselArray, "vessels", qos.STATE)
        self._route = self.create_publisher(PathMessage, "route", qos.LATCHED)
        self._broadcaster = Broadcaster(self)
        self.subscribe_commands(
            TwistStamped if boat.enable_stamped_cmd_vel else Twist, "cmd_vel", self._on_command
        )
        self.subscribe(VoyageStatus, "status", self._on_status, qos.STATE)
        land, start, width = (
            self._scenario.land,
            self._scenario.route.points[0],
            self._vessel.as_boat().reach / 50,
        )
        LazyPublisher(self, MarkerArray, "sim_markers").offer(
            lambda: land_picture(boat.frame, land, start, width)
        )
        self.run_every(CONTROL_PERIOD)

    def warm_up(self) -> None:
        self._live = LiveBoat(self._scenario, self._vessel, self._settings, CONTROL_PERIOD)
        if self._world.demo and not self._boat.route_file:
            self._route.publish(path_message(self._boat.frame, self._scenario.route.points))

    def halt(self) -> None:
        self._live.command = None

    def step(self) -> None:
        self._live.advance()
        motion = self._live.motion
        self._publish_sensors(motion)
        if self._live.collided:
            collision = f"the boat has collided at x = {motion.x:.2f} m, y = {motion.y:.2f} m"
            self.set_condition("hull", collision, error=True)
            self._finish(False, collision)
        elif self._task and (summary := self._task.summary(motion, self.elapsed)):
            self._finish(True, f"{summary}; least clearance {self._live.truth.least_clearance:.1f} m")

    def _finish(self, success: bool, summary: str) -> None:
        if self._task:
            self._task = None
            self.finish_task(success, summary)

    def _on_command(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        self._live.command = read_vector(twist.linear, "linear")[0], read_vector(twist.angular, "angular")[2]

    def _on_status(self, message: VoyageStatus) -> None:
        if message.status in ("no_way", "no_progress"):
            self._finish(False, message.reason)

    def _publish_sensors(self, motion: Motion) -> None:
        frame, base, pose = self._boat.frame, self._boat.base_frame, planar_pose(*motion[:3])
        velocity, spin = (motion.surge, motion.sway, 0.0), (0.0, 0.0, motion.yaw_rate)
        self._odometry.publish(odometry_message(frame, base, self.time, pose, velocity, spin))
        self._broadcaster.send(frame, base, pose, self.time)
        if self.due(SCAN_PERIOD):
            view, ranges = self._settings.field_of_view, self._live.ranges
            scan = LaserScan(
                header=header(base, self.time), scan_time=SCAN_PERIOD, range_max=self._live.sensor_range
            )
            scan.angle_min, scan.angle_max, scan.angle_increment = (
                -view / 2,
                view / 2,
                view / (len(ranges) - 1),
            )
            scan.ranges = array("f", ranges.astype(np.float32).tobytes())
            self._scans.publish(scan)
        if self._globe and self.due(FIX_PERIOD):
            longitude, latitude = self._globe.to_lonlat(np.array([motion[:2]]))[0].tolist()
            fix = NavSatFix(header=header(base, self.time), latitude=latitude, longitude=longitude)
            fix.status.status = fix.status.STATUS_FIX
            self._fixes.publish(fix)
        if self.due(VESSELS_PERIOD):
            ships = [Vessel(id=number, **ship._asdict()) for number, ship in enumerate(self._live.ships, 1)]
            self._vessels.publish(VesselArray(header=header(frame, self.time), vessels=ships))


def main() -> None:
    """Run the node."""
    run_node(UsvSim)
