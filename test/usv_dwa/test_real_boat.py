"""`sim:=none mavros:=/mavros`: the tests publish what a boat's drivers would, to one node, in order."""

import math
import time
from array import array

import numpy as np
import pytest
from pyproj import Geod

pytest.importorskip("priorplan_msgs")
from geometry_msgs.msg import TransformStamped, TwistStamped
from nav_msgs.msg import MapMetaData, OccupancyGrid, Odometry, Path
from priorplan_msgs.msg import Vessel, VesselArray, VoyageStatus
from priorplan_msgs.srv import LoadRoute
from sensor_msgs.msg import LaserScan, NavSatFix
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import MarkerArray

from priorplan_core.ros import qos
from priorplan_core.ros.geometry import planar_pose
from priorplan_core.ros.messages import header, odometry_message, path_message, pose_message

PATIENT = 1000.0  # s: only a test that shortens a timeout has a stale input
ROUTE = [(0, 0), (500, 0)]


class Boat:
    """Lies still at the origin, in open water. Its messages may be changed, or set to None."""

    def __init__(self, ros):
        self.ros, node = ros, ros.node
        self.mend()
        odometry = node.create_publisher(Odometry, "/mavros/local_position/odom", qos.SENSOR)
        scans = node.create_publisher(LaserScan, "/scan", qos.SENSOR)
        fixes = node.create_publisher(NavSatFix, "/mavros/global_position/global", qos.SENSOR)
        vessels = node.create_publisher(VesselArray, "/vessels", qos.SENSOR)
        self.routes = node.create_publisher(Path, "/route", qos.LATCHED)
        self.commands = ros.record(TwistStamped, "/mavros/setpoint_velocity/cmd_vel")

        def publish():
            pairs = (odometry, self.odom), (scans, self.scan), (fixes, self.fix), (vessels, self.vessels)
            for publisher, message in pairs:
                if message is not None:
                    publisher.publish(message)

        node.create_timer(0.05, publish)

    def mend(self):
        self.odom = odometry_message("map", "base_link", 0.0, planar_pose(0, 0, 0), (0, 0, 0), (0, 0, 0))
        self.scan = LaserScan(header=header("base_link"), angle_min=-3.14, angle_increment=0.01745)
        self.scan.range_max, self.scan.ranges = 200.0, [math.inf] * 360
        self.fix, self.vessels = None, VesselArray()

    def status(self, name, accept=lambda _: True):
        return self.ros.receive(
            VoyageStatus, "/status", lambda now: now.status == name and accept(now), qos.LATCHED
        )

    def enable(self, data=True):
        assert self.ros.call(SetBool, "/enable", SetBool.Request(data=data)).success

    def wait_until(self, moving):
        def speed_fits():
            return bool(self.commands) and (self.commands[-1].twist.linear.x > 0) == moving

        self.ros.spin_until(speed_fits, f"the boat is not {'moving' if moving else 'stopped'}")

    def set_off(self):
        self.mend()
        self.enable()
        self.routes.publish(path_message("map", ROUTE))
        self.wait_until(moving=True)

    def stays_silent(self):
        """Tell whether nothing is commanded over two more reports."""
        count, reports = len(self.commands), []
        self.ros.receive(VoyageStatus, "/status", lambda now: reports.append(now) or len(reports) > 1)
        return len(self.commands) == count


@pytest.fixture(scope="module")
def boat(ros):
    boat = Boat(ros)
    boat.routes.publish(path_message("map", ROUTE))
    timeouts = {f"timeouts.{name}": PATIENT for name in ("odom", "scan", "fix")}
    arguments = {"sim": "none", "mavros": "/mavros"}
    boat.node = ros.launch("usv", arguments, {"dwa_planner": timeouts}, only=["dwa_planner"])["dwa_planner"]
    return boat


def test_nothing_moves_without_enable_and_a_new_route(ros, boat):
    ros.diagnosis("dwa_planner", "older than this node's start")
    boat.enable()
    boat.status("idle")
    boat.enable(False)
    boat.routes.publish(path_message("map", ROUTE))
    boat.status("waiting", lambda now: "call `enable`" in now.reason)
    assert not any(command.twist.linear.x or command.twist.angular.z for command in boat.commands)
    boat.enable()
    boat.wait_until(moving=True)
    assert boat.commands[-1].header.frame_id == "base_link"
    ros.diagnosis("dwa_planner", "get_weights is not running")


def test_a_cancelled_boat_gets_one_stop_and_then_nothing(ros, boat):
    assert ros.call(Trigger, "/cancel_route", Trigger.Request()).message == "cancelled"
    boat.wait_until(moving=False)
    assert boat.stays_silent()
    assert boat.commands[-2].twist.linear.x > 0


def spoil(boat, fault):
    if fault == "silence":
        boat.scan = None
    elif fault == "NaN ranges":
        boat.scan.ranges = [math.nan] * 360
    elif fault == "old scan":
        boat.scan.header = header("base_link", 5.0)
    elif fault == "early odom":
        boat.odom.header = header("map", time.time() + PATIENT)
    elif fault == "NaN pose":
        boat.odom.pose.pose.position.x = math.nan
    else:
        boat.odom.header = header("nowhere")


@pytest.mark.parametrize(
    ("fault", "topic", "said"),
    [
        ("silence", "scan", "scan is stale"),
        ("NaN ranges", "scan", "rays in view have a reading"),
        ("old scan", "scan", "check the clocks"),
        ("early odom", "odom", "s ahead; check the clocks"),
        ("NaN pose", "odom", "expected finite numbers"),
        ("unknown frame", "odom", "from frame 'nowhere'"),
    ],
)
def test_a_faulty_sensor_stops_the_boat_and_is_named(ros, boat, fault, topic, said):
    boat.set_off()
    with ros.diagnosing("dwa_planner", said):
        spoil(boat, fault)
        ros.set_parameters("/dwa_planner", {f"timeouts.{topic}": 0.1})
        boat.wait_until(moving=False)
    if fault == "silence":
        boat.status("waiting", lambda now: "disabled after 2 s" in now.reason)
    ros.set_parameters("/dwa_planner", {f"timeouts.{topic}": PATIENT})
    boat.mend()
    assert fault != "silence" or boat.stays_silent()


def test_something_too_close_to_measure_is_an_obstacle(ros, boat):
    boat.set_off()
    boat.odom.twist.twist.linear.x = 5.0
    boat.scan.range_min, boat.scan.ranges = 7.0, [-math.inf] * 360
    ros.receive(VoyageStatus, "/status", lambda now: now.status in ("no_safe_command", "no_way"), qos.LATCHED)
    boat.mend()
    boat.stays_silent()
    assert ros.call(Trigger, "/clear_obstacles", Trigger.Request()).success
    boat.set_off()


def test_a_ship_across_the_bow_stops_the_boat(boat):
    boat.odom.twist.twist.linear.x = 9.5
    boat.vessels = VesselArray(vessels=[Vessel(x=25.0, course=1.57, length=100.0, beam=10.0, id=257)])
    boat.status("no_safe_command", lambda now: "ship 420" in now.reason)
    boat.set_off()


def test_a_bad_route_is_refused_and_the_last_one_is_kept(ros, boat):
    for path, said in [
        (path_message("nowhere", ROUTE), "route: cannot transform from frame 'nowhere'"),
        (path_message("map", [(0, 0), (math.nan, 5)]), "waypoint 2"),
    ]:
        boat.routes.publish(path)
        ros.diagnosis("dwa_planner", said)
    assert boat.status("under_way").distance_to_goal == pytest.approx(500, abs=5)


def test_a_geographic_route_is_placed_by_a_datum_or_a_fix(ros, boat, tmp_path):
    def load(file=tmp_path / "a route.csv", **fields):
        return ros.call(LoadRoute, "/load_route", LoadRoute.Request(file=str(file), **fields))

    east = [Geod(ellps="WGS84").fwd(10.0, 63.0, 90.0, metres)[:2] for metres in (0, 300, 700, -150)]
    (tmp_path / "a route.csv").write_text("lon,lat\n{},{}\n{},{}\n".format(*east[1], *east[2]))
    assert "give a datum" in load().reason
    assert "expected latitude" in load(datum=[1.0]).reason
    assert "missing.gpx" in load(tmp_path / "missing.gpx").reason
    reply = load(datum=[63.0, 10.0])
    assert (reply.success, reply.waypoints, reply.length) == (True, 2, pytest.approx(400, abs=0.01))
    boat.status("under_way", lambda now: abs(now.distance_to_goal - 700) < 0.1)

    boat.fix = NavSatFix(longitude=east[3][0], latitude=east[3][1])
    boat.fix.status.status = 0
    while not load().success:
        ros.diagnosis("dwa_planner", "")
    boat.status("under_way", lambda now: abs(now.distance_to_goal - 850) < 0.1)


def test_a_costmap_is_obeyed_and_a_newer_one_replaces_it(ros, boat):
    boat.set_off()
    info = MapMetaData(resolution=200.0, width=3, height=3, origin=pose_message(planar_pose(-300, -300, 0)))
    costmaps = ros.node.create_publisher(OccupancyGrid, "/costmap", qos.LATCHED)
    for cost, status in [(100, "no_safe_command"), (99, "under_way")]:
        costmaps.publish(OccupancyGrid(header=header("map"), info=info, data=[cost] * 9))
        boat.status(status)


def test_odometry_and_scans_in_other_frames_are_transformed(ros, boat):
    tf2_ros = pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")
    links = [("map", "odom", 100.0, 0.0), ("base_link", "laser", 2.0, math.pi)]
    transforms = [
        TransformStamped(header=header(parent), child_frame_id=child) for parent, child, *_ in links
    ]
    for stamped, (*_, x, yaw) in zip(transforms, links, strict=True):
        stamped.transform.translation.x = x
        stamped.transform.rotation = pose_message(planar_pose(0, 0, yaw)).orientation
    tf2_ros.StaticTransformBroadcaster(ros.node).sendTransform(transforms)
    boat.odom.header, boat.scan.header = header("odom"), header("laser")
    boat.scan.ranges[270] = 30.0  # to the port side of a laser that faces astern

    def has_the_hit(picture):
        points = [point for marker in picture.markers if marker.ns == "obstacles" for point in marker.points]
        return any(math.dist((point.x, point.y), (102, -30)) < 0.1 for point in points)

    ros.receive(MarkerArray, "/markers", has_the_hit, qos.LATCHED)
    boat.mend()


def test_odometry_is_refused_once_its_localiser_has_died(ros, boat):
    tf2_ros = pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")
    broadcaster = tf2_ros.TransformBroadcaster(ros.node)
    ros.spin_until(lambda: broadcaster.pub_tf.get_subscription_count(), "nobody listens to TF")
    with ros.diagnosing("dwa_planner", "the latest transform is"):
        broadcaster.sendTransform(TransformStamped(header=header("map", time.time()), child_frame_id="log"))
        boat.odom.header = header("log")
    boat.mend()


def test_a_goal_on_the_land_of_a_corrected_map_is_refused(ros, boat):
    boat.routes.publish(path_message("map", ROUTE))
    cells = np.zeros((20, 20), np.int8)
    cells[8:12, 8:12] = 100
    info = MapMetaData(resolution=5.0, width=20, height=20, origin=pose_message(planar_pose(450, -50, 0)))
    maps = ros.node.create_publisher(OccupancyGrid, "/map", qos.LATCHED)
    with ros.diagnosing("dwa_planner", "map: cannot transform"):
        maps.publish(OccupancyGrid(header=header("nowhere")))
    maps.publish(OccupancyGrid(header=header("map"), info=info, data=array("b", cells.tobytes())))
    boat.status("no_way", lambda now: "land at the goal" in now.reason)


def test_ctrl_c_sends_a_stop_and_exits_0(boat):
    boat.routes.publish(path_message("map", [(0, 0), (300, 0)]))
    boat.status("under_way", lambda now: now.distance_to_goal < 301)
    boat.wait_until(moving=True)
    boat.ros.spawn(["sleep", "600"])  # the client waits only while something runs
    assert boat.node.stop() == 0
    boat.wait_until(moving=False)
    assert "Traceback" not in boat.node.log
