"""Vessel files: size, limits and, optionally, a hull with its thrusters."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import FilePath, read_yaml
from priorplan_core.paths import data_path
from priorplan_core.settings import Settings
from usv_dwa.dwa.records import new_record
from usv_dwa.dwa.state import Boat, HullModel

SHIPPED = ("patrol", "otter", "wamv")
AIR_DENSITY = 1.225  # kg/m^3; the drag coefficient of a hull above water is taken as 1

_Positive = Annotated[float, Field(gt=0, le=1e13)]
_NotNegative = Annotated[float, Field(ge=0, le=1e13)]
_Damping = tuple[_NotNegative, _NotNegative, _NotNegative]


class Hull(Settings):
    """A hull with three degrees of freedom. Triples are surge, sway and yaw."""

    mass: tuple[_Positive, _Positive, _Positive] = Field(description="kg, kg, kg m^2, added mass included")
    coupling: float = Field(0.0, ge=-1e13, le=1e13, description="kg m: the mass term between sway and yaw")
    linear_damping: _Damping = Field(description="N or N m for each m/s or rad/s")
    quadratic_damping: _Damping = Field((0.0, 0.0, 0.0), description="the same, for the velocity squared")
    cubic_damping: _Damping = Field((0.0, 0.0, 0.0), description="the same, for the velocity cubed")
    thrust_ahead: _Positive = Field(description="N, all thrusters together")
    thrust_astern: _Positive = Field(description="N, all thrusters together")
    thruster_offset: _NotNegative = Field(0.0, description="m from the centre line to each twin thruster")
    rudder_force: _NotNegative = Field(0.0, description="N sideways, at any speed, as from a steered jet")
    rudder_arm: _NotNegative = Field(0.0, description="m from the centre aft to the rudder")
    windage: tuple[_NotNegative, _NotNegative] = Field((0.0, 0.0), description="m^2 from ahead and abeam")
    response_time: float = Field(0.25, gt=0, le=60, description="s, of the speed and yaw-rate loops")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.thruster_offset > 0) == (self.rudder_force * self.rudder_arm > 0):
            raise ValueError("give either thruster_offset, or both rudder_force and rudder_arm")
        if self.coupling**2 >= self.mass[1] * self.mass[2]:
            raise ValueError(f"coupling {self.coupling} must be below the root of sway mass times inertia")
        return self

    @property
    def max_moment(self) -> float:
        """The largest turning moment, N m."""
        twin = 0.5 * (self.thrust_ahead + self.thrust_astern) * self.thruster_offset
        return twin or self.rudder_force * self.rudder_arm

    def drag(self, speed: Any) -> Any:
        """Return the resistance [N] at a speed [m/s] through the water."""
        return speed * (
            self.linear_damping[0] + speed * (self.quadratic_damping[0] + speed * self.cubic_damping[0])
        )


class Vessel(Settings):
    """A boat. Its footprint is a rectangle round its centre. Without a hull it follows commands exactly."""

    name: str = Field("", description="for people")
    length: float = Field(ge=0.05, le=500, description="m")
    beam: float = Field(ge=0.02, le=100, description="m")
    max_speed: float = Field(ge=0.01, le=60, description="m/s")
    max_yaw_rate: float = Field(ge=0.001, le=10, description="rad/s")
    max_accel: float = Field(ge=0.001, le=100, description="m/s^2")
    max_yaw_accel: float = Field(ge=1e-5, le=200, description="rad/s^2")
    command_latency: float = Field(0.0, ge=0, le=3, description="s from a command to its effect")
    hull: Hull | None = Field(None, description="a hull, or the name of a shipped vessel or of a hull file")

    def as_boat(self) -> Boat:
        """Return the record that kernels read."""
        limits = self.model_dump(exclude={"name", "hull", "command_latency"})
        boat = new_record(Boat, **limits, latency=self.command_latency)
        boat.speeding_up, boat.braking, boat.turning_up = self.max_accel, self.max_accel, self.max_yaw_accel
        if hull := self.hull:
            boat.has_hull, boat.hull = True, _hull_model(hull)
            speeds = (np.arange(100) + 0.5) / 100 * self.max_speed
            braking = np.minimum((hull.thrust_astern + hull.drag(speeds)) / hull.mass[0], self.max_accel)
            braking = np.minimum(braking, speeds / hull.response_time)
            boat.braking = float(np.sum(speeds) / np.sum(speeds / braking))
            boat.speeding_up = min(
                self.max_accel, 0.6 * hull.thrust_ahead / hull.mass[0], self.max_speed / hull.response_time
            )
            boat.turning_up = min(
                self.max_yaw_accel, hull.max_moment / hull.mass[2], self.max_yaw_rate / hull.response_time
            )
        stopping = self.max_speed**2 / (2 * boat.braking) + self.length
        turning = self.max_speed * max(1 / self.max_yaw_rate, self.max_yaw_rate / boat.turning_up)
        boat.reach = max(2 * self.length, stopping, turning)
        return boat


def _hull_model(hull: Hull) -> HullModel:
    return new_record(
        HullModel,
        mass=hull.mass,
        coupling=hull.coupling,
        linear=hull.linear_damping,
        quadratic=hull.quadratic_damping,
        cubic=hull.cubic_damping,
        ahead=hull.thrust_ahead,
        astern=-hull.thrust_astern,
        thruster_offset=hull.thruster_offset,
        rudder_arm=0.0 if hull.thruster_offset else hull.rudder_arm,
        max_moment=hull.max_moment,
        front_windage=0.5 * AIR_DENSITY * hull.windage[0],
        side_windage=0.5 * AIR_DENSITY * hull.windage[1],
        response_time=hull.response_time,
    )


def load_vessel(name: FilePath = "patrol") -> Vessel:
    """Return a shipped vessel by its name, or the one in a YAML file."""
    path = _find(str(name), Path(), "vessel", "")
    values = read_yaml(path)
    if isinstance(values, dict) and isinstance(hull := values.get("hull"), str):
        hull_path = _find(hull, path.parent, "hull", path)
        values["hull"] = load_vessel(hull).hull if hull in SHIPPED else Hull.load(hull_path)
    return Vessel.parse(values, path)


def _find(name: str, folder: Path, what: str, source: FilePath) -> Path:
    if name in SHIPPED:
        return data_path(f"config/usv/{name}.yaml")
    if not Path(name).suffix and not os.path.exists(folder / name):  # noqa: PTH110  # never raises
        raise InputError(f"{unknown_name(what, name, SHIPPED)}, or a YAML file", source)
    return folder / name
