"""What `train` does, as settings."""

from typing import Literal

from pydantic import Field

from priorplan_core.settings import Settings
from usv_dwa.dwa.state import Boat


class Reward(Settings):
    """What a voyage earns. Lengths are in reaches, and times in reaches at top speed."""

    cross_track: float = Field(1.0, ge=0, description="lost for each reach sailed one reach off the route")
    time: float = Field(1.4, ge=0, description="lost for each unit of time")
    progress: float = Field(1.95, ge=0, description="won for each reach of route; centres the reward on 0")
    arrival: float = Field(1.0, ge=0, description="won at the goal")
    failure: float = Field(10.0, ge=0, description="lost for a collision or for giving up")

    def earned(self, boat: Boat, time: float, along: float, strayed: float) -> float:
        """Return the reward for a time [s], progress [m] and cross-track error summed over distance [m^2]."""
        cost = self.time * time * boat.max_speed + self.cross_track * strayed / boat.reach
        return float((self.progress * along - cost) / boat.reach)

    def at_end(self, success: bool) -> float:
        """Return the reward for how a voyage ended."""
        return self.arrival if success else -self.failure


class Search(Settings):
    """The search for constant weights; each method gets the same."""

    generations: int = Field(8, ge=1, le=1000)
    candidates: int = Field(12, ge=4, le=1000, description="in each generation")
    cases: int = Field(12, ge=1, le=10000, description="that all candidates of a generation sail")


class Ppo(Settings):
    """The training of one policy."""

    observation: Literal["rich", "three_states"] = "rich"
    actions: Literal["continuous", "discrete"] = "continuous"
    hold: int = Field(2, ge=1, le=100, description="decisions for which a training action lasts")
    rounds: int = Field(20, ge=1, le=10000, description="a checkpoint follows each")
    updates: int = Field(8, ge=1, le=10000, description="in each round")
    environments: int = Field(32, ge=1, le=1024)
    steps: int = Field(128, ge=8, le=65536, description="actions in each environment, for each update")
    batch: int = Field(512, ge=8, le=65536)
    epochs: int = Field(6, ge=1, le=100)
    learning_rate: float = Field(1.2e-3, gt=0, le=0.1, description="at first; it falls linearly")
    final_learning_rate: float = Field(1.5e-4, gt=0, le=0.1)
    discount: float = Field(0.98, gt=0, le=1)
    gae_lambda: float = Field(0.75, ge=0, le=1)
    hidden: tuple[int, ...] = Field((64, 64), min_length=1, description="units in each layer")


class Stage(Settings):
    """More rounds for `learned`, with a reward of their own."""

    rounds: int = Field(ge=0, le=10000)
    learning_rate: float = Field(gt=0, le=0.1, description="at first; it falls as before")
    reward: Reward


class Recipe(Settings):
    """Everything that `train` makes."""

    reward: Reward = Reward()
    search: Search = Search()
    learned: Ppo = Ppo()
    # After its first rounds `learned` is quicker than `fixed`. A lower price of time spends that lead on
    # keeping closer to the route.
    stages: tuple[Stage, ...] = (
        Stage(rounds=16, learning_rate=8e-4, reward=Reward(time=0.85, progress=1.3)),
    )
    paper: Ppo | None = Field(None, description="by default, config/usv/paper.yaml")
