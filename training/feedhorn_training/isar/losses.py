"""The losses of the ISAR segmenters."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.isar.networks import CLASSES, Discriminator

AREA_SMOOTHING = 30  # pixels, added to a part's area so that a sliver does not weigh as much as a wing
NOVELTY_WEIGHT = 0.02  # against the cross-entropy of a mean pixel


class Batch(NamedTuple):
    images: Tensor
    shares: Tensor  # each class's share of each output pixel
    is_other: Tensor  # true for an image of something that is no satellite


class CrossEntropy(nn.Module):
    def __init__(self, segmenter: nn.Module) -> None:
        super().__init__()
        self.segmenter = segmenter

    def forward(self, batch: Batch) -> Tensor:
        return functional.cross_entropy(self.segmenter(batch.images).float().contiguous(), batch.shares)


class Adversarial(nn.Module):
    """The generator's loss plus the discriminator's. Neither reaches the other's weights, so one step trains both.

    Behind a softmax, L1 hardly pulls on a pixel that is confidently wrong. Cross-entropy does.
    """

    def __init__(self, segmenter: nn.Module, l1_weight: float, cross_entropy_weight: float) -> None:
        super().__init__()
        self.l1_weight, self.cross_entropy_weight = l1_weight, cross_entropy_weight
        self.segmenter, self.discriminator = segmenter, Discriminator()

    def forward(self, batch: Batch) -> Tensor:
        images, shares, is_other = batch
        outputs = self.segmenter(images).float()
        logits = outputs[:, :CLASSES].contiguous()
        predicted = logits.softmax(1)
        shares = torch.where(is_other[:, None, None, None], _either_part(shares, logits), shares)
        cross_entropy = functional.cross_entropy(logits, shares)
        if outputs.shape[1] > CLASSES:
            novelty = outputs[:, CLASSES, 0, 0]
            cross_entropy += NOVELTY_WEIGHT * functional.binary_cross_entropy_with_logits(novelty, is_other.float())
        few = slice(max(len(images) // 4, 1))  # a quarter of the batch is enough for the discriminator
        return (
            self._gan_loss(images[few, :, ::2, ::2], predicted[few], shares[few])
            + self.l1_weight * relative_l1(predicted, shares)
            + self.cross_entropy_weight * cross_entropy
        )

    def _gan_loss(self, images: Tensor, predicted: Tensor, shares: Tensor) -> Tensor:
        masks = torch.cat([shares, predicted.detach()])
        real_logits, fake_logits = self.discriminator(images.repeat(2, 1, 1, 1), masks).chunk(2)
        frozen = {name: weight.detach() for name, weight in self.discriminator.named_parameters()}
        generator_logits = torch.func.functional_call(self.discriminator, frozen, (images, predicted))
        discriminator_loss = functional.softplus(-real_logits) + functional.softplus(fake_logits)
        return (discriminator_loss + functional.softplus(-generator_logits)).mean()


def relative_l1(predicted: Tensor, shares: Tensor) -> Tensor:
    """Each part's L1 error over its predicted plus true area. In plain L1 the background would dominate."""
    predicted, shares = predicted[:, 1:], shares[:, 1:]
    return ((predicted - shares).abs().sum((2, 3)) / ((predicted + shares).sum((2, 3)) + AREA_SMOOTHING)).mean()


def _either_part(shares: Tensor, logits: Tensor) -> Tensor:
    """The target's share, split among the parts as the network splits it, so that only the outline is learned."""
    background = shares[:, :1]
    return torch.cat([background, (1 - background) * logits[:, 1:].detach().softmax(1)], 1)
