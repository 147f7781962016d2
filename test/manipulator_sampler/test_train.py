import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from benchmarks.mesh_check import MeshCheck
from manipulator_sampler import ArmPlanner, PlannerSettings, load_problem, load_robot
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.evaluate import STRATEGIES, level_problems, summaries
from manipulator_sampler.formats.description import DEFAULT_URDF
from manipulator_sampler.hand import find_hand
from manipulator_sampler.learn import data as training_data
from manipulator_sampler.learn import train
from manipulator_sampler.learn.band import along, settled
from manipulator_sampler.learn.mirror import find_mirror
from manipulator_sampler.planner import Plan
from manipulator_sampler.sim.worlds import Key, Stream, Worlds
from priorplan_core.checkpoints import load_checkpoint

RECIPE = "scenes: 6\nupdates: 200\nbatch: 16\n"
LINK = """<link name="{}"><collision>
    <origin xyz="0.2 0 0"/><geometry><box size="0.3 0.05 0.05"/></geometry></collision></link>"""
JOINT = """<joint name="{1}" type="{2}">
    <parent link="{0}"/><child link="{1}"/><origin xyz="{3}"/><axis xyz="{4}"/>{5}</joint>"""
LIMIT = '<limit lower="{}" upper="{}" effort="1" velocity="1"/>'
CRANE = "".join(
    [
        '<robot name="crane"><link name="base"/>',
        *map(LINK.format, ("turn", "lift", "slide")),
        JOINT.format("base", "turn", "continuous", "0 0 0.3", "0 0 1", ""),
        JOINT.format("turn", "lift", "revolute", "0.4 0 0", "0 1 0", LIMIT.format(-1.5, 1.5)),
        JOINT.format("lift", "slide", "prismatic", "0.1 0 0", "1 0 0", LIMIT.format(0, 0.2)),
        "</robot>",
    ]
)


@pytest.fixture
def trained(cli, tmp_path):
    (tmp_path / "recipe.yaml").write_text(RECIPE)

    def run(*words, out="run"):
        options = "--out", tmp_path / out, "--config", tmp_path / "recipe.yaml", "--workers", 1, "--json"
        return cli("arm", "train", *options, *words)

    return run


def test_a_mirrored_configuration_puts_the_arm_at_its_reflection():
    robot = load_robot()
    mirror, names = find_mirror(find_hand(robot)), robot.groups["panda_arm"].joints
    request = load_problem(SCENE, REQUEST, robot)[1]
    configurations = np.random.default_rng(0).uniform(-2, 2, (10, 7))
    own, image = (
        MeshCheck(DEFAULT_URDF).link_poses(request, names, q)
        for q in (configurations, mirror(configurations))
    )
    for link, other in (("panda_link4", "panda_link4"), ("panda_leftfinger", "panda_rightfinger")):
        assert image[other][:, :3, 3] == pytest.approx(own[link][:, :3, 3] * [1, -1, 1], abs=1e-8)
    offset = DEFAULT_URDF.read_text().replace('xyz="0.0825 0 0" rpy="1.57', 'xyz="0.0825 0.1 0" rpy="1.57')
    assert find_mirror(find_hand(load_robot(offset))) is None


def test_settling_brings_different_paths_together_and_keeps_them_free():
    robot, steps, before, after, free = load_robot(), np.linspace(0, 1, 30), [], [], []
    planner = ArmPlanner(robot, PlannerSettings(sampler="us"))
    for _, problem in zip(range(20), level_problems(robot, 3, seed=3), strict=False):
        paths = [planner.plan(*problem, seed=seed).path for seed in (0, 1)]
        checker = planner.checker(*problem)
        bands = [settled(checker, path, 1.0) for path in paths]
        assert bands[0][[0, -1]] == pytest.approx(checker.ends)
        for gaps, (a, b) in ((before, paths), (after, bands)):
            gaps.append(np.linalg.norm(along(a, steps) - along(b, steps), axis=1).mean())
        free.append(checker.free(along(bands[0], steps)).mean())
    assert np.median(after) < 0.7 * np.median(before)
    assert np.mean(free) > 0.97


def test_a_model_learns_its_paths_and_level_1_asks_for_them(trained, cli, tmp_path):
    result = json.loads(trained("--seed", 4).stdout)
    robot, examples = load_robot(), load_checkpoint(tmp_path / "run/paths/scenes-0-6.npz", {})
    assert result["examples"] == len(examples["points"]) > 20
    planner = ArmPlanner(robot, model=result["model"])
    checker = planner.checker(*next(level_problems(robot, 1, seed=9, model=result["model"])))
    (row,) = np.flatnonzero(np.abs(examples["postures"][:, :, 0, :7] - checker.ends).max(axis=(1, 2)) < 1e-5)
    samples, steps = planner.sampler.sample(checker, 160)
    line, wanted = along(checker.ends, steps), np.tile(examples["points"][row], (10, 1))
    assert np.abs(samples - wanted).mean() < 0.6 * np.abs(line - wanted).mean()

    first, second = (next(level_problems(robot, level, model=result["model"])) for level in (1, 2))
    assert first[0].shape_rows.tobytes() == second[0].shape_rows.tobytes()
    assert first[1].start != second[1].start
    refused = cli("arm", "bench", "--level", 1, "--model", result["model"], "--episodes", 4)
    assert (refused.exit_code, "not trained on that many" in refused.stderr) == (2, True)


def test_an_interrupted_run_resumes_to_the_same_model_on_any_workers(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "CHECKPOINT_EVERY", 80)
    assert trained("--workers", 2, out="whole").exit_code == 0
    update, numbers = train._Fitting._update, []

    def interrupted(fitting, spread, number):
        numbers.append(number)
        if len(numbers) == 100:
            raise KeyboardInterrupt
        return update(fitting, spread, number)

    monkeypatch.setattr(train._Fitting, "_update", interrupted)
    assert trained().exit_code != 0
    monkeypatch.setattr(training_data, "_Teacher", None)
    assert trained().exit_code == 0
    assert numbers == [*range(100), *range(80, 200)]
    assert (tmp_path / "run/sampler.onnx").read_bytes() == (tmp_path / "whole/sampler.onnx").read_bytes()
    refused = trained("--seed", 1)
    assert (refused.exit_code, "another seed" in refused.stderr) == (2, True)


def test_a_users_problems_give_a_model(trained, cli, tmp_path):
    (folder := tmp_path / "problems").mkdir()
    shutil.copy(SCENE, folder / "scene1.yaml")
    shutil.copy(REQUEST, folder / "request1.yaml")
    result = json.loads(trained("--problems", folder).stdout)
    assert result["examples"] > 20
    options = "--model", result["model"], "--sampler", "lsg-bs", "--json"
    plan = json.loads(cli("arm", "plan", "--scene", SCENE, "--request", REQUEST, *options).stdout)
    assert (plan["success"], plan["sampler_used"]) == (True, "lsg-bs")
    refused = cli("arm", "bench", "--level", 2, *options)
    assert (refused.exit_code, "level 3 only" in refused.stderr) == (2, True)


def test_an_arm_of_another_build_gets_its_own_model(trained, cli, tmp_path):
    (urdf := tmp_path / "crane.urdf").write_text(CRANE)
    (tmp_path / "recipe.yaml").write_text(RECIPE.replace("scenes: 6", "scenes: 20"))
    model = json.loads(trained("--urdf", urdf).stdout)["model"]
    planner = ArmPlanner(load_robot(urdf), PlannerSettings(sampler="lsg-bs"), model)
    key = Key(0, 0, Stream.NEW_SCENES)
    scene, request = next(Worlds(planner).problems("clutter", key, key))
    request = replace(request, start=request.start | {"turn": request.start["turn"] + 100 * np.pi})
    checker = planner.checker(scene, request)
    assert planner.sampler.sample(checker, 1)[0][0] == pytest.approx(checker.start, abs=0.5)
    plan = planner.plan(scene, request)
    assert (plan.success, plan.sampler_used) == (True, "lsg-bs")
    refused = cli("arm", "bench", "--level", 3, "--model", model)
    assert (refused.exit_code, "no group of the joints turn, lift, slide" in refused.stderr) == (2, True)


def test_a_level_compares_every_strategy_on_the_same_problems(cli, tmp_path):
    level = "arm", "bench", "--level", 3, "--episodes", 3, "--time-limit", 30
    done = cli(*level, "--plot", tmp_path / "level.png", "--out", tmp_path / "level.json")
    result = json.loads((tmp_path / "level.json").read_text())
    assert [line.split()[0] for line in done.stdout.splitlines()[1:]] == list(STRATEGIES)
    assert result["summary"] == result["strategies"]["auto"]
    assert Image.open(tmp_path / "level.png").size == (1080, 480)
    alone = json.loads(cli(*level, "--sampler", "lsg", "--json").stdout)
    assert alone["summary"]["mean_length"] == result["strategies"]["lsg"]["mean_length"]
    assert alone["summary"]["mean_search_s"] < alone["summary"]["mean_first_solution_s"]


@pytest.mark.parametrize(
    "words", [(), ("--level", 3, "--problems", "."), ("--problems", ".", "--episodes", 3)]
)
def test_bench_wants_a_level_or_a_folder(cli, words):
    refused = cli("arm", "bench", *words)
    assert (refused.exit_code, "give --problems DIR" in refused.stderr) == (2, True)


def test_time_to_near_the_best_by_hand():
    def plan(*history):
        return Plan(True, "", (), np.empty((0, 0)), history[-1][1], 10.0, 1.0, 1.0, "us", (), history)

    figures = summaries(
        [
            {"a": plan((1, 9.0), (2, 4.1), (3, 4.0)), "b": plan((1, 4.3))},
            {"a": plan((4, 2.05)), "b": plan((1, 2.0))},
        ]
    )
    assert figures["a"]["near_best"] == {"rate": 1.0, "mean_s": 3.0, "median_s": 3.0}
    assert figures["b"]["near_best"] == {"rate": 0.5, "mean_s": 5.5, "median_s": 5.5}
