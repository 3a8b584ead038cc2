"""Layers that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = convolution(channels, channels, 3)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(maps + self.change(maps))


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    """Make a convolution followed by batch normalisation."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False), nn.BatchNorm2d(outputs))


class Ensemble(nn.ModuleList):
    """A list of networks that gives the mean of their probabilities."""

    def forward(self, maps: Tensor) -> Tensor:
        return torch.stack([member(maps).softmax(1) for member in self]).mean(0)
