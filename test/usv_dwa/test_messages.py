"""Conversions of real messages, in one process."""

import math
from array import array

import numpy as np
import pytest
from pyproj import Geod

from priorplan_core.errors import InputError
from priorplan_core.ros.geometry import planar_pose, pose_matrix
from usv_dwa import Route
from usv_dwa.formats import messages
from usv_dwa.formats.datum import Datum
from usv_dwa.formats.places import LocalFrame

pytest.importorskip("priorplan_msgs")
from nav_msgs.msg import MapMetaData, OccupancyGrid
from priorplan_msgs.msg import Vessel
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan

from priorplan_core.ros.messages import header, odometry_message, path_message

SAME, TURNED = np.eye(4), planar_pose(10.0, 0.0, math.pi / 2)


def occupancy(values, width, resolution=1.0):
    info = MapMetaData(resolution=resolution, width=width, height=len(values) // width)
    return OccupancyGrid(info=info, data=array("b", values))


@pytest.mark.parametrize("frame", ["", "m", "map", "odom", "a/longer/name"])
def test_a_serialised_path_reads_as_the_message_does(frame):
    points = np.random.default_rng(0).uniform(-6e6, 6e6, (7, 2))
    path = path_message(frame, points, 12.5)
    path.poses[3].header = header("")
    for read in (messages.read_serialised_path(serialize_message(path)), messages.read_path(path)):
        assert read[:2] == (frame, 12.5)
        assert np.array_equal(read.points, points)


def test_bad_paths_are_refused(monkeypatch):
    path = path_message("map", np.zeros((3, 2)))
    with pytest.raises(InputError, match="not a whole Path"):
        messages.read_serialised_path(serialize_message(path)[:100])
    path.poses[1].header = header("odom")
    with pytest.raises(InputError, match="expected one frame, got 'map' and 'odom'"):
        messages.read_serialised_path(serialize_message(path))
    monkeypatch.setattr(messages, "MAX_WAYPOINTS", 2)
    with pytest.raises(InputError, match="3 are more than the limit of 2"):
        messages.read_serialised_path(serialize_message(path))


def test_odometry_of_an_antenna_is_moved_to_the_hulls_centre():
    odometry = odometry_message("odom", "gps", 1.0, planar_pose(1.0, 2.0, 0.0), (3, 0, 0), (0, 0, 0.5))
    motion = messages.read_motion(odometry, TURNED, planar_pose(2.0, 0.0, 0.0))
    assert motion == pytest.approx((8, 3, math.pi / 2, 3, 1, 0.5))


def test_a_scan_from_a_sensor_that_hangs_upside_down():
    scan = LaserScan(angle_min=0.0, angle_increment=math.pi / 2, range_max=9.0, ranges=[1.0, 2.0])
    points = messages.read_scan(scan, pose_matrix((5, 0, 1), (1, 0, 0, 0)), 0.0).points()
    assert points == pytest.approx(np.array([[6, 0], [5, -2]]))


def test_only_lethal_and_unknown_cells_of_a_costmap_are_land():
    grid, centres = occupancy([0, 98, 99, 100, -1], 5), np.array([(9.5, k + 0.5) for k in range(6)])
    assert messages.read_grid(grid, TURNED, 100, False).covers(centres).tolist() == [0, 0, 0, 1, 1, 0]
    assert messages.read_grid(grid, TURNED, 100, True).covers(centres).tolist() == [0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda: messages.read_grid(occupancy([0] * 5, 2), SAME, 65, False), "got 5 for 2 x 2"),
        (lambda: messages.read_grid(occupancy([0] * 4, 2, 0.0), SAME, 65, False), "resolution"),
        (lambda: messages.read_scan(LaserScan(ranges=[1.0] * 100_001), SAME, 0.0), "2 to 100,000"),
        (lambda: messages.read_scan(LaserScan(ranges=[1.0] * 9), SAME, 0.0), "angles"),
        (lambda: messages.read_vessels([Vessel()] * 257, SAME), "limit of 256"),
        (lambda: messages.read_vessels([Vessel(x=math.nan, length=5.0, beam=1.0)], SAME), "ship 1"),
        (lambda: Datum.parse([95.0, 10.0]), "expected latitude, longitude"),
    ],
)
def test_bad_and_oversized_messages_are_refused(read, message):
    with pytest.raises(InputError, match=message):
        read()


def test_a_geographic_route_is_placed_by_its_datum():
    longitude, latitude, _ = Geod(ellps="WGS84").fwd(10.0, 63.0, 0.0, 500.0)  # 500 m north of the datum
    route, frame = Route.through([(0, 0), (100, 0)], 2.0), LocalFrame(longitude, latitude)
    placed = Datum(63.0, 10.0, math.pi / 2, 7.0, 0.0).place(route, frame)  # its x axis points north
    assert placed.points == pytest.approx(np.array([[507, 0], [507, -100]]), abs=0.02)
    assert placed.speeds.tolist() == [2.0]
