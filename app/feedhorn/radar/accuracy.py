"""Accuracy figures from a confusion matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from feedhorn.core.arrays import Array


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix: `counts[i, j]` samples of class `names[i]` were predicted as `names[j]`."""

    names: tuple[str, ...]
    counts: Array
    unknown_share: float | None = None  # the share of samples labelled unknown, if the model has that label
    images: int | None = None  # the number of images, if the samples are their pixels
    overlaps: Mapping[str, float] = field(default_factory=dict)  # IoUs of masks, reported in place of accuracies

    @classmethod
    def of(cls, names: tuple[str, ...], truth: Array, predicted: Array) -> Self:
        """Count pairs of indices into `names`."""
        size = len(names)
        pairs = truth.astype(np.intp) * size + predicted
        return cls(names, np.bincount(pairs, minlength=size**2).reshape(size, size))

    @property
    def samples(self) -> int:
        return int(self.counts.sum())

    @property
    def overall_accuracy(self) -> float:
        return float(np.trace(self.counts) / self.samples)

    @property
    def class_accuracy(self) -> dict[str, float]:
        """The recall of each class that has samples."""
        rows = zip(self.names, self.counts.diagonal(), self.counts.sum(axis=1), strict=True)
        return {name: float(right / total) for name, right, total in rows if total}

    @property
    def average_accuracy(self) -> float:
        return float(np.mean(list(self.class_accuracy.values())))

    @property
    def kappa(self) -> float:
        """Cohen's kappa. It is 1 if the truth and the prediction are the same single class throughout."""
        shares = self.counts / self.samples
        chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
        return (self.overall_accuracy - chance) / (1 - chance) if chance < 1 else 1.0

    @property
    def metrics(self) -> dict[str, float]:
        if self.overlaps:
            return dict(self.overlaps)
        metrics = {
            "overall_accuracy": self.overall_accuracy,
            "average_accuracy": self.average_accuracy,
            "kappa": self.kappa,
        }
        if self.unknown_share is not None:
            metrics["labelled_unknown"] = self.unknown_share
        return metrics
