"""Runs the client's work in this process."""

import io
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

from feedhorn.bundles.archive import pack
from feedhorn.client.backend import RawReply, without_stored
from feedhorn.client.inputs import Sendable
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.labels.regions import LoadedRegions, Regions, with_revision
from feedhorn.io.sources.files import File
from feedhorn.io.sources.memory import BufferFile
from feedhorn.io.sources.remote import RemoteFile, remote_files
from feedhorn.runtime.devices import select_devices
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.store.description import SceneDescription
from feedhorn.store.regions import read_regions, write_regions
from feedhorn.store.scenes import SceneStore
from feedhorn.store.writing import StoreOptions
from feedhorn.tasks import task_of
from feedhorn.tasks.base import FileReply, MemoryReply, ModelDescription, Task
from feedhorn.tasks.importing import import_bundle
from feedhorn.tasks.polsar.labelling import FeatureOptions
from feedhorn.urls import Url


class Local:
    def __init__(self, settings: Settings) -> None:
        self._engine = Engine(settings, select_devices(settings.device)[0])
        self._scenes = SceneStore(settings)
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

    def store_scene(self, files: Sequence[Sendable | Url], options: Mapping[str, str]) -> SceneDescription:
        parsed = StoreOptions.parse(without_stored(options))
        self._scenes.remove_expired()
        with self._opened(files, options) as (inputs, workspace):
            return self._scenes.add(inputs, parsed, workspace)

    def scenes(self) -> list[SceneDescription]:
        return self._scenes.all()

    def scene(self, scene_id: str) -> SceneDescription:
        return self._scenes.get(scene_id)

    def delete_scene(self, scene_id: str) -> None:
        self._scenes.delete(scene_id)

    def regions(self, scene_id: str) -> Regions:
        with self._scenes.using(scene_id) as folder:
            return Regions.parse(with_revision(folder.regions_file.read_bytes()))

    def save_regions(self, scene_id: str, regions: Regions) -> str:
        with self._engine.workspace() as workspace, self._scenes.using(scene_id) as folder:
            return folder.save_regions(Regions.parse(regions.content()), str(regions.revision), workspace)

    def read_regions(self, scene_id: str, files: Sequence[Sendable], options: Mapping[str, str]) -> LoadedRegions:
        with self._opened(files, {}) as (inputs, workspace), self._scenes.using(scene_id) as folder:
            return read_regions(folder, inputs, FeatureOptions.parse(options), workspace)

    def export_regions(self, scene_id: str, format_: str) -> bytes:
        with self._engine.workspace() as workspace, self._scenes.using(scene_id) as folder:
            return write_regions(folder, format_, workspace).read_bytes()

    @contextmanager
    def send(
        self, task: Task, verb: str, files: Sequence[Sendable | Url], options: Mapping[str, str]
    ) -> Iterator[RawReply]:
        operation = task.operation(verb)
        parsed = operation.options.parse(without_stored(options))
        if operation.check:
            operation.check(parsed, self._engine)
        with self._opened(files, options) as (inputs, workspace):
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

    @contextmanager
    def _opened(
        self, files: Sequence[Sendable | Url], options: Mapping[str, str]
    ) -> Iterator[tuple[list[File], Workspace]]:
        """Open a request's files in a workspace, after those of the stored scene that its options name."""
        if "regions" in options and "scene" not in options:
            raise BadInput("Regions belong to a stored scene. Give that as the scene, or give other labels.")
        with self._engine.workspace() as workspace, ExitStack() as resources:
            urls = [file for file in files if isinstance(file, Url)]
            local = [file for file in files if not isinstance(file, Url)]
            inputs: list[File] = [*self._at_urls(urls, workspace, resources)]
            if "scene" in options:
                inputs += self._scenes.files(options["scene"], options.get("regions"), workspace)
            inputs += [file.within(workspace) if isinstance(file, BufferFile) else file for file in local]
            yield inputs, workspace

    def _at_urls(self, urls: Sequence[Url], workspace: Workspace, resources: ExitStack) -> list[RemoteFile]:
        """Open the files at the URLs. Any address is allowed, since this is the caller's own process."""
        if not urls:
            return []
        from feedhorn.io.sources.fetcher import Fetcher  # other local work needs no HTTP client

        return remote_files(urls, resources.enter_context(closing(Fetcher(None, self._cloud_metadata))), workspace)
