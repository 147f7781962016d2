"""Where a tree is pulled: anywhere, near the straight line, toward a shorter path, or as a sampler says."""

import math

from manipulator_sampler.native.lanes import Config, clamp, distance, filled, minimum, replaced, total
from manipulator_sampler.search.state import Proposals, Search, random
from priorplan_core.kernel import inline, subkernel

FOCUSED_SHARE = 0.85
FOCUSED_DEVIATION = 0.28  # of a joint's range, or of a turn if that is less
NOISE_RAMP = 150  # iterations until the noise on proposals has its full size


@subkernel
def _uniform(search: Search) -> Config:
    """Return a number in [0, 1) for each joint."""
    numbers = filled(0.0)
    for joint in range(search.world.arm.joint_count):
        numbers = replaced(numbers, joint, random(search))
    return numbers


@subkernel
def gaussian(search: Search) -> Config:
    """Return nearly normal noise of deviation 1 for each joint, as the sum of three random bytes."""
    numbers = filled(0.0)
    for joint in range(search.world.arm.joint_count):
        bits = int(random(search) * 2**24)
        numbers = replaced(numbers, joint, ((bits & 255) + (bits >> 8 & 255) + (bits >> 16) - 382.5) / 128)
    return numbers


@inline
def _informed(search: Search) -> Config:
    """Draw from the ellipsoid that holds every path to one goal that is shorter than the best."""
    goal = search.goals[int(random(search) * search.rooted_goals)]
    if distance(search.start, goal) > search.best.length:
        goal = search.goals[0]
    direct = max(distance(search.start, goal), 1e-9)
    axis, long = (goal - search.start) / direct, search.best.length / 2
    short = math.sqrt(max(long * long - direct * direct / 4, 0.0))
    ball = gaussian(search)
    ball *= math.pow(random(search), 1 / search.world.arm.joint_count) / math.sqrt(total(ball * ball) + 1e-12)
    return (search.start + goal) * 0.5 + ball * short + axis * ((long - short) * total(ball * axis))


@inline
def _near_line(search: Search) -> Config:
    goal = search.goals[int(random(search) * search.rooted_goals)]
    deviation = minimum(search.upper - search.lower, math.tau) * FOCUSED_DEVIATION
    return search.start + (goal - search.start) * random(search) + gaussian(search) * deviation


@inline
def _proposed(search: Search, from_start: bool) -> Config:
    proposals = search.proposals
    low, high = (proposals.low, proposals.high) if proposals.bounded else (0.0, 1.0)
    if proposals.swing:
        low, high = (low, (low + high) / 2) if from_start else ((low + high) / 2, high)
    step = low + (high - low) * random(search)
    proposals.draws_left -= 1
    point = proposals.points[min(int(step * proposals.count), proposals.count - 1)]
    # The sampler is trusted at first, and less the longer that the trees fail to meet.
    deviation = proposals.noise * min((search.iterations + 1) / NOISE_RAMP, 1.0)
    return point + gaussian(search) * minimum((search.upper - search.lower) * 0.25, deviation)


@inline
def draw(search: Search, from_start: bool) -> Config:
    """Return the next sample for the start's tree, or for the goals'."""
    if search.proposals.count and random(search) < search.proposals.share:
        point = _proposed(search, from_start)
    elif search.best.length < math.inf:
        point = _informed(search)
    elif search.focused and random(search) < FOCUSED_SHARE:
        point = _near_line(search)
    else:
        point = search.sample_lower + (search.sample_upper - search.sample_lower) * _uniform(search)
    return clamp(point, search.lower, search.upper)


@inline
def note_gap(proposals: Proposals, from_start: float, gap: float, from_goal: float) -> None:
    """Narrow Bounded's steps to the stretch between the trees. Once they meet it is all steps."""
    if gap < proposals.gap:
        whole = from_start + gap + from_goal
        proposals.gap = gap
        proposals.low, proposals.high = (
            (from_start / whole, (from_start + gap) / whole) if gap else (0.0, 1.0)
        )
