"""Trains the echo network on examples: a CNN for each view and for the trends, and then the fusion."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.features import VIEWS
from feedhorn_training.common.loop import fit
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.echoes.examples import LEVELS, MIN_EXAMPLES, NO_LABEL, Examples, reversal
from feedhorn_training.echoes.fusion import Batches, each_view_loss, train_head, train_sparse_fusion
from feedhorn_training.echoes.networks import ByView, EchoNet, JoinedFeatures, ViewFeatures
from feedhorn_training.echoes.sources import Source
from feedhorn_training.echoes.trends import TREND_FEATURES

EXAMPLES_TIME, CNN_TIME, TREND_TIME, FUSION_TIME = 0.3, 0.45, 0.12, 0.03  # shares of a time budget
TREND_BATCHES = 2  # how many times as large the trend CNN's batches are
FUSION_BATCH, FUSION_RATE, FUSION_EPOCHS, MIN_FUSION_STEPS = 256, 0.002, 20, 100  # for each of its two stages
FRESH_SHARE = 0.2  # of the examples, which the CNNs never see, so that the fusion learns how often they err
# The parts of an echo that the fusion is shown, and how often. With neither, as in a gap, the echo is foreign.
PARTS = {("wideband", "narrowband"): 0.44, ("wideband",): 0.25, ("narrowband",): 0.3, (): 0.01}


def train(
    run: Run, source: Source, examples: Examples, validation: Examples | None, cnns: ViewFeatures | None
) -> EchoNet:
    """Train a network. The views' `cnns`, if given, are kept as they are."""
    torch.manual_seed(run.schedule.seed)
    count = int((1 - FRESH_SHARE) * len(examples))
    seen, fresh = examples[:count], examples[count:]
    joined = JoinedFeatures(cnns or _train_cnns(run, source, seen, validation)).to(run.device)
    if joined.trends:
        _train_trends(run, source, joined.trends, seen)
    return EchoNet(joined, _train_fusion(run, source, joined.eval(), fresh), source.caution).cpu().eval()


def _train_cnns(run: Run, source: Source, examples: Examples, validation: Examples | None) -> ViewFeatures:
    cnns = ViewFeatures(source.features.shapes)
    by_view = nn.Sequential(cnns, ByView(len(source.classes) + 1, cnns.shapes)).to(run.device)
    by_view.to(memory_format=torch.channels_last)
    columns = [int(VIEWS[view] == "narrowband") for view in cnns.shapes]
    batches = _batches(run, source, replace(examples, labels=examples.labels[:, columns]))

    def validate() -> float | None:
        if validation is None:
            return None
        return _accuracy(_outputs(by_view, validation, run.device), validation.labels[:, columns])

    timed = replace(run, schedule=run.schedule.with_time_share(CNN_TIME))
    first = examples[: MIN_EXAMPLES // 2]  # a time budget may change how many follow
    fit(by_view, each_view_loss(by_view, batches), validate, timed, [first.packed, first.labels, *source.arrays])
    return cnns


def _train_trends(run: Run, source: Source, trends: nn.Sequential, examples: Examples) -> None:
    statistics, cnn = trends
    inputs, labels = _outputs(statistics, examples, run.device), torch.from_numpy(examples.labels[:, 0]).to(run.device)
    labelled = np.flatnonzero(examples.labels[:, 0] != NO_LABEL)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = rng.choice(labelled, TREND_BATCHES * run.schedule.batch_size)
        return inputs[chosen], labels[chosen]

    network = nn.Sequential(cnn, nn.Linear(TREND_FEATURES, len(source.classes) + 1))
    train_head(network, batches, replace(run.schedule.with_time_share(TREND_TIME), muon_factor=0), run.device)


def _train_fusion(run: Run, source: Source, joined: JoinedFeatures, examples: Examples) -> nn.Module:
    """The fusion is shown the features of random parts of each echo, with the label of what is left."""
    features, labels = _outputs(joined, examples, run.device), torch.from_numpy(examples.labels).to(run.device)
    only, foreign = source.features.only, len(source.classes)
    parts = {(only,): 0.99, (): 0.01} if only else PARTS
    masks = torch.from_numpy(np.stack([np.isin(joined.parts, shown) for shown in parts])).to(run.device)
    wideband = torch.from_numpy(np.isin(joined.parts, "wideband")).to(run.device)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = rng.integers(len(labels), size=FUSION_BATCH)
        shown = features[chosen] * masks[rng.choice(len(parts), FUSION_BATCH, p=list(parts.values()))]
        with_wideband, narrowband_alone = labels[chosen].T
        return shown, with_wideband.where((shown * wideband).any(1), narrowband_alone).where(shown.any(1), foreign)

    steps = max(FUSION_EPOCHS * len(examples) // FUSION_BATCH, MIN_FUSION_STEPS)
    minutes = run.schedule.with_time_share(FUSION_TIME).minutes
    schedule = Schedule(steps, FUSION_BATCH, FUSION_RATE, run.schedule.seed, minutes=minutes)
    return train_sparse_fusion(len(joined.parts), foreign + 1, batches, schedule, run.device)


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


def _accuracy(logits: Tensor, truth: Array) -> float:
    return float(np.mean(logits.argmax(-1).cpu().numpy() == truth, where=truth != NO_LABEL))


def _outputs(network: nn.Module, examples: Examples, device: torch.device) -> Tensor:
    parts = torch.split(torch.from_numpy(examples.packed), 256)
    with torch.no_grad():
        return torch.cat([network(part.to(device) / LEVELS) for part in parts])
