import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from usv_dwa import load_policy
from usv_dwa.dwa.state import OBSERVATION_SIZE, Weights
from usv_dwa.learn import ppo
from usv_dwa.learn.environment import WeightsEnv
from usv_dwa.learn.recipe import Ppo, Reward
from usv_dwa.learn.search import constrained

TINY = """
search: {generations: 1, candidates: 4, cases: 1}
stages: [{rounds: 1, learning_rate: 0.001, reward: {time: 0.5}}]
learned: {rounds: 1, updates: 1, environments: 2, steps: 16, epochs: 2}
paper: {observation: three_states, actions: discrete, rounds: 1, updates: 1, environments: 2, steps: 16}
"""


@pytest.mark.filterwarnings("ignore:.*(symmetric|render)")
def test_the_environment_passes_gymnasiums_checks_and_pays_the_reward(patrol):
    env = WeightsEnv(patrol, load_policy("fixed"), Ppo(), Reward())
    check_env(env)
    env.reset(seed=3)
    total, over = 0.0, False
    while not over:
        _, reward, over, _, info = env.step(np.zeros(9))
        total += reward
    assert info["outcome"][:2] == pytest.approx((total, 1.0))


def test_training_resumes_after_a_kill_and_gives_the_same_policy_on_any_workers(cli, tmp_path, monkeypatch):
    (tmp_path / "tiny.yaml").write_text(TINY)
    words = (
        "usv",
        "train",
        "--config",
        tmp_path / "tiny.yaml",
        "--workers",
        1,
        "--method",
        "learned",
        "--out",
    )
    assert cli(*words, tmp_path / "whole", "--method", "paper", "--workers", 2).exit_code == 0

    train_round, rounds = ppo._train_round, []

    def dying_once(*arguments):
        rounds.append(arguments[-1])
        if rounds == [0, 1]:
            raise MemoryError
        return train_round(*arguments)

    monkeypatch.setattr(ppo, "_train_round", dying_once)
    with pytest.raises(MemoryError):
        cli(*words, tmp_path / "killed")
    assert cli(*words, tmp_path / "killed").exit_code == 0
    assert rounds == [0, 1, 1]

    seen = np.ones((1, OBSERVATION_SIZE), np.float32)
    whole, resumed = (load_policy("learned", tmp_path / name) for name in ("whole", "killed"))
    assert np.array_equal(whole.decide(seen), resumed.decide(seen))
    assert not np.allclose(whole.decide(seen), whole.table[0], rtol=1e-4)
    assert (tmp_path / "whole/curves/learned.csv").read_text().count("\n") == 3
    assert "another" in cli(*words, tmp_path / "whole", "--seed", 5).stderr


def test_the_papers_policy_is_three_rows_in_tenths():
    for row in load_policy("paper").table:
        weights = Weights(*row)
        tenths = 10 * np.array([weights.heading, weights.velocity, weights.safe_distance])
        assert tenths == pytest.approx(np.clip(tenths.round(), 1, 10), abs=1e-4)
        assert (weights.clearance, weights.line) == (1, 1)


def test_b1_and_b2_keep_their_constraints():
    candidates = np.exp(np.random.default_rng(0).normal(size=(50, 9)))
    for method, holds in (("b1", np.greater), ("b2", np.equal)):
        for weights in (*constrained(method, candidates), load_policy(method).table[0]):
            assert holds(Weights(*weights).velocity, Weights(*weights).heading)
