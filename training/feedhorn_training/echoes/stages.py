"""Trains the echo network on examples: a CNN for each view, and then the fusion of their features."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from feedhorn.radar.echoes.features import VIEWS
from feedhorn_training.common.loop import fit
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.echoes.examples import LEVELS, MIN_EXAMPLES, NO_LABEL, Examples, reversal
from feedhorn_training.echoes.fusion import each_view_loss, train_sparse_fusion
from feedhorn_training.echoes.networks import FEATURES, ByView, EchoNet, ViewFeatures
from feedhorn_training.echoes.sources import Source

EXAMPLES_TIME, CNN_TIME, FUSION_TIME = 0.3, 0.55, 0.04  # shares of a time budget; the fusion has two stages
FUSION_BATCH, FUSION_RATE, MIN_FUSION_STEPS = 256, 0.002, 100
FRESH_SHARE = 0.15  # of the examples, which the CNNs never see, so that the fusion learns how often they err
# The parts of an echo that the fusion is shown, and how often. With neither, as in a gap, the echo is foreign.
PARTS = {("wideband", "narrowband"): 0.44, ("wideband",): 0.25, ("narrowband",): 0.3, (): 0.01}


def train(run: Run, source: Source, examples: Examples, validation: Examples | None) -> EchoNet:
    seen = int((1 - FRESH_SHARE) * len(examples))
    cnns = _train_cnns(run, source, examples[:seen], validation)
    return EchoNet(cnns, _train_fusion(run, source, cnns, examples[seen:]), source.caution).cpu().eval()


def _train_cnns(run: Run, source: Source, examples: Examples, validation: Examples | None) -> ViewFeatures:
    features, classes = source.features, len(source.classes)
    torch.manual_seed(run.schedule.seed)
    cnns = ViewFeatures(features.shapes)
    by_view = nn.Sequential(cnns, ByView(classes + 1, features.shapes)).to(run.device)
    columns = [int(VIEWS[view] == "narrowband") for view in features.shapes]
    packed, labels = (torch.from_numpy(part).to(run.device) for part in (examples.packed, examples.labels[:, columns]))
    backwards = torch.from_numpy(reversal(features)).to(run.device)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = torch.from_numpy(rng.integers(len(labels), size=max(run.schedule.batch_size, 2))).to(run.device)
        rows = packed[chosen]
        if source.reversible:
            rows[::2] = rows[::2, backwards]
        return rows / LEVELS, labels[chosen]

    def validate() -> float | None:
        if validation is None:
            return None
        truth, found = validation.labels[:, columns], outputs(by_view, validation).argmax(2).cpu().numpy()
        return float(np.mean(found == truth, where=truth != NO_LABEL))

    timed = replace(run, schedule=run.schedule.with_time_share(CNN_TIME))
    first = examples[: MIN_EXAMPLES // 2]  # a time budget may change how many follow
    fit(by_view, each_view_loss(by_view, batches), validate, timed, [first.packed, first.labels, *source.arrays])
    return cnns


def _train_fusion(run: Run, source: Source, cnns: ViewFeatures, examples: Examples) -> nn.Module:
    features, classes = source.features, len(source.classes)
    joined, labels = outputs(cnns, examples), torch.from_numpy(examples.labels).to(run.device)
    part_of_feature = np.concatenate([[VIEWS[view]] * FEATURES[view] for view in features.shapes])
    parts = {(features.only,): 0.99, (): 0.01} if features.only else PARTS
    masks = torch.from_numpy(np.stack([np.isin(part_of_feature, shown) for shown in parts])).to(run.device)
    wideband = torch.from_numpy(part_of_feature == "wideband").to(run.device)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = rng.integers(len(labels), size=FUSION_BATCH)
        shown = joined[chosen] * masks[rng.choice(len(parts), FUSION_BATCH, p=list(parts.values()))]
        with_wideband, narrowband_alone = labels[chosen].T
        return shown, with_wideband.where((shown * wideband).any(1), narrowband_alone).where(shown.any(1), classes)

    steps, minutes = max(run.schedule.steps // 6, MIN_FUSION_STEPS), run.schedule.with_time_share(FUSION_TIME).minutes
    schedule = Schedule(steps, FUSION_BATCH, FUSION_RATE, run.schedule.seed, minutes=minutes)
    return train_sparse_fusion(cnns.width, classes + 1, batches, schedule, run.device)


def outputs(network: nn.Module, examples: Examples) -> Tensor:
    """The network's outputs for all the examples, on its own device."""
    device = next(network.parameters()).device
    parts = torch.split(torch.from_numpy(examples.packed), 256)
    with torch.no_grad():
        return torch.cat([network(part.to(device) / LEVELS) for part in parts])
