"""MAVLink missions: QGroundControl's .plan and Mission Planner's .waypoints."""

import logging
import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath, read_lines
from usv_dwa.formats.places import Fix, Foreign, number
from usv_dwa.route import MAX_WAYPOINTS

# MAV_CMD: waypoint, the loiters, land, take-off, spline waypoint and the VTOL pair all name a place to go to.
GO_TO = {16, 17, 18, 19, 21, 22, 31, 82, 84, 85}
LAST_NAVIGATION, POINT_OF_INTEREST = 95, 80
RETURN_TO_LAUNCH, JUMP, CHANGE_SPEED = 20, 177, 178
GLOBAL_FRAMES = {0, 3, 5, 6, 10, 11}  # MAV_FRAME
MULTIROTORS = {2, 3, 4, 13, 14, 15}  # MAV_TYPE; their plans give the speed as hoverSpeed
MAX_ITEMS = 2 * MAX_WAYPOINTS  # in a file, and in a run through it with its jumps
SURVEY_VERSIONS = {"survey": (4, 5), "CorridorScan": (2, 3)}


class _Step(NamedTuple):
    label: int  # what a jump names
    command: int
    frame: int
    params: Sequence[float | None]  # seven; the fifth and sixth are latitude and longitude
    place: str


class _Transects(Foreign):
    Items: Annotated[list["_Item"], Field(fail_fast=True)] | None = None


class _Item(Foreign):
    type: Literal["SimpleItem", "ComplexItem"]
    command: int | None = None
    frame: int = 0
    doJumpId: int = -1
    params: list[float | None] = Field(default_factory=list, max_length=7)
    coordinate: list[float | None] = Field(default_factory=list, max_length=3)  # in older plans
    complexItemType: str = ""
    version: int = 0
    TransectStyleComplexItem: _Transects = _Transects.model_construct()


class _Mission(Foreign):
    version: Literal[2]
    items: list[_Item] = Field(fail_fast=True, max_length=MAX_ITEMS)
    vehicleType: int = 0
    cruiseSpeed: float = 0.0
    hoverSpeed: float = 0.0
    plannedHomePosition: tuple[float, float, float | None] = (0.0, 0.0, 0.0)


class _Plan(Foreign):
    fileType: Literal["Plan"]
    version: Literal[1]
    mission: _Mission
    geoFence: dict[str, Any] | None = None


def parse_plan(values: Any, path: FilePath) -> list[Fix]:
    """Return the waypoints of a QGroundControl plan, surveys and corridor scans included."""
    plan = _Plan.parse(values, path)
    mission = plan.mission
    if any((plan.geoFence or {}).get(kind) for kind in ("polygon", "polygons", "circles")):
        logging.getLogger(__name__).warning("%s: its geoFence is not kept to; give it as land in --map", path)
    speed = mission.hoverSpeed if mission.vehicleType in MULTIROTORS else mission.cruiseSpeed
    lat, lon, _ = mission.plannedHomePosition
    steps = list(_plan_steps(mission.items, path, "mission.items"))
    return _fly(steps, Fix(lon, lat, "mission.plannedHomePosition"), speed if speed > 0 else math.inf, path)


def _plan_steps(items: Sequence[_Item], path: FilePath, within: str) -> Iterator[_Step]:
    for index, item in enumerate(items):
        place, kind = f"{within}[{index}]", item.complexItemType
        if item.type == "SimpleItem":
            params = item.params + item.coordinate
            if len(params) != 7:
                raise InputError(f"expected 7 params, got {shown(params)}", path, place)
            if item.command is None:
                raise InputError("is missing", path, f"{place}.command")
            yield _Step(item.doJumpId, item.command, item.frame, params, place)
        elif kind not in SURVEY_VERSIONS:
            raise InputError(
                f"a {shown(kind)} holds no waypoints; accepted: survey, CorridorScan", path, place
            )
        elif item.version not in SURVEY_VERSIONS[kind]:
            raise InputError(f"{kind} version {item.version}; accepted: {SURVEY_VERSIONS[kind]}", path, place)
        elif not item.TransectStyleComplexItem.Items:
            raise InputError(f"the {kind} has no Items; save it again from QGroundControl", path, place)
        else:
            yield from _plan_steps(item.TransectStyleComplexItem.Items, path, f"{place}.Items")


def read_waypoints(path: FilePath) -> list[Fix]:
    """Return the waypoints of a Mission Planner file. Its first row is home, where the boat starts."""
    lines = {
        n: line for n, line in enumerate(map(str.strip, read_lines(path)), 1) if line[:1] not in ("", "#")
    }
    if len(lines) > MAX_ITEMS + 1:
        raise InputError(f"more than the limit of {MAX_ITEMS:,} items", path)
    rows = [(f"line {n}", line.split(maxsplit=20)) for n, line in lines.items()]
    if not rows or rows[0][1] not in (["QGC", "WPL", "110"], ["QGC", "WPL", "120"]):
        found = shown(" ".join(rows[0][1])) if rows else "nothing"
        raise InputError(f"expected the header 'QGC WPL 110', got {found}", path, "line 1")
    steps = []
    for place, cells in rows[1:]:
        if len(cells) != 12:
            raise InputError(f"expected 12 columns, got {len(cells)}: {shown(' '.join(cells))}", path, place)
        label, _, frame, command = (int(number(cell, path, place)) for cell in cells[:4])
        params = [None if cell.lower() == "nan" else number(cell, path, place) for cell in cells[4:11]]
        steps.append(_Step(label, command, frame, params, place))
    lat, lon = steps[0].params[4:6] if steps else (0, 0)
    return _fly(steps, Fix(lon or 0, lat or 0, "home"), math.inf, path)


def _check_destination(step: _Step, path: FilePath) -> None:
    if step.command not in GO_TO:
        raise InputError(
            f"command {step.command} is not supported; accepted: {sorted(GO_TO)}", path, step.place
        )
    if step.frame not in GLOBAL_FRAMES:
        raise InputError(f"frame {step.frame} is not global; accepted: {GLOBAL_FRAMES}", path, step.place)
    if None in step.params[4:6]:
        raise InputError(f"needs both latitude and longitude, got {step.params[4:6]}", path, step.place)


def _fly(steps: Sequence[_Step], home: Fix, speed: float, path: FilePath) -> list[Fix]:
    """Step through a mission as an autopilot would. Latitude and longitude 0 mean "where you are"."""
    fixes: list[Fix] = []
    labels, jumps_made, index = {step.label: k for k, step in enumerate(steps)}, [0] * len(steps), 0
    for _ in range(MAX_ITEMS + 1):
        if index == len(steps):
            return fixes
        step, index = steps[index], index + 1
        first, second, _, _, lat, lon, _ = (value or 0.0 for value in step.params)
        if step.command == RETURN_TO_LAUNCH:
            return [
                *fixes,
                *(fix._replace(speed=speed) for fix in ([home] if home.lat or home.lon else fixes[:1])),
            ]
        if 0 < step.command < LAST_NAVIGATION and step.command != POINT_OF_INTEREST and (lat or lon):
            _check_destination(step, path)
            fixes.append(Fix(lon, lat, step.place, speed))
        elif step.command == CHANGE_SPEED and second > 0 and first in (0, 1):
            speed = second
        elif step.command == JUMP:
            if second < 0 or int(first) not in labels:
                problem = (
                    f"a jump needs an existing item and a finite count, got item {first:g}, count {second:g}"
                )
                raise InputError(problem, path, step.place)
            if jumps_made[index - 1] < second:
                jumps_made[index - 1] += 1
                index = labels[int(first)]
    raise InputError(f"runs for more than the limit of {MAX_ITEMS:,} items, jumps included", path)
