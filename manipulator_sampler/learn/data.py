"""Training examples: planned paths with the network's views of them, made in shards that survive a kill."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from manipulator_sampler.collision.tables import World
from manipulator_sampler.collision.world import enter_scene
from manipulator_sampler.formats.problem import load_problem
from manipulator_sampler.learn.band import along, settled
from manipulator_sampler.learn.mirror import REFLECTION, find_mirror
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.settings import PlannerSettings
from manipulator_sampler.sim.worlds import Key, Stream, WorkLimit, Worlds, training_kind
from manipulator_sampler.views import Layout, Viewer
from priorplan_core.arrays import Floats, Floats32
from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.command import tracked
from priorplan_core.errors import InputError, located
from priorplan_core.workers import reader, run_jobs

SHARD = 400  # scenes in a file
JOB = 20  # scenes that a worker takes at once
SEARCH_WORK = 400_000  # after which a problem is dropped
REFINE_WORK = 8000  # beyond as much again as the first path took
LEAST_FREE = 0.85  # of a settled path's steps; below that the planned path is kept
VARIATIONS = 4  # of a user's problem, each time that it is read
VARIATION = 0.2  # rad: the greatest deviation of their ends

_SEARCH = PlannerSettings(sampler="us", focus=True, time_limit=3600)
_REFINE = _SEARCH.replace(refine=3600)


class Source(NamedTuple):
    """Where examples come from. All of it must survive pickling."""

    robot: Robot
    group: str
    layout: Layout
    seed: int
    files: tuple[tuple[Path, Path], ...] = ()  # scenes and requests; without any, scenes are random


class _Job(NamedTuple):
    scenes: range
    readers: list[Callable[[], tuple[Scene, Request]]]  # of the user's problem for each; else empty


class Examples(NamedTuple):
    """Paths, each with the views of its problem."""

    scene: np.ndarray  # (n,) its index
    work: np.ndarray  # (n,) of the search for a first path
    grids: np.ndarray  # (n, views, cells) uint8: 255 is occupied
    postures: np.ndarray  # (n, 2, views, m) float32: from the start to the goal, then the other way
    points: np.ndarray  # (n, steps, joints) float32, rad or m


def gather(
    source: Source, scenes: int, folder: Path, recipe: Mapping[str, Any], workers: int | None
) -> Examples:
    """Return the examples from so many scenes. Shards that `folder` already holds are not made again."""
    shards = [range(first, min(first + SHARD, scenes)) for first in range(0, scenes, SHARD)]
    files = {shard: folder / f"scenes-{shard.start}-{shard.stop}.npz" for shard in shards}
    states = {shard: load_checkpoint(file, recipe) for shard, file in files.items()}
    missing = [shard for shard, state in states.items() if state is None]
    readers = [reader(load_problem, *pair, source.robot) for pair in source.files if missing]
    parts = [shard[first : first + JOB] for shard in missing for first in range(0, len(shard), JOB)]
    jobs = (_Job(part, [readers[index % len(readers)] for index in part if readers]) for part in parts)
    made = run_jobs(partial(_make_rows, source), jobs, workers)
    for shard in tracked(missing, "Planning paths", len(missing)):
        rows = [row for some in islice(made, math.ceil(len(shard) / JOB)) for row in some]
        states[shard] = state = dict(
            zip(Examples._fields, map(np.array, zip(*rows, strict=True)), strict=False)
        )
        save_checkpoint(files[shard], recipe, state)
    filled = [state for state in states.values() if state]
    if not filled:
        raise InputError(
            f"none of {scenes} scenes gave a path that has to go round anything; nothing to learn"
        )
    return Examples(*(np.concatenate([state[name] for state in filled]) for name in Examples._fields))


def _make_rows(source: Source, job: _Job) -> list[tuple[Any, ...]]:
    teacher, rows = _Teacher(source), []
    for number, index in enumerate(job.scenes):
        if job.readers:
            problems = _variations(teacher.planner, source, index, *job.readers[number]())
        else:
            key = Key(source.seed, index, Stream.TRAINING)
            problems = teacher.worlds.problems(training_kind(index), key, key)
        rows += [(index, *example) for problem in problems for example in teacher.examples(*problem)]
    return rows


class _Teacher:
    """Turns problems into rows of `Examples`, but for the scene's index."""

    def __init__(self, source: Source) -> None:
        self.planner = ArmPlanner(source.robot, _SEARCH)
        self.worlds = Worlds(self.planner, source.group)
        self._hand = hand = self.worlds.hand
        self._viewer = Viewer(source.layout, len(hand.chain.joint_names), len(hand.chain.frames) - 1)
        self._steps = (np.arange(source.layout.steps) + 0.5) / source.layout.steps
        self._mirror = find_mirror(hand)

    def examples(self, scene: Scene, request: Request) -> Iterator[tuple[Any, ...]]:
        """Yield a problem's example and its mirror image; nothing if there is no path, or a straight one."""
        planner = self.planner
        checker = planner.checker(scene, request)
        world, planner.settings = checker.world, _SEARCH
        if len(planner.plan(scene, request, cancel=WorkLimit(world, SEARCH_WORK)).path) <= 2:
            return
        work, planner.settings = world.work, _REFINE
        path = planner.plan(scene, request, cancel=WorkLimit(world, 2 * work + REFINE_WORK)).path
        points = along(settled(checker, path, self._hand.scale), self._steps)
        if checker.free(points).mean() < LEAST_FREE:
            points = along(path, self._steps)
        ends, points = path[[0, -1]] - checker.turns, points - checker.turns
        yield work, *self._views(world, *ends), points.astype(np.float32)
        if self._mirror is not None:
            enter_scene(world, scene, checker.root_pose @ REFLECTION)
            yield work, *self._views(world, *self._mirror(ends)), self._mirror(points).astype(np.float32)

    def _views(self, world: World, start: Floats, goal: Floats) -> tuple[np.ndarray, Floats32]:
        grids, forward = self._viewer.look(world, start, goal)
        backward = self._viewer.look(world, goal, start)[1]
        return np.rint(255 * grids).astype(np.uint8), np.stack([forward, backward])


def _variations(
    planner: ArmPlanner, source: Source, index: int, scene: Scene, request: Request
) -> Iterator[tuple[Scene, Request]]:
    """Yield one of the user's problems the first time that it is read, and others with their ends nearby."""
    files = source.files[index % len(source.files)]
    if (group := request.group or next(iter(source.robot.groups))) != source.group:
        raise InputError(f"is for group {group!r}, but a model is for one group: {source.group!r}", files[1])
    with located(files[1]):
        checker = planner.checker(scene, request := replace(request, time_limit=None), index)
    if checker.reason:
        return
    random = np.random.default_rng([source.seed, index])
    ends = np.array([checker.start, random.choice(checker.goals)])
    deviations = (
        VARIATION * np.geomspace(1, 0.02, 32)[:, None] * np.ptp(checker.chain.limits, axis=1).clip(0, 1)
    )
    for variation in range(VARIATIONS):
        chosen = []
        for end in ends:
            nearby = np.vstack([random.normal(end, deviations), end])
            is_own = variation == 0 and index < len(source.files)
            position = end if is_own else nearby[checker.free(nearby).argmax()]
            chosen.append(dict(zip(checker.joint_names, position.tolist(), strict=True)))
        yield scene, replace(request, start={**request.start, **chosen[0]}, goals=(JointGoal(chosen[1]),))
