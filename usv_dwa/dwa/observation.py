"""What a policy sees: the paper's three states, or a description in the vessel's own units."""

import math

from priorplan_core.arrays import Floats
from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.geometry import clamp, into_frame, norm, point_along, rough_angle, wrapped
from usv_dwa.dwa.memory import recall
from usv_dwa.dwa.progress import project, route_point
from usv_dwa.dwa.state import NOTHING_SEEN, OBSERVATION_SIZE, SEEN_AHEAD, SEEN_ASIDE, Helm, Motion, Waypoints

AHEAD = math.radians(15)  # to each side of the bow, for the paper's states
SECTORS = 8  # of the half circle ahead
SECTOR_REACHES = 3.0
GUIDE_PROBES = (0.25, 0.6, 1.0, 1.5, 2.1, 2.8)  # reaches along the guide
# A model file stores this, and is refused if it was trained on another layout.
LAYOUT = (
    f"{SECTORS} sector ranges; {len(GUIDE_PROBES)} guide directions and offsets; surge, sway, yaw rate; "
    "speed limit; drift (2); cross-track and heading error; next turn and its distance; detour; goal distance"
)


@subkernel
def paper_state(now: Motion, points: Floats) -> int:
    """Classify the (n, 2) points that are in view now."""
    state, cos, sin = NOTHING_SEEN, math.cos(now.yaw), math.sin(now.yaw)
    for k in range(len(points)):
        ahead, aside = into_frame(points[k, 0] - now.x, points[k, 1] - now.y, cos, sin)
        if abs(aside) < math.tan(AHEAD) * ahead < math.inf:
            return SEEN_AHEAD
        if math.isfinite(ahead):
            state = SEEN_ASIDE
    return state


@inline
def _leg_direction(route: Waypoints, leg: int) -> float:
    return math.atan2(route[leg + 1].y - route[leg].y, route[leg + 1].x - route[leg].x)


@subkernel
def observe(helm: Helm, route: Waypoints, now: Motion) -> None:
    """Fill `helm.observation`, mirrored so that the guide bends to port: weights have no left and right."""
    seen, boat, progress, reach = helm.observation[0], helm.boat, helm.progress, helm.boat.reach
    cos, sin = math.cos(now.yaw), math.sin(now.yaw)
    x, y = point_along(helm.guide, 1.5 * reach)
    side = 1.0 if into_frame(x - now.x, y - now.y, cos, sin)[1] >= 0 else -1.0

    recall(helm.memory, now, SECTOR_REACHES * reach, False, helm.near)
    for sector in range(SECTORS):
        seen[sector] = 0.0
    for k in range(helm.near.count):
        bearing = side * float(rough_angle(helm.near.x[k], helm.near.y[k]))
        sector = int(clamp((bearing / math.pi + 0.5) * SECTORS, 0.0, SECTORS - 1.0))
        away = math.sqrt(helm.near.x[k] ** 2 + helm.near.y[k] ** 2) / (SECTOR_REACHES * reach)
        seen[sector] = max(seen[sector], 2 * (1 - math.sqrt(away)))

    slot, (last_x, last_y) = SECTORS, (now.x, now.y)
    for probe in GUIDE_PROBES:
        x, y = point_along(helm.guide, probe * reach)
        direction = math.atan2(y - last_y, x - last_x)
        there = Motion(x, y, direction, 0.0, 0.0, 0.0)
        seen[slot] = side * wrapped(direction - now.yaw) * (x != last_x or y != last_y)
        seen[slot + 1] = (
            project(route, progress.leg, progress.along, progress.along + 4 * reach, there)[1] / reach
        )
        slot, last_x, last_y = slot + 2, x, y

    heading = _leg_direction(route, progress.leg)
    _, x, y = route_point(route, progress.leg, progress.along)
    corner, last = route[progress.leg].corner, len(route) - 1
    turn = wrapped(_leg_direction(route, corner) - heading) if corner < last else 0.0
    nearness = max(1 - (route[corner].along - progress.along) / (4 * reach), 0.0)
    drift_x, drift_y = into_frame(helm.drift.x, helm.drift.y, cos, sin)
    for value in (
        2 * now.surge / boat.max_speed - 1,
        5 * side * now.sway / boat.max_speed,
        side * now.yaw_rate / boat.max_yaw_rate,
        1 - helm.speed_limit / boat.max_speed,
        10 * drift_x / boat.max_speed,
        10 * side * drift_y / boat.max_speed,
        side * into_frame(now.x - x, now.y - y, math.cos(heading), math.sin(heading))[1] / reach,
        side * wrapped(heading - now.yaw),
        side * turn * (nearness > 0),
        nearness,
        1.0 * (helm.detour.path.count > 0),
        max(1 - norm(route[last].x - now.x, route[last].y - now.y) / (4 * reach), 0.0),
    ):
        seen[slot] = value
        slot += 1
    for slot in range(OBSERVATION_SIZE):
        seen[slot] = clamp(float(seen[slot]), -3.0, 3.0)
