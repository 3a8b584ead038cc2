"""Measures a scene model against reference labels."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import Field, FilePath

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.labels.paths import class_table, label_files
from feedhorn.io.products.scenes.paths import scene_files
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Model
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.labelling import LabelOptions


class EvaluateOptions(LabelOptions):
    """The options of `feedhorn evaluate`. They include a path, so they must never come from a request."""

    classes: FilePath | None = Field(None, description="A CSV of id, name and color.")


def evaluate(
    model: Model, data: Path, labels: Path | None, options: Mapping[str, str], workspace: Workspace
) -> Confusion:
    if labels is None:
        raise BadInput("A scene is evaluated against a label map: give --labels FILE.")
    parsed, classifier = EvaluateOptions.parse(options), Classifier.of(model)
    scene = parsed.open(scene_files(data), workspace)
    files, table = label_files(labels), class_table(labels, parsed.classes)
    reference = parsed.labels_for_model(classifier.classes, files, table, scene, workspace)
    return classifier.compare(scene, reference.ids, workspace)
