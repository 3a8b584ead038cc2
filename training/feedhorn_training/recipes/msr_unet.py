"""MSR-Unet on one PolSAR scene and a label map."""

from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from pydantic import JsonValue
from torch import Tensor
from torch.nn import functional

from feedhorn.bundles.manifest import Tiling
from feedhorn.console import EXISTING, task_options
from feedhorn.formats.files import local_files
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.features import LogCoherence
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from feedhorn.tasks.polsar import SceneOptions
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn_training.datasets.crops import CropSampler
from feedhorn_training.datasets.labelled_scene import LabelledScene
from feedhorn_training.export import check_onnx, export_onnx, run_torch
from feedhorn_training.loop import fit
from feedhorn_training.networks.msr_unet import MsrUnet, upsample
from feedhorn_training.options import recipe_command
from feedhorn_training.polsar_bundle import publish
from feedhorn_training.run import Run, Schedule

SCHEDULE = Schedule(steps=3000, batch_size=12, learning_rate=0.01, seed=0)
LABEL_SMOOTHING = 0.02
METHOD = (
    "MSR-Unet (Xie et al. 2023, doi 10.11999/JEIT220867): a U-Net of residual blocks whose depthwise-separable "
    "convolutions have several kernel sizes and dense links. The sizes (3 and 5), the two strided dense layers before "
    "the blocks, the scores at half resolution, the input features and the training are this project's choices."
)


@recipe_command("msr-unet", SCHEDULE)
@click.option("--data", type=EXISTING, required=True, help="The scene, in any format that the service takes.")
@click.option("--labels", type=EXISTING, required=True, help="A PNG, GeoTIFF or npy of class ids; 0 is unlabelled.")
@click.option("--classes", type=EXISTING, help="A CSV of id, name and color.  [default: classes.csv beside the labels]")
@click.option("--width", type=click.IntRange(2), default=16, help="First layer's channels; multiples of 16 run best.")
@click.option("--levels", type=click.IntRange(1, 3), default=2, help="Scales that have blocks.")
@click.option("--validation", type=click.FloatRange(0, 0.5), default=0.1, help="Share of the labels to hold out.")
@task_options
def command(
    run: Run,
    data: Path,
    labels: Path,
    classes: Path | None,
    width: int,
    levels: int,
    validation: float,
    options: dict[str, str],
) -> None:
    """Train MSR-Unet on a PolSAR scene. After an interruption, the same command resumes."""
    with open_engine(Settings.load(device="cpu")) as engine, engine.workspace() as workspace:
        scene = SceneOptions.parse(options).open(local_files([data]), workspace)
        train(run, LabelledScene.load(scene, labels, classes, validation, run.schedule.seed), width, levels, workspace)


def train(run: Run, data: LabelledScene, width: int, levels: int, workspace: Workspace) -> None:
    pixels = np.hstack(list(data.pixels.values()))
    features = LogCoherence.fit(pixels)
    torch.manual_seed(run.schedule.seed)
    network = MsrUnet(features.channels, len(data.classes), width, levels)
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    tiling = Tiling(halo=network.halo + features.halo, alignment=network.alignment, stride=network.stride)
    in_training = Classifier(features, partial(run_torch, network), tiling, data.classes)
    sampler = CropSampler(data.scene, data.training)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        crops = [sampler.draw(rng) for _ in range(run.schedule.batch_size)]
        inputs = torch.from_numpy(np.stack([features(crop.t3) for crop in crops]))
        labels = np.stack([crop.labels for crop in crops])
        scores = upsample(network(inputs.to(run.device, memory_format=torch.channels_last)).float())
        labelled = scores.permute(0, 2, 3, 1)[torch.from_numpy(labels > 0)]
        targets = torch.from_numpy(np.searchsorted(in_training.class_ids, labels[labels > 0])).to(run.device)
        total = functional.cross_entropy(labelled, targets, reduction="sum", label_smoothing=LABEL_SMOOTHING)
        return total / max(len(targets), 1)

    def validate() -> float | None:
        if not data.validation.any():
            return None
        return in_training.compare(data.scene, data.validation, workspace).overall_accuracy

    fit(network, batch_loss, validate, run, inputs=[np.array([width, levels]), data.training, pixels])

    network.cpu()
    examples = [features(patch)[None] for patch in (*data.patches(64), data.patches(160)[0][:, :96].copy())]
    sizes = {axis: network.alignment * torch.export.Dim(name) for axis, name in ((2, "rows"), (3, "columns"))}
    weights = export_onnx(network, examples[0], sizes)
    click.echo(f"ONNX Runtime agrees with PyTorch to {check_onnx(weights, network, examples):.1e}.")
    stated: dict[str, JsonValue] = {
        "width": width,
        "levels": levels,
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "labels": int(np.count_nonzero(data.training)),
    }
    publish(run, data, workspace, weights=weights, features=features, tiling=tiling, method=METHOD, parameters=stated)
