"""The node `ros2_control_adapter`: between the URDF's joints and ros2_control's, in both directions."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown
from priorplan_core.ros import qos
from priorplan_core.ros.messages import doubles
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings
from wheel_leg_planner.formats.messages import read_commands, read_joints
from wheel_leg_planner.nodes.base import declare_robot
from wheel_leg_planner.robot import LEGS

TIMEOUT = 0.1  # s
CHECK_PERIOD = 0.02  # s
HARDWARE_STATES = "joint_state_broadcaster/joint_states"

Six = Annotated[tuple[float, ...], Field(min_length=LEGS, max_length=LEGS)]


class AdapterSettings(Settings):
    """Lists run front, middle, rear on the left, then on the right. Hardware = sign x URDF + offset."""

    leg_joints: tuple[str, ...] = Field((), description="The hardware's six shoulders; unset, the URDF's.")
    wheel_joints: tuple[str, ...] = Field((), description="The hardware's six axles; unset, the URDF's.")
    leg_signs: Six = Field(
        (1.0,) * LEGS, description="1 where a positive angle swings the leg back, else -1."
    )
    wheel_signs: Six = Field((1.0,) * LEGS, description="1 where a positive rate drives forward, else -1.")
    leg_offsets: Six = Field(
        (0.0,) * LEGS, description="The hardware's angle [rad] of a leg that points down."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("leg_joints", "wheel_joints"):
            if (joints := getattr(self, name)) and not len(joints) == len(set(joints)) == LEGS:
                raise ValueError(f"{name} needs {LEGS} different names, got {shown(list(joints))}")
        for name in ("leg_signs", "wheel_signs"):
            if not set(signs := getattr(self, name)) <= {1, -1}:
                raise ValueError(f"each of {name} is 1 or -1, got {list(signs)}")
        return self


class Ros2ControlAdapter(BaseNode):
    """Forward controllers keep their last command for ever, so this stops the wheels when commands stop."""

    def __init__(self) -> None:
        super().__init__("ros2_control_adapter")
        self._description, _ = declare_robot(self)
        settings, description = self.declare_settings(AdapterSettings), self._description
        self._shoulders = settings.leg_joints or description.shoulders
        self._axles = settings.wheel_joints or description.axles
        self._signs = np.array([settings.leg_signs, settings.wheel_signs])
        self._offsets = np.array([settings.leg_offsets, np.zeros(LEGS)])
        self._is_stopped, self._listeners = False, 0
        self._legs = self.create_publisher(Float64MultiArray, "leg_controller/commands", qos.COMMAND)
        self._wheels = self.create_publisher(Float64MultiArray, "wheel_controller/commands", qos.COMMAND)
        self._states = self.create_publisher(JointState, "joint_states", qos.STATE)
        self.watch({"joint_commands": TIMEOUT})
        self.subscribe(JointState, "joint_commands", self._forward, qos.COMMAND)
        self.subscribe(JointState, HARDWARE_STATES, self._convert_states)
        self.every(CHECK_PERIOD, self._guard, steady=True)
        self.on_stop(lambda: self._drive(np.zeros(LEGS)))

    def _forward(self, message: JointState) -> None:
        legs, wheels = read_commands(message, self._description)
        if legs is not None:
            self._legs.publish(Float64MultiArray(data=doubles(self._signs[0] * legs + self._offsets[0])))
        self._drive(wheels)

    def _guard(self) -> None:
        # A controller that is only now connected may hold what an earlier adapter sent it.
        before, self._listeners = self._listeners, self._wheels.get_subscription_count()
        if not self.inputs.fresh("joint_commands") and (not self._is_stopped or self._listeners > before):
            self._drive(np.zeros(LEGS))

    def _drive(self, wheels: Floats) -> None:
        self._is_stopped = not wheels.any()
        self._wheels.publish(Float64MultiArray(data=doubles(self._signs[1] * wheels)))

    def _convert_states(self, message: JointState) -> None:
        legs = read_joints(message, "position", self._shoulders)
        if legs is None:
            raise InputError(f"lacks the joint {shown(self._shoulders[0])}; see leg_joints")
        # A wheel's angle only turns its picture, and many drives do not report it.
        angles = dict(zip(message.name, message.position, strict=True))
        wheels = np.nan_to_num([angles.get(name, 0.0) for name in self._axles])
        names = [*self._description.shoulders, *self._description.axles]
        position = doubles(self._signs * ([legs, wheels] - self._offsets))
        self._states.publish(JointState(header=message.header, name=names, position=position))


def main() -> None:
    """Run the node."""
    run_node(Ros2ControlAdapter, stops_a_robot=True)
