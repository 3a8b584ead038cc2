"""Turns errors into RFC 9457 problem documents, or under /v2 into the Open Inference Protocol's error object."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from feedhorn import errors
from feedhorn.api.middleware.root_path import route_path

MEDIA_TYPE = "application/problem+json"
LINGER_SECONDS = 30
STATUSES = {**errors.STATUSES, ClientDisconnect: 499}
HEADERS = {401: {"www-authenticate": "Bearer"}, 408: {"connection": "close"}, 503: {"retry-after": "1"}}
TITLES = {status.value: status.phrase for status in HTTPStatus} | {499: "Client Closed Request"}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the fix.")


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, description in {"4XX": "The request was refused", "5XX": "The server failed, or is busy (503)"}.items()
}


def handle_errors(app: FastAPI) -> None:
    # Starlette raises a plain `Exception` again after its handler, so it is also logged.
    for kind in (*STATUSES, HTTPException, Exception):
        app.add_exception_handler(kind, respond)


def status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    if isinstance(error, OSError) and error.errno in errors.DISK_FULL:
        return 507
    return next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), 500)


async def respond(request: Request, error: Exception) -> JSONResponse:
    status, detail = status_of(error), str(error)
    headers: Mapping[str, str] | None = HEADERS.get(status)
    if isinstance(error, HTTPException):
        detail = f"{error.detail}: {request.method} {request.scope['path']}. /docs lists the routes."
        headers = error.headers
    elif status == 507:
        detail = str(errors.DiskFull())
    elif status == 500 and not isinstance(error, errors.JobFailed):
        detail = "The server failed; its log has the reason."
    if route_path(request.scope).startswith("/v2"):
        return _ErrorResponse(request, {"error": detail}, 400 if status in (415, 422) else status, headers)
    problem = Problem(title=TITLES[status], status=status, detail=detail)
    return _ErrorResponse(request, problem.model_dump(), status, headers, MEDIA_TYPE)


class _ErrorResponse(JSONResponse):
    """An error's response, which reaches even a client that is still uploading.

    Closing a connection in mid-upload resets it, and clients such as urllib then never see the reply.
    So where the connection is to close, the reply goes out at once, and the rest of the upload is discarded first.
    """

    def __init__(self, request: Request, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._request = request

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = self._request.headers
        closes = headers.get("connection", "").lower() == "close" or scope["http_version"] == "1.0"
        if not closes or "expect" in headers:
            return await super().__call__(scope, receive, send)
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        # A RuntimeError means that the body has already been read.
        with suppress(ClientDisconnect, TimeoutError, errors.Stalled, RuntimeError):
            async with asyncio.timeout(LINGER_SECONDS):
                async for _ in self._request.stream():
                    pass
        return await send({"type": "http.response.body"})
