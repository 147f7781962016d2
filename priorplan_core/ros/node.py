"""The base of every node.

A node's module imports ROS at its top and ends with `main`. `require_frame` is in `frames`.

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
import sys
import traceback
from collections.abc import Callable
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from priorplan_core.errors import EXIT_BAD_INPUT, InputError, unknown_name
from priorplan_core.ros import parameters
from priorplan_core.ros.parameters import AnySettings
from priorplan_core.ros.process import interruptible, stopped_by_signals

DIAGNOSTICS_PERIOD = 1.0  # s
SIGNAL_POLL_PERIOD = 0.1  # s; Python sees a signal only when the executor returns to it

Handler = Callable[[Any], Any]


class BaseNode(Node):  # type: ignore[misc]
    """A node with validated parameters, services that always answer, and diagnostics."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._handlers: list[tuple[Any, str, Handler]] = []
        self._counts = {"requests": 0, "refused": 0, "faults": 0}
        self._last_error = ""
        self._faulty = False
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def declare_settings(
        self, model: type[AnySettings], prefix: str = "", base: AnySettings | None = None
    ) -> AnySettings:
        """Declare each field as a read-only parameter, and return the settings that the user's values give.

        Names start with `prefix`, such as "vessel.". `base`, perhaps read from a file, replaces the defaults.
        """
        overrides = {name: given.value for name, given in self._parameter_overrides.items()}
        settings = parameters.with_overrides(model, base, overrides, prefix)
        for declaration in parameters.declarations(model, settings, prefix):
            self.declare_parameter(*declaration, ignore_override=True)
        return settings

    def serve(self, service_type: Any, name: str, handler: Handler) -> None:
        """Offer a service once the node is warm. `handler` takes the request and returns the response.

        If it raises, the reply has `success` false and the cause in `reason`.
        """
        self._handlers.append((service_type, name, handler))

    def warm_up(self) -> None:
        """Load and compile whatever the first request would wait for."""

    def open(self) -> None:
        """Refuse unknown parameters, warm up, and only then appear as ready."""
        for name in self._parameter_overrides:
            if not self.has_parameter(name) and not name.startswith("qos_overrides."):
                problem = unknown_name("parameter", name, self.get_parameters_by_prefix(""))
                raise InputError(problem, parameters.SOURCE)
        self.warm_up()
        for service_type, name, handler in self._handlers:
            self.create_service(service_type, name, self._answering(name, handler))
        # The steady clock, since the node's own stands still while /clock is silent.
        self.create_timer(DIAGNOSTICS_PERIOD, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))
        gc.freeze()  # the collector would otherwise walk all of Numba's objects in the middle of a request
        self.get_logger().info("ready")

    def _answering(self, name: str, handler: Handler) -> Callable[[Any, Any], Any]:
        def answer(request: Any, refusal: Any) -> Any:
            self._counts["requests"] += 1
            self._faulty = False
            try:
                with interruptible(True):
                    return handler(request)
            except KeyboardInterrupt:
                self._last_error = "the node is stopping"
            except InputError as error:
                self._counts["refused"] += 1
                self._last_error = str(error)
                self.get_logger().warning(f"{name}: {error}")
            except Exception as error:
                self._counts["faults"] += 1
                self._faulty = True
                self._last_error = f"internal error: {error!r}"
                self.get_logger().error(f"{name}: {traceback.format_exc()}")
            refusal.success = False
            # std_srvs calls it `message`.
            setattr(refusal, "reason" if hasattr(refusal, "reason") else "message", self._last_error)
            return refusal

        return answer

    def _report(self) -> None:
        values = self._counts | {"last_error": self._last_error}
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self._faulty else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=self._last_error if self._faulty else "ready",
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def run_node(node_class: Callable[[], BaseNode]) -> None:
    """Run a node until Ctrl-C or SIGTERM. Bad parameters end the process with status 2.

    The node's `destroy_node` runs while ROS is still up, so it can publish a last stop.
    """
    try:
        with stopped_by_signals() as stopping:
            _spin(node_class, stopping.is_set)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)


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
