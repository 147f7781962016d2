"""The parameters that several of the arm's nodes take."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.formats.problem import read_problem
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from priorplan_core.files import read_yaml
from priorplan_core.settings import Settings


class RobotSettings(Settings):
    """Which arm it is."""

    robot_description: str | None = Field(
        None, description="URDF or xacro: a file or the XML; unset, our arm"
    )
    robot_description_semantic: str | None = Field(None, description="SRDF: a file or the XML")
    xacro_args: tuple[Annotated[str, Field(pattern=r"^[^:]+:=")], ...] = Field(
        (), description="The xacro's arguments, each NAME:=VALUE"
    )
    joint_limits: Path | None = Field(None, description="MoveIt's joint_limits.yaml, for trajectories")

    def load_robot(self) -> Robot:
        """Read the robot."""
        arguments = dict(argument.split(":=", 1) for argument in self.xacro_args)
        return load_robot(
            self.robot_description, self.robot_description_semantic, self.joint_limits, arguments
        )


class TaskSettings(Settings):
    """What is round the arm, and what it is to do."""

    scene: Path | None = Field(None, description="The arm's surroundings: a PlanningScene as YAML")
    request: Path | None = Field(
        None, description="The task for `run_task`, and what the arm holds: a MotionPlanRequest as YAML"
    )

    def load_task(self, robot: Robot) -> tuple[Scene, Request]:
        """Read the two files. Without a request, the arm stays in its first group's first named state."""
        scene = read_yaml(self.scene) if self.scene else {}
        request = read_yaml(self.request) if self.request else _staying(robot)
        return read_problem(scene, request, robot, (), self.scene or "scene", self.request or "request")


def _staying(robot: Robot) -> dict[str, object]:
    group = next(iter(robot.groups.values()))
    home = robot.default_positions() | dict(next(iter(group.states.values()), {}))
    first = robot.joints[group.joints[0]]
    return {
        "start_state": {"joint_state": {"name": list(home), "position": list(home.values())}},
        "goal_constraints": [
            {"joint_constraints": [{"joint_name": first.name, "position": home[first.name]}]}
        ],
    }
