"""`POST /v1/polsar/fit`: a model from a scene and a few labels, in seconds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field, JsonValue

from feedhorn.bundles.manifest import FILE_NAME
from feedhorn.bundles.provenance import Provenance
from feedhorn.core.memory import need
from feedhorn.core.workspace import Workspace
from feedhorn.io.labels.regions import revision_of
from feedhorn.io.products.scenes.store_format import scene_id
from feedhorn.io.sources.files import STORED_REGIONS, File
from feedhorn.radar.scenes.samples import PER_CLASS, RADIUS
from feedhorn.runtime.engine import Engine
from feedhorn.tasks import task_of
from feedhorn.tasks.base import ModelDescription, Operation
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn.tasks.polsar.perceptron_fit import gather_samples, train
from feedhorn.tasks.polsar.region_patches import RegionPatches

RECIPE = "perceptron"
SAMPLE_BYTES, LABEL_BYTES = 64, 18  # memory for each plane of a sample, and for each labelled pixel
PARTS = {
    "labels": "A PNG, GeoTIFF, npy or .mat of class codes, or features with a `class`: GeoPackage, GeoJSON, or a "
    "Shapefile, zipped or with a part for each file.",
    "classes": "Optional: a CSV with the columns `id` (the code in the labels), `name` and `color`.",
}


class FitOptions(LabelOptions):
    name: str = Field(pattern=FILE_NAME, description="The new model's name, in letters, digits, '.', '_' and '-'.")
    overwrite: bool = Field(False, description="Replace a fitted model of that name.")
    description: str = Field("", max_length=500, description="One line for the catalog.")
    simulated: bool = Field(False, description="Record in the model's card that the scene is simulated.")


def fit(files: Sequence[File], options: FitOptions, engine: Engine, workspace: Workspace) -> ModelDescription:
    """Send one scene or several, as for `classify`, in the parts `file`. In the parts `labels`, send one vector layer
    for all, or a raster for each.

    The new model is served at once and kept. Its `accuracy` is measured on whole fields that were left out of further
    fits. The model itself learns from all labels.
    """
    scenes, labels, table = options.split(files)
    are_stored = labels[0].part == STORED_REGIONS
    patches = RegionPatches.of(options.open(scenes, workspace), labels[0], workspace) if are_stored else None
    data = patches.data if patches else LabelledScene.load(scenes, labels, table, options, workspace)
    _claim_memory(data)
    provenance = Provenance(
        options.description, "A scene and labels sent to the service.", "not stated", options.simulated
    )
    samples = gather_samples(data)
    trained, held_out = train(data, patches.as_in_scene(samples) if patches else samples)
    if are_stored:
        origin: dict[str, JsonValue] = {"scene": scene_id(scenes), "regions": revision_of(labels[0].read())}
        trained = replace(trained, parameters=trained.parameters | origin)
    (directory := workspace.new_path() / options.name).mkdir(parents=True)
    bundle = trained.publish(directory, RECIPE, data, provenance, held_out)
    workspace.threads.check()
    engine.catalog.store_for(options.name).add(bundle, options.overwrite)
    return task_of(bundle).describe(bundle, engine.catalog)


def _claim_memory(data: LabelledScene) -> None:
    labels = int(np.count_nonzero(data.training))
    samples = min(PER_CLASS * len(data.classes), (2 * RADIUS + 1) ** 2 * labels)  # a point labels those near it too
    need("samples", SAMPLE_BYTES * data.scene.polarimetry.planes * samples, is_rough=True)
    need("labels", LABEL_BYTES * labels)


def _check_name(options: FitOptions, engine: Engine) -> None:
    engine.catalog.store_for(options.name).check_room(options.name, options.overwrite)


FIT = Operation(
    "fit",
    "Fit a model to a few labels",
    FitOptions,
    fit,
    ("json",),
    ModelDescription,
    parts=PARTS,
    required_parts=("labels",),
    check=_check_name,
)
