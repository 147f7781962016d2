"""The compiled simulator as a Gymnasium environment: an action sets the weights for a few cycles."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from priorplan_core.arrays import Floats32
from usv_dwa.dwa.state import OBSERVATION_SIZE, WEIGHT_COUNT, Weights
from usv_dwa.learn.recipe import Ppo, Reward
from usv_dwa.planner import Planner
from usv_dwa.policy import CYCLES_PER_DECISION, HIGHEST, LOWEST, Policy
from usv_dwa.settings import RunSettings
from usv_dwa.sim.cases import TRAINING, random_case
from usv_dwa.sim.voyage import Voyage
from usv_dwa.vessel import Vessel

# A continuous action of 1 multiplies each weight by the exponential of this.
SPREAD = Weights(0.7, 0.8, 0.8, 0.5, 0.6, 0.3, 0.7, 0.7, 0.7)
ACTION_LIMIT = 4.0
# A discrete action picks each of these from 0.1, 0.2, ... 1.
PAPER_CHOICES = ("heading", "velocity", "safe_distance")
PAPER_LEVELS = 10


class ActionMap:
    """From an action to weights, as a linear map, so that the exported network can end in the same one."""

    def __init__(self, base: Weights, discrete: bool) -> None:
        self.discrete = discrete
        self.offset, self.matrix = np.log(base), np.diag(SPREAD)
        if discrete:
            self.matrix = (
                np.array([[name == field for field in Weights._fields] for name in PAPER_CHOICES])
                / PAPER_LEVELS
            )
            self.offset = np.array(base._replace(**dict.fromkeys(PAPER_CHOICES, 1 / PAPER_LEVELS)))

    def __call__(self, action: Any) -> Any:
        """Return the (9,) weights."""
        linear = self.offset + action @ self.matrix
        return linear if self.discrete else np.exp(linear)


class WeightsEnv(gymnasium.Env[Floats32, Any]):
    """Random training cases. `start` gives the method, and the weights for an action of zero."""

    def __init__(self, vessel: Vessel, start: Policy, setup: Ppo, reward: Reward) -> None:
        self._planner, self._settings, self.reward = Planner(vessel, start), RunSettings(), reward
        self._boat, self._rich = vessel.as_boat(), setup.observation == "rich"
        self.to_weights = ActionMap(Weights(*start.table[0]), setup.actions == "discrete")
        self._cycles = setup.hold * CYCLES_PER_DECISION
        self._lowest, self._highest = np.array(LOWEST), np.array(HIGHEST)
        self.observation_space = spaces.Box(-3.0, 3.0, (OBSERVATION_SIZE if self._rich else 3,))
        self.action_space = spaces.Box(-ACTION_LIMIT, ACTION_LIMIT, (WEIGHT_COUNT,))
        if self.to_weights.discrete:
            self.action_space = spaces.MultiDiscrete([PAPER_LEVELS] * len(PAPER_CHOICES))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        super().reset(seed=seed)
        case = random_case(int(self.np_random.integers(2**32)), 0, TRAINING, self._planner.vessel)
        self._voyage = Voyage(case, self._planner, self._settings)
        self._earned = 0.0
        self._voyage.sail(CYCLES_PER_DECISION, self._rich)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        voyage, before = self._voyage, self._earned
        # Looked up each time: a view that was kept would not survive the trip to another machine.
        table = self._planner.helm.table
        table[:] = np.minimum(np.maximum(self.to_weights(action), self._lowest), self._highest)
        voyage.sail(self._cycles, self._rich)
        time = voyage.steps * self._planner.period
        self._earned = self.reward.earned(self._boat, time, voyage.along, voyage.strayed)
        if not voyage.over:
            return self._observe(), self._earned - before, False, False, {}
        run, timed_out = voyage.result(), voyage.steps >= voyage.step_limit
        self._earned += 0.0 if timed_out else self.reward.at_end(run.success)
        outcome = (self._earned, float(run.success), run.mean_cross_track, run.time)
        return self._observe(), self._earned - before, not timed_out, timed_out, {"outcome": outcome}

    def _observe(self) -> Floats32:
        helm = self._planner.helm
        seen: Floats32 = (
            helm.observation[0].copy() if self._rich else np.eye(3, dtype=np.float32)[helm.situation]
        )
        return seen
