"""The control loop of `dwa_planner`, and its life as a managed node."""

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from priorplan_msgs.msg import VoyageStatus
from pydantic import Field
from rclpy.lifecycle import LifecycleNodeMixin, TransitionCallbackReturn

from priorplan_core.ros import qos
from priorplan_core.ros.gate import MotionGate
from priorplan_core.ros.messages import doubles, header
from priorplan_core.ros.node import BaseNode
from priorplan_core.ros.transforms import Frames
from priorplan_core.settings import Settings
from usv_dwa.nodes.background import Background
from usv_dwa.nodes.sensors import Sensors
from usv_dwa.nodes.served_policy import ServedPolicy
from usv_dwa.nodes.settings import CONTROL_PERIOD, BoatSettings, PolicySettings
from usv_dwa.pilot import Pilot
from usv_dwa.planner import Planner
from usv_dwa.policy import load_policy
from usv_dwa.settings import PlannerSettings, ScanSettings
from usv_dwa.vessel import load_vessel

STATUS_PERIOD = 0.5  # s between reports that say nothing new


class RoleSettings(Settings):
    """The node's place in the graph."""

    policy_service: bool = Field(
        False, description="Ask `get_weights`; otherwise run the policy in this process."
    )
    nav2: bool = Field(
        False, description="Be Nav2's controller server: start unconfigured, and move only for `follow_path`."
    )


class Controller(LifecycleNodeMixin, BaseNode):  # type: ignore[misc]
    """Sends the pilot's commands while the gate allows it."""

    def __init__(self, name: str) -> None:
        BaseNode.__init__(self, name)
        LifecycleNodeMixin.__init__(self)
        self._survive_bad_transitions()
        self.boat, self.role = self.declare_settings(BoatSettings), self.declare_settings(RoleSettings)
        source, self.tuning = self.declare_settings(PolicySettings), self.declare_settings(PlannerSettings)
        self.policy = load_policy(source.method, source.model)
        self._served = None
        if self.role.policy_service:
            self._served = ServedPolicy(
                self, self.policy, lambda table: self.pilot.planner.set_weights(table)
            )
        paced = self.tuning.replace(period=self.tuning.period or CONTROL_PERIOD)
        planner = Planner(load_vessel(self.boat.vessel), self._served or self.policy, paced)
        self.pilot: Pilot = Pilot(planner, self.declare_settings(ScanSettings))

        self.frames, self.background = Frames(self), Background(self)
        self.sensors = Sensors(self, self.pilot, self.frames, self.boat)
        command_type = TwistStamped if self.boat.enable_stamped_cmd_vel else Twist
        self._commands = self.create_publisher(command_type, "cmd_vel", qos.COMMAND)
        self._statuses = self.create_publisher(VoyageStatus, "status", qos.LATCHED)
        self.speed = 0.0  # m/s, as last commanded
        self._reported, self._reported_at = "", 0.0
        self.gate = MotionGate(self, self._stop)
        self.active, self.enables_when_ready = False, False
        self.every(planner.period, self._control)
        self.every(0.1, self._look_after, steady=True, name="status")
        self.on_time_jump(self.pilot.forget)
        if not self.role.nav2:
            self.trigger_configure()
            self.trigger_activate()

    def on_activate(self, _state: object) -> TransitionCallbackReturn:
        """Under Nav2 this stands for `enable`, from the moment that the sensors are there."""
        self.active, self.enables_when_ready = True, self.role.nav2
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _state: object) -> TransitionCallbackReturn:
        """Stop, and drop the goal."""
        self.active = self.enables_when_ready = False
        if self.pilot.order is not None:
            self.pilot.end("cancelled", "the node was deactivated")
        self.gate.allows(wanted=False)
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def on_cleanup(self, _state: object) -> TransitionCallbackReturn:
        """Forget the obstacles."""
        self.pilot.planner.forget_obstacles()
        return TransitionCallbackReturn.SUCCESS

    def _survive_bad_transitions(self) -> None:
        """In rclpy, a transition that the present state lacks raises in the executor and ends the process."""
        change_state = self._service_change_state.callback

        def answer(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError as error:
                self.get_logger().warning(f"change_state: {error}")
                return response

        self._service_change_state.callback = answer

    def _control(self) -> None:
        if self.enables_when_ready and not self.inputs.fault():
            self.enables_when_ready = False
            self.gate.set_enabled(True)
        pilot = self.pilot
        if self.gate.allows(wanted=self.active and pilot.order is not None):
            if not self.inputs.fresh("scan"):
                pilot.ignore_last_scan()
            command = pilot.steer(self.now())
            if pilot.order is None:
                self.gate.allows(wanted=False)
            else:
                self._send(command.speed, command.yaw_rate)
            self._report_status()

    def _stop(self) -> None:
        self._send(0.0, 0.0)
        self.pilot.pause(self.gate.reason)

    def _send(self, speed: float, yaw_rate: float) -> None:
        twist = Twist()
        twist.linear.x, twist.angular.z = speed, yaw_rate
        stamped = self.boat.enable_stamped_cmd_vel
        self._commands.publish(
            TwistStamped(header=header(self.boat.base_frame, self.now()), twist=twist) if stamped else twist
        )
        self.speed = speed

    def _look_after(self) -> None:
        if self.pilot.status == "waiting":
            self.pilot.reason = self.gate.reason if self.active else "the node is not active"
        self._report_status()

    def _report_status(self) -> None:
        pilot, now = self.pilot, self.inputs.clock()
        changed = pilot.status != self._reported
        if not changed and now - self._reported_at < STATUS_PERIOD:
            return
        troubled = pilot.status in ("no_safe_command", "no_way", "no_progress")
        self.set_condition("voyage", pilot.reason.partition(";")[0] if troubled else "")
        if changed and pilot.status in ("arrived", "cancelled"):
            self.get_logger().info(pilot.reason)
        self._reported, self._reported_at = pilot.status, now
        self.values["status"] = pilot.status
        message = VoyageStatus(
            header=header(self.boat.frame, self.now()),
            status=pilot.status,
            reason=pilot.reason,
            distance_to_goal=pilot.distance_to_goal,
            weights=doubles(pilot.planner.weights),
            weights_from_service=bool(self._served and self._served.is_served),
        )
        self._statuses.publish(message)
