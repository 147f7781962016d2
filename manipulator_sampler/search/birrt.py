"""BiRRT*: two trees that grow toward samples and toward each other.

Until there is a first path they connect greedily, as in RRT-Connect. After that, each new node also chooses
its best parent and rewires its neighbours, and the trees keep every bridge that shortens the way.
"""

import math

from manipulator_sampler.native.lanes import Config, clamp, distance
from manipulator_sampler.native.structs import call
from manipulator_sampler.search.sampling import draw, note_gap
from manipulator_sampler.search.state import (
    MAX_BRIDGES,
    MAX_NEIGHBOURS,
    MAX_NODES,
    MAX_UNREPAIRED,
    NONE,
    Bridge,
    Search,
    Tree,
    is_free,
    measure,
)
from manipulator_sampler.search.tree import add_node, cost, find_neighbours, set_parent
from priorplan_core.kernel import inline, kernel, subkernel

GROWING, BRIDGED, WANTS_PROPOSALS, FULL = range(4)

GOAL_DELAY = 40  # iterations before each further goal takes root, so that nearer ones are preferred
MAX_CONNECT_STEPS = 64
STUCK_AFTER = 15  # iterations a node
LOOSENING = 0.01  # of each overhang, in every iteration of a stuck tree
BACK_OFF = 0.7  # a blocked step is tried again, this far toward what blocked it


@kernel
def plant(search: Search, shrink: float, resolution: float) -> None:
    """Start new trees, on a loose model with this `World.shrink` and `World.resolution`."""
    world = search.world
    world.shrink, world.resolution = shrink, resolution
    for cell in range(world.arm.part_count * world.body_count):
        world.loose_padding[cell] = world.padding[cell]
    for pair in range(world.arm.pair_count):
        world.pair_padding[pair] = 0.0
    search.start_tree.count = search.goal_tree.count = 0
    search.rooted_goals = search.iterations = search.bridge_count = 0
    search.proposals.low, search.proposals.high, search.proposals.gap = 0.0, 1.0, math.inf


@subkernel
def _root(search: Search, tree: Tree, point: Config) -> int:
    search.world.relieving = True
    call(search.reach, (search.world, point, point))
    search.world.relieving = False
    return add_node(search, tree, point, NONE)


@inline
def _steer(search: Search, origin: Config, target: Config, longest: float) -> Config:
    length = distance(origin, target)
    if length <= longest:
        return target
    return _constrained(search, origin + (target - origin) * (longest / length))


@inline
def _constrained(search: Search, point: Config) -> Config:
    if search.world.tilt_count == 0:
        return point
    return clamp(call(search.project, (search.world, point, search.room)), search.lower, search.upper)


@inline
def _is_stuck(search: Search, tree: Tree) -> bool:
    return search.iterations > STUCK_AFTER * (tree.count + 2)


@subkernel
def _extend(search: Search, tree: Tree, node: int, target: Config) -> tuple[int, bool]:
    """Step from a node toward a target. Return the new node, if any, and whether the step was a whole one."""
    origin = tree.points[node]
    point = _steer(search, origin, target, search.stride)
    fraction = call(search.reach, (search.world, origin, point))
    if fraction < 1:
        # A shorter step is seldom worth its check, except for a tree that can take no other.
        if not _is_stuck(search, tree):
            return NONE, False
        point = _steer(search, origin, point, BACK_OFF * fraction * distance(origin, point))
        if not is_free(search, origin, point):
            return NONE, False
    new = add_node(search, tree, point, node)
    if search.best.length < math.inf:
        _rewire(search, tree, new)
    return new, fraction == 1


@inline
def _rewire(search: Search, tree: Tree, node: int) -> None:
    """Give a new node the cheapest parent among its neighbours, then adopt those that it brings nearer."""
    point, joints = tree.points[node], search.world.arm.joint_count
    # Karaman and Frazzoli's k-nearest rule, which keeps the planner asymptotically optimal.
    wanted = min(math.ceil(math.e * (1 + 1 / joints) * math.log(tree.count)) + 1, MAX_NEIGHBOURS)
    count, own = find_neighbours(search, tree, point, wanted), cost(tree, node)
    for index in range(count - 1, -1, -1):  # far ones first: they tend to save the most
        other, squared_distance = search.neighbours[index]
        through = cost(tree, other) + math.sqrt(squared_distance)
        if through < own - 1e-4 and is_free(search, tree.points[other], point):
            set_parent(tree, node, other)
            own = through
    for index in range(count):
        other, squared_distance = search.neighbours[index]
        if own + math.sqrt(squared_distance) < cost(tree, other) - 1e-4 and is_free(
            search, point, tree.points[other]
        ):
            set_parent(tree, other, node)


@inline
def _connect(search: Search, tree: Tree, target: Config) -> tuple[int, float]:
    """Grow a tree greedily toward a target. Return the node that came nearest, and the gap left."""
    find_neighbours(search, tree, target, 1)
    node = search.neighbours[0].node
    gap = distance(tree.points[node], target)
    for _ in range(MAX_CONNECT_STEPS):
        new, whole = _extend(search, tree, node, target)
        if new == NONE:
            break
        node, before, gap = new, gap, distance(tree.points[new], target)
        if gap == 0 or not whole or gap > before - 0.1 * search.stride:
            break
    return node, gap


@inline
def _bridge_length(search: Search, index: int) -> float:
    start_node, goal_node = search.bridges[index]
    span = distance(search.start_tree.points[start_node], search.goal_tree.points[goal_node])
    return cost(search.start_tree, start_node) + span + cost(search.goal_tree, goal_node)


@subkernel
def _add_bridge(search: Search, start_node: int, goal_node: int) -> None:
    """Keep a bridge, in place of the longest if there is no room."""
    slot = search.bridge_count
    if slot < MAX_BRIDGES:
        search.bridge_count += 1
    else:
        slot = _extreme_bridge(search, -1.0)
    search.bridges[slot] = Bridge(start_node, goal_node)


@subkernel
def _extreme_bridge(search: Search, sign: float) -> int:
    """Return the shortest bridge for a sign of 1, the longest for -1."""
    chosen, extreme = 0, math.inf
    for index in range(search.bridge_count):
        length = sign * _bridge_length(search, index)
        if length < extreme:
            chosen, extreme = index, length
    return chosen


@inline
def _iterate(search: Search) -> None:
    # The smaller tree grows: it is the one that is hemmed in.
    from_start = search.start_tree.count < search.goal_tree.count
    tree, other = (
        (search.start_tree, search.goal_tree) if from_start else (search.goal_tree, search.start_tree)
    )
    if _is_stuck(search, tree):  # perhaps only by the balls' overhang
        search.world.shrink = min(search.world.shrink + LOOSENING, 1.0)
    target = _constrained(search, draw(search, from_start))
    find_neighbours(search, tree, target, 1)
    node, _ = _extend(search, tree, search.neighbours[0].node, target)
    if node == NONE:
        return
    met, gap = _connect(search, other, tree.points[node])
    start_node, goal_node = (node, met) if from_start else (met, node)
    if search.proposals.bounded:
        note_gap(
            search.proposals, cost(search.start_tree, start_node), gap, cost(search.goal_tree, goal_node)
        )
    if gap == 0:
        _add_bridge(search, start_node, goal_node)


@inline
def _trace(search: Search) -> bool:
    """Make the shortest way through a bridge the candidate, if it fits."""
    path, bridge = search.path, search.bridges[_extreme_bridge(search, 1.0)]
    path.count = 0
    for tree, node in ((search.start_tree, bridge.start_node), (search.goal_tree, bridge.goal_node)):
        first = path.count
        while node != NONE:
            if path.count == MAX_UNREPAIRED:
                return False
            path.points[path.count] = tree.points[node]
            path.count += 1
            node = tree.parents[node]
        if first == 0:
            for index in range(path.count // 2):
                mirror = path.count - 1 - index
                path.points[index], path.points[mirror] = path.points[mirror], path.points[index]
    measure(path)
    return True


@kernel
def grow(search: Search, work: int, until_bridged: bool) -> int:
    """Grow the trees for about this much work. If they are bridged, `search.path` is the best way."""
    world, stop = search.world, search.world.work + work
    if search.start_tree.count == 0:
        _root(search, search.start_tree, search.start)
    while world.work < stop and not (until_bridged and search.bridge_count):
        if max(search.start_tree.count, search.goal_tree.count) + MAX_CONNECT_STEPS >= MAX_NODES:
            if search.bridge_count:
                break
            return FULL
        if search.rooted_goals < search.goal_count and search.iterations >= search.rooted_goals * GOAL_DELAY:
            goal = search.goals[search.rooted_goals]
            search.rooted_goals += 1
            root = _root(search, search.goal_tree, goal)
            if search.best.length == math.inf and is_free(search, search.start, goal):
                _add_bridge(search, 0, root)
        elif search.proposals.count and search.proposals.draws_left <= 0:
            return WANTS_PROPOSALS
        else:
            search.iterations += 1
            world.work += 1
            _iterate(search)
    if search.bridge_count == 0:
        return GROWING
    return BRIDGED if _trace(search) else FULL
