"""BiRRT*: two trees that grow toward samples and toward each other.

Until there is a first path they connect greedily, as in RRT-Connect; a focused search also retreats from
tight ends and slides along what it meets. After that, each new node also chooses its best parent and
rewires its neighbours, and the trees keep every bridge that shortens the way.
"""

import math

from manipulator_sampler.native.lanes import Config, distance
from manipulator_sampler.search.bridges import add_bridge, trace
from manipulator_sampler.search.retreat import retreat
from manipulator_sampler.search.sampling import draw, note_gap
from manipulator_sampler.search.state import (
    FAILED,
    GROWING,
    MAX_NEIGHBOURS,
    MAX_NODES,
    MAX_SLIDES,
    NONE,
    SIMPLIFYING,
    WANTS_PROPOSALS,
    Search,
    Tree,
    is_free,
    random,
    reach,
)
from manipulator_sampler.search.steps import constrained, slide, steer
from manipulator_sampler.search.tree import add_node, cost, find_neighbours, set_parent
from priorplan_core.kernel import inline, subkernel

GOAL_DELAY = 40  # iterations before each further goal takes root, so that nearer ones are preferred
MAX_CONNECT_STEPS = 64
STUCK_AFTER = 15  # iterations a node
LOOSENING = 0.01  # of each overhang, in every iteration of a stuck tree
RETREATS = 13  # tries from each root
SETBACK = 0.7  # each that fails shortens the next by this factor
RETREAT_SHARE = 0.25  # of the iterations after those
SLIDES = 4
LEAST_PROGRESS = 0.05  # of a stride
BACK_OFF = 0.7  # a blocked step is tried again, this far toward what blocked it


@inline
def plant(search: Search) -> None:
    """Start new trees for `search.attempt`."""
    world = search.world
    world.shrink, world.resolution = search.attempt.shrink, search.attempt.resolution
    search.planted_at = world.work
    for cell in range(world.arm.part_count * world.body_count):
        world.loose_padding[cell] = world.padding[cell]
    for pair in range(world.arm.pair_count):
        world.pair_padding[pair] = 0.0
    search.start_tree.count = search.goal_tree.count = 0
    search.rooted_goals = search.iterations = search.bridge_count = 0
    search.proposals.low, search.proposals.high, search.proposals.gap = 0.0, 1.0, math.inf
    _root(search, search.start_tree, search.start)


@inline
def _is_exploring(search: Search) -> bool:
    """Tell whether the trees may retreat and slide. Neither helps once there is a path to improve."""
    return search.focused and search.best.length == math.inf and search.world.arm.moving_clusters > 0


@subkernel
def _root(search: Search, tree: Tree, point: Config) -> int:
    search.world.relieving = True
    reach(search, point, point)
    search.world.relieving = False
    tree.frontier, tree.setbacks = add_node(search, tree, point, NONE), 0
    tree.retreats = RETREATS * _is_exploring(search)
    search.world.last_hit = point
    return tree.frontier


@inline
def _is_stuck(search: Search, tree: Tree) -> bool:
    return search.iterations > STUCK_AFTER * (tree.count + 2)


@subkernel
def _extend(search: Search, tree: Tree, node: int, target: Config, slides: int) -> tuple[int, int]:
    """Step from a node toward a target. Return the new node and the slides left; NONE if it fell short."""
    origin = tree.points[node]
    point, fraction, turns = slide(search, origin, steer(search, origin, target, search.stride), slides)
    if fraction < 1:
        # A shorter step is seldom worth its check, except for a tree that can take no other.
        if not _is_stuck(search, tree):
            return NONE, NONE
        point = steer(
            search, origin, point, BACK_OFF * max(fraction - 1 / 16, fraction / 2) * distance(origin, point)
        )
        if not is_free(search, origin, point):
            return NONE, NONE
    new = add_node(search, tree, point, node)
    if search.best.length < math.inf:
        _rewire(search, tree, new)
    return new, slides - turns if fraction == 1 else NONE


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


@subkernel
def _connect(search: Search, tree: Tree, node: int, target: Config, slides: int) -> tuple[int, float]:
    """Grow a branch toward a target, with so many turns. Return the node that came nearest, and the gap."""
    gap = distance(tree.points[node], target)
    for _ in range(MAX_CONNECT_STEPS):
        new, slides = _extend(search, tree, node, target, slides)
        if new == NONE:
            break
        node, before, gap = new, gap, distance(tree.points[new], target)
        if gap == 0 or slides == NONE or gap > before - LEAST_PROGRESS * search.stride:
            break
    return node, gap


@subkernel
def _nearest(search: Search, tree: Tree, point: Config) -> int:
    find_neighbours(search, tree, point, 1)
    return search.neighbours[0].node


@inline
def _grows_from_start(search: Search) -> bool:
    """Choose the tree that is hemmed in: the one nearer the last hit while it may retreat, or the smaller."""
    start, goal, hit = search.start_tree, search.goal_tree, search.world.last_hit
    at_start = distance(hit, start.points[start.frontier]) < distance(hit, goal.points[goal.frontier])
    return at_start if (start if at_start else goal).retreats > 0 else start.count < goal.count


@inline
def _retreat(search: Search, tree: Tree, other: Tree) -> int:
    """Step back from the frontier or, once those tries are spent, from any node. Return the new node."""
    planned = tree.retreats > 0
    node = tree.frontier if planned else int(random(search) * tree.count)
    origin, noise = tree.points[node], min(tree.setbacks, 1) if planned else 1.5
    target = constrained(search, retreat(search, origin, other.points[0], noise))
    if planned and tree.setbacks:
        longest = min(distance(origin, target), search.stride) * SETBACK**tree.setbacks
        target = steer(search, origin, target, longest)
    node, _ = _extend(search, tree, node, target, MAX_SLIDES)
    if planned:
        tree.retreats -= 1
        tree.frontier, tree.setbacks = (tree.frontier, tree.setbacks + 1) if node == NONE else (node, 0)
    return node


@inline
def _iterate(search: Search) -> None:
    from_start, exploring = _grows_from_start(search), _is_exploring(search)
    tree, other = (
        (search.start_tree, search.goal_tree) if from_start else (search.goal_tree, search.start_tree)
    )
    if _is_stuck(search, tree):  # perhaps only by the balls' overhang
        search.world.shrink = min(search.world.shrink + LOOSENING, 1.0)
    if exploring and (tree.retreats > 0 or random(search) < RETREAT_SHARE):
        node, slides = _retreat(search, tree, other), SLIDES
    else:
        target = constrained(search, draw(search, from_start))
        node, _ = _extend(search, tree, _nearest(search, tree, target), target, SLIDES * exploring)
        slides = 0
    if node == NONE:
        return
    met = _nearest(search, other, tree.points[node])
    if exploring:  # from the hemmed-in side, a blocked way is known sooner
        node, gap = _connect(search, tree, node, other.points[met], slides)
    else:
        met, gap = _connect(search, other, met, tree.points[node], slides)
    start_node, goal_node = (node, met) if from_start else (met, node)
    if search.proposals.bounded:
        note_gap(
            search.proposals, cost(search.start_tree, start_node), gap, cost(search.goal_tree, goal_node)
        )
    if gap == 0:
        add_bridge(search, start_node, goal_node)


@inline
def _try_directly(search: Search, root: int) -> None:
    """Try the straight way from a goal to the start; when exploring, slide along what is in it."""
    if _is_exploring(search):
        node, gap = _connect(search, search.goal_tree, root, search.start, MAX_SLIDES)
        if gap == 0:
            add_bridge(search, 0, node)
    elif is_free(search, search.start, search.goal_tree.points[root]):
        add_bridge(search, 0, root)


@inline
def _wants_proposals(search: Search) -> bool:
    proposals, world = search.proposals, search.world
    if proposals.count:
        return proposals.draws_left <= 0
    # In a dense cloud, a look at the scene costs about this much more.
    patience = proposals.patience + (world.obstacle_count // 2 if proposals.patience else 0)
    return proposals.patience != NONE and world.work >= patience


@inline
def grow(search: Search, work: int) -> int:
    """Grow the trees for about this much work, and return the stage. A best way becomes `search.path`."""
    world, stop = search.world, search.world.work + work
    while world.work < stop:
        spent = world.work - search.planted_at
        is_full = max(search.start_tree.count, search.goal_tree.count) + MAX_CONNECT_STEPS >= MAX_NODES
        if search.bridge_count and (is_full or spent >= search.attempt.least_work):
            return SIMPLIFYING if trace(search) else FAILED
        if is_full or spent >= search.attempt.most_work:
            return FAILED
        if _wants_proposals(search):
            return WANTS_PROPOSALS
        if search.rooted_goals < search.goal_count and search.iterations >= search.rooted_goals * GOAL_DELAY:
            root = _root(search, search.goal_tree, search.goals[search.rooted_goals])
            search.rooted_goals += 1
            if search.best.length == math.inf:
                _try_directly(search, root)
        else:
            search.iterations += 1
            world.work += 1
            _iterate(search)
    return GROWING
