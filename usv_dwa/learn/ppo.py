"""PPO from stable-baselines3, in rounds that can be resumed, and the export of its policy."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv

from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.export import export_network
from priorplan_core.networks import ModelCard
from usv_dwa.learn.environment import ACTION_LIMIT, PAPER_CHOICES, PAPER_LEVELS, ActionMap, WeightsEnv
from usv_dwa.learn.recipe import Ppo, Reward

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


def _new_model(make_env: Callable[[], WeightsEnv], setup: Ppo, seed: int) -> PPO:
    return PPO(
        "MlpPolicy",
        DummyVecEnv([make_env] * setup.environments),
        n_steps=setup.steps,
        batch_size=min(setup.batch, setup.steps * setup.environments),
        n_epochs=setup.epochs,
        gamma=setup.discount,
        gae_lambda=setup.gae_lambda,
        policy_kwargs={"net_arch": list(setup.hidden), "log_std_init": -0.3},
        seed=seed,
        device="cpu",
    )


def _train_round(model: PPO, setup: Ppo, stage: Round, seed: int, index: int) -> list[float]:
    """Train one round and return its row of the curve. Only its arguments decide it."""
    outcomes: list[tuple[float, ...]] = []

    def note_outcomes(variables: dict[str, Any], _: dict[str, Any]) -> bool:
        outcomes.extend(info["outcome"] for info in variables["infos"] if "outcome" in info)
        return True

    model.lr_schedule = lambda _: stage.learning_rate
    cast(DummyVecEnv, model.env).set_attr("reward", stage.reward)
    model.set_random_seed(int(np.random.default_rng([seed, index]).integers(2**31)))
    actions = setup.updates * setup.steps * setup.environments
    model.learn(actions, note_outcomes, log_interval=None)  # type: ignore[arg-type]
    return [(index + 1) * actions, *(np.mean(outcomes, axis=0).tolist() if outcomes else [np.nan] * 4)]


def train_policy(
    make_env: Callable[[], WeightsEnv],
    setup: Ppo,
    rounds: Sequence[Round],
    card: ModelCard,
    path: Path,
    checkpoint: Path,
    on_progress: Callable[[float], None],
) -> list[list[float]]:
    """Train a policy, or go on from its checkpoint, and write it to `path`. Return its learning curve."""
    torch.set_num_threads(1)  # the networks are too small to gain from more
    model, made_with = _new_model(make_env, setup, card.seed), card.trained_on | {"seed": card.seed}
    curve: list[list[float]] = []
    if state := load_checkpoint(checkpoint, made_with):
        model.policy.load_state_dict(state["policy"])
        model.policy.optimizer.load_state_dict(state["optimizer"])
        curve = state["curve"]
    for index in range(len(curve), len(rounds)):
        curve.append(_train_round(model, setup, rounds[index], card.seed, index))
        state = {"policy": model.policy.state_dict(), "optimizer": model.policy.optimizer.state_dict()}
        save_checkpoint(checkpoint, made_with, state | {"curve": curve})
        on_progress((index + 1) / len(rounds))
    env = make_env()
    example = {"observation": torch.zeros(1, *env.observation_space.shape or ())}
    export_network(
        _Actor(model, env.to_weights), example, ["weights"], card, path, ["observation", "weights"]
    )
    return curve
