"""What a user may set. Speeds and distances that are left out grow with the robot."""

from typing import Literal

from pydantic import Field

from priorplan_core.settings import Settings

PlannerName = Literal["learned", "cloned", "optimizer", "locked"]


class DrivingSettings(Settings):
    """How the robot drives between obstacles. Plans begin and end at that speed."""

    cruise_share: float = Field(
        0.4, ge=0.1, le=0.5, description="Speed between obstacles, as a share of the wheels' top speed."
    )


class PlannerSettings(DrivingSettings):
    """How crossings are planned."""

    planner: PlannerName = Field(
        "learned",
        description="The reinforced network, the cloned network, the optimiser, or unchecked locked legs.",
    )
    fallback: bool = Field(True, description="Try the optimiser when a network's plan fails the check.")
