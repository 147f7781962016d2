"""What ROS and MoveIt add to an arm's plan: `python -m benchmarks arm-ros`.

Each problem is planned in this process and through the node in turn, with the same seed, so that both find
the same path. A row `...-added` is the median of the differences.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import Any

from benchmarks.arm import Problem, Suite, load_suite
from benchmarks.measure import Missing, Row, optional, require
from benchmarks.ros_graph import Graph, ros_graph
from manipulator_sampler.formats.description import DEFAULT_LIMITS
from manipulator_sampler.motion import plan_motion
from manipulator_sampler.planner import ArmPlanner
from priorplan_core.errors import InputError

EVERY = 3  # of the Panda's 420 problems
NODES = "manipulator_sampler.nodes"
REPLIES = {"arm-plan": {"path_only": True}, "arm-plan-flat": {"flat": True}, "arm-plan-timed": {}}


def rows() -> Iterator[Row]:
    """Yield the rows of `make bench`."""
    service_type = require("priorplan_msgs.srv").PlanArm
    suite = load_suite("panda", EVERY)
    planner = ArmPlanner(suite.robot)
    planner.warm_up()
    robot = {"robot_description": suite.urdf, "robot_description_semantic": suite.srdf}
    with ros_graph() as graph:
        server = graph.start(f"{NODES}.sample_server", robot, wait=False)
        graph.start(
            f"{NODES}.arm_planner", robot | {"joint_limits": DEFAULT_LIMITS, "use_sample_server": True}
        )
        server.wait_until_ready()
        for feature, fields in REPLIES.items():
            ask = _by_service(graph, service_type, suite.problems, fields)
            yield from _compared(feature, suite.problems, planner, "path_only" not in fields, ask)
        with optional("arm-moveit"):
            yield from _moveit_rows(graph, suite, planner)
    yield Row("arm-stop", "ros", "the planner killed in the demo", _stop_seconds())


def _stop_seconds() -> float:
    """Return how long the simulated arm goes on, in real time, once the planner is dead."""
    with ros_graph() as graph:
        states = graph.record(require("sensor_msgs.msg").JointState, "joint_states")
        launch = graph.launch("arm", {"demo": "false"}, lockstep=False)
        graph.spin_until(lambda: bool(states), "no joint states")
        trigger = require("std_srvs.srv").Trigger

        def speed() -> float:
            return max(map(abs, states[-1].velocity)) if states else 0.0

        def is_under_way() -> bool:
            if speed() < 0.01:  # at first, and again if a stall of DDS's shared memory has ended the motion
                graph.call(trigger, "run_task", trigger.Request())
            return speed() > 1

        graph.spin_until(is_under_way, "the arm never got going")
        launch["arm_planner"].process.kill()
        began = time.perf_counter()
        graph.spin_until(lambda: speed() < 0.01, "the arm never stopped")
        return time.perf_counter() - began


def _by_service(
    graph: Graph, service_type: Any, problems: Sequence[Problem], fields: dict[str, bool]
) -> Callable[[int], float]:
    convert = require("benchmarks.arm_requests").service_request
    requests = [convert(*problem, **fields) for problem in problems]

    def ask(index: int) -> float:
        began = time.perf_counter()
        if not (reply := graph.call(service_type, "plan_arm", requests[index])).success:
            raise RuntimeError(reply.reason)
        return time.perf_counter() - began

    return ask


def _moveit_rows(graph: Graph, suite: Suite, planner: ArmPlanner) -> Iterator[Row]:
    require("moveit_msgs")
    helper = require("benchmarks.arm_moveit")
    try:
        require("priorplan.graphs.moveit").pipeline_file()
    except InputError as error:
        raise Missing(str(error)) from None
    with helper.moveit_process(graph.folder / "moveit.log", suite.urdf, suite.srdf) as moveit:

        def ask(index: int) -> float:
            outcome = moveit.plan(*helper.messages(suite.robot, *suite.problems[index]))
            if outcome.trajectory is None:
                raise RuntimeError(outcome.message)
            return float(outcome.seconds)

        yield from _compared("arm-moveit", suite.problems, planner, True, ask)


def _compared(
    feature: str, problems: Sequence[Problem], planner: ArmPlanner, timed: bool, ask: Callable[[int], float]
) -> Iterator[Row]:
    """Yield the time that `ask` gives for a problem's index, and how much that exceeds a direct plan's."""
    ask(0)
    remote, added = [], []
    for index, problem in enumerate(problems):
        began = time.perf_counter()
        plan_motion(planner, *problem, timed=timed)
        direct = time.perf_counter() - began
        remote.append(ask(index))
        added.append(remote[-1] - direct)
    label = f"{len(problems)} Panda problems"
    yield Row(feature, "ros", label, median(remote))
    yield Row(f"{feature}-added", "ros", label, median(added))
