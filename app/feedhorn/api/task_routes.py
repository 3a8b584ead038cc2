"""A route for each operation of each task."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.datastructures import QueryParams

from feedhorn.api.uploads import BINARY, receive_files, request_body
from feedhorn.api.worker import worker_of
from feedhorn.errors import BadInput, Forbidden
from feedhorn.formats.workspace import Workspace
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import ENCODINGS, FileReply, MemoryReply, ModelDescription, Operation, Options, OptionsT, Task


def task_router() -> APIRouter:
    router = APIRouter()
    for task in all_tasks().values():
        for operation in task.operations:
            files = {ENCODINGS[name].media_type: {"schema": BINARY} for name in operation.formats if name != "json"}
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
                responses={status: {"content": files}},
                openapi_extra={"parameters": _parameters(operation), "requestBody": request_body(operation.parts)},
            )
    return router


def parse_query(options: type[OptionsT], query: QueryParams) -> OptionsT:
    if len(query) < len(query.multi_items()):
        raise BadInput("An option is given twice. Give each once.")
    return options.parse(dict(query))


async def _workspace(request: Request) -> AsyncIterator[Workspace]:
    """It lasts until the reply has been sent."""
    async with worker_of(request).workspace() as workspace:
        yield workspace


def _endpoint(task: Task, operation: Operation[Any]) -> Callable[..., Awaitable[Any]]:
    async def endpoint(
        request: Request, response: Response, workspace: Annotated[Workspace, Depends(_workspace)]
    ) -> Any:
        worker = worker_of(request)
        query = request.query_params
        options = parse_query(operation.options, query)
        if "model" in query:  # refused before the upload rather than after
            worker.engine.catalog.get(query["model"], task.name)
        if operation.makes_model and request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise Forbidden("A web page of another origin may not add or replace a model.")
        if operation.check:
            operation.check(options, worker.engine)
        files = await receive_files(request, workspace, worker.settings.max_upload_bytes, operation.parts)
        reply = await worker.run_scene(partial(operation.run, files, options, worker.engine, workspace))
        if isinstance(reply, ModelDescription):
            response.headers["location"] = f"/v1/models/{reply.name}"
        return reply if isinstance(reply, BaseModel) else file_response(reply, options, operation)

    return endpoint


def file_response(reply: FileReply | MemoryReply, options: Options, operation: Operation[Any]) -> Response:
    encoding = ENCODINGS[reply.format]
    name = getattr(options, "model", operation.verb) + encoding.suffixes[0]
    if isinstance(reply, FileReply):
        return FileResponse(reply.path, headers=reply.headers, media_type=encoding.media_type, filename=name)
    return Response(
        reply.content, 200, {"content-disposition": f'attachment; filename="{quote(name)}"'}, encoding.media_type
    )


def _parameters(operation: Operation[Any]) -> list[dict[str, Any]]:
    schema = operation.options.model_json_schema()
    required = schema.get("required", ())
    return [
        {
            "name": name,
            "in": "query",
            "required": name in required,
            "description": field["description"],
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]
