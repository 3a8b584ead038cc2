"""Trains the echo network on examples: a CNN for each view, and then the fusion of their features."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.features import VIEWS
from feedhorn_training.common.loop import BatchLoss, fit
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.echoes.examples import LEVELS, MIN_EXAMPLES, NO_LABEL, Examples, reversal
from feedhorn_training.echoes.fusion import Batches, each_view_loss, train_sparse_fusion
from feedhorn_training.echoes.networks import FEATURES, ByView, EchoNet, ViewFeatures
from feedhorn_training.echoes.sources import Source

EXAMPLES_TIME, CNN_TIME, FUSION_TIME = 0.3, 0.55, 0.04  # shares of a time budget; the fusion has two stages
FUSION_BATCH, FUSION_RATE, MIN_FUSION_STEPS = 256, 0.002, 100
SHOWINGS = 3  # of each echo's features in a step of refining, each with its own parts hidden
FRESH_SHARE = 0.15  # of the examples, which the CNNs never see, so that the fusion learns how often they err
# The parts of an echo that the fusion is shown, and how often. With neither, as in a gap, the echo is foreign.
PARTS = {("wideband", "narrowband"): 0.44, ("wideband",): 0.25, ("narrowband",): 0.3, (): 0.01}


def train(run: Run, source: Source, examples: Examples, validation: Examples | None) -> EchoNet:
    seen = int((1 - FRESH_SHARE) * len(examples))
    cnns = _train_cnns(run, source, examples[:seen], validation)
    return EchoNet(cnns, _train_fusion(run, source, cnns, examples[seen:]), source.caution).cpu().eval()


def refine(run: Run, source: Source, network: EchoNet, examples: Examples, validation: Examples | None) -> EchoNet:
    """Go on training a finished network from end to end. Its narrowband CNN, which soon overfits, stays as it is."""
    cnns, head = network.to(run.device).cnns, network.head
    learning = nn.ModuleList([head])
    for view, cnn in zip(cnns.shapes, cnns.networks, strict=True):
        if VIEWS[view] == "wideband":
            learning.append(cnn)
        else:
            cnn.requires_grad_(False)
    batches, hide = _batches(run, source, examples), _part_hider(run, source)

    def loss(rng: Generator) -> Tensor:
        rows, labels = batches(rng)
        shown, truth = hide(cnns(rows).repeat(SHOWINGS, 1), labels.repeat(SHOWINGS, 1), rng)
        return functional.cross_entropy(head(shown).float(), truth)

    def validate() -> float | None:
        return validation and _accuracy(outputs(nn.Sequential(cnns, head), validation), validation.labels[:, 0])

    _fit(run, source, learning, loss, validate, examples)
    return network.cpu()


def _train_cnns(run: Run, source: Source, examples: Examples, validation: Examples | None) -> ViewFeatures:
    torch.manual_seed(run.schedule.seed)
    cnns = ViewFeatures(source.features.shapes)
    by_view = nn.Sequential(cnns, ByView(len(source.classes) + 1, cnns.shapes)).to(run.device)
    columns = [int(VIEWS[view] == "narrowband") for view in cnns.shapes]
    batches = _batches(run, source, replace(examples, labels=examples.labels[:, columns]))

    def validate() -> float | None:
        return validation and _accuracy(outputs(by_view, validation), validation.labels[:, columns])

    _fit(run, source, by_view, each_view_loss(by_view, batches), validate, examples)
    return cnns


def _train_fusion(run: Run, source: Source, cnns: ViewFeatures, examples: Examples) -> nn.Module:
    joined, labels = outputs(cnns, examples), torch.from_numpy(examples.labels).to(run.device)
    hide = _part_hider(run, source)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = rng.integers(len(labels), size=FUSION_BATCH)
        return hide(joined[chosen], labels[chosen], rng)

    steps, minutes = max(run.schedule.steps // 6, MIN_FUSION_STEPS), run.schedule.with_time_share(FUSION_TIME).minutes
    schedule = Schedule(steps, FUSION_BATCH, FUSION_RATE, run.schedule.seed, minutes=minutes)
    return train_sparse_fusion(cnns.width, len(source.classes) + 1, batches, schedule, run.device)


def _fit(
    run: Run, source: Source, network: nn.Module, loss: BatchLoss, validate: Callable[[], float | None], all_: Examples
) -> None:
    timed = replace(run, schedule=run.schedule.with_time_share(CNN_TIME))
    first = all_[: MIN_EXAMPLES // 2]  # a time budget may change how many follow
    fit(network, loss, validate, timed, [first.packed, first.labels, *source.arrays])


def _batches(run: Run, source: Source, examples: Examples) -> Batches:
    arrays = examples.packed, examples.labels, reversal(source.features)
    packed, labels, backwards = (torch.from_numpy(array).to(run.device) for array in arrays)

    def batch(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = torch.from_numpy(rng.integers(len(labels), size=max(run.schedule.batch_size, 2))).to(run.device)
        rows = packed[chosen]
        if source.reversible:
            rows[::2] = rows[::2, backwards]
        return rows / LEVELS, labels[chosen]

    return batch


def _part_hider(run: Run, source: Source) -> Callable[[Tensor, Tensor, Generator], tuple[Tensor, Tensor]]:
    """A function that hides the features of random parts of echoes, and gives the labels of what is left."""
    features, foreign = source.features, len(source.classes)
    part_of_feature = np.concatenate([[VIEWS[view]] * FEATURES[view] for view in features.shapes])
    parts = {(features.only,): 0.99, (): 0.01} if features.only else PARTS
    masks = torch.from_numpy(np.stack([np.isin(part_of_feature, shown) for shown in parts])).to(run.device)
    wideband = torch.from_numpy(part_of_feature == "wideband").to(run.device)

    def hide(joined: Tensor, labels: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
        shown = joined * masks[rng.choice(len(parts), len(joined), p=list(parts.values()))]
        with_wideband, narrowband_alone = labels.T
        return shown, with_wideband.where((shown * wideband).any(1), narrowband_alone).where(shown.any(1), foreign)

    return hide


def _accuracy(logits: Tensor, truth: Array) -> float:
    return float(np.mean(logits.argmax(-1).cpu().numpy() == truth, where=truth != NO_LABEL))


def outputs(network: nn.Module, examples: Examples) -> Tensor:
    """The network's outputs for all the examples, on its own device."""
    device = next(network.parameters()).device
    parts = torch.split(torch.from_numpy(examples.packed), 256)
    with torch.no_grad():
        return torch.cat([network(part.to(device) / LEVELS) for part in parts])
