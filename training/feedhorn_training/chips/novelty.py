"""Fits the heads that say `unknown` to a trained network."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from sklearn.cluster import KMeans
from torch.nn import Buffer, functional

from feedhorn.core.arrays import Array, Floats
from feedhorn_training.chips.datasets.labelled_chips import Chips, LabelledChips
from feedhorn_training.chips.networks.chip_net import ChipNet, WithNovelty
from feedhorn_training.chips.networks.general_net import GeneralNet, WithDistance
from feedhorn_training.chips.views.general import GeneralViews
from feedhorn_training.chips.views.shadowed import ShadowedViews
from feedhorn_training.common.export import run_torch

VIEWS_PER_PROTOTYPE, MAX_PROTOTYPES = 8, 1024
KEPT_ORIGINAL, KEPT_AUGMENTED = 0.99, 0.75  # the threshold for unknown accepts at least these shares of known chips
SURE_SHARE = 0.5  # of that threshold; below it, the mirror image changed no label of held-out chips or their views
FOLDS, RIDGE = 10, 0.5
KEPT_IN_FOLDS, KEPT_HELD_OUT, HEADROOM = 0.97, 0.9, 1.15


def with_prototypes(
    network: ChipNet, data: LabelledChips, views: ShadowedViews, rng: Generator
) -> tuple[WithNovelty, float]:
    """The network under a head that measures the distance to prototypes, and the novelty above which to say unknown."""
    scorer = WithNovelty(network, _prototypes(network, data.training, views, rng), views.mirror).eval()
    held_out = data.validation or data.training
    held_out_views = ShadowedViews(held_out, views.features.side, views.mirror, views.augmented)
    augmented = _in_batches(partial(run_torch, scorer), partial(held_out_views.of_chip, rng), held_out.draw(rng, 2000))
    limits = [np.quantile(augmented[:, -1], KEPT_AUGMENTED)]
    for chips in (held_out, data.training):  # a few held-out chips alone would miss the hard ones
        originals = _in_batches(partial(run_torch, scorer), views.features, chips.amplitudes)
        limits.append(np.quantile(originals[:, -1], KEPT_ORIGINAL))
    threshold = round(float(max(limits)), 6)
    scorer.sure_below = SURE_SHARE * threshold
    return scorer, threshold


def _prototypes(network: ChipNet, chips: Chips, views: ShadowedViews, rng: Generator) -> torch.Tensor:
    """Cluster centres of the training chips' embeddings, a third of them original and the rest augmented."""
    count, embed = min(MAX_PROTOTYPES, 4 * len(chips)), partial(run_torch, network.embed)
    augmented = _in_batches(embed, partial(views.of_chip, rng), chips.draw(rng, count * VIEWS_PER_PROTOTYPE * 2 // 3))
    chosen = [chips.amplitudes[index] for index in chips.draw(rng, count * VIEWS_PER_PROTOTYPE // 3)]
    embeddings = np.concatenate([_in_batches(embed, views.features, chosen), augmented])
    clusters = KMeans(count, init="random", n_init=1, max_iter=20, random_state=0)
    return torch.from_numpy(clusters.fit(functional.normalize(torch.from_numpy(embeddings)).numpy()).cluster_centers_)


def with_distance(network: GeneralNet, data: LabelledChips, views: GeneralViews) -> tuple[WithDistance, float]:
    """The network under a head that measures the distance to all the chips, and the novelty above which to say unknown.

    The limit comes from each chip's distance to the chips of other folds, which never hold its near-duplicates.
    """
    scorer = WithDistance(network, views.mirror).eval()

    @torch.inference_mode()
    def channel_means(features: Floats) -> Floats:
        return scorer.describe(torch.from_numpy(features))[2].numpy()

    means = _in_batches(channel_means, views.features, [*data.training.amplitudes, *data.validation.amplitudes])
    folds = np.unique(np.append(data.training.groups, data.validation.groups), return_inverse=True)[1] % FOLDS
    if not folds.any():  # all the chips nearly repeat one
        folds = np.arange(len(means)) % FOLDS
    distances = np.empty(len(means))
    for fold in np.unique(folds):
        centre, whitening = _gaussian(means[folds != fold])
        distances[folds == fold] = np.square((means[folds == fold] - centre) @ whitening).sum(1)
    limit = np.quantile(distances, KEPT_IN_FOLDS)
    if data.validation:  # the network has learnt from the others, which therefore lie closer together
        limit = max(limit, np.quantile(distances[len(data.training) :], KEPT_HELD_OUT))
    centre, whitening = _gaussian(means)
    scorer.centre = Buffer(torch.from_numpy(centre).float())
    scorer.whitening = Buffer(torch.from_numpy(whitening / np.sqrt(HEADROOM * limit)).float())
    return scorer, 1.0


def _gaussian(rows: Floats) -> tuple[Array, Array]:
    """The rows' mean, and the matrix that whitens them, with a ridge on their correlations."""
    centre, spread = rows.mean(0, dtype=float), rows.std(0, dtype=float) + 0.01 * rows.std()
    standard = (rows - centre) / spread
    correlations = standard.T @ standard / len(rows) + RIDGE * np.eye(len(centre))
    return centre, np.linalg.cholesky(np.linalg.inv(correlations)) / spread[:, None]


def _in_batches(
    network: Callable[[Floats], Floats], features: Callable[[Any], Floats], items: Sequence[Floats] | Array
) -> Floats:
    batches = (items[start : start + 64] for start in range(0, len(items), 64))
    return np.concatenate([network(np.stack([features(item) for item in batch])) for batch in batches])
