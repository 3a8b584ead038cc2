"""Networks that see a pixel's surroundings, joined with a perceptron that sees only its field."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from feedhorn.core.arrays import Floats
from feedhorn.radar.scenes.perceptron import Perceptron
from feedhorn_training.polsar.networks.msr_unet import upsample


class Blend(nn.Module):
    """Maps `GuidedLogCoherence` features to a weighted mean of the scores of networks and a perceptron.

    The networks' scores are upsampled from half resolution, and together have the weight `share`.
    """

    def __init__(self, networks: Sequence[nn.Module], perceptron: Perceptron, share: float) -> None:
        super().__init__()
        self.networks, self.weight = nn.ModuleList(networks), share / len(networks)
        self.guided = len(perceptron.first)
        # ONNX Runtime copies the whole hidden layer unless the inputs are a multiple of four, so some weigh zero.
        self.ignored = -self.guided % 4
        self.perceptron = nn.Sequential(
            _pixelwise(np.pad(perceptron.first, ((self.ignored, 0), (0, 0))), perceptron.first_bias),
            nn.ReLU(),
            _pixelwise((1 - share) * perceptron.second, (1 - share) * perceptron.second_bias),
        )

    def forward(self, features: Tensor) -> Tensor:
        own, guided = features[:, : -self.guided], features[:, -self.guided - self.ignored :]
        coarse = self.weight * torch.stack([network(own) for network in self.networks]).sum(0)
        scores: Tensor = upsample(coarse) + self.perceptron(guided)
        return scores


def _pixelwise(weights: Floats, biases: Floats) -> nn.Module:
    layer = nn.Conv2d(len(weights), len(biases), 1)
    layer.load_state_dict({"weight": torch.tensor(weights.T[..., None, None]), "bias": torch.tensor(biases)})
    return layer
