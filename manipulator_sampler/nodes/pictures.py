"""The last plan as markers, in the frame of the robot's root link. A configuration is drawn at its tool."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from manipulator_sampler.chain import build_chain
from manipulator_sampler.formats.objects import moved
from manipulator_sampler.motion import Motion
from manipulator_sampler.problem import Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Kind, Shape
from priorplan_core.arrays import Floats, Floats32
from priorplan_core.ros import markers
from priorplan_core.ros.geometry import transform_points
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.messages import header
from priorplan_core.ros.node import BaseNode

# So much is drawn, since the node cannot plan meanwhile.
MAX_EDGES, MAX_POINTS, MAX_SHAPES = 400, 20_000, 2000
MAX_TRIANGLES = 20_000
EDGE_PIECES, PATH_PIECES = 5, 16  # straight in joint space is curved in the room

OBSTACLE, CLOUD, HELD = (0.76, 0.7, 0.6, 0.75), (0.55, 0.57, 0.6), (0.92, 0.3, 0.24)
PATH, START_TREE, GOAL_TREE = (1.0, 0.55, 0.1), (0.3, 0.6, 1.0), (0.35, 0.85, 0.45)
BY_STEP = np.array(
    [(0.99, 0.91, 0.15), (0.37, 0.79, 0.38), (0.13, 0.57, 0.55), (0.3, 0.35, 0.75), (0.6, 0.2, 0.8)]
)

_SOLIDS: dict[Kind, Literal["box", "sphere", "cylinder"]] = {
    Kind.BOX: "box",
    Kind.SPHERE: "sphere",
    Kind.CYLINDER: "cylinder",
}

Trees = Callable[[], tuple[Floats, Floats]]


class Pictures:
    """The topics `scene_markers`, `held_markers`, `sample_markers`, `tree_markers` and `path_markers`."""

    def __init__(self, node: BaseNode) -> None:
        names = ("scene", "held", "sample", "tree", "path")
        self._scene, self._held, self._samples, self._trees, self._path = (
            LazyPublisher(node, MarkerArray, f"{name}_markers") for name in names
        )

    def show_scene(self, robot: Robot, scene: Scene, request: Request) -> None:
        """Offer the obstacles, and what the arm holds."""
        self._scene.offer(lambda: markers.picture(robot.root, _scene(scene, request)))
        self._held.offer(lambda: _held(robot, request))

    def show(
        self,
        robot: Robot,
        scene: Scene,
        request: Request,
        motion: Motion,
        samples: Floats | Floats32 | None,
        trees: Trees | None,
    ) -> None:
        """Offer a plan. `samples` (n, joints) are in the order of their steps."""
        self.show_scene(robot, scene, request)
        self._samples.offer(lambda: markers.picture(robot.root, _samples(robot, request, samples)))
        self._trees.offer(lambda: markers.picture(robot.root, _trees(robot, request, trees)))
        self._path.offer(lambda: markers.picture(robot.root, _path(robot, request, motion)))


def _scene(scene: Scene, request: Request) -> Iterator[Marker]:
    to_root = np.eye(4) if request.root_pose is None else np.linalg.inv(request.root_pose).astype(np.float64)
    parts = [shape for body in scene.obstacles for shape in body.shapes][:MAX_SHAPES]
    yield from _shapes("obstacles", moved(parts, to_root), OBSTACLE)
    thinning = 1 + sum(len(cloud.points) for cloud in scene.clouds) // MAX_POINTS
    for cloud in scene.clouds:
        points = transform_points(to_root @ cloud.pose, cloud.points[::thinning])
        yield (markers.cubes if cloud.cubes else markers.dots)("clouds", points, CLOUD, 2 * cloud.half_size)


def _held(robot: Robot, request: Request) -> MarkerArray:
    held = [
        (thing.link, marker) for thing in request.held for marker in _shapes(thing.name, thing.shapes, HELD)
    ]
    picture = markers.picture(robot.root, [marker for _, marker in held])
    for link, marker in held:
        marker.header, marker.frame_locked = header(link), True  # it moves with the link
    return picture


def _shapes(name: str, parts: Sequence[Shape], colour: Sequence[float]) -> Iterator[Marker]:
    thinning = 1 + sum(len(shape.mesh.faces) for shape in parts if shape.mesh) // MAX_TRIANGLES
    for kind, half_size, pose, mesh in parts:
        if mesh is None:
            yield markers.solid(name, _SOLIDS[kind], pose, (2 * half_size).clip(min=1e-4), colour)
        else:
            yield markers.triangles(
                name, transform_points(pose, mesh.vertices[mesh.faces[::thinning]]), colour
            )


def _samples(robot: Robot, request: Request, samples: Floats | Floats32 | None) -> Iterator[Marker]:
    if samples is not None:
        places = np.linspace(0, len(BY_STEP) - 1, len(samples))
        colours = np.column_stack([np.interp(places, range(len(BY_STEP)), part) for part in BY_STEP.T])
        yield markers.dots("samples", _tool(robot, request, samples.astype(np.float64)), colours, 0.014)


def _trees(robot: Robot, request: Request, trees: Trees | None) -> Iterator[Marker]:
    styles = (("start", START_TREE), ("goal", GOAL_TREE))
    for edges, (name, colour) in zip(trees() if trees else (), styles, strict=False):
        points = _tool(robot, request, _divided(edges[:MAX_EDGES], EDGE_PIECES))
        pairs = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 3)
        yield markers.segments(name, pairs, colour, 0.003)


def _path(robot: Robot, request: Request, motion: Motion) -> Iterator[Marker]:
    plan, trajectory = motion
    edges = np.stack([plan.path[:-1], plan.path[1:]], axis=1)
    along = _divided(edges, PATH_PIECES) if trajectory is None else trajectory.positions
    yield markers.line("path", _tool(robot, request, along).reshape(-1, 3), PATH, 0.008)


def _divided(edges: Floats, pieces: int) -> Floats:
    """Return evenly spaced configurations (n, pieces + 1, joints) along edges (n, 2, joints)."""
    return np.linspace(edges[:, 0], edges[:, 1], pieces + 1, axis=1)


def _tool(robot: Robot, request: Request, configurations: Floats) -> Floats:
    """Return where (..., 3) configurations (..., joints) put the held object, or else the group's tip."""
    group = request.group or next(iter(robot.groups))
    chain = build_chain(robot, group, request.start)
    link, point = robot.groups[group].tip, np.array([0.0, 0.0, 0.0, 1.0])
    if request.held and request.held[0].shapes:
        link, point = request.held[0].link, request.held[0].shapes[0].pose[:, 3]
    frame, pose = chain.links[link]
    points = np.broadcast_to((pose @ point)[:3], (*configurations.shape[:-1], 3))
    for joint in (chain.frames[index] for index in reversed(chain.lineage(frame))):
        position = joint.multiplier * configurations[..., joint.variable] + joint.offset
        turned = (points[..., 0] + 1j * points[..., 1]) * (1 if joint.prismatic else np.exp(1j * position))
        lifted = points[..., 2] + joint.prismatic * position
        points = transform_points(joint.origin, np.stack([turned.real, turned.imag, lifted], axis=-1))
    return points
