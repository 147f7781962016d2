"""PPO from stable-baselines3, in rounds that can be resumed, and the export of its policy."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.export import export_network
from priorplan_core.networks import ModelCard
from priorplan_core.workers import run_jobs
from usv_dwa.learn.environment import ACTION_LIMIT, PAPER_CHOICES, PAPER_LEVELS, ActionMap, WeightsEnv
from usv_dwa.learn.recipe import Ppo, Reward
from usv_dwa.learn.rollouts import Explorer, Rollout, Sailor, roll_out

CURVE_COLUMNS = ("actions", "reward", "success_rate", "mean_cross_track_m", "time_s")


class Round(NamedTuple):
    """What changes from one round to the next."""

    learning_rate: float
    reward: Reward


class _Actor(torch.nn.Module):
    """From an observation to the weights of the most likely action."""

    def __init__(self, model: PPO, to_weights: ActionMap) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
        self.discrete = to_weights.discrete
        self.offset, self.matrix = (
            torch.tensor(part).float() for part in (to_weights.offset, to_weights.matrix)
        )

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        output = self.layers(observation)
        if self.discrete:
            action = output.reshape(-1, len(PAPER_CHOICES), PAPER_LEVELS).argmax(dim=2).float()
            weights: torch.Tensor = self.offset + action @ self.matrix
            return weights
        return torch.exp(self.offset + output.clamp(-ACTION_LIMIT, ACTION_LIMIT) @ self.matrix)


def _new_model(make_env: Callable[[Reward], WeightsEnv], setup: Ppo, seed: int) -> PPO:
    model = PPO(
        "MlpPolicy",
        DummyVecEnv([partial(make_env, Reward())] * setup.environments),  # only for their number and spaces
        n_steps=setup.steps,
        batch_size=min(setup.batch, setup.steps * setup.environments),
        n_epochs=setup.epochs,
        gamma=setup.discount,
        gae_lambda=setup.gae_lambda,
        policy_kwargs={"net_arch": list(setup.hidden), "log_std_init": -0.3},
        seed=seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    return model


def _explorer(model: PPO) -> Explorer:
    policy: Any = model.policy
    linear = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    layers = [(layer.weight.numpy(force=True), layer.bias.numpy(force=True)) for layer in linear]
    return Explorer(layers, policy.log_std.exp().numpy(force=True) if hasattr(policy, "log_std") else None)


@torch.no_grad()
def _fill_buffer(model: PPO, rollouts: Sequence[Rollout]) -> None:
    """Give PPO the rollouts as its own `collect_rollouts` would, which steps all environments together."""
    policy, buffer = model.policy, model.rollout_buffer
    seen, actions, rewards, ended = (
        np.stack(part, axis=1) for part in zip(*(one[:4] for one in rollouts), strict=True)
    )
    for column, rollout in enumerate(rollouts):
        for step, last in rollout.cut_short.items():
            rewards[step, column] += model.gamma * policy.predict_values(torch.tensor(last[None])).item()
    values, log_odds, _ = policy.evaluate_actions(
        torch.from_numpy(seen[:-1]).flatten(0, 1), torch.from_numpy(actions).flatten(0, 1)
    )
    starts = np.roll(ended, 1, axis=0)  # the first row is not used
    buffer.reset()
    for row in zip(
        seen[:-1], actions, rewards, starts, values.view(ended.shape), log_odds.view(ended.shape), strict=True
    ):
        buffer.add(*row)
    buffer.compute_returns_and_advantage(policy.predict_values(torch.from_numpy(seen[-1])), ended[-1])


def _train_round(
    model: PPO,
    make_env: Callable[[Reward], WeightsEnv],
    setup: Ppo,
    stage: Round,
    workers: int | None,
    seed: int,
    index: int,
) -> list[float]:
    """Train one round and return its row of the curve. The number of workers does not change it."""
    first_seed = int(np.random.default_rng([seed, index]).integers(2**31))
    model.lr_schedule = lambda _: stage.learning_rate
    model.set_random_seed(first_seed)
    envs = [make_env(stage.reward) for _ in range(setup.environments)]
    sailors: Sequence[Sailor] = [Sailor(env, env.reset(seed=first_seed + k)[0]) for k, env in enumerate(envs)]
    outcomes: list[tuple[float, ...]] = []
    for _ in range(setup.updates):
        sail = partial(roll_out, _explorer(model), setup.steps)
        sailors, rollouts = zip(*run_jobs(sail, sailors, workers, threads=True), strict=True)
        outcomes += [outcome for rollout in rollouts for outcome in rollout.outcomes]
        _fill_buffer(model, rollouts)
        model.train()
    actions = setup.updates * setup.steps * setup.environments
    return [(index + 1) * actions, *(np.mean(outcomes, axis=0).tolist() if outcomes else [np.nan] * 4)]


def train_policy(
    make_env: Callable[[Reward], WeightsEnv],
    setup: Ppo,
    rounds: Sequence[Round],
    card: ModelCard,
    path: Path,
    checkpoint: Path,
    workers: int | None,
    on_progress: Callable[[float], None],
) -> list[list[float]]:
    """Train a policy, or go on from its checkpoint, and write it to `path`. Return its learning curve."""
    torch.set_num_threads(1)  # the cores are the rollouts'
    model, made_with = _new_model(make_env, setup, card.seed), card.trained_on | {"seed": card.seed}
    curve: list[list[float]] = []
    if state := load_checkpoint(checkpoint, made_with):
        model.policy.load_state_dict(state["policy"])
        model.policy.optimizer.load_state_dict(state["optimizer"])
        curve = state["curve"]
    for index in range(len(curve), len(rounds)):
        curve.append(_train_round(model, make_env, setup, rounds[index], workers, card.seed, index))
        state = {"policy": model.policy.state_dict(), "optimizer": model.policy.optimizer.state_dict()}
        save_checkpoint(checkpoint, made_with, state | {"curve": curve})
        on_progress((index + 1) / len(rounds))
    env = make_env(Reward())
    example = {"observation": torch.zeros(1, *env.observation_space.shape or ())}
    export_network(
        _Actor(model, env.to_weights), example, ["weights"], card, path, ["observation", "weights"]
    )
    return curve
