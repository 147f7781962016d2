"""The 3-D replay of a crossing."""

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.staging import (
    BLUE,
    DARK,
    ORANGE,
    WHITE,
    Body,
    Clock,
    Floor,
    Label,
    Stage,
    Surface,
    block,
    poses,
    prism,
    walls,
)
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.robot import LEG_NAMES, LEGS, Robot, reach, shoulder_x
from wheel_leg_planner.sim.course import Crossing, solid_ground
from wheel_leg_planner.sim.rollout import ANGLES, ROLL, TIME, WHEEL_RATES, YAW, X, Z

LONGEST = 60.0  # s of replay
EYE = np.array([1.9, -4.6, 1.7])  # from the robot, in its reaches
TOP_COLOURS, SIDE_COLOUR = ("#a08f68", "#94835d"), "#a39379"
_ROUND = np.linspace(0, 2 * np.pi, 32, endpoint=False)


def stage_crossing(robot: Robot, terrain: Profile, crossing: Crossing) -> Stage:
    """Describe a crossing, on the ground that was simulated. The camera follows the robot."""
    log, ground, size = crossing.log, solid_ground(robot, terrain), reach(robot)
    clock = Clock.of(log[-1, TIME], LONGEST)
    turned = np.cumsum(
        log[:, WHEEL_RATES : WHEEL_RATES + LEGS] * np.diff(log[:, [TIME]], axis=0, prepend=0), 0
    )
    rows, spins = clock.sample(log[:, TIME], log), clock.sample(log[:, TIME], turned)
    legs = [_leg(robot, leg, rows[:, ANGLES + leg], spins[:, leg]) for leg in range(LEGS)]
    body = Body("robot", _hull(robot), poses(rows[:, X : Z + 1], *rows[:, ROLL : YAW + 1].T), legs)
    bottom = float(ground.height.min()) - 0.3 * size
    labels = [
        Label(
            f"{plan.obstacle.size:.2f} m {plan.obstacle.kind.replace('_', ' ')}",
            np.array(
                [plan.obstacle.x, robot.track, np.interp(plan.obstacle.x, log[:, X], log[:, Z]) + size / 2]
            ),
        )
        for plan in crossing.plans
    ]
    outcome = (
        f"Reached the goal in {log[-1, TIME]:.1f} s." if crossing.success else f"Stopped: {crossing.reason}"
    )
    # The camera rises and falls evenly, so that the robot's own bobbing shows.
    level = np.polynomial.Polynomial.fit(log[:, TIME], log[:, Z], min(len(log) - 1, 4))(clock.times)
    return Stage(
        "Wheel-legged robot",
        outcome,
        clock,
        focus=np.column_stack([rows[:, X], 0 * level, level - size / 4]),
        eye=size * EYE,
        floor=Floor(bottom, size / 2),
        bodies=[body, Body("ground", _ground(ground, 1.1 * robot.track, bottom, size))],
        labels=labels,
    )


def _hull(robot: Robot) -> list[Surface]:
    length, width, height = robot.body_length, robot.body_width, robot.body_height
    lidar = block(np.full(3, height / 3), (robot.lidar_x, 0, robot.lidar_z))
    mast = block((height / 10, height / 10, robot.lidar_z), (robot.lidar_x, 0, robot.lidar_z / 2))
    lid = block((0.7 * length, 0.7 * width, height / 8), (0, 0, height / 2))
    return [(block((length, width, height)), BLUE), (lid, WHITE), (mast, WHITE), (lidar, DARK)]


def _disc(radius: float, width: float) -> Floats:
    """Return a cylinder about the y axis."""
    rim = np.column_stack(
        [radius * np.cos(_ROUND), np.full(len(_ROUND), -width / 2), radius * np.sin(_ROUND)]
    )
    return prism(rim, (0, width, 0))


def _leg(robot: Robot, leg: int, angles: Floats, spins: Floats) -> Body:
    side, radius, width = 1 if leg < LEGS // 2 else -1, robot.wheel_radius, robot.wheel_width
    hub = (0, side * (robot.track - robot.shoulder_track) / 2, -robot.leg_length)
    wheel = [
        (_disc(radius, width), DARK),
        (_disc(0.6 * radius, 1.05 * width), WHITE),
        (block((1.15 * radius, 1.1 * width, 0.2 * radius)), ORANGE),  # shows it turning
    ]
    thickness = 2 * robot.leg_radius
    strut = block((thickness, thickness, robot.leg_length), (0, 0, -robot.leg_length / 2))
    return Body(
        LEG_NAMES[leg],
        [(strut, ORANGE), (_disc(thickness, 1.3 * thickness), WHITE)],
        poses((shoulder_x(robot, leg), side * robot.shoulder_track / 2, 0), pitch=angles),
        [Body("wheel", wheel, poses(hub, pitch=spins))],
    )


def _ground(ground: Profile, width: float, bottom: float, stripe: float) -> list[Surface]:
    """Return a strip under each track, striped so that the motion shows."""
    surfaces, is_dark = [], ground.x[:-1] // stripe % 2 == 1
    for heights, outward in zip(ground.height, (width, -width), strict=True):
        line = np.column_stack([ground.x, 0 * heights, heights])
        surfaces += [
            (walls(line[:-1][which], line[1:][which], (0, outward, 0)), colour)
            for which, colour in zip((~is_dark, is_dark), TOP_COLOURS, strict=True)
        ]
        down = (0, 0, bottom - ground.height.max())
        outer = line + np.array([0, outward, 0])
        starts, ends = (
            np.concatenate(parts)
            for parts in ((line[:-1], outer[:-1], line[[0, -1]]), (line[1:], outer[1:], outer[[0, -1]]))
        )
        sides = walls(starts, ends, down)
        sides[:, :, 2] = sides[:, :, 2].clip(min=bottom)
        surfaces.append((sides, SIDE_COLOUR))
    return surfaces
