"""Pix2pix's generator at its usual width, with 54 M parameters."""

from itertools import pairwise

import torch
from torch import Tensor, nn

WIDTHS = (3, 64, 128, 256, 512, 512, 512, 512, 512)


class FullGenerator(nn.Module):
    """The full-size generator, without the batch norms that an export folds away."""

    def __init__(self) -> None:
        super().__init__()
        levels = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(nn.Conv2d(outer, inner, 4, 2, 1) for outer, inner in levels)
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(inner * (2 if depth else 1), outer, 4, 2, 1)
            for depth, (outer, inner) in enumerate(reversed(levels))
        )

    def forward(self, maps: Tensor) -> Tensor:
        skips = [maps := nn.functional.leaky_relu(down(maps), 0.2) for down in self.down][:-1]
        for up in self.up:
            maps = up(maps)
            maps = torch.cat([maps.relu(), skips.pop()], 1) if skips else maps.tanh()
        return maps
