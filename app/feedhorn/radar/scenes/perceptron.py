"""A perceptron of one hidden layer that classifies a pixel by its own features and by their edge-aware means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.stopping import check_stopped
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.radar.scenes.variation import vary

HIDDEN, STEPS, BATCH, EPOCHS = 48, 800, 256, 2  # for each half of the network, with up to `FEW_CLASSES` classes
FEW_CLASSES = 16
LEAN_HIDDEN = 8  # at most so many hidden units for each feature or class, since a map's time grows with them
RATE, WARM_UP, DECAY, SMOOTHING = 0.02, 30, 0.02, 0.1
BALANCE = 0.85  # 0 draws rows evenly, 1 draws classes evenly
SCALE, LEAST_SPREAD = 1.5, 0.1  # one scale for all features, so that a quiet one is not magnified


@dataclass(frozen=True)
class Perceptron:
    """Scores are `relu(rows @ first + first_bias) @ second + second_bias`, and their softmax is the probabilities."""

    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats

    @classmethod
    def fit(cls, rows: Floats, targets: Array, polarimetry: Polarimetry) -> Self:
        """Train on rows of `Guide.features`. The model has a score for each distinct target, in ascending order.

        Half of the hidden units are trained on the pixels alone and half on the means, since trained together they
        would rely only on the means. The same rows give the same weights, however the classes are numbered.
        """
        _, firsts, indexes = np.unique(targets, return_index=True, return_inverse=True)
        ranks = firsts.argsort().argsort()
        indexes, rng = ranks[indexes], np.random.default_rng(0)
        pixels, means = np.hsplit(rows, 2)
        centres = np.array([means[indexes == index].mean(axis=0) for index in range(len(ranks))])
        a, b = (cls._fit_half(half, indexes, centres, polarimetry, rng) for half in (pixels, means))
        return cls(
            scipy.linalg.block_diag(a.first, b.first),
            np.concatenate([a.first_bias, b.first_bias]),
            np.concatenate([a.second, b.second])[:, ranks] / 2,
            (a.second_bias + b.second_bias)[ranks] / 2,
        )

    @property
    def size(self) -> int:
        return self.first.size + self.first_bias.size + self.second.size + self.second_bias.size

    def probabilities(self, rows: Floats) -> Floats:
        scores = np.maximum(rows @ self.first + self.first_bias, 0) @ self.second + self.second_bias
        return np.asarray(scipy.special.softmax(scores, axis=1))

    @classmethod
    def _fit_half(cls, rows: Floats, targets: Array, centres: Floats, polarimetry: Polarimetry, rng: Generator) -> Self:
        counts = np.bincount(targets)
        effort = max(len(counts) / FEW_CLASSES, 1) ** 0.5
        steps = round(STEPS * effort)
        hidden = min(round(HIDDEN * effort), LEAN_HIDDEN * max(rows.shape[1], len(counts)))
        chances = counts[targets] ** -BALANCE
        chosen = rng.choice(len(rows), steps // EPOCHS * BATCH, p=chances / chances.sum())
        centre = rows.mean(axis=0)
        scale = SCALE * np.sqrt(np.maximum(rows.var(axis=0), LEAST_SPREAD**2).mean())
        varied = rows[chosen]
        vary(varied, targets[chosen], centres, polarimetry, rng)
        varied -= centre
        varied /= scale

        shapes = [(rows.shape[1], hidden), (hidden,), (hidden, len(counts)), (len(counts),)]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        weights, mean, square = np.zeros((3, ends[-1]), np.float32)
        parts = zip(np.split(weights, ends[:-1]), shapes, strict=True)
        model = cls(*(part.reshape(shape) for part, shape in parts))  # views, so that Adam updates all at once
        weights[: ends[1]] = rng.standard_normal(ends[1]) / np.sqrt(rows.shape[1] + 1)
        for step in range(1, steps + 1):
            check_stopped()
            start = step * BATCH % len(chosen)
            gradient = model._gradient(varied[start : start + BATCH], targets[chosen[start : start + BATCH]])
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            rate = RATE * min(step / WARM_UP, 1) * (1 - step / steps)
            weights -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + DECAY * weights)
        first = model.first / scale
        return cls(first, model.first_bias - centre @ first, model.second, model.second_bias)

    def _gradient(self, rows: Floats, targets: Array) -> Floats:
        """Return the gradient of the cross-entropy with label smoothing, as one vector.

        The batch is transposed, since sums over columns are faster.
        """
        hidden = np.maximum(self.first.T @ rows.T + self.first_bias[:, None], 0)
        scores = self.second.T @ hidden + self.second_bias[:, None]
        errors = np.exp(scores - scores.max(axis=0))
        errors = errors / errors.sum(axis=0) - SMOOTHING / len(errors)
        errors[targets, np.arange(len(targets))] -= 1 - SMOOTHING
        back = (self.second @ errors) * (hidden > 0)
        return np.concatenate([(back @ rows).T, back.sum(axis=1), hidden @ errors.T, errors.sum(axis=1)], axis=None)


def sharpen(probabilities: Floats) -> Floats:
    """Square and renormalise smoothed (classes, H, W) probabilities, in place. Nodata stays zero.

    This corrects the underconfidence that label smoothing and augmentation give a perceptron.
    """
    probabilities *= probabilities
    probabilities /= np.maximum(probabilities.sum(axis=0), np.float32(1e-12))
    return probabilities
