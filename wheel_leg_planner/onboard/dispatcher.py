"""Plans once for each obstacle, as the robot comes to the start of its crossing."""

import math
from typing import NamedTuple

from wheel_leg_planner.onboard.scout import Outlook
from wheel_leg_planner.path import Path
from wheel_leg_planner.planner import ARRIVAL, STOPPING, Plan, Planner
from wheel_leg_planner.robot import Robot, State, scale
from wheel_leg_planner.trajectory import Trajectory

# Distances are for the reference robot, and grow with `scale`.
LEAD_TIME = 0.15  # s before the start: the time from one cloud to the next, and then to the pilot
LATE = 0.06  # m past a plan's first x, or beside its path, from where it may still be begun
ASKEW = 0.1  # rad, likewise
MAX_OFFSET = 0.3  # m beside its path at which a robot has left a crossing
MAX_YAW = 0.5  # rad, likewise
SAME_PLACE = 0.15  # m between two sightings of one obstacle
SAME_SIZE = 0.06  # m
STANDING = 0.05  # m/s
REVIEW_PERIOD = 0.5  # s between looks at the obstacle that a robot stands before


class PlacedPlan(NamedTuple):
    """What the pilot needs of a plan or a refusal. Distances [m] are along its path."""

    path: Path
    kind: str
    obstacle_x: float
    size: float
    target_x: float
    trajectory: Trajectory | None  # None for a refusal
    reason: str

    @classmethod
    def of(cls, plan: Plan, path: Path) -> "PlacedPlan":
        """Return a plan that was made along `path`."""
        obstacle = plan.obstacle
        return cls(
            path, obstacle.kind, obstacle.x, obstacle.size, obstacle.target_x, plan.trajectory, plan.reason
        )

    def is_for(self, robot: Robot, path: Path, obstacle_x: float) -> bool:
        """Return whether its obstacle is the one at `obstacle_x` [m] on another path."""
        apart = math.dist(self.path.point(self.obstacle_x), path.point(obstacle_x))
        return apart < SAME_PLACE * scale(robot)

    def is_like(self, robot: Robot, kind: str, size: float) -> bool:
        """Return whether its obstacle is of this kind and `size` [m]."""
        return self.kind == kind and abs(self.size - size) < SAME_SIZE * scale(robot)

    def progress(self, state: State) -> float:
        """Return how far [m] a robot is past the first command; NaN for a refusal."""
        return math.nan if self.trajectory is None else state.x - self.trajectory.first_x

    def can_be_met(self, robot: Robot, state: State) -> bool:
        """Return whether a robot is in line with the plan, and has not missed its start."""
        return max(self.progress(state), abs(state.y)) <= LATE * scale(robot) and abs(state.yaw) <= ASKEW

    def holds(self, robot: Robot, state: State) -> bool:
        """Return whether a robot is within the crossing."""
        on_path = abs(state.y) < MAX_OFFSET * scale(robot) and abs(state.yaw) < MAX_YAW
        return on_path and self.progress(state) > -STOPPING * scale(robot) and state.x < self.target_x


class Dispatcher:
    """Decides when to plan. A plan stands until the robot misses its start or the obstacle changes."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._last: PlacedPlan | None = None
        self._planned_at = -math.inf

    def consider(self, outlook: Outlook, stamp: float) -> Plan | None:
        """Return a new plan or refusal along the outlook's path, if one is due at `stamp` [s]."""
        robot, arrival = self._planner.robot, ARRIVAL * scale(self._planner.robot)
        if outlook.start_x > arrival + max(outlook.speed, 0.0) * LEAD_TIME or self._is_under_way(outlook):
            return None
        if abs(outlook.speed) < STANDING:
            if 0 <= stamp - self._planned_at < REVIEW_PERIOD:
                return None
            self._planned_at = stamp
        plan = self._planner.plan(outlook.profile, State(speed=max(outlook.speed, 0.0)))
        if plan is None or (not plan.success and outlook.start_x > arrival):  # the next cloud may show more
            return None
        obstacle, last = plan.obstacle, self._last
        if (
            last is not None
            and last.is_for(robot, outlook.path, obstacle.x)
            and (last.trajectory is not None) == plan.success
            and last.is_like(robot, obstacle.kind, obstacle.size)
            and (not plan.success or last.can_be_met(robot, _state_on(last.path, outlook)))
        ):
            return None
        self._last = PlacedPlan.of(plan, outlook.path)
        return plan

    def _is_under_way(self, outlook: Outlook) -> bool:
        """Whether the robot is following the last plan, and not near enough its end to need the next."""
        if self._last is None:
            return False
        robot, state = self._planner.robot, _state_on(self._last.path, outlook)
        begun = outlook.speed > STANDING or self._last.progress(state) > STOPPING * scale(robot)
        return begun and self._last.holds(robot, state._replace(x=state.x + outlook.speed * LEAD_TIME))


def _state_on(path: Path, outlook: Outlook) -> State:
    here = outlook.path
    return State(*path.locate(here.x, here.y), math.remainder(here.heading - path.heading, math.tau))
