"""The interface through which the client runs its work, in this process or on a server."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Protocol

from feedhorn.client.inputs import Sendable
from feedhorn.io.labels.regions import LoadedRegions, Regions
from feedhorn.store.description import SceneDescription
from feedhorn.tasks.base import ModelDescription, Task
from feedhorn.urls import Url


@dataclass(frozen=True)
class RawReply:
    content: IO[bytes]
    headers: Mapping[str, str]


class Backend(Protocol):
    def models(self) -> list[ModelDescription]: ...

    def model(self, name: str) -> ModelDescription: ...

    def sample(self, name: str) -> bytes: ...

    def delete_model(self, name: str) -> None: ...

    def export_model(self, name: str) -> bytes: ...

    def import_model(self, file: Sendable, name: str, overwrite: bool) -> ModelDescription: ...

    def store_scene(self, files: Sequence[Sendable | Url], options: Mapping[str, str]) -> SceneDescription: ...

    def scenes(self) -> list[SceneDescription]: ...

    def scene(self, scene_id: str) -> SceneDescription: ...

    def delete_scene(self, scene_id: str) -> None: ...

    def regions(self, scene_id: str) -> Regions: ...

    def save_regions(self, scene_id: str, regions: Regions) -> str: ...

    def read_regions(self, scene_id: str, files: Sequence[Sendable], options: Mapping[str, str]) -> LoadedRegions: ...

    def export_regions(self, scene_id: str, format_: str) -> bytes: ...

    def send(
        self, task: Task, verb: str, files: Sequence[Sendable | Url], options: Mapping[str, str]
    ) -> AbstractContextManager[RawReply]: ...

    def close(self) -> None: ...


def without_stored(options: Mapping[str, str]) -> dict[str, str]:
    """Return an operation's own options, without those that name a stored scene and its regions."""
    return {name: value for name, value in options.items() if name not in ("scene", "regions")}
