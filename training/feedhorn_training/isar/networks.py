"""Pix2pix's generator and discriminator, and a fully convolutional baseline. All score at half the image's size."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn.radar.isar.masks import PALETTE
from feedhorn_training.common.layers import Residual, convolution

CLASSES, INPUTS = len(PALETTE), 2
# For each of the eight levels, from 128 x 128 to 1 x 1: channels, and residual layers on the way down and up.
LEVELS = ((16, 0, 0), (32, 0, 1), (48, 1, 1), (96, 2, 2), (128, 2, 2), (128, 0, 0), (96, 0, 0), (96, 0, 0))
MIDDLE = slice(2, 5)  # the levels from 32 x 32 to 8 x 8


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
        return self.scores_and_maps(images)[0]

    def scores_and_maps(self, images: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The classes' scores, and the maps of the middle levels on the way down and up."""
        skips = self.encoder(images)
        maps = skips.copy()
        for level, (narrow, refine) in reversed(list(enumerate(zip(self.narrow, self.refine, strict=True), 1))):
            maps[level] = refine(skips[level] + functional.interpolate(narrow(maps[level + 1]), scale_factor=2.0))
        return self.output(maps[1]) + self.detail(skips[0]), skips[MIDDLE] + maps[MIDDLE]


class NoveltyUNet(UNet):
    """The bundled model's generator. After the classes' scores comes the novelty, as a map of one value.

    Outside training, it averages its outputs for the image and for the image turned by 180 degrees.
    """

    def __init__(self) -> None:
        super().__init__()
        self.novelty = Novelty()

    def forward(self, images: Tensor) -> Tensor:
        if self.training:
            return self._one_view(images)
        both = self._one_view(torch.cat([images, images.flip(2, 3)]))
        upright, turned = torch.unflatten(both, 0, (2, -1)).unbind()
        return (upright + turned.flip(2, 3)) / 2

    def _one_view(self, images: Tensor) -> Tensor:
        logits, maps = self.scores_and_maps(images)
        novelty = self.novelty(maps, logits)
        return torch.cat([logits, novelty[..., None, None].expand_as(logits[:, :1])], 1)


class Novelty(nn.Module):
    """The logit that the target is no satellite, from the maps of the generator's middle levels.

    Each channel gives its mean over the target and its maximum.
    """

    def __init__(self) -> None:
        super().__init__()
        inputs = 4 * sum(width for width, _, _ in LEVELS[MIDDLE])
        self.layers = nn.Sequential(
            nn.BatchNorm1d(inputs), nn.Dropout(0.1), nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 1)
        )

    def forward(self, levels: list[Tensor], logits: Tensor) -> Tensor:
        on_target = 1 - logits.detach().softmax(1)[:, :1]
        pooled = []
        for maps in levels:
            weights = functional.avg_pool2d(on_target, logits.shape[-1] // maps.shape[-1]) + 1e-4
            pooled += [(maps * weights).sum((2, 3)) / weights.sum((2, 3)), maps.amax((2, 3))]
        novelty: Tensor = self.layers(torch.cat(pooled, 1))
        return novelty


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


def _upsample(maps: Tensor, factor: float) -> Tensor:
    upsampled: Tensor = functional.interpolate(maps, scale_factor=float(factor), mode="bilinear")
    return upsampled
