"""The node `wheel_leg_sim`: the robot in MuJoCo, with a ray-cast LiDAR."""

from pydantic import Field
from sensor_msgs.msg import JointState

from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.node import run_node
from priorplan_core.settings import Settings
from wheel_leg_planner.controller import PERIOD
from wheel_leg_planner.formats.messages import read_commands
from wheel_leg_planner.navigator import LOOK_PERIOD
from wheel_leg_planner.nodes.simulated import SimulatedRobot
from wheel_leg_planner.sim.live import LiveRobot


class LidarSettings(Settings):
    """The node's own parameter, beside those of the course."""

    seed: int = Field(0, ge=0, description="Of the LiDAR's rays and noise.")


class WheelLegSim(SimulatorBridge):
    """A step is one control period: two steps of physics at 200 Hz."""

    def __init__(self) -> None:
        super().__init__("wheel_leg_sim")
        self._shown = shown = SimulatedRobot(self)
        seed = self.declare_settings(LidarSettings).seed
        self._robot = LiveRobot(
            shown.description.robot, shown.terrain, shown.settings.friction, shown.path, seed
        )
        self.subscribe_commands(JointState, "joint_commands", self._take_commands)
        self.run_every(PERIOD)

    def warm_up(self) -> None:
        self._robot.step()

    def step(self) -> None:
        collision, robot = self._robot.step(), self._robot
        pose = robot.pose
        self._shown.publish_motion(pose, *robot.twist)
        self._shown.publish_joints(*robot.joints)
        if self.due(LOOK_PERIOD):
            self._shown.publish_points(robot.scan(), self.time)
        self._shown.run_task(pose, collision)

    def halt(self) -> None:
        self._robot.command.wheels.fill(0.0)

    def _take_commands(self, message: JointState) -> None:
        legs, self._robot.command.wheels[:] = read_commands(message, self._shown.description)
        if legs is not None:
            self._robot.command.legs[:] = legs


def main() -> None:
    """Run the node."""
    run_node(WheelLegSim)
