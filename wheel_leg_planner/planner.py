"""The network proposes, the optimiser stands by, and the check decides."""

import math
import time
from typing import Any, NamedTuple

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath
from wheel_leg_planner.check import fault, measure
from wheel_leg_planner.detector import MARGIN, RUN_UP, Obstacle, detect
from wheel_leg_planner.formats.urdf import load_robot
from wheel_leg_planner.ground import (
    BEHIND,
    SAMPLES,
    SPACING,
    Ground,
    Profile,
    ground_around,
)
from wheel_leg_planner.policy import MODELS, Policy
from wheel_leg_planner.robot import LEGS, START_ANGLES, Robot, State, reach, scale
from wheel_leg_planner.settings import DrivingSettings, PlannerSettings
from wheel_leg_planner.trajectory import ACCELERATION, Ends, Keyframes, Trajectory, interpolate, steady

ARRIVAL = 0.03  # m from the start of a crossing within which the robot is there, on the reference robot
STOPPING = 0.3  # m that a robot at cruising speed is given to stop in, likewise
WIDEST = 0.96  # of shoulder spacing + leg length, from rim to rim of a trench


class Plan(NamedTuple):
    """A checked crossing, or the reason why there is none."""

    obstacle: Obstacle
    planner: str  # the one whose plan passed the check; "none" for a refusal
    reason: str  # why it was refused, or why the first choice was passed over; otherwise empty
    keyframes: Keyframes | None
    trajectory: Trajectory | None  # None for a refusal
    planning_time: float = 0.0  # s

    @property
    def success(self) -> bool:
        """Whether there is a trajectory to follow."""
        return self.trajectory is not None

    def to_json(self) -> dict[str, Any]:
        """Return the obstacle and the plan as the command line prints them."""
        obstacle = self.obstacle
        return {
            "kind": obstacle.kind,
            "x_m": obstacle.x,
            "size_m": obstacle.size,
            "planner": self.planner,
            "reason": self.reason,
            "planning_time_s": self.planning_time,
            "start_x_m": obstacle.start_x,
            "target_x_m": obstacle.target_x,
            "keyframes": None if self.keyframes is None else self.keyframes.frames.tolist(),
            "speed_m_s": None if self.keyframes is None else self.keyframes.speed,
        }


class Planner:
    """Plans crossings for one robot. Several threads may share it."""

    def __init__(
        self,
        robot: Robot | None = None,
        settings: PlannerSettings | None = None,
        model: FilePath | None = None,
    ) -> None:
        self.robot, self.settings = robot or load_robot(), settings or PlannerSettings()
        name = self.settings.planner
        if model is not None and name in ("optimizer", "locked"):
            raise InputError(f"the {name} planner uses no model; choose learned or cloned", model)
        self._policy = (
            Policy(self.robot, model or MODELS / f"{name}.onnx") if name in ("learned", "cloned") else None
        )
        self.cruise_speed = cruise_speed(self.robot, self.settings)

    def warm_up(self) -> None:
        """Load the kernels and build the optimiser's problem, so that the first plan is as quick as any."""
        size = scale(self.robot)
        heights = np.array([[0.0, 0.0, 0.2, 0.2]] * 2) * size
        self.plan(Profile(np.array([-2.0, 2.0, 2.001, 6.0]) * size, heights))
        if self._policy is not None and self.settings.fallback:
            from wheel_leg_planner.optimizer import prepare

            prepare(self.robot)

    def plan(
        self, profile: Profile, state: State | None = None, angles: Floats = START_ANGLES
    ) -> Plan | None:
        """Plan the crossing of the next obstacle ahead; return None if the profile ends before one.

        A plan for an obstacle further off starts where the robot will be, at cruising speed. `angles` [rad]
        are the legs' at the start.
        """
        if (angles := np.asarray(angles, np.float64)).shape != (LEGS,):
            raise InputError(f"expected {LEGS} leg angles, got shape {angles.shape}")
        began, state = time.perf_counter(), state or State()
        robot, size, x, speed = self.robot, scale(self.robot), float(state.x), float(state.speed)
        while True:
            ground = ground_around(robot, profile, x)
            obstacle = detect(robot, ground, x)
            if obstacle is not None and obstacle.start_x <= x + ARRIVAL * size:
                break
            x = x + (SAMPLES * SPACING - BEHIND) * size / 2 if obstacle is None else obstacle.start_x
            speed = self.cruise_speed
        if float(profile.x[-1]) - 2 * ground.spacing < obstacle.x < profile.blocked_x - size:
            return None
        obstacle = _with_room_for_next(robot, obstacle)
        ends = crossing_ends(robot, obstacle, x, speed, angles, self.cruise_speed)
        plan = self._choose(ground, obstacle, ends, profile.blocked_x)
        return Plan(*plan[:-1], time.perf_counter() - began)

    def plan_course(self, profile: Profile) -> list[Plan]:
        """Plan each obstacle from x = 0 to the goal, as far as the first that is refused."""
        plans = [self.plan(profile)]
        while plans[-1] is not None and plans[-1].success:
            obstacle = plans[-1].obstacle
            plans.append(self.plan(profile, State(x=max(obstacle.target_x, *obstacle.far))))
        goal_x = goal_of(self.robot, profile)
        return [plan for plan in plans if plan is not None and in_the_way(self.robot, plan.obstacle, goal_x)]

    def _choose(self, ground: Ground, obstacle: Obstacle, ends: Ends, blocked_x: float) -> Plan:
        if self.settings.planner == "locked":
            return Plan(obstacle, "locked", "", None, steady(ends.start_angles, self.cruise_speed))
        if reason := _refusal(self.robot, ground, obstacle, blocked_x):
            return Plan(obstacle, "none", reason, None, None)
        faults: list[str] = []
        standby = ["optimizer"] if self._policy is not None and self.settings.fallback else []
        for name in (self.settings.planner, *standby):
            if name == "optimizer":
                from wheel_leg_planner.optimizer import optimize

                keyframes = optimize(self.robot, obstacle)
            elif self._policy is not None and self._policy.knows(obstacle):
                keyframes = self._policy.propose(ground, obstacle)
            else:
                faults.append(f"{name}: it is larger than the network was trained on")
                continue
            trajectory = interpolate(self.robot, keyframes, ends)
            problem = fault(self.robot, measure(self.robot, ground, trajectory))
            if not problem:
                return Plan(obstacle, name, "; ".join(faults), keyframes, trajectory)
            faults.append(f"{name}: {problem}")
        return Plan(
            obstacle, "none", f"no safe plan for {obstacle.description} ({'; '.join(faults)})", None, None
        )


def goal_of(robot: Robot, terrain: Profile) -> float:
    """Return where [m] a run over this terrain ends."""
    return float(terrain.x[-1]) - RUN_UP * scale(robot)


def in_the_way(robot: Robot, obstacle: Obstacle, goal_x: float) -> bool:
    """Return whether the front wheels meet the obstacle before the body's centre is at `goal_x` [m]."""
    return obstacle.x <= goal_x + reach(robot) + MARGIN * scale(robot)


def cruise_speed(robot: Robot, settings: DrivingSettings) -> float:
    """Return the speed [m/s] between obstacles: one from which a refused robot stops short of the edge."""
    stoppable = math.sqrt(2 * ACCELERATION * STOPPING * scale(robot)) * 2 * settings.cruise_share
    return min(settings.cruise_share * robot.max_wheel_rate * robot.wheel_radius, stoppable)


def crossing_ends(
    robot: Robot, obstacle: Obstacle, x: float, speed: float, angles: Floats, cruise: float
) -> Ends:
    """Return the ends of a crossing from `x` [m], after which the robot can stop before whatever follows."""
    room = max(obstacle.clear_x - obstacle.target_x - reach(robot) - MARGIN * scale(robot), 0.0)
    return Ends(x, speed, angles, obstacle.target_x, min(cruise, math.sqrt(ACCELERATION * room)))


def _with_room_for_next(robot: Robot, obstacle: Obstacle) -> Obstacle:
    """End the crossing early, once the rear wheels are over, if the next obstacle needs the run-up."""
    if obstacle.clear_is_unseen:
        return obstacle
    landed = max(obstacle.far) + reach(robot) + 1.5 * MARGIN * scale(robot)
    next_start = obstacle.clear_x - RUN_UP * scale(robot)
    return obstacle._replace(target_x=min(obstacle.target_x, max(next_start, landed)))


def _refusal(robot: Robot, ground: Ground, obstacle: Obstacle, blocked_x: float) -> str:
    """Return why no planner need try, or ""."""
    limb, far = robot.leg_length + robot.wheel_radius, max(obstacle.far)
    lands = obstacle.target_x >= far + reach(robot)
    if not lands and blocked_x < obstacle.clear_x + 2 * ground.spacing:
        return f"something stands between the wheel tracks at x = {blocked_x:.2f} m"
    hidden = obstacle.is_hidden
    is_trench = obstacle.kind == "trench"
    largest = WIDEST * (robot.shoulder_spacing + robot.leg_length) if is_trench else 1.2 * limb
    if obstacle.size > largest and not hidden:
        return f"{obstacle.description} is beyond the robot, whose limit is {largest:.2f} m"
    # The check would let a wheel roll up a leaning wall, on which a real one slips into the trench.
    if (rim := obstacle.rim) > largest:
        return f"{obstacle.description} is {rim:.2f} m wide at its rim; the robot's limit is {largest:.2f} m"
    if lands:
        return ""
    if hidden or obstacle.clear_is_unseen:
        return (
            f"the landing is unseen: no ground is known after x = {far if hidden else obstacle.clear_x:.2f} m"
        )
    return f"no room to land after {obstacle.description}: the next edge is at x = {obstacle.clear_x:.2f} m"
