import pytest
import yaml

from benchmarks.ros_launch import module_of
from priorplan.graphs import SYSTEMS
from priorplan.graphs.assembly import arguments_of, assemble
from priorplan.graphs.bringup import assemble_all
from priorplan_core.errors import InputError


def by_name(processes):
    return {f"{p.namespace.rstrip('/')}/{p.node.executable}": p for p in processes}


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_by_default_only_our_own_nodes_start_and_a_real_robot_is_not_enabled(system):
    assert all(argument.description for argument in arguments_of(system))
    for sim in (system.simulators[0], "none"):
        for process in assemble(system, {"rviz": "false", "sim": sim}):
            assert process.node.package == "priorplan"
            assert module_of(process.node.executable)
            assert (process.shared | process.own)["auto_enable"] == (sim != "none")
            is_simulator = process.node.executable.endswith("_sim")
            assert process.own["use_sim_time"] == (sim != "none" and not is_simulator)


def test_the_users_file_beats_the_shipped_one_and_an_argument_beats_both(tmp_path):
    (file := tmp_path / "mine.yaml").write_text(
        "/**: {ros__parameters: {vessel: wamv, timeouts: {odom: 0.5}}}\n"
        "dwa_planner: {ros__parameters: {required_sensors: [], model: null}}\n"
        "other: {dwa_planner: {ros__parameters: {frame: elsewhere}}}\n"
    )
    options = {"rviz": "false", "namespace": "fleet/one", "params_file": str(file), "vessel": "otter"}
    planner = by_name(assemble(SYSTEMS["usv"], options))["/fleet/one/dwa_planner"]
    written = yaml.safe_load(planner.write_parameters(tmp_path).read_text())
    own = written["/fleet/one/dwa_planner"]["ros__parameters"]
    assert (own["vessel"], own["timeouts.odom"], own["required_sensors"]) == ("otter", 0.5, [""])
    assert own["model"] == ""
    assert (written["/**"]["ros__parameters"] | own)["frame"] == "map"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot be read"),
        ("vessel: otter", "`ros__parameters:`, got 'otter'"),
        ("a: [", "cannot be read"),
    ],
)
def test_a_bad_params_file_is_named(tmp_path, content, complaint):
    if content:
        (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(InputError, match=f"mine.yaml.*{complaint}"):
        assemble(SYSTEMS["usv"], {"params_file": str(tmp_path / "mine.yaml")})


def test_bringup_keeps_clocks_and_frames_apart_and_one_simulator_publishes_the_global_clock():
    processes = by_name(assemble_all({"rviz": "false", "namespace": "lab", "usv_vessel": "otter"}))
    simulators = {name: p.shared["global_clock"] for name, p in processes.items() if name.endswith("_sim")}
    assert simulators == {
        "/lab/wheel_leg/wheel_leg_sim": True,
        "/lab/arm/arm_sim": False,
        "/lab/usv/usv_sim": False,
    }
    planner = processes["/lab/usv/dwa_planner"]
    assert planner.node.remappings.items() >= {"/clock": "clock", "/tf": "tf"}.items()
    assert planner.own["vessel"] == "otter"
    with pytest.raises(InputError, match="did you mean 'usv'"):
        assemble_all({"systems": "arm,uvs"})
