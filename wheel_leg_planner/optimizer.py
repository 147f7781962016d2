"""The trajectory optimiser: quasi-static, in the plane, with the legs swinging front, middle, rear.

The unknowns are the keyframes, and the body's height and pitch at knots along the curves through them. So
the constraints hold on the motion that the interpolator will make, not on one that it approximates.
"""

import math
import threading
from functools import cache
from typing import Any, NamedTuple

import casadi
import numpy as np

from priorplan_core.arrays import Floats
from wheel_leg_planner.detector import RUN_UP, Obstacle
from wheel_leg_planner.robot import (
    FRONT,
    MIDDLE,
    REAR,
    START_ANGLES,
    TARGET_ANGLES,
    Robot,
    leg_range,
    scale,
    shoulder_x,
    stance_height,
    total_mass,
)
from wheel_leg_planner.trajectory import KEYFRAMES, Keyframes, swing_bend

Expression = Any  # a CasADi symbol or a number

# Distances are for the reference robot, and grow with `scale`.
SPEED = 0.9  # m/s
CLEARANCE = 0.04  # m wanted around wheels, legs and body; less is accepted at a price
BALANCE = 0.08  # m wanted between the centre of mass and the middle wheels, when an outer pair is lifted
MAX_SLOPE = 12.0  # rad of leg angle for each metre that the body moves
MIN_GAP = 0.06  # m between keyframes
JOINT_ROOM = math.radians(6)
SHORTFALL_PRICE = 3000.0  # against the integral of squared slopes, in rad^2/m
MAX_ITERATIONS = 60

_KNOTS = (1, 3, 3, 2, 3, 3, 3, 3, 3)  # in the piece that ends at each keyframe
_FRONT_DOWN, _REAR_UP = 2, 6  # the keyframes at which the supporting pair changes

_SWINGS = ((0, 1, _FRONT_DOWN), (_FRONT_DOWN, 5, _REAR_UP), (_REAR_UP, 7, 8))  # lift, peak, land

# First guesses for a step up: body x from the edge [m], then the leg angles [deg].
_CLIMB = np.array(
    [
        [-1.10, -45, -45, 45],
        [-0.85, -95, -30, 55],
        [-0.60, -80, -20, 60],
        [-0.45, -40, 10, 40],
        [-0.15, -10, 70, 25],
        [0.15, -20, 80, 20],
        [0.30, -45, 65, 25],
        [0.60, -50, 50, 85],
        [0.95, -45, 45, 45],
    ]
)

# A solver takes one call at a time, and two threads that build solvers at once corrupt CasADi's memory.
_CASADI = threading.Lock()


class _Solver(NamedTuple):
    function: Any
    bounds: dict[str, Any]


def optimize(robot: Robot, obstacle: Obstacle) -> Keyframes:
    """Return the best keyframes found for the larger side, moved to each side's own edge.

    Where the obstacle is too large, they break the constraints as little as they can. The check decides.
    """
    width = max(far - near for near, far in zip(obstacle.near, obstacle.far, strict=True))
    rise = max(obstacle.rise, key=abs) if width == 0 else sum(obstacle.rise) / 2
    return placed(robot, solve(robot, width, rise), width, obstacle)


def placed(robot: Robot, frames: Floats, width: float, obstacle: Obstacle) -> Keyframes:
    """Return (9, 4) planar keyframes for a gap `width` [m], centred on each side of the obstacle."""
    sides = np.stack([frames, frames])
    sides[:, :, 0] += (np.add(obstacle.near, obstacle.far)[:, None] - width) / 2
    return Keyframes(sides, SPEED * math.sqrt(scale(robot)))


def solve(robot: Robot, width: float, rise: float) -> Floats:
    """Return (9, 4) keyframes, with x from the near edge, for a gap `width` [m] and a `rise` [m] after it."""
    if rise < 0:  # a descent is a climb played backwards
        frames = solve(robot, width, -rise)[::-1]
        return np.column_stack([width - frames[:, 0], -frames[:, :0:-1]])
    with _CASADI:
        solver = _solver(robot)
        found = solver.function(x0=_guess(robot, width, rise), p=[width, rise], **solver.bounds)
    return np.array(found["x"])[: 4 * KEYFRAMES].reshape(KEYFRAMES, 4)


def prepare(robot: Robot) -> None:
    """Build the problem for a robot. Its first plan does this, unless it was done before."""
    with _CASADI:
        _solver(robot)


@cache
def _solver(robot: Robot) -> _Solver:
    size = scale(robot)
    width, rise, shortfall = (casadi.SX.sym(name) for name in ("width", "rise", "shortfall"))
    frames, poses = casadi.SX.sym("frames", 4, KEYFRAMES), casadi.SX.sym("poses", 2, sum(_KNOTS))
    start = casadi.vertcat(-RUN_UP * size, *START_ANGLES[:3])
    target = casadi.vertcat(width + RUN_UP * size, *TARGET_ANGLES[:3])
    path = casadi.horzcat(start, frames, target)

    zero, positive, cost = [], [], SHORTFALL_PRICE * shortfall / size
    for piece in range(KEYFRAMES + 1):
        change = path[:, piece + 1] - path[:, piece]
        most = MAX_SLOPE / size * change[0]
        positive += [change[0] - MIN_GAP * size, most - change[1:], most + change[1:]]
        cost += size * casadi.sumsqr(change[1:]) / change[0]
    for knot, (progress, frame) in enumerate(_knots(path)):
        touching, clear = _constraints(robot, progress, frame, poses[:, knot], width, rise)
        zero += touching
        positive += [value + shortfall for value in clear]
        if knot:
            change = poses[:, knot] - poses[:, knot - 1]
            cost += 20 * ((change[0] / size) ** 2 + change[1] ** 2)

    equalities, inequalities = casadi.vertcat(*zero), casadi.vertcat(*positive)
    unknowns = casadi.vertcat(casadi.vec(frames), casadi.vec(poses), shortfall)
    constraints = casadi.cse(casadi.vertcat(equalities, inequalities))
    problem = {"x": unknowns, "p": casadi.vertcat(width, rise), "f": cost, "g": constraints}
    ipopt = {
        "print_level": 0,
        "sb": "yes",
        "max_iter": MAX_ITERATIONS,
        "tol": 1e-2,
        "mu_strategy": "adaptive",
    }
    options: dict[str, Any] = {
        "print_time": False,
        "show_eval_warnings": False,
        "calc_lam_p": False,
        "ipopt": ipopt,
    }
    upper = [0.0] * equalities.numel() + [math.inf] * inequalities.numel()
    bounds = _bounds(robot) | {"lbg": 0.0, "ubg": casadi.DM(upper)}
    return _Solver(casadi.nlpsol("crossing", "ipopt", problem, options), bounds)


def _bounds(robot: Robot) -> dict[str, Any]:
    ranges = [np.add(leg_range(robot, leg), (JOINT_ROOM, -JOINT_ROOM)) for leg in range(3)]
    frame, pose = [(-math.inf, math.inf), *ranges], [(-math.inf, math.inf), (-0.7, 0.7)]
    lower, upper = np.array(frame * KEYFRAMES + pose * sum(_KNOTS) + [(0.0, math.inf)]).T
    return {"lbx": casadi.DM(lower), "ubx": casadi.DM(upper)}


def _knots(path: Expression) -> list[tuple[float, Expression]]:
    """Return each knot's fractional keyframe number, and its body x and leg angles."""
    knots = []
    for piece, count in enumerate(_KNOTS):
        begin, end, bend = path[:, piece], path[:, piece + 1], 0.0
        if piece % 3:
            lift, top, land = (path[:, piece - piece % 3 + k] for k in (1, 2, 3))
            rising, falling = (top - lift) / (top[0] - lift[0]), (land - top) / (land[0] - top[0])
            bend = swing_bend(rising, falling, land[0] - lift[0]) * (end[0] - begin[0]) ** 2
        for share in np.arange(1, count + 1) / count:
            to_top = float(share if piece % 3 == 1 else 1 - share)
            frame = end if share == 1 else begin + float(share) * (end - begin) + bend * (to_top**3 - to_top)
            knots.append((piece - 1 + float(share), frame))
    return knots


def _constraints(
    robot: Robot, progress: float, frame: Expression, pose: Expression, width: Expression, rise: Expression
) -> tuple[list[Expression], list[Expression]]:
    """Return what must be zero at a knot, and what must not be negative [m]."""
    size, radius = scale(robot), robot.wheel_radius
    centre, pitch = casadi.vertcat(frame[0], pose[0]), pose[1]
    axis = casadi.vertcat(casadi.cos(pitch), -casadi.sin(pitch))
    legs = [
        -robot.leg_length
        * casadi.vertcat(casadi.sin(frame[1 + leg] + pitch), casadi.cos(frame[1 + leg] + pitch))
        for leg in range(3)
    ]
    wheels = [centre + shoulder_x(robot, leg) * axis + legs[leg] for leg in range(3)]
    margin = CLEARANCE * size

    def above_far_side(point: Expression) -> Expression:
        return _smooth_distance(width - point[0], point[1] - rise, size)

    zero: list[Expression] = []
    positive = [casadi.norm_2(wheels[leg] - wheels[leg + 1]) - 2 * radius - margin for leg in range(2)]
    for leg, (lifts, peaks, lands) in enumerate(_SWINGS):
        x, z = wheels[leg][0], wheels[leg][1]
        if progress <= lifts:
            zero.append(z - radius)
            if progress == lifts:
                positive += [-x, above_far_side(wheels[leg]) - radius - margin]
        elif progress >= lands:
            zero.append(z - rise - radius)
            positive += [x - width - margin] if progress == lands else []
        else:
            positive.append(above_far_side(wheels[leg]) - radius - margin)
            positive.append(_smooth_distance(x, z, size) - radius)
            if progress == peaks:  # up before it is over, or it could cut the corner between two knots
                positive += [z - rise - radius - margin / 2, width - radius / 2 - x]

    offset = 2 * (robot.wheel_mass + robot.leg_mass / 2) * sum(leg[0] for leg in legs)
    ahead_of_mass = legs[MIDDLE][0] - (offset + robot.body_mass * robot.body_com_x) / total_mass(robot)
    if progress <= _FRONT_DOWN:
        positive.append(ahead_of_mass - BALANCE * size)
    if progress >= _REAR_UP:
        positive.append(-ahead_of_mass - BALANCE * size)

    corner = casadi.vertcat(width, rise) - centre
    along, below = casadi.dot(corner, axis), corner[0] * axis[1] - corner[1] * axis[0]
    past_end = along - robot.body_length / 2 if progress < 4 else -along - robot.body_length / 2
    positive.append(_smooth_distance(past_end, below - robot.body_height / 2, size) - margin)
    outer = FRONT if progress < 4 else REAR
    level = rise if progress >= _FRONT_DOWN and outer == FRONT else 0.0
    positive.append((wheels[outer] - legs[outer])[1] - level - robot.body_height / 2 - margin)
    return zero, positive


def _smooth_distance(beside: Expression, above: Expression, size: float) -> Expression:
    """Return the signed distance [m] to the solid in which neither is positive, with its kinks rounded."""
    rounding = (0.01 * size) ** 2

    def larger(one: Expression, other: Expression) -> Expression:
        return (one + other + casadi.sqrt((one - other) ** 2 + rounding)) / 2

    outside = casadi.sqrt(larger(beside, 0) ** 2 + larger(above, 0) ** 2)
    return outside - larger(-larger(beside, above), 0)


def _guess(robot: Robot, width: float, rise: float) -> Floats:
    size = scale(robot)
    steepness = min(rise / (0.3 * size), 1.0)
    level = np.column_stack(
        [np.full(KEYFRAMES, -45), np.linspace(-70, 70, KEYFRAMES).clip(-40, 40), np.full(KEYFRAMES, 45)]
    )
    angles = np.radians(level + steepness * (_CLIMB[:, 1:] - level))
    frames = np.column_stack([_CLIMB[:, 0] * size + np.linspace(0.3, 0.7, KEYFRAMES) * width, angles])
    share = np.linspace(0, 1, sum(_KNOTS))
    poses = np.column_stack([stance_height(robot) + rise * share, -rise / size * np.sin(np.pi * share)])
    return np.concatenate([frames.ravel(), poses.ravel(), [CLEARANCE * size]])
