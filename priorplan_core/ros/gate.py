"""Nothing moves unasked: the one place that decides whether a node may command motion."""

import math
from collections.abc import Callable

from pydantic import Field
from std_srvs.srv import SetBool

from priorplan_core.ros.node import BaseNode
from priorplan_core.settings import Settings

CHECK_PERIOD = 0.025  # s
CLOCK_TIMEOUT = 0.25  # s
LONG_FAULT = 2.0  # s; after this, nobody expects the robot to set off again by itself
NOT_ENABLED = "motion is not enabled"


class GateSettings(Settings):
    """What every node that commands motion takes."""

    auto_enable: bool = Field(
        False, description="Start enabled, and follow goals from before the start. For simulators only."
    )


class MotionGate:
    """Ask `allows` at each control tick. `stop` is called once when motion ends, and at start and exit."""

    def __init__(self, node: BaseNode, stop: Callable[[], object]) -> None:
        self._node, self._stop = node, stop
        self._automatic = node.accepts_old_goals = node.declare_settings(GateSettings).auto_enable
        self._on_disable: list[Callable[[], object]] = []
        self._stopped = False
        self._wanted, self._own_fault = False, ""
        self._time, self._time_moved = 0.0, -math.inf
        self.enabled, self._why_disabled = self._automatic, NOT_ENABLED
        self._starting = self._automatic  # a simulator's nodes may take any time to come up
        self._fault_began: float | None = None
        self._judged = math.inf  # when it last looked
        node.serve(SetBool, "enable", self._enable)
        node.every(CHECK_PERIOD, self._check, steady=True, name="motion")
        node.on_time_jump(self._start_again)
        node.on_tick_failure(self._halt)
        node.on_stop(stop)

    @property
    def reason(self) -> str:
        """Why motion is not allowed, or an empty string."""
        return self._fault() if self.enabled else f"{self._why_disabled}: call `enable`"

    def allows(self, wanted: bool = True, fault: str = "") -> bool:
        """Tell whether to command motion now. `wanted`: there is a goal. `fault` counts as a stale input."""
        self._wanted, self._own_fault = wanted, fault
        if self._judge() and wanted:
            self._stopped = self._starting = False
            return True
        self._halt()
        return False

    def set_enabled(self, enabled: bool, why: str = NOT_ENABLED) -> None:
        """Do what the service `enable` does."""
        was_enabled, self.enabled = self.enabled, enabled
        self._why_disabled, self._starting, self._fault_began = why, False, None
        if not enabled:
            self._halt()
            for callback in self._on_disable if was_enabled else ():
                callback()

    def on_disable(self, callback: Callable[[], object]) -> None:
        """Call back whenever motion ceases to be enabled."""
        self._on_disable.append(callback)

    def _start_again(self) -> None:
        self._halt()
        if self._automatic and self.enabled:
            self._starting = True
        else:
            self.set_enabled(False, "time jumped back")

    def _enable(self, request: SetBool.Request) -> SetBool.Response:
        self.set_enabled(request.data)
        if request.data and (fault := self._fault()):
            return SetBool.Response(success=True, message=f"enabled, but {fault}")
        return SetBool.Response(success=True, message="enabled" if request.data else "disabled")

    def _fault(self) -> str:
        return self._clock_fault() or self._node.inputs.fault() or self._own_fault

    def _clock_fault(self) -> str:
        inputs = self._node.inputs
        if (time := self._node.now()) != self._time:
            self._time, self._time_moved = time, inputs.clock()
        return "/clock is silent" if inputs.clock() - self._time_moved > CLOCK_TIMEOUT * inputs.scale else ""

    def _judge(self) -> bool:
        """Disable after a long fault, and tell whether motion is allowed."""
        fault, now = self._fault(), self._node.inputs.clock()
        away, self._judged = now - self._judged, now
        if not self._stopped and not self._starting and away > LONG_FAULT * self._node.inputs.scale:
            self.set_enabled(False, f"disabled after this node stood still for {away:.1f} s")
        if not fault or self._starting:
            self._fault_began = None
        elif self._fault_began is None:
            self._fault_began = now
        elif self.enabled and now - self._fault_began > LONG_FAULT * self._node.inputs.scale:
            self.set_enabled(False, f"disabled after {LONG_FAULT:g} s in which {fault}")
        return self.enabled and not fault

    def _check(self) -> None:
        if not (self._judge() and self._wanted):
            self._halt()
        # The node reports its stale inputs itself.
        obstacle = self.reason if self._wanted and not self.enabled else ""
        self._node.set_condition("gate", obstacle or self._clock_fault() or self._own_fault)
        self._node.values["motion"] = self.reason or ("idle" if self._stopped else "moving")

    def _halt(self) -> None:
        if not self._stopped:
            self._stopped = True
            with self._node.surviving("stop"):
                self._stop()
