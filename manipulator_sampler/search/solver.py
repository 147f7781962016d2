"""The order of a plan's work: search loosely, simplify, prove; try again more carefully; refine.

Each kernel call does a bounded amount of work, counted and not timed, so a seed gives the same first path on
any run. The clock and the cancel flag are read between calls.
"""

import itertools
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
from manipulator_sampler.search import birrt, repair, state
from manipulator_sampler.search.endpoints import read_best, set_endpoints
from manipulator_sampler.search.simplify import simplify
from manipulator_sampler.search.state import Bridge, Neighbour, Path, Proposals, Search, Tree
from priorplan_core.arrays import Floats


class Attempt(NamedTuple):
    """One search, from new trees."""

    shrink: float | None  # the share of each ball's overhang to drop; None proves every edge instead
    resolution: float  # loose checks a radian
    work: int


# The first nearly always succeeds. The second looks more often, for when proofs fail; the third comes closer,
# for narrow ways. They repeat with more work each time.
ATTEMPTS = (
    Attempt(0.3, 8.2, 60_000),
    Attempt(0.3, 22, 60_000),
    Attempt(0.9, 22, 60_000),
    Attempt(None, 0, 200_000),
)
SLICE = 10_000  # work between looks at the clock
STRIDE = 0.97  # rad: one batch of loose checks
UPRIGHT_STRIDE = 0.36
LEAST_GAIN = 0.01
PASSES = 4
REFINED_GAIN = 0.001
REFINED_PASSES = 6
FIRST_ROUND = 500
ROUND_GROWTH = 1.05


class Guide(NamedTuple):
    """How proposed samples are used."""

    share: float
    noise: float
    swing: bool
    bounded: bool
    after_work: int  # of uniform search, before the first batch is asked for


class Solver:
    """The search's working memory, used for one problem at a time."""

    def __init__(self, focused: bool) -> None:
        self.search = Search(
            focused=focused,
            prove=proved_reach,
            planes=Table(state.Plane, state.MAX_SLIDES),
            jacobian=Table(Config, 6),
            goals=Table(Config, state.MAX_GOALS),
            proposals=Proposals(points=Table(Config, 0)),
            start_tree=_new_tree(),
            goal_tree=_new_tree(),
            neighbours=Table(Neighbour, state.MAX_NEIGHBOURS),
            bridges=Table(Bridge, state.MAX_BRIDGES),
            path=Path(points=Table(Config, state.MAX_WAYPOINTS)),
            best=Path(points=Table(Config, state.MAX_WAYPOINTS)),
        )
        self._world: object = None
        self._reach: object = None
        self._sampler: Sampler | None = None
        self.guide = Guide(0.0, 0.0, False, False, 0)
        self._cancel: Event | None = None
        self._deadline = 0.0
        self.guided = False  # whether a batch was asked for
        self.sampler_time = 0.0  # s spent waiting for batches
        self.found_at = math.nan  # the clock when the trees first gave the path that was proved

    def begin(self, checker: Checker, seed: int, sampler: Sampler | None, cancel: Event | None) -> None:
        """Take on a problem whose start and goals are free."""
        search = self.search
        if self._world is not checker.world:
            self._world = search.world = checker.world
            search.continuous = sum(1 << joint for joint in checker.chain.continuous)
        if room := checker.upright_room:
            search.project, search.room = project, room
        search.stride = UPRIGHT_STRIDE if room else STRIDE
        set_endpoints(search, checker.ends, checker.chain.preferred, seed)
        self._checker, self._seed, self._sampler, self._cancel = checker, seed, sampler, cancel
        self.guided, self.sampler_time = False, 0.0

    def solve(self, deadline: float) -> bool:
        """Look for a first proved path until the clock `time.perf_counter` reaches the deadline."""
        self._deadline = deadline
        for scale in itertools.count():
            for attempt in ATTEMPTS:
                self._plant(attempt)
                if self._grow(attempt.work << 2 * min(scale, 8), True):
                    self.found_at = time.perf_counter()
                    if self._finish(LEAST_GAIN, PASSES, math.inf):
                        return True
                if self.stopped():
                    return False
                self._add_goals()
        raise AssertionError

    def refine(self, deadline: float) -> Iterator[float]:
        """Improve the best path until the deadline, and yield each new length.

        Each round grows new trees within the ellipsoid of shorter paths, for longer than the round before.
        """
        self._deadline, search, work = deadline, self.search, float(FIRST_ROUND)
        shortest = 1.0001 * float(np.linalg.norm(self._checker.ends[1] - self._checker.ends[0]))
        found = True  # the candidate is still the first path
        while not self.stopped() and (length := search.best.length) > shortest:
            if found and self._finish(REFINED_GAIN, REFINED_PASSES, length) and search.best.length < length:
                yield search.best.length
            self._plant(ATTEMPTS[0])
            found = self._grow(int(work), False) or self._grow(int(8 * work), True)
            work = min(work * ROUND_GROWTH, 1e9)

    def stopped(self) -> bool:
        """Tell whether time is up or the plan is cancelled."""
        return is_over(self._deadline, self._cancel)

    def best(self) -> tuple[Floats, float]:
        """Return the best path (n, joints), with its ends exactly as they were given, and its length."""
        return read_best(self.search, self._checker.ends, self._checker.chain.preferred)

    def trees(self) -> tuple[Floats, Floats]:
        """Return the edges (n, 2, joints) of the start's tree and of the goals'."""
        turns = self._checker.turns

        def edges(tree: Tree) -> Floats:
            points, parents = tree.points.array[: tree.count, : len(turns)], tree.parents.array[: tree.count]
            return np.asarray(np.stack([points[parents], points], axis=1)[parents != state.NONE] + turns)

        return edges(self.search.start_tree), edges(self.search.goal_tree)

    def _add_goals(self) -> None:
        self._checker.add_goals()
        goals = self._checker.ends[1:]
        self.search.goals.array[: len(goals)] = np.pad(goals, ((0, 0), (0, MAX_JOINTS - goals.shape[1])))
        self.search.goal_count = len(goals)

    def _plant(self, attempt: Attempt) -> None:
        reach = proved_reach if attempt.shrink is None else loose_reach
        if self._reach is not reach:
            self._reach = self.search.reach = reach
        birrt.plant(self.search, attempt.shrink or 0.0, float(attempt.resolution))

    def _grow(self, work: int, until_bridged: bool) -> bool:
        world, guide = self._checker.world, self.guide
        done = world.work
        stop = done + work
        while done < stop:
            allowed = min(stop - done, SLICE)
            if self._sampler is not None and not self.guided:
                # In a dense cloud, a look at the scene costs about this much more.
                patience = guide.after_work and guide.after_work + world.obstacle_count // 2
                if done >= patience:
                    self._propose()
                    if patience:  # the trees that were grown blindly would only mislead
                        birrt.plant(self.search, world.shrink, world.resolution)
                else:
                    allowed = min(allowed, patience - done)
            outcome = birrt.grow(self.search, allowed, until_bridged)
            if outcome == birrt.BRIDGED and until_bridged:
                return True
            if outcome == birrt.FULL or self.stopped():
                return False
            if outcome == birrt.WANTS_PROPOSALS:
                self._propose()
            done, before = world.work, done
            is_spent = done >= stop or done == before  # full trees do no more work
            if outcome == birrt.BRIDGED and is_spent:
                return True
        return False

    def _propose(self) -> None:
        began, guide = time.perf_counter(), self.guide
        if not self.guided:
            assert self._sampler is not None
            self._batches = self._sampler.batches(self._checker, self._seed)
        batch, proposals = next(self._batches), self.search.proposals
        self.sampler_time += time.perf_counter() - began
        if len(batch) > len(proposals.points.array):
            proposals.points = Table(Config, len(batch))
        points = proposals.points.array[: len(batch)]
        points[:, : batch.shape[1]], points[:, batch.shape[1] :] = batch - self._checker.turns, 0
        # Without noise, a sample drawn twice is wasted.
        proposals.count, proposals.draws_left = len(batch), len(batch) * (8 if guide.noise else 1)
        if not self.guided:
            proposals.share, proposals.noise, proposals.swing, proposals.bounded = guide[:4]
            self.guided = True

    def _finish(self, least_gain: float, passes: int, to_beat: float) -> bool:
        """Simplify the candidate and, if that makes it short enough, prove it."""
        search, halfway = self.search, (time.perf_counter() + self._deadline) / 2
        for _ in range(20):
            if (
                not simplify(search, least_gain, passes, 5 * SLICE)
                or self.stopped()
                or time.perf_counter() > halfway
            ):
                break
        if to_beat < math.inf and search.path.length > to_beat * (1 - least_gain):
            return False
        while (outcome := repair.prove(search, SLICE)) == repair.PROVING and not self.stopped():
            pass
        return outcome == repair.PROVED


def is_over(deadline: float, cancel: Event | None) -> bool:
    """Tell whether the clock `time.perf_counter` has passed the deadline, or the plan is cancelled."""
    return time.perf_counter() > deadline or (cancel is not None and cancel.is_set())


def _new_tree() -> Tree:
    size = state.MAX_NODES
    columns: Table[Lanes] = Table(Lanes, size // WIDTH * MAX_JOINTS)
    return Tree(
        points=Table(Config, size), parents=Table(int, size), steps=Table(float, size), columns=columns
    )
