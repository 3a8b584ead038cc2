"""The operation that classifies echoes."""

from collections.abc import Sequence

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.headers import read_header
from feedhorn.io.sources.files import File, MemoryFile
from feedhorn.radar.echoes.echo import Echo
from feedhorn.radar.echoes.features import EchoViews
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import MemoryReply, Operation, SmallInput
from feedhorn.tasks.classes import TableOptions
from feedhorn.tasks.echoes.reading import NAME, EchoOptions
from feedhorn.tasks.echoes.recognizer import EchoClassification, EchoResult, recognizer_of
from feedhorn.tasks.folders import batch_of

SMALL_SAMPLES, SMALL_WINDOWS = 2**17, 12  # more would hold up the event loop


class ClassifyOptions(EchoOptions, TableOptions):
    model: str = Field("echo-fusion", description="The name of an echo model; GET /v1/models lists them.")


def classify(
    files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace
) -> EchoClassification | MemoryReply:
    """Send an echo, several as parts, or a zip of them: `.npz` or `.mat` with complex `wideband` (pulse by frequency),
    `narrowband` (pulse), or both.

    **`echo-fusion` was trained and tested on simulated echoes of generic shapes alone.**

    A record longer than 0.5 s is classified in windows. Another radar's parameters may come in the file or as options:
    the echo is resampled, or refused with the reason. Among several, a bad file has an `error` in place of a label.
    """
    recognizer = recognizer_of(engine.model(options.model, NAME))

    def classify_or_fail(file: File) -> EchoResult:
        try:
            return recognizer.classify(read_for(recognizer.features, file, options), file.name)
        except BadInput as error:
            return EchoResult.failure(file.name, error)

    with batch_of(files, workspace, "echo", _is_npz) as echoes:
        if echoes is None:  # a single bad file fails the request
            echo = read_for(recognizer.features, files[0], options)
            results = [recognizer.classify(echo, files[0].name, workspace.threads.map)]
        else:
            results = workspace.threads.map(classify_or_fail, echoes)
    return EchoClassification(model=options.model, results=results).reply(options)


def is_small(file: MemoryFile, options: ClassifyOptions, engine: Engine) -> bool:
    """Return whether the file is a single echo of a few windows, taking its longest axis for the pulses."""
    header = read_header(file)
    if header is None or header.values > SMALL_SAMPLES:
        return False
    window = recognizer_of(engine.model(options.model, NAME)).features.pulses
    longest_axis = max(max(shape, default=1) for shape in header.shapes)
    return longest_axis <= SMALL_WINDOWS * window + 1


async def classify_small(
    file: MemoryFile, options: ClassifyOptions, engine: Engine
) -> EchoClassification | MemoryReply:
    """Classify one echo on the event loop, in a batch with those of other requests."""
    model = engine.model(options.model, NAME)
    recognizer = recognizer_of(model)
    echo, starts = recognizer.windows(read_for(recognizer.features, file, options), file.name)
    scores = await model.batched(recognizer.features(echo, starts))
    result = recognizer.result(file.name, echo, starts, scores)
    return EchoClassification(model=options.model, results=[result]).reply(options)


def read_for(features: EchoViews, file: File | MemoryFile, options: EchoOptions) -> Echo:
    """Read an echo. Parameters that neither the file nor the options state are those of the model's radar."""
    return options.read(file, features.radar, None if features.only == "narrowband" else features.frequencies)


def _is_npz(members: Sequence[File]) -> bool:
    """Tell an .npz, which is one echo, from a zip of several."""
    return all(member.name.endswith(".npy") for member in members)


CLASSIFY = Operation(
    verb="classify",
    summary="Classify echoes",
    options=ClassifyOptions,
    run=classify,
    formats=("json", "csv"),
    document=EchoClassification,
    small=SmallInput(is_small, classify_small),
)
