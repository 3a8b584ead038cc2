"""`POST /v1/polsar/evaluate`: a map's accuracy report."""

import base64
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File
from feedhorn.io.writers.encoding import png_bytes
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.png import label_picture
from feedhorn.pipeline.plan import Plan, Staged
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import FileReply, Operation, Reply
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.fitting import PARTS
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn.tasks.polsar.mapping import ModelOptions
from feedhorn.tasks.polsar.report.document import AccuracyReport
from feedhorn.tasks.polsar.report.page import as_page
from feedhorn.tasks.polsar.report.scoring import score
from feedhorn.tasks.polsar.report.table import as_csv

THUMBNAIL_SIDE = 1200


class ReportOptions(ModelOptions, LabelOptions):
    format: Literal["json", "csv", "html"] = Field("json", description="The reply's format.")
    thumbnail: bool = Field(False, description="Add a picture of the map to the JSON. The HTML page always has it.")


@Staged
def report(files: Sequence[File], options: ReportOptions, engine: Engine, workspace: Workspace) -> Plan[Reply]:
    """Send a scene, as for `classify`, in the parts `file`. In `labels`, send reference labels that the model was not
    trained on.

    The report has the confusion matrix, and each class's accuracies and mapped area. Where the labels are points, it
    adds error-adjusted areas and accuracies with 95% intervals, which hold if the points are a probability sample.
    """
    _check_model(options, engine)
    scenes, labels, table = options.split(files)
    bundle, scene = options.bundle(engine), options.open(scenes, workspace)
    classifier = Classifier.of(engine.load(bundle))
    reference = options.labels_for_model(classifier.classes, labels, table, scene, workspace)

    def reply(label_map: LabelMap) -> Reply:
        document = score(label_map, reference, bundle)
        if options.thumbnail or options.format == "html":
            document.thumbnail = _thumbnail(label_map)
        if options.format == "json":
            return document
        path = workspace.new_path()
        path.write_text(as_csv(document) if options.format == "csv" else as_page(document), "utf-8", newline="")
        return FileReply(path, options.format)

    return classifier.plan(scene, workspace).then(reply)


def _check_model(options: ReportOptions, engine: Engine) -> None:
    if options.bundle(engine).manifest.sha256 is None:
        raise BadInput(f"{options.model} is unsupervised, so it cannot be scored against labels. Fit a model first.")


def _thumbnail(label_map: LabelMap) -> str:
    step = math.ceil(max(label_map.labels.shape) / THUMBNAIL_SIDE)
    picture = label_picture(replace(label_map, labels=label_map.labels[::step, ::step].copy()))
    return f"data:image/png;base64,{base64.b64encode(png_bytes(picture)).decode()}"


EVALUATE = Operation(
    "evaluate",
    "Report a map's accuracy",
    ReportOptions,
    report,
    ("json", "csv", "html"),
    AccuracyReport,
    parts=PARTS,
    required_parts=("labels",),
    check=_check_model,
)
