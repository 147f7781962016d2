"""The base of every node.

A node's module imports ROS at its top and ends with `main`, which makes it an executable.

    class Doubler(BaseNode):
        def __init__(self) -> None:
            super().__init__("doubler")
            self.settings = self.declare_settings(DoublerSettings)
            self.serve(Double, "double", self.double)

        def warm_up(self) -> None:
            ...  # solve a small task, so that the first request is as quick as the next

        def double(self, request: Double.Request) -> Double.Response:
            require_frame(request.header.frame_id, self.settings.frame, "header")
            return Double.Response(success=True, value=2 * request.value)

    def main() -> None:
        run_node(Doubler)
"""

import gc
import os
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from pydantic import Field, create_model
from rclpy.clock import Clock, ClockType, JumpThreshold
from rclpy.duration import Duration
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

from priorplan_core.errors import EXIT_BAD_INPUT, InputError, unknown_name
from priorplan_core.ros import lockstep, parameters
from priorplan_core.ros.diagnostics import Diagnostics
from priorplan_core.ros.process import interruptible, stopped_by_signals
from priorplan_core.ros.qos import SENSOR
from priorplan_core.ros.subscription import Subscription
from priorplan_core.ros.watchdog import Watchdog
from priorplan_core.settings import Settings

DIAGNOSTICS_PERIOD = 0.1  # s between looks for a change
SIGNAL_POLL_PERIOD = 0.1  # s; Python sees a signal only when the executor returns to it
LAST_WORDS_TIME = 0.05  # s; a subscriber drops a message that the news of its publisher's end overtakes
MIN_TIME_JUMP = 0.1  # s; a time server steps the wall clock by less

Handler = Callable[[Any], Any]
Callback = Callable[[], object]


class CommonSettings(Settings):
    """What every node takes."""

    timeout_scale: float = Field(
        1.0, gt=0, description="Multiplies every timeout, for a simulator that is slower than real time."
    )


class BaseNode(Node):  # type: ignore[misc]
    """A node with validated parameters, callbacks that survive their errors, a watchdog and diagnostics."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.accepts_old_goals = False
        self._started, self._started_on_wall = BaseNode.now(self), time.time()
        self._diagnostics = Diagnostics(self)
        self.values = self._diagnostics.values  # figures for /diagnostics
        self.inputs = Watchdog(self.declare_settings(CommonSettings).timeout_scale)
        self._on_ready: list[Callback] = []
        self._on_time_jump: list[Callback] = [self.inputs.forget]
        self._on_tick_failure: list[Callback] = []
        self._on_stop: list[Callback] = []
        self._side_nodes: list[Node] = []
        back = JumpThreshold(min_forward=None, min_backward=Duration(seconds=-MIN_TIME_JUMP))
        self._jump_handle = self.get_clock().create_jump_callback(back, post_callback=self._time_jumped)

    def now(self) -> float:
        """Return the time [s] on the node's clock."""
        return float(1e-9 * self.get_clock().now().nanoseconds)

    @property
    def steady_clock(self) -> Clock:
        """A steady clock for one timer. The executor complains of a clock with more than eight."""
        return Clock(clock_type=ClockType.STEADY_TIME)

    def declare_settings[AnySettings: Settings](
        self,
        model: type[AnySettings],
        prefix: str = "",
        base: AnySettings | None = None,
        live: Collection[str] = (),
        apply: Callable[[AnySettings], object] = lambda _: None,
    ) -> AnySettings:
        """Declare each field as a parameter, and return the settings that the user's values give.

        Names start with `prefix`, such as "vessel.". `base`, perhaps read from a file, replaces the defaults.
        Only the `live` fields can be set later: `apply` gets the new settings, and may raise InputError.
        """
        return parameters.declare(self, model, prefix, base, live, apply)

    def watch(
        self, timeouts: Mapping[str, float], required: Sequence[str] = (), essential: Sequence[str] = ()
    ) -> None:
        """Watch inputs, given their default timeouts [s].

        `required` is the default of `required_sensors`. The `essential` inputs are required in any case.
        """
        fields: dict[str, Any] = {
            name: (float, Field(timeout, gt=0, description=f"Silence [s] after which {name} is stale."))
            for name, timeout in timeouts.items()
        }
        model = create_model("Timeouts", __base__=Settings, **fields)

        def apply(settings: Settings) -> None:
            self.inputs.timeouts = settings.model_dump()

        apply(self.declare_settings(model, "timeouts.", live=timeouts, apply=apply))
        listed = Field(tuple(required), description='Inputs without which nothing moves; [""] for none.')
        choice = create_model("Required", __base__=Settings, required_sensors=(tuple[str, ...], listed))
        sensors = self.declare_settings(choice).model_dump()["required_sensors"]
        for name in set(sensors) - set(timeouts):
            raise InputError(unknown_name("input", name, timeouts), parameters.SOURCE, "required_sensors")
        self.inputs.required = list(dict.fromkeys([*essential, *sensors]))

    def serve(self, service_type: Any, name: str, handler: Handler, host: Node | None = None) -> None:
        """Offer a service once the node is warm. `handler` takes the request and returns the response.

        If it raises, the reply has `success` false and the cause in `reason`. A `side_node` may `host` it.
        """
        create, answer = (host or self).create_service, self._answering(name, handler)
        self._on_ready.append(lambda: create(service_type, self.resolve_service_name(name), answer))

    def subscribe(
        self,
        message_type: Any,
        topic: str,
        handler: Handler,
        qos: QoSProfile = SENSOR,
        *,
        raw: bool = False,
        goal: bool = False,
        recent: bool = False,
        patience: float = 1.0,
    ) -> None:
        """Listen once the node is warm. A message that `handler` accepts feeds the input `topic`.

        One that it finds TooEarly is tried again for `patience` [s]. With `raw`, it gets the CDR bytes.
        A `goal` must be newer than the node's start. If `handler` returns False, the message was not for it.
        A `recent` message's stamp, if it has one, must be new and near the node's time.
        """
        subscription = Subscription(self, topic, handler, goal, recent, patience)
        self._on_ready.append(lambda: subscription.open(message_type, qos, raw))

    def every(self, period: float, handler: Callback, steady: bool = False, name: str = "") -> None:
        """Call `handler` every `period` [s] once the node is warm, on the node's clock or the steady one."""
        name = name or handler.__name__.strip("_")

        def tick() -> None:
            try:
                handler()
            except Exception as error:
                self.note_failure(name, error)
                self._call_all(self._on_tick_failure, name)
            else:
                self.set_condition(name, "")

        clock = self.steady_clock if steady else None
        self._on_ready.append(lambda: self.create_timer(period, tick, clock=clock))

    def on_time_jump(self, callback: Callback) -> None:
        """Call back when the node's clock jumps back, as when a bag or a simulator restarts."""
        self._on_time_jump.append(callback)

    def on_tick_failure(self, callback: Callback) -> None:
        """Call back when a handler given to `every` raises."""
        self._on_tick_failure.append(callback)

    def on_stop(self, callback: Callback) -> None:
        """Call back when the node ends, while it can still publish."""
        self._on_stop.append(callback)

    def set_condition(self, name: str, text: str, error: bool = False) -> None:
        """Report a degraded state, or an `error`, until this is called again with an empty text."""
        self._diagnostics.set(name, text, error)

    def note_failure(self, name: str, error: Exception) -> None:
        """Report bad input, or a fault of our own, as the condition `name`."""
        if isinstance(error, InputError):
            self._diagnostics.count("refused")
            text, details = f"{name}: {error}", ""
        else:
            self._diagnostics.count("faults")
            text, details = f"{name}: internal error: {error!r}", "".join(traceback.format_exception(error))
        self.values["last_error"] = text
        self._diagnostics.set(name, text, bool(details), details)

    @contextmanager
    def surviving(self, name: str) -> Iterator[None]:
        """Report an error in the block as the condition `name`, and go on."""
        try:
            yield
        except Exception as error:
            self.note_failure(name, error)
        else:
            self.set_condition(name, "")

    def require_new_goal(self, stamp: float, published: float | None = None) -> None:
        """Refuse a goal from before the node's start, as a latched one may be.

        `stamp` [s] is on the node's clock, and 0 if there is none. `published` [s] is on the wall clock.
        """
        is_old = 0 < stamp < self._started or (published is not None and published < self._started_on_wall)
        if is_old and not self.accepts_old_goals:
            raise InputError("is older than this node's start, so it is not followed; send it again")

    def finish_task(self, success: bool, summary: str) -> None:
        """Log how the demo task has ended."""
        self.values["task"] = outcome = f"{'done' if success else 'failed'}: {summary}"
        self.get_logger().info(f"demo task {outcome}")

    def side_node(self, suffix: str, urgent: bool = False) -> Node:
        """Return a hidden node in the same namespace, for an executor of its own. It ends with this one.

        An `urgent` one has its own context, without shared memory, which this node keeps for large messages.
        """
        context = self.context
        if urgent:
            context = rclpy.Context()
            context.init(args=[], initialize_logging=False)
            _avoid_shared_memory()  # DDS reads this with a context's first node, so ours stays as it is
        self._side_nodes.append(
            Node(
                f"_{self.get_name()}_{suffix}",
                context=context,
                namespace=self.get_namespace(),
                use_global_arguments=False,
                enable_rosout=False,
                start_parameter_services=False,
            )
        )
        return self._side_nodes[-1]

    def warm_up(self) -> None:
        """Load and compile whatever the first request would wait for."""

    def open(self) -> None:
        """Refuse unknown parameters, warm up, and only then appear as ready."""
        parameters.refuse_unknown(self, sys.argv)
        self.warm_up()
        self.every(DIAGNOSTICS_PERIOD, self._report, steady=True)
        for start in self._on_ready:
            start()
        lockstep.answer_ticks(self)
        gc.freeze()  # the collector would otherwise walk all of Numba's objects in the middle of a request
        self.get_logger().info("ready")

    def destroy_node(self) -> None:
        self._call_all(self._on_stop, "stop")
        if self._on_stop:
            time.sleep(LAST_WORDS_TIME)
        self._jump_handle.unregister()
        for node in self._side_nodes:
            node.destroy_node()
            if node.context is not self.context:
                node.context.try_shutdown()
        gc.unfreeze()  # or OMPL's bindings report leaks at the exit
        super().destroy_node()

    def _call_all(self, callbacks: Sequence[Callback], name: str) -> None:
        for callback in callbacks:
            try:
                callback()
            except Exception as error:
                self.note_failure(name, error)

    def _time_jumped(self, _jump: object) -> None:
        self.get_logger().warning("time jumped back")
        self._started = min(self._started, BaseNode.now(self))
        self._call_all(self._on_time_jump, "time jump")

    def _answering(self, name: str, handler: Handler) -> Callable[[Any, Any], Any]:
        def answer(request: Any, refusal: Any) -> Any:
            self._diagnostics.count("requests")
            self.set_condition("request", "")
            try:
                with interruptible(True):
                    return handler(request)
            except KeyboardInterrupt:
                reason = "the node is stopping"
            except InputError as error:
                self._diagnostics.count("refused")
                reason = str(error)
                self.get_logger().warning(f"{name}: {error}")
            except Exception as error:
                self._diagnostics.count("faults")
                reason = f"internal error: {error!r}"
                self._diagnostics.set("request", reason, True, traceback.format_exc())
            self.values["last_error"] = reason
            refusal.success = False
            # std_srvs calls it `message`.
            setattr(refusal, "reason" if hasattr(refusal, "reason") else "message", reason)
            return refusal

        return answer

    def _report(self) -> None:
        self.set_condition("inputs", self.inputs.fault(), error=self.inputs.has_lost_any())
        self._diagnostics.report()


def run_node(node_class: Callable[[], BaseNode], stops_a_robot: bool = False) -> None:
    """Run a node until Ctrl-C or SIGTERM. Bad parameters end the process with status 2.

    The node's `destroy_node` runs while ROS is still up, so it can publish a last stop.
    """
    if stops_a_robot:
        _avoid_shared_memory()
    try:
        with stopped_by_signals() as stopping:
            _spin(node_class, stopping.is_set)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)


def _avoid_shared_memory() -> None:
    # Over Fast DDS's shared memory, a peer that freezes or dies with a port's lock held blocks all of a
    # context's publishers for a second at a time. One that merely exits can hold them up for a third of that.
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")


def _spin(node_class: Callable[[], BaseNode], is_stopping: Callable[[], bool]) -> None:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except Exception as error:  # rclpy's errors for bad arguments share no narrower base
        raise InputError(str(error), "ROS arguments") from None
    node = None
    try:
        node = node_class()
        node.open()
        executor = EventsExecutor()
        executor.add_node(node)
        with interruptible(False):  # the executor logs an interrupted callback as a fatal error
            while not is_stopping():
                executor.spin_once(SIGNAL_POLL_PERIOD)
    finally:
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
