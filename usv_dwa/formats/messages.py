"""Message-shaped data to the planner's values. A `pose` (4, 4) takes a message's frame into the planner's."""

import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown
from priorplan_core.ros.frames import same_frame
from priorplan_core.ros.geometry import read_pose, read_vector, transform_points, yaw_of
from usv_dwa.dwa.state import MAX_SHIPS, Motion
from usv_dwa.formats.nav2 import MAX_PIXELS
from usv_dwa.planner import OtherShip, check_motion, check_ships
from usv_dwa.raster import Raster
from usv_dwa.route import MAX_WAYPOINTS
from usv_dwa.scan import Scan

MAX_RANGES = 100_000
MAX_TILT = 0.5  # rad between a scan's or a grid's plane and the water


class PathData(NamedTuple):
    """What the planner reads of a nav_msgs/Path."""

    frame: str
    stamp: float  # s
    points: Floats  # (n, 2) m


def read_motion(odometry: Any, pose: Floats, centre: Floats) -> Motion:
    """Return an Odometry's motion. `centre` is the pose (4, 4) of the boat's centre in the child frame."""
    boat, twist = pose @ read_pose(odometry.pose.pose, "pose") @ centre, odometry.twist.twist
    linear, (roll, pitch, yaw) = read_vector(twist.linear, "twist"), read_vector(twist.angular, "twist")
    spin = np.array([[0, -yaw, pitch], [yaw, 0, -roll], [-pitch, roll, 0]])
    surge, sway, _ = (linear + spin @ centre[:3, 3]) @ centre[:3, :3]
    motion = boat[0, 3], boat[1, 3], yaw_of(boat), surge, sway, (roll, pitch, yaw) @ centre[:3, 2]
    return check_motion(motion)


def read_scan(message: Any, pose: Floats, time: float) -> Scan:
    """Return a LaserScan that was made at `time` [s]. The sensor may be mounted upside down."""
    count, step, first = len(message.ranges), message.angle_increment, message.angle_min
    if not 2 <= count <= MAX_RANGES:
        raise InputError(f"expected 2 to {MAX_RANGES:,}, got {count:,}", place="ranges")
    if not (math.isfinite(first) and step != 0 and abs(step) * (count - 2) < math.tau + 0.1):
        raise InputError(
            f"expected up to a full turn, got {count} steps of {step} rad from {first}", place="angles"
        )
    if not 0 <= message.range_min < message.range_max:
        limits = f"{message.range_min} and {message.range_max}"
        raise InputError(f"expected 0 <= range_min < range_max, got {limits}", place="ranges")
    _require_level(abs(pose[2, 2]))
    up, ranges = math.copysign(1.0, pose[2, 2]), np.array(message.ranges, np.float64)
    limits_m = (
        float(np.float32(message.range_min)),
        float(np.float32(message.range_max)),
    )  # rounded as ranges are
    return Scan(pose[0, 3], pose[1, 3], yaw_of(pose) + up * first, up * step, ranges, *limits_m, time)


def read_grid(message: Any, pose: Floats, least_blocked: int, unknown_is_free: bool) -> Raster:
    """Return an OccupancyGrid, in which values from `least_blocked` up are land. Outside it is open water."""
    info, count = message.info, len(message.data)
    if not 0 < count == info.width * info.height <= MAX_PIXELS:
        size = f"{count:,} for {info.width} x {info.height}"
        raise InputError(f"expected width x height cells, at most {MAX_PIXELS:,}, got {size}", place="data")
    if not 0 < info.resolution <= 1e4:
        raise InputError(f"expected above 0 and up to 10,000 m, got {info.resolution}", place="resolution")
    origin = pose @ read_pose(info.origin, "origin")
    _require_level(origin[2, 2])
    values = np.asarray(message.data, np.int8).reshape(info.height, info.width)
    blocked = (values if unknown_is_free else values.view(np.uint8)) >= least_blocked  # unsigned, -1 is 255
    return Raster(blocked, info.resolution, (origin[0, 3], origin[1, 3], yaw_of(origin)), closed=False)


def _require_level(upright: float) -> None:
    if upright < math.cos(MAX_TILT):
        raise InputError(f"is tilted by {math.acos(max(upright, -1.0)):.2f} rad; the limit is {MAX_TILT}")


def read_vessels(vessels: Sequence[Any], pose: Floats) -> list[OtherShip]:
    """Return a list of priorplan_msgs/Vessel."""
    if len(vessels) > MAX_SHIPS:
        raise InputError(f"{len(vessels):,} are more than the limit of {MAX_SHIPS}", place="vessels")
    turn, places = yaw_of(pose), transform_points(pose, np.reshape([(v.x, v.y) for v in vessels], (-1, 2)))
    ships = [
        OtherShip(x, y, v.course + turn, v.speed, v.length, v.beam)
        for (x, y), v in zip(places.tolist(), vessels, strict=True)
    ]
    check_ships(ships)
    return ships


def read_path(message: Any) -> PathData:
    """Return a Path."""
    _check_length(len(message.poses))
    frames = [message.header.frame_id, *{pose.header.frame_id for pose in message.poses}]
    points = [(pose.pose.position.x, pose.pose.position.y) for pose in message.poses]
    return _path(frames, message.header.stamp.sec, message.header.stamp.nanosec, points)


def read_serialised_path(data: bytes) -> PathData:
    """Return a Path from its CDR bytes, some thirty times as fast as rclpy builds the message."""
    order, body = "<" if data[1:2] == b"\1" else ">", data[4:]
    header, number, point = (struct.Struct(order + fields).unpack_from for fields in ("iII", "I", "dd"))
    try:
        sec, nanosec, size = header(body)
        offset = (12 + size + 3) & ~3  # each number lies at a multiple of its size
        (count,), frames, points = number(body, offset), {body[12 : 11 + size]: None}, []
        _check_length(count)
        offset += 4
        for _ in range(count):
            (size,) = number(body, offset + 8)
            frames[body[offset + 12 : offset + 11 + size]] = None
            offset = (offset + 12 + size + 7) & ~7
            points.append(point(body, offset))
            offset += 7 * 8
    except struct.error:
        raise InputError("is not a whole Path message") from None
    return _path([frame.decode("utf-8", "replace") for frame in frames], sec, nanosec, points)


def _check_length(count: int) -> None:
    if count > MAX_WAYPOINTS:
        raise InputError(f"{count:,} are more than the limit of {MAX_WAYPOINTS:,}", place="poses")


def _path(frames: Sequence[str], sec: int, nanosec: int, points: Sequence[tuple[float, ...]]) -> PathData:
    frame = next(filter(None, frames), "")
    for other in frames:
        if not same_frame(other, frame):
            raise InputError(f"expected one frame, got {shown(frame)} and {shown(other)}", place="poses")
    return PathData(frame, sec + 1e-9 * nanosec, np.array(points, np.float64).reshape(-1, 2))
