"""The base of a node that runs a simulator: it owns time, and stops the actuators when commands stop."""

import time
from collections.abc import Callable
from typing import Any

from pydantic import Field
from rosgraph_msgs.msg import Clock

from priorplan_core.ros import qos
from priorplan_core.ros.lockstep import Lockstep
from priorplan_core.ros.messages import time_message
from priorplan_core.ros.node import BaseNode
from priorplan_core.settings import Settings

ROUNDING = 1e-6  # s
START_CHECK_PERIOD = 0.5  # s


class BridgeSettings(Settings):
    """What every simulator bridge takes."""

    real_time_factor: float = Field(
        1.0, ge=0, le=100, description="Most simulated seconds a second; 0, as fast as `lockstep` allows."
    )
    command_timeout: float = Field(
        0.2, gt=0, description="Simulated time [s] without a command after which the actuators stop."
    )
    wait_for: tuple[str, ...] = Field((), description="Nodes that must be ready before time begins.")
    lockstep: tuple[str, ...] = Field((), description="Nodes to wait for at each step.")
    global_clock: bool = Field(True, description="In a namespace, publish /clock as well as its own `clock`.")
    wall_clock_stamps: bool = Field(
        False, description="Stamp with the wall clock, for nodes that do not use simulated time."
    )


class SimulatorBridge(BaseNode):
    """Implement `step` and `halt`, and call `run_every`.

    `time` [s] is what to stamp with, and `elapsed` [s] is how much has been simulated.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.time = self.elapsed = 0.0
        self.pace = self.declare_settings(BridgeSettings, live=("lockstep",), apply=self._change_lockstep)
        self._steps, self._step_time, self._elapsed_before = 0, 0.0, 0.0
        self._may_step = False
        self._last_command: float | None = None
        topics = {self.resolve_topic_name("clock"), *(["/clock"] if self.pace.global_clock else [])}
        self._clocks = [self.create_publisher(Clock, topic, qos.COMMAND) for topic in topics]
        self._lockstep = Lockstep(self, self.pace.lockstep, self.pace.wait_for, self._step_if_allowed)
        self.every(START_CHECK_PERIOD, self._check_start, steady=True)

    def step(self) -> None:
        """Advance the physics by one step, and publish the sensors. `time` is the step's end."""
        raise NotImplementedError

    def halt(self) -> None:
        """Stop the actuators."""
        raise NotImplementedError

    def run_every(self, step_time: float) -> None:
        """Take steps of `step_time` [s] once the node is ready."""
        self._step_time = step_time
        self.every(step_time / (self.pace.real_time_factor or 1.0), self._allow_step, steady=True)

    @property
    def awaited(self) -> list[str]:
        """The nodes that the next step waits for."""
        return self._lockstep.awaited

    def now(self) -> float:
        return self.time

    def due(self, period: float) -> bool:
        """Tell whether this step is the one in every `period` [s] at which a slower sensor reports."""
        return (self.elapsed + ROUNDING) // period != (self._elapsed_before + ROUNDING) // period

    def subscribe_commands(self, message_type: Any, topic: str, handler: Callable[[Any], object]) -> None:
        """Subscribe to a stream of commands. When usable ones stop coming, `halt` is called once."""

        def command(message: Any) -> None:
            handler(message)
            self._last_command = self.elapsed

        self.subscribe(message_type, topic, command, qos.COMMAND)

    def _check_start(self) -> None:
        late = "" if self.elapsed else ", ".join(self.awaited)
        self.set_condition("start", late and f"the simulation waits for {late}")

    def _change_lockstep(self, settings: BridgeSettings) -> None:
        self._lockstep.names = settings.lockstep
        self._lockstep.tick(time_message(self.time))

    def _allow_step(self) -> None:
        self._may_step = True
        self._step_if_allowed()

    def _step_if_allowed(self) -> None:
        if not self._may_step or self.awaited:
            return
        self._may_step = self.pace.real_time_factor == 0
        self._steps += 1
        self.advance_to(self._steps * self._step_time)

    def advance_to(self, elapsed: float) -> None:
        """Take a step that ends after `elapsed` [s] of simulated time. `run_every` calls this."""
        self._elapsed_before, self.elapsed = self.elapsed, elapsed
        self.time = time.time() if self.pace.wall_clock_stamps else self.elapsed
        with self.surviving("step"):
            if (
                self._last_command is not None
                and abs(elapsed - self._last_command) > self.pace.command_timeout
            ):
                self._last_command = None
                self.halt()
            self.step()
        # The clock follows the sensors, so that the ticks which it sets off find them.
        stamp = time_message(self.time)
        for publisher in self._clocks:
            publisher.publish(Clock(clock=stamp))
        self._lockstep.tick(stamp)
