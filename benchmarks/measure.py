"""What the systems' benchmarks share.

A system's module has `rows()`, which yields its results:

    def rows():
        with optional("arm-plan against OMPL"):
            ompl = require("benchmarks.arm_ompl")
            problems = load(data_folder() / "arm")
            ours, peer = interleaved([plan, ompl.plan], problems)
            yield Row("arm-plan", "python", "420 Panda problems", ours, "ompl", peer)
        yield Row("arm-plan", "cli", "one problem", command_seconds("arm", "plan", "--scene", scene))
        with optional("arm-plan over ROS"):
            PlanArm = require("priorplan_msgs.srv").PlanArm
            seconds = service_seconds("manipulator_sampler.nodes.arm_planner", PlanArm, "plan_arm", requests)
            yield Row("arm-plan", "ros", "one problem", seconds)
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from statistics import median
from types import ModuleType
from typing import Any, NamedTuple

from benchmarks.ros_graph import ros_graph


class Row(NamedTuple):
    """One line of the table, and one object of bench.json. Times are medians, unless named otherwise."""

    feature: str
    interface: str  # python, cli or ros
    input: str
    ours_s: float
    peer: str | None = None
    peer_s: float | None = None


class Missing(Exception):
    """A peer, ROS or the benchmark data is not on this machine."""


@contextmanager
def optional(what: str) -> Iterator[None]:
    """Skip the rest of the block, with a line that says so, if something that it requires is missing."""
    try:
        yield
    except Missing as missing:
        print(f"Skipped {what}: {missing}.", file=sys.stderr)


def require(module: str) -> ModuleType:
    """Import a peer, its adapter or a ROS package, or raise Missing."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise Missing(f"{error.name} is not installed") from None


def data_folder() -> Path:
    """Return the folder of public benchmark data, or raise Missing."""
    folder = os.environ.get("PRIORPLAN_DATA", "")
    if not folder or not Path(folder).is_dir():
        raise Missing("PRIORPLAN_DATA does not name the folder of benchmark data")
    return Path(folder)


def interleaved(
    contenders: Sequence[Callable[[Any], object]], cases: Sequence[Any], repeats: int = 1, batch: int = 1
) -> list[float]:
    """Return each contender's median time [s] for a case, measured as by `timings`."""
    return [median(times) for times in timings(contenders, cases, repeats, batch)]


def timings(
    contenders: Sequence[Callable[[Any], object]], cases: Sequence[Any], repeats: int = 1, batch: int = 1
) -> list[list[float]]:
    """Return each contender's times [s], case by case and then repeat by repeat.

    Each has one untimed call first. Then they take turns, `batch` cases at a time, so that a change in the
    machine's load meets them all alike. A batch above 1 keeps a slow peer from emptying the processor's
    caches before every call of a fast one.
    """
    for contender in contenders:
        contender(cases[0])
    times: list[list[float]] = [[] for _ in contenders]
    for first in [*range(0, len(cases), batch)] * repeats:
        for contender, own_times in zip(contenders, times, strict=True):
            for case in cases[first : first + batch]:
                start = time.perf_counter()
                contender(case)
                own_times.append(time.perf_counter() - start)
    return times


def command_seconds(*words: object, repeats: int = 3) -> float:
    """Return the median time [s] of a whole `priorplan` process with warm caches. It must exit with 0."""

    def run(command: list[str]) -> None:
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stdout[:500]}{done.stderr}")

    return interleaved([run], [[sys.executable, "-m", "priorplan", *map(str, words)]], repeats)[0]


def service_seconds(
    module: str,
    service_type: Any,
    service: str,
    requests: Sequence[Any],
    *,
    parameters: Mapping[str, Any] | None = None,
    repeats: int = 20,
) -> float:
    """Return the median round trip [s] to the node in `module`, run as another process. Each must succeed."""
    require("rclpy")
    with ros_graph() as graph:
        graph.start(module, parameters)

        def call(request: Any) -> None:
            reply = graph.call(service_type, service, request)
            if not reply.success:
                raise RuntimeError(f"{service} failed: {reply}")

        return interleaved([call], requests, repeats)[0]
