import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
PACKAGES = ["priorplan", "priorplan_core", "manipulator_sampler", "usv_dwa", "wheel_leg_planner"]
NODES = ["arm_planner", "dwa_planner", "keyframe_planner"]
OTHER_EXECUTABLES = [
    *("arm_executor", "arm_sim", "sample_server"),
    *("usv_gazebo", "usv_sim", "weight_policy"),
    *("motion_controller", "obstacle_detector", "ros2_control_adapter", "wheel_leg_gazebo", "wheel_leg_sim"),
    "priorplan",
]


def contents(folder, pattern="**/*"):
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob(pattern) if file.is_file()}


def assert_complete(prefix, executables):
    (site,) = (path.parent for path in prefix.rglob("priorplan_core"))
    for folder in ("config", "urdf", "worlds"):
        shipped = contents(REPOSITORY / folder)
        assert shipped
        assert contents(site / "priorplan_core/data" / folder) == shipped
        assert contents(prefix / "share/priorplan" / folder) == shipped
    assert contents(prefix / "share/priorplan/launch", "*.py") == contents(REPOSITORY / "launch", "*.py")
    for package in PACKAGES:
        for pattern in ("**/*.py", "models/*"):
            assert contents(site / package, pattern) == contents(REPOSITORY / package, pattern)
    assert (prefix / "share/ament_index/resource_index/packages/priorplan").is_file()
    assert sorted(file.name for file in executables.iterdir()) == sorted([*NODES, *OTHER_EXECUTABLES])
    return site


def test_pip_installs_everything(tmp_path):
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    generated = shutil.ignore_patterns(".*", "build", "out", "*.egg-info", "__pycache__")
    shutil.copytree(REPOSITORY, source, symlinks=True, ignore=generated)
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--ignore-installed"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--prefix", prefix, source], check=True)
    site = assert_complete(prefix, prefix / "bin")
    environment = os.environ | {"PYTHONPATH": str(site)}
    usage = subprocess.check_output([prefix / "bin/priorplan", "--help"], env=environment, cwd=tmp_path)
    assert b"wheel-leg" in usage


@pytest.fixture(scope="module")
def installed():
    """The install folder of the workspace that `make workspace` builds."""
    if not os.environ.get("PRIORPLAN_WORKSPACE"):
        pytest.skip("PRIORPLAN_WORKSPACE does not name a built workspace; `make test` builds one")
    return Path(os.environ["PRIORPLAN_WORKSPACE"], "install").resolve()


def test_colcon_installs_everything(installed):
    assert_complete(installed / "priorplan", installed / "priorplan/lib/priorplan")


@pytest.mark.parametrize("name", NODES)
def test_each_node_of_the_workspace_starts_and_reads_its_parameters(ros, installed, name):
    sourced = ["bash", "-c", 'source "$0" && exec "$@"', str(installed / "setup.bash")]
    executable = installed / "priorplan/lib/priorplan" / name
    node = ros.run([*sourced, str(executable)], {"no_such_parameter": 1}, wait=False)
    assert node.wait() == 2, node.log
    assert "unknown parameter 'no_such_parameter'" in node.log


def test_a_workspace_gets_the_python_of_the_ros2_command(tmp_path):
    (tmp_path / "ros2").write_text("#!/opt/old/bin/python3.12\nimport sys\n")
    (tmp_path / "ros2").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}"}
    found = subprocess.check_output([REPOSITORY / "ros/which-python"], env=environment, text=True)
    assert found == "/opt/old/bin/python3.12\n"
