"""Joint states in, and joint trajectories out."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from manipulator_sampler.formats.motions import MAX_JOINT_NAMES, read_joint_state
from manipulator_sampler.nodes.names import STATE_TOPIC
from manipulator_sampler.timing import Trajectory
from priorplan_core.ros.messages import doubles
from priorplan_core.ros.node import BaseNode


class JointStates:
    """The latest `positions` [rad or m]. Each joint has its own age, since drivers share the topic."""

    def __init__(
        self, node: BaseNode, on_message: Callable[[dict[str, float]], object] = lambda _: None
    ) -> None:
        self.positions: dict[str, float] = {}
        self._heard: dict[str, float] = {}  # s, on the watchdog's clock
        self._inputs, self._on_message = node.inputs, on_message
        node.subscribe(JointState, STATE_TOPIC, self._receive)
        node.on_time_jump(self._forget)

    def fault(self, names: Iterable[str], timeout: float) -> str:
        """Say why these joints' positions cannot be used, or return an empty string."""
        oldest = self._inputs.clock() - timeout * self._inputs.scale
        for name in names:
            if name not in self._heard:
                return f"{STATE_TOPIC} has not given {name!r}"
            if not math.isfinite(self.positions[name]):
                return f"{STATE_TOPIC} gives {self.positions[name]} for {name!r}"
            if self._heard[name] < oldest:
                return f"{STATE_TOPIC} has not given {name!r} for over {timeout:g} s"
        return ""

    def _receive(self, message: JointState) -> None:
        positions = read_joint_state(message)
        if len(self.positions) > MAX_JOINT_NAMES:
            self._forget()
        self.positions |= positions
        self._heard |= dict.fromkeys(positions, self._inputs.clock())
        self._on_message(positions)

    def _forget(self) -> None:
        self.positions, self._heard = {}, {}


def trajectory_message(trajectory: Trajectory) -> JointTrajectory:
    """Return what a joint trajectory controller takes. Its zero stamp means "start now"."""
    points = []
    # Filled in place, which spares the copies that the constructor makes.
    for time, *rows in zip(*(table.tolist() for table in trajectory[1:]), strict=True):
        points.append(point := JointTrajectoryPoint())
        point.time_from_start.sec, point.time_from_start.nanosec = divmod(round(time * 1e9), 10**9)
        for values, row in zip((point.positions, point.velocities, point.accelerations), rows, strict=True):
            values.fromlist(row)
    return JointTrajectory(joint_names=list(trajectory.joint_names), points=points)


def put_flat(trajectory: Trajectory, reply: Any) -> None:
    """Fill a reply's `times`, `positions`, `velocities` and `accelerations`."""
    reply.times, reply.positions, reply.velocities, reply.accelerations = map(doubles, trajectory[1:])
