"""The interface through which the client runs its work, in this process or on a server."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Protocol

from feedhorn.client.inputs import Sendable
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

    def send(
        self, task: Task, verb: str, files: Sequence[Sendable | Url], options: Mapping[str, str]
    ) -> AbstractContextManager[RawReply]: ...

    def close(self) -> None: ...
