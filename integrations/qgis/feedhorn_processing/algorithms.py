"""The algorithms on a scene."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

from qgis import core
from qgis.PyQt.QtCore import QVariant

from .connection import AUTH, URL, Algorithm, connect, setting
from .run import SCALES, Run
from .service import Cancelled, Failure, Part

PRODUCTS = (
    *("h_a_alpha", "pauli", "freeman", "span", "null_angles", "zhou", "t3"),
    *("channels", "ratio", "rvi", "false_colour", "c2"),
)
FILTERS = ("boxcar", "refined-lee")
SCORES = {"CONFIDENCE": "Confidence", "FAMILIARITY": "Likeness to the training data"}
PREDICTED = {"predicted_class": QVariant.String, "predicted_share": QVariant.Double, "confidence": QVariant.Double}
SCENE_HELP = (
    "The scene is a quad-pol, dual-pol or single-channel layer, or a file that QGIS cannot show, such as a zip, .npy "
    "or .mat. For a PolSARpro folder, a SNAP product, UAVSAR files or a GeoTIFF for each channel, choose any one band. "
    "For a stack, add a layer of each further date. The scene is uploaded once, and the service keeps it."
)


class SceneAlgorithm(Algorithm):
    def add_own_parameters(self) -> None:
        raise NotImplementedError

    def work(self, run: Run) -> dict[str, Any]:
        """Return the outputs."""
        raise NotImplementedError

    def shortHelpString(self) -> str:
        return f"{self.summary}\n\n{SCENE_HELP}"

    def initAlgorithm(self, _configuration: Any = None) -> None:
        rasters = core.QgsProcessing.TypeRaster
        self.addParameter(core.QgsProcessingParameterRasterLayer("INPUT", "Scene", optional=True))
        self.addParameter(core.QgsProcessingParameterFile("FILE", "Or the scene's file", optional=True))
        self.addParameter(core.QgsProcessingParameterMultipleLayers("DATES", "Further dates", rasters, optional=True))
        self.add_own_parameters()
        for parameter in (
            core.QgsProcessingParameterString("CHANNELS", "What unnamed bands hold, such as VV,VH", optional=True),
            core.QgsProcessingParameterEnum("SCALE", "The scale of intensities", list(SCALES), False, 0),
            core.QgsProcessingParameterString("OPTIONS", "Options, such as matrix=c3", optional=True),
            core.QgsProcessingParameterString("SCENE", "A stored scene's id, in place of a layer", optional=True),
        ):
            parameter.setFlags(parameter.flags() | core.QgsProcessingParameterDefinition.FlagAdvanced)
            self.addParameter(parameter)
        self.addOutput(core.QgsProcessingOutputString("SCENE_ID", "The stored scene's id"))

    def prepareAlgorithm(self, _parameters: dict[str, Any], _context: Any, feedback: Any) -> bool:
        self._service = connect(setting(URL), setting(AUTH), feedback)
        return True

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, _feedback: Any) -> dict[str, Any]:
        try:
            with tempfile.TemporaryDirectory() as folder:
                run = Run(self, parameters, context, self._service, Path(folder))
                return {**self.work(run), "SCENE_ID": run.scene["id"]}
        except Cancelled:
            return {}
        except (Failure, OSError) as error:
            raise core.QgsProcessingException(str(error)) from None

    def add_raster_output(self) -> None:
        self.addParameter(core.QgsProcessingParameterExtent("EXTENT", "Area, such as the map's extent", optional=True))
        self.addParameter(core.QgsProcessingParameterRasterDestination("OUTPUT", "Result"))

    def add_map_outputs(self) -> None:
        self.add_raster_output()
        for name, title in SCORES.items():
            self.addParameter(core.QgsProcessingParameterRasterDestination(name, title, None, True, False))

    def add_labels(self, title: str) -> None:
        any_kind = [core.QgsProcessing.TypeVectorAnyGeometry]
        self.addParameter(core.QgsProcessingParameterFeatureSource("LABELS", title, any_kind))
        self.addParameter(core.QgsProcessingParameterField("FIELD", "Their class", "class", "LABELS"))


def _labels(run: Run) -> Part:
    source, field = run.get("Source", "LABELS"), run.get("String", "FIELD")
    if source is None or field not in source.fields().names():
        raise Failure(f"The labels have no field {field!r}.")
    return run.features("labels", source.getFeatures(), source.sourceCrs(), field)


def _save_map(run: Run, model: dict[str, Any]) -> dict[str, Any]:
    """Write the map and the layers that are asked for, all from this version of the model."""
    pinned = {"model": model["name"], "version": model["version"]}
    outputs: dict[str, str] = {}
    for name in filter(run.is_given, SCORES):
        outputs |= run.save_raster(name, "classify", layer=name.lower(), **pinned)
    return outputs | run.save_raster("OUTPUT", "classify", **pinned)


class Classify(SceneAlgorithm):
    title = "Classify a SAR scene"
    summary = "Maps land cover. The default model needs no labels, and finds clusters."

    def add_own_parameters(self) -> None:
        self.addParameter(core.QgsProcessingParameterString("MODEL", "Model", "clusters"))
        self.add_map_outputs()

    def work(self, run: Run) -> dict[str, Any]:
        return _save_map(run, run.service.model(run.get("String", "MODEL").strip()))


class Decompose(SceneAlgorithm):
    title = "Decompose a SAR scene"
    summary = "Gives entropy and alpha, Pauli or Freeman-Durden powers, the vegetation index or other bands."

    def add_own_parameters(self) -> None:
        self.addParameter(core.QgsProcessingParameterEnum("PRODUCTS", "Products", list(PRODUCTS), True, None, True))
        self.addParameter(core.QgsProcessingParameterEnum("FILTER", "Speckle filter", list(FILTERS), False, 0))
        self.addParameter(core.QgsProcessingParameterNumber("WINDOW", "Its side, odd", defaultValue=5, minValue=1))
        self.add_raster_output()

    def work(self, run: Run) -> dict[str, Any]:
        options = {"filter": FILTERS[run.get("Enum", "FILTER")], "window": run.get("Int", "WINDOW")}
        if chosen := run.get("Enums", "PRODUCTS"):
            options["products"] = ",".join(PRODUCTS[index] for index in chosen)
        return run.save_raster("OUTPUT", "decompose", **options)


class Fit(SceneAlgorithm):
    title = "Fit a model to labelled features"
    summary = "Learns your classes from a few polygons or points of each, maps the scene, and keeps the model."

    def add_own_parameters(self) -> None:
        self.add_labels("Labelled polygons, lines or points")
        self.addParameter(core.QgsProcessingParameterString("NAME", "The new model's name"))
        self.addParameter(core.QgsProcessingParameterBoolean("OVERWRITE", "Replace a model of that name", False))
        self.add_map_outputs()
        self.addOutput(core.QgsProcessingOutputString("MODEL", "Model"))
        self.addOutput(core.QgsProcessingOutputNumber("ACCURACY", "Overall accuracy on fields that were left out"))

    def work(self, run: Run) -> dict[str, Any]:
        options = {"name": run.get("String", "NAME").strip(), "overwrite": run.get("Bool", "OVERWRITE")}
        model = json.loads(run.request("fit", _labels(run), **options).read_bytes())
        run.service.feedback.pushInfo(model["accuracy"]["summary"])
        return {**_save_map(run, model), "MODEL": model["name"], "ACCURACY": model["accuracy"]["overall_accuracy"]}


class Zones(SceneAlgorithm):
    title = "Give each zone a class"
    summary = "Copies parcels or other features, each with its most frequent class, that class's share and confidence."

    def add_own_parameters(self) -> None:
        any_kind = [core.QgsProcessing.TypeVectorAnyGeometry]
        self.addParameter(core.QgsProcessingParameterString("MODEL", "Model"))
        self.addParameter(core.QgsProcessingParameterFeatureSource("ZONES", "Zones", any_kind))
        self.addParameter(core.QgsProcessingParameterFeatureSink("OUTPUT", "Classified zones"))

    def work(self, run: Run) -> dict[str, Any]:
        if (source := run.get("Source", "ZONES")) is None:
            raise Failure("Choose the layer of zones.")
        zones, added = list(source.getFeatures()), core.QgsFields()
        part = run.features("zones", zones, source.sourceCrs())
        reply = json.loads(run.request("classify", part, model=run.get("String", "MODEL").strip()).read_bytes())
        for name, kind in PREDICTED.items():
            added.append(core.QgsField(name, kind))
        fields = core.QgsProcessingUtils.combineFields(source.fields(), added)
        sink, output = run.sink("OUTPUT", fields, source.wkbType(), source.sourceCrs())
        for zone, found in zip(zones, reply["features"]):
            zone.setAttributes([*zone.attributes(), *(found["properties"][name] for name in PREDICTED)])
            if not sink.addFeature(zone):
                raise Failure(f"{output} could not be written: {sink.lastError()}")
        return {"OUTPUT": output}


class Report(SceneAlgorithm):
    title = "Report a map's accuracy"
    summary = "Measures a model against reference features that it was not fitted to, with each class's area."

    def add_own_parameters(self) -> None:
        self.addParameter(core.QgsProcessingParameterString("MODEL", "Model"))
        self.add_labels("Reference polygons or points")
        kinds = "HTML files (*.html);;CSV files (*.csv);;JSON files (*.json)"
        self.addParameter(core.QgsProcessingParameterFileDestination("OUTPUT", "Report", kinds))

    def work(self, run: Run) -> dict[str, Any]:
        output, model = Path(run.get("FileOutput", "OUTPUT")), run.get("String", "MODEL").strip()
        return {"OUTPUT": run.save(output, "evaluate", _labels(run), model=model, format=output.suffix[1:].lower())}
