"""The order of a plan's attempts: search loosely; try again more carefully; refine.

Each kernel call does a bounded amount of work, counted and not timed, so a seed gives the same first path on
any run. The clock and the cancel flag are read between calls.
"""

import math
import time
from collections.abc import Iterator
from threading import Event
from typing import NamedTuple

import numpy as np

from manipulator_sampler.checker import Checker
from manipulator_sampler.collision.loose import loose_reach
from manipulator_sampler.collision.proof import proved_reach
from manipulator_sampler.collision.upright import project
from manipulator_sampler.native.lanes import MAX_JOINTS, WIDTH, Config, Lanes
from manipulator_sampler.native.structs import Table
from manipulator_sampler.sampler import Sampler
from manipulator_sampler.search import state
from manipulator_sampler.search.stages import advance
from manipulator_sampler.search.state import (
    FAILED,
    GROWING,
    NEW_PROBLEM,
    NONE,
    PLANTING,
    PROVED,
    PROVING,
    SIMPLIFYING,
    WANTS_PROPOSALS,
    Attempt,
    Search,
    Tree,
)
from priorplan_core.arrays import Floats

# The first nearly always succeeds. The second looks more often, for when proofs fail; the third comes closer,
# for narrow ways. They repeat with more work each time.
ATTEMPTS = (
    Attempt(shrink=0.3, resolution=8.2, most_work=60_000),
    Attempt(shrink=0.3, resolution=22, most_work=60_000),
    Attempt(shrink=0.9, resolution=22, most_work=60_000),
    Attempt(shrink=0.0, resolution=0, most_work=200_000, exact=True),
)
REFINING = ATTEMPTS[0]._replace(least_gain=0.0004, passes=14)
FIRST_ROUND = 500  # work
ROUND_GROWTH = 1.05
MOST_SIMPLIFYING = 20  # slices
STRIDE = 0.97  # rad: one batch of loose checks
UPRIGHT_STRIDE = 0.36


class Guide(NamedTuple):
    """How proposed samples are used."""

    share: float
    noise: float
    swing: bool
    bounded: bool
    after_work: int  # of search without them, before the first batch is asked for


class Solver:
    """The search's working memory, used for one problem at a time."""

    def __init__(self, focused: bool) -> None:
        self.search = Search(
            focused=focused,
            loosely=loose_reach,
            prove=proved_reach,
            goals=Table(Config, state.MAX_GOALS),
            proposals=state.Proposals(points=Table(Config, 0)),
            start_tree=_new_tree(),
            goal_tree=_new_tree(),
            planes=Table(state.Plane, state.MAX_SLIDES),
            jacobian=Table(Config, 6),
            neighbours=Table(state.Neighbour, state.MAX_NEIGHBOURS),
            bridges=Table(state.Bridge, state.MAX_BRIDGES),
            path=state.Path(points=Table(Config, state.MAX_WAYPOINTS)),
            best=state.Path(points=Table(Config, state.MAX_WAYPOINTS)),
        )
        self.guide = Guide(0.0, 0.0, False, False, 0)
        self.guided = False  # whether a batch was asked for
        self.sampler_time = 0.0  # s spent waiting for batches
        self.path: Floats = np.empty((0, 0))  # the best so far, with its ends exactly as they were given
        self.length = math.inf
        self._set_up: object = None
        self._attempt: Attempt | None = None

    def solve(
        self, checker: Checker, seed: int, sampler: Sampler | None, deadline: float, cancel: Event | None
    ) -> bool:
        """Look for a first proved path between free ends, until `time.perf_counter` reaches the deadline."""
        patience = NONE if sampler is None else self.guide.after_work
        set_up = checker.world, checker.upright_room, checker.request.upright is None, patience
        if set_up != self._set_up:
            self._prepare(checker, patience)
            self._set_up = set_up
        self._checker, self._seed, self._sampler = checker, seed, sampler
        self._deadline, self._cancel, self.guided, self.sampler_time = deadline, cancel, False, 0.0
        number, stage, attempt = 0, NEW_PROBLEM, ATTEMPTS[0]
        while not self._run(attempt, stage):
            if self.stopped():
                return False
            self._add_goals()
            number, stage = number + 1, PLANTING
            cycle, index = divmod(number, len(ATTEMPTS))
            attempt = ATTEMPTS[index]._replace(most_work=ATTEMPTS[index].most_work << 2 * min(cycle, 8))
        return True

    def refine(self, deadline: float) -> Iterator[float]:
        """Improve the best path until the deadline, and yield each new length.

        Each round grows new trees within the ellipsoid of shorter paths, for longer than the round before.
        """
        self._deadline, work = deadline, float(FIRST_ROUND)
        shortest = 1.0001 * float(np.linalg.norm(self._checker.ends[1] - self._checker.ends[0]))
        stage = SIMPLIFYING  # the candidate is still the first path
        while not self.stopped() and (length := self.length) > shortest:
            attempt = REFINING._replace(least_work=int(work), most_work=int(9 * work))
            if self._run(attempt, stage) and self.length < length:
                yield self.length
            stage, work = PLANTING, min(work * ROUND_GROWTH, 1e9)

    def stopped(self) -> bool:
        """Tell whether time is up or the plan is cancelled."""
        return is_over(self._deadline, self._cancel)

    def trees(self) -> tuple[Floats, Floats]:
        """Return the edges (n, 2, joints) of the start's tree and of the goals'."""
        turns = self._checker.turns

        def edges(tree: Tree) -> Floats:
            points, parents = tree.points.array[: tree.count, : len(turns)], tree.parents.array[: tree.count]
            return np.asarray(np.stack([points[parents], points], axis=1)[parents != NONE] + turns)

        return edges(self.search.start_tree), edges(self.search.goal_tree)

    def _prepare(self, checker: Checker, patience: int) -> None:
        search = self.search
        search.world, search.room, search.proposals.patience = checker.world, checker.upright_room, patience
        search.continuous = sum(1 << joint for joint in checker.chain.continuous)
        search.stride = UPRIGHT_STRIDE if checker.upright_room else STRIDE
        if checker.request.upright is not None:
            search.project = project
        self._rows = np.empty((state.MAX_WAYPOINTS, len(checker.joint_names)))

    def _run(self, attempt: Attempt, stage: int) -> bool:
        """Carry out an attempt from a stage, and tell whether it gave a proved path."""
        if attempt is not self._attempt:
            self._attempt = self.search.attempt = attempt
        checker, slices, halfway = self._checker, 0, math.inf
        while True:
            stage, count, length = advance(
                self.search, stage, checker.ends, checker.chain.preferred, self._seed, self._rows
            )
            if stage == PROVED:
                self.path, self.length = self._rows[:count].copy(), length
                return True
            if stage == FAILED or self.stopped():
                return False
            if stage == WANTS_PROPOSALS:
                # Trees that were grown blindly would only mislead.
                stage = PLANTING if self.guide.after_work and not self.guided else GROWING
                self._propose()
            elif stage == SIMPLIFYING:  # leave time for the proof
                slices, halfway = slices + 1, min(halfway, (time.perf_counter() + self._deadline) / 2)
                if slices == MOST_SIMPLIFYING or time.perf_counter() > halfway:
                    stage = PROVING

    def _add_goals(self) -> None:
        self._checker.add_goals()
        goals = self._checker.ends[1:]
        self.search.goals.array[: len(goals)] = np.pad(goals, ((0, 0), (0, MAX_JOINTS - goals.shape[1])))
        self.search.goal_count = len(goals)

    def _propose(self) -> None:
        began, proposals = time.perf_counter(), self.search.proposals
        if not self.guided:
            assert self._sampler is not None
            self._batches, self.guided = self._sampler.batches(self._checker, self._seed), True
            proposals.share, proposals.noise, proposals.swing, proposals.bounded = self.guide[:4]
        batch = next(self._batches)
        self.sampler_time += time.perf_counter() - began
        if len(batch) > len(proposals.points.array):
            proposals.points = Table(Config, len(batch))
        points = proposals.points.array[: len(batch)]
        points[:, : batch.shape[1]], points[:, batch.shape[1] :] = batch - self._checker.turns, 0
        # Without noise, a sample drawn twice is wasted.
        proposals.count, proposals.draws_left = len(batch), len(batch) * (8 if self.guide.noise else 1)


def is_over(deadline: float, cancel: Event | None) -> bool:
    """Tell whether the clock `time.perf_counter` has passed the deadline, or the plan is cancelled."""
    return time.perf_counter() > deadline or (cancel is not None and cancel.is_set())


def _new_tree() -> Tree:
    size = state.MAX_NODES
    columns: Table[Lanes] = Table(Lanes, size // WIDTH * MAX_JOINTS)
    return Tree(
        points=Table(Config, size), parents=Table(int, size), steps=Table(float, size), columns=columns
    )
