"""MSR-Unet (Xie et al. 2023, doi 10.11999/JEIT220867): a U-Net of multi-scale separable residual blocks."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.common.layers import convolution

KERNELS = (3, 5)

Layer = Callable[[int, int, int, int], nn.Module]  # takes the input and output channels, the kernel size and the stride


def separable(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    depthwise = nn.Conv2d(inputs, inputs, kernel, stride, kernel // 2, groups=inputs, bias=False)
    return nn.Sequential(depthwise, convolution(inputs, outputs, 1))


def rectified(layer: nn.Module) -> nn.Module:
    return nn.Sequential(layer, nn.ReLU())


def upsample(coarse: Tensor) -> Tensor:
    return functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")


class TwoLayerBlock(nn.Module):
    def __init__(self, channels: int, layer: Layer, shortcut: bool) -> None:
        super().__init__()
        self.layers = nn.Sequential(rectified(layer(channels, channels, 3, 1)), layer(channels, channels, 3, 1))
        self.shortcut = shortcut

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.relu(inputs + self.layers(inputs) if self.shortcut else self.layers(inputs))


class MultiScaleBlock(nn.Module):
    """Separable convolutions of growing size around a shortcut. If `linked`, each is also fed those before it."""

    def __init__(self, channels: int, linked: bool) -> None:
        super().__init__()
        growth, self.linked = channels // 2, linked
        self.branches = nn.ModuleList(
            rectified(separable(channels + linked * index * growth, growth, kernel))
            for index, kernel in enumerate(KERNELS)
        )
        self.fuse = convolution(channels + len(KERNELS) * growth, channels, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        scales = inputs
        for branch in self.branches:
            scales = torch.cat([scales, branch(scales if self.linked else inputs)], dim=1)
        return torch.relu(inputs + self.fuse(scales))


# The paper's ablation, A to E: the block, and the kind of layer between blocks.
BLOCKS: dict[str, tuple[Callable[[int], nn.Module], Layer]] = {
    "plain": (partial(TwoLayerBlock, layer=convolution, shortcut=False), convolution),
    "residual": (partial(TwoLayerBlock, layer=convolution, shortcut=True), convolution),
    "separable": (partial(TwoLayerBlock, layer=separable, shortcut=True), separable),
    "multi-scale": (partial(MultiScaleBlock, linked=False), separable),
    "msr": (partial(MultiScaleBlock, linked=True), separable),
}


class MsrUnet(nn.Module):
    """Maps features to class scores at half resolution.

    Depthwise layers at full resolution are bound by memory, so two strided dense layers come first and the blocks run
    on `levels` scales from quarter resolution down. Channels start at `width` and double with each scale.
    """

    stride = 2

    def __init__(self, features: int, classes: int, width: int, levels: int, design: str = "msr") -> None:
        super().__init__()
        block, layer = BLOCKS[design]
        widths = [width * 2 ** (level + 1) for level in range(levels)]
        self.stem = rectified(convolution(features, width, 3, 2))
        downs = [convolution(width, widths[0], 3, 2), *(layer(fine, coarse, 3, 2) for fine, coarse in pairwise(widths))]
        self.encoders = nn.ModuleList(
            nn.Sequential(rectified(down), block(channels)) for down, channels in zip(downs, widths, strict=True)
        )
        self.narrowers = nn.ModuleList(convolution(channels, channels // 2, 1) for channels in reversed(widths))
        self.decoders = nn.ModuleList([*map(block, reversed(widths[:-1])), rectified(layer(width, width, 3, 1))])
        self.head = nn.Conv2d(width, classes, 1)
        self.alignment: int = 2 ** (levels + 1)

    @property
    def halo(self) -> int:
        """The radius of the receptive field of an upsampled score, in pixels."""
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
