"""The scout, the dispatcher and the pilot together in MuJoCo, without ROS."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from priorplan_core.errors import InputError
from wheel_leg_planner import Pose
from wheel_leg_planner.formats.messages import MAX_COMMANDS, MAX_JOINTS, AngleGatherer, read_joints, read_plan
from wheel_leg_planner.onboard.dispatcher import Dispatcher, PlacedPlan
from wheel_leg_planner.onboard.pilot import ASTRAY, Pilot
from wheel_leg_planner.onboard.scout import Scout
from wheel_leg_planner.path import Path
from wheel_leg_planner.robot import START_ANGLES
from wheel_leg_planner.sim.live import LiveRobot

COURSE = Path(6e6, -40.0, 2.2)


class Rover:
    def __init__(self, planner, terrain):
        robot = planner.robot
        self.live, self.pilot = LiveRobot(robot, terrain, 0.8, COURSE), Pilot(robot, planner.cruise_speed)
        self.scout, self.dispatcher, self.plans, self.ticks = Scout(robot), Dispatcher(planner), [], 0

    @property
    def state(self):
        return COURSE.state(self.live.pose)

    def drive(self, speed, turn, seconds, until=lambda state: False):
        live, pilot = self.live, self.pilot
        for _ in range(round(seconds * 100)):
            self.scout.move(live.pose, self.ticks / 100)
            if self.ticks % 10 == 0:
                self.scout.add(live.scan(), self.ticks / 100)
                pilot.outlook = self.scout.outlook()
                if plan := self.dispatcher.consider(pilot.outlook, self.ticks / 100):
                    self.plans.append(plan)
                    pilot.plan = PlacedPlan.of(plan, pilot.outlook.path)
            pilot.tick(live.pose, live.joints[0][0], speed, turn)
            live.command.legs[:], live.command.wheels[:] = pilot.command.legs, pilot.command.wheels
            assert live.step() == ""
            self.ticks += 1
            if until(self.state):
                return


def test_it_turns_as_told_between_two_crossings(planner, course):
    rover = Rover(planner, course(("step_up", 2.0, 0.3), ("trench", 8.0, 0.5)))
    rover.drive(0.8, 0.0, 8, lambda state: state.x > 3.8)
    rover.drive(0.0, 0.5, 2)
    rover.drive(0.0, 0.0, 0.5)
    assert rover.state.yaw == pytest.approx(1.0, abs=0.1)
    rover.drive(0.5, 0.0, 2)
    assert rover.state.y == pytest.approx(math.sin(1.0), abs=0.15)
    rover.drive(0.5, -0.4, 4, lambda state: state.yaw < 0.1)
    rover.drive(0.8, 0.0, 10, lambda state: state.x > 9.8)
    assert rover.state.x > 9.8
    assert [plan.obstacle.kind for plan in rover.plans] == ["step_up", "trench"]


def test_a_stop_in_mid_crossing_holds_the_legs_and_the_crossing_goes_on(planner, course):
    rover = Rover(planner, course(("step_up", 2.0, 0.35)))
    rover.drive(0.8, 0.0, 5, lambda state: state.x > 1.9)
    legs = rover.pilot.command.legs.copy()
    assert np.abs(legs - START_ANGLES).max() > 0.5
    for speed, turn in [(0.0, 0.0), (0.0, 0.5), (-0.5, 0.0)]:
        rover.drive(speed, turn, 0.5)
        assert not rover.pilot.is_moving
        assert (rover.pilot.command.legs == legs).all()
    rover.drive(0.3, 0.0, 5, lambda state: state.x > 3.3)
    assert rover.state.x > 3.3
    assert len(rover.plans) == 1


def test_odometry_that_jumps_in_mid_crossing_holds_the_legs(planner, course):
    rover = Rover(planner, course(("step_up", 2.0, 0.35)))
    rover.drive(0.8, 0.0, 5, lambda state: state.x > 1.3)
    pilot, legs, (position, turn) = rover.pilot, rover.pilot.command.legs.copy(), rover.live.pose
    ahead = np.array([math.cos(COURSE.heading), math.sin(COURSE.heading), 0.0])
    for jumped in (np.zeros(3), position + 0.25 * ahead):
        outlook = pilot.outlook
        pilot.lose_place()
        pilot.outlook = outlook
        pilot.tick(Pose(jumped, turn), legs, 0.8, 0.0)
        assert (pilot.hindrance, pilot.is_moving) == (ASTRAY, False)
        assert (pilot.command.legs == legs).all()


@pytest.mark.parametrize(("kind", "size"), [("step_up", 0.45), ("step_down", 0.2)])
def test_a_plan_for_another_obstacle_in_the_same_place_is_not_followed(planner, course, kind, size):
    rover = Rover(planner, course((kind, 1.6, size)))
    rover.pilot.plan = PlacedPlan.of(planner.plan(course(("step_up", 1.6, 0.2))), COURSE)
    rover.dispatcher.consider = lambda *_: None
    rover.drive(0.8, 0.0, 1.5)
    assert (rover.pilot.crossing, rover.pilot.is_moving) == (None, False)
    assert "no plan" in rover.pilot.hindrance


def test_a_new_pilot_without_a_plan_leaves_raised_legs_alone(robot):
    pilot, pose, raised = Pilot(robot, 0.8), Pose(np.zeros(3), np.zeros(3)), np.radians([-100, -20, 50] * 2)
    pilot.tick(pose, raised, 0.8, 0.0)
    assert (pilot.hindrance, pilot.is_moving, pilot.command.legs.tolist()) == (ASTRAY, False, raised.tolist())
    pilot.allow_reset(raised)
    for _ in range(200):
        pilot.tick(pose, pilot.command.legs.copy(), 0.8, 0.0)
    assert pilot.command.legs == pytest.approx(START_ANGLES)


def test_a_refused_robot_stops_short_and_can_back_and_turn_away(planner, course):
    rover = Rover(planner, course(("step_down", 3.0, 1.5)))
    rover.drive(0.8, 0.0, 4.5)
    assert 1.7 < rover.state.x < 2.0
    assert "beyond the robot" in rover.pilot.hindrance
    assert [plan.success for plan in rover.plans] == [False]
    rover.drive(-0.4, 0.0, 6)
    assert -0.3 < rover.state.x < 0.1  # as far as the ground that it started on
    assert "behind" in rover.pilot.hindrance
    rover.drive(0.0, 0.8, 3, lambda state: state.yaw > 1.5)
    rover.drive(0.8, 0.0, 2)
    assert rover.state.y > 1.0


def test_a_robot_that_starts_on_straight_legs_sees_level_ground(planner, course):
    rover = Rover(planner, course(end=8))
    for share in [*np.linspace(1, 0, 100), *[0] * 30]:
        rover.live.command.legs[:] = share * START_ANGLES
        rover.live.step()
    rover.scout.stand(rover.live.joints[0][0])
    start = rover.state.x
    rover.drive(0.8, 0.0, 2)
    assert rover.state.x > start + 1.2
    assert not rover.plans


def test_a_cloud_takes_the_pose_between_two_odometries_and_a_jump_clears_the_map(robot):
    scout, ahead = Scout(robot), np.array([[2.0, 0.0, 0.0]])
    scout.move(Pose(np.zeros(3), np.array([0, 0, 3.1])), 1.0)
    scout.move(Pose(np.array([-0.1, 0, 0]), np.array([0, 0, -3.1])), 1.1)
    scout.add(ahead, 1.05)
    cells = scout.heightmap.surface(scout.pose)
    assert cells[cells[:, 2] > -0.1] == pytest.approx(np.array([[-2.05, 0, 0]]), abs=0.011)
    with pytest.raises(InputError, match="no odometry"):
        scout.add(ahead, 0.5)
    scout.move(Pose(np.array([-1.0, 0, 0]), np.array([0, 0, -3.1])), 1.11)
    assert len(scout.heightmap.surface(scout.pose)) == 0
    scout.add(ahead, 1.11)
    scout.move(Pose(np.array([-3.0, 0, 0]), np.array([0, 0, -3.1])), 2.5)  # a restarted estimator
    assert len(scout.heightmap.surface(scout.pose)) == 0


def test_angles_are_gathered_from_several_drivers_and_a_silent_one_is_named():
    def report(**angles):
        return gatherer.add(SimpleNamespace(name=list(angles), position=list(angles.values())))

    gatherer = AngleGatherer(["a", "b", "c"])
    assert report(c=3.0, wheel=math.nan, a=1.0) is None
    assert report(b=2.0).tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="lacks the joint 'b'"):
        any(report(a=1.0, c=3.0) for _ in range(200))


def test_oversized_messages_are_refused(robot):
    with pytest.raises(InputError, match="the limit is 1,000"):
        read_joints(SimpleNamespace(name=["a"] * (MAX_JOINTS + 1), position=[]), "position", ["a"])
    numbers = dict.fromkeys(
        ("path_x", "path_y", "path_heading", "x", "size", "first_x", "spacing", "target_x"), 1.0
    )
    speed = range(MAX_COMMANDS + 1)
    plan = SimpleNamespace(
        header=SimpleNamespace(frame_id=""), speed=speed, leg_angles=range(6 * len(speed)), **numbers
    )
    with pytest.raises(InputError, match="expected 2 to 100,000 speeds"):
        read_plan(plan, robot, "odom")
