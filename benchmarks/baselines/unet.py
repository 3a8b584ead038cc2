"""The baseline's network: a plain U-Net of 6 M parameters. Only its time is measured, so it is not trained."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.common.export import export_onnx

WIDTHS = (32, 64, 128, 256, 352)


def _double_convolution(inputs: int, outputs: int) -> nn.Sequential:
    layers = [
        (nn.Conv2d(channels, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())
        for channels in (inputs, outputs)
    ]
    return nn.Sequential(*layers[0], *layers[1])


class Unet(nn.Module):
    def __init__(self, features: int = 9, classes: int = 15) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(map(_double_convolution, (features, *WIDTHS), WIDTHS, strict=False))
        steps = list(zip(WIDTHS[:0:-1], WIDTHS[-2::-1], strict=True))
        self.ups = nn.ModuleList(nn.ConvTranspose2d(coarse, fine, 2, stride=2) for coarse, fine in steps)
        self.decoders = nn.ModuleList(_double_convolution(2 * fine, fine) for _, fine in steps)
        self.head = nn.Conv2d(WIDTHS[0], classes, 1)

    def forward(self, features: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for encoder in self.encoders:
            skips.append(encoder(functional.max_pool2d(skips[-1], 2) if skips else features))
        merged = skips.pop()
        for up, decoder in zip(self.ups, self.decoders, strict=True):
            merged = decoder(torch.cat([up(merged), skips.pop()], dim=1))
        scores: Tensor = self.head(merged)
        return scores


def export_unet() -> tuple[bytes, int]:
    """Return the U-Net as ONNX, and its number of parameters."""
    torch.manual_seed(0)
    network = Unet()
    sizes = {axis: 16 * torch.export.Dim(name) for axis, name in ((2, "rows"), (3, "columns"))}
    weights = export_onnx(network, np.zeros((1, 9, 64, 64), np.float32), sizes)
    return weights, sum(parameter.numel() for parameter in network.parameters())
