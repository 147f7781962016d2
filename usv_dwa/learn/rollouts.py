"""PPO's experience: each environment sails its share of an update as one job. Workers need no torch."""

import copyreg
import operator
from typing import Any, NamedTuple

import numpy as np

from priorplan_core.arrays import Bools, Floats, Floats32
from usv_dwa.learn.environment import ACTION_LIMIT, PAPER_LEVELS, WeightsEnv


def _as_row(record: np.record) -> tuple[Any, ...]:
    return operator.getitem, (np.asarray(record).reshape(1).view(np.recarray), 0)


# A voyage's state is records. Unpickled as they are by default, they silently drop what is written to them.
copyreg.pickle(np.record, _as_row)


class Explorer(NamedTuple):
    """A copy of the policy's weights, which draws actions as the policy would."""

    layers: list[tuple[Floats32, Floats32]]  # each one's weights and biases, with tanh between
    deviation: Floats32 | None  # (9,) of continuous actions; None for discrete ones

    def __call__(self, observation: Floats32, random: np.random.Generator) -> Any:
        """Return an action."""
        output = observation
        for weights, biases in self.layers[:-1]:
            output = np.tanh(weights @ output + biases)
        output = self.layers[-1][0] @ output + self.layers[-1][1]
        if self.deviation is not None:
            return output + self.deviation * random.standard_normal(len(output), np.float32)
        # With Gumbel noise, each logit is the greatest as often as its softmax says.
        return (output + random.gumbel(size=len(output))).reshape(-1, PAPER_LEVELS).argmax(axis=1)


class Sailor(NamedTuple):
    """An environment in the middle of a voyage."""

    env: WeightsEnv
    observation: Floats32


class Rollout(NamedTuple):
    """What one environment met in n steps."""

    observations: Floats32  # (n + 1, size) before each action, and after the last
    actions: Floats32  # (n, size) as drawn, before they are held to their limit
    rewards: Floats  # (n,)
    ended: Bools  # (n,) whether the action was its voyage's last
    cut_short: dict[int, Floats32]  # by step, the last observation of a voyage that ran out of time
    outcomes: list[tuple[float, ...]]  # of the voyages that ended


def roll_out(explorer: Explorer, steps: int, sailor: Sailor) -> tuple[Sailor, Rollout]:
    """Take so many steps. The sailor that comes back replaces the one given."""
    env, observation = sailor
    rows, cut_short, outcomes = [], {}, []
    for step in range(steps):
        action = explorer(observation, env.np_random)
        allowed = action if env.to_weights.discrete else action.clip(-ACTION_LIMIT, ACTION_LIMIT)
        after, reward, over, timed_out, info = env.step(allowed)
        rows.append((observation, action, reward, over or timed_out))
        if timed_out:
            cut_short[step] = after
        if over or timed_out:
            outcomes.append(info["outcome"])
            after = env.reset()[0]
        observation = after
    seen, actions, rewards, ended = map(np.array, zip(*rows, strict=True))
    rollout = Rollout(
        np.vstack([seen, observation]), actions.astype(np.float32), rewards, ended, cut_short, outcomes
    )
    return Sailor(env, observation), rollout
