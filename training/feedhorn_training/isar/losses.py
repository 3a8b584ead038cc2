"""The losses of the ISAR segmenters. Each takes images and soft labels: each class's share of each output pixel."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.isar.networks import Discriminator

AREA_SMOOTHING = 30  # pixels, added to a part's area so that a sliver does not weigh as much as a wing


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
        predicted = logits.softmax(1)
        few = slice(max(len(images) // 4, 1))  # a quarter of the batch is enough for the discriminator
        return (
            self._gan_loss(images[few, :, ::2, ::2], predicted[few], shares[few])
            + self.l1_weight * relative_l1(predicted, shares)
            + self.cross_entropy_weight * functional.cross_entropy(logits, shares)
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
