"""An independent collision check of a path: coal on the real triangles, every 0.005 rad.

It shares no code with the planner's checker or the URDF reader: yourdfpy reads the robot. Only the scene and
the request come from our readers.

    check = MeshCheck(urdf, srdf)
    contact = check.first_contact(scene, request, plan.joint_names, plan.path)  # None if the path is free

Every sample is decided, but not each by a call to coal: once the convex hulls of two parts are some distance
apart, the samples until they have moved that far are free.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import coal
import numpy as np
import trimesh
import yourdfpy
from defusedxml import ElementTree
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

from manipulator_sampler.problem import Cloud, Request, Scene
from manipulator_sampler.shapes import Kind, Shape
from manipulator_sampler.timing import Trajectory
from priorplan_core.arrays import Floats

STEP = 0.005  # rad, Euclidean, between samples
GJK_SLACK = 1e-4  # m by which a distance from coal is distrusted


class Contact(NamedTuple):
    """Two bodies that touch, or are nearer than their padding."""

    first: str
    second: str
    configuration: Floats


class Part(NamedTuple):
    """One shape of a body."""

    name: str
    exact: Any  # coal geometry
    hull: Any  # convex coal geometry that contains it
    centre: Floats  # (3,) of its bounding box
    half_size: Floats  # (3,) of that box
    triangles: Floats | None = None  # (m, 3, 3) of a mesh


class Placed(NamedTuple):
    """A part along the path."""

    part: Part
    poses: Floats  # (n, 4, 4), or (1, 4, 4) if it does not move


def sampled(path: ArrayLike, step: float = STEP) -> Floats:
    """Return the waypoints (n, dof) with configurations at most `step` apart between them."""
    points = np.asarray(path, dtype=np.float64)
    counts = np.maximum(1, np.ceil(np.linalg.norm(np.diff(points, axis=0), axis=1) / step)).astype(int)
    along = np.interp(np.arange(counts.sum() + 1), np.append(0, np.cumsum(counts)), np.arange(len(points)))
    return np.column_stack([np.interp(along, np.arange(len(points)), column) for column in points.T])


def sampled_trajectory(trajectory: Trajectory, step: float = STEP) -> Floats:
    """Return configurations about `step` apart on the cubics by which a controller joins a trajectory."""
    times, positions = trajectory.times, trajectory.positions
    if len(times) == 1:
        return positions
    counts = np.maximum(2, np.ceil(np.linalg.norm(np.diff(positions, axis=0), axis=1) / step)).astype(int)
    moments = np.interp(np.arange(counts.sum() + 1), np.append(0, np.cumsum(counts)), times)
    return np.asarray(CubicHermiteSpline(times, positions, trajectory.velocities)(moments))


class MeshCheck:
    """Checks paths of one robot. Without an SRDF, only links that share a joint may touch."""

    def __init__(self, urdf: Path, srdf: Path | None = None) -> None:
        self.urdf = yourdfpy.URDF.load(str(urdf), load_meshes=False, build_scene_graph=False)
        children = {joint.child for joint in self.urdf.robot.joints}
        (self.root,) = (link.name for link in self.urdf.robot.links if link.name not in children)
        self.parts = [
            (
                _urdf_part(link.name, collision.geometry, Path(urdf).absolute().parent),
                _or_identity(collision.origin),
            )
            for link in self.urdf.robot.links
            for collision in link.collisions
        ]
        if srdf is None:
            self.allowed = {frozenset((joint.parent, joint.child)) for joint in self.urdf.robot.joints}
        else:
            pairs = ElementTree.parse(srdf).getroot().iter("disable_collisions")
            self.allowed = {frozenset((pair.get("link1"), pair.get("link2"))) for pair in pairs}

    def link_poses(self, request: Request, joint_names: Sequence[str], samples: Floats) -> dict[str, Floats]:
        """Return each link's poses in the world: (n, 4, 4), or (1, 4, 4) if no planned joint moves it."""
        positions = {name: np.array([value]) for name, value in request.start.items()}
        positions |= dict(zip(joint_names, samples.T, strict=True))
        poses = {self.root: _or_identity(request.root_pose)[None]}
        waiting = [self.root]
        for parent in waiting:
            for joint in self.urdf.robot.joints:
                if joint.parent == parent:
                    poses[joint.child] = poses[parent] @ self._across(joint, positions)
                    waiting.append(joint.child)
        return poses

    def _across(self, joint: Any, positions: Mapping[str, Floats]) -> Floats:
        origin = _or_identity(joint.origin)
        if joint.type == "fixed":
            return origin
        amount, axis = self._position(joint, positions), joint.axis / np.linalg.norm(joint.axis)
        motion = np.tile(np.eye(4), (len(amount), 1, 1))
        if joint.type == "prismatic":
            motion[:, :3, 3] = amount[:, None] * axis
        else:
            motion[:, :3, :3] = Rotation.from_rotvec(amount[:, None] * axis).as_matrix()
        return origin @ motion

    def _position(self, joint: Any, positions: Mapping[str, Floats]) -> Floats:
        if joint.mimic is not None:
            leader = self._position(self.urdf.joint_map[joint.mimic.joint], positions)
            return np.asarray(joint.mimic.multiplier * leader + joint.mimic.offset)
        if joint.name in positions:
            return positions[joint.name]
        lower, upper = (
            (0, 0) if joint.type == "continuous" else (joint.limit.lower or 0, joint.limit.upper or 0)
        )
        return np.array([0.0 if lower <= 0 <= upper else (lower + upper) / 2])

    def first_contact(
        self, scene: Scene, request: Request, joint_names: Sequence[str], path: ArrayLike, step: float = STEP
    ) -> Contact | None:
        """Return a contact along the polyline `path` (n, dof), or None. One row checks one configuration.

        As in MoveIt, two bodies that the planned joints do not move are not checked against each other.
        """
        samples = sampled(path, step)
        samples = (
            np.repeat(samples, 2, axis=0) if len(samples) == 1 else samples
        )  # so that it counts as moving
        links = self.link_poses(request, joint_names, samples)
        robot = [Placed(part, links[part.name] @ origin) for part, origin in self.parts]
        touching: dict[frozenset[str], bool] = {}
        for held in request.held:
            robot += [Placed(_part(held.name, shape), links[held.link] @ shape.pose) for shape in held.shapes]
            touching |= {frozenset((held.name, link)): True for link in (held.link, *held.touch_links)}
        allowed = dict.fromkeys(self.allowed, True) | dict(scene.allowed) | touching
        for first, second, index in _contacts(robot, scene, allowed):
            return Contact(first, second, samples[index])
        return None


def _contacts(
    robot: Sequence[Placed], scene: Scene, allowed: Mapping[frozenset[str], bool]
) -> Iterator[tuple[str, str, int]]:
    def checked(first: str, second: str) -> bool:
        return first != second and not allowed.get(frozenset((first, second)), False)

    moving = [placed for placed in robot if len(placed.poses) > 1]
    world = [
        Placed(_part(body.name, shape), shape.pose[None]) for body in scene.obstacles for shape in body.shapes
    ]
    pairs = [(a, b, 0.0) for a, b in combinations(robot, 2) if max(len(a.poses), len(b.poses)) > 1]
    pairs += [(a, b, scene.padding.get(a.part.name, 0.0)) for a in moving for b in world]
    for a, b, margin in pairs:
        if checked(a.part.name, b.part.name):
            yield from ((a.part.name, b.part.name, index) for index in _pair_contacts(a, b, margin))
    for cloud in scene.clouds:
        tree = KDTree(cloud.points)
        for a in moving:
            if checked(a.part.name, cloud.name):
                margin = scene.padding.get(a.part.name, 0.0)
                yield from ((a.part.name, cloud.name, i) for i in _cloud_contacts(a, cloud, tree, margin))


def _pair_contacts(a: Placed, b: Placed, margin: float) -> Iterator[int]:
    centres = a.poses[:, :3, :3] @ a.part.centre + a.poses[:, :3, 3] - b.poses[:, :3, 3]
    in_b = (centres[:, None] @ b.poses[:, :3, :3])[:, 0]
    near = _box_distance(b.part, in_b) <= np.linalg.norm(a.part.half_size) + margin
    candidates = np.flatnonzero(near)
    if not len(candidates):
        return
    poses = _inverse(b.poses) @ a.poses
    poses = poses[candidates]
    travel, at = _travel(a.part, poses), 0
    while at < len(poses):
        gap = _hull_gap(a.part, poses[at], b.part) - margin
        if gap <= 0 and _touch(a.part, poses[at], b.part, margin):
            yield int(candidates[at])
        at = max(at + 1, int(travel.searchsorted(travel[at] + max(gap, 1e-12))))


def _cloud_contacts(a: Placed, cloud: Cloud, tree: KDTree, margin: float) -> Iterator[int]:
    point = _primitive(cloud.name, Kind.BOX if cloud.cubes else Kind.SPHERE, np.full(3, cloud.half_size))
    reach = cloud.half_size * (np.sqrt(3) if cloud.cubes else 1) + margin
    poses = np.linalg.inv(cloud.pose) @ a.poses
    travel, at, look_ahead = _travel(a.part, poses), 0, 0.05
    while at < len(poses):
        turn, shift = poses[at, :3, :3], poses[at, :3, 3]
        radius = np.linalg.norm(a.part.half_size) + reach + look_ahead
        points = cloud.points[tree.query_ball_point(turn @ a.part.centre + shift, radius)]
        to_box = _box_distance(a.part, (points - shift) @ turn) - reach
        gap = to_box[to_box > 0].min(initial=look_ahead)
        for position in points[to_box <= 0]:
            pose = poses[at].copy()
            pose[:3, 3] -= position
            to_hull = _hull_gap(a.part, pose, point) - margin
            if to_hull <= 0 and _touch(a.part, pose, point, margin):
                yield at
            gap = min(gap, to_hull)
        at = max(at + 1, int(travel.searchsorted(travel[at] + gap)))


def _travel(part: Part, poses: Floats) -> Floats:
    """Return a running bound (n,) [m] on how far any point of the part has moved."""
    steps = np.diff(poses[:, :3], axis=0)
    shifts = np.linalg.norm(steps[:, :, :3] @ part.centre + steps[:, :, 3], axis=1)
    # The difference of two rotations has two equal singular values and a zero one.
    turns = np.linalg.norm(steps[:, :, :3], axis=(1, 2)) / np.sqrt(2) * np.linalg.norm(part.half_size)
    return np.concatenate([[0.0], np.cumsum(shifts + turns)])


def _box_distance(part: Part, points: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.maximum(np.abs(points - part.centre) - part.half_size, 0), axis=1))


def _inverse(poses: Floats) -> Floats:
    inverse = poses.copy()
    inverse[:, :3, :3] = poses[:, :3, :3].transpose(0, 2, 1)
    inverse[:, :3, 3] = -(poses[:, None, :3, 3] @ poses[:, :3, :3])[:, 0]
    return inverse


_IDENTITY = coal.Transform3s()
_DISTANCE = coal.DistanceRequest()
_DISTANCE.enable_signed_distance = False


def _transform(pose: Floats) -> Any:
    return coal.Transform3s(pose[:3, :3].copy(), pose[:3, 3].copy())


def _hull_gap(a: Part, a_in_b: Floats, b: Part) -> float:
    distance = coal.distance(a.hull, _transform(a_in_b), b.hull, _IDENTITY, _DISTANCE, coal.DistanceResult())
    return float(distance) - GJK_SLACK


def _touch(a: Part, a_in_b: Floats, b: Part, margin: float) -> bool:
    request = coal.CollisionRequest()
    request.security_margin = margin
    if coal.collide(a.exact, _transform(a_in_b), b.exact, _IDENTITY, request, coal.CollisionResult()):
        return True
    # To coal a mesh is only a surface.
    return _inside(a, a_in_b, b) or _inside(b, _inverse(a_in_b[None])[0], a)


def _inside(inner: Part, inner_in_outer: Floats, outer: Part) -> bool:
    """Say whether a point of one part lies within the other's mesh, by its winding number."""
    own_point = inner.centre if inner.triangles is None else inner.triangles[0, 0]
    point = inner_in_outer[:3, :3] @ own_point + inner_in_outer[:3, 3]
    if outer.triangles is None or _box_distance(outer, point[None])[0] > 0:
        return False
    rays = outer.triangles - point
    a, b, c = (rays / np.linalg.norm(rays, axis=2, keepdims=True)).transpose(1, 0, 2)
    angles = 2 * np.arctan2((a * np.cross(b, c)).sum(axis=1), 1 + (a * b + b * c + c * a).sum(axis=1))
    return bool(abs(angles.sum()) > 3 * np.pi)  # 4 pi inside; an open sheet gives at most 2 pi


def _or_identity(pose: Floats | None) -> Floats:
    return np.eye(4) if pose is None else pose


def _part(name: str, shape: Shape) -> Part:
    return _primitive(name, shape.kind, shape.half_size) if shape.mesh is None else _mesh(name, *shape.mesh)


def _primitive(name: str, kind: Kind, half_size: Floats) -> Part:
    if kind == Kind.BOX:
        solid = coal.Box(*2 * half_size)
    elif kind == Kind.CYLINDER:
        solid = coal.Cylinder(half_size[0], 2 * half_size[2])
    else:
        solid = coal.Sphere(half_size[0])
    return Part(name, solid, solid, np.zeros(3), half_size)


def _mesh(name: str, vertices: Floats, faces: Any) -> Part:
    model = coal.BVHModelOBBRSS()
    model.beginModel(len(faces), len(vertices))
    model.addVertices(np.array(vertices, dtype=np.float64))
    model.addTriangles(np.array(faces, dtype=np.int64))
    model.endModel()
    solid = vertices
    if np.linalg.matrix_rank(vertices - vertices[0], tol=1e-6) < 3:  # a flat mesh has no hull
        solid = np.concatenate([vertices, *(vertices + 1e-5 * axis for axis in np.eye(3))])
    corners = coal.StdVec_Vec3s()
    corners.extend(solid[ConvexHull(solid).vertices])
    lowest, highest = vertices.min(axis=0), vertices.max(axis=0)
    hull = coal.Convex.convexHull(corners, False, "Qt")
    return Part(name, model, hull, (lowest + highest) / 2, (highest - lowest) / 2, vertices[faces])


def _urdf_part(name: str, geometry: Any, folder: Path) -> Part:
    if geometry.box is not None:
        return _primitive(name, Kind.BOX, geometry.box.size / 2)
    if geometry.cylinder is not None:
        radius, length = geometry.cylinder.radius, geometry.cylinder.length
        return _primitive(name, Kind.CYLINDER, np.array([radius, radius, length / 2]))
    if geometry.sphere is not None:
        return _primitive(name, Kind.SPHERE, np.full(3, geometry.sphere.radius))
    address = geometry.mesh.filename.split("://")[-1]
    mesh = trimesh.load_mesh(
        next(up / address for up in (folder, *folder.parents) if (up / address).is_file())
    )
    scale = 1.0 if geometry.mesh.scale is None else geometry.mesh.scale
    return _mesh(name, np.asarray(mesh.vertices) * scale, np.asarray(mesh.faces))
