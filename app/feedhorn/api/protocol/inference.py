"""Answers an inference request with the operation that serves the model's own route."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from fastapi import Request, Response

from feedhorn.api.lanes import SMALL_FILES, Slot, UnpackedBody
from feedhorn.api.protocol.messages import InferenceRequest, Parameters, decode, encode
from feedhorn.api.uploads import receive_files
from feedhorn.api.worker import worker_of
from feedhorn.bundles.bundle import Bundle
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, BadRequest
from feedhorn.io.sources.files import MemoryFile
from feedhorn.io.sources.memory import BufferFile
from feedhorn.runtime.engine import Engine
from feedhorn.tasks import task_of
from feedhorn.tasks.base import FileReply, Operation, Reply
from feedhorn.tasks.tensors import Signature

RESERVED_OPTIONS = {"model", "format", "thumbnails"}  # the path names the model, and the reply is always tensors


async def answer_inference(request: Request, bundle: Bundle) -> Response:
    worker, headers = worker_of(request), request.scope["header_map"]

    def unpack(body: bytes) -> UnpackedBody | None:
        return InferenceCall.parse(bundle, memoryview(body), headers).unpacked()

    async def answer_in_slot(slot: Slot) -> Response:
        files = await receive_files(request, slot.workspace, worker.settings.max_upload_bytes, ())
        if len(files) != 1 or not files[0].size:
            raise BadRequest("The body is not an inference request. Send JSON with `inputs`.")

        def run() -> Response:
            body = np.memmap(files[0].path, mode="r").data
            return InferenceCall.parse(bundle, body, headers).run(worker.engine, slot.workspace)

        return await slot.run(run)

    return await worker.lanes.answer(request, task_of(bundle).predict, unpack, answer_in_slot)


@dataclass(frozen=True)
class InferenceCall:
    """An inference request, converted to the options and the files of one or more calls of an operation."""

    operation: Operation[Any]
    signature: Signature
    inference: InferenceRequest
    options: Any
    requests: list[list[BufferFile]]

    @classmethod
    def parse(cls, bundle: Bundle, body: memoryview, headers: Mapping[bytes, bytes]) -> Self:
        task = task_of(bundle)
        signature = task.signature(bundle.manifest)
        inference, tensors = decode(body, headers, signature)
        if reserved := RESERVED_OPTIONS & inference.options.keys():
            raise BadInput(f"An inference request cannot have the parameter {reserved.pop()!r}. Leave it out.")
        given = {**signature.defaults, **inference.options, **signature.options, "model": bundle.name}
        return cls(task.predict, signature, inference, task.predict.options.parse(given), signature.requests(tensors))

    def unpacked(self) -> UnpackedBody | None:
        """Return the files in memory, unless there are too many for the event loop."""
        files = [file for request in self.requests for file in request]
        if len(files) > SMALL_FILES:
            return None
        return UnpackedBody([MemoryFile(file.name, file.read()) for file in files], self.options, self._respond)

    def run(self, engine: Engine, workspace: Workspace) -> Response:
        def run_one(files: Sequence[BufferFile]) -> Reply:
            return self.operation.run([file.within(workspace) for file in files], self.options, engine, workspace)

        if len(self.requests) == 1:
            return self._respond([run_one(self.requests[0])])
        return self._respond(workspace.threads.map(run_one, self.requests))

    def _respond(self, replies: Sequence[Reply]) -> Response:
        """Encode the outputs. A header such as Feedhorn-Familiar-Share becomes the parameter `familiar_share`."""
        headers = replies[0].headers if isinstance(replies[0], FileReply) else {}
        parameters: Parameters = {
            name.lower().removeprefix("feedhorn-").replace("-", "_"): float(value) for name, value in headers.items()
        }
        return encode(self.options.model, self.inference, self.signature, self.signature.answer(replies), parameters)
