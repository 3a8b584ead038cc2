"""The robust chip classifier, on any folder of class folders."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from click.core import ParameterSource
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from feedhorn.core.text import one_line
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.chips.target import RankedMiddle, RankedTarget
from feedhorn_training.chips.bundle import FOLDER, chip_data, export_chip_network, publish, validation_accuracy
from feedhorn_training.chips.datasets.labelled_chips import ChipFolder, Chips, LabelledChips
from feedhorn_training.chips.datasets.layout import MAX_SIDE, MIN_SIDE, Layout
from feedhorn_training.chips.networks.chip_net import ChipNet
from feedhorn_training.chips.networks.general_net import GeneralNet
from feedhorn_training.chips.novelty import with_distance, with_prototypes
from feedhorn_training.chips.views.general import GeneralViews
from feedhorn_training.chips.views.shadowed import ShadowedViews
from feedhorn_training.common.export import check_onnx, fused_float16, run_torch
from feedhorn_training.common.loop import fit
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run, Schedule

SCHEDULE = Schedule(steps=1000, batch_size=32, learning_rate=0.006, seed=0, muon_factor=7)
STEPS_PER_CHIP, MAX_STEPS = 4, 6000
FOREIGN_SHARE, LABEL_SMOOTHING = 0.1, 0.05
SHADOWED_METHOD = (
    "A residual network classifies a square around the target. It sees only the rank order of the pixel values, so "
    "gain and contrast stretch do not matter. Training simulated other depression angles, changed parts of the target, "
    "other clutter, noise and other grey scales. It also showed simulated images that belong to no class."
)
GENERAL_METHOD = (
    "A residual network classifies the middle of the chip. It sees only the rank order of the pixel values, so gain "
    "and contrast stretch do not matter. Training rotated and shifted the chips, varied their size by cropping and "
    "padding, and simulated noise and other grey scales. It also showed simulated images that belong to no class."
)
LIMITS = (
    "The label is unknown if a chip's features in the network lie far from those of the training chips. That catches "
    "clutter and unrelated objects far better than it catches targets that resemble one of the classes. Chips of "
    "another radar band, or with much coarser pixels, need a model of their own."
)


@recipe_command("chips", SCHEDULE, f"{STEPS_PER_CHIP} for each distinct chip, from {SCHEDULE.steps} to {MAX_STEPS}")
@chip_data
@click.option(
    "--side",
    type=click.IntRange(MIN_SIDE, MAX_SIDE),
    help="The side of a square that holds a target, in pixels.  [default: from the chips]",
)
@click.option(
    "--shadows/--no-shadows",
    default=None,
    help="Whether each target stands on open ground and casts a shadow.  [default: from the chips]",
)
@click.option("--mirror/--no-mirror", default=True, help="Whether a chip mirrored left to right keeps its class.")
@click.option(
    "--augmented",
    type=click.FloatRange(0, 1),
    default=0.4,
    help="Share of the views with a changed geometry. A larger one makes a more robust model, and needs more steps.",
)
@click.option(
    "--masks",
    type=FOLDER,
    help="A folder laid out like --data, with a PNG for each chip that is above 0 on its target and shadow.",
)
def command(
    run: Run,
    folder: ChipFolder,
    side: int | None,
    shadows: bool | None,
    mirror: bool,
    augmented: float,
    masks: Path | None,
) -> Confusion | None:
    """Train a chip classifier that also says unknown. After an interruption, the same command resumes."""
    if masks and shadows is False:
        raise click.UsageError("Masks outline targets and their shadows. Leave out --masks or --no-shadows.")
    layout = folder.layout(True if masks else shadows)
    side = side or layout.side
    click.echo(_describe(layout, side))
    features = RankedTarget(side) if layout.shadows else RankedMiddle(side)
    data, rng = folder.load(features, masks), np.random.default_rng(run.schedule.seed)
    if click.get_current_context().get_parameter_source("steps") is ParameterSource.DEFAULT:
        run = replace(run, schedule=replace(run.schedule, steps=default_steps(data.training)))
    torch.manual_seed(run.schedule.seed)
    views: ShadowedViews | GeneralViews
    scorer: nn.Module
    if layout.shadows:
        views = ShadowedViews(data.training, side, mirror, augmented)
        scorer, threshold = with_prototypes(_trained(ChipNet(len(data.classes)), run, data, views), data, views, rng)
    else:
        views = GeneralViews(data.training, side, mirror, augmented)
        scorer, threshold = with_distance(_trained(GeneralNet(len(data.classes), side), run, data, views), data, views)
    examples = np.stack([views.of_chip(rng, index) for index in data.training.draw(rng, 64)])
    weights = export_chip_network(scorer, examples)
    parameters = {
        "mirror": mirror,
        "masks": bool(masks),
        "augmented": augmented,
        "onnx_difference": check_onnx(weights, scorer, [examples]),
    }
    return publish(
        run,
        data,
        weights=weights,
        features=features,
        notes=[SHADOWED_METHOD if layout.shadows else GENERAL_METHOD, LIMITS],
        parameters={**parameters, **run.schedule.parameters},
        unknown_above=threshold,
    )


def default_steps(chips: Chips) -> int:
    return min(max(STEPS_PER_CHIP * len(set(chips.groups)), SCHEDULE.steps), MAX_STEPS)


def _describe(layout: Layout, side: int) -> str:
    kind = "Targets on open ground, with shadows" if layout.shadows else "Targets without clear shadows"
    text = f"{kind}. The network sees {side} x {side} pixels."
    if cut := layout.cut_by(side):
        names = one_line(", ".join(cut[:10]))
        text += f" That cuts targets of {names}, which span about {max(layout.spans.values()):.0f} pixels."
    return text


def _trained[Module: nn.Module](
    network: Module, run: Run, data: LabelledChips, views: ShadowedViews | GeneralViews
) -> Module:
    """Train the network, and return it on the CPU, ready for export."""
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    outliers = max(round(FOREIGN_SHARE * run.schedule.batch_size), 1)

    def batch_loss(rng: Generator) -> Tensor:
        chosen = data.training.draw(rng, max(run.schedule.batch_size - outliers, 1))
        outlier_views = [views.of_outlier(rng) for _ in range(outliers)]
        inputs = torch.from_numpy(np.stack([views.of_chip(rng, index) for index in chosen] + outlier_views))
        targets = torch.from_numpy(np.append(data.training.labels[chosen], [len(data.classes)] * outliers))
        logits = network(inputs.to(run.device, memory_format=torch.channels_last)).float()
        return functional.cross_entropy(logits, targets.to(run.device), label_smoothing=LABEL_SMOOTHING)

    def validate() -> float | None:
        return validation_accuracy(views.features, lambda batch: run_torch(network, batch)[:, :-1], data)

    fit(
        network,
        batch_loss,
        validate,
        run,
        [*data.training.arrays, np.array(repr((views.features, views.mirror, views.augmented)))],
    )
    return fused_float16(network.cpu())  # an unfolded batch norm would not export for an empty batch
