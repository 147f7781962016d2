"""Everything that decides a training run. The defaults made the shipped models."""

from pydantic import Field, model_validator

from priorplan_core.settings import Settings
from wheel_leg_planner.sim.terrain import SetName

Span = tuple[float, float]  # at a stage's first update and at its last; geometric in between


class Architecture(Settings):
    """The two-branch CNN."""

    channels: int = Field(8, ge=1, le=64, description="Of each of the two convolutions.")
    hidden: int = Field(128, ge=8, le=1024, description="Units in each of the two hidden layers.")
    mirrored: bool = Field(True, description="Share weights, so that mirrored ground gives mirrored legs.")
    learns_speed: bool = Field(True, description="Make the body's top speed a 73rd output.")


class Cloning(Settings):
    """Imitation of the optimiser."""

    solutions: int = Field(300, ge=6, le=100_000, description="Optimiser runs, on clean obstacles.")
    variants: int = Field(
        20,
        ge=0,
        le=100,
        description="Rough, skewed terrains labelled with each solution; 0 for the clean one.",
    )
    lead: float = Field(0.0, ge=0, le=0.1, description="m by which the labels are moved earlier.")
    validation_share: float = Field(0.3, gt=0, lt=1, description="Of the solutions, kept out of training.")
    batch: int = Field(100, ge=1, description="Examples in an update.")
    learning_rate: float = Field(0.001, gt=0, description="Of Adam.")
    epochs: int = Field(50, ge=1, description="Passes over the data.")


class Reward(Settings):
    """Of a MuJoCo episode. The first eight are the paper's; each cost is a mean square over the episode."""

    success: float = Field(10.0, description="For reaching the target.")
    failure: float = Field(-1.0, description="For not reaching it.")
    acceleration: float = Field(10.0, ge=0, description="Cost of the body's acceleration, in g.")
    roll_and_yaw: float = Field(16.0, ge=0, description="Cost of roll and yaw, in rad.")
    angular_rate: float = Field(2.0, ge=0, description="Cost of the body's angular rate, in rad/s.")
    leg_rate: float = Field(0.1, ge=0, description="Cost of the legs' rates, in rad/s.")
    asymmetry: float = Field(0.1, ge=0, description="Cost of left minus right leg angles, in rad.")
    time: float = Field(0.5, ge=0, description="Cost of each second.")


class Stage(Settings):
    """A run of one-step REINFORCE."""

    updates: int = Field(ge=1, description="Of the network.")
    terrains: int = Field(ge=1, le=4096, description="In each update.")
    episodes: int = Field(0, ge=0, le=256, description="In MuJoCo, on each terrain.")
    rehearsals: int = Field(0, ge=0, le=256, description="Plans scored by the check alone, on each terrain.")
    rehearsal_weight: float = Field(1.0, ge=0, description="Of a rehearsal's score against the reward.")
    repeats: int = Field(1, ge=1, description="Updates before new terrains are drawn.")
    baseline: bool = Field(True, description="Explore in opposite pairs, and compare within each terrain.")
    learning_rate: Span = Field(description="Of Adam.")
    x_deviation: Span = Field(description="m, of the exploration of keyframe x.")
    angle_deviation: Span = Field(description="rad, of the exploration of leg angles.")
    shared_exploration: float = Field(
        0.7, ge=0, le=1, description="Share of its variance common to both sides."
    )

    @model_validator(mode="after")
    def _check(self) -> "Stage":
        if not (self.episodes or self.rehearsals):
            raise ValueError("give episodes or rehearsals above 0")
        if self.baseline and (self.episodes % 2 or self.rehearsals % 2):
            raise ValueError("with a baseline, episodes and rehearsals must be even")
        if min(*self.learning_rate, *self.x_deviation, *self.angle_deviation) <= 0:
            raise ValueError("learning rates and deviations must be above 0")
        return self


class Recipe(Settings):
    """A whole training run."""

    obstacles: SetName = Field("full", description="The set whose sizes are trained on.")
    lidar_share: float = Field(
        0.4, ge=0, le=1, description="Of terrains seen with occlusion, noise, delay and pose error."
    )
    large_share: float = Field(0.4, ge=0, le=1, description="Of terrains from the top quarter of the sizes.")
    untidy_share: float = Field(
        0.25, ge=0, le=1, description="Of terrains on a slope, coarsely sampled, and planned for late."
    )
    patience: float = Field(1.0, gt=0, le=15, description="s without progress that end an episode.")
    architecture: Architecture = Architecture()
    cloning: Cloning = Cloning()
    reward: Reward = Reward()
    stages: tuple[Stage, ...] = (
        Stage(
            updates=3000,
            terrains=48,
            rehearsals=8,
            learning_rate=(2e-4, 5e-5),
            x_deviation=(0.03, 0.02),
            angle_deviation=(0.08, 0.05),
        ),
        Stage(
            updates=500,
            terrains=32,
            episodes=2,
            rehearsals=8,
            rehearsal_weight=3.0,
            learning_rate=(1e-4, 1e-5),
            x_deviation=(0.02, 0.015),
            angle_deviation=(0.05, 0.035),
        ),
    )
