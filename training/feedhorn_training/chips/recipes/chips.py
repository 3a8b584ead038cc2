"""The robust chip classifier, on any folder of class folders."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn import functional

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.target import RankedTarget
from feedhorn_training.chips.bundle import FOLDER, chip_data, export_chip_network, publish, validation_accuracy
from feedhorn_training.chips.datasets.augmentation import augmented_view, plain_view
from feedhorn_training.chips.datasets.cutouts import Cutout
from feedhorn_training.chips.datasets.labelled_chips import ChipFolder, Chips, LabelledChips
from feedhorn_training.chips.datasets.renderings import rendered
from feedhorn_training.chips.networks.chip_net import ChipNet, WithNovelty
from feedhorn_training.chips.simulator import foreign
from feedhorn_training.common.export import check_onnx, fused_float16, run_torch
from feedhorn_training.common.loop import fit
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run, Schedule

SCHEDULE = Schedule(steps=2000, batch_size=64, learning_rate=0.006, seed=0, muon_factor=7)
FOREIGN_SHARE, PLAIN_SHARE, LABEL_SMOOTHING = 0.1, 0.15, 0.05
MARGIN = 16  # a view is this much wider than the network's input, so that the target must be found in it
VIEWS_PER_PROTOTYPE, MAX_PROTOTYPES = 8, 1024
KEPT_ORIGINAL, KEPT_AUGMENTED = 0.99, 0.75  # the threshold for unknown accepts at least these shares of known chips
SURE_SHARE = 0.5  # of that threshold; below it, the mirror image changed no label of held-out chips or their views
NOTES = [
    "A residual network on the ranks of the pixels around the target, which no gain or stretch changes. It was trained "
    "with simulated changes of depression, fittings, ground, noise and rendering, and with simulated foreign pictures.",
    "The label is unknown for a chip far from the training chips in the network's features. That catches clutter and "
    "other objects far better than vehicles which resemble its classes. Chips of another pixel size or radar band need "
    "a model of their own.",
]

Views = Callable[[Generator, Array], Floats]


@recipe_command("chips", SCHEDULE)
@chip_data
@click.option("--side", type=click.IntRange(32, 256), default=64, help="Of the square that holds a target, in pixels.")
@click.option("--mirror/--no-mirror", default=True, help="Whether a chip mirrored left to right keeps its class.")
@click.option("--masks", type=FOLDER, help="Like --data, with a PNG for each chip: above 0 on target and shadow.")
def command(run: Run, folder: ChipFolder, side: int, mirror: bool, masks: Path | None) -> None:
    """Train a chip classifier that also says unknown. After an interruption, the same command resumes."""
    data, features = folder.load(side, masks), RankedTarget(side)
    views = _views_of(data.training, features, mirror)
    network = fused_float16(
        _train(run, data, features, views, mirror)
    )  # an unfolded batch norm exports for no empty batch
    rng = np.random.default_rng(run.schedule.seed)
    scorer = WithNovelty(network, _prototypes(network, data.training, features, views, rng), mirror).eval()
    examples = views(rng, data.training.draw(rng, 64))
    threshold = _threshold(scorer, data, features, mirror, rng)
    scorer.sure_below = SURE_SHARE * threshold
    weights = export_chip_network(scorer, examples)
    parameters = {"mirror": mirror, "masks": bool(masks), "onnx_difference": check_onnx(weights, scorer, [examples])}
    publish(
        run,
        data,
        weights=weights,
        features=features,
        notes=NOTES,
        parameters={**parameters, **run.schedule.parameters},
        unknown_above=threshold,
    )


def _views_of(chips: Chips, features: RankedTarget, mirror: bool) -> Views:
    """A function from indices of chips to the features of a random view of each."""
    side = features.side
    cutouts = [Cutout.of(chip, side, mask) for chip, mask in zip(chips.amplitudes, chips.masks, strict=True)]

    def view(cutout: Cutout, rng: Generator) -> Floats:
        if rng.random() < PLAIN_SHARE:
            return _rendered_features(plain_view(cutout, rng, side + MARGIN, mirror), features, rng, noise_share=0)
        donor = cutouts[rng.integers(len(cutouts))]
        return _rendered_features(augmented_view(cutout, donor, rng, side + MARGIN, mirror), features, rng)

    return lambda rng, indices: np.stack([view(cutouts[index], rng) for index in indices])


def _rendered_features(chip: Floats, features: RankedTarget, rng: Generator, noise_share: float = 0.4) -> Floats:
    down, across = rng.integers(-2, 3, 2)
    return features(rendered(chip, rng, features.side, noise_share), (down, across))


def _train(run: Run, data: LabelledChips, features: RankedTarget, views: Views, mirror: bool) -> ChipNet:
    torch.manual_seed(run.schedule.seed)
    network = ChipNet(len(data.classes))
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    outliers = max(round(FOREIGN_SHARE * run.schedule.batch_size), 1)

    def batch_loss(rng: Generator) -> Tensor:
        chosen = data.training.draw(rng, max(run.schedule.batch_size - outliers, 1))
        outlier_views = [
            _rendered_features(foreign(rng, features.side + MARGIN), features, rng) for _ in range(outliers)
        ]
        inputs = torch.from_numpy(np.concatenate([views(rng, chosen), outlier_views]))
        targets = torch.from_numpy(np.append(data.training.labels[chosen], [len(data.classes)] * outliers))
        logits = network(inputs.to(run.device, memory_format=torch.channels_last)).float()
        return functional.cross_entropy(logits, targets.to(run.device), label_smoothing=LABEL_SMOOTHING)

    def validate() -> float | None:
        return validation_accuracy(features, lambda batch: run_torch(network, batch)[:, :-1], data)

    fit(network, batch_loss, validate, run, [*data.training.arrays, np.array([features.side, mirror])])
    return network.cpu()


def _prototypes(network: ChipNet, chips: Chips, features: RankedTarget, views: Views, rng: Generator) -> Tensor:
    """Cluster centres of the training chips' embeddings, a third of them original and the rest augmented."""
    count = min(MAX_PROTOTYPES, 4 * len(chips))
    chosen = chips.draw(rng, count * VIEWS_PER_PROTOTYPE * 2 // 3)
    augmented = _run_in_batches(network.embed, partial(views, rng), chosen)
    chosen = chips.draw(rng, count * VIEWS_PER_PROTOTYPE // 3)
    originals = _run_in_batches(network.embed, partial(_original_features, chips, features), chosen)
    embeddings = functional.normalize(torch.from_numpy(np.concatenate([originals, augmented])))
    clusters = KMeans(count, init="random", n_init=1, max_iter=20, random_state=0).fit(embeddings.numpy())
    return torch.from_numpy(clusters.cluster_centers_)


def _threshold(scorer: WithNovelty, data: LabelledChips, features: RankedTarget, mirror: bool, rng: Generator) -> float:
    """The novelty above which a chip is labelled unknown."""
    held_out = data.validation or data.training
    views = _views_of(held_out, features, mirror)
    augmented = _run_in_batches(scorer, partial(views, rng), held_out.draw(rng, 2000))
    limits = [np.quantile(augmented[:, -1], KEPT_AUGMENTED)]
    for chips in (held_out, data.training):  # a few held-out chips alone would miss the hard ones
        originals = _run_in_batches(scorer, partial(_original_features, chips, features), np.arange(len(chips)))
        limits.append(np.quantile(originals[:, -1], KEPT_ORIGINAL))
    return round(float(max(limits)), 6)


def _original_features(chips: Chips, features: RankedTarget, indices: Array) -> Floats:
    return np.stack([features(chips.amplitudes[index]) for index in indices])


def _run_in_batches(network: torch.nn.Module, inputs: Callable[[Array], Floats], indices: Array) -> Floats:
    return np.concatenate(
        [run_torch(network, inputs(part)) for part in np.array_split(indices, 1 + len(indices) // 64)]
    )
