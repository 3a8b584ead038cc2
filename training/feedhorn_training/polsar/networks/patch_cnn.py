"""CNNs that label a pixel by the patch around it."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional


class PatchCnn(nn.Module):
    """Unpadded convolutions, with 2 x 2 max pooling after the first two, that take a patch down to one pixel."""

    def __init__(self, channels: int, layers: Sequence[tuple[int, int]], classes: int, last_size: int) -> None:
        """`layers` gives each layer's number of filters and kernel size."""
        super().__init__()
        inputs = [channels, *(filters for filters, _ in layers)]
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(before, filters, size, bias=False), nn.BatchNorm2d(filters))
            for before, (filters, size) in zip(inputs, layers, strict=False)
        )
        self.head = nn.Conv2d(inputs[-1], classes, last_size)
        self.side = last_size
        for index, (_, size) in reversed(list(enumerate(layers))):
            self.side = self.side * (2 if index < 2 else 1) + size - 1

    def of_patches(self, patches: Tensor) -> Tensor:
        """Return (patches, classes) scores. In a patch of even side, the labelled pixel is just past the middle."""
        for index, layer in enumerate(self.layers):
            patches = layer(patches).relu()
            patches = functional.max_pool2d(patches, 2) if index < 2 else patches
        scores: Tensor = self.head(patches)
        return scores.flatten(1)

    def forward(self, features: Tensor) -> Tensor:
        """Score every pixel at once, as `of_patches` would, with unstrided pooling and dilated filters."""
        maps, spacing = functional.pad(features, (self.side // 2, (self.side - 1) // 2) * 2), 1
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, nn.Sequential)
            maps = layer[1](_spread(layer[0], maps, spacing)).relu()
            if index < 2:
                maps, spacing = functional.max_pool2d(maps, 2, stride=1, dilation=spacing), 2 * spacing
        return _spread(self.head, maps, spacing)


def zhou(channels: int, classes: int) -> PatchCnn:
    return PatchCnn(channels, [(20, 3), (50, 2), (500, 2)], classes, last_size=1)


def chen_tao(channels: int, classes: int) -> PatchCnn:
    return PatchCnn(channels, [(32, 2), (64, 2), (64, 2)], classes, last_size=2)


def _spread(layer: nn.Module, maps: Tensor, spacing: int) -> Tensor:
    assert isinstance(layer, nn.Conv2d)
    return functional.conv2d(maps, layer.weight, layer.bias, dilation=spacing)
