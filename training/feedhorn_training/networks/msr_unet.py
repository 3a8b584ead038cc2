"""MSR-Unet (Xie et al. 2023, doi 10.11999/JEIT220867): a U-Net of multi-scale separable residual blocks."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

KERNELS = (3, 5)


def dense(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def separable(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, kernel, stride, kernel // 2, groups=inputs, bias=False)
    return nn.Sequential(depthwise, dense(inputs, outputs), nn.ReLU())


def upsample(coarse: Tensor) -> Tensor:
    return functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")


class MultiScaleBlock(nn.Module):
    """Separable convolutions of growing size, each fed the input and all branches before it, around a shortcut."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        growth = channels // 2
        self.branches = nn.ModuleList(
            separable(channels + index * growth, growth, kernel) for index, kernel in enumerate(KERNELS)
        )
        self.fuse = dense(channels + len(KERNELS) * growth, channels)

    def forward(self, inputs: Tensor) -> Tensor:
        scales = inputs
        for branch in self.branches:
            scales = torch.cat([scales, branch(scales)], dim=1)
        return torch.relu(inputs + self.fuse(scales))


class MsrUnet(nn.Module):
    """Features to class scores at half resolution.

    Depthwise layers at full resolution are bound by memory, so two strided dense layers come first and the blocks
    run on `levels` scales from quarter resolution down. Channels start at `width` and double with each scale.
    """

    stride = 2

    def __init__(self, features: int, classes: int, width: int, levels: int) -> None:
        super().__init__()
        widths = [width * 2 ** (level + 1) for level in range(levels)]
        self.stem = nn.Sequential(dense(features, width, 3, stride=2), nn.ReLU())
        downs = [nn.Sequential(dense(width, widths[0], 3, stride=2), nn.ReLU())]
        downs += [separable(fine, coarse, 3, stride=2) for fine, coarse in pairwise(widths)]
        self.encoders = nn.ModuleList(
            nn.Sequential(down, MultiScaleBlock(channels)) for down, channels in zip(downs, widths, strict=True)
        )
        self.narrowers = nn.ModuleList(dense(channels, channels // 2) for channels in reversed(widths))
        self.decoders = nn.ModuleList(MultiScaleBlock(channels) for channels in reversed(widths[:-1]))
        self.decoders.append(separable(width, width, 3))
        self.head = nn.Conv2d(width, classes, 1)
        self.alignment: int = 2 ** (levels + 1)

    @property
    def halo(self) -> int:
        """How far from a pixel, at most, lie the features that its upsampled scores depend on."""
        block = sum(kernel // 2 for kernel in KERNELS)
        # Between strides s and 2s, going down reaches s pixels and coming up 2s.
        resampling = 3 * (self.alignment - 1)
        blocks = block * (self.alignment + 2 * (self.alignment - 4))
        return resampling + blocks + self.stride

    def forward(self, features: Tensor) -> Tensor:
        skips = [self.stem(features)]
        for encoder in self.encoders:
            skips.append(encoder(skips[-1]))
        merged = skips.pop()
        for narrow, decoder in zip(self.narrowers, self.decoders, strict=True):
            merged = decoder(torch.relu(upsample(narrow(merged)) + skips.pop()))
        scores: Tensor = self.head(merged)
        return scores
