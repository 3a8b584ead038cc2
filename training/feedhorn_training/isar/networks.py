"""Pix2pix's generators and discriminator, and a fully convolutional baseline. All score at half the image's size."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn.radar.isar.masks import PALETTE
from feedhorn_training.common.layers import Residual, convolution

CLASSES, INPUTS, HEAD_WIDTH = len(PALETTE), 2, 32
# For each of the eight levels, from 128 x 128 to 1 x 1: channels, and residual layers on the way down and up.
LEVELS = ((16, 0, 0), (32, 0, 1), (48, 1, 1), (96, 2, 2), (128, 2, 2), (128, 0, 0), (96, 0, 0), (96, 0, 0))


class Encoder(nn.ModuleList):
    def __init__(self, depth: int) -> None:
        widths = [INPUTS, *(width for width, _, _ in LEVELS)]
        super().__init__(
            _stage(convolution(widths[level], width, 4 if level == 0 or level > 4 else 3, 2), width, layers)
            for level, (width, layers, _) in enumerate(LEVELS[:depth])
        )

    def forward(self, maps: Tensor) -> list[Tensor]:
        outputs = []
        for level in self:
            maps = level(maps)
            outputs.append(maps)
        return outputs


class UNet(nn.Module):
    """Eight strided levels down, and as many up with skip connections. The caller does the last upsampling."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(len(LEVELS))
        pairs = list(pairwise(LEVELS[1:]))
        self.narrow = nn.ModuleList(convolution(below, width, 1) for (width, _, _), (below, _, _) in pairs)
        self.refine = nn.ModuleList(_stage(nn.Identity(), width, layers) for (width, _, layers), _ in pairs)
        # At half size, where each channel costs most, there are only the scores.
        self.output = nn.Sequential(nn.Conv2d(LEVELS[1][0], 4 * CLASSES, 1), nn.PixelShuffle(2))
        self.detail = nn.Conv2d(LEVELS[0][0], CLASSES, 1)

    def forward(self, images: Tensor) -> Tensor:
        finest, *skips, maps = self.encoder(images)
        for narrow, refine, skip in reversed(list(zip(self.narrow, self.refine, skips, strict=True))):
            maps = refine(skip + functional.interpolate(narrow(maps), scale_factor=2.0))
        logits: Tensor = self.output(maps) + self.detail(finest)
        return logits


class LargeUNet(nn.Module):
    """A wider U-Net of five levels. Self-attention at the lowest two lets a hidden part follow from a visible one.

    After the classes' scores comes a map of one value, the novelty: the logit that the target is no satellite.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                _stage(convolution(INPUTS, 32, 4, 2), 32, 0),
                _stage(convolution(32, 48, 3, 2), 48, 1),
                _stage(convolution(48, 96, 3, 2), 96, 2),
                nn.Sequential(_stage(convolution(96, 160, 3, 2), 160, 2), Attention(160, 16, 2)),
                nn.Sequential(_stage(convolution(160, 192, 3, 2), 192, 1), Attention(192, 8, 3)),
            ]
        )
        self.narrow = nn.ModuleList(convolution(below, width, 1) for below, width in pairwise((192, 160, 96, 48)))
        self.refine = nn.ModuleList(
            [
                nn.Sequential(Attention(160, 16, 1), _stage(nn.Identity(), 160, 2)),
                _stage(nn.Identity(), 96, 3),
                _stage(nn.Identity(), 48, 2),
            ]
        )
        self.output = nn.Sequential(nn.Conv2d(48, 4 * CLASSES, 1), nn.PixelShuffle(2))
        self.detail = nn.Conv2d(32, CLASSES, 1)
        self.novelty = nn.Linear(192, 1)

    def forward(self, maps: Tensor) -> Tensor:
        skips = []
        for level in self.down:
            maps = level(maps)
            skips.append(maps)
        novelty = self.novelty(skips.pop().mean((2, 3)))
        for narrow, refine in zip(self.narrow, self.refine, strict=True):
            maps = refine(skips.pop() + functional.interpolate(narrow(maps), scale_factor=2.0))
        logits = self.output(maps) + self.detail(skips.pop())
        return torch.cat([logits, novelty[..., None, None].expand_as(logits[:, :1])], 1)


class Attention(nn.Module):
    """Transformer layers on square maps, with batch norms that fold into their convolutions (LeViT, Graham 2021)."""

    def __init__(self, width: int, side: int, layers: int) -> None:
        super().__init__()
        self.positions = nn.Parameter(0.2 * torch.randn(width, side, side))
        self.project = nn.ModuleList(convolution(width, 3 * width, 1) for _ in range(layers))
        self.merge = nn.ModuleList(_faint(width, width) for _ in range(layers))
        self.mix = nn.ModuleList(
            nn.Sequential(convolution(width, 2 * width, 1), nn.ReLU(), _faint(2 * width, width)) for _ in range(layers)
        )

    def forward(self, maps: Tensor) -> Tensor:
        maps = maps + self.positions
        for project, merge, mix in zip(self.project, self.merge, self.mix, strict=True):
            heads = project(maps).flatten(2).mT.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(*heads.unbind())
            maps = maps + merge(torch.unflatten(attended.transpose(1, 2).flatten(2).mT, 2, maps.shape[2:]))
            maps = maps + mix(maps)
        return maps


class Fcn(nn.Module):
    """FCN-8s (Long et al. 2015): scores at 1/32, 1/16 and 1/8 of the size, enlarged and added."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(5)
        width = LEVELS[4][0]
        self.context = nn.Sequential(convolution(width, width, 7), nn.ReLU(), convolution(width, width, 1), nn.ReLU())
        self.scores = nn.ModuleList(nn.Conv2d(width, CLASSES, 1) for width, _, _ in LEVELS[2:5])

    def forward(self, images: Tensor) -> Tensor:
        *_, eighth, sixteenth, deepest = self.encoder(images)
        logits = self.scores[2](self.context(deepest))
        logits = self.scores[0](eighth) + _upsample(self.scores[1](sixteenth) + _upsample(logits, 2), 2)
        return _upsample(logits, 4)


class Discriminator(nn.Module):
    """A four-layer PatchGAN: for each patch of a mask and its image, the logit that the mask is a true one."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(INPUTS + CLASSES - 1, 16, 4, 2, 1), nn.LeakyReLU(0.2)),
            *(nn.Conv2d(16, 32, 4, 2, 1), nn.LeakyReLU(0.2)),
            *(nn.Conv2d(32, 64, 4, 2, 1), nn.LeakyReLU(0.2)),
            nn.Conv2d(64, 1, 4, 1, 1),
        )

    def forward(self, images: Tensor, masks: Tensor) -> Tensor:
        """`masks` are each class's share of each pixel, at the size of `images`."""
        logits: Tensor = self.layers(torch.cat([images, masks[:, 1:]], 1).contiguous(memory_format=torch.channels_last))
        return logits.float()


def _stage(entry: nn.Module, width: int, layers: int) -> nn.Module:
    return nn.Sequential(entry, nn.ReLU(inplace=True), *(Residual(width) for _ in range(layers)))


def _faint(inputs: int, outputs: int) -> nn.Module:
    """A pointwise layer that starts with a small output, so that a residual branch starts near the identity."""
    norm = nn.BatchNorm2d(outputs)
    nn.init.constant_(norm.weight, 0.2)
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), norm)


def _upsample(maps: Tensor, factor: float) -> Tensor:
    upsampled: Tensor = functional.interpolate(maps, scale_factor=float(factor), mode="bilinear")
    return upsampled
