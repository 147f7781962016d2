"""The launch files of the built workspace, under the real `ros2 launch`."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
import yaml

from benchmarks.ros_launch import OUTCOME, PATIENT
from priorplan.graphs import SYSTEMS
from priorplan.graphs.assembly import assemble


@pytest.fixture
def launch(ros):
    if shutil.which("ros2") is None:
        pytest.skip("the `ros2` command is not installed")
    if not os.environ.get("PRIORPLAN_WORKSPACE"):
        pytest.skip("PRIORPLAN_WORKSPACE does not name a built workspace; `make test` builds one")
    setup = Path(os.environ["PRIORPLAN_WORKSPACE"], "install/setup.bash").resolve()
    # A process group of its own, which Ctrl-C reaches as a whole.
    sourced = ["setsid", "bash", "-c", 'source "$0" && exec ros2 launch "$@"', str(setup)]

    def start(file, *arguments):
        words = [str(file)] if isinstance(file, Path) else ["priorplan", f"{file}.launch.py"]
        return ros.spawn([*sourced, *words, "rviz:=false", *arguments])

    return start


@pytest.fixture
def in_lockstep(tmp_path):
    sections = {"/**": {"timeout_scale": PATIENT}}
    for system in SYSTEMS.values():
        names = {process.node.executable for process in assemble(system, {"rviz": "false"})}
        simulator = f"{system.name}_sim"
        sections[simulator] = {"lockstep": sorted(names - {simulator}), "real_time_factor": 0.0}
    (file := tmp_path / "lockstep.yaml").write_text(
        yaml.safe_dump({name: {"ros__parameters": values} for name, values in sections.items()})
    )
    return f"params_file:={file}"


def outcomes(log):
    """Return how each task ended. Interrupted while it prints a line, `launch` prints it again at the end."""
    lines = dict.fromkeys(log.splitlines())  # each has its process and its stamp
    return [found[1] for line in lines if (found := OUTCOME.search(line))]


@pytest.mark.parametrize("namespace", [[], ["namespace:=fleet/one"]], ids=["plain", "namespace"])
@pytest.mark.parametrize("name", [*SYSTEMS, "bringup"])
def test_a_launch_finishes_its_task_and_exits_0_on_ctrl_c(ros, launch, in_lockstep, name, namespace):
    run, tasks = launch(name, in_lockstep, *namespace), len(SYSTEMS) if name == "bringup" else 1
    ros.spin_until(lambda: len(outcomes(run.log)) == tasks or "has died" in run.log, "no end", 900)
    os.killpg(run.process.pid, signal.SIGINT)
    assert run.wait() == 0
    assert outcomes(run.log) == ["done"] * tasks, run.log
    assert run.log.count("process has finished cleanly") == run.log.count("process started"), run.log
    assert "Traceback" not in run.log
    assert all(
        node.startswith("fleet.one.") == bool(namespace) for node in re.findall(r"\[(\S+)\]: ready", run.log)
    )


def test_an_including_file_can_push_a_namespace(launch, tmp_path):
    (file := tmp_path / "mine.launch.xml").write_text(
        """<launch><group>
          <push_ros_namespace namespace="fleet"/>
          <include file="$(find-pkg-share priorplan)/launch/usv.launch.py">
            <arg name="namespace" value="one"/><arg name="sim" value="none"/>
            <arg name="use_sim_time" value="False"/>
          </include>
        </group></launch>"""
    )
    run = launch(file)
    run.wait_for("[fleet.one.dwa_planner]: ready")
    assert run.stop() == 0


def test_a_misspelt_parameter_ends_the_launch_with_the_nearest_name(launch, tmp_path):
    (file := tmp_path / "mine.yaml").write_text("dwa_planner: {ros__parameters: {margn: 2.0}}")
    run = launch("usv", f"params_file:={file}", "namespace:=boat")
    assert run.wait() != 0
    assert "unknown parameter 'margn' (did you mean 'margin'?)" in run.log
