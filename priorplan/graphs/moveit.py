"""The default arm under MoveIt: the arm's graph with move_group, and MoveIt's parameters."""

from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path

from priorplan.graphs import arm
from priorplan.graphs.assembly import Process, arguments_of, assemble
from priorplan.graphs.description import Node, Options, shipped
from priorplan_core.errors import InputError

PIPELINE = "priorplan"

ARGUMENTS = [
    argument for argument in arguments_of(arm.SYSTEM) if argument.name in ("rviz", "namespace", "params_file")
]


def pipeline_file() -> Path:
    """Return the plugin's priorplan_planning.yaml, which is installed only if the plugin was built."""
    try:
        path = Path(get_package_share_path("priorplan_moveit_plugin"), "config", f"{PIPELINE}_planning.yaml")
        return path.resolve(strict=True)
    except (LookupError, OSError):
        raise InputError(
            "the MoveIt plugin is not built: install MoveIt, and run build-workspace --cmake-clean-cache"
        ) from None


def move_group_parameters() -> dict[str, Any]:
    """Return the configuration as move_group takes it."""
    return {
        "robot_description": shipped("urdf/arm.urdf").read_text("utf-8"),
        "robot_description_semantic": shipped("urdf/arm.srdf").read_text("utf-8"),
        "robot_description_planning": _read(shipped("config/arm/joint_limits.yaml")),
        **_read(shipped("config/arm/moveit.yaml")),
        "planning_pipelines": [PIPELINE],
        "default_planning_pipeline": PIPELINE,
        PIPELINE: _read(pipeline_file()),
    }


def moveit_py_parameters() -> dict[str, Any]:
    """Return the configuration as MoveItPy takes it."""
    return move_group_parameters() | {
        "planning_pipelines": {"pipeline_names": [PIPELINE]},
        "plan_request_params": {
            "planning_pipeline": PIPELINE,
            "planner_id": "auto",
            "planning_time": 5.0,
            "planning_attempts": 1,
            "max_velocity_scaling_factor": 1.0,
            "max_acceleration_scaling_factor": 1.0,
        },
    }


def assemble_with_move_group(given: Options) -> list[Process]:
    """Return what moveit.launch.py starts."""

    def nodes(options: Options) -> list[Node]:
        move_group = Node("move_group", defaults=move_group_parameters(), package="moveit_ros_move_group")
        return [
            *(node for node in arm.SYSTEM.nodes(options) if node.executable != "arm_executor"),
            move_group,
        ]

    # On the wall clock, so that a MoveItPy script needs no parameter to join in.
    options = {**given, "demo": "false", "use_sim_time": "false"}
    return assemble(arm.SYSTEM._replace(nodes=nodes), options, [("arm_sim", {"tell_moveit": True})])


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())
