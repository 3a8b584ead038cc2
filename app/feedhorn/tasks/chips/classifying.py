"""The operation that classifies chips."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Floats
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.headers import read_header
from feedhorn.io.sources.files import File, MemoryFile, kind_of
from feedhorn.io.writers.thumbnail import thumbnail
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import MemoryReply, Operation, SmallInput
from feedhorn.tasks.chips.classifier import Classifier, classifier_of
from feedhorn.tasks.chips.reading import NAME, ChipOptions
from feedhorn.tasks.classes import Classification, Result, TableOptions
from feedhorn.tasks.folders import batch_of

CHIPS_AT_ONCE = 16
SMALL_VALUES = 512 * 512  # a larger chip would take too long to decode on the event loop


class ClassifyOptions(ChipOptions, TableOptions):
    model: str = Field("mstar-robust", description="The name of a chip model; GET /v1/models lists them.")
    thumbnails: bool = Field(False, description="Add a small picture of each chip to its result in JSON.")


def classify(
    files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace
) -> Classification | MemoryReply:
    """Send a chip, several as parts, or a zip of them: JPEG, PNG, TIFF, `.npy`, `.mat`, MSTAR Phoenix or SICD.

    A chip shows one target near its middle. If its pixel size is known, it is resampled to the model's. The reply has a
    result for each, in order. Among several, a bad one has an `error` in place of a label, and the rest are classified.
    """
    classifier = classifier_of(engine.model(options.model, NAME))
    with batch_of(files, workspace, "chip") as chips:
        if chips is None:  # a single bad file fails the request
            amplitude = options.read(files[0], classifier.pixel_size)
            return _reply_for_one(classifier.classify(amplitude, files[0].name), amplitude, options)
        groups = [chips[start : start + CHIPS_AT_ONCE] for start in range(0, len(chips), CHIPS_AT_ONCE)]
        results = workspace.threads.map(partial(_classify_group, classifier, options), groups)
    return Classification(model=options.model, results=list(chain.from_iterable(results))).reply(options)


def is_small(file: MemoryFile, options: ClassifyOptions, engine: Engine) -> bool:
    """Return whether the file is a single chip that is quick to decode."""
    if kind_of(file) == "zip":
        return False
    header = read_header(file)
    return header is not None and header.values <= SMALL_VALUES


async def classify_small(file: MemoryFile, options: ClassifyOptions, engine: Engine) -> Classification | MemoryReply:
    """Classify one chip on the event loop, in a batch with those of other requests."""
    model = engine.model(options.model, NAME)
    classifier = classifier_of(model)
    amplitude = options.read(file, classifier.pixel_size)
    features = classifier.prepare(amplitude, file.name)
    scores = await model.batched(features[np.newaxis])
    return _reply_for_one(classifier.scoring.result(file.name, scores[0]), amplitude, options)


def _classify_group(classifier: Classifier, options: ClassifyOptions, files: Sequence[File]) -> list[Result]:
    """Classify chips in one call of the network. A bad file gets a result that holds its error."""
    results, features, thumbnails = {}, {}, {}
    for index, file in enumerate(files):
        try:
            amplitude = options.read(file, classifier.pixel_size)
            features[index] = classifier.prepare(amplitude, file.name)
            thumbnails[index] = thumbnail(amplitude) if options.thumbnails else None
        except BadInput as error:
            results[index] = Result.failure(file.name, error)
    if features:
        batch = np.stack(list(features.values()))
        for index, scores in zip(features, classifier.network(batch), strict=True):
            results[index] = classifier.scoring.result(files[index].name, scores)
            results[index].thumbnail = thumbnails[index]
    return [results[index] for index in range(len(files))]


def _reply_for_one(result: Result, amplitude: Floats, options: ClassifyOptions) -> Classification | MemoryReply:
    if options.thumbnails:
        result.thumbnail = thumbnail(amplitude)
    return Classification(model=options.model, results=[result]).reply(options)


CLASSIFY = Operation(
    verb="classify",
    summary="Classify SAR chips",
    options=ClassifyOptions,
    run=classify,
    formats=("json", "csv"),
    document=Classification,
    small=SmallInput(is_small, classify_small),
)
