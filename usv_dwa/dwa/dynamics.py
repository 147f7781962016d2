"""How a vessel answers a command. The planner predicts with this, and the simulator sails with it."""

import math
from typing import NamedTuple

from priorplan_core.kernel import inline, subkernel
from usv_dwa.dwa.geometry import clamp, into_frame, out_of_frame
from usv_dwa.dwa.state import Boat, HullModel, Motion

SURGE, SWAY, YAW = range(3)


class Flow(NamedTuple):
    """Velocities of water and air in the world, m/s."""

    current_x: float
    current_y: float
    wind_x: float
    wind_y: float


@inline
def reachable(boat: Boat, now: Motion, speed: float, yaw_rate: float, dt: float) -> tuple[float, float]:
    """Return the nearest command that the vessel's limits on acceleration allow after `dt`."""
    return (
        clamp(speed, now.surge - boat.max_accel * dt, now.surge + boat.max_accel * dt),
        clamp(yaw_rate, now.yaw_rate - boat.max_yaw_accel * dt, now.yaw_rate + boat.max_yaw_accel * dt),
    )


@subkernel
def sail(boat: Boat, now: Motion, speed: float, yaw_rate: float, flow: Flow, dt: float) -> Motion:
    """Return the motion after `dt` under a command of speed over ground and yaw rate.

    A vessel without a hull takes up the command at once, so give it a `reachable` one.
    """
    cos, sin = math.cos(now.yaw), math.sin(now.yaw)
    set_ahead, set_aside = into_frame(flow.current_x, flow.current_y, cos, sin)
    if boat.has_hull:
        wind_ahead, wind_aside = into_frame(flow.wind_x, flow.wind_y, cos, sin)
        in_water = Motion(0.0, 0.0, 0.0, now.surge - set_ahead, now.sway - set_aside, now.yaw_rate)
        u, v, r = _respond(boat, in_water, speed - set_ahead, yaw_rate, wind_ahead, wind_aside, dt)
        turn = 0.5 * (now.yaw_rate + r) * dt
        surge, sway = u + set_ahead + turn * set_aside, v + set_aside - turn * set_ahead
        ahead, aside = 0.5 * (now.surge + surge), 0.5 * (now.sway + sway)
    else:
        r, turn = yaw_rate, yaw_rate * dt
        surge, sway = speed, set_aside - turn * set_ahead
        ahead, aside = surge, 0.5 * (set_aside + sway)
    # The chord of the arc, to third order in the turn.
    ahead, aside = out_of_frame(ahead, aside, 1 - turn * turn / 6, turn / 2 - turn**3 / 24)
    east, north = out_of_frame(ahead, aside, cos, sin)
    return Motion(now.x + east * dt, now.y + north * dt, now.yaw + turn, surge, sway, r)


@inline
def _drag(hull: HullModel, axis: int, velocity: float) -> tuple[float, float]:
    """Return the damping force on one axis, and its slope."""
    quadratic, cubic = hull.quadratic[axis] * abs(velocity), hull.cubic[axis] * velocity * velocity
    return (hull.linear[axis] + quadratic + cubic) * velocity, hull.linear[axis] + 2 * quadratic + 3 * cubic


@inline
def _respond(
    boat: Boat, now: Motion, speed: float, yaw_rate: float, wind_ahead: float, wind_aside: float, dt: float
) -> tuple[float, float, float]:
    """Return surge, sway and yaw rate through the water after one step of the loops and the hull."""
    hull, u, v, r = boat.hull, now.surge, now.sway, now.yaw_rate
    (drag_u, slope_u), (drag_v, slope_v) = _drag(hull, SURGE, u), _drag(hull, SWAY, v)
    drag_r, slope_r = _drag(hull, YAW, r)
    force_u = (hull.mass[SWAY] * v + hull.coupling * r) * r - drag_u
    force_u += hull.front_windage * wind_ahead * abs(wind_ahead)
    force_v = hull.side_windage * wind_aside * abs(wind_aside) - hull.mass[SURGE] * u * r - drag_v

    # Each loop asks for an acceleration and cancels the other forces. Steering has first call on thrust.
    lag = max(hull.response_time, dt)
    wanted_u = clamp((speed - u) / lag, -boat.max_accel, boat.max_accel)
    wanted_r = clamp((yaw_rate - r) / lag, -boat.max_yaw_accel, boat.max_yaw_accel)
    wanted_moment = hull.mass[YAW] * wanted_r + drag_r + hull.coupling * force_v / hull.mass[SWAY]
    moment = clamp(wanted_moment, -hull.max_moment, hull.max_moment)
    spent = abs(moment) / hull.thruster_offset if hull.thruster_offset > 0 else 0.0
    thrust = clamp(hull.mass[SURGE] * wanted_u - force_u, hull.astern + spent, hull.ahead - spent)
    force_v -= moment / hull.rudder_arm if hull.rudder_arm > 0 else 0.0

    # Half the damping's slope joins the mass (the trapezoidal rule), which keeps light hulls stable.
    m_u, m_v = hull.mass[SURGE] + 0.5 * dt * slope_u, hull.mass[SWAY] + 0.5 * dt * slope_v
    m_r, force_r = hull.mass[YAW] + 0.5 * dt * slope_r, moment - drag_r
    step = dt / (m_v * m_r - hull.coupling**2)
    return (
        u + dt * (force_u + thrust) / m_u,
        v + step * (m_r * force_v - hull.coupling * force_r),
        r + step * (m_v * force_r - hull.coupling * force_v),
    )
