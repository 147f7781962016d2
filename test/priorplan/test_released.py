"""Training folders that version 0.1.0 wrote and was stopped in, each from the recipe beside its files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from priorplan_core.checkpoints import load_checkpoint


@pytest.fixture
def resume(cli, tmp_path):
    def run(system, checkpoint, *words):
        shutil.copytree(Path(__file__).with_name("released") / system, tmp_path, dirs_exist_ok=True)
        before = load_checkpoint(tmp_path / checkpoint, {})
        options = "--out", tmp_path, "--config", tmp_path / "recipe.yaml", "--workers", 1, "--json"
        done = cli(system, "train", *options, *words)
        assert done.exit_code == 0, done.stderr
        return before, load_checkpoint(tmp_path / checkpoint, {}), json.loads(done.stdout)

    return run


def test_the_arms_paths_are_trained_on_and_not_planned_again(resume, monkeypatch):
    monkeypatch.setattr("manipulator_sampler.learn.data._Teacher", None)
    before, _, result = resume("arm", "paths/scenes-0-2.npz")
    assert result["examples"] == len(before["points"]) == 6


def test_the_boats_policy_goes_on_from_its_round(resume):
    before, after, _ = resume("usv", "checkpoints/learned.npz", "--method", "learned")
    np.testing.assert_array_equal(after["curve"][:-1], before["curve"])
    assert [state["optimizer"]["state"][0]["step"] for state in (before, after)] == [2, 4]


def test_the_wheel_legged_network_goes_on_from_its_update(resume):
    before, after, _ = resume("wheel-leg", "checkpoint.npz")
    np.testing.assert_array_equal(after["curve"][:-1], before["curve"])
    assert after["losses"] == before["losses"]
    assert [state["optimizer"]["state"][0]["step"] for state in (before, after)] == [2, 3]
