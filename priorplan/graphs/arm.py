"""The arm's graph."""

from priorplan.graphs.description import BOOLEAN, Argument, Node, Options, System, shipped


def _nodes(options: Options) -> list[Node]:
    robot = {
        "robot_description": options["urdf"],
        "robot_description_semantic": options["srdf"],
        "joint_limits": options["joint_limits"],
        "xacro_args": options["xacro_args"].split() or "",
    }
    model = {"model": options["model"]}
    task = {"scene": options["scene"], "request": options["request"]}
    is_simulated = options["sim"] == "mujoco"
    demo = {}
    if is_simulated and not options["urdf"]:
        demo = {name: shipped(f"config/arm/{name}.yaml") for name in task}
    controller = (
        {"joint_trajectory": f"{options['controller']}/joint_trajectory"} if options["controller"] else {}
    )
    nodes = [
        Node("sample_server", robot | model),
        Node("arm_planner", robot | model | task, defaults=demo),
        Node("arm_executor", remappings=controller),
    ]
    if is_simulated:
        wanted = {"demo": False} if options["demo"] == "false" else {}
        nodes.append(Node("arm_sim", robot | task | wanted, defaults=demo, remappings=controller))
    return nodes


SYSTEM = System(
    "arm",
    simulators=("mujoco",),
    arguments=(
        Argument("urdf", "Your arm's URDF or xacro; unset, the default arm."),
        Argument("srdf", "Its SRDF."),
        Argument("xacro_args", "The xacro's arguments, as 'NAME:=VALUE NAME:=VALUE'."),
        Argument("joint_limits", "Its MoveIt joint_limits.yaml."),
        Argument("model", "A sampler trained for it; unset, the shipped one if it fits."),
        Argument(
            "scene",
            "Its surroundings, a PlanningScene as YAML; unset, the demo's for the simulated default arm.",
        ),
        Argument("request", "Its task, a MotionPlanRequest as YAML; unset, likewise."),
        Argument("demo", "With a simulator, run that task at once.", "true", BOOLEAN),
        Argument(
            "controller", "The joint trajectory controller's name; unset, the topic is joint_trajectory."
        ),
    ),
    nodes=_nodes,
    urdf=lambda options: options["urdf"] or shipped("urdf/arm.urdf"),
)
