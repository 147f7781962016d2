"""A scene's rules of contact: which pairs may touch, and how far links keep from obstacles."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from manipulator_sampler.formats import messages
from manipulator_sampler.formats.frames import paired
from manipulator_sampler.formats.notices import warn_once, warn_unknown
from manipulator_sampler.problem import HeldObject
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Shape
from priorplan_core.errors import InputError, unknown_name

_MATRIX = "allowed_collision_matrix"


def read_allowed(
    matrix: messages.AllowedCollisionMatrix, robot: Robot, held: Sequence[HeldObject], fixed: Collection[str]
) -> dict[frozenset[str], bool]:
    """Return the pairs on which the matrix departs from the SRDF. `fixed` names the obstacles and clouds."""
    moving = {*robot.links, *(item.name for item in held)}
    known = moving | set(fixed)
    defaults = dict(paired(matrix, "default_entry_names", "default_entry_values", _MATRIX))
    warn_unknown(_MATRIX, {*matrix.entry_names, *defaults} - known - {"<octomap>"})
    # A pair without an entry may touch if a default of either says so and neither's says no.
    allowed = {
        frozenset((name, other)): True
        for name in known.intersection(filter(defaults.get, defaults))
        for other in (known if name in moving else moving)
        if other != name and defaults.get(other, True)
    }
    rows = paired(matrix, "entry_names", "entry_values", _MATRIX)
    for index, (_, row) in enumerate(rows):
        if len(row) != len(rows):
            problem = f"has {len(row)} values; expected one for each of the {len(rows)} entry_names"
            raise InputError(problem, place=f"{_MATRIX}.entry_values[{index}]")
    for (_, (name, row)), (column, (other, _)) in combinations(enumerate(rows), 2):  # MoveIt reads this half
        if name != other and (name in moving or other in moving) and name in known and other in known:
            allowed[frozenset((name, other))] = row[column]
    return {pair: value for pair, value in allowed.items() if value != (pair in robot.allowed)}


def read_padding(scene: messages.PlanningScene, robot: Robot, held: Sequence[HeldObject]) -> dict[str, float]:
    """Return the distance [m] that links keep from obstacles; held objects keep that of their link.

    A link's scale becomes the padding that covers the scaled link.
    """
    for field in ("link_padding", "link_scale"):
        for index, entry in enumerate(getattr(scene, field)):
            if entry.link_name not in robot.links:
                problem = unknown_name("link", entry.link_name, robot.links)
                raise InputError(problem, place=f"{field}[{index}].link_name")
    if any(entry.scale < 1 for entry in scene.link_scale):
        warn_once("link_scale: a link with a scale below 1 is checked at its full size")
    given = {entry.link_name: entry.padding for entry in scene.link_padding}
    growth = {entry.link_name: entry.scale - 1 for entry in scene.link_scale if entry.scale > 1}
    bodies = [(name, name, link.shapes) for name, link in robot.links.items()]
    padding = {}
    for name, link, parts in bodies + [(item.name, item.link, item.shapes) for item in held]:
        scaled = growth[link] * max(map(_radius, parts), default=0.0) if link in growth else 0.0
        if distance := given.get(link, 0.0) + scaled:
            padding[name] = distance
    return padding


def _radius(shape: Shape) -> float:
    """Return how far a shape reaches from the point that MoveIt scales it about."""
    if shape.mesh is None:
        return float(np.linalg.norm(shape.half_size))
    return float(np.linalg.norm(shape.mesh.vertices - shape.mesh.vertices.mean(axis=0), axis=1).max())
