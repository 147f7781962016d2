import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import shapely

from usv_dwa.demo import run_demo
from usv_dwa.policy import MODELS
from usv_dwa.sim.cases import outline, random_case


def test_the_demo_is_what_run_does_without_files(cli, tmp_path):
    result, summary = run_demo(tmp_path / "demo.png")
    printed = json.loads(cli("usv", "run", "--json").stdout)
    assert printed["success"]
    assert printed["track"] == result["track"].tolist()
    assert printed["time_s"] == printed["track"][-1][0]
    assert "km in" in summary
    assert (tmp_path / "demo.png").stat().st_size > 20_000


@pytest.mark.parametrize("method", ["learned", "fixed", "paper", "a", "b1", "b2"])
def test_each_method_sails_open_water(cli, tmp_path, method):
    (tmp_path / "r.csv").write_text("x,y\n0,0\n300,0\n300,300\n")
    done = cli("usv", "run", "--route", tmp_path / "r.csv", "--method", method, "--out", tmp_path / "t.csv")
    assert done.exit_code == 0
    assert np.loadtxt(tmp_path / "t.csv", delimiter=",", skiprows=1)[-1, 1:3] == pytest.approx(
        [300, 300], abs=9
    )


def test_a_failed_run_exits_1_with_its_reason(cli, tmp_path):
    (tmp_path / "r.csv").write_text("lat,lon\n0,0\n0,0.01\n")
    (tmp_path / "m.geojson").write_text(shapely.to_geojson(shapely.box(0.009, -1, 1, 1)))
    done = cli("usv", "run", "--route", tmp_path / "r.csv", "--map", tmp_path / "m.geojson", "--json")
    assert done.exit_code == 1
    assert "the goal" in json.loads(done.stdout)["reason"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--route", "missing.gpx"], "missing.gpx: cannot read it"),
        (["--vessel", "oter"], "did you mean 'otter'"),
        (["--out", "track.gpx"], "needs latitude and longitude"),
        (["--model", MODELS / "paper.onnx"], "is a policy for --method paper"),
        (["--method", "b1", "--model", MODELS / "learned.onnx"], "has constant weights"),
    ],
)
def test_bad_input_exits_2(cli, words, message):
    done = cli("usv", "run", *words)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_bench_is_repeatable_and_the_learned_method_beats_b1(cli):
    words = ("usv", "bench", "--seed", 11, "--workers", 1, "--json", "--episodes")
    result = json.loads(cli(*words, 20, "--method", "learned", "--method", "b1").stdout)
    assert (result["success_rate"], result["collisions"]) == (1.0, 0)
    shared = result["methods"]["b1"]["shared"]
    assert shared["first"]["mean_cross_track_m"] < 0.6 * shared["mean_cross_track_m"]
    assert json.loads(cli(*words, 2).stdout)["cases"] == result["cases"][:2]


def test_the_test_set_is_as_described():
    for index in range(30):
        case = random_case(0, index)
        assert 3 <= len(case.route.points) <= 6
        assert np.hypot(*case.current) <= 0.5
        assert np.all((case.route.points >= 0) & (case.route.points <= 1000))
        assert np.all((case.land.circles[:, 2] >= 10) & (case.land.circles[:, 2] <= 60))
        assert shapely.LineString(case.route.points).intersects(outline(case.land, 0.0))


def test_the_papers_scenarios_make_a_table_and_plots(cli, tmp_path):
    result = json.loads(cli("usv", "paper", "--out", tmp_path, "--json").stdout)
    for name in "AB":
        assert result[name]["learned"]["success"]
        assert result[name]["learned"]["path_inconsistency"] < result[name]["b1"]["path_inconsistency"]
        assert (tmp_path / f"usv_scenario_{name}.png").exists()


def test_the_example_arrives(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/usv_loop.py"))
    assert capsys.readouterr().out.startswith("arrived at (60, ")
