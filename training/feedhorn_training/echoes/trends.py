"""How each range cell's return changes as the target moves, and a CNN on that.

Shapes can differ by no more than a decibel in how an edge's return grows with aspect. A CNN on the range profiles
themselves takes very long to learn that from its examples.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn.radar.echoes.features import DYNAMIC_RANGE_DB, HRRP_ROWS

NEAR_PEAK, SCATTERER_CELLS = 3, 5  # cells either side of the strongest scatterer, and those that one sweeps
CHANNELS, TREND_FEATURES = 10, 128


class Trends(nn.Module):
    """Maps rows of `EchoViews` to their HRRP's statistics over time, (echoes, `CHANNELS`, cells), each of about 1.

    The strongest scatterer's range stands for the target's aspect. The statistics are each cell's mean power, its
    regression on that range, and its spread, alone and with the neighbours that a scatterer's return spills into.
    The last two channels are how far the strongest scatterer swings, and the cell's place.
    """

    def __init__(self, cells: int) -> None:
        super().__init__()
        self.cells = cells

    def forward(self, rows: Tensor) -> Tensor:
        cells, decades = self.cells, DYNAMIC_RANGE_DB / 10
        profiles = rows[:, : HRRP_ROWS * cells].reshape(-1, HRRP_ROWS, cells)
        powers = (profiles * (decades * math.log(10))).exp()
        weights = powers[..., cells // 2 - NEAR_PEAK : cells // 2 + NEAR_PEAK + 1].square()
        ranges = (weights * torch.arange(weights.shape[2], device=weights.device)).sum(2, True) / weights.sum(2, True)
        motion = ranges - ranges.mean(1, True)
        swing = (motion.square().mean(1, True) + 1e-4).sqrt()
        motion = motion / swing
        spread = functional.avg_pool1d(powers, SCATTERER_CELLS, 1, SCATTERER_CELLS // 2, count_include_pad=False)
        both = torch.stack([powers, spread], 1)
        mean = both.mean(2)
        change = both / mean[:, :, None] - 1
        slope = (change * motion[:, None]).mean(2)
        floor = mean[:, 1:].amin(2, True)  # of the noise
        statistics = [
            mean.log10() - decades / 2,
            (mean[:, 1:] - 0.9 * floor).log10() - decades / 2,
            4 * slope,
            (2 * slope[:, 1:] / (swing + 0.05)).tanh() * 2,
            (change.square().mean(2) + 1e-3).log10() + 1,
            swing.sqrt().expand(-1, -1, cells) * 3 - 1.5,
            torch.linspace(-2, 2, cells, device=mean.device).expand_as(mean[:, :1]),
        ]
        return torch.cat(statistics, 1)


def trend_cnn(cells: int) -> nn.Module:
    """Maps `Trends` to `TREND_FEATURES` features. It pools over range, so what it learns holds at every range."""
    layers: list[nn.Module] = []
    for inputs, outputs, size, stride in ((CHANNELS, 32, 5, 2), (32, 64, 3, 2), (64, 96, 3, 1)):
        layers += [nn.Conv1d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]
    layers += [nn.MaxPool1d(math.ceil(cells / 4)), nn.Flatten()]
    for inputs in (96, TREND_FEATURES):
        layers += [nn.Linear(inputs, TREND_FEATURES, bias=False), nn.BatchNorm1d(TREND_FEATURES), nn.ReLU()]
    return nn.Sequential(*layers)
