"""Runs an inference request on the code of the model's own route."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from fastapi import Response

from feedhorn.api.protocol.messages import Inference, Parameters, decode, encode
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.sources.files import MemoryFile
from feedhorn.io.sources.memory import BufferFile
from feedhorn.runtime.engine import Engine
from feedhorn.tasks import task_of
from feedhorn.tasks.base import Task
from feedhorn.tasks.tensors import Signature

SMALL_ITEMS = 4  # more would hold up the event loop


@dataclass(frozen=True)
class Call:
    engine: Engine
    task: Task
    signature: Signature
    inference: Inference
    options: Any
    requests: list[list[BufferFile]]

    @classmethod
    def parse(cls, engine: Engine, model: str, body: memoryview, headers: Mapping[bytes, bytes]) -> Self:
        bundle = engine.catalog.get(model)
        task = task_of(bundle)
        signature = task.signature(bundle.manifest)
        inference, tensors = decode(body, headers, signature)
        if taken := {"model", "format", "thumbnails"} & inference.options.keys():
            raise BadInput(f"There is no parameter {taken.pop()!r} here.")
        options = task.predict.options.parse(
            {**signature.defaults, **inference.options, **signature.options, "model": model}
        )
        return cls(engine, task, signature, inference, options, signature.requests(tensors))

    def run(self, workspace: Workspace) -> Response:
        def run(files: Sequence[BufferFile]) -> Any:
            return self.task.predict.run(
                [file.within(workspace) for file in files], self.options, self.engine, workspace
            )

        requests = self.requests
        return self._respond(workspace.threads.map(run, requests) if len(requests) > 1 else [run(requests[0])])

    async def run_small(self) -> Response:
        """As with `Operation.run_small`, any `FeedhornError` leaves the request to `run`."""
        files, run = [file for request in self.requests for file in request], self.task.predict.run_small
        if not run or len(files) > SMALL_ITEMS:
            raise TooLarge("The request is too large for the event loop.")
        calls = [run(MemoryFile(file.name, file.read()), self.options, self.engine) for file in files]
        return self._respond([await calls[0]] if len(calls) == 1 else await asyncio.gather(*calls))

    def _respond(self, replies: Sequence[Any]) -> Response:
        headers = getattr(replies[0], "headers", {})
        remarks: Parameters = {
            name.lower().removeprefix("feedhorn-").replace("-", "_"): float(value) for name, value in headers.items()
        }
        return encode(self.options.model, self.inference, self.signature, self.signature.answer(replies), remarks)
