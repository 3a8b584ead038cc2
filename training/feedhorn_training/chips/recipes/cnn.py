"""The paper's two-layer CNN, with its own softmax or with a classical head on its features."""

from collections.abc import Callable
from dataclasses import replace

import click
import numpy as np
import torch
from numpy.random import Generator
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from feedhorn.core.arrays import Array, Floats
from feedhorn.errors import BadBundle
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.chips.crops import FilteredCrop
from feedhorn.radar.chips.windows import filled_square
from feedhorn.runtime.network import Network
from feedhorn_training.chips.bundle import chip_data, export_chip_network, publish, validation_accuracy
from feedhorn_training.chips.datasets.labelled_chips import ChipFolder, LabelledChips
from feedhorn_training.chips.datasets.resampling import cubic, grid, rotated
from feedhorn_training.chips.networks.classical import Forest, Projection, RbfSvm
from feedhorn_training.chips.networks.two_layer_cnn import SIDE, TwoLayerCnn, compactness_loss
from feedhorn_training.chips.simulator import random_field, speckle
from feedhorn_training.common.export import run_torch
from feedhorn_training.common.loop import fit
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run, Schedule

SCHEDULE = Schedule(steps=12_000, batch_size=48, learning_rate=0.06, seed=0, weight_decay=0, muon_factor=1)
FEATURES = FilteredCrop(SIDE, ceiling=16, exponent=0.5)
VIEWS = 36  # a head is fitted on this many augmented views of each chip
MIN_AGREEMENT = 0.995  # between the exported and the fitted model's labels; float32 can tip a value over a threshold
METHOD = (
    "This is a published two-layer CNN for MSTAR. The central 64 x 64 pixels are median-filtered and scaled from 0 to "
    "1. Two layers of 6 and 12 sigmoid maps, with 9 x 9 kernels and average pooling, turn them into 1,200 features. "
    "Those are classified by {head} Training adds noise, shifts, rotations and mirroring. This project chose the size "
    "of the filter and of those changes, the optimiser, a grey scale relative to the clutter level, and an extra loss "
    "that keeps each class's features compact."
)

# A head, and the labels that it gives its training rows. The docstring of each function that fits one goes on the card.
Head = tuple[nn.Module, Array]


def _svm(rows: Floats, labels: Array) -> Head:
    """an SVM with a Gaussian kernel, on 64 principal components."""
    projection = Projection(rows, 64)
    projected = run_torch(projection, rows)
    svm = RbfSvm.fit(projected, labels, np.arange(len(rows)) // VIEWS)
    return nn.Sequential(projection, svm), run_torch(svm, projected).argmax(axis=1)


def _forest(rows: Floats, labels: Array) -> Head:
    """a random forest of 100 unpruned trees."""
    forest = RandomForestClassifier(100, max_samples=0.5, n_jobs=torch.get_num_threads(), random_state=0)
    return Forest(forest.fit(rows, labels).estimators_), forest.predict(rows)


def _tree(rows: Floats, labels: Array, pruning: float = 2e-4) -> Head:
    """a pruned decision tree, split by information gain."""
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=3, ccp_alpha=pruning, random_state=0)
    return Forest([tree.fit(rows, labels)]), tree.predict(rows)


def _pca_tree(rows: Floats, labels: Array) -> Head:
    """a pruned decision tree on the principal components that hold 90% of the variance."""
    projection = Projection(rows, 0.9)
    tree, predicted = _tree(run_torch(projection, rows), labels, pruning=1e-3)
    return nn.Sequential(projection, tree), predicted


HEADS: dict[str, Callable[[Floats, Array], Head]] = {"svm": _svm, "rf": _forest, "dt": _tree, "pca-dt": _pca_tree}


@recipe_command("cnn", SCHEDULE)
@chip_data
@click.option("--head", type=click.Choice(["softmax", *HEADS]), default="softmax", help="What classifies the features.")
def command(run: Run, folder: ChipFolder, head: str) -> Confusion | None:
    """Train the two-layer CNN on a folder of class folders. After an interruption, the same command resumes."""
    data = folder.load(FEATURES)
    return publish_with_head(run, data, train(run, data), head)


def train(run: Run, data: LabelledChips) -> TwoLayerCnn:
    torch.manual_seed(run.schedule.seed)
    network = TwoLayerCnn(len(data.classes))
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    chips = data.training

    def batch_loss(rng: Generator) -> Tensor:
        chosen = chips.draw(rng, run.schedule.batch_size)
        inputs = torch.from_numpy(np.stack([_augment(chips.amplitudes[index], rng) for index in chosen]))
        targets = torch.from_numpy(chips.labels[chosen]).to(run.device)
        features = network.extractor(inputs.to(run.device, memory_format=torch.channels_last))
        return functional.cross_entropy(network.output(features).float(), targets) + compactness_loss(features, targets)

    def validate() -> float | None:
        return validation_accuracy(FEATURES, lambda batch: run_torch(network, batch), data)

    fit(network, batch_loss, validate, run, chips.arrays)
    return network.cpu()


def publish_with_head(run: Run, data: LabelledChips, network: TwoLayerCnn, head: str) -> Confusion | None:
    rng, chips = np.random.default_rng(run.schedule.seed), data.training
    rows, examples = [], []
    for chip in tqdm(chips.amplitudes, "Extracting", disable=None):
        views = np.stack([_augment(chip, rng) for _ in range(VIEWS)])
        rows.append(run_torch(network.extractor, views))
        examples.append(views[0].copy())
    if head in HEADS:
        module, expected = HEADS[head](np.concatenate(rows), chips.labels.repeat(VIEWS))
    else:
        module = nn.Sequential(network.output, nn.Softmax(1))
        expected = run_torch(module, np.concatenate(rows)).argmax(axis=1)
    weights = export_chip_network(nn.Sequential(network.extractor, module), np.stack(examples))
    exported = Network(weights)
    agreement = float(np.mean([exported(view[None]).argmax() for view in examples] == expected[::VIEWS]))
    if agreement < MIN_AGREEMENT:
        raise BadBundle(f"The ONNX network gives only {agreement:.1%} of the fitted labels, so no bundle was written.")
    method = METHOD.format(head=HEADS[head].__doc__ if head in HEADS else "the network's own softmax.")
    parameters = {"head": head, "onnx_agreement": agreement, **run.schedule.parameters}
    return publish(run, data, weights=weights, features=FEATURES, notes=[method], parameters=parameters)


def _augment(chip: Floats, rng: Generator) -> Floats:
    rows, columns = grid(SIDE + 2)
    if rng.integers(2):
        columns = -columns
    angle = rng.normal(0, 0.06) * rng.integers(2)  # 0 half the time
    rows, columns = rotated(rows, columns, angle)
    down, across = rng.integers(-2, 3, 2)
    view = cubic(filled_square(chip, len(chip) // 2 + down, chip.shape[1] // 2 + across, SIDE + 16), rows, columns)
    view *= np.exp(0.3 * rng.random() * (random_field(rng, len(view), 2) + random_field(rng, len(view), 16) / 2))
    if rng.random() < 0.5:
        view = np.abs(view + float(np.median(view[::4, ::4])) * rng.random() * speckle(rng, len(view), 1.0))
    return replace(FEATURES, ceiling=FEATURES.ceiling * rng.lognormal(0, 0.2))(view)
