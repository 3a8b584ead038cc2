"""The echo recognizer: four CNNs fused by a sparse autoencoder, on a folder of echoes or on simulated ones."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import click
import numpy as np
import torch

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.classes import name_classes
from feedhorn.bundles.manifest import Sample
from feedhorn.bundles.writing import write_bundle
from feedhorn.core.console import task_options
from feedhorn.errors import BadInput
from feedhorn.io.products.echoes.echo import write_echo
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.echoes.features import HRRP_ROWS, EchoViews
from feedhorn.runtime.network import Network
from feedhorn.tasks.classes import Scoring
from feedhorn.tasks.echoes import TASK
from feedhorn.tasks.echoes.reading import EchoOptions
from feedhorn.tasks.echoes.recognizer import EchoClassification, Recognizer
from feedhorn.tasks.preprocessing import load_features
from feedhorn_training.common.export import check_onnx, export_onnx, fused_float16, restored
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.echoes.examples import MIN_EXAMPLES
from feedhorn_training.echoes.labelled_echoes import read_folder
from feedhorn_training.echoes.networks import EchoNet, ViewFeatures
from feedhorn_training.echoes.sources import SIMULATED_DATA, Recorded, Simulated, Source
from feedhorn_training.echoes.stages import EXAMPLES_TIME, train

SCHEDULE = Schedule(steps=3000, batch_size=64, learning_rate=0.004, seed=0, muon_factor=5)
EPOCHS, MAX_BYTES = 4, 2.5e9  # the defaults for how often each example is shown, and for the most memory that all take
UNKNOWN_ABOVE = 0.5
SAMPLE = Sample(input="sample.npz", output="sample-result.json")
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
METHOD = (
    "Three CNNs see the range profiles, the time-frequency picture and the range-instantaneous-Doppler images. A "
    "fourth sees how each range cell's return changes as the target moves. The encoder of a sparse autoencoder fuses "
    "their features. This follows a published method, which has no fourth CNN. Unlike there, the convolutions have a "
    "stride in place of pooling and dropout, the reconstruction error is summed over the features, and the optimisers "
    "are AdamW and Muon."
)
KEPT = "The first three CNNs were taken from another model. The data and the schedule below trained the rest."
UNKNOWN_RULE = (
    "The network has a further output for echoes of no class. The label is unknown if the best class is less probable "
    "than that output plus {} times all the other classes. For a narrowband echo alone, the other classes do not "
    "count."
)


@recipe_command("echo-fusion", SCHEDULE)
@click.option(
    "--data", type=FOLDER, help="A folder with a subfolder of echoes for each class.  [default: simulated echoes]"
)
@click.option("--only", metavar="A,B", default="", help="Train on these classes alone.")
@click.option("--validation", type=click.FloatRange(0, 0.5), default=0.1, help="Share of the files to hold out.")
@click.option(
    "--pulses",
    type=click.IntRange(HRRP_ROWS),
    help="The pulses in each window that is classified.  [default: from the data]",
)
@click.option(
    "--examples", type=click.IntRange(MIN_EXAMPLES), help="How many training examples to make.  [default: from --steps]"
)
@click.option("--start", type=FOLDER, help="Reuse this bundle's CNNs for the three views, and skip the slowest stage.")
@task_options
def command(
    run: Run,
    data: Path | None,
    only: str,
    validation: float,
    pulses: int | None,
    examples: int | None,
    start: Path | None,
    options: dict[str, str],
) -> Confusion | None:
    """Train an echo classifier that also says unknown. After an interruption, the same command resumes."""
    if pulses and pulses % HRRP_ROWS:
        raise BadInput(f"--pulses must be a multiple of {HRRP_ROWS}.")
    if data:
        names = [name.strip() for name in only.split(",") if name]
        source = Recorded(read_folder(data, names, EchoOptions.parse(options), pulses, validation, run.schedule.seed))
        click.echo(f"The model's input: {source.input}", err=True)
        return _build(run, source, examples, start)
    if only or pulses or options:
        raise BadInput("--only, --pulses and -O describe the echoes of --data. Give that folder, or leave them out.")
    run = replace(run, provenance=replace(run.provenance, source=SIMULATED_DATA, simulated=True))
    return _build(run, Simulated(), examples, start)


def _build(run: Run, source: Source, count: int | None, start: Path | None) -> Confusion | None:
    schedule, features = run.schedule, source.features
    cnns = _view_cnns(Bundle.open(start), features) if start else None
    default = int(min(schedule.steps * schedule.batch_size / EPOCHS, MAX_BYTES / features.width))
    minutes, rng = schedule.with_time_share(EXAMPLES_TIME).minutes, np.random.default_rng(schedule.seed)
    examples, validation = source.examples(count or max(default, MIN_EXAMPLES), minutes, rng)
    network = fused_float16(train(run, source, examples, validation, cnns))
    rows = examples[:64].rows
    weights = export_onnx(network, rows[:2], {0: torch.export.Dim("windows")})
    recognizer = Recognizer(features, Network(weights), Scoring(source.classes, UNKNOWN_ABOVE))
    confusion = source.confusion(recognizer, validation) if validation else None
    manifest = run.manifest(
        weights,
        features,
        name_classes(source.classes),
        {"examples": len(examples), "onnx_difference": check_onnx(weights, network, [rows]), **schedule.parameters},
        task=TASK.name,
        notes=[*source.notes, METHOD, UNKNOWN_RULE.format(source.caution), *([KEPT] if start else [])],
        input=source.input,
        unknown_above=UNKNOWN_ABOVE,
        figures=[run.provenance.figure(source.split, confusion)] if confusion else [],
        sample=SAMPLE,
    )
    sample = source.sample(np.random.default_rng(schedule.seed))
    output = EchoClassification(model=run.destination.name, results=[recognizer.classify(sample, SAMPLE.input)])
    with run.destination.staging() as directory:
        write_echo(sample, directory / SAMPLE.input)
        (directory / SAMPLE.output).write_text(output.model_dump_json(indent=2) + "\n", "utf-8")
        write_bundle(Bundle(directory, manifest), weights)
    return confusion


def _view_cnns(start: Bundle, features: EchoViews) -> ViewFeatures:
    if start.manifest.task != TASK.name or load_features(start, [EchoViews]) != features:
        raise BadInput(f"{start.directory} is not a model for the radar and parts of these echoes. Leave out --start.")
    network = EchoNet.untrained(features.shapes, len(start.manifest.classes))
    return cast(EchoNet, restored(network, start.weights())).joined.cnns
