"""One problem, entered into a collision model: its start and goals, and the checks on the real shapes."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from manipulator_sampler import goals
from manipulator_sampler.collision import proof
from manipulator_sampler.collision.contacts import describe_contact
from manipulator_sampler.collision.model import Model
from manipulator_sampler.collision.tilts import set_upright
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.search.state import MAX_GOALS
from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError

CHUNK = 4096  # configurations in one kernel call
TURNED_GOALS = 4  # the nearest goals, which continuous joints may also reach the long way round
SAME_GOAL = 0.01  # rad

_NO_POSE = np.eye(4)


class Checker:
    """A problem, ready to be searched. It is valid until its planner takes on another.

    `reason` is empty if the start and at least one goal are free. `ends` (1 + goals, joints) holds them,
    nearest goal first, with `turns` taken off so that continuous joints stay small enough for float32.
    """

    reason = ""
    notes: tuple[str, ...] = ()
    upright_room = 0.0  # rad that the search keeps inside the upright constraint; 0 if there is none
    _candidates: Iterator[list[list[float]]] = iter(())

    def __init__(
        self,
        robot: Robot,
        model: Model,
        scene: Scene,
        request: Request,
        seed: int,
        stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        chain = model.chain
        self.scene, self.request, self.chain, self.world = scene, request, chain, model.world
        self.joint_names, self.turns, self._model = chain.joint_names, model.no_turns, model
        self.root_pose = _NO_POSE if request.root_pose is None else np.array(request.root_pose, np.float64)
        model.enter(scene, self.root_pose)
        if request.upright is not None:
            self.upright_room = set_upright(model, request.upright, self.root_pose)
        ends = goals.plain_ends(chain, request)
        if ends is None or not proof.all_free(model.world, ends, chain.preferred):
            notes: list[str] = []
            self.turns, start = goals.start_of(chain, request, notes)
            self._candidates = goals.candidates(robot, chain, request, self.root_pose, start, seed, stopped)
            self.notes, ends = tuple(notes), self._free_ends(start, stopped)
        self.ends: Floats = ends

    @property
    def start(self) -> Floats:
        """The start (joints,)."""
        return np.asarray(self.ends[0] + self.turns)

    @property
    def goals(self) -> Floats:
        """The free goals (k, joints), nearest first."""
        return np.asarray(self.ends[1:] + self.turns)

    @property
    def lower(self) -> Floats:
        """The lower joint limits (joints,). A continuous joint's is a turn or more below the start."""
        return self.chain.lower + self.turns

    @property
    def upper(self) -> Floats:
        """The upper joint limits (joints,)."""
        return self.chain.upper + self.turns

    def free(self, configurations: ArrayLike) -> Bools:
        """Return which configurations (n, joints) are within limits, collision-free and upright."""
        rows = self._rows(configurations)
        free = self._within_limits(rows)
        rows = np.where(free[:, None], rows, self.ends[0])
        clear = np.empty(len(rows), dtype=bool)
        for first in range(0, len(rows), CHUNK):
            proof.mark_free(self.world, rows[first : first + CHUNK], clear[first : first + CHUNK])
        return free & clear

    def proves(self, path: ArrayLike, tube: float = 0.0) -> bool:
        """Tell whether a polyline (n, joints) is free, with all that lies within `tube` in each joint."""
        rows = self._rows(path)
        if not (len(rows) and tube >= 0 and self._within_limits(rows).all()):
            return False
        self.world.tube = tube
        try:
            if proof.mark_free(self.world, rows[:1], np.empty(1, dtype=bool)):
                return False
            return all(proof.proves_edge(self.world, rows, edge) for edge in range(len(rows) - 1))
        finally:
            self.world.tube = 0.0

    def add_goals(self) -> None:
        """Append more ways to a pose, and the long way round, for a search that has not reached a goal."""
        turned = goals.other_ways(self.chain, self.ends[0], self.ends[1 : TURNED_GOALS + 1])
        for goal in (*next(self._candidates, ()), *turned):
            is_new = np.linalg.norm(self.ends[1:] - goal, axis=1).min() > SAME_GOAL
            if is_new and len(self.ends) <= MAX_GOALS and self.free([goal + self.turns])[0]:
                self.ends = np.vstack([self.ends, goal])

    def _rows(self, configurations: ArrayLike) -> Floats:
        rows = np.asarray(configurations, dtype=np.float64)
        if rows.ndim != 2 or rows.shape[1] != len(self.joint_names):
            raise InputError(f"expected an array of shape (n, {len(self.joint_names)}), got {rows.shape}")
        return np.ascontiguousarray(rows - self.turns)

    def _within_limits(self, rows: Floats) -> Bools:
        return np.asarray(((rows >= self.chain.lower - 1e-9) & (rows <= self.chain.upper + 1e-9)).all(axis=1))

    def _free_ends(self, start: list[float], stopped: Callable[[], bool]) -> Floats:
        """Return the start and the free goals among the first candidates that have any, or set `reason`."""
        first_blocked = None
        for candidates in self._candidates:
            ends = np.array([start, *candidates], np.float64)
            free = np.empty(len(ends), bool)
            if proof.mark_free(self.world, ends, free):
                if not free[0]:
                    break
                if first_blocked is None and candidates:
                    first_blocked = ends[1]
                ends = ends[free]
            if len(ends) > 1:
                return ends if len(ends) <= MAX_GOALS else ends[: MAX_GOALS + 1]
        ends = np.array([start], np.float64)
        if trouble := self._trouble(ends[0]):
            self.reason = f"the start {trouble}"
        elif first_blocked is not None:
            self.reason = f"the goal {self._trouble(first_blocked)}"
        elif stopped():
            self.reason = "time ran out before joint positions were found that reach the goal pose"
        else:
            self.reason = "no joint positions within the limits were found that reach the goal pose"
        return ends

    def _trouble(self, configuration: Floats) -> str:
        blocked = proof.mark_free(self.world, configuration[None].copy(), np.empty(1, dtype=bool))
        return describe_contact(self._model, self.scene, self.request) if blocked else ""
