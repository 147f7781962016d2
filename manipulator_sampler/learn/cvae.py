"""The conditional variational autoencoder.

It models where a path is at each step, less where the straight line is. One latent stands for a whole path,
so the decoder has one output for each of the discrete steps, and a draw gives samples that belong together.
"""

import torch
from torch import Tensor, nn

from manipulator_sampler.views import Layout

GRID_CODE = 64
VIEW_CODE = 96
WIDTH = 256


class Cvae(nn.Module):
    """Takes grids (n, views, cells) and postures (n, views, m), and gives points (n, steps, joints)."""

    def __init__(self, layout: Layout, joints: int, cells: int, postures: Tensor) -> None:
        """`postures` are examples, which set that input's scale."""
        super().__init__()
        self.joints, self._shape, outputs = joints, (layout.steps, joints), layout.steps * joints
        self.centre = nn.Buffer(postures.mean(dim=(0, 1)))
        self.gain = nn.Buffer(1 / (postures.std(dim=(0, 1)) + 0.05))
        self.steps = nn.Buffer((torch.arange(layout.steps)[:, None] + 0.5) / layout.steps)
        self.grid_encoder = _layers(cells, GRID_CODE)
        self.view_encoder = _layers(GRID_CODE + postures.shape[2], VIEW_CODE)
        self.scene_encoder = _layers(layout.views * VIEW_CODE, WIDTH)
        self.path_encoder = nn.Sequential(
            _layers(WIDTH + outputs, WIDTH // 2), nn.Linear(WIDTH // 2, 2 * layout.latents)
        )
        self.from_condition, self.from_latents = (
            nn.Linear(WIDTH, WIDTH),
            nn.Linear(layout.latents, WIDTH, bias=False),
        )
        self.decoder = nn.Sequential(nn.ReLU(), _layers(WIDTH, WIDTH), nn.Linear(WIDTH, outputs))

    def forward(self, grids: Tensor, postures: Tensor, latents: Tensor) -> Tensor:
        """Return the points (draws, steps, joints) for one problem's views, which have no first axis."""
        return self._line(postures) + self._decode(self._condition(grids, postures)[None], latents)

    def losses(self, grids: Tensor, postures: Tensor, points: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ELBO's two terms: a reconstructed point's mean error [rad], and the divergence."""
        condition, detour = self._condition(grids, postures), points - self._line(postures)
        mean, log_variance = self.path_encoder(torch.cat([condition, 4 * detour.flatten(1)], 1)).chunk(2, 1)
        latents = mean + noise * (log_variance / 2).exp()
        distance = (self._decode(condition, latents) - detour).norm(dim=2).mean()
        return distance, (mean**2 + log_variance.exp() - log_variance - 1).sum(1).mean() / 2

    def _condition(self, grids: Tensor, postures: Tensor) -> Tensor:
        views = torch.cat([self.grid_encoder(grids), (postures - self.centre) * self.gain], -1)
        condition: Tensor = self.scene_encoder(self.view_encoder(views).flatten(-2))
        return condition

    def _decode(self, condition: Tensor, latents: Tensor) -> Tensor:
        detour: Tensor = self.decoder(self.from_condition(condition) + self.from_latents(latents))
        return detour.view(-1, *self._shape)

    def _line(self, postures: Tensor) -> Tensor:
        start, travel = postures[..., :1, : self.joints], postures[..., :1, self.joints : 2 * self.joints]
        return start + self.steps * travel


def _layers(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU())
