"""Turns a graph into a description for `ros2 launch`."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnShutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from priorplan.graphs.assembly import Process, arguments_of, assemble
from priorplan.graphs.description import Argument, Options, System
from priorplan_core.errors import EXIT_BAD_INPUT, InputError


def describe_system(system: System) -> LaunchDescription:
    """Return the launch description of one system."""
    return describe(arguments_of(system), lambda options: assemble(system, options))


def describe(arguments: Sequence[Argument], graph: Callable[[Options], list[Process]]) -> LaunchDescription:
    """Return a description that declares the arguments, and starts the graph that their values give."""

    def start(context: Any) -> list[Any]:
        options = {argument.name: context.launch_configurations[argument.name] for argument in arguments}
        if not options["namespace"].startswith("/"):  # below that of an including file's PushROSNamespace
            above = context.launch_configurations.get("ros_namespace", "")
            options["namespace"] = f"{above}/{options['namespace']}"
        processes = graph(options)
        folder = Path(tempfile.mkdtemp(prefix="priorplan-"))
        remove = OnShutdown(on_shutdown=lambda *_: shutil.rmtree(folder, ignore_errors=True))
        return [RegisterEventHandler(remove), *(_action(process, folder) for process in processes)]

    return LaunchDescription([*map(_declaration, arguments), OpaqueFunction(function=start)])


def _declaration(argument: Argument) -> DeclareLaunchArgument:
    # launch's own check of choices would refuse True and False, which Nav2's launch files pass on.
    choices = f" One of: {', '.join(argument.choices)}." if argument.choices else ""
    return DeclareLaunchArgument(
        argument.name, default_value=argument.default, description=argument.description + choices
    )


def _action(process: Process, folder: Path) -> Node:
    node = process.node
    return Node(
        package=node.package,
        executable=node.executable,
        name=node.executable,
        namespace=process.namespace,
        arguments=list(node.arguments),
        parameters=[process.write_parameters(folder)],
        remappings=list(node.remappings.items()),
        additional_env=dict(node.environment),
        output="screen",
        on_exit=_end_on_bad_input if node.package == "priorplan" else None,
    )


def _end_on_bad_input(event: Any, _context: Any) -> None:
    """A node that refuses its parameters fails the launch, so that its reason stays on the screen."""
    if event.returncode == EXIT_BAD_INPUT:
        raise InputError("refused its parameters; the reason is above", event.process_name)
