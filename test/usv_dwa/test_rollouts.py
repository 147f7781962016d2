"""Our way of gathering PPO's experience, against stable-baselines3's own."""

from functools import partial

import numpy as np
import pytest
import torch

from usv_dwa import load_policy
from usv_dwa.learn import ppo
from usv_dwa.learn.environment import WeightsEnv
from usv_dwa.learn.recipe import Ppo, Reward
from usv_dwa.learn.rollouts import Sailor, roll_out


class Hurried(WeightsEnv):
    """Its voyages run out of time early, or, every other one, end for good."""

    voyages = 0

    def reset(self, **options):
        seen = super().reset(**options)
        self._voyage.step_limit, self.voyages = 45, self.voyages + 1
        return seen

    def step(self, action):
        seen, reward, _, over, info = super().step(action)
        return seen, reward, over and self.voyages % 2 == 0, over and self.voyages % 2 == 1, info


def test_the_buffer_is_the_one_that_stable_baselines_fills(patrol):
    setup = Ppo(environments=2, steps=10, epochs=1)
    make_env = partial(Hurried, patrol, load_policy("fixed"), setup)
    theirs, ours = (ppo._new_model(make_env, setup, 5) for _ in range(2))
    theirs.train = lambda: None
    theirs.learn(20)
    rollouts = []
    for k in range(2):
        env, actions = make_env(Reward()), iter(theirs.rollout_buffer.actions[:, k])
        sailor = Sailor(env, env.reset(seed=5 + k)[0])
        rollouts.append(roll_out(lambda *_, actions=actions: next(actions), 10, sailor)[1])
    assert 0 < len(rollouts[0].cut_short) < rollouts[0].ended.sum()
    ppo._fill_buffer(ours, rollouts)
    for name in ("observations", "actions", "values", "log_probs", "advantages", "returns"):
        np.testing.assert_allclose(*(getattr(m.rollout_buffer, name) for m in (ours, theirs)), atol=1e-4)


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_actions_are_drawn_as_the_policy_draws_them(patrol, actions):
    setup = Ppo(environments=1, actions=actions)
    model = ppo._new_model(partial(WeightsEnv, patrol, load_policy("fixed"), setup), setup, 0)
    torch.nn.init.normal_(model.policy.action_net.weight, std=0.3)
    random, explorer = np.random.default_rng(0), ppo._explorer(model)
    seen = random.normal(size=model.observation_space.shape).astype(np.float32)
    ours = np.array([explorer(seen, random) for _ in range(8000)])
    theirs = model.predict(np.tile(seen, (8000, 1)))[0]
    spread = theirs.std(axis=0)
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.07 * spread).all()
    assert ours.std(axis=0) == pytest.approx(spread, rel=0.1)
