"""scikit-learn's fitted models as tensor arithmetic, so that they export to ONNX and nothing is pickled."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from torch import Tensor, nn
from torch.nn import functional

from feedhorn.core.arrays import Array, Floats
from feedhorn_training.common.export import to_half

MAX_KERNEL_ROWS = 12_000  # fitting an SVM holds a kernel matrix of this many rows and columns in memory


def _buffer(values: Any, dtype: torch.dtype = torch.float32) -> Tensor:
    return nn.Buffer(torch.tensor(np.ascontiguousarray(values)).to(dtype))


class Projection(nn.Module):
    """Projects rows on their principal components. `components` is a count or, below 1, a share of the variance."""

    def __init__(self, rows: Floats, components: float) -> None:
        super().__init__()
        pca = PCA(min(components, *rows.shape), svd_solver="covariance_eigh").fit(rows)
        self.mean, self.axes = _buffer(pca.mean_), _buffer(to_half(pca.components_.T))

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) @ self.axes


class Forest(nn.Module):
    """One or more decision trees, which give the mean of the class shares in their leaves.

    A leaf is its own child, so that all rows can take the same number of steps.
    """

    def __init__(self, estimators: Sequence[Any]) -> None:
        super().__init__()
        trees = [estimator.tree_ for estimator in estimators]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        left, right, feature, threshold, shares = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        offsets = np.repeat(roots, [tree.node_count for tree in trees])
        self.depth = max(tree.max_depth for tree in trees)
        self.roots, self.feature = _buffer(roots, torch.long), _buffer(np.maximum(feature, 0), torch.long)
        self.left, self.right = (
            _buffer(np.where(child < 0, np.arange(len(child)), child + offsets), torch.long) for child in (left, right)
        )
        # Rounded down in the next line, or a value just above it would change sides.
        rounded = threshold.astype(np.float32)
        self.threshold = _buffer(np.where(rounded > threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded))
        self.shares = _buffer(shares[:, 0])

    def forward(self, rows: Tensor) -> Tensor:
        nodes = self.roots.expand(rows.shape[0], -1)
        for _ in range(self.depth):
            goes_left = rows.gather(1, self.feature[nodes]) <= self.threshold[nodes]
            nodes = torch.where(goes_left, self.left[nodes], self.right[nodes])
        return self.shares[nodes].mean(1)


class RbfSvm(nn.Module):
    """One-vs-rest SVMs with a Gaussian kernel on rows of unit length, and a softmax for posteriors."""

    def __init__(self, vectors: Floats, weights: Array, biases: Array, gamma: float) -> None:
        super().__init__()
        self.gamma = gamma
        self.vectors = _buffer(vectors.T)
        self.weights, self.biases = _buffer(weights), _buffer(biases)

    @classmethod
    def fit(cls, rows: Floats, labels: Array, chips: Array, gamma: float = 2.0, penalty: float = 10.0) -> Self:
        """Fit the SVMs, and calibrate the softmax on a second fit that leaves out a third of the chips.

        `chips` holds the index of the chip that each row came from.
        """
        chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[:MAX_KERNEL_ROWS])
        rows, labels, chips = to_half(normalize(rows[chosen])), labels[chosen], chips[chosen]
        kernel = np.exp(2 * gamma * (rows @ rows.T - 1))
        left_out = chips % 3 == 0
        weights, biases = _one_vs_rest(kernel[~left_out][:, ~left_out], labels[~left_out], labels.max(), penalty)
        sharpness = _best_sharpness(kernel[left_out][:, ~left_out] @ weights + biases, labels[left_out])
        weights, biases = _one_vs_rest(kernel, labels, labels.max(), penalty)
        supports = weights.any(axis=1)
        return cls(rows[supports], sharpness * weights[supports], sharpness * biases, gamma)

    def forward(self, rows: Tensor) -> Tensor:
        kernel = (2 * self.gamma * (functional.normalize(rows) @ self.vectors - 1)).exp()
        return (kernel @ self.weights + self.biases).softmax(1)


def _one_vs_rest(kernel: Floats, labels: Array, last_label: int, penalty: float) -> tuple[Array, Array]:
    weights, biases = np.zeros((len(labels), last_label + 1)), -np.ones(last_label + 1)
    precise = kernel.astype(np.float64, order="C")
    if len(set(labels)) < 2:
        return weights, biases
    for label in np.unique(labels):
        svm = SVC(C=penalty, kernel="precomputed").fit(precise, labels == label)
        weights[svm.support_, label], biases[label] = svm.dual_coef_[0], svm.intercept_[0]
    return weights, biases


def _best_sharpness(margins: Array, labels: Array) -> float:
    def loss(sharpness: float) -> float:
        return -float(log_softmax(sharpness * margins, axis=1)[np.arange(len(labels)), labels].mean())

    return float(minimize_scalar(loss, bounds=(0.5, 8)).x)
