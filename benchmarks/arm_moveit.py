"""Real MoveItPy in a process of its own, planning through the plugin. The tests use this too.

A process can hold only one MoveItPy, and that keeps the GIL while it plans.
"""

import ctypes
import os
import re
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from copy import copy
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from moveit_msgs.msg import Constraints, JointConstraint, MotionPlanRequest, PlanningScene
from sensor_msgs.msg import JointState

from manipulator_sampler.formats.motions import read_trajectory
from manipulator_sampler.nodes.moveit_scene import scene_message
from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.timing import Trajectory
from priorplan.graphs.moveit import moveit_py_parameters

# planning_interface::PlannerManager::terminate(), which uses no member and so can serve as a signal handler.
TERMINATE = "libmoveit_planning_interface.so", "_ZNK18planning_interface14PlannerManager9terminateEv"

_moveit: Any = None
_empty: PlanningScene | None = None


class Outcome(NamedTuple):
    """What the pipeline gave."""

    code: int
    message: str
    planner_id: str
    seconds: float  # in the plugin, from MoveIt's request to MoveIt's trajectory
    trajectory: Trajectory | None
    reaches_goal: bool = False  # in MoveIt's judgement


class MoveIt:
    """The process."""

    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self._pool = pool
        self.pid = pool.submit(os.getpid).result()

    def submit(self, scene: PlanningScene, request: MotionPlanRequest) -> "Future[Outcome]":
        """Begin to plan in an empty scene that has this change applied."""
        return self._pool.submit(_plan, scene, request)

    def plan(self, scene: PlanningScene, request: MotionPlanRequest) -> Outcome:
        """The same, and wait."""
        return self.submit(scene, request).result()

    def plan_at_once(
        self, scene: PlanningScene, request: MotionPlanRequest, sets: Sequence[str]
    ) -> list[Outcome]:
        """Plan in parallel threads, each with the `plan_request_params` under one of these names."""
        return self._pool.submit(_plan_at_once, scene, request, sets).result()

    def terminate(self) -> None:
        """Have MoveIt call `terminate()` on its planning contexts, which moveit_py offers no way to do."""
        os.kill(self.pid, signal.SIGUSR1)


@contextmanager
def moveit_process(
    log: Path, urdf: Path | None = None, srdf: Path | None = None, **changes: Any
) -> Iterator[MoveIt]:
    """Yield MoveItPy with the default arm's configuration, or with another robot's files and parameters."""
    parameters = moveit_py_parameters() | changes
    if urdf and srdf:
        # The benchmark's meshes are in no ROS package.
        text = re.sub(r'filename="(package://)?', f'filename="{urdf.parent.as_uri()}/', urdf.read_text())
        # Some of its goals lie between the soft limits, to which MoveIt would keep, and the hard ones.
        text = re.sub(r"<safety_controller[^>]*/>", "", text)
        parameters |= {"robot_description": text, "robot_description_semantic": srdf.read_text()}
        del parameters["robot_description_kinematics"]
    with ProcessPoolExecutor(1, get_context("spawn"), _start, (parameters, log)) as pool:
        moveit = MoveIt(pool)
        try:
            yield moveit
        finally:
            with suppress(
                ProcessLookupError
            ):  # it is killed, since MoveItPy can hang or crash on its way out
                os.kill(moveit.pid, signal.SIGKILL)


def messages(
    robot: Robot, scene: Scene, request: Request, **fields: Any
) -> tuple[PlanningScene, MotionPlanRequest]:
    """Return a problem's obstacles, start and joint goals, with these further fields of the request."""
    change = scene_message(robot, scene, request)
    start = robot.default_positions() | dict(request.start)
    change.robot_state.joint_state = JointState(name=list(start), position=list(start.values()))
    goals = [
        Constraints(joint_constraints=[_joint(name, position) for name, position in goal.positions.items()])
        for goal in request.goals
        if isinstance(goal, JointGoal)
    ]
    defaults = {"group_name": request.group, "goal_constraints": goals, "allowed_planning_time": 60.0}
    return change, MotionPlanRequest(**defaults | fields)


def _joint(name: str, position: float) -> JointConstraint:
    return JointConstraint(
        joint_name=name, position=position, tolerance_above=1e-4, tolerance_below=1e-4, weight=1.0
    )


def _start(parameters: dict[str, Any], log: Path) -> None:
    global _moveit, _empty
    from moveit.core.planning_scene import PlanningScene as Live
    from moveit.planning import MoveItPy

    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    _moveit = MoveItPy(config_dict=parameters, provide_planning_service=False)
    _empty = Live(_moveit.get_robot_model()).planning_scene_message
    ctypes.CDLL(None).signal(signal.SIGUSR1.value, getattr(ctypes.CDLL(TERMINATE[0]), TERMINATE[1]))


def _enter(change: PlanningScene, request: MotionPlanRequest) -> tuple[Any, Any]:
    """Return a planning component with the request's start and goals, and the scene."""
    monitor = _moveit.get_planning_scene_monitor()
    # The monitor copies its old world before it empties it, so only a second time leaves nothing behind.
    for message in (_empty, _empty, change):
        monitor.new_planning_scene_message(message)
    with monitor.read_only() as current:
        scene = copy(current)
    component = _moveit.get_planning_component(request.group_name)
    component.set_start_state(robot_state=scene.current_state)
    component.set_goal_state(motion_plan_constraints=request.goal_constraints)
    component.set_path_constraints(request.path_constraints)
    return component, scene


def _options(request: MotionPlanRequest) -> Any:
    from moveit.planning import PlanRequestParameters

    options = PlanRequestParameters(_moveit, "")
    options.planner_id, options.planning_time = request.planner_id, request.allowed_planning_time
    return options


def _plan(change: PlanningScene, request: MotionPlanRequest) -> Outcome:
    component, scene = _enter(change, request)
    return _outcome(
        component.plan(single_plan_parameters=_options(request), planning_scene=scene), scene, request
    )


def _plan_at_once(change: PlanningScene, request: MotionPlanRequest, sets: Sequence[str]) -> list[Outcome]:
    from moveit.planning import MultiPipelinePlanRequestParameters

    component, scene = _enter(change, request)
    options, outcomes = MultiPipelinePlanRequestParameters(_moveit, list(sets)), []

    def keep(results: Sequence[Any]) -> Any:
        outcomes.extend(_outcome(result, scene, request) for result in results)
        return results[0]

    component.plan(multi_plan_parameters=options, solution_selection_function=keep)
    return outcomes


def _outcome(result: Any, scene: Any, request: MotionPlanRequest) -> Outcome:
    outcome = Outcome(
        result.error_code.val, result.error_code.message, result.planner_id, result.planning_time, None
    )
    if not result:
        return outcome
    end = result.trajectory[len(result.trajectory) - 1]
    return outcome._replace(
        trajectory=read_trajectory(result.trajectory.get_robot_trajectory_msg().joint_trajectory),
        reaches_goal=any(scene.is_state_constrained(end, goal) for goal in request.goal_constraints),
    )
