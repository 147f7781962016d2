"""The wheel-legged robot's graph."""

from priorplan.graphs.description import Argument, Node, Options, System, shipped


def _nodes(options: Options) -> list[Node]:
    robot, simulated = {"robot": options["robot"]}, options["sim"] != "none"
    nodes = [
        Node("obstacle_detector", robot),
        Node("keyframe_planner", robot | {"model": options["model"]}),
        Node("motion_controller", robot),
    ]
    if options["sim"] == "mujoco":
        nodes.append(Node("wheel_leg_sim", robot | {"terrain": options["terrain"], "demo": options["demo"]}))
    elif not simulated:
        nodes.append(Node("ros2_control_adapter", robot))
    return nodes


SYSTEM = System(
    "wheel_leg",
    simulators=("mujoco", "gazebo"),
    arguments=(
        Argument("robot", "Your robot's URDF; unset, the reference robot."),
        Argument("model", "A network trained for it; unset, the shipped one."),
        Argument("terrain", "The terrain file to simulate; unset, the demo course."),
        Argument("demo", "Drive the simulated course; false, wait for your cmd_vel. Unset, true."),
    ),
    nodes=_nodes,
    urdf=lambda options: options["robot"] or shipped("urdf/wheel_leg.urdf"),
)
