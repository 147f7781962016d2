import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from priorplan_core.command import Json, Out, Plot, Seed, command, new_app, report, to_json, tracked
from priorplan_core.figures import figure
from priorplan_core.files import read_json

app = new_app("An example.")


@app.command()
@command
def plan(task: Path, seed: Seed = 0, plot: Plot = None, out: Out = None, as_json: Json = False):
    result = read_json(task) | {"steps": list(tracked(range(3), "Planning", 3))}
    if plot:
        with figure(plot, 2, 1) as drawing:
            drawing.suptitle(r"$\not math$")
    report(result, result.items(), as_json=as_json, out=out, success=result["success"])


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


@pytest.mark.parametrize(("success", "status"), [(True, 0), (False, 1)])
def test_the_result_is_printed_and_written_with_or_without_a_plan(saved, tmp_path, success, status):
    result = run(saved(json.dumps({"success": success})), "--json", "--out", tmp_path / "result.json")
    assert result.exit_code == status
    assert json.loads(result.stdout) == {"success": success, "steps": [0, 1, 2]}
    assert (tmp_path / "result.json").read_text() == result.stdout


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("{", [], "my input: line 1: not valid JSON"),
        ('{"success": true}', ["--seed", -1], "--seed"),
        ('{"success": true}', ["--out", "."], "cannot write it"),
        ('{"success": true}', ["--plot", "plot.doc"], "unknown picture format '.doc'"),
    ],
)
def test_bad_input_exits_2_with_nothing_on_stdout(saved, task, options, message):
    result = run(saved(task), "--json", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_names_stay_text_in_tables_and_pictures(saved, tmp_path):
    result = run(saved('{"success": true, "name": "[/bold] :boat:"}'), "--plot", tmp_path / "plot.PNG")
    assert "[/bold] :boat:" in result.stdout
    with Image.open(tmp_path / "plot.PNG") as picture:
        assert picture.size == (240, 120)


def test_json_is_strict():
    value = {"a": np.array([[1, np.nan]]), "b": (-np.inf, np.float32(0.5), np.True_), "c": np.array(["x"])}
    assert to_json(value) == '{"a": [[1.0, null]], "b": [null, 0.5, true], "c": ["x"]}'


def test_the_command_starts_without_heavy_imports():
    script = "import sys, priorplan.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"numpy", "numba", "torch", "matplotlib", "mujoco", "rclpy"} & set(loaded.stdout.split())
