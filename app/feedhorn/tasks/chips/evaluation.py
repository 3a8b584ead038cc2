"""Measures a chip model on a folder of chips for each class."""

from collections.abc import Mapping
from pathlib import Path

from feedhorn.core.workspace import Workspace
from feedhorn.io.sources.files import File
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Model
from feedhorn.tasks.chips.classifier import classifier_of
from feedhorn.tasks.chips.reading import ChipOptions
from feedhorn.tasks.classes import Result
from feedhorn.tasks.evaluation import AmongOptions, evaluate_folders


class EvaluateOptions(ChipOptions, AmongOptions):
    pass


def evaluate(
    model: Model, data: Path, labels: Path | None, given: Mapping[str, str], workspace: Workspace
) -> Confusion:
    options, classifier = EvaluateOptions.parse(given), classifier_of(model)

    def classify_file(file: File) -> Result:
        return classifier.classify(options.read(file, classifier.pixel_size), file.name)

    return evaluate_folders(classify_file, classifier.scoring, data, labels, options, workspace)
