"""A perceptron of one hidden layer, trained by Adam in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats

HIDDEN, STEPS, BATCH = 64, 1500, 256
RATE, DECAY, SMOOTHING = 0.02, 0.02, 0.02
BALANCE = 0.5  # 0 draws rows evenly, 1 draws classes evenly


@dataclass(frozen=True)
class Perceptron:
    """Scores are `relu(rows @ first + first_bias) @ second + second_bias`."""

    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats

    @classmethod
    def fit(cls, rows: Floats, targets: Array, classes: int, vary: Callable[[Floats, Generator], Floats]) -> Self:
        """`vary` alters each batch of rows. The same arguments give the same weights."""
        rng = np.random.default_rng(0)
        centre, scale = rows.mean(axis=0), np.maximum(rows.std(axis=0), np.float32(0.1))
        shapes = [(rows.shape[1], HIDDEN), (HIDDEN,), (HIDDEN, classes), (classes,)]
        weights = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
        moments = [np.zeros((2, *shape), np.float32) for shape in shapes]
        wanted = np.eye(classes, dtype=np.float32) * (1 - SMOOTHING) + SMOOTHING / classes
        chances = np.bincount(targets)[targets] ** -BALANCE
        for step, chosen in enumerate(rng.choice(len(rows), (STEPS, BATCH), p=chances / chances.sum()), 1):
            gradients = cls(*weights)._gradients((vary(rows[chosen], rng) - centre) / scale, wanted[targets[chosen]])
            rate = RATE * min(step / 50, 1) * (1 - step / STEPS)
            for weight, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                weight -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + DECAY * weight)
        first = weights[0] / scale[:, None]
        return cls(first, weights[1] - centre @ first, *weights[2:])

    @property
    def size(self) -> int:
        return self.first.size + self.first_bias.size + self.second.size + self.second_bias.size

    def _gradients(self, rows: Floats, wanted: Floats) -> list[Array]:
        """Of the cross-entropy."""
        hidden = np.maximum(rows @ self.first + self.first_bias, 0)
        errors = scipy.special.softmax(hidden @ self.second + self.second_bias, axis=1) - wanted
        back = (errors @ self.second.T) * (hidden > 0)
        return [rows.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]
