"""Everything that a search keeps between kernel calls. Lengths are Euclidean, in joint space."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from manipulator_sampler.collision.tables import World
from manipulator_sampler.native.lanes import Config, Lanes, distance
from manipulator_sampler.native.structs import Struct, Table, call
from priorplan_core.kernel import inline, subkernel

MAX_NODES = 2**16  # in each tree
MAX_WAYPOINTS = 2**12
MAX_UNREPAIRED = MAX_WAYPOINTS // 4  # repairs add waypoints
MAX_GOALS = 32
MAX_NEIGHBOURS = 32
MAX_BRIDGES = 64
MAX_SLIDES = 10
NONE = -1

# The stages of an attempt, and then the ways in which it ends or pauses.
NEW_PROBLEM, PLANTING, GROWING, SIMPLIFYING, PROVING, PROVED, FAILED, WANTS_PROPOSALS = range(8)


class Attempt(NamedTuple):
    """One search, from new trees."""

    shrink: float  # the share of each ball's overhang to drop
    resolution: float  # loose checks a radian
    most_work: int
    least_work: int = 0  # the trees grow this long, though they have met
    exact: bool = False  # prove every edge, in place of the loose model
    least_gain: float = 0.01  # the share of the path's length that a simplifying move must gain
    passes: int = 4


class Tree(Struct):
    """A tree of configurations. A root has no parent."""

    points: Table[Config]
    parents: Table[int]
    steps: Table[float]  # the length of the edge to the parent
    columns: Table[Lanes]  # the points again, by block of eight and then joint, for the neighbour search
    count: int
    frontier: int  # the node that the latest root has retreated to
    retreats: int  # tries left
    setbacks: int  # failed tries since the last that succeeded


class Plane(NamedTuple):
    """What a contact asks of a step: its product with `normal` is at least `least`."""

    normal: Config
    least: float


class Path(Struct):
    """Waypoints, from the start to a goal."""

    points: Table[Config]
    count: int
    length: float


class Neighbour(NamedTuple):
    """A node near some configuration."""

    node: int
    squared_distance: float


class Bridge(NamedTuple):
    """A free edge between the trees."""

    start_node: int
    goal_node: int


class Proposals(Struct):
    """Configurations from a sampler, at evenly spaced steps from the start (0) to the goal (1)."""

    points: Table[Config]
    count: int
    patience: int  # work before the first batch is wanted; NONE if there is no sampler
    draws_left: int  # before the sampler is asked again
    share: float  # of all samples
    noise: float  # rad, the standard deviation
    swing: bool
    bounded: bool
    low: float  # the steps that the trees have not yet covered
    high: float
    gap: float  # between the trees, at its narrowest


class Search(Struct):
    """One problem's trees and paths."""

    world: World
    loosely: Callable[[World, Config, Config], float]
    prove: Callable[[World, Config, Config], float]
    project: Callable[[World, Config, float], Config]  # set if there is an upright constraint
    lower: Config  # the joint limits
    upper: Config
    sample_lower: Config
    sample_upper: Config
    continuous: int  # one bit a joint
    start: Config
    goals: Table[Config]  # the nearest first
    goal_count: int
    stride: float  # the longest edge that one extension adds
    room: float  # rad that projected configurations leave inside the upright constraint

    focused: bool  # the trees retreat, slide, and draw most samples from near the straight line
    attempt: Attempt
    planted_at: int  # `World.work`
    bridged_at: int  # ns
    random: int
    proposals: Proposals
    start_tree: Tree
    goal_tree: Tree
    rooted_goals: int
    iterations: int
    planes: Table[Plane]
    jacobian: Table[Config]  # of the hand, then of the wrist
    neighbours: Table[Neighbour]
    bridges: Table[Bridge]
    bridge_count: int

    path: Path  # the candidate
    proved_edges: int  # its first so many
    repairs: int
    best: Path  # the shortest proved path; its length is infinite while there is none


@inline
def reach(search: Search, a: Config, b: Config) -> float:
    """Return 1 if the attempt's check accepts an edge; else the fraction at which it is blocked."""
    return float(call(search.prove if search.attempt.exact else search.loosely, (search.world, a, b)))


@inline
def is_free(search: Search, a: Config, b: Config) -> bool:
    """Tell whether the check in use accepts an edge, whose first end it has already accepted."""
    return reach(search, a, b) == 1.0


@inline
def reach_with_contact(search: Search, a: Config, b: Config) -> float:
    """Return the same as `reach`, and describe in `world.contact` what blocks the edge."""
    search.world.wants_contact = True
    fraction = reach(search, a, b)
    search.world.wants_contact = False
    return fraction


@inline
def random(search: Search) -> float:
    """Return a number in [0, 1): the top bits of Knuth's 64-bit linear congruential generator."""
    search.random = np.uint64(search.random) * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # type: ignore[assignment]
    return (search.random >> 40 & 0xFFFFFF) * 2.0**-24


@subkernel
def measure(path: Path) -> None:
    """Set a path's length."""
    length = 0.0
    for index in range(1, path.count):
        length += distance(path.points[index - 1], path.points[index])
    path.length = length


@subkernel
def splice(path: Path, first: int, stop: int, count: int) -> None:
    """Replace the waypoints from `first` to before `stop` by room for `count` others."""
    shift = count - (stop - first)
    for moved in range(path.count - stop):
        index = path.count - 1 - moved if shift > 0 else stop + moved
        path.points[index + shift] = path.points[index]
    path.count += shift


@subkernel
def copy_path(source: Path, target: Path) -> None:
    for index in range(source.count):
        target.points[index] = source.points[index]
    target.count, target.length = source.count, source.length
