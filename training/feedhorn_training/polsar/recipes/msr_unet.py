"""MSR-Unet, or a network that it is compared with, on one scene and its labels."""

from dataclasses import replace

import click
import numpy as np
import torch
from pydantic import JsonValue
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn import functional

from feedhorn.bundles.manifest import Tiling
from feedhorn.radar.scenes.features import GuidedLogCoherence, LogCoherence
from feedhorn.radar.scenes.guide import SMOOTHING_HALO
from feedhorn.radar.scenes.perceptron import Perceptron
from feedhorn.scenes.scene import cached
from feedhorn.tasks.polsar.classifier import tile_pixels
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.perceptron_fit import gather_samples
from feedhorn.tasks.polsar.publishing import Trained
from feedhorn_training.common.layers import Ensemble
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.polsar.crops import CropSampler
from feedhorn_training.polsar.networks.blend import Blend
from feedhorn_training.polsar.networks.msr_unet import BLOCKS, MsrUnet, upsample
from feedhorn_training.polsar.networks.scene_fcn import SceneFcn
from feedhorn_training.polsar.scene_recipe import count_parameters, export_for_tiles, fit_on_scene, scene_recipe

SCHEDULE = Schedule(steps=3000, batch_size=12, learning_rate=0.01, seed=0)
LABEL_SMOOTHING, REGION_MUON_FACTOR = 0.02, 3
POINT_SHARE, REGION_SHARE = 0.75, 0.25  # the network's weight in a blend, for point labels and for regions
METHOD = (
    "MSR-Unet (Xie et al. 2023, doi 10.11999/JEIT220867): a U-Net of residual blocks whose depthwise-separable "
    "convolutions have several kernel sizes and dense links. The sizes (3 and 5), the two strided dense layers before "
    "the blocks, the scores at half resolution, the input features and the training are this project's choices."
)
BLEND = (
    "The network's scores are averaged with those of a perceptron that sees single pixels and their means within a "
    "field, and weigh {:.0%}. The probabilities are then averaged within fields, up to the edges that the scene shows."
)


@recipe_command("msr-unet", SCHEDULE)
@click.option(
    "--width", type=click.IntRange(2), default=16, help="Channels of the first layer. Multiples of 16 run fastest."
)
@click.option("--levels", type=click.IntRange(1, 4), default=2, help="The number of scales in the U-Net.")
@click.option(
    "--design",
    type=click.Choice([*BLOCKS, "fcn"]),
    default="msr",
    help="The network's blocks. msr is MSR-Unet, and the others are baselines to compare it with.",
)
@click.option(
    "--members",
    type=click.IntRange(1, 8),
    default=1,
    help="The number of networks to average. Each adds to the time of training and of mapping.",
)
@click.option(
    "--smoothing",
    type=click.Choice(["edge-aware", "none"]),
    default="edge-aware",
    help="edge-aware smooths the map within fields. none maps faster, but follows field edges less well.",
)
@scene_recipe
def command(
    run: Run, data: LabelledScene, width: int, levels: int, design: str, members: int, smoothing: str
) -> Trained:
    """Train MSR-Unet on a SAR scene. After an interruption, the same command resumes."""
    features, classes = LogCoherence.fit(np.hstack(data.means(1)), data.scene.polarimetry), len(data.classes)
    torch.manual_seed(run.schedule.seed)
    networks = [
        SceneFcn(features.channels, classes, width)
        if design == "fcn"
        else MsrUnet(features.channels, classes, width, levels, design)
        for _ in range(members)
    ]
    first = networks[0]
    network: nn.Module = Ensemble(networks) if members > 1 else first
    tiling = Tiling(
        halo=first.halo + features.halo,
        alignment=first.alignment,
        stride=first.stride,
        pixels=tile_pixels(features.polarimetry, classes),
    )
    sampler = CropSampler(cached(data.scene, data.workspace), data.training)
    class_ids = [entry.id for entry in data.classes]
    if sampler.has_regions:  # their crops are harder, and AdamW alone leaves much of them unlearnt
        run = replace(run, schedule=replace(run.schedule, muon_factor=REGION_MUON_FACTOR))

    def batch_loss(rng: np.random.Generator) -> Tensor:
        inputs, labels = sampler.batch(features, run.schedule.batch_size, rng)
        crops = torch.from_numpy(inputs).to(run.device, memory_format=torch.channels_last)
        scores = upsample(torch.cat([each(crops) for each in networks]).float())
        labels = np.vstack([labels] * members)
        labelled = scores.permute(0, 2, 3, 1)[torch.from_numpy(labels > 0)]
        targets = torch.from_numpy(np.searchsorted(class_ids, labels[labels > 0])).to(run.device)
        total = functional.cross_entropy(labelled, targets, reduction="sum", label_smoothing=LABEL_SMOOTHING)
        return total / max(len(targets), 1)

    fit_on_scene(run, data, network, features, tiling, batch_loss)
    notes = [METHOD if design == "msr" else f"The design `{design}`, which MSR-Unet is compared with."]
    if is_smoothed := smoothing != "none":
        share = REGION_SHARE if sampler.has_regions else POINT_SHARE
        network = Blend(networks, _fit_perceptron(data), share).eval()
        features = GuidedLogCoherence(features.window, features.reference_powers, features.polarimetry)
        tiling = tiling.model_copy(update={"halo": max(tiling.halo, features.halo) + SMOOTHING_HALO, "stride": 1})
        notes.append(BLEND.format(share))
    stated: dict[str, JsonValue] = {
        "width": width,
        "levels": levels,
        "members": members,
        "parameters": count_parameters(network),
    }
    weights = export_for_tiles(network, data, features, tiling)
    return Trained(weights, features, tiling, notes, stated | run.schedule.parameters, is_smoothed)


def _fit_perceptron(data: LabelledScene) -> Perceptron:
    samples = gather_samples(data)
    with threadpool_limits(1):
        return Perceptron.fit(samples.rows, samples.classes, data.scene.polarimetry)
