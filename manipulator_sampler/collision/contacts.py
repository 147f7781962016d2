"""Words for a contact: the two bodies, and how deep one is in the other."""

import numpy as np

from manipulator_sampler.collision.model import Model
from manipulator_sampler.collision.solids import outline
from manipulator_sampler.collision.tables import BOX, TRIANGLE, UPRIGHT
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.shapes import Kind
from priorplan_core.arrays import Floats

MAX_CORNERS = 200  # of each hull, when measuring a depth


def describe_contact(model: Model, scene: Scene, request: Request) -> str:
    """Describe the contact that the last check of one configuration found."""
    contact = model.world.contact
    if contact["part"] == UPRIGHT:  # type: ignore[call-overload]
        if request.upright is not None and request.upright.as_rotation_vector:
            return "breaks the orientation constraint, or the tighter bound kept for a rotation vector"
        return "breaks the orientation constraint"
    part_index, other_index, with_obstacle = contact.item()[:3]  # type: ignore[attr-defined]
    part = model.parts[part_index]
    corners, rounding = _part_corners(model, part_index), part.geometry.rounding
    concave = part.geometry.solid.triangles > 0
    if with_obstacle:
        row = model.world.obstacles.array[other_index]
        name = scene.body_names()[row["body"]]
        other_corners, other_rounding = _obstacle_corners(row), float(row["rounding"])
    else:
        other = model.parts[other_index]
        name, other_corners = other.body, _part_corners(model, other_index)
        other_rounding, concave = other.geometry.rounding, concave or other.geometry.solid.triangles > 0
    depth = _depth(corners, other_corners) + rounding + other_rounding
    if depth < 0 and with_obstacle and part.padding > 0:
        inside = f"{-1000 * depth:.1f} mm from {name!r}, within its padding of {1000 * part.padding:.1f} mm"
        return f"is in collision: {part.body!r} is {inside}"
    if depth < 0:
        return f"is in collision: {part.body!r} is only {-1000 * depth:.2f} mm from {name!r}"
    about = "up to " if concave else ""
    return f"is in collision: {part.body!r} is {about}{1000 * depth:.1f} mm deep in {name!r}"


def _moved(points: Floats, pose: Floats) -> Floats:
    """Apply a pose (4, 3), as tables store it: the three axes, then the origin."""
    return np.asarray(points @ pose[:3] + pose[3])


def _part_corners(model: Model, index: int) -> Floats:
    part = model.parts[index]
    poses = model.world.poses.array.view(np.float32).reshape(len(model.chain.frames), 4, 3, -1)
    return _moved(part.corners, poses[part.frame, :, :, 0].astype(np.float64))


def _obstacle_corners(row: np.void) -> Floats:
    size = np.array(row["size"].item())
    if row["kind"] == TRIANGLE:
        corners = np.array([[0, 0, 0], [size[0], 0, 0], [size[1], size[2], 0]])
    else:
        corners = outline(Kind.BOX if row["kind"] == BOX else Kind.CYLINDER, size)
    return _moved(corners, np.array(row["pose"].item()))


def _depth(corners: Floats, others: Floats) -> float:
    """Return the shortest move [m] that parts two hulls; if they are apart, minus about their gap."""
    from scipy.optimize import nnls
    from scipy.spatial import ConvexHull

    differences = (_thinned(corners)[:, None] - _thinned(others)).reshape(-1, 3)
    jitter = np.random.default_rng(0).uniform(-1e-7, 1e-7, (4, 1, 3))  # two points or plates have a hull too
    hull = ConvexHull(
        (differences + jitter[: 4 if len(differences) < 64 else 1]).reshape(-1, 3), qhull_options="QJ"
    )
    depth = -float(hull.equations[:, 3].max())
    if depth >= 0:
        return depth
    vertices = hull.points[hull.vertices]
    weights, _ = nnls(np.vstack([vertices.T, np.full(len(vertices), 1e3)]), [0, 0, 0, 1e3])
    return -float(np.linalg.norm(weights @ vertices))


def _thinned(corners: Floats) -> Floats:
    if len(corners) <= MAX_CORNERS:
        return corners
    directions = np.random.default_rng(0).normal(size=(3, 2 * MAX_CORNERS))
    return np.asarray(corners[np.unique((corners @ directions).argmax(axis=0))])
