"""The robot and its scene as the collision kernels read them. Lengths are in m, in the root link's frame."""

from collections.abc import Callable
from typing import NamedTuple

from manipulator_sampler.native.lanes import Config, Lanes
from manipulator_sampler.native.structs import Struct, Table
from manipulator_sampler.native.vectors import Placement, Placements, Point, Points, Twists

# Convex shapes. A sphere is a box of no size with a rounding radius.
BOX = 0  # size: the half sides
CYLINDER = 1  # size: radius, radius, half the height
TRIANGLE = 2  # size (a, b, c): corners at the origin, (a, 0, 0) and (b, c, 0)
HULL = 3  # of some of a solid's vertices

LEAF = -1  # in place of a row of boxes
MIXED = -1  # in place of a body
UPRIGHT = -1  # in place of a part: the upright constraint was broken


class Span(NamedTuple):
    """Consecutive rows of a table."""

    first: int
    stop: int


class Ball(NamedTuple):
    """A sphere that covers some of a shape."""

    centre: Point
    radius: float
    overhang: float  # how far it may stand out from the shape


class Piece(NamedTuple):
    """A convex shape: all of a solid, or the hull of some of its triangles."""

    kind: int
    size: Point
    vertices: Span
    halves: int  # the first of the two pieces that cover it more tightly; 0 if it is exact
    extent: float  # its box's diagonal


class Solid(Struct):
    """A shape's true geometry, in its own frame. Piece 0 holds all of it."""

    pieces: Table[Piece]
    x: Table[float]  # vertices; if it is concave, its triangles' corners come first
    y: Table[float]
    z: Table[float]
    triangles: int  # 0 if it is convex
    rounding: float  # a radius added all round


class Frame(NamedTuple):
    """A moving joint, which turns about or slides along its z axis. Frame 0 is the root link."""

    parent: int
    origin: Placement  # in the parent, at position 0
    variable: int  # its position is multiplier * configuration[variable] + offset
    multiplier: float
    offset: float
    prismatic: bool


class Part(NamedTuple):
    """One shape of a link or a held object, in the frame that carries it."""

    solid: Solid
    pose: Placement
    bound: Ball
    balls: Span  # together they contain its surface


class Lever(NamedTuple):
    """How strongly one joint moves a cluster."""

    variable: int
    arm: float  # the most m that any point moves per unit of the variable
    turn: float  # rad per unit of the variable


class Cluster(NamedTuple):
    """The parts that one frame carries, to be checked against obstacles."""

    frame: int
    bound: Ball  # padding included
    parts: Span
    levers: Span  # from the root outward


class Pair(NamedTuple):
    """Two parts that must not touch."""

    part: int
    other: int


class Pairing(NamedTuple):
    """The pairs between two frames. They are certainly apart while `variable` is within the safe range."""

    frame: int
    other_frame: int
    bound: Ball
    other_bound: Ball
    pairs: Span
    levers: Span  # from the other frame to this one
    variable: int
    safe_low: float
    safe_high: float


class Arm(Struct):
    """A planning group with all that it carries. Clusters and pairings that no joint moves come last."""

    joint_count: int
    frames: Table[Frame]
    frame_count: int
    balls: Table[Ball]
    parts: Table[Part]
    part_count: int
    levers: Table[Lever]
    clusters: Table[Cluster]
    moving_clusters: int
    cluster_count: int
    pairs: Table[Pair]
    pair_count: int
    pairings: Table[Pairing]
    moving_pairings: int
    pairing_count: int
    wrist: int  # the frame at the end of the last long link, on the way to the first cluster
    span: float  # from the first joint to that cluster, along the links
    reach: float  # no part gets further from the root
    slack: float  # a bound on what float32 rounding can hide


class Obstacle(NamedTuple):
    """A convex piece of the scene: a primitive, a mesh's triangle, a point or a voxel.

    The table goes on with the nodes of a tree: each is the box round up to eight obstacles, or eight nodes.
    """

    pose: Placement
    size: Point
    rounding: float  # a radius added all round
    kind: int
    body: int
    inside: int  # a node's row of `Boxes`; otherwise LEAF


class Boxes(NamedTuple):
    """Eight bounding boxes: of the obstacles, or nodes, from `first` on."""

    low: Points
    high: Points
    first: int


class Waiting(NamedTuple):
    """An obstacle or node that is yet to be examined in some lanes."""

    obstacle: int
    lanes: int


class Tilt(NamedTuple):
    """A bound on a frame's rotation: the sum of each axis dotted with its weight is at least `floor`."""

    x: Point
    y: Point
    z: Point
    floor: float
    or_next: bool  # it is enough that this one or the next holds


class Contact(NamedTuple):
    """What stopped a check."""

    part: int
    other: int  # a part, or an obstacle
    with_obstacle: bool
    lane: int
    depth: float  # an estimate
    escape: Config  # the gap's gradient


class Interval(NamedTuple):
    """A stretch of an edge that is not yet proved, in fractions of the edge."""

    middle: float
    half: float
    undecided: int  # one bit a cluster or pairing


class Sweep(NamedTuple):
    """The motion under proof in each lane: `half` of `step` either way from `World.positions`."""

    step: Config
    half: Lanes
    lanes: int  # those in use
    wanted: int  # one bit a cluster or pairing
    at_rest: bool  # no path leads here, so one solid may lie wholly within another


class World(Struct):
    """An arm in a scene, with the kernels' working memory."""

    arm: Arm
    obstacles: Table[Obstacle]
    obstacle_count: int
    body_count: int
    boxes: Table[Boxes]
    top_boxes: Span
    padding: Table[float]  # by part, then body; -inf where they may touch
    tilts: Table[Tilt]
    tilt_count: int
    tilt_frame: int
    tilt_levers: Table[Lever]
    tilt_lever_count: int

    shrink: float  # the share of each ball's overhang that the loose model drops
    resolution: float  # loose checks a radian
    loose_padding: Table[float]  # `padding`, less what would make the loose model reject a start or goal
    pair_padding: Table[float]  # the same by pair
    last_hit: Config  # an edge is checked from its nearest stretch outward
    wants_contact: bool  # the loose model describes what it hits
    relieving: bool  # lower those paddings, where the loose model would report a hit

    sweep_touches: Callable[["World"], bool]
    sweep: Sweep
    tube: Config  # a proof also covers this much either way in each joint

    positions: Table[Lanes]  # by variable
    poses: Table[Placements]  # by frame
    twists: Table[Twists]  # by frame
    nearby: Table[int]  # obstacles
    waiting: Table[Waiting]
    piece_stack: Table[Pair]
    intervals: Table[Interval]
    undecided: Table[int]  # by lane
    probe: Solid  # the obstacle under examination
    contact: Contact
    work: int  # about 0.1 us each; it bounds a kernel's run without a clock
