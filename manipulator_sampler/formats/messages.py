"""The fields of MoveIt's messages, validated alike from YAML and from live messages.

A vector is `{x, y, z}`, as ROS prints it, or a list, as MotionBenchMaker writes it. A field that is left out
has the message's default. A field that the message does not have is an error: a misspelt `collision_objects`
would otherwise be an empty scene.
"""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    NonNegativeFloat,
    PlainValidator,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from manipulator_sampler import shapes
from manipulator_sampler.formats.meshes import MAX_COORDINATE
from priorplan_core.arrays import Floats
from priorplan_core.errors import shown, unknown_name
from priorplan_core.files import FilePath
from priorplan_core.settings import input_error

MAX_OBJECTS = 100_000  # and the entries of any other list
MAX_GOALS = 1000
MAX_HELD = 1000
MAX_MATRIX_NAMES = 2000

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Length = Annotated[float, Field(ge=0, le=MAX_COORDINATE)]


class Message(BaseModel):
    """Base of the message types."""

    model_config = ConfigDict(
        extra="forbid",
        from_attributes=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )
    unused: ClassVar[frozenset[str]] = frozenset()  # fields of the real message that cannot affect a plan

    @classmethod
    def parse(cls, values: Any, source: FilePath) -> Self:
        """Validate plain data, or a live message, that came from `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise input_error(error, cls, source, "field") from None

    @model_validator(mode="before")
    @classmethod
    def _without_unused(cls, values: Any) -> Any:
        if isinstance(values, dict):
            return {
                key: value for key, value in values.items() if value is not None and key not in cls.unused
            }
        if values is None:
            raise ValueError(f"is empty; expected the fields {', '.join(cls.model_fields)}")
        if isinstance(values, str | bytes | int | float | list):
            raise ValueError(f"expected the fields {', '.join(cls.model_fields)}, got {shown(values)}")
        return values


def _list(most: int = MAX_OBJECTS) -> Any:
    """Declare a list that may be left out. Its first wrong entry ends the check, however many follow."""
    return Field(default_factory=list, max_length=most, fail_fast=True)


def _components(names: str) -> Callable[[Any], Any]:
    def listed(value: Any) -> Any:
        if isinstance(value, dict) and value.keys() <= set(names):
            return [value.get(name, float(name == "w")) for name in names]
        if hasattr(value, names[-1]):
            return [getattr(value, name) for name in names]
        if not isinstance(value, list | tuple | np.ndarray) or len(value) != len(names):
            raise ValueError(f"expected [{', '.join(names)}] or those fields, got {shown(value)}")
        return value

    return listed


def _constant(*names: str, first: int = 0) -> BeforeValidator:
    """Read a message's constant, given by its number or its name, as its name."""

    def named(value: Any) -> str:
        if isinstance(value, bytes | str) and len(value) == 1 and ord(value) < ord(" "):
            value = ord(value)  # a `byte` field, live or as ROS prints it
        numbered = {str(number): name for number, name in enumerate(names, first)}
        name = numbered.get(str(value), str(value).lower())
        if name not in names:
            raise ValueError(
                unknown_name("value", value, (f"{name} ({key})" for key, name in numbered.items()))
            )
        return name

    return BeforeValidator(named)


def _rows(read_row: Callable[[Any], Any], kinds: str, wanted: str) -> PlainValidator:
    """Read a list of triples as one array; a model for each row would take seconds on a large mesh."""

    def array(rows: Any) -> Any:
        try:
            table = rows if isinstance(rows, np.ndarray) else np.array([read_row(row) for row in rows])
            if table.size == 0 or (table.dtype.kind in kinds and table.shape[1:] == (3,)):
                return table.reshape(-1, 3)
        except (TypeError, ValueError, KeyError):
            pass
        raise ValueError(f"expected a list of {wanted}, got {shown(rows)}")

    return PlainValidator(array)


def _unwrapped(field: str) -> Callable[[Any], Any]:
    """Read a message of one field as that field, which a file may also give directly."""
    return lambda value: value.get(field, value) if isinstance(value, dict) else getattr(value, field, value)


def _octets(values: Any) -> bytes:
    try:
        return (
            values
            if isinstance(values, bytes)
            else np.array(values, dtype=np.int16).astype(np.uint8).tobytes()
        )
    except (TypeError, ValueError, OverflowError):
        raise ValueError(
            "expected a list of bytes; give `ros2 topic echo` the option --full-length"
        ) from None


Vector = Annotated[tuple[Coordinate, Coordinate, Coordinate], BeforeValidator(_components("xyz"))]
Quaternion = Annotated[
    tuple[Coordinate, Coordinate, Coordinate, Coordinate], BeforeValidator(_components("xyzw"))
]


def _matrix(position: Vector, orientation: Quaternion) -> Floats:
    if max(map(abs, orientation[:3])) > 1e-12:
        return shapes.pose(position, orientation)
    matrix = np.eye(4)  # also for an unset quaternion, as in MoveIt
    matrix[:3, 3] = position
    return matrix


class Header(Message):
    unused = frozenset({"stamp", "seq"})
    frame_id: str = ""


class Stamped(Message):
    header: Header = Field(default_factory=Header)


class Pose(Message):
    position: Vector = (0, 0, 0)
    orientation: Quaternion = (0, 0, 0, 1)

    def matrix(self) -> Floats:
        """Return the pose (4, 4)."""
        return _matrix(self.position, self.orientation)


class Transform(Message):
    translation: Vector = (0, 0, 0)
    rotation: Quaternion = (0, 0, 0, 1)

    def matrix(self) -> Floats:
        """Return the pose (4, 4)."""
        return _matrix(self.translation, self.rotation)


class TransformStamped(Stamped):
    child_frame_id: str = ""
    transform: Transform = Field(default_factory=Transform)


class SolidPrimitive(Message):
    unused = frozenset({"polygon"})  # of a prism, which is refused
    type: Annotated[str, _constant("box", "sphere", "cylinder", "cone", "prism", first=1)]
    dimensions: Annotated[list[Length], FailFast()]


class Mesh(Message):
    vertices: Annotated[Any, _rows(_components("xyz"), "fiu", "[x, y, z]")] = ()
    triangles: Annotated[Any, _rows(_unwrapped("vertex_indices"), "iu", "three vertex indices")] = ()
    resource: str = ""  # MotionBenchMaker's way: a file, and its scale
    dimensions: Vector = (1, 1, 1)


class BoundingVolume(Message):
    primitives: list[SolidPrimitive] = _list()
    primitive_poses: list[Pose] = _list()
    meshes: list[Mesh] = _list()
    mesh_poses: list[Pose] = _list()


class CollisionObject(Stamped, BoundingVolume):
    unused = frozenset({"type", "plane_poses"})
    id: str = ""
    pose: Pose = Field(default_factory=Pose)
    planes: list[Any] = _list()
    subframe_names: list[str] = _list()
    subframe_poses: list[Pose] = _list()
    operation: Annotated[str, _constant("add", "remove", "append", "move")] = "add"


class AttachedCollisionObject(Message):
    unused = frozenset({"detach_posture", "weight"})
    link_name: str = ""
    object: CollisionObject
    touch_links: list[str] = _list()


class JointState(Message):
    unused = frozenset({"header", "effort"})
    name: list[str] = _list()
    position: list[float] = _list()
    # A driver that measures no velocity sends NaN.
    velocity: list[Annotated[float, Field(allow_inf_nan=True)]] = _list()


class MultiDofJointState(Stamped):
    unused = frozenset({"twist", "wrench"})
    joint_names: list[str] = _list()
    transforms: list[Transform] = _list()


class RobotState(Message):
    unused = frozenset({"is_diff"})
    joint_state: JointState = Field(default_factory=JointState)
    multi_dof_joint_state: MultiDofJointState = Field(default_factory=MultiDofJointState)
    attached_collision_objects: list[AttachedCollisionObject] = _list(MAX_HELD)


class AllowedCollisionMatrix(Message):
    entry_names: list[str] = _list(MAX_MATRIX_NAMES)
    entry_values: list[Annotated[list[bool], FailFast(), BeforeValidator(_unwrapped("enabled"))]] = _list(
        MAX_MATRIX_NAMES
    )
    default_entry_names: list[str] = _list()
    default_entry_values: list[bool] = _list()


class LinkPadding(Message):
    link_name: str
    padding: Length = 0.0


class LinkScale(Message):
    link_name: str
    scale: PositiveFloat = 1.0


class Octomap(Message):
    unused = frozenset({"header"})
    binary: bool = False
    id: str = ""
    resolution: Length = 0.0
    data: Annotated[bytes, PlainValidator(_octets)] = b""


class OctomapWithPose(Stamped):
    origin: Pose = Field(default_factory=Pose)
    octomap: Octomap = Field(default_factory=Octomap)


class PlanningSceneWorld(Message):
    collision_objects: list[CollisionObject] = _list()
    octomap: OctomapWithPose = Field(default_factory=OctomapWithPose)


class PlanningScene(Message):
    unused = frozenset({"name", "robot_model_name", "object_colors", "is_diff"})
    robot_state: RobotState = Field(default_factory=RobotState)
    fixed_frame_transforms: list[TransformStamped] = _list()
    allowed_collision_matrix: AllowedCollisionMatrix = Field(default_factory=AllowedCollisionMatrix)
    link_padding: list[LinkPadding] = _list()
    link_scale: list[LinkScale] = _list()
    world: PlanningSceneWorld = Field(default_factory=PlanningSceneWorld)


class JointConstraint(Message):
    unused = frozenset({"weight"})
    joint_name: str
    position: float
    tolerance_above: NonNegativeFloat = 0.0
    tolerance_below: NonNegativeFloat = 0.0


class PositionConstraint(Stamped):
    unused = frozenset({"weight"})
    link_name: str = ""
    target_point_offset: Vector = (0, 0, 0)
    constraint_region: BoundingVolume


class OrientationConstraint(Stamped):
    unused = frozenset({"weight"})
    link_name: str = ""
    orientation: Quaternion
    absolute_x_axis_tolerance: NonNegativeFloat = 0.0
    absolute_y_axis_tolerance: NonNegativeFloat = 0.0
    absolute_z_axis_tolerance: NonNegativeFloat = 0.0
    parameterization: Annotated[str, _constant("xyz_euler_angles", "rotation_vector")] = "xyz_euler_angles"


class Constraints(Message):
    name: str = ""
    joint_constraints: list[JointConstraint] = _list()
    position_constraints: list[PositionConstraint] = _list()
    orientation_constraints: list[OrientationConstraint] = _list()
    visibility_constraints: list[Any] = _list()


class TrajectoryConstraints(Message):
    constraints: list[Any] = _list()


class MotionPlanRequest(Message):
    # The workspace bounds only a floating base, which we never move; the rest choose among MoveIt's planners.
    unused = frozenset(
        {"workspace_parameters", "pipeline_id", "planner_id", "num_planning_attempts", "smoothness_level"}
        | {"cartesian_speed_limited_link", "cartesian_speed_end_effector_link"}
    )
    start_state: RobotState = Field(default_factory=RobotState)
    goal_constraints: list[Constraints] = _list(MAX_GOALS)
    path_constraints: Constraints = Field(default_factory=Constraints)
    trajectory_constraints: TrajectoryConstraints = Field(default_factory=TrajectoryConstraints)
    reference_trajectories: list[Any] = _list()
    group_name: str = ""
    allowed_planning_time: NonNegativeFloat = 0.0
    max_velocity_scaling_factor: float = Field(0.0, ge=0, le=1)
    max_acceleration_scaling_factor: float = Field(0.0, ge=0, le=1)
    max_cartesian_speed: float = 0.0
