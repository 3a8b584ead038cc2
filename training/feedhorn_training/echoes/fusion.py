"""The stages of training that the shipped echo model and the paper's tables share."""

from collections.abc import Callable

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from feedhorn_training.common.loop import BatchLoss, fit_briefly
from feedhorn_training.common.run import Schedule
from feedhorn_training.echoes.networks import HIDDEN, SparseAutoencoder

Batches = Callable[[Generator], tuple[Tensor, Tensor]]  # inputs and their labels, on the device that trains


def each_view_loss(by_view: nn.Module, batches: Batches) -> BatchLoss:
    """The cross-entropy of each view's own softmax, so the three CNNs train at once but independently.

    A batch has a label for each echo, or for each view of each.
    """

    def loss(rng: Generator) -> Tensor:
        rows, labels = batches(rng)
        logits = by_view(rows).float()
        return functional.cross_entropy(logits.transpose(1, 2), labels.view(len(labels), -1).expand(logits.shape[:2]))

    return loss


def train_head(head: nn.Module, batches: Batches, schedule: Schedule, device: torch.device) -> nn.Module:
    def loss(rng: Generator) -> Tensor:
        joined, labels = batches(rng)
        return functional.cross_entropy(head(joined).float(), labels)

    fit_briefly(head.to(device), loss, schedule, device)
    return head


def train_sparse_fusion(
    width: int, classes: int, batches: Batches, schedule: Schedule, device: torch.device, units: int = HIDDEN
) -> nn.Module:
    """The autoencoder learns the joined features without labels. Then its encoder is tuned under a softmax."""
    autoencoder = SparseAutoencoder(width, units).to(device)
    fit_briefly(autoencoder, lambda rng: autoencoder(batches(rng)[0]), schedule, device)
    return train_head(nn.Sequential(autoencoder.encoder, nn.Linear(units, classes)), batches, schedule, device)
