import os
import subprocess
import sys
from pathlib import Path

import pytest

PLUGIN = Path(__file__).parents[2] / "ros/priorplan_moveit_plugin"


def test_without_moveit_the_plugin_builds_nothing_and_the_launch_says_why(tmp_path, monkeypatch):
    pytest.importorskip("ament_package")
    tools = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def cmake(*words):
        return subprocess.run(
            ["cmake", *words], env=os.environ | tools, capture_output=True, text=True, check=True
        )

    build, prefix = tmp_path / "build", tmp_path / "prefix"
    options = {
        "CMAKE_DISABLE_FIND_PACKAGE_moveit_ros_planning": "ON",
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_PREFIX_PATH": sys.prefix,
        "Python3_EXECUTABLE": sys.executable,
    }
    configured = cmake("-S", PLUGIN, "-B", build, *(f"-D{name}={value}" for name, value in options.items()))
    assert "MoveIt is not installed" in configured.stderr
    cmake("--build", build, "--target", "install")
    assert (prefix / "share/priorplan_moveit_plugin/package.xml").is_file()
    assert not list(prefix.rglob("*.so"))

    from priorplan.graphs.moveit import assemble_with_move_group

    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix))
    with pytest.raises(ValueError, match="the MoveIt plugin is not built: install MoveIt"):
        assemble_with_move_group({"rviz": "false"})
