"""What the compiled planner knows and keeps between cycles. Units are SI; x is east and y is north."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from priorplan_core.arrays import Floats, Floats32, Ints

MAX_ARCS = 2048
MAX_POINTS = 2**15
MAX_VERTICES = 2048
MAX_GRID_SIDE = 384
MAX_QUEUE = 2**16
MAX_MARKS = 1024
BEARINGS = 128
MAX_SHIPS = 256
MAX_COMMANDS_IN_FLIGHT = 64
OBSERVATION_SIZE = 32
CREEP = 0.15  # of top speed: manoeuvring speed, and the most that the boat goes astern

# How arcs are scored: the classic sum, the 2017 variant, the paper's, and ours along the guide.
CLASSIC, SWITCHED, PAPER, GUIDED = range(4)
# What a cycle reports.
UNDER_WAY, NO_SAFE_COMMAND, ARRIVED, NO_WAY, NO_PROGRESS = range(5)
# The rules of the stopping check.
OBSTACLE, SHIP, RANGE = range(3)
# The paper's three states.
NOTHING_SEEN, SEEN_ASIDE, SEEN_AHEAD = range(3)


class Motion(NamedTuple):
    """A boat's pose, and its velocity over ground in its own frame."""

    x: float  # m
    y: float  # m
    yaw: float  # rad, anticlockwise from x
    surge: float = 0.0  # m/s ahead
    sway: float = 0.0  # m/s to port
    yaw_rate: float = 0.0  # rad/s


class Weights(NamedTuple):
    """What a policy chooses. Lengths are in reaches and times in reaches at top speed; see `Boat.reach`."""

    heading: float  # the paper's alpha
    clearance: float  # beta
    velocity: float  # gamma
    line: float  # delta
    safe_distance: float  # d_safe
    horizon: float  # how long an arc is held
    lookahead: float  # from an arc's end to the point that it should aim at
    detour: float  # what a detour pays, per metre, for being one reach off the route
    shadow: float  # how far a detour expects an obstacle to go on behind what is in view


WEIGHT_COUNT = len(Weights._fields)


class HullModel:
    """Three degrees of freedom. Triples are surge, sway and yaw."""

    mass: Annotated[Floats, float, 3]  # kg, kg, kg m^2, added mass included
    coupling: float  # kg m, between sway and yaw
    linear: Annotated[Floats, float, 3]
    quadratic: Annotated[Floats, float, 3]
    cubic: Annotated[Floats, float, 3]
    ahead: float  # N, all thrusters together
    astern: float  # N, negative
    thruster_offset: float  # m from the centre line; 0 with a rudder
    rudder_arm: float  # m aft; 0 with twin thrusters
    max_moment: float  # N m
    front_windage: float  # N / (m/s)^2
    side_windage: float
    response_time: float  # s, of the speed and yaw-rate loops


class Boat:
    """A vessel's size and limits, and what follows from them."""

    length: float
    beam: float
    max_speed: float
    max_yaw_rate: float
    max_accel: float
    max_yaw_accel: float
    latency: float
    speeding_up: float  # m/s^2 that it really achieves, on average
    braking: float  # m/s^2, likewise
    turning_up: float  # rad/s^2, likewise
    reach: float  # m: the room it needs to stop or turn at top speed, and the unit of every policy
    has_hull: bool
    hull: HullModel


class Tuning:
    """`PlannerSettings`, with the defaults worked out for one vessel."""

    scoring: int
    period: float
    margin: float
    goal_tolerance: float
    sensor_range: float
    field_of_view: float
    speeds: int
    yaw_rates: int
    passing_distance: float
    give_way_time: float
    stand_on_time: float


class Waypoint:
    """One point of a route."""

    x: float
    y: float
    along: float  # m from the start
    speed: float  # m/s on the leg that starts here
    corner: int  # the next waypoint after this one that must be visited


class Ship:
    """Another vessel, now."""

    x: float
    y: float
    vx: float
    vy: float
    yaw: float
    length: float
    beam: float


type Waypoints = Sequence[Waypoint]
type Ships = Sequence[Ship]


class Polyline:
    """A line of `count` vertices in the world."""

    count: int
    x: Annotated[Floats, float, MAX_VERTICES]
    y: Annotated[Floats, float, MAX_VERTICES]


class Cloud:
    """Obstacle points in the boat's frame."""

    count: int
    x: Annotated[Floats32, np.float32, MAX_POINTS]
    y: Annotated[Floats32, np.float32, MAX_POINTS]


class Memory:
    """Every obstacle point known so far, one seen and one charted to a cell."""

    count: int
    added: int  # ever
    x: Annotated[Floats, float, MAX_POINTS]
    y: Annotated[Floats, float, MAX_POINTS]
    coarse: Annotated[Ints, np.uint8, MAX_POINTS]  # the first point in a cell twice the size
    charted: Annotated[Ints, np.uint8, MAX_POINTS]  # from a map or costmap, so no scan erases it
    doubt: Annotated[Floats32, np.float32, MAX_POINTS]  # at 1 it is due to be erased
    cells: Annotated[Ints, np.int64, 4 * MAX_POINTS]  # a hash set; 0 is empty


class BlindSpots:
    """Marks along the edges of water that has been hidden from the sensor."""

    count: int
    x: Annotated[Floats, float, MAX_MARKS]
    y: Annotated[Floats, float, MAX_MARKS]
    anchor_x: float  # where the boat last went somewhere that it could see
    anchor_y: float
    ranges: Annotated[Floats, float, BEARINGS + 1]  # m to the nearest point in view on each bearing


class Progress:
    """How far the boat has come."""

    leg: int
    along: float  # m of route behind it; never falls
    corner: int  # the waypoint to visit next
    last_corner: int
    arriving: bool
    gained_at: float  # s: when it last got on, or saw something new
    gained_along: float
    gained_points: int
    moved_at: float  # s: when it last left the spot below
    moved_x: float
    moved_y: float
    backing_until: float
    backings: int


class Detour:
    """The way round whatever blocks the route."""

    path: Polyline  # empty while the route is free
    vertex: int  # the last one passed
    rejoin: float  # m along the route where it ends
    window: int  # which size of search found it
    checked: bool  # false makes the next cycle look again
    searched_at: float
    failures: int  # in a row
    stretch: Polyline  # the part of the route that it replaces


class Grid:
    """Work space of the detour search. Cell (column, row) has the index row * side + column."""

    side: int
    cell: float  # m
    x: float  # the centre of cell 0
    y: float
    cos: float  # the direction of a row
    sin: float
    clearance: Annotated[Floats32, np.float32, MAX_GRID_SIDE**2]  # squared, in cells
    price: Annotated[Floats32, np.float32, MAX_GRID_SIDE**2]  # of crossing the cell; 0 until needed
    cost: Annotated[Floats32, np.float32, MAX_GRID_SIDE**2]  # to the goal; -1 once settled
    towards_goal: Annotated[Ints, np.int32, MAX_GRID_SIDE**2]
    familiar: Annotated[Ints, np.uint8, MAX_GRID_SIDE**2]  # near the last detour
    eye_x: float  # where the boat is, in cells
    eye_y: float
    bow_x: float  # where it points, in the grid's frame
    bow_y: float
    horizon: Annotated[Floats, float, BEARINGS + 1]  # cells to the nearest obstacle on each bearing
    queued: int
    queue: Annotated[Ints, np.int64, MAX_QUEUE]


type _PerArc = Annotated[Floats32, np.float32, MAX_ARCS]


class Arcs:
    """The candidates, row by row from the slowest, in the boat's frame."""

    count: int
    speed: _PerArc  # the command
    yaw_rate: _PerArc
    x: _PerArc  # the state along the arc
    y: _PerArc
    last_x: _PerArc  # at the previous sample
    last_y: _PerArc
    per_chord: _PerArc  # 1 / the distance from there, squared
    cos: _PerArc
    sin: _PerArc
    surge: _PerArc
    sway: _PerArc
    turn: _PerArc
    sailed: _PerArc
    aim_x: _PerArc
    aim_y: _PerArc
    to_obstacle: _PerArc  # squared, the least so far
    to_guide: _PerArc  # squared, now
    off_guide: _PerArc  # the mean so far
    score: _PerArc


class Evasion:
    """What the boat is doing about other vessels."""

    active: bool  # from the first alteration until it is back on the route
    course: float
    speed: float
    until: float  # s; afterwards it heads back
    checked_at: float
    roles: Annotated[Ints, np.int64, MAX_SHIPS]


class Drift:
    """The set of current and wind together, as estimated from the boat's motion."""

    x: float  # m/s
    y: float
    expected_sway: float
    started: bool


class Retreat:
    """The way of stopping that last passed the check: hold this command until a time, then brake."""

    speed: float
    yaw_rate: float
    until: float  # s
    from_speed: float  # m/s when it was checked


class Helm:
    """The whole planner."""

    status: int
    speed: float  # the command
    yaw_rate: float
    rejected: Annotated[Ints, np.int64, 3]  # arcs, by rule
    table: Annotated[Floats, float, 3, WEIGHT_COUNT]  # the weights for each of the paper's states
    observation: Annotated[Floats32, np.float32, 1, OBSERVATION_SIZE]
    situation: int  # the paper's state
    cycles: int
    time: float
    speed_cap: float  # m/s, from outside
    speed_limit: float
    turning_about: bool
    berth_clearance: float  # m that a boat keeps while it leaves a berth inside the margin; 0 once clear
    aim_limit: float  # m along the guide beyond which no arc aims
    sent: Annotated[Floats, float, MAX_COMMANDS_IN_FLIGHT + 2, 2]  # newest first
    boat: Boat
    tuning: Tuning
    drift: Drift
    retreat: Retreat
    progress: Progress
    evasion: Evasion
    guide: Polyline  # the line to sail: the route ahead, a detour or an evasive course
    detour: Detour
    arcs: Arcs
    memory: Memory
    blind_spots: BlindSpots
    near: Cloud  # what an arc could come close to
    close_points: int  # how many in `close` are real points; marks of blind spots follow them
    close: Cloud  # what a stop could come close to
    grid: Grid
