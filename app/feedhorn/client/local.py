"""Runs the client's work in this process."""

import io
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

from feedhorn.bundles.archive import pack
from feedhorn.client.backend import RawReply
from feedhorn.client.inputs import Sendable
from feedhorn.core.workspace import Workspace
from feedhorn.io.sources.files import File
from feedhorn.io.sources.memory import BufferFile
from feedhorn.io.sources.remote import RemoteFile, remote_files
from feedhorn.runtime.devices import select_devices
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.tasks import task_of
from feedhorn.tasks.base import FileReply, MemoryReply, ModelDescription, Task
from feedhorn.tasks.importing import import_bundle
from feedhorn.urls import Url


class Local:
    def __init__(self, settings: Settings) -> None:
        self._engine = Engine(settings, select_devices(settings.device)[0])
        self._cloud_metadata = settings.cloud_metadata
        self._finalizer = weakref.finalize(self, self._engine.close)  # a notebook seldom closes its client

    def models(self) -> list[ModelDescription]:
        catalog = self._engine.catalog
        return [task_of(bundle).describe(bundle, catalog) for bundle in catalog.bundles.values()]

    def model(self, name: str) -> ModelDescription:
        bundle = self._engine.catalog.get(name)
        return task_of(bundle).describe(bundle, self._engine.catalog)

    def sample(self, name: str) -> bytes:
        return self._engine.catalog.get(name).sample.read_bytes()

    def delete_model(self, name: str) -> None:
        self._engine.catalog.delete(name)

    def export_model(self, name: str) -> bytes:
        return pack(self._engine.catalog.get(name))

    def import_model(self, file: Sendable, name: str, overwrite: bool) -> ModelDescription:
        with self._engine.workspace() as workspace:
            source = file.within(workspace) if isinstance(file, BufferFile) else file
            return import_bundle(source, name, overwrite, self._engine, workspace)

    @contextmanager
    def send(
        self, task: Task, verb: str, files: Sequence[Sendable | Url], options: Mapping[str, str]
    ) -> Iterator[RawReply]:
        operation = task.operation(verb)
        parsed = operation.options.parse(options)
        if operation.check:
            operation.check(parsed, self._engine)
        with self._engine.workspace() as workspace, ExitStack() as resources:
            urls = [file for file in files if isinstance(file, Url)]
            local = [file for file in files if not isinstance(file, Url)]
            inputs: list[File] = [*self._at_urls(urls, workspace, resources)]
            inputs += [file.within(workspace) if isinstance(file, BufferFile) else file for file in local]
            reply = operation.run(inputs, parsed, self._engine, workspace)
            if isinstance(reply, FileReply):
                with reply.path.open("rb") as content:
                    yield RawReply(content, reply.headers)
            elif isinstance(reply, MemoryReply):
                yield RawReply(io.BytesIO(reply.content), reply.headers)
            else:
                yield RawReply(io.BytesIO(reply.model_dump_json().encode()), {})

    def close(self) -> None:
        self._finalizer()

    def _at_urls(self, urls: Sequence[Url], workspace: Workspace, resources: ExitStack) -> list[RemoteFile]:
        """The caller's own process may read any address."""
        if not urls:
            return []
        from feedhorn.io.sources.fetcher import Fetcher  # other local work does without an HTTP client

        return remote_files(urls, resources.enter_context(closing(Fetcher(None, self._cloud_metadata))), workspace)
