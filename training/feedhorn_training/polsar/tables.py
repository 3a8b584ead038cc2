"""Compares the PolSAR methods on one scene."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np
import onnx
from PIL import Image
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.provenance import Provenance
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.console import EXISTING
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.scenes.features import LogCoherence
from feedhorn.radar.scenes.sparse_labels import thinned
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.polsar import perceptron_fit
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn_training.polsar.networks.msr_unet import BLOCKS
from feedhorn_training.polsar.recipes import cnn6, msr_unet, sf_cnn, t3_cnn, wishart
from feedhorn_training.polsar.scene_recipe import open_labelled
from feedhorn_training.shipped import train

SHARES = {"1%": 0.01, "5%": 0.05, "10%": 0.1}
ALL_SPLITS, TWO_SPLITS = (*SHARES, "spatial"), ("1%", "spatial")
SVM_ROWS, COUNTED_SIDE = 20_000, 256
PROVENANCE = Provenance("", "not stated", "not stated", simulated=False)


@dataclass(frozen=True)
class Split:
    folder: Path  # the scene's folder
    labels: Path
    data: LabelledScene
    test: Labels


@dataclass(frozen=True)
class Result:
    confusion: Confusion
    parameters: object
    operations: float  # multiply-adds a pixel


@click.command("polsar-tables", context_settings={"show_default": True})
@click.option(
    "--data",
    type=EXISTING,
    required=True,
    help="A folder with the scene in T3, and labels.png, spatial_train.png and spatial_test.png.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="polsar-tables",
    help="The folder for the models and the table.",
)
@click.option(
    "--steps", type=click.IntRange(1), default=1000, help="Training steps for the FCN and each network of the ablation."
)
@click.option("--only", multiple=True, help="Run only this method, by its name in the table. May be repeated.")
def command(data: Path, out: Path, steps: int, only: tuple[str, ...]) -> None:
    """Train and measure each method, and write the table to OUT/table.md. Models already in OUT are kept."""
    methods = _methods(out, steps)
    if unknown := set(only) - methods.keys():
        raise click.BadParameter(f"{unknown.pop()} is not one of {', '.join(methods)}.", param_hint="--only")
    out.mkdir(parents=True, exist_ok=True)
    rows = {}
    for name, split in _splits(data, out):
        for method, (splits, measure) in methods.items():
            if name in splits and method in (only or methods):
                result = measure(method, split)
                found = result.confusion
                rows[method, name] = (
                    f"| {method} | {name} | {found.overall_accuracy:.2%} | {found.average_accuracy:.2%} | "
                    f"{found.kappa:.4f} | {result.parameters:,} | {result.operations:,.0f} |"
                )
                click.echo(rows[method, name], err=True)
    header = ["| Method | Labels | OA | AA | Kappa | Parameters | Multiply-adds a pixel |", "|---" * 7 + "|"]
    ordered = (rows[method, name] for method in methods for name in ALL_SPLITS if (method, name) in rows)
    (out / "table.md").write_text(table := "\n".join([*header, *ordered, ""]), "utf-8")
    click.echo(table)


def _methods(out: Path, steps: int) -> dict[str, tuple[tuple[str, ...], Callable[[str, Split], Result]]]:
    def network(**options: object) -> tuple[tuple[str, ...], Callable[[str, Split], Result]]:
        return TWO_SPLITS, partial(_recipe, out, msr_unet.command, {"steps": steps, "smoothing": "none", **options})

    papers = (recipe.command for recipe in (wishart, cnn6, sf_cnn, t3_cnn))
    return {
        **{str(recipe.name): (ALL_SPLITS, partial(_recipe, out, recipe, {})) for recipe in papers},
        "svm": (ALL_SPLITS, partial(_svm, 1)),
        "svm-7x7": (ALL_SPLITS, partial(_svm, 7)),
        "perceptron": (ALL_SPLITS, _perceptron),
        "fcn": network(design="fcn"),
        **{f"{letter}-{design}": network(design=design) for letter, design in zip("ABCDE", BLOCKS, strict=True)},
        "msr-unet-4M": network(width=48, levels=4),
    }


def _splits(folder: Path, out: Path) -> Iterator[tuple[str, Split]]:
    everything, *spatial = (
        np.array(Image.open(folder / f"{name}.png")) for name in ("labels", "spatial_train", "spatial_test")
    )
    draws = np.random.default_rng(0).random(everything.shape)
    pairs = {name: [everything * (draws < share), everything * (draws >= share)] for name, share in SHARES.items()}
    for name, (training, test) in {**pairs, "spatial": spatial}.items():
        Image.fromarray(training).save(labels := out / f"{name.rstrip('%')}.png")
        with open_labelled([folder / "T3"], [labels], None, {}) as data:
            yield name, Split(folder, labels, data, test * np.isin(test, training[training > 0]))


def _recipe(out: Path, recipe: click.Command, options: Mapping[str, object], method: str, split: Split) -> Result:
    directory = out / "-".join([method, split.labels.stem, *([str(options["steps"])] if options else [])])
    if not directory.exists():
        train(
            recipe,
            directory,
            PROVENANCE,
            {"data": split.folder / "T3", "labels": split.labels, "validation": 0, **options},
        )
    bundle = Bundle.open(directory)
    classifier = Classifier.of(Model(bundle, Network(bundle.weights())))
    return _result(classifier, split, bundle.manifest.training.parameters["parameters"], bundle.weights())


def _perceptron(_method: str, split: Split) -> Result:
    trained, _ = perceptron_fit.train(split.data)
    return _result(trained.classifier(split.data), split, trained.parameters["parameters"], trained.weights)


def _result(classifier: Classifier, split: Split, parameters: object, weights: bytes) -> Result:
    return Result(
        classifier.compare(split.data.scene, split.test, split.data.workspace), parameters, _operations(weights)
    )


def _svm(window: int, _: str, split: Split) -> Result:
    """Train and score an SVM with a Gaussian kernel, on each pixel's log powers and coherences after a boxcar."""
    data = split.data
    features = LogCoherence.fit(np.hstack(data.means(1)), window=window)

    def at(t3: Floats, rows: Array, columns: Array) -> Floats:
        return features(t3)[:9, rows, columns].T

    svm = SVC(C=10)
    model = make_pipeline(StandardScaler(), svm)
    model.fit(*data.gather(thinned(data.training, SVM_ROWS // len(data.classes)), features.halo, at))
    rows, truth = data.gather(split.test, features.halo, at)
    size = svm.support_vectors_.size + svm.dual_coef_.size
    return Result(Confusion.of(tuple(entry.name for entry in data.classes), truth, model.predict(rows)), size, size)


def _operations(weights: bytes) -> float:
    """Count the multiply-adds of a network's convolutions for each pixel."""
    model = onnx.load_from_string(weights)
    tiles, _, rows, columns = model.graph.input[0].type.tensor_type.shape.dim
    tiles.dim_value, rows.dim_value, columns.dim_value = 1, COUNTED_SIDE, COUNTED_SIDE
    del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    for value in (*graph.value_info, *graph.output):
        shapes[value.name] = [axis.dim_value for axis in value.type.tensor_type.shape.dim]
    convolutions = (node for node in graph.node if node.op_type == "Conv")
    total = sum(math.prod(shapes[node.output[0]]) * math.prod(shapes[node.input[1]][1:]) for node in convolutions)
    return total / COUNTED_SIDE**2
