"""The arm's graph."""

from priorplan.graphs.description import Argument, Node, Options, System, shipped


def _nodes(options: Options) -> list[Node]:
    robot = {"robot_description": options["urdf"], "robot_description_semantic": options["srdf"]}
    model = {"model": options["model"]}
    nodes = [
        Node("sample_server", robot | model),
        Node("arm_planner", robot | model | {"joint_limits": options["joint_limits"]}),
    ]
    if options["sim"] == "mujoco":
        nodes.append(Node("arm_sim", robot))
    return nodes


SYSTEM = System(
    "arm",
    simulators=("mujoco",),
    arguments=(
        Argument("urdf", "Your arm's URDF or xacro; unset, the default arm."),
        Argument("srdf", "Its SRDF."),
        Argument("joint_limits", "Its MoveIt joint_limits.yaml."),
        Argument("model", "A sampler trained for it; unset, the shipped one if it fits."),
    ),
    nodes=_nodes,
    urdf=lambda options: options["urdf"] or shipped("urdf/arm.urdf"),
)
