"""The node `arm_sim`: MuJoCo in the place of an arm and its joint trajectory controller."""

from importlib.util import find_spec

import numpy as np
from pydantic import Field
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from manipulator_sampler.formats.frames import WORLD
from manipulator_sampler.formats.motions import read_trajectory
from manipulator_sampler.nodes.demo_task import DemoTask
from manipulator_sampler.nodes.names import STATE_TOPIC, TRAJECTORY_TOPIC
from manipulator_sampler.nodes.parameters import RobotSettings, TaskSettings
from manipulator_sampler.sim.simulator import Simulator
from priorplan_core.ros import qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.geometry import seconds
from priorplan_core.ros.messages import doubles, header
from priorplan_core.ros.node import run_node
from priorplan_core.ros.transforms import Broadcaster
from priorplan_core.settings import Settings

STEP = 0.02  # s between joint states


class SimSettings(Settings):
    """The node's own parameters."""

    demo: bool = Field(True, description="Have arm_planner run the `request`, if there is one")
    tell_moveit: bool = Field(False, description="Add the obstacles and what is held to move_group's scene")


class ArmSim(SimulatorBridge):
    """Starts at the request's start, with what it holds."""

    def __init__(self) -> None:
        super().__init__("arm_sim")
        robot = self.declare_settings(RobotSettings).load_robot()
        files = self.declare_settings(TaskSettings)
        scene, request = files.load_task(robot)
        self._simulator = Simulator(robot, scene, request, list(robot.default_positions()))
        settings = self.declare_settings(SimSettings)
        if settings.tell_moveit:
            from manipulator_sampler.nodes.moveit_scene import scene_message, tell_move_group

            tell_move_group(self, scene_message(robot, scene, request))
        has_demo = settings.demo and files.request
        self._demo = DemoTask(self, robot, request, self._simulator) if has_demo else None
        self._states = self.create_publisher(JointState, STATE_TOPIC, qos.STATE)
        self.subscribe(JointTrajectory, TRAJECTORY_TOPIC, self._follow, qos.COMMAND)
        self._action = None
        if find_spec("control_msgs"):
            from manipulator_sampler.nodes.trajectory_action import TrajectoryAction

            self._action = TrajectoryAction(self, self._simulator, self._follow)
        if WORLD not in robot.links:
            self._frames = Broadcaster(self)
            self._frames.send_static(
                WORLD, robot.root, np.eye(4) if request.root_pose is None else request.root_pose
            )
        self.run_every(STEP)

    def step(self) -> None:
        simulator = self._simulator
        simulator.advance(STEP)
        state = JointState(
            header=header("", self.time),
            name=list(simulator.joint_names),
            position=doubles(simulator.positions),
            velocity=doubles(simulator.velocities),
        )
        self._states.publish(state)
        touched = ", ".join(" and ".join(pair) for pair in simulator.contacts)
        self.set_condition("contacts", touched and f"these have touched: {touched}")
        if self._action:
            self._action.update()
        if self._demo:
            self._demo.update()

    def halt(self) -> None:
        self._simulator.halt()

    def _follow(self, message: JointTrajectory) -> None:
        begins = seconds(message.header.stamp)
        self._simulator.follow(read_trajectory(message), begins and begins - self.time)
        if self._action:
            self._action.note_replacement()


def main() -> None:
    """Run the node."""
    run_node(ArmSim, stops_a_robot=True)
