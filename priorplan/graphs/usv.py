"""The boat's graph."""

from priorplan.graphs.description import Argument, Node, Options, System


def _nodes(options: Options) -> list[Node]:
    model = {"model": options["model"]}
    voyage = {"vessel": options["vessel"], "route_file": options["route_file"]}
    nodes = [Node("weight_policy", model), Node("dwa_planner", model | voyage)]
    if options["sim"] == "builtin":
        nodes.append(Node("usv_sim", voyage | {"map_file": options["map_file"]}))
    return nodes


SYSTEM = System(
    "usv",
    simulators=("builtin", "gazebo"),
    arguments=(
        Argument("vessel", "patrol, otter, wamv or your own YAML file; unset, patrol."),
        Argument("model", "A trained policy; unset, the shipped one."),
        Argument("route_file", "A route to follow from the start; unset, a simulator's demo task."),
        Argument("map_file", "The obstacles to simulate."),
    ),
    nodes=_nodes,
)
