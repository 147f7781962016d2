"""Brings odometry, scans, charts, other vessels and position fixes to the pilot, in its frame."""

import math
from typing import Any

from nav_msgs.msg import OccupancyGrid, Odometry
from priorplan_msgs.msg import VesselArray
from pydantic import Field
from sensor_msgs.msg import LaserScan, NavSatFix

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.ros import qos
from priorplan_core.ros.frames import TooEarly
from priorplan_core.ros.geometry import planar_pose, seconds
from priorplan_core.ros.node import BaseNode
from priorplan_core.ros.transforms import Frames
from priorplan_core.settings import Settings
from usv_dwa.formats.datum import Datum
from usv_dwa.formats.messages import read_grid, read_motion, read_scan, read_vessels
from usv_dwa.nodes.settings import BoatSettings
from usv_dwa.pilot import MAX_RECKONING, Pilot

TIMEOUTS = {"odom": 0.22, "scan": 0.25, "costmap": 1.5, "map": 1e9, "vessels": 30.0, "fix": 3.0}  # s
OCCUPIED = 65  # in a map, as map_server's usual threshold
LETHAL = 100  # in a costmap; lower costs are its inflation, and the planner has the real footprint


class SensorSettings(Settings):
    """How inputs are read."""

    unknown_is_free: bool = Field(False, description="Sail through a map's or a costmap's unknown cells.")
    transform_tolerance: float = Field(1.0, gt=0, description="s after which a moving transform is stale.")


class Sensors:
    """A message that is refused leaves its input to go stale."""

    def __init__(self, node: BaseNode, pilot: Pilot, frames: Frames, boat: BoatSettings) -> None:
        self._node, self._pilot, self._frames, self._boat = node, pilot, frames, boat
        self._settings = node.declare_settings(SensorSettings)
        self._lost: set[str] = set()  # the inputs whose last frame was unknown
        self._datum: Datum | None = None
        node.watch(TIMEOUTS, required=["scan"], essential=["odom"])
        node.subscribe(Odometry, "odom", self._on_odom, recent=True, patience=0.0)
        node.subscribe(LaserScan, "scan", self._on_scan, recent=True, patience=0.2)
        node.subscribe(OccupancyGrid, "map", self._on_map, qos.LATCHED, patience=math.inf)  # sent only once
        node.subscribe(OccupancyGrid, "costmap", self._on_costmap, qos.LATCHED)
        node.subscribe(VesselArray, "vessels", self._on_vessels)
        node.subscribe(NavSatFix, "fix", self._on_fix, recent=True)

    @property
    def unknown_frame(self) -> bool:
        """Whether a required input is in a frame that TF does not know."""
        return not self._lost.isdisjoint(self._node.inputs.required)

    @property
    def datum(self) -> Datum | None:
        """Where the frame lies on the globe, by a recent fix."""
        return self._datum if self._node.inputs.fresh("fix") else None

    def _lookup(self, topic: str, target: str, source: str) -> Floats:
        try:
            pose = self._frames.lookup(target, source, max_age=self._settings.transform_tolerance)
        except InputError as error:
            self._lost.add(topic)
            self._node.set_condition(topic, f"{topic}: {error}")
            raise
        self._lost.discard(topic)
        return pose

    def _time_of(self, message: Any) -> float:
        return seconds(message.header.stamp) or self._node.now()

    def _sensor_pose(self, topic: str, message: Any, time: float) -> Floats:
        """Return where (4, 4) a sensor on the boat was at `time` [s]."""
        mount = self._lookup(topic, self._boat.base_frame, message.header.frame_id)
        if not self._node.inputs.fresh("odom"):
            raise TooEarly("cannot be placed without odom")
        if abs(gap := time - self._pilot.located_at) > MAX_RECKONING * self._node.inputs.scale:
            raise TooEarly(f"is stamped {gap:+.1f} s from odom")
        return planar_pose(*self._pilot.motion_at(time)[:3]) @ mount

    def _on_odom(self, message: Odometry) -> None:
        pose = self._lookup("odom", self._boat.frame, message.header.frame_id)
        centre = self._lookup("odom", message.child_frame_id or self._boat.base_frame, self._boat.base_frame)
        self._pilot.locate(read_motion(message, pose, centre), self._time_of(message))

    def _on_scan(self, message: LaserScan) -> None:
        time = self._time_of(message)
        self._pilot.see(read_scan(message, self._sensor_pose("scan", message, time), time))

    def _on_map(self, message: OccupancyGrid) -> None:
        pose = self._lookup("map", self._boat.frame, message.header.frame_id)
        self._pilot.set_map(read_grid(message, pose, OCCUPIED, self._settings.unknown_is_free))

    def _on_costmap(self, message: OccupancyGrid) -> None:
        pose = self._lookup("costmap", self._boat.frame, message.header.frame_id)
        raster = read_grid(message, pose, LETHAL, self._settings.unknown_is_free)
        self._pilot.planner.set_chart(raster, "costmap")
        if not self._node.inputs.fresh("scan"):  # then a costmap round the boat is all that it sees
            self._pilot.planner.limit_sight(0.5 * raster.resolution * min(raster.blocked.shape))

    def _on_vessels(self, message: VesselArray) -> None:
        ships = read_vessels(
            message.vessels, self._lookup("vessels", self._boat.frame, message.header.frame_id)
        )
        time = self._time_of(message)
        if abs(age := self._node.now() - time) > self._node.inputs.timeouts["vessels"]:
            raise InputError(f"is stamped {age:.0f} s ago; check the clocks and use_sim_time")
        self._pilot.track(ships, [vessel.id for vessel in message.vessels], time)

    def _on_fix(self, message: NavSatFix) -> None:
        antenna = self._sensor_pose("fix", message, self._time_of(message))
        self._datum = Datum.from_fix(message, antenna[0, 3], antenna[1, 3])
