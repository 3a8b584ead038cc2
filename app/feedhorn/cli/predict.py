"""`feedhorn predict` and `feedhorn decompose`: a result file for each input, and where it goes."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from feedhorn.cli.table import predict_table
from feedhorn.client import Client
from feedhorn.client.backend import without_stored
from feedhorn.client.map_tags import update_sidecar
from feedhorn.errors import BadInput, ServerError
from feedhorn.io.labels.paths import label_files
from feedhorn.io.products.scenes.paths import one_stack
from feedhorn.io.sources.files import InputGroup, local_files
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import ENCODINGS, Operation, Task
from feedhorn.tasks.isar import segmenting
from feedhorn.tasks.polsar.classifying import FAMILIAR_HEADER
from feedhorn.tasks.polsar.vector_replies import ZONES

MAX_ENDING = 80


def predict(
    client: Client,
    model: str,
    inputs: Sequence[Path],
    output: str | None,
    options: Mapping[str, str],
    zones: Path | None = None,
) -> bool:
    """A bad input is named and the rest still run."""
    description = client.model(model)
    task, options = all_tasks()[description.task], {**options, "model": model}
    if (zones or "scene" in options) and not task.takes_scenes:
        raise BadInput(f"{'--zones' if zones else '--scene'} is for scene models, and {model} is none. Leave it out.")
    if "csv" in task.predict.formats and not task.takes_scenes:
        return predict_table(client, task, inputs, output, options)
    requests = _stored(client, options) or ([one_stack(inputs)] if description.dates else task.group_inputs(inputs))
    if zones:
        files = [replace(file, part=ZONES) for file in label_files(zones)]
        requests = [replace(request, files=[*request.files, *files]) for request in requests]
        inputs = [*inputs, zones]
        if not output or Path(output).is_dir() or not Path(output).suffix:
            options = {"format": "geojson", **options}
    layer = options.get("layer", "classes")
    ending = model if layer == "classes" else f"{model}-{layer}"
    return _write_files(client, task, task.predict, ending, inputs, requests, output, options)


def decompose(client: Client, inputs: Sequence[Path], output: str | None, options: Mapping[str, str]) -> bool:
    """As `predict`, with the results named after their products."""
    task = all_tasks()["polsar"]
    ending = "-".join(re.findall(r"\w+", options.get("products", "")))[:MAX_ENDING] or "decomposed"
    requests = _stored(client, options) or task.group_inputs(inputs)
    return _write_files(client, task, task.operation("decompose"), ending, inputs, requests, output, dict(options))


def _stored(client: Client, options: Mapping[str, str]) -> list[InputGroup]:
    """Return the request for the stored scene in `options`, if there is one. Its result is named after the scene."""
    if "scene" not in options:
        return []
    name = "-".join(re.findall(r"\w+", client.scene(options["scene"]).name))[:MAX_ENDING]
    return [InputGroup(Path(name or "scene"), [])]


def _write_files(
    client: Client,
    task: Task,
    operation: Operation[Any],
    ending: str,
    inputs: Sequence[Path],
    requests: Sequence[InputGroup],
    output: str | None,
    options: dict[str, str],
) -> bool:
    """In a folder, each result is named after its input, with `ending` after that."""
    if not requests:
        raise BadInput(f"There is no input in {', '.join(map(str, inputs))}.")
    to_folder = output is None or len(requests) > 1 or output.endswith(("/", os.sep)) or Path(output).is_dir()
    target = Path(output or ".")
    options = {**options, "format": _format(operation, options, target, to_folder)}
    operation.options.parse(without_stored(options))
    suffix = ENCODINGS[options["format"]].suffixes[0]
    outputs = [target / f"{stem}-{ending}{suffix}" for stem in _stems(requests)] if to_folder else [target]
    if clash := _sources(inputs) & {path.resolve() for path in outputs}:
        raise BadInput(f"{clash.pop()} is an input, and would be overwritten. Choose another -o.")
    succeeded = True
    for request, destination in zip(requests, outputs, strict=True):
        source = request.files[0].path if len(request.files) == 1 else request.name
        try:
            destination.parent.mkdir(parents=True, exist_ok=True)
            with (
                client.send(task.name, operation.verb, request.files, options) as answer,
                destination.open("wb") as file,
            ):
                shutil.copyfileobj(answer.content, file)
            if options["format"] == "geotiff" and not to_folder and destination.is_file():
                update_sidecar(destination)
            if share := answer.headers.get(FAMILIAR_HEADER):
                click.echo(f"{float(share):.0%} of the scene resembles the model's training data.", err=True)
            if answer.headers.get(segmenting.FAMILIAR_HEADER) == "false":
                click.echo(f"The target in {source} is unlike the model's training data.", err=True)
            click.echo(destination)
        except (BadInput, ServerError) as error:
            click.echo(f"Error: {source}: {error}", err=True)
            succeeded = False
    return succeeded


def _sources(inputs: Sequence[Path]) -> set[Path]:
    return {file.path.resolve() for file in local_files(inputs)}


def _format(operation: Operation[Any], options: Mapping[str, str], target: Path, to_folder: bool) -> str:
    by_suffix = {suffix: name for name in operation.formats for suffix in ENCODINGS[name].suffixes}
    if to_folder:
        if target.suffix.lower() in by_suffix and not target.is_dir():
            raise BadInput(f"Several inputs give several results, so -o must be a folder, not {target}.")
        return options.get("format", operation.formats[0])
    if chosen := options.get("format") or by_suffix.get(target.suffix.lower()):
        return chosen
    raise BadInput(f"End {target} in one of {', '.join(by_suffix)}, or in / for a folder.")


def _stems(requests: Sequence[InputGroup]) -> list[str]:
    """A name for each request. Names that would clash, like those of a/T3 and b/T3, take in their folders."""
    paths = [Path(os.path.normpath(request.name)) for request in requests]
    stems = [path.name for path in paths]
    if len(set(stems)) < len(stems):
        stems = ["-".join(path.relative_to(os.path.commonpath(paths)).parts) for path in paths]
    if len(set(stems)) < len(stems):  # such as a.png and a.npy
        stems = [
            f"{stem or path.name}{Path(request.files[0].name).suffix}"
            for stem, path, request in zip(stems, paths, requests, strict=True)
        ]
    if len(set(stems)) < len(stems):
        raise BadInput("Two inputs would give results of the same name. Run them separately.")
    return stems
