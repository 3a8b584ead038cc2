"""What the scene recipes share: their options, their data, and the way from a network to a bundle."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from torch import nn

from feedhorn.bundles.manifest import Tiling
from feedhorn.core.console import EXISTING, task_options
from feedhorn.io.labels.paths import class_table, label_files
from feedhorn.io.products.scenes.paths import scene_files
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.scenes.polarimetry import QUAD_POL
from feedhorn.runtime.engine import open_engine
from feedhorn.scenes.conversion import adapted
from feedhorn.settings import Settings
from feedhorn.tasks.polsar.classifier import Classifier, Features
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn.tasks.polsar.publishing import Trained
from feedhorn_training.common.export import check_onnx, export_onnx, run_torch
from feedhorn_training.common.loop import BatchLoss, fit
from feedhorn_training.common.run import Run

TRIAL_DIVISOR = 3  # of the steps, for the run that measures accuracy


def scene_recipe(train: Callable[..., Trained]) -> Callable[..., None]:
    """Make a recipe of a function that takes a `Run`, a `LabelledScene` and then its own options."""

    @click.option(
        "--data",
        type=EXISTING,
        required=True,
        multiple=True,
        help="The scene, in any format that the service takes. Repeat it for more channels, dates or scenes.",
    )
    @click.option(
        "--labels",
        type=EXISTING,
        required=True,
        multiple=True,
        help="A vector file, or a raster of class codes for each scene.",
    )
    @click.option(
        "--classes", type=EXISTING, help="A CSV of id, name and color.  [default: classes.csv beside a raster]"
    )
    @click.option(
        "--validation",
        type=click.FloatRange(0, 0.5),
        default=0.25,
        help="Share of each class, in whole fields, that a shorter run leaves out to measure accuracy. 0 skips it.",
    )
    @task_options
    @wraps(train)
    def recipe(
        run: Run,
        data: Sequence[Path],
        labels: Sequence[Path],
        classes: Path | None,
        validation: float,
        options: dict[str, str],
        **own: Any,
    ) -> None:
        trial = _trial_of(run)
        if validation:
            run = replace(run, schedule=run.schedule.with_time_share(TRIAL_DIVISOR / (TRIAL_DIVISOR + 1)))
        with open_labelled(data, labels, classes, options) as labelled:
            held_out = None
            if validation:
                held_out = _validate(partial(train, trial, **own), labelled.holding_out(validation, run.schedule.seed))
            trained = train(run, labelled, **own)
            with run.destination.staging() as directory:
                trained.publish(directory, run.recipe, labelled, run.provenance, held_out)
        trial.destination.checkpoint.unlink(missing_ok=True)

    return recipe


def _trial_of(run: Run) -> Run:
    """The shorter run that measures accuracy. It has a checkpoint of its own, and writes no bundle."""
    schedule = run.schedule.with_time_share(1 / (TRIAL_DIVISOR + 1))
    return replace(
        run,
        destination=replace(run.destination, name=f"{run.destination.name}.validation"),
        schedule=replace(schedule, steps=math.ceil(schedule.steps / TRIAL_DIVISOR)),
    )


def _validate(train: Callable[[LabelledScene], Trained], data: LabelledScene) -> Confusion:
    """The result on the validation fields of a model that learns without them. It is empty if there are none."""
    if not data.validation.any():
        return Confusion(tuple(entry.name for entry in data.classes), np.zeros((len(data.classes),) * 2, np.int64))
    click.echo("Measuring accuracy with some fields left out. The model itself then learns from all labels.")
    return train(data).classifier(data).compare(data.scene, data.validation, data.workspace)


@contextmanager
def open_labelled(
    data: Sequence[Path], labels: Sequence[Path], classes: Path | None, options: dict[str, str]
) -> Iterator[LabelledScene]:
    parsed, table = LabelOptions.parse(options), class_table(labels[0], classes)
    files = [file for path in labels for file in label_files(path)]
    with open_engine(Settings.load(device="cpu")) as engine, engine.workspace() as workspace:
        yield LabelledScene.load(scene_files(*data), files, table, parsed, workspace)


def require_quad_pol(data: LabelledScene) -> None:
    adapted(data.scene, QUAD_POL, 1, "This recipe, unlike msr-unet,")


def fit_on_scene(
    run: Run, data: LabelledScene, network: nn.Module, features: Features, tiling: Tiling, batch_loss: BatchLoss
) -> None:
    """`network` takes a whole tile's features. It ends on the CPU."""
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    in_training = Classifier(features, partial(run_torch, network), tiling, data.classes, dates=len(data.scene.by_date))

    def validate() -> float | None:
        if not data.validation.any():
            return None
        return in_training.compare(data.scene, data.validation, data.workspace).overall_accuracy

    fit(network, batch_loss, validate, run, inputs=[np.array(repr((network, features))), data.training, *data.means(1)])
    network.cpu()


def export_for_tiles(network: nn.Module, data: LabelledScene, features: Features, tiling: Tiling) -> bytes:
    examples = [features(patch)[None] for patch in (*data.patches(64), data.patches(160)[0][:, :96].copy())]
    examples.append(np.concatenate(examples[:2]))
    tiles, rows, columns = (torch.export.Dim(name) for name in ("tiles", "rows", "columns"))
    sizes = (rows, columns) if tiling.alignment == 1 else (tiling.alignment * rows, tiling.alignment * columns)
    weights = export_onnx(network, examples[-1], {0: tiles, 2: sizes[0], 3: sizes[1]})
    click.echo(f"ONNX Runtime agrees with PyTorch to {check_onnx(weights, network, examples):.1e}.")
    return weights


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())
