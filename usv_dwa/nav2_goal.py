"""When a goal of Nav2's FollowPath action is over, and with which of Nav2's codes."""

import math
from enum import IntEnum
from typing import NamedTuple

from pydantic import Field

from priorplan_core.errors import InputError, unknown_name
from priorplan_core.settings import Settings
from usv_dwa.pilot import Order, Pilot

FAULT_PATIENCE = 0.3  # s of stale input before a goal fails, as Nav2's costmap_update_timeout


class Code(IntEnum):
    """The `error_code` of a result."""

    NONE = 0
    UNKNOWN = 100
    INVALID_CONTROLLER = 101
    TF_ERROR = 102
    INVALID_PATH = 103
    FAILED_TO_MAKE_PROGRESS = 105
    NO_VALID_CONTROL = 106
    CONTROLLER_TIMED_OUT = 107


class Verdict(NamedTuple):
    """How a goal ended."""

    success: bool
    code: Code
    message: str


# Nav2 aborts a goal that another replaces, with an empty result.
PRE_EMPTED = Verdict(False, Code.NONE, "pre-empted by a newer goal")
_BY_STATUS = {"no_way": Code.NO_VALID_CONTROL, "no_progress": Code.FAILED_TO_MAKE_PROGRESS}


class GoalSettings(Settings):
    """What Nav2 leaves to its controller server and its progress checker."""

    controller_ids: tuple[str, ...] = Field(("FollowPath",), description="names that a goal may ask for")
    failure_tolerance: float = Field(3.0, ge=0, description="s without a safe command before a goal fails")
    movement_time_allowance: float | None = Field(
        None,
        gt=0,
        description="s in which the boat must move a quarter length; 10 s and the time to turn round",
    )

    def check_controller(self, name: str) -> None:
        """Refuse a goal that is meant for another controller."""
        if name and name not in self.controller_ids:
            raise InputError(unknown_name("controller", name, self.controller_ids), "follow_path")


class GoalWatch:
    """Judges one goal and those that pre-empt it. A new path restarts none of its clocks, as in Nav2."""

    def __init__(self, pilot: Pilot, settings: GoalSettings, time: float) -> None:
        self._pilot, self._settings = pilot, settings
        self._safe_at = self._moved_at = time
        self._place = pilot.motion
        self._faulty_since = math.inf

    def verdict(self, order: Order, time: float) -> Verdict | None:
        """Return how the goal that gave this `order` has ended by `time` [s], if it has."""
        pilot, boat = self._pilot, self._pilot.planner.vessel
        if pilot.order is None:
            if pilot.status == "arrived":
                return Verdict(True, Code.NONE, "")
            return Verdict(False, _BY_STATUS.get(pilot.status, Code.UNKNOWN), pilot.reason)
        if pilot.order is not order:
            return PRE_EMPTED
        if pilot.status != "no_safe_command":
            self._safe_at = time
        elif time - self._safe_at > self._settings.failure_tolerance:
            return Verdict(False, Code.NO_VALID_CONTROL, pilot.reason)

        radius = 0.25 * boat.length
        if not (self._place and pilot.motion) or math.dist(self._place[:2], pilot.motion[:2]) > radius:
            self._place, self._moved_at = pilot.motion, time
        usual = 10 + math.tau / boat.max_yaw_rate + radius / min(pilot.planner.helm.speed_cap, boat.max_speed)
        if (waited := time - self._moved_at) > (self._settings.movement_time_allowance or usual):
            reason = f"the boat has moved less than {radius:.2f} m in {waited:.0f} s"
            return Verdict(False, Code.FAILED_TO_MAKE_PROGRESS, reason)
        return None

    def fault_verdict(self, fault: str, unknown_frame: bool, steady_time: float) -> Verdict | None:
        """Fail the goal once its inputs have had a `fault` for too long. The node's clock may be standing."""
        self._faulty_since = min(self._faulty_since, steady_time) if fault else math.inf
        if steady_time - self._faulty_since > FAULT_PATIENCE:
            return Verdict(False, Code.TF_ERROR if unknown_frame else Code.CONTROLLER_TIMED_OUT, fault)
        return None


def speed_limit(value: float, percentage: bool, max_speed: float) -> float:
    """Return a SpeedLimit message's limit [m/s]; its 0 means none."""
    if not 0 <= value < math.inf:
        raise InputError(f"expected a limit of 0 or more, got {value}", "speed_limit")
    return (value * max_speed / 100 if percentage else value) or math.inf
