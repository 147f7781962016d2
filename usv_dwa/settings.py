"""Settings of the planner and of the simulated sea. Lengths left out follow from the vessel's size."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from priorplan_core.errors import InputError
from priorplan_core.settings import Settings
from usv_dwa.dwa.records import new_record
from usv_dwa.dwa.state import MAX_ARCS, MAX_COMMANDS_IN_FLIGHT, Boat, Tuning

Method = Literal["learned", "fixed", "paper", "a", "b1", "b2"]


class PlannerSettings(Settings):
    """How the planner works, whichever method gives it its weights."""

    period: float | None = Field(None, ge=0.01, le=1, description="s between commands; 0.05 to 0.2 by size")
    margin: float | None = Field(
        None, ge=0.005, le=1000, description="m always kept clear; 0.2 lengths or more"
    )
    goal_tolerance: float | None = Field(None, ge=0.01, le=1e4, description="m from the goal; one length")
    sensor_range: float | None = Field(
        None, gt=0, le=1e5, description="m; 24 lengths up to 200 m, or 5 reaches"
    )
    field_of_view: float = Field(2 * math.pi / 3, ge=0.5, le=6.29, description="rad that the sensor covers")
    speeds: int = Field(20, ge=3, le=200, description="candidate speeds")
    yaw_rates: int = Field(21, ge=3, le=201, description="candidate yaw rates; an odd number")
    passing_distance: float | None = Field(
        None, gt=0, le=2e4, description="m from a ship's centre, plus that ship's length; 25 lengths"
    )
    give_way_time: float = Field(240, ge=10, le=3600, description="s before a ship is that close: give way")
    stand_on_time: float = Field(100, ge=1, le=3600, description="s likewise: stop standing on, and act")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.yaw_rates % 2 == 0:
            raise ValueError(f"yaw_rates must be odd, so that one is straight ahead, got {self.yaw_rates}")
        if self.speeds * self.yaw_rates > MAX_ARCS:
            raise ValueError(
                f"speeds x yaw_rates may be {MAX_ARCS} at most, got {self.speeds * self.yaw_rates}"
            )
        return self

    def as_tuning(self, boat: Boat) -> Tuning:
        """Return the record that kernels read, with the defaults for this boat."""
        quarter_length = 0.25 * boat.length / boat.max_speed
        defaults = {
            "period": next((period for period in (0.2, 0.1) if period <= quarter_length), 0.05),
            "margin": max(0.2 * boat.length, 0.04 * boat.reach),
            "goal_tolerance": boat.length,
            "sensor_range": max(min(24 * boat.length, 200.0), 5 * boat.reach),
            "passing_distance": 25 * boat.length,
        }
        given = self.model_dump(include=set(PlannerSettings.model_fields), exclude_none=True)
        tuning = new_record(Tuning, **(defaults | given))
        if boat.latency > MAX_COMMANDS_IN_FLIGHT * tuning.period:
            problem = f"{boat.latency} s is more than {MAX_COMMANDS_IN_FLIGHT} periods of {tuning.period} s"
            raise InputError(problem, place="command_latency")
        return tuning


class ScanSettings(Settings):
    """How a real sensor's scans are read."""

    clearing_time: float = Field(
        1.0, gt=0, le=1e9, description="s for which scans must pass through a remembered point to erase it"
    )
    max_blind_angle: float = Field(
        0.1, ge=0, le=6.29, description="rad: a scan with a wider unknown sector in the view is refused"
    )


class RunSettings(PlannerSettings):
    """The planner's settings, and those of the simulation round it."""

    current: tuple[float, float] = Field((0.0, 0.0), description="m/s that the water moves east and north")
    wind: tuple[float, float] = Field((0.0, 0.0), description="m/s that the air moves east and north")
    rays: int = Field(121, ge=15, le=4096, description="of the range sensor")

    @model_validator(mode="after")
    def _check_weather(self) -> Self:
        for name, velocity, most in (("current", self.current, 10), ("wind", self.wind, 60)):
            if math.hypot(*velocity) > most:
                raise ValueError(f"{name} may be {most} m/s at most, got {list(velocity)}")
        return self
