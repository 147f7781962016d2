"""A robot from its URDF, SRDF and joint limits."""

from collections.abc import Mapping

from manipulator_sampler.formats.limits import with_follower_limits, with_limits
from manipulator_sampler.formats.srdf import with_srdf, without_srdf
from manipulator_sampler.formats.urdf import read_urdf
from manipulator_sampler.robot import Robot
from priorplan_core.documents import read_document
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath, read_yaml
from priorplan_core.paths import data_path

DEFAULT_URDF = data_path("urdf/arm.urdf")
DEFAULT_SRDF = data_path("urdf/arm.srdf")
DEFAULT_LIMITS = data_path("config/arm/joint_limits.yaml")


def load_robot(
    urdf: FilePath | None = None,
    srdf: FilePath | None = None,
    joint_limits: FilePath | None = None,
    xacro_args: Mapping[str, str] | None = None,
) -> Robot:
    """Read a robot; without a URDF, the default arm.

    `urdf` and `srdf` are each a file, plain or xacro, or the XML itself. Without an SRDF all joints form one
    group, and only neighbouring links may touch. `joint_limits` is MoveIt's joint_limits.yaml.
    """
    if urdf is None:
        urdf, srdf, joint_limits = DEFAULT_URDF, srdf or DEFAULT_SRDF, joint_limits or DEFAULT_LIMITS
    document = read_document(urdf, "URDF", xacro_args or {})
    robot = Robot(document.root.get("name", ""), *read_urdf(document), groups={})
    if not robot.default_positions():
        raise InputError("has no revolute, continuous or prismatic joint to plan", document.source)
    if srdf is None:
        robot = without_srdf(robot)
    else:
        robot = with_srdf(robot, read_document(srdf, "SRDF", xacro_args or {}))
    if joint_limits is not None:
        robot = with_limits(robot, read_yaml(joint_limits), joint_limits)
    return with_follower_limits(robot)
