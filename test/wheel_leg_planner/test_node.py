import numpy as np
import pytest

PlanCrossing = pytest.importorskip("priorplan_msgs.srv").PlanCrossing


@pytest.fixture(scope="module")
def call(ros):
    ros.start("wheel_leg_planner.nodes.keyframe_planner")

    def ask(profile, frame="odom", **changes):
        fields = dict(zip(("x", "left", "right"), np.vstack(profile[:2]).tolist(), strict=True))
        request = PlanCrossing.Request(**fields | changes)
        request.header.frame_id = frame
        return ros.call(PlanCrossing, "plan_crossing", request)

    return ask


def test_the_service_gives_the_librarys_plan(call, planner, course):
    step = course(("step_up", 2.0, 0.3))
    reply, expected = call(step), planner.plan(step)
    assert (reply.success, reply.plan.kind, reply.plan.planner) == (True, "step_up", "learned")
    assert np.reshape(reply.plan.keyframes, (2, 9, 4)) == pytest.approx(expected.keyframes.frames)
    assert np.reshape(reply.plan.leg_angles, (6, -1)) == pytest.approx(expected.trajectory.angles)
    assert reply.plan.first_x + reply.plan.spacing * (len(reply.plan.speed) - 1) == pytest.approx(
        3.2, abs=0.02
    )


def test_bad_requests_and_refusals_are_answered_and_the_node_lives(call, course):
    step = course(("step_up", 2.0, 0.3))
    for reply, message in [
        (call(step, left=[0.0]), "left: has 1 heights"),
        (call(step, x=[], left=[], right=[]), "has 0 samples"),
        (call(step, body_x=float("nan")), "body_x: expected a finite number"),
        (call(step, body_x=50.0), "the robot stands on"),
        (call(step, leg_angles=[0.0]), "leg_angles: expected 6"),
        (call(step, frame="map"), "is in frame 'map'"),
        (call(course(("step_up", 2.0, 0.9))), "beyond the robot"),
        (call(course(end=6)), "no obstacle"),
    ]:
        assert not reply.success
        assert message in reply.reason
        assert not reply.plan.speed
    assert call(step).success
