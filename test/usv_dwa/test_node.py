import numpy as np
import pytest

from usv_dwa import Motion, Planner, PlannerSettings, Route, load_vessel

PlanLocal = pytest.importorskip("priorplan_msgs.srv").PlanLocal
Vessel = pytest.importorskip("priorplan_msgs.msg").Vessel

ROUTE = [0.0, 0.0, 40.0, 0.0]
ROCK = np.array([20, 0.5]) + 2 * np.column_stack([np.cos(np.arange(63) / 10), np.sin(np.arange(63) / 10)])


@pytest.fixture(scope="module")
def call(ros):
    ros.start("usv_dwa.nodes.dwa_planner", {"vessel": "otter", "margin": 0.5})

    def ask(frame="map", **fields):
        request = PlanLocal.Request(**{"route": ROUTE, "obstacles": ROCK.ravel().tolist()} | fields)
        request.header.frame_id = frame
        return ros.call(PlanLocal, "plan_local", request)

    return ask


def test_the_service_gives_the_librarys_command(call):
    planner = Planner(load_vessel("otter"), settings=PlannerSettings(margin=0.5))
    expected = planner.plan_once(Route.through(np.reshape(ROUTE, (-1, 2))), Motion(12.0, 0.0, 0.0, 2.0), ROCK)
    reply = call(x=12.0, surge=2.0)
    assert (reply.success, reply.status) == (True, "under_way")
    assert (reply.command.linear.x, reply.command.angular.z) == expected[:2]
    assert reply.command.angular.z < 0  # the rock lies more to port


def test_a_voyage_through_the_service_rounds_the_rock_and_arrives(call):
    boat, reply, gaps = Motion(0.0, 0.0, 0.0), call(mode=PlanLocal.Request.BEGIN), []
    while reply.status != "arrived" and len(gaps) < 600:
        speed, yaw_rate, dt = reply.command.linear.x, reply.command.angular.z, reply.period
        x, y = boat.x + speed * dt * np.cos(boat.yaw), boat.y + speed * dt * np.sin(boat.yaw)
        boat = Motion(float(x), float(y), boat.yaw + yaw_rate * dt, speed, 0.0, yaw_rate)
        gaps.append(np.hypot(*(ROCK - boat[:2]).T).min())
        reply = call(mode=PlanLocal.Request.CONTINUE, route=[], obstacles=[], **boat._asdict())
    assert reply.status == "arrived"
    assert min(gaps) > 0.9


def test_bad_requests_are_answered_with_a_stop_and_the_node_lives(call):
    for reply, message in [
        (call(route=[]), "has 0 waypoints"),
        (call(obstacles=[1.0]), "obstacles: expected up to"),
        (call(route_speeds=[1.0, 2.0]), "has 1 legs but 2 speeds"),
        (call(x=float("nan")), "finite pose"),
        (call(vessels=[Vessel(x=50.0)]), "ship 1"),
        (call(mode=9), "mode"),
        (call(frame="odom"), "is in frame 'odom'"),
        (call(x=16.5, surge=3.0), "no safe command"),
    ]:
        assert not reply.success
        assert message in reply.reason
        assert reply.command.linear.x <= 0
    assert call().success
