"""The keyframe network at run time: what it is shown, what its numbers mean, and which robot it fits."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from priorplan_core.arrays import Floats, Floats32
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath
from priorplan_core.kernel import kernel
from priorplan_core.networks import Network
from priorplan_core.settings import Settings
from wheel_leg_planner.detector import Obstacle
from wheel_leg_planner.ground import Ground, between
from wheel_leg_planner.robot import Robot, scale
from wheel_leg_planner.trajectory import CREEP, KEYFRAMES, Keyframes

MODELS = Path(__file__).parent / "models"

# Lengths in and out of the network are divided by `scale`, and speeds by its root.
HEIGHTS = 150  # a side
VIEW_BEHIND, VIEW_AHEAD = 0.9, 3.0  # m from the start of the crossing: the paper's L_r and L_f
TRENCH_FLOOR = -0.3  # m; a trench's own floor is never used, and seldom seen
ACTION_SIZE = 2 * KEYFRAMES * 4 + 1  # the keyframes, with x from the start of the crossing, then the speed
LAYOUT = {"heights": [2, HEIGHTS], "behind_m": VIEW_BEHIND, "ahead_m": VIEW_AHEAD, "action": ACTION_SIZE}

SIZE_ALLOWANCE = 0.04  # m past the trained range, for unevenness and noise in a measured size
_FITTED = ("wheel_radius", "leg_length", "shoulder_spacing", "track", "body_length", "body_height")


class TrainedRange(Settings):
    """The largest obstacles [m] that a network was trained on."""

    step_up: float
    step_down: float
    trench: float


class Policy:
    """A trained network that proposes keyframes."""

    def __init__(self, robot: Robot, path: FilePath) -> None:
        self._robot, self._network = robot, Network(path, "wheel-leg")
        card = self._network.card
        try:
            self._largest = TrainedRange.model_validate(card.trained_on).model_dump()
        except ValidationError:
            raise InputError(f"does not give its trained range, but {card.trained_on}", path) from None
        if card.inputs != LAYOUT:
            raise InputError(f"has the input layout {card.inputs}, not {LAYOUT}", path)
        for name, value in fitted_figures(robot).items():
            if not np.isclose(card.fits.get(name, math.nan), value, rtol=0.01):
                raise InputError(
                    f"fits a robot whose {name} is {card.fits.get(name)} m, not {value:g} m; train a model "
                    "with `wheel-leg train --robot`, or use the optimizer planner",
                    path,
                )

    def knows(self, obstacle: Obstacle) -> bool:
        """Return whether the obstacle is within the range that the network was trained on."""
        return bool(obstacle.size <= self._largest[obstacle.kind] + SIZE_ALLOWANCE * scale(self._robot))

    def propose(self, ground: Ground, obstacle: Obstacle) -> Keyframes:
        """Return the network's keyframes, unchecked."""
        (action,) = self._network(observe(self._robot, ground, obstacle)[None])
        return decode(self._robot, obstacle, action[0])


def fitted_figures(robot: Robot) -> dict[str, Any]:
    """Return the dimensions [m] that a model is tied to."""
    return {name: getattr(robot, name) for name in _FITTED}


def observe(robot: Robot, ground: Ground, obstacle: Obstacle) -> Floats32:
    """Return the network's input: (2, 150) heights, left then right."""
    heights = np.empty((2, HEIGHTS), np.float32)
    _observe(scale(robot), ground, obstacle.start_x, obstacle.near, obstacle.far, obstacle.clear_x, heights)
    return heights


def decode(robot: Robot, obstacle: Obstacle, action: Floats | Floats32) -> Keyframes:
    """Return the keyframes that the network's (73,) output stands for."""
    frames = np.empty((2, KEYFRAMES, 4))
    return Keyframes(frames, _decode(scale(robot), obstacle.start_x, action, frames))


def encode(robot: Robot, obstacle: Obstacle, keyframes: Keyframes) -> Floats:
    """Return the (73,) output that stands for these keyframes."""
    size, frames = scale(robot), keyframes.frames.copy()
    frames[:, :, 0] = (frames[:, :, 0] - obstacle.start_x) / size
    return np.append(frames, keyframes.speed / math.sqrt(size))


@kernel
def _decode(size: float, start_x: float, action: Floats | Floats32, frames: Floats) -> float:
    for side in range(2):
        for k in range(KEYFRAMES):
            first = 4 * (side * KEYFRAMES + k)
            frames[side, k, 0] = start_x + size * action[first]
            for column in range(1, 4):
                frames[side, k, column] = action[first + column]
    return max(float(action[ACTION_SIZE - 1]) * math.sqrt(size), CREEP)


@kernel
def _observe(
    size: float,
    ground: Ground,
    start_x: float,
    near: tuple[float, float],
    far: tuple[float, float],
    clear_x: float,
    heights: Floats32,
) -> None:
    last_x = clear_x - 4 * ground.spacing  # the next obstacle is not this plan's concern
    for side in range(2):
        for j in range(HEIGHTS):
            x = min(start_x + size * (j * (VIEW_BEHIND + VIEW_AHEAD) / (HEIGHTS - 1) - VIEW_BEHIND), last_x)
            height = between(ground.height[side], (x - ground.first_x) / ground.spacing) / size
            in_trench = (
                far[side] > near[side] and near[side] - ground.spacing < x < far[side] + ground.spacing
            )
            heights[side, j] = TRENCH_FLOOR if in_trench else height
