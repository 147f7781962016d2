"""The peer `vamp`: VAMP's RRT-Connect and simplifier, on its own sphere models of the Panda and the UR5.

It runs at its own settings for each robot, but with small buffers. Its arguments are converted beforehand, so
its time is that of building its scene, searching and simplifying.
"""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import vamp
from scipy.spatial.transform import Rotation

from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Kind
from priorplan_core.arrays import Floats, Floats32

# Samples. Allocating the default million costs more than most searches; few outgrow the first buffer.
BUFFERS = (2048, 100_000)
FILTER_RADIUS = 0.02  # m between the points that it keeps, as in its own benchmark

Problem = tuple[Scene, Request]


class _Arguments(NamedTuple):
    start: list[float]
    goal: list[float]
    boxes: list[tuple[Any, ...]]
    capsules: list[tuple[Any, ...]]

    def environment(self) -> Any:
        environment = vamp.Environment()
        for box in self.boxes:
            environment.add_cuboid(vamp.Cuboid(*box))
        for capsule in self.capsules:
            environment.add_capsule(vamp.Cylinder(*capsule))
        return environment


class Peer:
    """Plans the given problems."""

    def __init__(self, robot: Robot, problems: Sequence[Problem]) -> None:
        self._name = robot.name.partition("_")[0]
        configured = vamp.configure_robot_and_planner_with_kwargs(self._name, "rrtc")
        self._robot, self._search, self._settings, self._simplifying = configured
        self._sequence = self._robot.halton()
        self.joint_names = robot.groups[problems[0][1].group].joints
        self._arguments = {request: self._converted(scene, request) for scene, request in problems}

    def _converted(self, scene: Scene, request: Request) -> _Arguments | None:
        """Return VAMP's arguments, or None if its spheres reject the start or the goal."""
        (goal,) = request.goals
        assert isinstance(goal, JointGoal)
        start, end = ([at[name] for name in self.joint_names] for at in (request.start, goal.positions))
        # VAMP has no cylinders. As in its own benchmark they are capsules, or boxes if that blocks the goal.
        for as_capsules in (True, False):
            arguments = _Arguments(start, end, [], [])
            for shape in (shape for body in scene.obstacles for shape in body.shapes):
                angles = Rotation.from_matrix(shape.pose[:3, :3]).as_euler("xyz")
                at, half = (shape.pose[:3, 3].tolist(), angles.tolist()), shape.half_size.tolist()
                if as_capsules and shape.kind == Kind.CYLINDER:
                    arguments.capsules.append((*at, half[0], 2 * half[2]))
                else:
                    arguments.boxes.append((*at, half))
            if all(self._robot.validate(point, arguments.environment()) for point in (start, end)):
                return arguments
        return None

    def plan(self, problem: Problem) -> Floats | None:
        """Return the simplified path (n, dof), or None."""
        if (arguments := self._arguments[problem[1]]) is None:
            return None
        return self._plan_in(arguments.environment(), arguments)

    def accepts(self, problem: Problem) -> bool:
        """Tell whether its spheres leave the start and the goal free."""
        return self._arguments[problem[1]] is not None

    def filtered(self, points: Floats32) -> list[list[float]]:
        """Return what its filter keeps of a cloud (n, 3)."""
        centre, reach = (
            np.array(vamp.ROBOT_FIRST_JOINT_LOCATIONS[self._name]),
            vamp.ROBOT_MAX_RADII[self._name],
        )
        kept, _ = vamp.filter_pointcloud(
            points, FILTER_RADIUS, reach, centre, centre - reach, centre + reach, True
        )
        return kept  # type: ignore[no-any-return]

    def plan_among(self, problem: Problem, points: list[list[float]]) -> Floats | None:
        """Plan among filtered points, in place of the problem's shapes."""
        environment, arguments = vamp.Environment(), self._arguments[problem[1]]
        assert arguments is not None
        environment.add_pointcloud(points, *self._robot.min_max_radii(), vamp.POINT_RADIUS)
        return self._plan_in(environment, arguments)

    def length_after(self, problem: Problem, seconds: float) -> float:
        """Return AORRTC's length after at least this long. It takes no deadline, so its iterations grow."""
        _, search, settings, _ = vamp.configure_robot_and_planner_with_kwargs(self._name, "aorrtc")
        # Of the settings tried, these gave the shortest paths.
        settings.anytime, settings.max_internal_iterations, settings.max_samples = True, 300, 8192
        arguments, iterations = self._arguments[problem[1]], 2000
        assert arguments is not None
        while True:
            settings.max_iterations = iterations
            self._sequence.reset()
            began = time.perf_counter()
            result = search(
                arguments.start, arguments.goal, arguments.environment(), settings, self._sequence
            )
            took = time.perf_counter() - began
            if result.solved and (took >= seconds or len(result.path) == 2 or iterations > 10**6):
                return float(result.path.cost())
            iterations = int(iterations * np.clip(0.9 * seconds / took, 1.15, 4))

    def _plan_in(self, environment: Any, arguments: _Arguments) -> Floats | None:
        for buffer in BUFFERS:
            self._settings.max_samples = buffer
            self._sequence.reset()
            result = self._search(
                arguments.start, arguments.goal, environment, self._settings, self._sequence
            )
            if result.solved:
                simple = self._robot.simplify(result.path, environment, self._simplifying, self._sequence)
                return np.asarray(simple.path.numpy())
        return None
