"""The one table from failures to statuses, and RFC 9457 problem documents."""

from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from feedhorn.errors import (
    DISK_FULL,
    BadInput,
    BadRequest,
    Conflict,
    Forbidden,
    TooLarge,
    UnknownModel,
    UnsupportedFormat,
)

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[Exception], int] = {
    BadRequest: 400,
    ClientDisconnect: 400,
    Forbidden: 403,
    UnknownModel: 404,
    Conflict: 409,
    TooLarge: 413,
    UnsupportedFormat: 415,
    BadInput: 422,
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the fix.")


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "A refusal", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
}


def handle_errors(app: FastAPI) -> None:
    for kind in (*STATUSES, HTTPException, Exception):  # Starlette logs what reaches the last
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> JSONResponse:
    if not isinstance(error, TooLarge):
        await _let_sender_finish(request)
    if isinstance(error, HTTPException):
        detail = f"{error.detail}: {request.method} {request.url.path}. /docs lists the routes."
        return _problem(error.status_code, detail, error.headers)
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return _problem(507, "The server's data folder is full. Its operator must free space there.")
    if status := next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), None):
        return _problem(status, str(error))
    return _problem(500, "The server failed; its log has the reason.")


async def _let_sender_finish(request: Request) -> None:
    """Closing a connection in mid-upload resets it, and clients such as urllib then never see the reply."""
    closes = request.headers.get("connection", "").lower() == "close" or request.scope["http_version"] == "1.0"
    if closes and "expect" not in request.headers:
        with suppress(ClientDisconnect, RuntimeError):  # the latter: the body has been read already
            async for _ in request.stream():
                pass


def _problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(problem.model_dump(), status, headers, MEDIA_TYPE)
