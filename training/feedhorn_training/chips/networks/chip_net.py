"""A narrow, deep residual network for chips, and the head that also says how novel a chip is."""

from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.common.layers import Residual, convolution

STAGES = ((16, 1), (32, 2), (64, 4))  # channels and residual layers, each stage at half the previous resolution
EMBEDDING = 128
DOUBT_WEIGHT = 0.05


class ChipNet(nn.Module):
    """Gives a logit for each class, and a last one for inputs that belong to none."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = 1
        for width, depth in STAGES:
            layers += [convolution(channels, width, 5 if channels == 1 else 3, stride=2), nn.ReLU(inplace=True)]
            layers += [Residual(width) for _ in range(depth)]
            channels = width
        layers += [convolution(channels, EMBEDDING, 1), nn.ReLU(inplace=True)]
        self.embed = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.output = nn.Sequential(
            nn.Linear(EMBEDDING, 64, bias=False), nn.BatchNorm1d(64), nn.Linear(64, classes + 1)
        )

    def forward(self, chips: Tensor) -> Tensor:
        logits: Tensor = self.output(self.embed(chips))
        return logits

    def stages(self) -> list[nn.Module]:
        """Return the layers before the pooling, in a group for each resolution."""
        starts = [0, *accumulate(2 + depth for _, depth in STAGES[:-1])]
        return [self.embed[start:end] for start, end in pairwise([*starts, -2])]


class WithNovelty(nn.Module):
    """Gives each class's probability and then a novelty score. `mirror` averages them over a chip and its mirror.

    The mirror image is skipped for a chip whose novelty is under `sure_below`, which halves the usual time.

    Novelty is a sum of three terms. The cosine distance to the nearest prototype of the training chips detects other
    targets. The probability of no class detects chips without a target. The last, small term is the uncertainty between
    the classes.
    """

    def __init__(self, network: ChipNet, prototypes: Tensor, mirror: bool) -> None:
        super().__init__()
        self.network, self.mirror, self.sure_below = network, mirror, -1.0
        self.prototypes = nn.Buffer(functional.normalize(prototypes).T.contiguous())

    def forward(self, chips: Tensor) -> Tensor:
        scores = self._score(chips)
        if not self.mirror:
            return scores
        unsure = (scores[:, -1] > self.sure_below).nonzero()[:, 0]
        return scores.index_put((unsure,), (scores[unsure] + self._score(chips[unsure].flip(3))) / 2)

    def _score(self, chips: Tensor) -> Tensor:
        embedding = self.network.embed(chips)
        logits = self.network.output(embedding)
        probabilities = logits[:, :-1].softmax(1)
        distance = 1 - (functional.normalize(embedding) @ self.prototypes).amax(1, keepdim=True)
        novelty = distance + logits.softmax(1)[:, -1:] + DOUBT_WEIGHT * (1 - probabilities.amax(1, keepdim=True))
        return torch.cat([probabilities, novelty], 1)
