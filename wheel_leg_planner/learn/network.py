"""The paper's two-branch CNN."""

import torch
from torch import Tensor, nn

from wheel_leg_planner.learn.recipe import Architecture
from wheel_leg_planner.optimizer import SPEED
from wheel_leg_planner.policy import HEIGHTS
from wheel_leg_planner.trajectory import KEYFRAMES

HEIGHT_UNIT = 0.2  # m
X_CENTRE, X_RANGE, ANGLE_RANGE, SPEED_RANGE = 1.6, 2.0, 2.6, 0.6  # what tanh's -1..1 is stretched to

_SIDE = KEYFRAMES * 4
_KERNEL, _STRIDE = 5, 2


class KeyframeNetwork(nn.Module):
    """(batch, 2, 150) heights to (batch, 73): 72 keyframe values and the speed, as `policy` reads them."""

    centre: Tensor
    extent: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.mirrored = architecture.mirrored
        self.branches = nn.ModuleList(
            _branch(architecture.channels) for _ in range(1 if self.mirrored else 2)
        )
        features = self.branches[0](torch.zeros(1, 1, HEIGHTS)).numel()
        hidden = architecture.hidden
        self.head = nn.Sequential(
            *(nn.Linear(2 * features, hidden), nn.Tanh()),
            *(nn.Linear(hidden, hidden), nn.Tanh()),
            *(nn.Linear(hidden, _SIDE + 1 if self.mirrored else 2 * _SIDE + 1), nn.Tanh()),
        )
        speed_range = SPEED_RANGE if architecture.learns_speed else 0.0
        self.register_buffer("centre", torch.tensor([X_CENTRE, 0, 0, 0] * 2 * KEYFRAMES + [SPEED]))
        self.register_buffer(
            "extent", torch.tensor([X_RANGE, *[ANGLE_RANGE] * 3] * 2 * KEYFRAMES + [speed_range])
        )

    def forward(self, heights: Tensor) -> Tensor:
        heights = heights / HEIGHT_UNIT
        if self.mirrored:
            sides = self.branches[0](heights.reshape(-1, 1, HEIGHTS)).unflatten(0, (-1, 2))
            both = self.head(torch.cat([sides, sides.flip(1)], dim=2))  # each side sees itself first
            output = torch.cat([both[:, :, :_SIDE].flatten(1), both[:, :, _SIDE:].mean(dim=1)], dim=1)
        else:
            output = self.head(torch.cat([self.branches[k](heights[:, k : k + 1]) for k in range(2)], dim=1))
        return self.centre + self.extent * output


def _branch(channels: int) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Conv1d(1, channels, _KERNEL, _STRIDE), nn.ReLU()),
        *(nn.Conv1d(channels, channels, _KERNEL, _STRIDE), nn.ReLU()),
        nn.Flatten(),
    )
