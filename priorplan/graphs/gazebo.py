"""What `sim:=gazebo` adds to a system's planners."""

import os

from priorplan.graphs.description import BOOLEAN, Argument, Node, Options, System, shipped

ARGUMENTS = [
    Argument("gui", "With Gazebo, open its window.", "false", BOOLEAN),
    Argument("world", "With Gazebo, your own copy of the world's SDF file; unset, the shipped one."),
]
SHARED = {"timeout_scale": 5.0}  # without a graphics card, Gazebo is slower than real time


def nodes(system: System, options: Options) -> list[Node]:
    """Return the node that runs Gazebo, with the arguments of the built-in simulator, and ros_gz_bridge."""
    built_in = system.nodes({**options, "sim": system.simulators[0]})
    (simulator,) = (node for node in built_in if node.executable == f"{system.name}_sim")
    # Gazebo's topics have no namespaces. A partition keeps two of its servers apart.
    namespace = options["namespace"].strip("/").replace("/", "_")
    apart = {"GZ_PARTITION": os.environ.get("GZ_PARTITION", "") + namespace} if namespace else {}
    parameters = {**simulator.parameters, "gui": options["gui"] == "true", "world": options["world"]}
    topics = {"config_file": shipped(f"config/{system.name}/gazebo_bridge.yaml")}
    return [
        simulator._replace(executable=f"{system.name}_gazebo", parameters=parameters, environment=apart),
        Node("parameter_bridge", defaults=topics, package="ros_gz_bridge", environment=apart),
    ]
