"""Trains the echo network on examples: a CNN for each view, and then the fusion of their features."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from feedhorn.radar.echoes.features import VIEWS, EchoViews
from feedhorn_training.common.export import run_torch
from feedhorn_training.common.loop import fit
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.echoes.examples import LEVELS, NO_LABEL, Examples
from feedhorn_training.echoes.fusion import each_view_loss, train_sparse_fusion
from feedhorn_training.echoes.networks import FEATURES, ByView, ViewFeatures

FUSION_BATCH, FUSION_RATE = 256, 0.002
# The parts of an echo that the fusion is shown, and how often. With neither, as in a gap, the echo is foreign.
PARTS = {("wideband", "narrowband"): 0.44, ("wideband",): 0.25, ("narrowband",): 0.3, (): 0.01}


def train_cnns(run: Run, features: EchoViews, classes: int, examples: Examples, validation: Examples) -> ViewFeatures:
    torch.manual_seed(run.schedule.seed)
    cnns = ViewFeatures(features.shapes)
    by_view = nn.Sequential(cnns, ByView(classes + 1, features.shapes)).to(run.device)
    columns = [int(VIEWS[view] == "narrowband") for view in features.shapes]
    packed, labels = (torch.from_numpy(array).to(run.device) for array in (examples.packed, examples.labels[:, columns]))

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = torch.from_numpy(rng.integers(len(labels), size=max(run.schedule.batch_size, 2))).to(run.device)
        return packed[chosen] / LEVELS, labels[chosen]

    def validate() -> float:
        truth = validation.labels[:, columns]
        return float(np.mean(run_torch(by_view, validation.rows).argmax(2) == truth, where=truth != NO_LABEL))

    fit(by_view, each_view_loss(by_view, batches), validate, run, [examples.labels, validation.packed])
    return cnns


def train_fusion(run: Run, features: EchoViews, classes: int, joined: Tensor, examples: Examples) -> nn.Module:
    """`joined` are the CNNs' features of the examples."""
    labels = torch.from_numpy(examples.labels).to(run.device)
    part_of_feature = np.concatenate([[VIEWS[view]] * FEATURES[view] for view in features.shapes])
    parts = {(features.only,): 0.99, (): 0.01} if features.only else PARTS
    masks = torch.from_numpy(np.stack([np.isin(part_of_feature, shown) for shown in parts])).to(run.device)
    wideband = torch.from_numpy(part_of_feature == "wideband").to(run.device)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = rng.integers(len(labels), size=FUSION_BATCH)
        shown = joined[chosen] * masks[rng.choice(len(parts), FUSION_BATCH, p=list(parts.values()))]
        with_wideband, narrowband_alone = labels[chosen].T
        return shown, with_wideband.where((shown * wideband).any(1), narrowband_alone).where(shown.any(1), classes)

    schedule = Schedule(max(run.schedule.steps // 4, 1), FUSION_BATCH, FUSION_RATE, run.schedule.seed)
    return train_sparse_fusion(joined.shape[1], classes + 1, batches, schedule, run.device)


def outputs(network: nn.Module, examples: Examples) -> Tensor:
    """The network's outputs for all the examples, on its own device."""
    device = next(network.parameters()).device
    with torch.no_grad():
        return torch.cat([network(part.to(device) / LEVELS) for part in torch.from_numpy(examples.packed).split(512)])
