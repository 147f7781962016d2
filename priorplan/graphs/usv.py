"""The boat's graph."""

from typing import Any

from priorplan.graphs.description import BOOLEAN, Argument, Node, Options, System


def _nodes(options: Options) -> list[Node]:
    policy = {"method": options["method"], "model": options["model"]}
    voyage = {"vessel": options["vessel"], "route_file": options["route_file"]}
    defaults: dict[str, Any] = {}
    remappings: dict[str, str] = {}
    if mavros := options["mavros"].rstrip("/"):
        defaults["enable_stamped_cmd_vel"] = True
        remappings["odom"] = f"{mavros}/local_position/odom"
        remappings["fix"] = f"{mavros}/global_position/global"
        remappings["cmd_vel"] = f"{mavros}/setpoint_velocity/cmd_vel"
    if under_nav2 := options["nav2"] == "true":
        defaults["nav2"] = True
        remappings |= {"cmd_vel": "cmd_vel_nav", "costmap": "local_costmap/costmap"}
    nodes = [Node("weight_policy", policy), Node("dwa_planner", policy | voyage, defaults, remappings)]
    if options["sim"] == "builtin":
        world = {"map_file": options["map_file"], "traffic_file": options["traffic_file"]}
        nodes.append(Node("usv_sim", voyage | world, {"demo": not under_nav2}))
    return nodes


SYSTEM = System(
    "usv",
    simulators=("builtin", "gazebo"),
    arguments=(
        Argument("vessel", "patrol, otter, wamv or your own YAML file; unset, patrol."),
        Argument("method", "learned, fixed, paper, a, b1 or b2; unset, learned."),
        Argument("model", "What `train` made for the method; unset, the shipped one."),
        Argument("route_file", "A route to follow from the start; unset, a simulator's demo task."),
        Argument("map_file", "The obstacles to simulate."),
        Argument("traffic_file", "The other ships for the built-in simulator."),
        Argument("mavros", "With sim:=none, the namespace of the MAVROS to connect to, such as /mavros."),
        Argument("nav2", "Be Nav2's controller server, with cmd_vel_nav as the output.", "false", BOOLEAN),
    ),
    nodes=_nodes,
)
