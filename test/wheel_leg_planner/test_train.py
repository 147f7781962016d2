import numpy as np
import pytest
import torch

from priorplan_core.paths import data_path
from wheel_leg_planner.learn import reinforce, train
from wheel_leg_planner.learn.network import KeyframeNetwork
from wheel_leg_planner.learn.recipe import Recipe, Reward
from wheel_leg_planner.learn.rewards import reward
from wheel_leg_planner.learn.scenes import update_scenes
from wheel_leg_planner.sim import rollout

SCHEDULE = {"learning_rate": [2e-4, 2e-4], "x_deviation": [0.03, 0.03], "angle_deviation": [0.08, 0.08]}
TINY = {
    "cloning": {"solutions": 6, "variants": 2, "epochs": 2},
    "stages": [{"updates": 3, "terrains": 2, "episodes": 2, "rehearsals": 2, **SCHEDULE}],
}


def test_a_killed_run_resumes_to_the_same_model_on_any_number_of_workers(robot, tmp_path, monkeypatch):
    run = reinforce.Run(robot, Recipe.parse(TINY), 3, 1)
    train.train(run._replace(workers=2), tmp_path / "whole", "")

    def dies_at_the_last(*arguments):
        if arguments[-1] == 2:
            raise KeyboardInterrupt
        return reinforce.update(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(train, "CHECKPOINT_PERIOD", 0.0)
        patched.setattr(train, "update", dies_at_the_last)
        patched.setattr(train, "write_curves", lambda *_: None)
        with pytest.raises(KeyboardInterrupt):
            train.train(run, tmp_path / "killed", "")
    assert train.train(run, tmp_path / "killed", "")["episodes"] == 12
    for name in ("learned.onnx", "reinforcement.csv"):
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_the_papers_recipe_updates_its_unshared_network(robot):
    recipe = Recipe.load(data_path("config/wheel_leg/paper.yaml"))
    recipe = recipe.replace(stages=[recipe.stages[0].replace(terrains=2)])
    network, heights = KeyframeNetwork(recipe.architecture), torch.zeros(1, 2, 150)
    before = network(heights)[0].detach()
    run, scenes = reinforce.Run(robot, recipe, 0, 1), update_scenes(robot, recipe, 0, (0, 0))
    reinforce.update(run, network, torch.optim.Adam(network.parameters()), scenes, 0, 0)
    assert len(network.branches) == 2
    assert (network(heights)[0] != before).tolist() == [True] * 72 + [False]


def test_the_reward_is_the_one_worked_by_hand():
    log = np.zeros((101, rollout.COLUMNS))
    log[:, rollout.TIME] = np.linspace(0, 1, 101)
    log[:, [rollout.ROLL, rollout.PITCH, rollout.SPIN]] = 0.1, 0.5, 0.5
    paper = Reward(time=0.02)
    assert reward(paper, log, True) == pytest.approx(10 - 16 * 0.01 - 2 * 0.25 - 0.02)
    assert reward(paper, log, True) - reward(paper, log, False) == pytest.approx(11)
