"""Drives as it is told between obstacles, follows a plan over each, and stops before one that has none."""

import math

import numpy as np

from priorplan_core.arrays import Floats
from wheel_leg_planner.controller import PERIOD, SLEW, control_tick, first_command, towards
from wheel_leg_planner.navigator import in_stance, reset_speed
from wheel_leg_planner.onboard.dispatcher import PlacedPlan
from wheel_leg_planner.onboard.scout import Outlook
from wheel_leg_planner.path import Path, Pose
from wheel_leg_planner.planner import ARRIVAL, STOPPING
from wheel_leg_planner.robot import LEGS, START_ANGLES, Robot, State, scale
from wheel_leg_planner.trajectory import steady

# In the stance the outer wheels would have to skid. With these angles the middle wheels bear the weight.
PIVOT_ANGLES = np.radians([-25.0, 0.0, 25.0] * 2)
LEAST_PIVOT = 0.03  # rad/s
PIVOT_TIME = 0.5  # s after a turn, so that the legs do not pump with each small correction
MAX_TURN = 0.8  # rad/s
TURN_SLEW = 2.0  # rad/s^2
HEADING_GAIN = 6.0  # 1/s
MAX_HEADING_LEAD = 0.2  # rad between the heading that a turn should have reached and the body's
REVERSE_SHARE = 0.5  # of the cruising speed
LEG_ERROR = math.radians(20)  # beyond which a leg is not where it was sent
LEVEL = (
    0.12  # leg lengths between the highest and the lowest wheel, within which they all stand on the ground
)

ASTRAY = "the legs are in mid-crossing, and no plan fits; call reset_legs once the wheels are on level ground"


class Pilot:
    """Turns a wished speed and turn into joint commands. Set `outlook` and `plan` as they arrive."""

    def __init__(self, robot: Robot, top_speed: float) -> None:
        self.robot, self._top_speed = robot, top_speed
        self.command = first_command(np.full(LEGS, np.nan))
        self.outlook: Outlook | None = None
        self.plan: PlacedPlan | None = None
        self.crossing: PlacedPlan | None = None  # the plan that is being followed
        self.hindrance = ""  # why the last tick did not go as wished
        self._line: Path | None = None  # kept between obstacles, until a turn
        self._turn, self._since_turn = 0.0, math.inf
        self._may_reset = False  # whether the legs are known to be clear of any obstacle
        self._has_jumped = False

    @property
    def is_moving(self) -> bool:
        """Whether a wheel is commanded to turn."""
        return bool(self.command.wheels.any())

    def halt(self) -> None:
        """Stop the wheels at once, and hold the legs. A crossing goes on from there at the next tick."""
        self.command.wheels.fill(0.0)
        self.command.speed[0] = self._turn = 0.0

    def lose_place(self) -> None:
        """Halt, and forget all that was placed by odometry, which has jumped."""
        self.halt()
        self._may_reset &= self.crossing is None
        self.outlook = self.crossing = self._line = None
        self._has_jumped = True

    def allow_reset(self, angles: Floats) -> None:
        """Give up any crossing. When next driven, the legs go from (6,) `angles` [rad] to the stance."""
        self.halt()
        self.command.legs[:], self.crossing, self._may_reset = angles, None, True

    def tick(self, pose: Pose, angles: Floats, speed: float, turn: float) -> None:
        """Advance `command` by one period, from measured (6,) `angles` [rad], towards [m/s] and [rad/s]."""
        self.hindrance = ""
        if not self.is_moving and not np.abs(self.command.legs - angles).max() < LEG_ERROR:
            self.command.legs[:] = angles
            self._may_reset = False
        if self.crossing is None:
            self._take_up_plan(pose, speed)
        if self.crossing is not None and self._cross(self.crossing, pose, speed):
            return
        if not (speed or turn or self.command.speed[0] or self._turn):
            self.halt()
            return
        self._may_reset = self._may_reset or np.ptp(np.cos(self.command.legs)) < LEVEL
        if self._may_reset:
            self._drive(pose, self._stance(pose, speed, turn), self._allowed(pose, speed), turn)
        else:
            self.halt()
            self.hindrance = ASTRAY

    def _take_up_plan(self, pose: Pose, speed: float) -> None:
        robot, plan, outlook, legs = self.robot, self.plan, self.outlook, self.command.legs
        if plan is None or plan.trajectory is None or outlook is None or speed <= 0:
            return
        state = plan.path.state(pose)
        progress = plan.progress(state)
        if self._may_reset or plan.can_be_met(robot, state):
            at_start = progress >= -ARRIVAL * scale(robot) and in_stance(legs)
            fits = (
                at_start
                and plan.can_be_met(robot, state)
                and plan.is_for(robot, outlook.path, outlook.obstacle_x)
                and plan.is_like(robot, outlook.kind, outlook.size)
            )
        elif self._has_jumped:  # legs that fit the plan do not show that the step is still where it says
            fits = False
        else:  # a pilot that was started in mid-crossing; the wheels ran on a little when the last one died
            trajectory, slack = plan.trajectory, STOPPING * scale(robot)
            nearby = np.abs(trajectory.spacing * np.arange(len(trajectory.speed)) - progress) < slack
            matches = (np.abs(trajectory.angles.T[nearby] - legs).max(axis=1) < LEG_ERROR).any()
            fits = bool(matches) and not in_stance(legs, LEG_ERROR / 4) and plan.holds(robot, state)
        if fits:
            self.crossing, self._turn, self.command.place[0] = plan, 0.0, math.nan

    def _cross(self, plan: PlacedPlan, pose: Pose, speed: float) -> bool:
        """Follow the plan at its own speed, or hold. Return False once it has ended."""
        assert plan.trajectory is not None
        state = plan.path.state(pose)
        if state.x >= plan.target_x:
            self.crossing, self._may_reset = None, True
            return False
        if not plan.holds(self.robot, state):
            self.hindrance = "the robot has left the path of its crossing; see reset_legs"
        if self.hindrance or speed <= 0:
            self.halt()
        else:
            control_tick(self.robot, plan.trajectory, state, self.command)
        return True

    def _allowed(self, pose: Pose, speed: float) -> float:
        """Return as much of the wished speed [m/s] as the ground permits."""
        robot, outlook = self.robot, self.outlook
        speed = min(max(speed, -REVERSE_SHARE * self._top_speed), self._top_speed)
        if outlook is None or speed == 0:
            return speed
        x = outlook.path.state(pose).x
        if speed < 0:
            if outlook.clear_behind + x > speed**2 / SLEW:
                return speed
            self.hindrance = "the ground behind is unseen, or has an obstacle"
            return 0.0
        if not in_stance(self.command.legs):
            return min(speed, reset_speed(robot, outlook.start_x - x, self.command.legs))
        if x < outlook.start_x:
            return speed
        self.hindrance, plan = "there is no plan for the obstacle ahead", self.plan
        if (
            plan is not None
            and plan.trajectory is None
            and plan.is_for(robot, outlook.path, outlook.obstacle_x)
        ):
            self.hindrance = plan.reason
        return 0.0

    def _stance(self, pose: Pose, speed: float, turn: float) -> Floats:
        """Return the legs' goal: on the middle wheels for a turn, unless a crossing is about to begin."""
        self._since_turn = 0.0 if abs(turn) >= LEAST_PIVOT else self._since_turn + PERIOD
        ahead = math.inf if self.outlook is None else self.outlook.start_x - self.outlook.path.state(pose).x
        is_arriving = speed > 0 and ahead < 2 * STOPPING * scale(self.robot)
        return PIVOT_ANGLES if self._since_turn < PIVOT_TIME and not is_arriving else START_ANGLES

    def _drive(self, pose: Pose, stance: Floats, speed: float, turn: float) -> None:
        robot, here, was_turning = self.robot, Path.ahead_of(pose), bool(self._turn)
        self._turn = towards(self._turn, towards(0.0, turn, MAX_TURN), TURN_SLEW * PERIOD)
        line = self._line or here
        state, difference = line.state(pose), 0.0
        if self._turn:
            lead = towards(0.0, self._turn * PERIOD - state.yaw * was_turning, MAX_HEADING_LEAD)
            line, state = here._replace(heading=here.heading + lead), State(pitch=state.pitch)
            difference = robot.track * (self._turn + HEADING_GAIN * lead)
        elif was_turning or abs(state.y) > STOPPING * scale(robot) or abs(state.yaw) > MAX_HEADING_LEAD:
            line, state = here, here.state(pose)  # or it would swerve back to a line that it has lost
        self._line, self.command.place[0] = line, math.nan
        trajectory = steady(stance, speed, resets_legs=True)._replace(turn=difference)
        control_tick(robot, trajectory, state, self.command)
