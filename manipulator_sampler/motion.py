"""A plan with its timed trajectory: what the command line, the demo and the node all produce."""

from dataclasses import replace
from threading import Event
from typing import Any, NamedTuple

from manipulator_sampler import ompl_planner
from manipulator_sampler.planner import ArmPlanner, Plan
from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.timing import Trajectory, joint_limits, missing_limits, time_path
from priorplan_core.errors import InputError, unknown_name

OUR_SEARCH = "birrt"
OMPL_PREFIX = "ompl:"


class Motion(NamedTuple):
    """A plan and, if it succeeded and the joints' limits are known, its trajectory."""

    plan: Plan
    trajectory: Trajectory | None

    def as_json(self) -> dict[str, Any]:
        """Return the result as `priorplan arm plan --json` prints it."""
        return self.plan._asdict() | {"trajectory": self.trajectory and self.trajectory._asdict()}


def check_search(search: str) -> None:
    """Refuse anything but "birrt" and "ompl:NAME"."""
    if search.startswith(OMPL_PREFIX):
        ompl_planner.check_name(search.removeprefix(OMPL_PREFIX))
    elif search != OUR_SEARCH:
        names = [OUR_SEARCH, *(OMPL_PREFIX + name for name in ompl_planner.PLANNERS)]
        raise InputError(unknown_name("planner", search, names))


def plan_motion(
    planner: ArmPlanner,
    scene: Scene,
    request: Request,
    seed: int = 0,
    cancel: Event | None = None,
    *,
    search: str = OUR_SEARCH,
    timed: bool = True,
) -> Motion:
    """Plan a path and time it. Without velocity and acceleration limits, a note says what is missing."""
    if search == OUR_SEARCH:
        plan = planner.plan(scene, request, seed=seed, cancel=cancel)
    else:
        check_search(search)
        plan = ompl_planner.plan_with_ompl(
            search.removeprefix(OMPL_PREFIX), planner, scene, request, seed, cancel
        )
    if not (timed and plan.success):
        return Motion(plan, None)
    limits = joint_limits(planner.robot, plan.joint_names, request)
    if missing := missing_limits(plan.joint_names, limits):
        return Motion(plan._replace(notes=(*plan.notes, missing)), None)
    # The path's end stands in for the goals, so that no pose is solved for again.
    reached = JointGoal(dict(zip(plan.joint_names, plan.path[-1].tolist(), strict=True)))
    checker = planner.checker(scene, replace(request, goals=(reached,)))
    return Motion(plan, time_path(plan.joint_names, plan.path, limits, checker.proves))
