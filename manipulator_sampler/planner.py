"""The arm planner."""

import math
import time
from functools import cache, cached_property, partial
from os import PathLike
from threading import Event
from typing import NamedTuple

import numpy as np

from manipulator_sampler.checker import Checker
from manipulator_sampler.collision import proof
from manipulator_sampler.collision.model import Models
from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.sampler import Sampler
from manipulator_sampler.search.solver import Guide, Solver, is_over
from manipulator_sampler.settings import PlannerSettings
from manipulator_sampler.warm_up import tiny_problem
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath

AUTO_STRATEGY = "lsg-bs"
AUTO_AFTER_WORK = 1500  # of focused search, which solves most problems sooner than a network answers


class Plan(NamedTuple):
    """A path that is proved free along every edge, or the reason why there is none."""

    success: bool
    reason: str
    joint_names: tuple[str, ...]
    path: Floats  # (n, joints) rad or m, joined by straight lines; no rows on failure
    length: float  # Euclidean, in joint space; NaN on failure
    planning_time_s: float  # from the parsed request to the proved path
    first_solution_s: float  # until the trees met, the sampler's time included; NaN on failure
    search_s: float  # the same without the sampler's time
    sampler_used: str
    notes: tuple[str, ...] = ()
    history: tuple[tuple[float, float], ...] = ()  # time [s] and length of each better proved path


class ArmPlanner:
    """Plans for any group of one robot. Use one planner in each thread.

    `model` is a trained model's file, or any `Sampler`; by default the shipped model, if it fits the robot.
    """

    def __init__(
        self, robot: Robot, settings: PlannerSettings | None = None, model: FilePath | Sampler | None = None
    ) -> None:
        self.robot = robot
        self._model = model
        self._models = Models(robot)
        self._solver = Solver(False)
        self._is_loaded = False
        self.settings = settings or PlannerSettings()

    @property
    def settings(self) -> PlannerSettings:
        """The settings, which may be replaced between plans."""
        return self._settings

    @settings.setter
    def settings(self, settings: PlannerSettings) -> None:
        is_auto = settings.sampler == "auto"
        self._strategy = AUTO_STRATEGY if is_auto else settings.sampler
        kind, _, options = self._strategy.partition("-")
        noise = settings.noise if kind == "lsg" else 0.0
        self._solver.guide = Guide(
            settings.bias, noise, "s" in options, "b" in options, AUTO_AFTER_WORK * is_auto
        )
        self._solver.search.focused = is_auto if settings.focus is None else settings.focus
        self._settings = settings

    @cached_property
    def sampler(self) -> Sampler | None:
        """The sampler, loaded on first use; None if no model was given and the shipped one does not fit."""
        if self._model is not None and not isinstance(self._model, str | PathLike):
            return self._model
        from manipulator_sampler.learned import load_sampler

        return load_sampler(self.robot, self._model)

    def warm_up(self) -> None:
        """Load the kernels and the model, and prepare the robot's shapes, so that the first plan need not."""
        if self._model is not None or self._settings.sampler != "us":
            _ = self.sampler
        _load_kernels()
        self.checker(Scene(), Request(self.robot.default_positions(), (JointGoal({}),)))

    def checker(self, scene: Scene, request: Request, seed: int = 0) -> Checker:
        """Enter a problem without solving it. The result is valid until the next `checker` or `plan`."""
        return Checker(self.robot, self._models.get(scene, request), scene, request, seed)

    def plan(self, scene: Scene, request: Request, seed: int = 0, cancel: Event | None = None) -> Plan:
        """Plan a motion. Without refinement, the same seed gives the same path."""
        if not self._is_loaded:
            _load_kernels()
            self._is_loaded = True
        settings, solver = self._settings, self._solver
        sampler = None if settings.sampler == "us" else self.sampler
        began = time.perf_counter()
        model = self._models.get(scene, request)
        # Fitting a new shape happens once, and must not fail the plan that met it.
        time_limit = request.time_limit or settings.time_limit
        deadline = time.perf_counter() + time_limit
        checker = Checker(self.robot, model, scene, request, seed, partial(is_over, deadline, cancel))
        if sampler is None or not sampler.fits(checker):
            self._do_without_sampler(checker)
            sampler = None
        if checker.reason:
            return _failure(checker, checker.reason, cancel, began, "us")
        solved = solver.solve(checker, seed, sampler, deadline, cancel)
        used = self._strategy if solver.guided else "us"
        if not solved:
            return _failure(checker, f"no path was found in {time_limit:g} s", cancel, began, used)

        first = solver.search.bridged_at * 1e-9 - began
        search, took = first - solver.sampler_time, time.perf_counter() - began
        history: tuple[tuple[float, float], ...] = ((took, solver.length),)
        if settings.refine:
            lengths = solver.refine(min(deadline, time.perf_counter() + settings.refine))
            history += tuple((time.perf_counter() - began, length) for length in lengths)
            took, used = time.perf_counter() - began, self._strategy if solver.guided else "us"
        path = solver.path + checker.turns if checker.chain.continuous else solver.path
        names, notes = checker.joint_names, checker.notes
        return Plan(True, "", names, path, solver.length, took, first, search, used, notes, history)

    def trees(self) -> tuple[Floats, Floats]:
        """Return the edges (n, 2, joints) of the last search's trees: the start's, then the goals'."""
        return self._solver.trees()

    def _do_without_sampler(self, checker: Checker) -> None:
        if (strategy := self._settings.sampler) not in ("us", "auto"):
            raise InputError(
                f"sampler {strategy!r} needs a model for the joints {', '.join(checker.joint_names)} of "
                f"robot {self.robot.name!r}; make one with `arm train`, or use 'auto' or 'us'"
            )


@cache
def _load_kernels() -> None:
    robot, scene, request = tiny_problem()
    checker = Checker(robot, Models(robot).get(scene, request), scene, request, 0)
    solver = Solver(True)
    solver.solve(checker, 0, None, math.inf, None)
    checker.proves(solver.path)
    proof.all_free(checker.world, checker.ends, checker.chain.preferred)


def _failure(checker: Checker, reason: str, cancel: Event | None, began: float, strategy: str) -> Plan:
    names, took = checker.joint_names, time.perf_counter() - began
    reason, path = "cancelled" if cancel and cancel.is_set() else reason, np.empty((0, len(names)))
    return Plan(False, reason, names, path, math.nan, took, math.nan, math.nan, strategy, checker.notes)
