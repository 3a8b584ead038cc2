"""The network for chips of any kind and size, and the head that says how unlike its training a chip is."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.chips.networks.chip_net import ChipNet

WORKING_SIDE = 64  # larger squares are averaged down to about this


class GeneralNet(nn.Module):
    """A `ChipNet` whose means leave out the pixels without data, so that they do not grow with a chip's size."""

    def __init__(self, classes: int, side: int) -> None:
        super().__init__()
        self.network, self.reduction = ChipNet(classes), max(round(side / WORKING_SIDE), 1)

    def forward(self, chips: Tensor) -> Tensor:
        return self.logits_and_means(chips)[0]

    def logits_and_means(self, chips: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each class and one for none, and the mean of each channel at the end of each stage."""
        maps, weights = (functional.avg_pool2d(plane, self.reduction) for plane in (chips, (chips != 0).float()))
        means = []
        for stage in self.network.stages():
            maps, weights = stage(maps), functional.avg_pool2d(weights, 3, 2, 1)
            means.append((maps * weights**2).mean((2, 3)) / ((weights**2).mean((2, 3)) + 1e-6))
        return self.network.output(means[-1]), torch.cat(means, 1)


class WithDistance(nn.Module):
    """Gives each class's probability and then a novelty score, which is above 1 for a chip of no class.

    Both are means over the chip's half turn and, with `mirror`, its mirror images. Novelty is the greater of two
    scores: a squared Mahalanobis distance of the channel means, and twice the probability of no class.
    """

    def __init__(self, network: GeneralNet, mirror: bool) -> None:
        super().__init__()
        self.network, self.flips = network, [(2, 3), (2,), (3,)] if mirror else [(2, 3)]
        self.centre, self.whitening = nn.Buffer(torch.zeros(0)), nn.Buffer(torch.zeros(0))

    def forward(self, chips: Tensor) -> Tensor:
        probabilities, no_class, means = self.describe(chips)
        distance = ((means - self.centre) @ self.whitening).square().sum(1, keepdim=True)
        return torch.cat([probabilities, torch.maximum(distance, 2 * no_class)], 1)

    def describe(self, chips: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each class's probability, that of no class, and the channel means."""
        views = [chips, *(chips.flip(axes) for axes in self.flips)]
        logits, means = (
            torch.unflatten(part, 0, (len(views), -1)) for part in self.network.logits_and_means(torch.cat(views))
        )
        return logits[..., :-1].softmax(2).mean(0), logits.softmax(2)[..., -1:].mean(0), means.mean(0)
