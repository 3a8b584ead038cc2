"""Where `feedhorn predict` runs a request: in this process or on a server."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import BinaryIO

import click

from feedhorn.formats.files import LocalFile
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks, task_of
from feedhorn.tasks.base import FileReply, MemoryReply, Task
from feedhorn.tasks.polsar import FAMILIAR_HEADER


@dataclass(frozen=True)
class Place:
    task: Task
    run: Callable[[Sequence[LocalFile], Mapping[str, str]], AbstractContextManager[BinaryIO]]  # opens the reply


@contextmanager
def in_process(model: str, settings: Settings) -> Iterator[Place]:
    with open_engine(settings) as engine:
        task = task_of(engine.catalog.get(model))

        @contextmanager
        def run(files: Sequence[LocalFile], options: Mapping[str, str]) -> Iterator[BinaryIO]:
            with engine.workspace() as workspace:
                reply = task.predict.run(files, task.predict.options.parse(options), engine, workspace)
                if isinstance(reply, FileReply):
                    _tell(reply.headers)
                    with reply.path.open("rb") as file:
                        yield file
                elif isinstance(reply, MemoryReply):
                    yield io.BytesIO(reply.content)
                else:
                    yield io.BytesIO(reply.model_dump_json(indent=2).encode())

        yield Place(task, run)


@contextmanager
def on_server(model: str, url: str) -> Iterator[Place]:
    from feedhorn.client import Client  # local work does without the import of an HTTP library

    with closing(Client(url)) as client:
        task = all_tasks()[client.task_of(model)]

        def run(files: Sequence[LocalFile], options: Mapping[str, str]) -> BinaryIO:
            response = client.post(task.route(task.predict), files, options)
            _tell(response.headers)
            return io.BytesIO(response.content)

        yield Place(task, run)


def _tell(headers: Mapping[str, str]) -> None:
    if share := headers.get(FAMILIAR_HEADER):
        click.echo(f"{float(share):.0%} of the scene resembles the model's training data.", err=True)
