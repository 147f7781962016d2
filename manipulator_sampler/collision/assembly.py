"""From a chain and its parts to the `Arm` tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from manipulator_sampler.chain import Chain, MovingFrame
from manipulator_sampler.collision.solids import Geometry
from manipulator_sampler.collision.tables import Arm, Ball, Cluster, Frame, Lever, Pair, Pairing, Part, Span
from manipulator_sampler.native.structs import Table
from manipulator_sampler.native.vectors import Vec, placement
from priorplan_core.arrays import Floats

FLOAT32_ROUNDING = 2.0**-24
LONG_LINK = 0.2  # of the arm's span


class Placed(NamedTuple):
    """One shape of a link or a held object, in the frame that carries it."""

    body: str
    frame: int
    pose: Floats  # (4, 4)
    geometry: Geometry
    corners: Floats  # (n, 3) m: the geometry's, in the frame
    balls: Floats  # (m, 5): the geometry's, in the frame
    bound: Ball
    padding: float  # m


class SafeRange(NamedTuple):
    """Positions of one variable at which two parts are apart, wherever the other joints are."""

    variable: int = 0
    low: float = math.inf
    high: float = -math.inf


def place(body: str, frame: int, pose: Floats, geometry: Geometry, padding: float = 0.0) -> Placed:
    """Return a geometry at a pose (4, 4) in a frame."""
    corners, balls = geometry.corners @ pose[:3, :3].T + pose[:3, 3], geometry.balls.copy()
    balls[:, :3] = balls[:, :3] @ pose[:3, :3].T + pose[:3, 3]
    return Placed(
        body, frame, pose, geometry, corners, balls, _ball_round(corners, geometry.rounding), padding
    )


def between(chain: Chain, frame: int, other: int) -> tuple[list[int], list[int]]:
    """Return the frames whose joints lie between two: from `other` up to the fork, and from there down."""
    down, up = chain.lineage(frame), chain.lineage(other)
    return [index for index in reversed(up) if index not in down], [
        index for index in down if index not in up
    ]


def levers(chain: Chain, frame: int, other: int, parts: Sequence[Placed]) -> list[Lever]:
    """Return how each joint from `other` to `frame`, which is not its ancestor, moves the parts."""
    up, down = between(chain, frame, other)
    arm = _reach(parts, 3)
    arms = {}
    for index in reversed(down):
        arms[index] = arm if index != frame else _reach(parts, 2)
        arm += chain.frames[index].length
    for index in reversed(up):
        arm += chain.frames[index].length
        arms[index] = arm
    rows = []
    for index in up + down:
        joint = chain.frames[index]
        rate = abs(joint.multiplier)
        rows.append(
            Lever(joint.variable, rate, 0.0)
            if joint.prismatic
            else Lever(joint.variable, rate * arms[index], rate)
        )
    return rows


def _reach(parts: Sequence[Placed], axes: int) -> float:
    """Return how far the parts reach from the frame's origin (3 axes) or from its z axis (2).

    The centres of their balls count too, since the proof follows those, and one can lie outside its part.
    """
    if not parts:
        return 0.0
    centres = [
        *(part.balls[:, :3] for part in parts),
        [_bound(parts).centre, *(p.bound.centre for p in parts)],
    ]
    points = np.concatenate([*centres, *(part.corners for part in parts)])
    return float(np.linalg.norm(points[:, :axes], axis=1).max()) + max(p.geometry.rounding for p in parts)


def _ball_round(corners: Floats, added: float) -> Ball:
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    return Ball(Vec(*centre.tolist()), float(np.linalg.norm(corners - centre, axis=1).max()) + added, 0.0)


def _bound(parts: Sequence[Placed], padded: bool = False) -> Ball:
    added = max(part.geometry.rounding + padded * part.padding for part in parts)
    return _ball_round(np.concatenate([part.corners for part in parts]), added)


def slack(chain: Chain, reach: float) -> float:
    """Bound the error [m] that float32 puts into the gap between two points on the arm.

    With u = 2^-24, each frame adds at most this much to a rotation's error, in the operator norm: 2 u for its
    stored origin, 9 u and 6 u for the two matrix products, 15 u for `sin_cos`, and 6 u for each radian of its
    position, which is rounded six times on its way in. An error in a rotation moves a point by at most
    `reach` times that, and each frame's translation adds 8 u of `reach`. Placing a shape and measuring a gap
    count as two more frames, and both points may err.
    """
    widest = np.maximum(-chain.lower, chain.upper)
    units = [0.0]
    for frame in chain.frames[1:]:
        position = abs(frame.multiplier) * widest[frame.variable] + abs(frame.offset)
        units.append(units[frame.parent] + 40 + 6 * (1 if frame.prismatic else position))
    return 2 * (max(units) + 2 * 40) * FLOAT32_ROUNDING * reach


def assemble(
    chain: Chain, parts: Sequence[Placed], exposed: Sequence[int], pairs: Mapping[Pair, SafeRange]
) -> Arm:
    """Return the tables, which point into the parts' solids.

    The `exposed` parts, whose indices are consecutive within a frame, are checked against obstacles. A pair's
    first part is not on an earlier frame than its second.
    """
    lever_rows, pair_rows, ball_rows = list[Lever](), list[Pair](), list[Ball]()
    clusters = list(_clusters(chain, parts, exposed, lever_rows))
    pairings = list(_pairings(chain, parts, pairs, lever_rows, pair_rows))
    part_rows = []
    for part in parts:
        balls = _appended(ball_rows, [Ball(Vec(*ball[:3]), *ball[3:]) for ball in part.balls.tolist()])
        part_rows.append((part.geometry.solid.address, placement(part.pose), part.bound, balls))
    reach = reach_from_root(chain, parts)
    wrist, span = _spine(chain, clusters[0]) if clusters else (0, 0.0)
    return Arm(
        joint_count=len(chain.joint_names),
        frames=Table.of(Frame, [_frame_row(frame) for frame in chain.frames]),
        frame_count=len(chain.frames),
        balls=Table.of(Ball, ball_rows),
        parts=Table.of(Part, part_rows),
        part_count=len(parts),
        levers=Table.of(Lever, lever_rows),
        clusters=Table.of(Cluster, clusters),
        moving_clusters=sum(cluster.frame > 0 for cluster in clusters),
        cluster_count=len(clusters),
        pairs=Table.of(Pair, pair_rows),
        pair_count=len(pair_rows),
        pairings=Table.of(Pairing, pairings),
        moving_pairings=sum(pairing.frame != pairing.other_frame for pairing in pairings),
        pairing_count=len(pairings),
        wrist=wrist,
        span=span,
        reach=1.01 * reach,
        slack=slack(chain, reach),
    )


def _spine(chain: Chain, tip: Cluster) -> tuple[int, float]:
    """Return `Arm.wrist` and `Arm.span`."""
    lengths = {frame: chain.frames[frame].length for frame in chain.lineage(tip.frame)[1:]}
    span = sum(lengths.values()) + math.hypot(*tip.bound.centre)
    return max((frame for frame, length in lengths.items() if length > LONG_LINK * span), default=0), span


def _appended(table: list[Any], rows: Sequence[Any]) -> Span:
    table += rows
    return Span(len(table) - len(rows), len(table))


def _frame_row(frame: MovingFrame) -> Frame:
    origin = placement(frame.origin)
    return Frame(frame.parent, origin, frame.variable, frame.multiplier, frame.offset, frame.prismatic)


def reach_from_root(chain: Chain, parts: Sequence[Placed]) -> float:
    """Bound how far [m] the parts, with their padding, can get from the root."""

    def reach(part: Placed) -> float:
        to_frame = sum(chain.frames[index].length for index in chain.lineage(part.frame))
        return to_frame + math.hypot(*part.bound.centre) + part.bound.radius + part.padding

    return max(map(reach, parts), default=1.0)


def _clusters(
    chain: Chain, parts: Sequence[Placed], exposed: Sequence[int], lever_rows: list[Lever]
) -> Iterator[Cluster]:
    for frame in sorted({parts[index].frame for index in exposed}, reverse=True):  # the tip hits things first
        members = [index for index in exposed if parts[index].frame == frame]
        own = [parts[index] for index in members]
        lever_span = _appended(lever_rows, levers(chain, frame, 0, own))
        yield Cluster(frame, _bound(own, padded=True), Span(members[0], members[-1] + 1), lever_span)


def _pairings(
    chain: Chain,
    parts: Sequence[Placed],
    pairs: Mapping[Pair, SafeRange],
    lever_rows: list[Lever],
    pair_rows: list[Pair],
) -> Iterator[Pairing]:
    grouped = defaultdict(list)
    for pair, safe in pairs.items():
        grouped[parts[pair.part].frame, parts[pair.other].frame, safe].append(pair)
    for (frame, other, safe), group in sorted(grouped.items(), key=lambda item: item[0][0] == item[0][1]):
        own, others = ([parts[index] for index in set(side)] for side in zip(*group, strict=True))
        spans = _appended(pair_rows, group), _appended(lever_rows, levers(chain, frame, other, own))
        yield Pairing(frame, other, _bound(own), _bound(others), *spans, safe.variable, safe.low, safe.high)
