"""Measures an echo model on a folder of echoes for each class."""

from collections.abc import Mapping
from pathlib import Path

from feedhorn.core.workspace import Workspace
from feedhorn.io.sources.files import File
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Model
from feedhorn.tasks.echoes.classifying import read_for
from feedhorn.tasks.echoes.reading import EchoOptions
from feedhorn.tasks.echoes.recognizer import EchoResult, recognizer_of
from feedhorn.tasks.evaluation import AmongOptions, evaluate_folders


class EvaluateOptions(EchoOptions, AmongOptions):
    pass


def evaluate(
    model: Model, data: Path, labels: Path | None, given: Mapping[str, str], workspace: Workspace
) -> Confusion:
    options, recognizer = EvaluateOptions.parse(given), recognizer_of(model)

    def classify_file(file: File) -> EchoResult:
        return recognizer.classify(read_for(recognizer.features, file, options), file.name)

    return evaluate_folders(classify_file, recognizer.scoring, data, labels, options, workspace)
