"""The three algorithms."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis import core

from .inputs import scene_parts, write_labels
from .results import familiar_share, write_style
from .service import Cancelled, Failure, Part, Service

URL, KEY = "FEEDHORN_URL", "FEEDHORN_API_KEY"  # each a setting, or else an environment variable
PRODUCTS = ("h_a_alpha", "pauli", "freeman", "span", "null_angles", "zhou", "t3")
FILTERS = ("boxcar", "refined-lee")
SCENE_HELP = (
    "The scene is a quad-pol or dual-pol layer, or a file that QGIS cannot show, such as a zip, .npy or .mat. "
    "For a PolSARpro folder, a SNAP product or UAVSAR files, choose any one band."
)
UNFAMILIAR = 0.5


class SceneAlgorithm(core.QgsProcessingAlgorithm):
    title: str
    summary: str

    def add_own_parameters(self) -> None:
        raise NotImplementedError

    def work(self, job: Job) -> dict[str, Any]:
        """Leaves a GeoTIFF at `job.result`, and gives any further outputs."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return f"{self.summary}\n\n{SCENE_HELP}"

    def createInstance(self) -> SceneAlgorithm:
        return type(self)()

    def initAlgorithm(self, _configuration: Any = None) -> None:
        self.addParameter(core.QgsProcessingParameterRasterLayer("INPUT", "Scene", optional=True))
        self.addParameter(core.QgsProcessingParameterFile("FILE", "Or the scene's file", optional=True))
        self.add_own_parameters()
        self.addParameter(core.QgsProcessingParameterString("OPTIONS", "Options, such as matrix=c3", optional=True))
        self.addParameter(core.QgsProcessingParameterRasterDestination("OUTPUT", "Result"))

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        output = Path(self.parameterAsOutputLayer(parameters, "OUTPUT", context))
        try:
            with tempfile.TemporaryDirectory() as folder:
                job = Job(self, parameters, context, feedback, Path(folder))
                if output.exists() and any(output.samefile(path) for _, _, path in job.scene):
                    raise Failure(f"{output} is the scene, and would be overwritten. Choose another result file.")
                outputs = self.work(job)
                output.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(job.result, output)
        except Cancelled:
            return {}
        except (Failure, OSError) as error:
            raise core.QgsProcessingException(str(error)) from None
        output.with_name(f"{output.name}.aux.xml").unlink(missing_ok=True)  # an earlier result's statistics
        write_style(output)
        if (familiar := familiar_share(output)) is not None:
            tell = feedback.pushWarning if familiar < UNFAMILIAR else feedback.pushInfo
            tell(f"{familiar:.0%} of the scene resembles the model's training data.")
        return {"OUTPUT": str(output), **outputs}


class Job:
    """One run of an algorithm: its parameters, its scene and its service."""

    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any, feedback: Any, folder: Path) -> None:
        self._algorithm, self._parameters, self.context = algorithm, parameters, context
        self.folder, self.result = folder, folder / "result"
        url, key = (str(ProcessingConfig.getSetting(name) or os.environ.get(name, "")).strip() for name in (URL, KEY))
        self.service = Service(url or "http://127.0.0.1:8000", key, feedback)
        self.feedback = feedback
        file = self.get("File", "FILE")  # it wins, since the dialog fills in a layer by itself
        self.layer = core.QgsRasterLayer(file) if file else self.get("RasterLayer", "INPUT")
        if not (file or self.layer):
            raise Failure("Choose the scene, as a layer or a file.")
        self.scene = scene_parts(file or self.layer.source())
        pairs = (pair.partition("=") for pair in self.get("String", "OPTIONS").split())
        self._options = {name: value for name, _, value in pairs}

    def get(self, kind: str, name: str) -> Any:
        return getattr(self._algorithm, f"parameterAs{kind}")(self._parameters, name, self.context)

    def run(self, verb: str, *parts: Part, **options: Any) -> None:
        self.service.run(verb, [*self.scene, *parts], {**self._options, **options}, self.result)


class Classify(SceneAlgorithm):
    title = "Classify a PolSAR scene"
    summary = "Maps land cover. The default model needs no labels, and clusters by scattering mechanism."

    def add_own_parameters(self) -> None:
        self.addParameter(core.QgsProcessingParameterString("MODEL", "Model", "clusters"))

    def work(self, job: Job) -> dict[str, Any]:
        job.run("classify", model=job.get("String", "MODEL").strip())
        return {}


class Decompose(SceneAlgorithm):
    title = "Decompose a PolSAR scene"
    summary = "Gives entropy, anisotropy and alpha, Pauli or Freeman-Durden powers, or other products, as bands."

    def add_own_parameters(self) -> None:
        self.addParameter(core.QgsProcessingParameterEnum("PRODUCTS", "Products", list(PRODUCTS), True, [0]))
        self.addParameter(core.QgsProcessingParameterEnum("FILTER", "Speckle filter", list(FILTERS), False, 0))
        self.addParameter(core.QgsProcessingParameterNumber("WINDOW", "Its side, odd", defaultValue=5, minValue=1))

    def work(self, job: Job) -> dict[str, Any]:
        products = ",".join(PRODUCTS[index] for index in job.get("Enums", "PRODUCTS"))
        job.run(
            "decompose", products=products, filter=FILTERS[job.get("Enum", "FILTER")], window=job.get("Int", "WINDOW")
        )
        return {}


class Fit(SceneAlgorithm):
    title = "Fit a model to labelled polygons"
    summary = "Learns your classes from a few polygons of each, maps the scene, and keeps the model on the service."

    def add_own_parameters(self) -> None:
        polygons = [core.QgsProcessing.TypeVectorPolygon]
        self.addParameter(core.QgsProcessingParameterFeatureSource("LABELS", "Labelled polygons", polygons))
        self.addParameter(core.QgsProcessingParameterField("FIELD", "Their class", "class", "LABELS"))
        self.addParameter(core.QgsProcessingParameterString("NAME", "The new model's name"))
        self.addParameter(core.QgsProcessingParameterBoolean("OVERWRITE", "Replace a model of that name", False))
        self.addOutput(core.QgsProcessingOutputString("MODEL", "Model"))
        self.addOutput(core.QgsProcessingOutputNumber("ACCURACY", "Overall accuracy on fields that were left out"))

    def work(self, job: Job) -> dict[str, Any]:
        name, field, labels = job.get("String", "NAME").strip(), job.get("String", "FIELD"), job.folder / "labels"
        source = job.get("Source", "LABELS")
        if source is None or field not in source.fields().names():
            raise Failure(f"The polygons have no field {field!r}.")
        write_labels(source, field, job.layer.crs() if job.layer.isValid() else None, job.context, labels)
        job.run("fit", ("labels", "the polygon layer", labels), name=name, overwrite=job.get("Bool", "OVERWRITE"))
        accuracy = json.loads(job.result.read_bytes())["accuracy"]
        job.feedback.pushInfo(accuracy["summary"])
        job.run("classify", model=name)
        return {"MODEL": name, "ACCURACY": accuracy["overall_accuracy"]}
