"""Parameters that several of the boat's nodes have. Give each the same value on all of them."""

from pathlib import Path

from pydantic import Field

from priorplan_core.settings import Settings
from usv_dwa.settings import Method

CONTROL_PERIOD = 0.05  # s, as in Nav2


class PolicySettings(Settings):
    """Where the weights come from."""

    method: Method = Field("learned", description="Where the weights come from.")
    model: Path | None = Field(None, description="What `train` made for the method; unset, the shipped one.")


class BoatSettings(Settings):
    """The boat, its frames and its commands."""

    vessel: str = Field("patrol", description="patrol, otter, wamv or a YAML file.")
    frame: str = Field("map", description="The fixed frame in which the boat is steered.")
    base_frame: str = Field("base_link", description="The centre of the hull, with x ahead.")
    enable_stamped_cmd_vel: bool = Field(False, description="cmd_vel is a TwistStamped, not a Twist.")
    route_file: Path | None = Field(None, description="A route to follow from its first waypoint.")
