"""An orientation constraint as linear bounds on a rotation matrix, which a proof can follow."""

import math

import numpy as np

from manipulator_sampler.collision.assembly import levers
from manipulator_sampler.collision.model import Model
from manipulator_sampler.collision.tables import Lever, Tilt
from manipulator_sampler.native.structs import Table
from manipulator_sampler.native.vectors import Vec
from manipulator_sampler.problem import Orientation
from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name

FREE = math.pi - 0.01  # a tolerance from here on leaves its axis free; people write 3.14
CONE_SIDES = 8

Bound = tuple[Floats, float, bool]  # weights (3, 3) on the error matrix, their floor, and `Tilt.or_next`


def set_upright(model: Model, upright: Orientation, root_pose: Floats) -> float:
    """Make the model's checks hold a link's orientation. Return the room that the search should keep."""
    if upright.link not in model.chain.links:
        raise InputError(unknown_name("link", upright.link, model.chain.links), "request", "path_constraints")
    frame, link_pose = model.chain.links[upright.link]
    reference = root_pose[:3, :3].T @ upright.rotation
    bounds = (_vector_bounds if upright.as_rotation_vector else _angle_bounds)(upright.tolerance)
    world = model.world
    for index, (weights, floor, or_next) in enumerate(bounds):
        x, y, z = map(Vec._make, (reference @ weights @ link_pose[:3, :3].T).T.tolist())
        world.tilts.array[index] = Tilt(x, y, z, floor, or_next)
    rows = levers(model.chain, frame, 0, [])
    world.tilt_levers, world.tilt_lever_count = Table.of(Lever, rows), len(rows)
    world.tilt_frame, world.tilt_count = frame, len(bounds)
    return min([0.15, *(0.5 * (float(np.trace(weights)) - floor) for weights, floor, _ in bounds)]) * bool(
        bounds
    )


def _angle_bounds(tolerance: Floats) -> list[Bound]:
    """For an error E = Rx(a) Ry(b) Rz(c): E's last column gives a and b, and its first row gives c."""
    x, y, z = np.eye(3)
    a, b, c = tolerance
    bounds: list[Bound] = []
    for sign in (1, -1):
        if a < FREE:
            bounds.append(
                (np.outer(math.sin(a) * z + sign * math.cos(a) * y, z), 0.0, a > math.pi / 2 and sign > 0)
            )
    for sign in (1, -1):
        if b < math.pi / 2:
            bounds.append((sign * np.outer(x, z), -math.sin(b), False))
    for sign in (1, -1):
        if c < FREE:
            bounds.append(
                (np.outer(x, math.sin(c) * x + sign * math.cos(c) * y), 0.0, c > math.pi / 2 and sign > 0)
            )
    return bounds


def _vector_bounds(tolerance: Floats) -> list[Bound]:
    """Return bounds that keep each component of the rotation vector in tolerance, with some room to spare."""
    free, axes = tolerance >= FREE, np.eye(3)
    if free.all():
        return []
    if not free.any():
        # The matrix's skew part is the rotation vector times sin(angle) / angle.
        angle = min(max(float(np.linalg.norm(tolerance)), 0.1), math.pi / 2)
        skews = zip(np.cross(axes[:, None], axes) / 2, tolerance * math.sin(angle) / angle, strict=True)
        bounds = [(sign * skew, -most, False) for skew, most in skews for sign in (1, -1)]
        return [*bounds, (axes / 3, (1 + 2 * math.cos(angle)) / 3, False)]
    if free.sum() == 1:
        # After a half turn about the free axis, a tilt appears pi / 2 times larger in the rotation vector.
        tilt = min(2 * float(tolerance.min()) / math.pi, 1.5)
        lean = math.atan(math.tan(tilt) * math.cos(math.pi / CONE_SIDES))
        (axis,), across = axes[free], axes[~free]
        turns = np.arange(CONE_SIDES) * math.tau / CONE_SIDES
        sides = np.column_stack([np.cos(turns), np.sin(turns)]) @ across
        return [(np.outer(math.sin(lean) * axis + math.cos(lean) * side, axis), 0.0, False) for side in sides]
    problem = "a rotation-vector constraint with two free axes is not supported; use XYZ Euler angles"
    raise InputError(problem, "request", "path_constraints")
