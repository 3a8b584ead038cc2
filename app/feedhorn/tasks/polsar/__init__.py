"""SAR scenes to land-cover maps and decompositions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.paths import group_paths, scene_files
from feedhorn.io.sources.files import File, LocalFile
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.raster import write_raster
from feedhorn.pipeline.plan import Plan, Staged
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Engine, Model
from feedhorn.tasks.base import FileReply, Operation, Reply, Task
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.clustering import Clustering, cluster
from feedhorn.tasks.polsar.decomposing import DECOMPOSE
from feedhorn.tasks.polsar.fitting import FIT
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn.tasks.polsar.legend import Legend, summarise
from feedhorn.tasks.polsar.reading import NAME, SceneOptions
from feedhorn.tasks.polsar.tensors import signature

FAMILIAR_HEADER = "Feedhorn-Familiar-Share"


class ClassifyOptions(SceneOptions):
    model: str = Field("h-alpha-wishart", description="The name of a scene model; GET /v1/models lists them.")
    format: Literal["geotiff", "png", "npy", "json"] = Field("geotiff", description="The kind of reply.")


@Staged
def classify(files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace) -> Plan[Reply]:
    """Send a quad-pol or dual-pol matrix, or one to four intensities, of one date or several: a GeoTIFF, ENVI, `.npy`,
    `.mat` or NISAR file; or, zipped or as parts, a file for each channel or date, a PolSARpro folder, a SNAP product,
    or UAVSAR files with their annotation.

    The reply is a uint8 map of class ids on the scene's grid, with 0 for nodata, or in JSON each class's area.
    The default model needs no labels, and clusters any scene by scattering mechanism. The others know only the sensor
    and the cover that they were trained on: the header `Feedhorn-Familiar-Share`, or `familiar_share` in JSON, is the
    share of the scene that resembles that.
    """
    bundle, scene = engine.catalog.get(options.model, NAME), options.open(files, workspace)
    if bundle.manifest.preprocessing.name == Clustering.name:
        plan = cluster(bundle, scene, workspace)
    else:
        plan = Classifier.of(engine.load(bundle)).plan(scene, workspace)
    return plan.then(lambda label_map: _reply(label_map, options, workspace))


def _reply(label_map: LabelMap, options: ClassifyOptions, workspace: Workspace) -> Reply:
    if options.format == "json":
        return summarise(label_map, options.model)
    notes = {"MODEL": options.model}
    if options.format == "png":  # it has no other place for the classes' names
        notes["LEGEND"] = summarise(label_map, options.model).model_dump_json(ensure_ascii=True)
    path = write_raster(replace(label_map, notes=notes), options.format, workspace)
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
    "classify", "Map a SAR scene's land cover", ClassifyOptions, classify, ("geotiff", "png", "npy", "json"), Legend
)
TASK = Task(NAME, (CLASSIFY, DECOMPOSE, FIT), evaluate, signature, group_paths, takes_scenes=True)
