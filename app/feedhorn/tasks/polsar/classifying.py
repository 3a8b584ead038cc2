"""The operation that classifies a scene, `POST /v1/polsar/classify`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import MAIN_PART, File, in_part
from feedhorn.io.writers.features import FEATURE_FORMATS
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.raster import write_raster
from feedhorn.pipeline.plan import Plan, Staged
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import FileReply, Operation, Reply
from feedhorn.tasks.polsar.classifier import Layer
from feedhorn.tasks.polsar.legend import Legend, summarise
from feedhorn.tasks.polsar.mapping import MapOptions, map_plan
from feedhorn.tasks.polsar.vector_replies import PARTS, VectorOptions
from feedhorn.tasks.polsar.zones import Zones

FAMILIAR_HEADER = "Feedhorn-Familiar-Share"


class ClassifyOptions(MapOptions, VectorOptions):
    format: Literal["geotiff", "png", "npy", "json", "geojson", "gpkg", "csv"] | SkipJsonSchema[None] = Field(
        default_factory=lambda: None, description="The reply's format. The default is geotiff, or geojson with zones."
    )
    layer: Layer = Field(
        "classes",
        description="What to return: the classes, or a float32 layer from 0 to 1. confidence is the probability of the "
        "mapped class, probabilities has a band for each class, and familiarity is the likeness to the training data.",
    )


@Staged
def classify(files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace) -> Plan[Reply]:
    """Send a quad-pol or dual-pol matrix, or one to four intensities, of one date or several: a GeoTIFF, ENVI, `.npy`,
    `.mat` or NISAR file; or, zipped or as parts, a file for each channel or date, a PolSARpro folder, a SNAP product,
    or UAVSAR files with their annotation.

    The reply is a uint8 map of class ids on the scene's grid, with 0 for nodata, or in JSON each class's area.
    The default model needs no labels, and divides any scene into clusters. The trained ones know only the sensor
    and the cover that they were trained on: the header `Feedhorn-Familiar-Share`, or `familiar_share` in JSON, is the
    share of the scene that resembles that.

    As `geojson`, `gpkg` or `csv`, the map is polygons. With a part `zones`, the reply is those features instead, each
    with its `predicted_class`, `predicted_share` and `confidence`.
    """
    _check(options, engine)
    scene = options.open(in_part(files, MAIN_PART), workspace)
    zones = options.zones(files, options.format, options.layer, scene, workspace)
    layer = "confidence" if zones else options.layer
    plan = map_plan(scene, options.bundle(engine), options.clusters, layer, engine, workspace)
    return plan.then(lambda label_map: _reply(label_map, zones, options, workspace))


def _check(options: ClassifyOptions, engine: Engine) -> None:
    options.check_layer(options.layer, engine)
    if options.layer != "classes" and options.format not in (None, "geotiff", "npy", "png"):
        raise BadInput(f"The layer {options.layer} is a raster. Ask for geotiff or npy.")
    if (options.layer, options.format) == ("probabilities", "png"):
        raise BadInput("A picture cannot show a band for each class. Ask for geotiff or npy, or for layer=confidence.")


def _reply(label_map: LabelMap, zones: Zones | None, options: ClassifyOptions, workspace: Workspace) -> Reply:
    format_ = options.format or ("geojson" if zones else "geotiff")
    share = label_map.familiar_share
    headers = {} if share is None else {FAMILIAR_HEADER: str(share)}
    if format_ in FEATURE_FORMATS:
        return FileReply(options.write_features(label_map, zones, format_, workspace), format_, headers)
    if format_ == "json":
        return summarise(label_map, options.model)
    notes = {"MODEL": options.model}
    if format_ == "png":  # a PNG has no other place for the classes' names
        notes["LEGEND"] = summarise(label_map, options.model).model_dump_json(ensure_ascii=True)
    path = write_raster(label_map.layer or replace(label_map, notes=notes), format_, workspace)
    return FileReply(path, format_, headers)


CLASSIFY = Operation(
    "classify",
    "Map a SAR scene's land cover",
    ClassifyOptions,
    classify,
    ("geotiff", "png", "npy", "json", *FEATURE_FORMATS),
    Legend,
    parts=PARTS,
    check=_check,
)
