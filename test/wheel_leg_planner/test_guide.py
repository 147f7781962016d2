"""docs/own-wheel-leg.md, followed line by line in an empty folder."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from priorplan.cli import app
from priorplan_core.paths import data_path

GUIDE = (Path(__file__).parents[2] / "docs/own-wheel-leg.md").read_text("utf-8")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my robot")
    shutil.copy(data_path("urdf/own_wheel_leg.urdf.xacro"), folder / "mine.urdf.xacro")
    for name, text in re.findall(r"^cat > (\S+) <<'END'\n(.*?)^END", GUIDE, re.MULTILINE | re.DOTALL):
        (folder / name).write_text(text)
    for line in re.findall(r"^priorplan (.*)", GUIDE, re.MULTILINE):
        words = shlex.split(line)
        with chdir(folder):
            result = CliRunner().invoke(app, words + ["--workers", "1"] * (words[1] in ("train", "bench")))
        assert result.exit_code == 0, result.output
        (folder / f"{words[1]}.txt").write_text(result.stdout)
    return folder


def test_the_model_learns_plans_and_crosses(folder):
    scores = np.genfromtxt(folder / "mine/reinforcement.csv", delimiter=",", names=True)["rehearsal_score"]
    assert scores[-50:].mean() > scores[:50].mean()
    assert re.search(r"0.20 m step up at x = 1.\d+ m +learned", (folder / "plan.txt").read_text())
    rates = re.findall(r"^learned +\w+ +([\d.]+)%", (folder / "bench.txt").read_text(), re.MULTILINE)
    assert len(rates) == 3
    assert min(map(float, rates)) >= 80


@pytest.mark.parametrize("option", ["--robot", "--model"])
def test_a_model_for_another_robot_is_refused_by_the_dimension(cli, folder, option):
    file = folder / ("mine.urdf.xacro" if option == "--robot" else "mine/learned.onnx")
    result = cli("wheel-leg", "plan", "--terrain", folder / "step.csv", option, file)
    assert result.exit_code == 2
    assert "learned.onnx: fits a robot whose wheel_radius is" in result.stderr


def test_the_launch_crosses_with_the_new_model(folder, ros):
    pytest.importorskip("priorplan_msgs")
    (line,) = re.findall(r"^ros2 launch priorplan wheel_leg.launch.py (.*)", GUIDE, re.MULTILINE)
    with chdir(folder):
        graph = ros.launch(
            "wheel_leg", dict(word.split(":=") for word in [*line.split(), "terrain:=step.csv"])
        )
    assert "reached the goal" in graph.wait_for_task()
    assert "(learned," in graph["keyframe_planner"].log
