"""A route for each operation of each task."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from feedhorn.api.named_scenes import files_at
from feedhorn.api.queries import parameters, parse_query
from feedhorn.api.replies import file_response
from feedhorn.api.routes.jobs import ASYNC_PARAMETERS, Reservation, wants_job
from feedhorn.api.uploads import BINARY, receive_files, request_body
from feedhorn.api.worker import Turn, take_turn, worker_of
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import MAIN_PART
from feedhorn.jobs.staging import stage
from feedhorn.jobs.status import Job
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import ENCODINGS, ModelDescription, Operation, Task

ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"model": Job, "description": "The job"}}
PATH_PARAMETER = {
    "name": "path",
    "in": "query",
    "description": "In place of an upload, the scene's file or folder on the server, if its operator allows that.",
    "schema": {"type": "string"},
}


def task_router() -> APIRouter:
    router = APIRouter()
    for task in all_tasks().values():
        for operation in task.operations:
            files = {ENCODINGS[name].media_type: {"schema": BINARY} for name in operation.formats if name != "json"}
            options = parameters(operation.options) + [PATH_PARAMETER, *ASYNC_PARAMETERS] * task.takes_scenes
            router.add_api_route(
                task.route(operation),
                _endpoint(task, operation),
                methods=["POST"],
                name=f"{task.name}_{operation.verb}",
                tags=[task.name],
                summary=operation.summary,
                description=inspect.getdoc(operation.run),
                response_model=operation.document,
                status_code=(status := 201 if operation.makes_model else 200),
                responses={status: {"content": files}, **(ACCEPTED if task.takes_scenes else {})},
                openapi_extra={"parameters": options, "requestBody": request_body(operation.parts, task.takes_scenes)},
            )
    return router


def _endpoint(task: Task, operation: Operation[Any]) -> Callable[..., Awaitable[Any]]:
    async def endpoint(request: Request, response: Response, turn: Annotated[Turn, Depends(take_turn)]) -> Any:
        """All that can be refused before the upload is."""
        worker, pairs = worker_of(request), request.query_params.multi_items()
        engine, settings = worker.engine, worker.settings
        if (path := request.query_params.get("path") if task.takes_scenes else None) is not None:
            pairs.remove(("path", path))
        options = parse_query(operation.options, pairs)
        if name := getattr(options, "model", None):
            engine.catalog.get(name, task.name)
        job = await asyncio.to_thread(Reservation, request) if task.takes_scenes and wants_job(request) else None
        if operation.check and not (job and job.is_repeat):  # a repeated fit would find the model that it made
            operation.check(options, engine)
        named = [] if path is None else await asyncio.to_thread(files_at, path, settings)
        files = await receive_files(request, turn.workspace, settings.max_upload_bytes, operation.parts)
        if path is not None:
            if any(file.part == MAIN_PART and file.size for file in files):
                raise BadInput("The request has both a path and an uploaded scene. Send one of them.")
            files = [*named, *(file for file in files if file.part != MAIN_PART)]
        if job:
            staging = partial(
                stage, task, operation.verb, options, files, engine, turn.workspace, settings.block_pixels
            )
            return await asyncio.to_thread(job.accept, staging)
        reply = await turn.run(partial(operation.run, files, options, engine, turn.workspace))
        if isinstance(reply, ModelDescription):
            response.headers["location"] = f"/v1/models/{reply.name}"
        return reply if isinstance(reply, BaseModel) else file_response(reply, name or operation.verb)

    return endpoint
