"""A CNN for each view of an echo, and the ways to fuse their features."""

import math
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from feedhorn.radar.echoes.features import VIEWS
from feedhorn_training.common.layers import convolution
from feedhorn_training.echoes.trends import TREND_FEATURES, Trends, trend_cnn

CONVOLUTIONS = ((16, 5), (32, 5), (64, 4), (128, 4))  # the number and size of each layer's filters, all of stride 2
FEATURES = {"hrrp": 256, "jtf": 128, "rid": 256}
HIDDEN = 384  # units of the autoencoder; 1,024 are slower and no more accurate
RHO, GAMMA = 0.05, 0.2  # the sparsity target (a hidden unit's mean activity), and the weight of its penalty


class ViewFeatures(nn.Module):
    """Maps rows of `EchoViews` to the views' concatenated features, which are zero for an absent view."""

    def __init__(self, shapes: Mapping[str, tuple[int, int, int]]) -> None:
        super().__init__()
        self.shapes = shapes
        self.width = sum(FEATURES[view] for view in shapes)
        self.networks = nn.ModuleList(_cnn(shape, FEATURES[view]) for view, shape in shapes.items())

    def forward(self, rows: Tensor) -> Tensor:
        views = torch.split(rows, [math.prod(shape) for shape in self.shapes.values()], 1)
        features = [
            network(view.reshape(-1, *shape)) * view.amax(1, keepdim=True).sign()
            for network, view, shape in zip(self.networks, views, self.shapes.values(), strict=True)
        ]
        return torch.cat(features, 1)


class JoinedFeatures(nn.Module):
    """The views' features and, for a model with a wideband part, those of its `Trends`."""

    def __init__(self, cnns: ViewFeatures) -> None:
        super().__init__()
        self.cnns, self.trends = cnns, nn.Sequential()
        self.parts = [VIEWS[view] for view in cnns.shapes for _ in range(FEATURES[view])]  # that of each feature
        if shape := cnns.shapes.get("hrrp"):
            self.trends.extend([Trends(shape[2]), trend_cnn(shape[2])])
            self.parts += ["wideband"] * TREND_FEATURES

    def forward(self, rows: Tensor) -> Tensor:
        features: Tensor = self.cnns(rows)
        if not self.trends:
            return features
        return torch.cat([features, self.trends(rows) * self.has_wideband(rows)], 1)

    def has_wideband(self, rows: Tensor) -> Tensor:
        """A column of ones and zeros."""
        return rows[:, : math.prod(self.cnns.shapes["hrrp"])].amax(1, keepdim=True).sign()


class ByView(nn.Module):
    """A linear layer on each view's features: (echoes, views, outputs)."""

    def __init__(self, outputs: int, views: Iterable[str] = FEATURES) -> None:
        super().__init__()
        self.sizes = [FEATURES[view] for view in views]
        self.layers = nn.ModuleList(nn.Linear(size, outputs) for size in self.sizes)

    def forward(self, joined: Tensor) -> Tensor:
        views = torch.split(joined, self.sizes, 1)
        return torch.stack([layer(view) for layer, view in zip(self.layers, views, strict=True)], 1)


class Addition(nn.Module):
    """The paper's baseline that adds the views' features, once they are of one size."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        size = max(FEATURES.values())
        self.project, self.output = ByView(size), nn.Linear(size, classes)

    def forward(self, joined: Tensor) -> Tensor:
        logits: Tensor = self.output(self.project(joined).sum(1))
        return logits


class SparseAutoencoder(nn.Module):
    def __init__(self, width: int, units: int = HIDDEN) -> None:
        super().__init__()
        hidden = nn.Linear(width, units)
        nn.init.constant_(hidden.bias, math.log(RHO / (1 - RHO)))
        self.encoder, self.decoder = nn.Sequential(hidden, nn.Sigmoid()), nn.Linear(units, width)

    def forward(self, joined: Tensor) -> Tensor:
        """The loss: half the squared error of an echo's reconstruction, and the penalty."""
        hidden = self.encoder(joined)
        error = (self.decoder(hidden).float() - joined).square().sum(1).mean() / 2
        loss: Tensor = error + GAMMA * sparsity_penalty(hidden.float().mean(0))
        return loss


def sparsity_penalty(activities: Tensor) -> Tensor:
    """The Kullback-Leibler divergence of each unit's mean activity from `RHO`, summed."""
    active = activities.clamp(1e-6, 1 - 1e-6)
    return (RHO * (RHO / active).log() + (1 - RHO) * ((1 - RHO) / (1 - active)).log()).sum()


class EchoNet(nn.Module):
    """Maps rows of `EchoViews` to each class's probability, followed by a novelty that is above one half for unknown.

    The head's last logit is for a foreign echo. Novelty weighs it, and `caution` times the other classes, against the
    best class. An echo with no wideband part is seldom sure of its class, so there the other classes do not count.
    """

    def __init__(self, joined: JoinedFeatures, head: nn.Module, caution: float) -> None:
        super().__init__()
        self.joined, self.head, self.caution = joined, head, caution

    @classmethod
    def untrained(cls, shapes: Mapping[str, tuple[int, int, int]], classes: int) -> EchoNet:
        joined = JoinedFeatures(ViewFeatures(shapes))
        head = nn.Sequential(SparseAutoencoder(len(joined.parts)).encoder, nn.Linear(HIDDEN, classes + 1))
        return cls(joined, head, caution=1)

    def forward(self, rows: Tensor) -> Tensor:
        logits = self.head(self.joined(rows))
        classes, doubt = logits.softmax(1).split([logits.shape[1] - 1, 1], 1)
        best = classes.amax(1, keepdim=True)
        if self.joined.trends:
            doubt = doubt + self.caution * self.joined.has_wideband(rows) * (classes.sum(1, keepdim=True) - best)
        return torch.cat([logits[:, :-1].softmax(1), doubt / (doubt + best)], 1)


class _Transposed(nn.Module):
    def forward(self, pictures: Tensor) -> Tensor:
        return pictures.mT


def _cnn(shape: tuple[int, int, int], features: int) -> nn.Module:
    layers: list[nn.Module] = []
    channels, rows, columns = shape
    if rows > columns:  # in bfloat16 on a CPU, PyTorch 2.13 miscomputes a strided convolution to a single column
        layers.append(_Transposed())
        rows, columns = columns, rows
    for filters, size in CONVOLUTIONS:
        layers += [convolution(channels, filters, size, stride=2), nn.ReLU()]
        channels, rows, columns = filters, (rows + size % 2) // 2, (columns + size % 2) // 2
    dense = nn.Linear(channels * rows * columns, features, bias=False)
    return nn.Sequential(*layers, nn.Flatten(), dense, nn.BatchNorm1d(features), nn.ReLU())
