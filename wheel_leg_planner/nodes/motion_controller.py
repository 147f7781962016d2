"""The node `motion_controller`: `cmd_vel` between obstacles and the plan over them, to joint commands."""

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from priorplan_msgs.msg import CrossingPlan, GroundAhead
from pydantic import Field
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.ros import qos
from priorplan_core.ros.gate import MotionGate
from priorplan_core.ros.geometry import read_vector
from priorplan_core.ros.messages import doubles, header
from priorplan_core.ros.node import BaseNode, run_node
from wheel_leg_planner.controller import PERIOD
from wheel_leg_planner.formats.messages import read_outlook, read_plan
from wheel_leg_planner.nodes.base import declare_robot, subscribe_odometry, subscribe_shoulders
from wheel_leg_planner.onboard.pilot import Pilot
from wheel_leg_planner.onboard.scout import is_jump
from wheel_leg_planner.path import Pose
from wheel_leg_planner.planner import cruise_speed
from wheel_leg_planner.robot import LEGS, START_ANGLES
from wheel_leg_planner.settings import DrivingSettings

TIMEOUTS = {"odom": 0.15, "joint_states": 0.15, "obstacle": 0.25, "cmd_vel": 0.25}  # s

_UNUSED = np.zeros(LEGS)


class ControllerSettings(DrivingSettings):
    """The node's own parameters."""

    enable_stamped_cmd_vel: bool = Field(False, description="Take cmd_vel as TwistStamped, not Twist.")


class MotionController(BaseNode):
    """Moves only while it is enabled, its inputs are fresh, and `cmd_vel` keeps asking."""

    def __init__(self) -> None:
        super().__init__("motion_controller")
        self._description, self._frame = declare_robot(self)
        robot, settings = self._description.robot, self.declare_settings(ControllerSettings)
        self._pilot = Pilot(robot, cruise_speed(robot, settings))
        self._pose: Pose | None = None
        self._angles: Floats | None = None
        self._stamp, self._wish, self._holds_legs = 0.0, (0.0, 0.0), False
        self._commands = self.create_publisher(JointState, "joint_commands", qos.COMMAND)
        self.watch(TIMEOUTS, required=["obstacle"], essential=["odom", "joint_states"])
        self._gate = MotionGate(self, self._stop)
        subscribe_odometry(self, self._description, self._frame, self._take_pose)
        subscribe_shoulders(self, self._description, self._take_angles)
        self.subscribe(GroundAhead, "obstacle", self._take_outlook)
        self.subscribe(CrossingPlan, "plan", self._take_plan, qos.LATCHED)
        stamped = settings.enable_stamped_cmd_vel
        self.subscribe(TwistStamped if stamped else Twist, "cmd_vel", self._take_wish, recent=stamped)
        self.serve(Trigger, "reset_legs", self._reset_legs)
        self.every(PERIOD, self._tick)

    def warm_up(self) -> None:
        Pilot(self._description.robot, 1.0).tick(Pose(np.zeros(3), np.zeros(3)), START_ANGLES, 1.0, 0.0)

    def _take_pose(self, pose: Pose, stamp: float) -> None:
        if self._pose is not None and is_jump(self._pilot.robot, self._pose, pose, stamp - self._stamp):
            self._pilot.lose_place()
        self._pose, self._stamp = pose, stamp

    def _take_angles(self, angles: Floats) -> None:
        self._angles = angles

    def _take_outlook(self, message: GroundAhead) -> None:
        self._pilot.outlook = read_outlook(message, self._frame)

    def _take_plan(self, message: CrossingPlan) -> None:
        self._pilot.plan = read_plan(message, self._pilot.robot, self._frame)

    def _take_wish(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        linear, angular = read_vector(twist.linear, "linear"), read_vector(twist.angular, "angular")
        self._wish = float(linear[0]), float(angular[2])

    def _reset_legs(self, _: Trigger.Request) -> Trigger.Response:
        if self._angles is None:
            raise InputError("joint_states is missing")
        self._pilot.allow_reset(self._angles)
        return Trigger.Response(success=True, message="the legs return to the stance at the next cmd_vel")

    def _tick(self) -> None:
        pilot, is_seeing = self._pilot, self.inputs.fresh("obstacle")
        wanted = self.inputs.fresh("cmd_vel") and (any(self._wish) or pilot.is_moving)
        if not self._gate.allows(wanted, "odom has jumped" if is_seeing and pilot.outlook is None else ""):
            return
        assert self._pose is not None
        assert self._angles is not None
        if not is_seeing:  # which the gate lets pass only if `required_sensors` leaves it out
            pilot.outlook = None
        pilot.tick(self._pose, self._angles, *self._wish)
        self._holds_legs = True
        self._publish()
        self.set_condition("stopped", pilot.hindrance)
        self.values["crossing"] = pilot.crossing is not None

    def _stop(self) -> None:
        self._pilot.halt()
        self._publish()
        self._holds_legs = False  # somebody may move them before the next stop, at Ctrl-C

    def _publish(self) -> None:
        (legs, wheels, *_), description = self._pilot.command, self._description
        message = JointState(header=header("", self.now()))
        if self._holds_legs:
            message.name = [*description.shoulders, *description.axles]
            message.position, message.velocity = doubles([legs, _UNUSED]), doubles([_UNUSED, wheels])
        else:
            message.name, message.velocity = list(description.axles), doubles(wheels)
        self._commands.publish(message)


def main() -> None:
    """Run the node."""
    run_node(MotionController, stops_a_robot=True)
