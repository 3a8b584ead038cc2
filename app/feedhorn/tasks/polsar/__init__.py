"""PolSAR scenes to land-cover maps and decompositions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.npy import write_npy
from feedhorn.io.products.scenes.discovery import group_paths, scene_files
from feedhorn.io.sources.files import File, LocalFile
from feedhorn.io.sources.memory import BufferFile
from feedhorn.io.writers.geotiff import write_geotiff
from feedhorn.io.writers.png import write_png
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Engine, Model
from feedhorn.tasks.base import ENCODINGS, FileReply, Operation, Reply, Task
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.clustering import Clustering, cluster
from feedhorn.tasks.polsar.decomposing import DECOMPOSE
from feedhorn.tasks.polsar.fitting import FIT
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn.tasks.polsar.legend import Legend, summarise
from feedhorn.tasks.polsar.reading import NAME, SceneOptions
from feedhorn.tasks.tensors import Signature, Tensor

WRITERS = {"geotiff": write_geotiff, "png": write_png, "npy": write_npy}
FAMILIAR_HEADER = "Feedhorn-Familiar-Share"


class ClassifyOptions(SceneOptions):
    model: str = Field("h-alpha-wishart", description="The name of a PolSAR model; GET /v1/models lists them.")
    format: Literal["geotiff", "png", "npy", "json"] = Field("geotiff", description="The kind of reply.")


def classify(files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace) -> Reply:
    """Send a quad-pol scene in linear power: a GeoTIFF, `.npy`, `.mat` or NISAR file; or, zipped or as parts, a
    PolSARpro folder, a SNAP product, UAVSAR files with their annotation, or a GeoTIFF for each element.

    The reply is a uint8 map of class ids on the scene's grid, with 0 for nodata, or in JSON each class's area.
    The default model needs no labels, and clusters any scene by scattering mechanism. The others know only the sensor
    and the cover that they were trained on: the header `Feedhorn-Familiar-Share`, or `familiar_share` in JSON, is the
    share of the scene that resembles that.
    """
    bundle, scene = engine.catalog.get(options.model, NAME), options.open(files, workspace)
    if bundle.manifest.preprocessing.name == Clustering.name:
        label_map = cluster(bundle, scene, workspace)
    else:
        label_map = Classifier.of(engine.load(bundle)).classify(scene, workspace)
    if options.format == "json":
        return summarise(label_map, options.model)
    path = workspace.new_path(ENCODINGS[options.format].suffixes[0])
    notes = {"MODEL": options.model}
    if options.format == "png":  # it has no other place for the classes' names
        notes["LEGEND"] = summarise(label_map, options.model).model_dump_json(ensure_ascii=True)
    WRITERS[options.format](replace(label_map, notes=notes), path)
    share = label_map.familiar_share
    return FileReply(path, options.format, {} if share is None else {FAMILIAR_HEADER: str(share)})


def evaluate(
    model: Model, data: Path, labels: Path | None, options: Mapping[str, str], workspace: Workspace
) -> Confusion:
    if labels is None:
        raise BadInput("A scene is evaluated against a label map: give --labels FILE.")
    parsed, classifier = LabelOptions.parse(options), Classifier.of(model)
    scene = parsed.open(scene_files(data), workspace)
    truth, _ = parsed.labels(LocalFile(labels.name, labels), scene, {entry.id: entry for entry in classifier.classes})
    return classifier.compare(scene, truth, workspace)


CLASSIFY = Operation(
    "classify", "Map a PolSAR scene's land cover", ClassifyOptions, classify, (*WRITERS, "json"), Legend
)
SIGNATURE = Signature(
    (Tensor("t3", "FP32", (9, -1, -1)),),
    (Tensor("labels", "UINT8", (-1, -1)),),
    lambda given: [[BufferFile.of_array("t3", given["t3"])]],
    lambda replies: {"labels": np.load(replies[0].path, mmap_mode="r")},
    {"format": "npy"},
)
TASK = Task(NAME, (CLASSIFY, DECOMPOSE, FIT), evaluate, lambda _: SIGNATURE, group_paths, takes_scenes=True)
