import json
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image

from benchmarks.mesh_check import MeshCheck, sampled_trajectory
from manipulator_sampler import Trajectory, load_cloud, load_problem, load_robot
from manipulator_sampler.demo import REQUEST, SCENE, run_demo
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF

PLAN = ("arm", "plan", "--scene", SCENE)
POSE_REQUEST = REQUEST.with_name("request_pose.yaml")
KEYS = {"success", "reason", "joint_names", "path", "length", "planning_time_s", "sampler_used"}


@pytest.fixture(scope="module")
def check():
    return MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)


def motion_of(result):
    return sampled_trajectory(
        Trajectory(**{key: np.array(value) for key, value in result["trajectory"].items()})
    )


def test_the_cup_reaches_its_pose_upright_untouched_and_within_limits(cli, check, tmp_path):
    done = cli(*PLAN, "--request", POSE_REQUEST, "--json", "--simulate", "--out", tmp_path / "plan.json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["success"]) == (0, True)
    assert result.keys() >= KEYS
    assert result == json.loads((tmp_path / "plan.json").read_text())
    scene, request = load_problem(SCENE, POSE_REQUEST, load_robot())
    for samples in (result["path"], motion_of(result)):
        assert check.first_contact(scene, request, result["joint_names"], samples) is None
    cup = check.link_poses(request, result["joint_names"], motion_of(result))["panda_hand_tcp"]
    assert np.linalg.norm(cup[-1, :3, 3] - [0.68, 0.24, 0.82]) <= 0.003
    assert cup[:, 2, 0].min() >= np.cos(0.2) ** 2
    times, positions = (np.array(result["trajectory"][key]) for key in ("times", "positions"))
    assert (np.abs(np.diff(positions, axis=0)) / times[1] <= 0.5 * np.repeat([2.175, 2.61], [4, 3])).all()
    accelerations = np.abs(np.diff(positions, 2, axis=0)) / times[1] ** 2
    assert 0.95 < (accelerations / [3.75, 1.875, 2.5, 3.125, 3.75, 5, 5]).max() / 0.5 <= 1
    assert result["simulation"]["contacts"] == []


def test_the_same_seed_gives_the_same_motion(cli):
    a, b, c = (
        json.loads(cli(*PLAN, "--request", REQUEST, "--json", "--seed", seed).stdout) for seed in (1, 1, 2)
    )
    assert a["trajectory"] == b["trajectory"] != c["trajectory"]


def test_a_cloud_is_avoided_but_not_the_cups_own_points(cli, check, tmp_path):
    plain = json.loads(cli(*PLAN, "--request", REQUEST, "--json").stdout)
    robot = load_robot()
    cup = check.link_poses(load_problem(SCENE, REQUEST, robot)[1], plain["joint_names"], motion_of(plain))
    cup = cup["panda_hand_tcp"][:, :3, 3]
    np.savetxt(tmp_path / "seen.xyz", [cup[0] + [0, 0, 0.05], cup[np.argmin(np.abs(cup[:, 2] - 0.5))]])
    done = cli(
        *PLAN, "--request", REQUEST, "--json", "--cloud", tmp_path / "seen.xyz", "--plot", tmp_path / "a.svg"
    )
    problem = load_problem(SCENE, REQUEST, robot, [load_cloud(tmp_path / "seen.xyz")])
    assert len(problem[0].clouds[0].points) == 1
    assert check.first_contact(*problem, plain["joint_names"], motion_of(plain)).second == "<cloud>"
    assert check.first_contact(*problem, plain["joint_names"], motion_of(json.loads(done.stdout))) is None


def test_without_acceleration_limits_there_is_a_path_and_a_note(cli):
    done = cli(*PLAN, "--request", REQUEST, "--urdf", DEFAULT_URDF, "--srdf", DEFAULT_SRDF, "--json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["trajectory"]) == (0, None)
    assert "no max_acceleration" in result["notes"][-1]


@pytest.mark.parametrize("planner", ["birrt", "ompl:RRTConnect"])
def test_a_goal_in_collision_exits_1_and_names_both_bodies(cli, tmp_path, planner):
    if planner != "birrt":
        pytest.importorskip("ompl")
    ball = {"id": "ball", "pose": {"position": [0.68, 0.24, 0.88]}}
    ball["primitives"] = [{"type": "sphere", "dimensions": [0.02]}]
    (tmp_path / "s.yaml").write_text(yaml.safe_dump({"world": {"collision_objects": [ball]}}))
    words = ("--request", REQUEST, "--planner", planner, "--plot", tmp_path / "a.png")
    done = cli("arm", "plan", "--scene", tmp_path / "s.yaml", *words)
    assert done.exit_code == 1
    assert all(word in done.stdout for word in ("goal", "'cup'", "'ball'", " mm"))
    assert (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--request", SCENE), "scene.yaml: unknown field 'world'"),
        (("--request", "absent.yaml"), "absent.yaml: cannot read it"),
        (("--request", REQUEST, "--planner", "ompl:BiRRT*"), "unknown OMPL planner 'BiRRT*'"),
        (("--request", REQUEST, "--sampler", "best"), "'best'"),
        (("--request", REQUEST, "--refine", "-1"), "refine"),
        (("--request", REQUEST, "--urdf", DEFAULT_URDF), "request.yaml: group_name: unknown group"),
        (("--request", REQUEST, "--xacro-arg", "a=1"), "NAME:=VALUE"),
    ],
)
def test_bad_input_exits_2(cli, words, message):
    done = cli(*PLAN, *words, "--json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_start_far_beyond_a_limit_names_the_file(cli, tmp_path):
    (tmp_path / "far.yaml").write_text(REQUEST.read_text().replace("[-0.0479,", "[-47.9,"))
    done = cli(*PLAN, "--request", tmp_path / "far.yaml")
    assert done.exit_code == 2
    assert done.stderr.startswith(f"error: {tmp_path / 'far.yaml'}: start_state: ")


def test_bench_gives_what_plan_gives_on_any_number_of_workers(cli, tmp_path):
    (tmp_path / "cups").mkdir()
    for number, request in enumerate((REQUEST, POSE_REQUEST)):
        shutil.copy(SCENE, tmp_path / f"cups/scene{number}.yaml")
        shutil.copy(request, tmp_path / f"cups/request{number}.yaml")
    one, two = (
        json.loads(cli("arm", "bench", "--problems", tmp_path, "--json", "--workers", n).stdout)
        for n in (1, 2)
    )
    assert [result["request"] for result in one["problems"]] == ["cups/request0.yaml", "cups/request1.yaml"]
    assert [result["path"] for result in one["problems"]] == [result["path"] for result in two["problems"]]
    assert one["problems"][0]["path"] == json.loads(cli(*PLAN, "--request", REQUEST, "--json").stdout)["path"]
    summary = one["summary"]
    assert summary["success_rate"] == 1
    assert summary["mean_length"] == pytest.approx(np.mean([result["length"] for result in one["problems"]]))
    assert 0 < summary["mean_search_s"] <= summary["mean_first_solution_s"]


def test_the_demo_draws_the_arm_and_the_cup(tmp_path):
    result, line = run_demo(tmp_path / "arm.png")
    assert result["success"]
    assert "cup" in line
    red, _, blue = np.asarray(Image.open(tmp_path / "arm.png").convert("RGB"), dtype=int)[:, :600].T
    assert (blue - red > 80).mean() > 0.02
    assert (red - blue > 120).mean() > 0.001
