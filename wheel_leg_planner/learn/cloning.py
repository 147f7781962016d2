"""Teaches the network the optimiser's keyframes."""

import torch

from priorplan_core.arrays import Floats32
from priorplan_core.command import tracked
from wheel_leg_planner.learn.network import KeyframeNetwork
from wheel_leg_planner.learn.recipe import Cloning


def clone(
    network: KeyframeNetwork, heights: Floats32, actions: Floats32, settings: Cloning
) -> list[list[float]]:
    """Fit (solutions, variants, ...) examples; return each epoch's training and validation loss.

    The split is by solution, so no variant of a validation obstacle is trained on.
    """
    split = min(max(round(len(heights) * (1 - settings.validation_share)), 1), len(heights) - 1)
    inputs, held_inputs, labels, held_labels = (
        torch.from_numpy(part).flatten(0, 1)
        for data in (heights, actions)
        for part in (data[:split], data[split:])
    )
    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate)
    losses = []
    for _ in tracked(range(settings.epochs), "Cloning", settings.epochs):
        total = 0.0
        for batch in torch.split(torch.randperm(len(inputs)), settings.batch):
            loss = torch.nn.functional.mse_loss(network(inputs[batch]), labels[batch])
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            total += loss.item() * len(batch)
        with torch.no_grad():
            losses.append(
                [total / len(inputs), torch.nn.functional.mse_loss(network(held_inputs), held_labels).item()]
            )
    return losses
