"""The losses of the ISAR segmenters. Each takes images, and each class's share of each pixel of the scores."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.isar.networks import Discriminator

SLACK = 30  # pixels, added to a part's area so that a sliver does not weigh as much as a wing


class CrossEntropy(nn.Module):
    def __init__(self, segmenter: nn.Module) -> None:
        super().__init__()
        self.segmenter = segmenter

    def forward(self, images: Tensor, shares: Tensor) -> Tensor:
        return functional.cross_entropy(self.segmenter(images).float().contiguous(), shares)


class Adversarial(nn.Module):
    """The generator's loss plus the discriminator's. Neither reaches the other's weights, so one step trains both.

    Behind a softmax, L1 hardly pulls on a pixel that is confidently wrong. Cross-entropy does.
    """

    def __init__(self, segmenter: nn.Module, l1_weight: float, cross_entropy_weight: float) -> None:
        super().__init__()
        self.l1_weight, self.cross_entropy_weight = l1_weight, cross_entropy_weight
        self.segmenter, self.discriminator = segmenter, Discriminator()

    def forward(self, images: Tensor, shares: Tensor) -> Tensor:
        logits = self.segmenter(images).float().contiguous()
        made, few = logits.softmax(1), slice(max(len(images) // 4, 1))  # enough for the discriminator
        return (
            self._contest(images[few, :, ::2, ::2], made[few], shares[few])
            + self.l1_weight * relative_l1(made, shares)
            + self.cross_entropy_weight * functional.cross_entropy(logits, shares)
        )

    def _contest(self, images: Tensor, made: Tensor, shares: Tensor) -> Tensor:
        true, false = self.discriminator(images.repeat(2, 1, 1, 1), torch.cat([shares, made.detach()])).chunk(2)
        frozen = {name: weight.detach() for name, weight in self.discriminator.named_parameters()}
        judged = torch.func.functional_call(self.discriminator, frozen, (images, made))
        return (functional.softplus(-true) + functional.softplus(false) + functional.softplus(-judged)).mean()


def relative_l1(made: Tensor, shares: Tensor) -> Tensor:
    """Each part's L1 error against its area, made and true: by plain L1 the background would outvote the parts."""
    made, shares = made[:, 1:], shares[:, 1:]
    return ((made - shares).abs().sum((2, 3)) / ((made + shares).sum((2, 3)) + SLACK)).mean()
