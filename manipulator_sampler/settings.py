"""The arm planner's settings."""

from typing import Literal

from pydantic import Field

from priorplan_core.settings import Settings

Strategy = Literal["auto", "us", "ls", "lsg", "lsg-s", "lsg-b", "lsg-bs"]


class PlannerSettings(Settings):
    """How to search. Collision checking has nothing to set."""

    time_limit: float = Field(
        5.0, gt=0, description="Seconds for all of a plan, unless the request gives its own allowed time."
    )
    refine: float = Field(
        0.0, ge=0, description="Seconds spent improving the path after the first; at 0 it is only simplified."
    )
    sampler: Strategy = Field(
        "auto",
        description="us: uniform; ls: learned; lsg: with noise; -s: Swing; -b: Bounded; "
        "auto: learned where it pays.",
    )
    focus: bool | None = Field(
        None,
        description="Draw most samples that are not learned from near the straight line to the goal. "
        "By default only `auto` does, so that the six strategies are the paper's.",
    )
    bias: float = Field(
        0.8, ge=0, le=0.95, description="The share of samples that are learned; the rest are uniform."
    )
    noise: float = Field(
        0.8, ge=0, description="Deviation, in rad, to which the noise on learned samples grows."
    )
