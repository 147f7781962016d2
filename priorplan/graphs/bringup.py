"""Several systems at once, each in a namespace of its own name."""

from priorplan.graphs import SYSTEMS
from priorplan.graphs.assembly import EVERY_NODE, Process, Sections, arguments_of, assemble, options_of
from priorplan.graphs.description import Argument, Options
from priorplan_core.errors import InputError, unknown_name

_SHARED = ("rviz", "params_file", "use_sim_time")
_SIMULATORS = ("default", "builtin", "mujoco", "gazebo", "none")

ARGUMENTS = [
    Argument("systems", "Which systems to start, with commas between them.", ",".join(SYSTEMS)),
    Argument("sim", "The simulator; a system that lacks it uses its default.", "default", _SIMULATORS),
    Argument("namespace", "Namespace above the systems' own."),
    Argument("params_file", "Parameters that replace the shipped ones, for any of the systems."),
    Argument("rviz", "Open rviz for each system.", "true", ("true", "false")),
    *(argument for argument in arguments_of(SYSTEMS["arm"]) if argument.name == "use_sim_time"),
    *(
        argument._replace(name=f"{system.name}_{argument.name}")
        for system in SYSTEMS.values()
        for argument in system.arguments
    ),
]


def assemble_all(given: Options, overrides: Sections = ()) -> list[Process]:
    """Return what bringup.launch.py starts."""
    options = options_of(ARGUMENTS, given)
    processes: list[Process] = []
    for name in dict.fromkeys(name.strip() for name in options["systems"].split(",")):
        if name not in SYSTEMS:
            raise InputError(unknown_name("system", name, SYSTEMS), place="systems")
        system = SYSTEMS[name]
        own = {argument.name: options[f"{name}_{argument.name}"] for argument in system.arguments}
        own |= {shared: options[shared] for shared in _SHARED}
        own["namespace"] = f"{options['namespace'].strip('/')}/{name}"
        if options["sim"] in (*system.simulators, "none"):
            own["sim"] = options["sim"]
        # Each system follows its own simulator's clock. The first one's is also /clock.
        processes += assemble(system, own, [(EVERY_NODE, {"global_clock": not processes}), *overrides])
    return processes
