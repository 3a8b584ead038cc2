"""What the chip recipes share: their data options, and turning a network into a bundle."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from pydantic import JsonValue
from torch import nn

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.manifest import Sample
from feedhorn.bundles.writing import write_bundle
from feedhorn.core.arrays import Floats
from feedhorn.core.console import task_options
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.network import Network
from feedhorn.tasks.chips import TASK
from feedhorn.tasks.chips.classifier import Classifier, Features
from feedhorn.tasks.chips.reading import ChipOptions
from feedhorn.tasks.classes import Classification, Scoring
from feedhorn.tasks.evaluation import compare
from feedhorn_training.chips.datasets.labelled_chips import ChipFolder, LabelledChips
from feedhorn_training.chips.simulator import boxy_target
from feedhorn_training.common.export import export_onnx
from feedhorn_training.common.options import Recipe
from feedhorn_training.common.run import Run

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
SAMPLE = Sample(input="sample.npy", output="sample-result.json")
INPUT = (
    "One SAR chip with one target near its middle, and with the pixel size of the training chips. Its gain does not "
    "matter."
)
SAMPLE_NOTE = "The sample input is a simulated box on clutter, which belongs to none of the classes."
CLOSED_SET = "The model gives every chip one of its classes, and never says unknown."


def chip_data(recipe: Recipe) -> Recipe:
    """Add the options that say where the chips are, and pass them to the recipe as `folder`, a `ChipFolder`."""

    @click.option("--data", type=FOLDER, required=True, help="A folder with a subfolder of chips for each class.")
    @click.option("--only", metavar="A,B", default="", help="Train on these classes alone.")
    @click.option("--validation", type=click.FloatRange(0, 0.5), default=0.1, help="Share of the chips to hold out.")
    @task_options
    @wraps(recipe)
    def with_folder(run: Run, data: Path, only: str, validation: float, options: dict[str, str], **rest: Any) -> Any:
        names = [name.strip() for name in only.split(",") if name]
        return recipe(run, ChipFolder(data, names, ChipOptions.parse(options), validation, run.schedule.seed), **rest)

    return with_folder


def export_chip_network(network: nn.Module, features: Floats) -> bytes:
    """Export a network that takes any number of chips. `features` holds at least two examples."""
    return export_onnx(network.cpu(), features[:2], {0: torch.export.Dim("chips")})


def validation_accuracy(features: Features, network: Callable[[Floats], Floats], data: LabelledChips) -> float | None:
    """Return the held-out accuracy of a network that scores each class, or None without held-out chips."""
    if not data.validation:
        return None
    return _validation_confusion(Classifier(features, network, Scoring(data.names)), data).overall_accuracy


def _validation_confusion(classifier: Classifier, data: LabelledChips) -> Confusion:
    results = [classifier.classify(chip, "") for chip in data.validation.amplitudes]
    return compare([data.names[label] for label in data.validation.labels], results, data.names)


def publish(
    run: Run,
    data: LabelledChips,
    *,
    weights: bytes,
    features: Features,
    notes: list[str],
    parameters: dict[str, JsonValue],
    unknown_above: float | None = None,
) -> Confusion | None:
    """Write a network's bundle with a sample, and return its confusion on the held-out chips."""
    classifier = Classifier(features, Network(weights), Scoring(data.names, unknown_above))
    confusion = _validation_confusion(classifier, data) if data.validation else None
    split = f"validation, {len(set(data.validation.groups))} distinct chips and their near-duplicates"
    if unknown_above is None:
        notes = [*notes, CLOSED_SET]
    manifest = run.manifest(
        weights,
        features,
        data.classes,
        {"chips": len(data.training), **parameters},
        task=TASK.name,
        notes=[*notes, SAMPLE_NOTE],
        input=INPUT,
        pixel_size=data.pixel_size and list(data.pixel_size),
        unknown_above=unknown_above,
        figures=[run.provenance.figure(split, confusion)] if confusion else [],
        sample=SAMPLE,
    )
    side = features.side
    sample = boxy_target(np.random.default_rng(run.schedule.seed), side + 64, side / 2, side / 4, heading=1)
    output = Classification(model=run.destination.name, results=[classifier.classify(sample, SAMPLE.input)])
    with run.destination.staging() as directory:
        np.save(directory / SAMPLE.input, sample)
        (directory / SAMPLE.output).write_text(output.model_dump_json(indent=2) + "\n", "utf-8")
        write_bundle(Bundle(directory, manifest), weights)
    return confusion
