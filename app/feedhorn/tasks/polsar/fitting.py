"""`POST /v1/polsar/fit`: a model from a scene and a few labels, in seconds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from pydantic import Field

from feedhorn.bundles.manifest import FILE_NAME, Tiling
from feedhorn.bundles.provenance import Provenance
from feedhorn.core.arrays import Array, Floats
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import MAIN_PART, File
from feedhorn.radar.scenes import perceptron
from feedhorn.radar.scenes.features import LogCoherence
from feedhorn.radar.scenes.sparse_labels import GAP, HELD_OUT, split_apart, spread_labels, thinned
from feedhorn.runtime.engine import Engine
from feedhorn.runtime.network import Network
from feedhorn.tasks import task_of
from feedhorn.tasks.base import ModelDescription, Operation
from feedhorn.tasks.polsar import graphs
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn.tasks.polsar.publishing import Trained

RECIPE = "perceptron"
MAX_ROWS = 150_000
GAIN, DRIFT = 0.23, 0.1  # spreads between fields of one class: 1 dB in all powers, and some in each feature
METHOD = (
    f"A perceptron of {perceptron.HIDDEN} hidden units on the means of log powers and coherences over "
    f"{', '.join(str(graphs.STRIDE * window) for window in graphs.WINDOWS)} pixels. Its probabilities are averaged "
    f"over {graphs.STRIDE * graphs.SMOOTHING} pixels, so narrower things merge with their surroundings."
)
SPLIT = f"spatially separate: the far {HELD_OUT:.0%} of each class, over {GAP} pixels from a fit on the other labels"
NO_SPLIT = "The labels lie too close together to test on separate ground, so there is no figure. Add some elsewhere."
PARTS = {
    "labels": "A PNG, GeoTIFF, npy or .mat of class ids with 0 for unlabelled, or GeoJSON features with a `class`.",
    "classes": "If wanted, a CSV of `id`, `name` and `color`.",
}


class FitOptions(LabelOptions):
    name: str = Field(pattern=FILE_NAME, description="The new model's: letters, digits, '.', '_' and '-'.")
    overwrite: bool = Field(False, description="Replace a fitted model of that name.")
    description: str = Field("", max_length=500, description="One line for the catalog.")
    simulated: bool = Field(False, description="For the model's card: the scene is simulated.")


def fit(files: Sequence[File], options: FitOptions, engine: Engine, workspace: Workspace) -> ModelDescription:
    """Send a scene as for `classify` in the parts `file`, and its labels in the part `labels`.

    The new model is served at once and kept. Its `figures` give the accuracy of a second fit on labels that lie apart
    from those it learnt from. The model itself learns from all of them.
    """
    scenes, labels, tables = ([file for file in files if file.part == part] for part in (MAIN_PART, *PARTS))
    if len(labels) != 1 or len(tables) > 1:
        raise BadInput(
            "Send a form with the scene in parts named 'file', one part 'labels', and at most one 'classes'."
        )
    data = LabelledScene.load(options.open(scenes, workspace), labels[0], next(iter(tables), None), options, workspace)
    provenance = Provenance(
        options.description, "A scene and labels sent to the service.", "not stated", options.simulated
    )
    trained, figures = train(data), []
    training, test = split_apart(data.training)
    if test.any():
        trial = train(replace(data, training=training)).classifier(data).compare(data.scene, test, workspace)
        figures.append(provenance.figure(SPLIT, trial))
    else:
        trained = replace(trained, notes=[*trained.notes, NO_SPLIT])
    (directory := workspace.new_path() / options.name).mkdir(parents=True)
    bundle = trained.publish(directory, RECIPE, data, provenance, figures)
    workspace.threads.check()
    engine.catalog.store_for(options.name).add(bundle, options.overwrite)
    return task_of(bundle).describe(bundle)


def train(data: LabelledScene) -> Trained:
    features = LogCoherence.fit(np.hstack(data.means(1)), data.scene.polarimetry)
    means_of = Network(graphs.perceptron_graph(None, features.channels))
    tiling = Tiling(halo=graphs.HALO + features.halo, alignment=graphs.STRIDE, stride=graphs.STRIDE)

    def means_at(t3: Floats, rows: Array, columns: Array) -> Floats:
        return means_of(features(t3)[None])[0, :, rows // graphs.STRIDE, columns // graphs.STRIDE]

    labels = thinned(spread_labels(data.training), MAX_ROWS // len(data.classes))
    rows, targets = data.gather(labels, tiling.halo, means_at, tiling.alignment)
    fitted = perceptron.Perceptron.fit(rows, targets, len(data.classes), partial(_as_another_field, features))
    return Trained(
        graphs.perceptron_graph(fitted, features.channels), features, tiling, [METHOD], {"parameters": fitted.size}
    )


def _as_another_field(features: LogCoherence, rows: Floats, rng: Generator) -> Floats:
    shifts = DRIFT * rng.standard_normal((len(rows), features.channels - 1), np.float32)
    shifts[:, : len(features.reference_powers)] += GAIN * rng.standard_normal((len(rows), 1), np.float32)
    varied: Floats = rows + np.tile(shifts, len(graphs.WINDOWS))
    return varied


def _check_name(options: FitOptions, engine: Engine) -> None:
    engine.catalog.store_for(options.name).check_room(options.name, options.overwrite)


FIT = Operation(
    "fit", "Fit a model to a few labels", FitOptions, fit, ("json",), ModelDescription, parts=PARTS, check=_check_name
)
