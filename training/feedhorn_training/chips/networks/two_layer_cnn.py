"""The paper's CNN: two 9 x 9 sigmoid layers of 6 and 12 maps, each averaged over 2 x 2."""

import torch
from torch import Tensor, nn
from torch.nn import functional

SIDE = 64
FEATURES = 12 * 10 * 10


class TwoLayerCnn(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.extractor = nn.Sequential(*_layer(1, 6), *_layer(6, 12), nn.Flatten())
        self.output = nn.Linear(FEATURES, classes)

    def forward(self, chips: Tensor) -> Tensor:
        logits: Tensor = self.output(self.extractor(chips))
        return logits


def _layer(inputs: int, outputs: int) -> list[nn.Module]:
    """Make one layer of the CNN. Batch normalisation lets the sigmoid train quickly, and folds away at export."""
    return [nn.Conv2d(inputs, outputs, 9, bias=False), nn.BatchNorm2d(outputs), nn.Sigmoid(), nn.AvgPool2d(2)]


def compactness_loss(features: Tensor, labels: Tensor) -> Tensor:
    """Return a loss that makes the differences between classes the leading principal components of the features.

    A tree can then split along them. Distances are in units of the spread of the batch's class means. The three terms
    ask that a chip be nearest to its own class's mean, that its residual be orthogonal to the means, and that two
    chips' residuals be orthogonal to each other.
    """
    with torch.autocast(features.device.type, enabled=False):
        labels = torch.unique(labels, return_inverse=True)[1]
        members = functional.one_hot(labels).float()
        counts = members.sum(0)[:, None]
        if len(counts) < 2:
            return features.new_zeros(())
        means = members.T @ features.float() / counts
        spread = (means - means.mean(0)).square().sum(1).mean().sqrt()
        rows, means = (features - means.mean(0)) / spread, (means - means.mean(0)) / spread
        residuals = rows - means[labels]
        own_pull = members * residuals.square().sum(1, keepdim=True) / counts.clamp(min=2)[labels]
        nearness = rows @ means.T - means.square().sum(1) / 2 - own_pull
        return (
            2 * functional.cross_entropy(3 * nearness, labels)
            + 2 * (residuals @ means.T).square().mean()
            + 0.1 * (residuals @ residuals.T).fill_diagonal_(0).square().mean()
        )
