"""OMPL's planners on our collision checker. Each edge that they take is proved, and so is the result."""

import math
import time
from collections.abc import Callable
from threading import Event
from typing import Any

import numpy as np

from manipulator_sampler.checker import Checker
from manipulator_sampler.planner import ArmPlanner, Plan
from manipulator_sampler.problem import Request, Scene
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

ANYTIME = ("RRTstar", "InformedRRTstar", "SORRTstar", "BITstar", "AORRTC")  # these can refine a solution
# Not PRM: it checks states from a second thread, which deadlocks on a checker in Python.
PLANNERS = ("RRTConnect", "RRT", "KPIECE1", "BKPIECE1", "LBKPIECE1", "FMT", "BFMT", *ANYTIME)


def check_name(name: str) -> None:
    """Refuse a planner that we cannot run."""
    if name not in PLANNERS:
        raise InputError(unknown_name("OMPL planner", name, PLANNERS))
    try:
        import ompl  # noqa: F401
    except ImportError:
        raise InputError(
            "OMPL is not installed; on Python 3.12 or 3.13, run pip install 'priorplan[ompl]'"
        ) from None


def plan_with_ompl(
    name: str, planner: ArmPlanner, scene: Scene, request: Request, seed: int = 0, cancel: Event | None = None
) -> Plan:
    """Plan as `planner.plan` does, within its time limit and refining time, but search with OMPL."""
    check_name(name)
    from ompl import base, util

    began = time.perf_counter()
    cancel = cancel or Event()
    checker = planner.checker(scene, request, seed)
    deadline = time.perf_counter() + (request.time_limit or planner.settings.time_limit)

    def until(end: float) -> Any:
        return base.PlannerTerminationCondition(lambda: cancel.is_set() or time.perf_counter() > end)

    def result(path: Floats, reason: str, first: float = math.nan) -> Plan:
        return Plan(
            success=not reason,
            reason=reason,
            joint_names=tuple(checker.joint_names),
            path=path,
            length=math.nan if reason else float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum()),
            planning_time_s=time.perf_counter() - began,
            first_solution_s=first,
            search_s=first,
            sampler_used="us",
            notes=checker.notes,
        )

    no_path = np.empty((0, len(checker.joint_names)))
    if checker.reason:
        return result(no_path, checker.reason)
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(seed + 1)  # OMPL ignores 0
    setup = _setup(name, checker)
    # AORRTC ignores the cost threshold, but reports each solution as it finds it.
    solved = base.exactSolnPlannerTerminationCondition(setup.getProblemDefinition())
    setup.solve(base.plannerOrTerminationCondition(until(deadline), solved))
    if not setup.haveExactSolutionPath():
        return result(
            no_path, "cancelled" if cancel.is_set() else f"ompl:{name} found no path in the time limit"
        )
    first = time.perf_counter() - began
    if planner.settings.refine and name in ANYTIME:
        setup.getOptimizationObjective().setCostThreshold(base.Cost(0.0))
        setup.solve(until(min(deadline, time.perf_counter() + planner.settings.refine)))
    found = _waypoints(setup)
    setup.simplifySolution(until(deadline))
    for path in (_waypoints(setup), found):
        if checker.proves(path):
            return result(path, "", first)
    return result(no_path, f"the path from ompl:{name} could not be proved free")


def _setup(name: str, checker: Checker) -> Any:
    from ompl import base, geometric

    dof = len(checker.joint_names)
    bounds = base.RealVectorBounds(dof)
    bounds.low, bounds.high = checker.lower.tolist(), checker.upper.tolist()
    space = base.RealVectorStateSpace(dof)
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    setup.setStateValidityChecker(lambda state: bool(checker.free(np.array([state[0:dof]]))[0]))
    information.setMotionValidator(
        _validator(information, lambda a, b: checker.proves(np.array([a[0:dof], b[0:dof]])))
    )
    goals, state = base.GoalStates(information), space.allocState()
    for goal in checker.goals:
        state[0:dof] = goal.tolist()
        goals.addState(state)
    state[0:dof] = checker.start.tolist()
    setup.addStartState(state)
    setup.setGoal(goals)
    objective = base.PathLengthOptimizationObjective(information)
    objective.setCostThreshold(base.Cost(math.inf))  # the first solution will do
    setup.setOptimizationObjective(objective)
    setup.setPlanner(getattr(geometric, name)(information))
    return setup


def _validator(information: Any, proves: Callable[[Any, Any], bool]) -> Any:
    from ompl import base

    class Prover(base.MotionValidator):  # type: ignore[misc]
        def checkMotion(self, first: Any, second: Any) -> bool:
            return bool(proves(first, second))

    return Prover(information)


def _waypoints(setup: Any) -> Floats:
    dof = setup.getStateSpace().getDimension()
    return np.array([state[0:dof] for state in setup.getSolutionPath().getStates()])
