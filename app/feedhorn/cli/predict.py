"""`feedhorn predict`: where results go, and running each request here or on a server."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from feedhorn.errors import BadInput, ServerError
from feedhorn.formats.files import LocalFile, local_files
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks, task_of
from feedhorn.tasks.base import ENCODINGS, FileReply, Task

Run = Callable[[Sequence[LocalFile], Mapping[str, str], Path], object]


def predict(
    model: str, inputs: Sequence[Path], output: str | None, options: Mapping[str, str], place: Settings | str
) -> bool:
    """`place` is a server's URL, or settings for this process. A bad input is named and the rest still run."""
    with _on_server(model, place) if isinstance(place, str) else _in_process(model, place) as (task, run):
        requests = task.group_inputs(inputs)
        to_folder = output is None or len(requests) > 1 or output.endswith(("/", os.sep)) or Path(output).is_dir()
        target = Path(output or ".")
        options = {**options, "model": model, "format": _format(task, options, target, to_folder)}
        task.predict.options.parse(options)
        ending = f"-{model}{ENCODINGS[options['format']].suffixes[0]}"
        outputs = [target / (stem + ending) for stem in _stems(requests)] if to_folder else [target]
        if clash := _sources(inputs) & {path.resolve() for path in outputs}:
            raise BadInput(f"{clash.pop()} is an input, and would be overwritten. Choose another -o.")
        succeeded = True
        for paths, destination in zip(requests, outputs, strict=True):
            try:
                destination.parent.mkdir(parents=True, exist_ok=True)
                run(local_files(paths), options, destination)
                click.echo(destination)
            except (BadInput, ServerError) as error:
                click.echo(f"Error: {paths[0]}: {error}", err=True)
                succeeded = False
        return succeeded


def _sources(inputs: Sequence[Path]) -> set[Path]:
    return {file.path.resolve() for file in local_files(inputs)}


def _format(task: Task, options: Mapping[str, str], target: Path, to_folder: bool) -> str:
    by_suffix = {suffix: name for name in task.predict.formats for suffix in ENCODINGS[name].suffixes}
    if to_folder:
        if target.suffix.lower() in by_suffix and not target.is_dir():
            raise BadInput(f"Several inputs give several results, so -o must be a folder, not {target}.")
        return options.get("format", task.predict.formats[0])
    if chosen := options.get("format") or by_suffix.get(target.suffix.lower()):
        return chosen
    raise BadInput(f"End {target} in one of {', '.join(by_suffix)}, or in / for a folder.")


def _stems(requests: list[list[Path]]) -> list[str]:
    """A name for each request. Names that would clash, like those of a/T3 and b/T3, take in their folders."""
    paths = [Path(os.path.abspath(paths[0] if len(paths) == 1 else paths[0].parent)) for paths in requests]  # noqa: PTH100
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    if len(set(stems)) < len(stems):
        stems = ["-".join(path.relative_to(os.path.commonpath(paths)).parts) for path in paths]
    if len(set(stems)) < len(stems):
        raise BadInput("Two inputs would give results of the same name. Run them separately.")
    return stems


@contextmanager
def _in_process(model: str, settings: Settings) -> Iterator[tuple[Task, Run]]:
    with open_engine(settings) as engine:
        task = task_of(engine.catalog.get(model))

        def run(files: Sequence[LocalFile], options: Mapping[str, str], output: Path) -> None:
            with engine.workspace() as workspace:
                reply = task.predict.run(files, task.predict.options.parse(options), engine, workspace)
                if isinstance(reply, FileReply):
                    shutil.copyfile(reply.path, output)
                else:
                    output.write_text(reply.model_dump_json(indent=2), "utf-8")

        yield task, run


@contextmanager
def _on_server(model: str, url: str) -> Iterator[tuple[Task, Run]]:
    from feedhorn.client import Client  # local work does without the import of an HTTP library

    client = Client(url)
    task = all_tasks()[client.task_of(model)]
    yield task, lambda files, options, output: client.post(task.route(task.predict), files, options, output)
