"""What the search asks of a sampler."""

from collections.abc import Iterator
from typing import Protocol

from manipulator_sampler.checker import Checker
from priorplan_core.arrays import Floats, Floats32


class Sampler(Protocol):
    """Proposes configurations that may lie on a good path. A poor one costs time, never a solution."""

    def fits(self, checker: Checker) -> bool:
        """Tell whether it knows the problem's planning group."""
        ...

    def batches(self, checker: Checker, seed: int) -> Iterator[Floats | Floats32]:
        """Yield batches (n, joints) without end. Row i is for step (i + 0.5) / n from start to goal."""
        ...
