"""From a request's start and goals to configurations of the group."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from manipulator_sampler.chain import Chain
from manipulator_sampler.problem import JointGoal, NamedGoal, PoseGoal, Request
from manipulator_sampler.robot import Robot
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

START_TOLERANCE = 0.01  # rad or m outside its limits that a start is clamped, as an encoder may read
GOAL_TOLERANCE = 1e-4  # the same for a goal, whose limit may have been rounded
IK_ROUNDS = 24
QUIET_ROUNDS = 8  # of those, in which joints that do not move the link stay where they start


def plain_ends(chain: Chain, request: Request) -> Floats | None:
    """Return the start and the goal (2, joints) unchecked, if they are simply positions of the group."""
    goal = request.goals[0] if len(request.goals) == 1 else None
    if chain.continuous or not isinstance(goal, JointGoal) or len(goal.positions) != len(chain.joint_names):
        return None
    try:
        return np.array((chain.read(request.start), chain.read(goal.positions)), np.float64).reshape(2, -1)
    except KeyError:
        return None


def start_of(chain: Chain, request: Request, notes: list[str]) -> tuple[Floats, list[float]]:
    """Return the whole turns (joints,) in the start's continuous joints, and the start without them."""
    try:
        start = [*map(request.start.__getitem__, chain.joint_names)]
    except KeyError as error:
        raise InputError(f"gives no position for joint {error.args[0]!r}", "request", "start_state") from None
    turns = np.zeros(len(start))
    for joint in chain.continuous:
        if math.isfinite(start[joint]):
            turns[joint] = math.tau * round(start[joint] / math.tau)
            start[joint] -= turns[joint]
    return turns, _limited(chain, start, START_TOLERANCE, "start_state", notes)


def _limited(
    chain: Chain, positions: list[float], tolerance: float, place: str, notes: list[str]
) -> list[float]:
    for joint, (low, high) in enumerate(chain.limits):
        if not low <= (position := positions[joint]) <= high:
            name = chain.joint_names[joint]
            problem = f"joint {name!r} is at {position:g}, outside its limits of {low:g} to {high:g}"
            if not low - tolerance <= position <= high + tolerance:
                raise InputError(problem, "request", place)
            positions[joint] = min(max(position, low), high)
            notes.append(f"{place}: {problem}; it was clamped")
    return positions


def candidates(
    robot: Robot,
    chain: Chain,
    request: Request,
    root_pose: Floats,
    start: list[float],
    seed: int,
    stopped: Callable[[], bool],
) -> Iterator[list[list[float]]]:
    """Yield lists of configurations that meet a goal, each nearest first.

    Pose goals give list after list, unless `stopped` says that time is up.
    """
    if not request.goals:
        raise InputError("has no goal", "request", "goal_constraints")
    found: list[list[float]] = []
    poses = []
    for goal in request.goals:
        if isinstance(goal, PoseGoal):
            poses.append(goal)
        else:
            positions = goal.positions if isinstance(goal, JointGoal) else _state(robot, request, goal)
            found.append(_joint_goal(robot, chain, request, positions, start))
    if not poses:
        yield sorted(found, key=lambda goal: math.dist(goal, start)) if len(found) > 1 else found
        return

    from manipulator_sampler.ik import Reacher

    random = np.random.default_rng(seed)
    reachers = [Reacher(chain, goal, request.upright, root_pose) for goal in poses]
    for round_number in range(IK_ROUNDS):
        centred, whole_group = round_number % 2 == 0, round_number >= QUIET_ROUNDS
        for reacher in reachers:
            if stopped():
                return
            found += reacher.solutions(np.array(start, np.float64), random, centred, whole_group).tolist()
        yield sorted(found, key=lambda goal: math.dist(goal, start))
        found = []


def _state(robot: Robot, request: Request, goal: NamedGoal) -> Mapping[str, float]:
    states = robot.groups[request.group or next(iter(robot.groups))].states
    if goal.name not in states:
        raise InputError(unknown_name("named state", goal.name, states), "request", "goal_constraints")
    return {name: position for name, position in states[goal.name].items() if _is_independent(robot, name)}


def _is_independent(robot: Robot, name: str) -> bool:
    return name in robot.joints and robot.joints[name].kind != "fixed" and robot.joints[name].mimic is None


def _joint_goal(
    robot: Robot, chain: Chain, request: Request, positions: Mapping[str, float], start: list[float]
) -> list[float]:
    """Return a joint goal, with each continuous joint going the short way round."""
    goal = [*map(positions.get, chain.joint_names, start)]
    if not positions.keys() <= chain.variables.keys():
        _check_others(robot, chain, request, positions, goal)
    for joint in chain.continuous:
        if math.isfinite(goal[joint]):
            goal[joint] = start[joint] + math.remainder(goal[joint] - start[joint], math.tau)
    return _limited(chain, goal, GOAL_TOLERANCE, "goal_constraints", [])


def other_ways(chain: Chain, start: Floats, goals: Floats) -> Iterator[Floats]:
    """Yield each of the goals (k, joints) with one continuous joint going the other way round."""
    for goal in goals:
        for joint in chain.continuous:
            other = goal.copy()
            other[joint] -= math.copysign(math.tau, goal[joint] - start[joint])
            yield other


def _check_others(
    robot: Robot, chain: Chain, request: Request, positions: Mapping[str, float], goal: list[float]
) -> None:
    """Accept a goal for a joint outside the group only if the joint will be there anyway."""
    ending = robot.default_positions() | dict(request.start) | dict(zip(chain.joint_names, goal, strict=True))
    for name in positions.keys() - chain.variables.keys():
        if name not in robot.joints:
            raise InputError(unknown_name("joint", name, chain.joint_names), "request", "goal_constraints")
        if not abs(robot.joints[name].position(ending) - positions[name]) <= GOAL_TOLERANCE:
            problem = f"joint {name!r} is to be at {positions[name]:g}, but the group does not move it there"
            raise InputError(
                f"{problem}; its joints are {', '.join(chain.joint_names)}", "request", "goal_constraints"
            )
