"""The nodes' executables. Each imports its node only when run, so that a missing import gets advice."""

from collections.abc import Callable
from functools import partial

from priorplan_core.ros.process import run_executable


def __getattr__(name: str) -> Callable[[], None]:
    """Return the executable `PACKAGE__NODE`, as setup.py names the module PACKAGE.nodes.NODE."""
    package, _, node = name.partition("__")
    if not (package and node):
        raise AttributeError(name)
    return partial(run_executable, f"{package}.nodes.{node}")
