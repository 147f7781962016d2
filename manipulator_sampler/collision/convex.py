"""Exact questions about two solids: are they apart throughout a motion, and is one inside the other?"""

import math
from typing import NamedTuple

from manipulator_sampler.collision.tables import BOX, CYLINDER, HULL, Pair, Piece, Solid, World
from manipulator_sampler.native.lanes import (
    ALL_LANES,
    WIDTH,
    first_lane,
    greatest,
    lane_numbers,
    less,
    maximum,
    spread,
    where_less,
)
from manipulator_sampler.native.structs import window
from manipulator_sampler.native.vectors import (
    Pose,
    Twist,
    Vec,
    cross,
    dot,
    inward,
    outward,
    unrotate,
    velocity,
)
from priorplan_core.kernel import inline, subkernel

MAX_GJK_STEPS = 32

NOT_APART, SURFACES_APART, HULLS_APART = range(3)


class Meeting(NamedTuple):
    """Two solids in one frame. The first moves by `twist`, forward and back, for unit time."""

    solid: Solid
    pose: Pose
    twist: Twist
    other: Solid
    other_pose: Pose


class _Simplex(NamedTuple):
    nearest: Vec  # to the origin
    corners: int
    a: Vec
    b: Vec
    c: Vec


@inline
def _vertex(solid: Solid, index: int) -> Vec:
    return Vec(solid.x[index], solid.y[index], solid.z[index])


@subkernel
def _furthest(solid: Solid, piece_index: int, direction: Vec) -> Vec:
    """Return the point of a piece that is furthest along a direction, in the solid's frame."""
    piece: Piece = solid.pieces[piece_index]
    size, (x, y, z) = piece.size, direction
    if piece.kind == HULL:
        best, best_first = spread(-math.inf), spread(0.0)
        for first in range(piece.vertices.first, piece.vertices.stop, WIDTH):
            along = window(solid.x, first) * x + window(solid.y, first) * y + window(solid.z, first) * z
            along = where_less(lane_numbers(), piece.vertices.stop - first, along, -math.inf)
            best, best_first = maximum(along, best), where_less(best, along, first, best_first)
        lane = first_lane(ALL_LANES & ~less(best, greatest(best)))
        return _vertex(solid, int(best_first[lane]) + lane)
    if piece.kind == BOX:
        return Vec(math.copysign(size.x, x), math.copysign(size.y, y), math.copysign(size.z, z))
    if piece.kind == CYLINDER:
        scale = size.x / max(math.sqrt(x * x + y * y), 1e-30)
        return Vec(x * scale, y * scale, math.copysign(size.z, z))
    second, third = size.x * x, size.y * x + size.z * y
    if max(second, third) <= 0:
        return Vec(0.0, 0.0, 0.0)
    return Vec(size.x, 0.0, 0.0) if second > third else Vec(size.y, size.z, 0.0)


@subkernel
def furthest(solid: Solid, piece: int, pose: Pose, direction: Vec) -> Vec:
    """Return the point of a placed piece that is furthest along a direction."""
    return outward(pose, _furthest(solid, piece, unrotate(pose, direction)))


@inline
def _furthest_swept(meeting: Meeting, piece: int, direction: Vec) -> Vec:
    """The same for the hull of all points p + v(p) and p - v(p), which holds the linearised motion."""
    twist = meeting.twist
    lean = cross(direction, twist.angular)
    ahead = furthest(meeting.solid, piece, meeting.pose, direction + lean)
    behind = furthest(meeting.solid, piece, meeting.pose, direction - lean) if dot(lean, lean) > 0 else ahead
    ahead, behind = ahead + velocity(twist, ahead), behind - velocity(twist, behind)
    return ahead if dot(ahead, direction) > dot(behind, direction) else behind


@inline
def _nearer(a: _Simplex, b: _Simplex) -> _Simplex:
    return a if dot(a.nearest, a.nearest) <= dot(b.nearest, b.nearest) else b


@inline
def _on_edge(new: Vec, a: Vec) -> _Simplex:
    edge = a - new
    fraction = min(max(-dot(new, edge) / max(dot(edge, edge), 1e-30), 0.0), 1.0)
    return _Simplex(new + edge * fraction, 2 if fraction > 0 else 1, new, a, a)


@subkernel
def _on_face(new: Vec, a: Vec, b: Vec) -> _Simplex:
    normal = cross(a - new, b - new)
    if min(dot(normal, cross(new, a)), dot(normal, cross(a, b)), dot(normal, cross(b, new))) > 0:
        return _Simplex(normal * (dot(normal, new) / dot(normal, normal)), 3, new, a, b)
    return _nearer(_on_edge(new, a), _on_edge(new, b))


@subkernel
def _grown(simplex: _Simplex, new: Vec) -> _Simplex:
    """Return the part of the simplex, with a new corner, that is nearest the origin."""
    _, corners, a, b, c = simplex
    if corners == 0:
        return _Simplex(new, 1, new, new, new)
    if corners == 1:
        return _on_edge(new, a)
    if corners == 2:
        return _on_face(new, a, b)
    ab, bc, ca = dot(new, cross(a, b)), dot(new, cross(b, c)), dot(new, cross(c, a))
    base = -dot(a, cross(b, c))
    if min(ab, bc, ca, base) > 0 or max(ab, bc, ca, base) < 0:
        return _Simplex(new * 0.0, 3, a, b, c)
    return _nearer(_on_face(new, a, b), _nearer(_on_face(new, b, c), _on_face(new, c, a)))


@subkernel
def _separating(world: World, meeting: Meeting, pieces: Pair, margin: float, guess: Vec) -> tuple[bool, Vec]:
    """Look by GJK for a direction along which two pieces are over `margin` apart.

    Only such an explicit plane counts as apart, so a numerical failure of GJK can refuse but never accept.
    """
    simplex, normal = _Simplex(guess, 0, guess, guess, guess), guess
    for _ in range(MAX_GJK_STEPS):
        world.work += 1
        lowest = _furthest_swept(meeting, pieces.part, normal * -1.0)
        corner = lowest - furthest(meeting.other, pieces.other, meeting.other_pose, normal)
        if dot(corner, normal) > margin:
            return True, normal
        simplex = _grown(simplex, corner)
        gap = math.sqrt(dot(simplex.nearest, simplex.nearest))
        if not gap > margin:
            break
        normal = simplex.nearest * (1 / gap)
    return False, guess


@subkernel
def hulls_apart(world: World, meeting: Meeting, margin: float, guess: Vec) -> bool:
    """Tell whether the hulls of two solids stay over `margin` apart."""
    margin += meeting.solid.rounding + meeting.other.rounding
    return _separating(world, meeting, Pair(0, 0), margin, guess)[0]


@subkernel
def apart(world: World, meeting: Meeting, margin: float, guess: Vec) -> int:
    """Tell whether two solids stay over `margin` apart, and whether their hulls do too.

    `guess` is a unit vector, roughly from the other solid to the first.
    """
    margin += meeting.solid.rounding + meeting.other.rounding
    world.piece_stack[0] = Pair(0, 0)
    waiting, verdict = 1, HULLS_APART
    while waiting:
        waiting -= 1
        pieces = world.piece_stack[waiting]
        separated, guess = _separating(world, meeting, pieces, margin, guess)
        if separated:
            continue
        piece, other = meeting.solid.pieces[pieces.part], meeting.other.pieces[pieces.other]
        if piece.halves == 0 and other.halves == 0:
            return NOT_APART
        verdict = SURFACES_APART
        split_first = other.halves == 0 or (piece.halves > 0 and piece.extent > other.extent)
        for half in range(2):
            world.piece_stack[waiting] = (
                Pair(piece.halves + half, pieces.other)
                if split_first
                else Pair(pieces.part, other.halves + half)
            )
            waiting += 1
    return verdict


@subkernel
def swallows(world: World, solid: Solid, pose: Pose, other: Solid, other_pose: Pose) -> bool:
    """Tell whether a concave solid holds the other, whose surface it does not meet, by the winding number."""
    if solid.triangles == 0 or other.pieces[0].extent > 2 * solid.pieces[0].extent:
        return False
    # A concave solid's first piece may be a coarse hull, whose corners are not its own.
    corner = _vertex(other, 0) if other.triangles else _furthest(other, 0, Vec(1.0, 0.0, 0.0))
    point = inward(pose, outward(other_pose, corner))
    world.work += solid.triangles >> 2
    solid_angle = 0.0
    for first in range(0, 3 * solid.triangles, 3):
        a, b, c = (
            _vertex(solid, first) - point,
            _vertex(solid, first + 1) - point,
            _vertex(solid, first + 2) - point,
        )
        la, lb, lc = math.sqrt(dot(a, a)), math.sqrt(dot(b, b)), math.sqrt(dot(c, c))
        below = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
        solid_angle += 2 * math.atan2(dot(a, cross(b, c)), below)
    return abs(solid_angle) > 0.75 * 4 * math.pi
