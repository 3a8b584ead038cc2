"""SAR chips to classes."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Floats
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.matlab import read_without_blocking
from feedhorn.io.sources.files import File, MemoryFile
from feedhorn.io.writers.thumbnail import thumbnail
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Engine, Model
from feedhorn.tasks.base import MemoryReply, Operation, Task
from feedhorn.tasks.chips.classifier import Classifier, classifier_of
from feedhorn.tasks.chips.reading import ChipOptions
from feedhorn.tasks.classes import Classification, Result, TableOptions
from feedhorn.tasks.evaluation import AmongOptions, evaluate_folders
from feedhorn.tasks.folders import batch_of
from feedhorn.tasks.tensors import CLASS_OUTPUTS, Signature, Tensor, class_tensors, items

CHIPS_AT_ONCE = 16
SMALL_SIDE = 512  # a larger chip would take too long to decode on the event loop


class ClassifyOptions(ChipOptions, TableOptions):
    model: str = Field("mstar-robust", description="The name of a chip model; GET /v1/models lists them.")
    thumbnails: bool = Field(False, description="Add a small picture of each chip to its result in JSON.")


class EvaluateOptions(ChipOptions, AmongOptions):
    pass


def classify(
    files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace
) -> Classification | MemoryReply:
    """Send a chip, several as parts, or a zip of them: JPEG, PNG, TIFF, `.npy`, `.mat`, MSTAR Phoenix or SICD.

    A chip shows one target near its middle, at the pixel size that the model was trained on. The reply has a result
    for each, in order. Among several, a bad one has an `error` in place of a label, and the rest are classified.
    """
    classifier = classifier_of(engine.model(options.model, TASK.name))
    with batch_of(files, workspace, "chip") as chips:
        if chips is None:  # alone, a bad file fails the request
            amplitude = options.read(files[0])
            return _reply([_shown(classifier.classify(amplitude, files[0].name), amplitude, options)], options)
        groups = [chips[start : start + CHIPS_AT_ONCE] for start in range(0, len(chips), CHIPS_AT_ONCE)]
        results = workspace.threads.map(partial(_classify_group, classifier, options), groups)
    return _reply(list(chain.from_iterable(results)), options)


async def classify_small(file: MemoryFile, options: ClassifyOptions, engine: Engine) -> Classification | MemoryReply:
    model = engine.model(options.model, TASK.name)
    classifier = classifier_of(model)
    amplitude = await read_without_blocking(file, partial(options.read, file, SMALL_SIDE))
    scores = await model.batched(classifier.prepare(amplitude, file.name)[None])
    return _reply([_shown(classifier.scoring.result(file.name, scores[0]), amplitude, options)], options)


def _classify_group(classifier: Classifier, options: ClassifyOptions, files: Sequence[File]) -> list[Result]:
    results, features, pictures = {}, {}, {}
    for index, file in enumerate(files):
        try:
            features[index] = classifier.prepare(amplitude := options.read(file), file.name)
            pictures[index] = thumbnail(amplitude) if options.thumbnails else None
        except BadInput as error:
            results[index] = Result.failure(file.name, error)
    if features:
        for index, scores in zip(features, classifier.network(np.stack(list(features.values()))), strict=True):
            results[index] = classifier.scoring.result(files[index].name, scores)
            results[index].thumbnail = pictures[index]
    return [results[index] for index in range(len(files))]


def _shown(result: Result, amplitude: Floats, options: ClassifyOptions) -> Result:
    if options.thumbnails:
        result.thumbnail = thumbnail(amplitude)
    return result


def _reply(results: list[Result], options: ClassifyOptions) -> Classification | MemoryReply:
    return Classification(model=options.model, results=results).reply(options)


def evaluate(
    model: Model, data: Path, labels: Path | None, given: Mapping[str, str], workspace: Workspace
) -> Confusion:
    options, classifier = EvaluateOptions.parse(given), classifier_of(model)

    def classify_file(file: File) -> Result:
        return classifier.classify(options.read(file), file.name)

    return evaluate_folders(classify_file, classifier.scoring, data, labels, options, workspace)


TASK: Task = Task(
    name="chips",
    operations=(
        Operation(
            "classify", "Classify SAR chips", ClassifyOptions, classify, ("json", "csv"), Classification, classify_small
        ),
    ),
    evaluate=evaluate,
    signature=lambda _: Signature(
        (Tensor("chips", "FP32", (-1, -1, -1)),),
        CLASS_OUTPUTS,
        lambda given: [items("chips", given["chips"])],
        class_tensors,
    ),
)
