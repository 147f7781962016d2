import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from wheel_leg_planner.demo import run_demo


def test_cross_prints_the_contract_and_repeats(cli, course, as_csv, tmp_path):
    words = "wheel-leg", "cross", "--terrain", as_csv(course(("trench", 2.0, 0.4), end=5)), "--json"
    done = cli(*words, "--plot", tmp_path / "run.png", "--out", tmp_path / "run.json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["success"], result["reason"]) == (0, True, "")
    (obstacle,) = result["obstacles"]
    assert (obstacle["kind"], obstacle["planner"]) == ("trench", "learned")
    assert (obstacle["x_m"], obstacle["size_m"]) == pytest.approx((2.0, 0.4), abs=0.02)
    assert result["track"][-1][:3] == pytest.approx([result["time_s"], 3.8, 0], abs=0.03)
    assert np.shape(result["track"])[1] == 7
    assert json.loads((tmp_path / "run.json").read_text()) == result
    assert Image.open(tmp_path / "run.png").size == (960, 540)
    assert json.loads(cli(*words).stdout)["track"] == result["track"]


def test_a_refusal_exits_1_and_can_be_animated(cli, course, as_csv, tmp_path):
    done = cli(
        "wheel-leg", "cross", "--terrain", as_csv(course(("step_up", 1.4, 0.9))), "--plot", tmp_path / "a.gif"
    )
    assert done.exit_code == 1
    assert "beyond the robot" in done.stdout
    assert Image.open(tmp_path / "a.gif").n_frames > 5


def test_plan_gives_keyframes_for_each_obstacle(cli, course, as_csv, tmp_path):
    terrain = as_csv(course(("step_up", 9.0, 0.2), ("step_down", 13.0, 0.2)))
    result = json.loads(
        cli("wheel-leg", "plan", "--terrain", terrain, "--json", "--plot", tmp_path / "p.svg").stdout
    )
    assert [round(found["x_m"], 1) for found in result["obstacles"]] == [9, 13]
    assert np.shape([found["keyframes"] for found in result["obstacles"]]) == (2, 2, 9, 4)
    assert "keyframe 9" in cli("wheel-leg", "plan", "--terrain", terrain).stdout
    assert "no obstacle" in cli("wheel-leg", "plan", "--terrain", as_csv(course(end=6))).stdout


def test_bench_compares_the_planners(cli, tmp_path):
    words = "--episodes", 3, "--baseline-episodes", 2, "--workers", 1, "--plot", tmp_path / "bench.png"
    result = json.loads(cli("wheel-leg", "bench", *words, "--json").stdout)
    assert result["success_rate"] == {"step_up": 1, "step_down": 1, "trench": 1}
    assert result["success_interval_95"]["trench"] == pytest.approx([0.4385, 1], abs=1e-4)  # Wilson, by hand
    assert sum(band["episodes"] for band in result["by_friction"]["trench"]) == 3
    assert list(result["baselines"]) == ["cloned", "optimizer", "locked"]
    assert result["baselines"]["locked"]["success_rate"]["step_up"] < 1
    assert (
        "43.9% - 100.0%" in cli("wheel-leg", "bench", *words[:2], *words[4:6], "--planner", "learned").stdout
    )


def test_bad_input_exits_2(cli, course, as_csv, small_robot):
    terrain = as_csv(course(end=3))
    for words, message in [
        (["--friction", "-1"], "friction must be above 0"),
        (["--model", terrain], "terrain.csv: not an ONNX model"),
        (["--robot", small_robot], "fits a robot whose wheel_radius is 0.125 m, not 0.08 m"),
    ]:
        done = cli("wheel-leg", "cross", "--terrain", terrain, *words)
        assert (done.exit_code, done.stdout) == (2, "")
        assert message in done.stderr


def test_the_demo(tmp_path):
    result, summary = run_demo(tmp_path / "demo.png")
    assert [found["planner"] for found in result["obstacles"]] == ["learned"] * 3
    assert summary.startswith("3 obstacles crossed")


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "wheel_leg_step.py"))
    assert "crossed: True" in capsys.readouterr().out
