"""Follow a route with a boat."""

from typing import TYPE_CHECKING

from priorplan_core.lazy import lazy_names

if TYPE_CHECKING:
    from usv_dwa.dwa.state import Motion
    from usv_dwa.formats.scenarios import load_route, load_scenario
    from usv_dwa.planner import Command, OtherShip, Planner
    from usv_dwa.policy import load_policy
    from usv_dwa.raster import Raster
    from usv_dwa.route import Route
    from usv_dwa.scan import Scan
    from usv_dwa.settings import PlannerSettings, RunSettings
    from usv_dwa.sim.voyage import Run, simulate
    from usv_dwa.sim.world import Land, Scenario, ShipTrack
    from usv_dwa.vessel import Vessel, load_vessel

__all__ = [
    "Command",
    "Land",
    "Motion",
    "OtherShip",
    "Planner",
    "PlannerSettings",
    "Raster",
    "Route",
    "Run",
    "RunSettings",
    "Scan",
    "Scenario",
    "ShipTrack",
    "Vessel",
    "load_policy",
    "load_route",
    "load_scenario",
    "load_vessel",
    "simulate",
]

if not TYPE_CHECKING:  # which would take any misspelt name for one of these
    __getattr__ = lazy_names(
        __name__,
        {
            **dict.fromkeys(("load_route", "load_scenario"), "formats.scenarios"),
            **dict.fromkeys(("Command", "OtherShip", "Planner"), "planner"),
            **dict.fromkeys(("PlannerSettings", "RunSettings"), "settings"),
            **dict.fromkeys(("Run", "simulate"), "sim.voyage"),
            **dict.fromkeys(("Land", "Scenario", "ShipTrack"), "sim.world"),
            **dict.fromkeys(("Vessel", "load_vessel"), "vessel"),
            "Motion": "dwa.state",
            "Raster": "raster",
            "Route": "route",
            "Scan": "scan",
            "load_policy": "policy",
        },
    )
