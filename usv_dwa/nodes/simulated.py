"""What a simulator tells the graph, whichever it is: the boat's sensors, the land and the demo task."""

from array import array
from collections.abc import Callable
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from priorplan_msgs.msg import VoyageStatus
from pydantic import Field
from sensor_msgs.msg import LaserScan, NavSatFix
from visualization_msgs.msg import MarkerArray

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.ros import qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.geometry import planar_pose, read_vector
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.messages import header, odometry_message, path_message
from priorplan_core.ros.parameters import SOURCE
from priorplan_core.ros.transforms import Broadcaster
from priorplan_core.settings import Settings
from usv_dwa.dwa.state import Motion
from usv_dwa.formats.scenarios import load_scenario
from usv_dwa.nodes.pictures import land_picture
from usv_dwa.nodes.settings import BoatSettings
from usv_dwa.settings import RunSettings
from usv_dwa.sim.cases import harbour_scenario
from usv_dwa.sim.live import RouteTask
from usv_dwa.vessel import load_vessel

SCAN_PERIOD, FIX_PERIOD = 0.1, 0.2  # s


class WorldSettings(Settings):
    """What there is to sail through, beside `route_file`. With none of the three it is the demo's harbour."""

    map_file: Path | None = Field(None, description="Land, as GeoJSON or a Nav2 map's YAML.")
    traffic_file: Path | None = Field(None, description="A DNV traffic situation, or a CSV table.")
    traffic_case: int | None = Field(None, description="Which case of a traffic table.")
    demo: bool = Field(True, description="Without a `route_file`, publish the world's own route.")


class SimulatedBoat:
    """A simulator bridge's parameters and topics. `obey` takes each command: m/s ahead and rad/s."""

    def __init__(self, node: SimulatorBridge, obey: Callable[[float, float], None]) -> None:
        self._node, self._obey = node, obey
        self.boat = boat = node.declare_settings(BoatSettings)
        world = node.declare_settings(WorldSettings)
        self.vessel, self.settings = load_vessel(boat.vessel), node.declare_settings(RunSettings)
        if world.map_file and not (boat.route_file or world.traffic_file):
            raise InputError(
                "needs a route_file, on whose first waypoint the boat starts", SOURCE, "map_file"
            )
        files = boat.route_file, world.map_file, world.traffic_file, world.traffic_case
        self.scenario, self._globe = (
            load_scenario(*files) if any(files) else (harbour_scenario(self.vessel), None)
        )
        waypoints, tolerance = self.scenario.route.points, self.settings.goal_tolerance or self.vessel.length
        self._task: RouteTask | None = RouteTask(waypoints, self.vessel, tolerance)
        self._odometry = node.create_publisher(Odometry, "odom", qos.STATE)
        self._scans = node.create_publisher(LaserScan, "scan", qos.STATE)
        self._fixes = node.create_publisher(NavSatFix, "fix", qos.STATE)
        self._broadcaster = Broadcaster(node)
        route = node.create_publisher(PathMessage, "route", qos.LATCHED)
        if world.demo and not boat.route_file:
            route.publish(path_message(boat.frame, waypoints))
        node.subscribe_commands(
            TwistStamped if boat.enable_stamped_cmd_vel else Twist, "cmd_vel", self._on_command
        )
        node.subscribe(VoyageStatus, "status", self._on_status, qos.STATE)
        width = self.vessel.as_boat().reach / 50
        LazyPublisher(node, MarkerArray, "sim_markers").offer(
            lambda: land_picture(boat.frame, self.scenario.land, waypoints[0], width)
        )

    def publish_motion(self, motion: Motion) -> None:
        """Publish where the boat is."""
        frame, base, time = self.boat.frame, self.boat.base_frame, self._node.time
        pose, velocity, spin = (
            planar_pose(*motion[:3]),
            (motion.surge, motion.sway, 0),
            (0, 0, motion.yaw_rate),
        )
        self._odometry.publish(odometry_message(frame, base, time, pose, velocity, spin))
        self._broadcaster.send(frame, base, pose, time)
        if self._globe and self._node.due(FIX_PERIOD):
            longitude, latitude = self._globe.to_lonlat(np.array([motion[:2]]))[0].tolist()
            fix = NavSatFix(header=header(base, time), latitude=latitude, longitude=longitude)
            fix.status.status = fix.status.STATUS_FIX
            self._fixes.publish(fix)

    def publish_scan(self, ranges: Floats, sensor_range: float, stamp: float) -> None:
        """Publish (r,) ranges [m] from starboard to port, infinite where a ray meets nothing."""
        view = self.settings.field_of_view
        scan = LaserScan(
            header=header(self.boat.base_frame, stamp), scan_time=SCAN_PERIOD, range_max=sensor_range
        )
        scan.angle_min, scan.angle_max, scan.angle_increment = -view / 2, view / 2, view / (len(ranges) - 1)
        scan.ranges = array("f", ranges.astype(np.float32).tobytes())
        self._scans.publish(scan)

    def judge(self, motion: Motion, collided: bool, least_clearance: float) -> None:
        """End the demo task once it is done or has failed. `least_clearance` [m] is over the whole run."""
        if collided:
            collision = f"the boat has collided at x = {motion.x:.2f} m, y = {motion.y:.2f} m"
            self._node.set_condition("hull", collision, error=True)
            self._finish(False, collision)
        elif self._task and (summary := self._task.summary(motion, self._node.elapsed)):
            self._finish(True, f"{summary}; least clearance {least_clearance:.1f} m")

    def _finish(self, success: bool, summary: str) -> None:
        if self._task:
            self._task = None
            self._node.finish_task(success, summary)

    def _on_command(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        self._obey(read_vector(twist.linear, "linear")[0], read_vector(twist.angular, "angular")[2])

    def _on_status(self, message: VoyageStatus) -> None:
        if message.status in ("no_way", "no_progress"):
            self._finish(False, message.reason)
