"""A fully convolutional baseline for PolSAR scenes."""

from itertools import pairwise

from torch import Tensor, nn

from feedhorn_training.common.layers import convolution
from feedhorn_training.polsar.networks.msr_unet import upsample


class SceneFcn(nn.Module):
    """An FCN after Long et al. (2015): scores at 1/16, 1/8 and 1/4 of the size are upsampled and added."""

    stride, alignment, halo = 2, 16, 80

    def __init__(self, features: int, classes: int, width: int) -> None:
        super().__init__()
        widths = [features, width, 2 * width, 4 * width, 4 * width]
        self.stages = nn.ModuleList(
            nn.Sequential(convolution(before, after, 3, 2), nn.ReLU(), convolution(after, after, 3), nn.ReLU())
            for before, after in pairwise(widths)
        )
        self.heads = nn.ModuleList(nn.Conv2d(channels, classes, 1) for channels in widths[2:])

    def forward(self, maps: Tensor) -> Tensor:
        scales = []
        for stage in self.stages:
            maps = stage(maps)
            scales.append(maps)
        quarter, eighth, sixteenth = (head(scale) for head, scale in zip(self.heads, scales[1:], strict=True))
        return upsample(quarter + upsample(eighth + upsample(sixteenth)))
