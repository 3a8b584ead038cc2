"""The ISAR segmenter, and its two baselines, on any folder of images and masks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from numpy.random import Generator
from pydantic import JsonValue
from torch import Tensor, nn

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.manifest import Class, Sample
from feedhorn.bundles.writing import write_bundle
from feedhorn.core.arrays import Labels
from feedhorn.core.console import EXISTING, task_options
from feedhorn.errors import BadInput
from feedhorn.io.writers.masks import grey, image_png
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.isar.features import TwoScales
from feedhorn.radar.isar.masks import BODY, NAMES, PALETTE, PANEL
from feedhorn.runtime.network import Network
from feedhorn.tasks.isar import TASK
from feedhorn.tasks.isar.evaluation import count_pixels, overlaps, pairs
from feedhorn.tasks.isar.reading import InputOptions
from feedhorn.tasks.isar.segmenter import Segmenter
from feedhorn_training.common.export import check_onnx, export_onnx, fused_float16, restored, run_torch
from feedhorn_training.common.loop import fit
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.isar.losses import Adversarial, Batch, CrossEntropy
from feedhorn_training.isar.masked_images import MaskedImages
from feedhorn_training.isar.networks import Fcn, UNet
from feedhorn_training.isar.simulators.images import simulate
from feedhorn_training.isar.simulators.satellites import twin_wing

SCHEDULE = Schedule(steps=3000, batch_size=16, learning_rate=0.003, seed=0, weight_decay=0.02, muon_factor=4)
FEATURES = TwoScales()
SAMPLE, SAMPLE_SEED = Sample(input="sample.png", output="sample-mask.npy"), 13
INPUT = (
    "One ISAR image of one satellite, on a linear or decibel scale, with the radar on any side. Its gain does not "
    "matter."
)
PIX2PIX = (
    "The method is Pix2pix. Its generator is a U-Net of eight levels, which is trained on an L1 loss and against a "
    "patch discriminator of four layers. Unlike the published one, the generator is narrow, has residual layers, adds "
    "its skip links and takes no noise. Each part's L1 error is divided by that part's area."
)
METHODS: dict[str, tuple[Callable[[], nn.Module], Callable[[nn.Module], nn.Module], str]] = {
    "pix2pix": (
        UNet,
        partial(Adversarial, l1_weight=400, cross_entropy_weight=1200),
        f"{PIX2PIX} The loss also has a cross-entropy term, and the adversarial one has the least weight.",
    ),
    "paper": (UNet, partial(Adversarial, l1_weight=100, cross_entropy_weight=0), PIX2PIX),
    "unet": (UNet, CrossEntropy, "A U-Net of eight levels, trained on cross-entropy."),
    "fcn": (Fcn, CrossEntropy, "An FCN-8s, trained on cross-entropy."),
}
OUTLINES = "The mask shows each part's whole outline, so the model has to infer what lies in shadow."
ANY_TARGET = "The model takes any target for a satellite."


@recipe_command("pix2pix", SCHEDULE)
@click.option("--data", type=EXISTING, required=True, help="A folder with the folders images and masks.")
@click.option("--labels", type=EXISTING, help="A folder of masks to use in place of the one in --data.")
@click.option("--validation", type=click.FloatRange(0, 0.5), default=0.1, help="Share of the images to hold out.")
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default="pix2pix",
    help="The network and loss. All but pix2pix are baselines.",
)
@click.option("--start", type=EXISTING, help="A bundle to fine-tune. A fifth of the usual learning rate works best.")
@task_options
def command(
    run: Run,
    data: Path,
    labels: Path | None,
    validation: float,
    method: str,
    start: Path | None,
    options: dict[str, str],
) -> None:
    """Train a segmenter of ISAR images. After an interruption, the same command resumes."""
    found = pairs(data, labels)
    shuffled = np.random.default_rng(run.schedule.seed).permutation(len(found))
    held_out_count = int(validation * len(found))
    held_out, training = (
        MaskedImages.read([found[index] for index in part], InputOptions.parse(options), FEATURES.side)
        for part in np.split(shuffled, [held_out_count])
    )
    if not any(mask.any() for mask in training.masks):
        raise BadInput("The masks are all background. A mask has 1 for body and 2 for solar panel.")
    torch.manual_seed(run.schedule.seed)
    network = METHODS[method][0]()
    if start:
        network = restored(network, Bundle.open(start).weights())

    def validate() -> float | None:
        in_training = Segmenter(FEATURES, partial(run_torch, network))
        return measure(in_training, held_out).overlaps.get("mean_iou") if held_out.images else None

    train(run, network, method, start, training, validate)
    weights, difference = exported(network)
    parameters: dict[str, JsonValue] = {"method": method, "images": len(training.images), "onnx_difference": difference}
    figures = []
    if held_out_count:
        confusion = measure(Segmenter(FEATURES, Network(weights)), held_out)
        figures.append(run.provenance.figure("validation, from the training folder", confusion))
    write(run, weights, parameters, notes=[METHODS[method][2], OUTLINES, ANY_TARGET], figures=figures)


def train(
    run: Run,
    network: nn.Module,
    method: str,
    start: Path | None,
    data: MaskedImages,
    validate: Callable[[], float | None],
) -> None:
    """Train a network by one of `METHODS`. `start` is the bundle that its weights came from."""
    loss_of = METHODS[method][1](network)
    loss_of.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def batch_loss(rng: Generator) -> Tensor:
        images, *labels = (part.to(run.device) for part in data.batch(FEATURES, max(run.schedule.batch_size, 2), rng))
        loss: Tensor = loss_of(Batch(images.contiguous(memory_format=torch.channels_last), *labels))
        return loss

    inputs = [np.array([method, str(start)]), *data.masks, *(image[::8] for image in data.images)]
    fit(loss_of, batch_loss, validate, run, inputs)


def exported(trained: nn.Module) -> tuple[bytes, float]:
    """Export the network. Return it with its largest difference from PyTorch on two simulated images."""
    network = fused_float16(trained.to("cpu", memory_format=torch.contiguous_format))  # type: ignore[call-overload]
    examples = np.stack([FEATURES(_sample()), FEATURES(_sample().T)])
    weights = export_onnx(network, examples, {0: torch.export.Dim("images")})
    return weights, check_onnx(weights, network, [examples])


def write(run: Run, weights: bytes, parameters: dict[str, JsonValue], **fields: Any) -> None:
    """Write the bundle. `fields` are the manifest's notes and figures, and maybe its limit of novelty."""
    classes = [Class(id=part, name=NAMES[part], color=f"#{PALETTE[part].tobytes().hex()}") for part in (BODY, PANEL)]
    parameters = {**parameters, **run.schedule.parameters}
    manifest = run.manifest(
        weights, FEATURES, classes, parameters, task=TASK.name, input=INPUT, sample=SAMPLE, **fields
    )
    with run.destination.staging() as directory:
        (directory / SAMPLE.input).write_bytes(image_png(_sample()))
        np.save(directory / SAMPLE.output, Segmenter(FEATURES, Network(weights)).segment(_sample()).mask)
        write_bundle(Bundle(directory, manifest), weights)


def measure(segmenter: Segmenter, data: MaskedImages) -> Confusion:
    predicted = (segmenter.segment(image).mask for image in data.images)
    return overlaps(map(count_pixels, data.masks, predicted, strict=True))


def _sample() -> Labels:
    rng = np.random.default_rng(SAMPLE_SEED)
    return grey(np.abs(simulate(twin_wing(rng), "rough", rng).image))
