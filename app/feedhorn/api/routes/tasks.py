"""Makes a route for each operation of each task."""

import asyncio
import inspect
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from feedhorn.api.lanes import Slot, UnpackedBody
from feedhorn.api.named_scenes import receive_scene, source_parameters
from feedhorn.api.queries import openapi_parameters, parse_query
from feedhorn.api.replies import response_of
from feedhorn.api.routes.jobs import ASYNC_PARAMETERS, Reservation, wants_job
from feedhorn.api.uploads import BINARY, only_file, openapi_body
from feedhorn.api.worker import worker_of
from feedhorn.jobs.staging import stage
from feedhorn.jobs.status import Job
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import ENCODINGS, Operation, Options, Task


def task_router() -> APIRouter:
    router = APIRouter()
    for task in all_tasks().values():
        for operation in task.operations:
            _add_route(router, task, operation)
    return router


def _add_route(router: APIRouter, task: Task, operation: Operation[Any]) -> None:
    named = source_parameters(operation.parts) if task.takes_scenes else []
    sources = tuple(parameter["name"] for parameter in named)

    async def endpoint(request: Request) -> Response:
        worker = worker_of(request)
        options = parse_query(request, operation.options, besides=sources)
        model = getattr(options, "model", None)
        if model:
            worker.engine.catalog.get(model, task.name)  # an unknown model is refused before the upload
        call = _OperationCall(request, task, operation, options, stem=model or operation.verb)
        return await worker.lanes.answer(request, operation, call.unpack, call.answer_in_slot)

    status = 201 if operation.makes_model else 200
    files = {ENCODINGS[name].media_type: {"schema": BINARY} for name in operation.formats if name != "json"}
    responses: dict[int | str, dict[str, Any]] = {status: {"content": files}}
    parameters = openapi_parameters(operation.options)
    if task.takes_scenes:
        responses[202] = {"model": Job, "description": "The job"}
        parameters += [*named, *ASYNC_PARAMETERS]
    body = openapi_body(operation.parts, operation.required_parts, task.takes_scenes)
    router.add_api_route(
        task.route(operation),
        endpoint,
        methods=["POST"],
        name=f"{task.name}_{operation.verb}",
        tags=[task.name],
        summary=operation.summary,
        description=inspect.getdoc(operation.run),
        response_model=operation.document,
        status_code=status,
        responses=responses,
        openapi_extra={"parameters": parameters, "requestBody": body},
    )


@dataclass(slots=True)
class _OperationCall:
    """A request to an operation, whose body is yet to be read. `stem` names a reply that is a file."""

    request: Request
    task: Task
    operation: Operation[Any]
    options: Options
    stem: str

    def unpack(self, body: bytes) -> UnpackedBody | None:
        file = only_file(body, self.request.scope["header_map"].get(b"content-type"))
        if file is None:
            return None
        return UnpackedBody([file], self.options, lambda replies: response_of(replies[0], self.stem))

    async def answer_in_slot(self, slot: Slot) -> Response:
        """Check what can be checked before the upload, receive the files, and run the operation or submit a job."""
        request, task, operation, options = self.request, self.task, self.operation, self.options
        worker = worker_of(request)
        job = None
        if task.takes_scenes and wants_job(request):
            job = await asyncio.to_thread(Reservation, request)
        if operation.check and not (job and job.is_repeat):  # a repeated fit would find the model that it made
            operation.check(options, worker.engine)
        files = await receive_scene(request, slot, operation.parts)
        if job:
            block_pixels = worker.settings.block_pixels
            staging = partial(stage, task, operation.verb, options, files, worker.engine, slot.workspace, block_pixels)
            return await asyncio.to_thread(job.accept, staging)
        reply = await slot.run(partial(operation.run, files, options, worker.engine, slot.workspace))
        return response_of(reply, self.stem)
