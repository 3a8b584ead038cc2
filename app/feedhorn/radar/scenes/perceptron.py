"""A perceptron of one hidden layer that classifies a pixel by its own features and by their edge-aware means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.stopping import check_stopped
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.radar.scenes.variation import vary

HIDDEN, STEPS, BATCH, EPOCHS = 48, 800, 256, 2  # for each half of the network, with up to `FEW_CLASSES` classes
FEW_CLASSES = 16
STEPS_AT_ONCE = 200  # between two checks of whether the fit was called off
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

        first, second = _train(varied, targets[chosen], hidden, len(counts), steps, rng)
        unscaled = first[:-1] / scale
        return cls(unscaled, first[-1] - centre @ unscaled, second[:-1], second[-1])


def _train(rows: Floats, targets: Array, units: int, classes: int, steps: int, rng: Generator) -> tuple[Floats, Floats]:
    """Minimise the cross-entropy with Adam. Return both layers' weights, each with its bias as the last row.

    A batch has a column for each row, since sums over columns are faster.
    """
    features = rows.shape[1] + 1
    batches = np.ones((len(rows) // BATCH, features, BATCH), np.float32)
    batches[:, :-1] = rows.reshape(len(batches), BATCH, -1).swapaxes(1, 2)
    answers = targets.astype(np.intp).reshape(-1, BATCH)
    first, second = np.zeros((3, features, units), np.float32), np.zeros((3, units + 1, classes), np.float32)
    first[0] = rng.standard_normal((features, units)) / np.sqrt(features)
    for start in range(1, steps + 1, STEPS_AT_ONCE):
        check_stopped()
        _take_steps(batches, answers, first, second, start, min(start + STEPS_AT_ONCE, steps + 1), steps)
    return first[0], second[0]


@kernel
def _take_steps(
    batches: Floats, answers: Array, first: Floats, second: Floats, start: int, stop: int, steps: int
) -> None:
    """Take the steps from `start` to `stop`. Each layer is a stack of its weights and Adam's two moments of them.

    This is one kernel, without the GIL, so that the fits of a cross-validation run side by side.
    """
    hidden = np.ones((second.shape[1], BATCH), np.float32)
    for step in range(start, stop):
        batch = batches[step % len(batches)]
        np.dot(first[0].T, batch, hidden[:-1])
        _relu(hidden)
        errors = np.dot(second[0].T, hidden)
        _softmax_errors(errors, answers[step % len(batches)])
        back = np.dot(second[0][:-1], errors)
        _through_relu(back, hidden)
        rate = np.float32(RATE * min(step / WARM_UP, 1) * (1 - step / steps))
        correction = np.float32(1 - 0.99**step)
        _adam(first, np.dot(batch, back.T), rate, correction)
        _adam(second, np.dot(hidden, errors.T), rate, correction)


@kernel
def _relu(values: Floats) -> None:
    for row in range(len(values)):
        for column in range(BATCH):
            values[row, column] = max(values[row, column], np.float32(0))


@kernel
def _through_relu(gradient: Floats, outputs: Floats) -> None:
    for row in range(len(gradient)):
        for column in range(BATCH):
            gradient[row, column] *= np.float32(outputs[row, column] > 0)


@kernel
def _softmax_errors(scores: Floats, targets: Array) -> None:
    """Turn (classes, rows) scores into their probabilities less the smoothed labels."""
    highest, sums = scores[0].copy(), np.zeros(BATCH, np.float32)
    for row in range(len(scores)):
        for column in range(BATCH):
            highest[column] = max(highest[column], scores[row, column])
    for row in range(len(scores)):
        for column in range(BATCH):
            scores[row, column] = np.exp(scores[row, column] - highest[column])
            sums[column] += scores[row, column]
    floor = np.float32(SMOOTHING / len(scores))
    for row in range(len(scores)):
        for column in range(BATCH):
            scores[row, column] = scores[row, column] / sums[column] - floor
    for column in range(BATCH):
        scores[targets[column], column] -= np.float32(1 - SMOOTHING)


@kernel
def _adam(layer: Floats, gradient: Floats, rate: np.float32, correction: np.float32) -> None:
    weights, mean, square = layer[0], layer[1], layer[2]
    for i in range(gradient.shape[0]):
        for j in range(gradient.shape[1]):
            mean[i, j] += np.float32(0.1) * (gradient[i, j] - mean[i, j])
            square[i, j] += np.float32(0.01) * (gradient[i, j] * gradient[i, j] - square[i, j])
            spread = np.sqrt(square[i, j] / correction) + np.float32(1e-8)
            weights[i, j] -= rate * (mean[i, j] / spread + np.float32(DECAY) * weights[i, j])


def sharpen(probabilities: Floats) -> Floats:
    """Square and renormalise smoothed (classes, H, W) probabilities, in place. Nodata stays zero.

    This corrects the underconfidence that label smoothing and augmentation give a perceptron.
    """
    probabilities *= probabilities
    probabilities /= np.maximum(probabilities.sum(axis=0), np.float32(1e-12))
    return probabilities
