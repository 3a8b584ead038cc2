"""Radar echoes to classes, and to pictures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Floats
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.matlab import read_without_blocking
from feedhorn.io.sources.files import File, MemoryFile
from feedhorn.io.sources.memory import BufferFile
from feedhorn.io.writers.encoding import npz_bytes
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Engine, Model
from feedhorn.tasks.base import MemoryReply, Operation, Task
from feedhorn.tasks.classes import TableOptions
from feedhorn.tasks.echoes.reading import EchoOptions
from feedhorn.tasks.echoes.recognizer import EchoClassification, EchoResult, Recognizer, recognizer_of
from feedhorn.tasks.echoes.viewing import ViewOptions, view
from feedhorn.tasks.evaluation import AmongOptions, evaluate_folders
from feedhorn.tasks.folders import batch_of
from feedhorn.tasks.tensors import CLASS_OUTPUTS, Signature, Tensor, Tensors, check_count, class_tensors

SMALL_SAMPLES, SMALL_WINDOWS = 2**17, 12  # more would hold up the event loop


class ClassifyOptions(EchoOptions, TableOptions):
    model: str = Field("echo-fusion", description="The name of an echo model; GET /v1/models lists them.")


class EvaluateOptions(EchoOptions, AmongOptions):
    pass


def classify(
    files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace
) -> EchoClassification | MemoryReply:
    """Send an echo, several as parts, or a zip of them: `.npz` or `.mat` with complex `wideband` (pulse by frequency),
    `narrowband` (pulse), or both.

    **`echo-fusion` was trained and tested on simulated echoes of generic shapes alone.**

    A record longer than 0.5 s is classified in windows. Another radar's parameters may come in the file or as options:
    the echo is resampled, or refused with the reason. Among several, a bad file has an `error` in place of a label.
    """
    recognizer = recognizer_of(engine.model(options.model, TASK.name))

    def classify_or_fail(file: File) -> EchoResult:
        try:
            return _classify(recognizer, options, file)
        except BadInput as error:
            return EchoResult.failure(file.name, error)

    with batch_of(files, workspace, "echo", _is_npz) as echoes:
        if echoes is None:
            results = [_classify(recognizer, options, files[0], workspace.threads.map)]
        else:
            results = workspace.threads.map(classify_or_fail, echoes)
    return EchoClassification(model=options.model, results=results).reply(options)


async def classify_small(
    file: MemoryFile, options: ClassifyOptions, engine: Engine
) -> EchoClassification | MemoryReply:
    model = engine.model(options.model, TASK.name)
    recognizer = recognizer_of(model)
    read = partial(options.read, file, recognizer.features.radar, recognizer.features.frequencies, SMALL_SAMPLES)
    echo, starts = recognizer.windows(await read_without_blocking(file, read), file.name)
    if len(starts) > SMALL_WINDOWS:
        raise TooLarge("The record is too long for the event loop.")
    scores = await model.batched(recognizer.features(echo, starts))
    result = recognizer.result(file.name, echo, starts, scores)
    return EchoClassification(model=options.model, results=[result]).reply(options)


def evaluate(
    model: Model, data: Path, labels: Path | None, given: Mapping[str, str], workspace: Workspace
) -> Confusion:
    options, recognizer = EvaluateOptions.parse(given), recognizer_of(model)
    return evaluate_folders(
        lambda file: _classify(recognizer, options, file), recognizer.scoring, data, labels, options, workspace
    )


def _classify(
    recognizer: Recognizer, options: EchoOptions, file: File, apply: Callable[..., Iterable[Floats]] = map
) -> EchoResult:
    features = recognizer.features
    return recognizer.classify(options.read(file, features.radar, features.frequencies), file.name, apply)


def _is_npz(members: Sequence[File]) -> bool:
    return all(member.name.endswith(".npy") for member in members)


def _files_of(tensors: Tensors) -> list[list[BufferFile]]:
    """The protocol has no complex type, so the last axis holds a real and an imaginary part."""
    if len({len(batch) for batch in tensors.values()}) > 1:
        raise BadInput("wideband and narrowband hold different numbers of echoes.")
    check_count("The request", first := next(iter(tensors.values())))
    parts = {name: batch.astype(np.float32, copy=False).view(np.complex64)[..., 0] for name, batch in tensors.items()}
    contents = (npz_bytes(**{name: batch[index] for name, batch in parts.items()}) for index in range(len(first)))
    return [[BufferFile(f"echo {index}", [content]) for index, content in enumerate(contents)]]


TASK: Task = Task(
    name="echoes",
    operations=(
        Operation(
            "classify",
            "Classify echoes",
            ClassifyOptions,
            classify,
            ("json", "csv"),
            EchoClassification,
            classify_small,
        ),
        Operation("view", "Show a view of an echo", ViewOptions, view, ("png", "npy", "npz")),
    ),
    evaluate=evaluate,
    signature=lambda _: Signature(
        (Tensor("wideband", "FP32", (-1, -1, -1, 2)), Tensor("narrowband", "FP32", (-1, -1, 2))),
        CLASS_OUTPUTS,
        _files_of,
        class_tensors,
    ),
)
