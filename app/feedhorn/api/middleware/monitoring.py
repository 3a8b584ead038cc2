"""Gives each request an id, counts and logs it, and answers errors that no inner layer has handled."""

import logging
import os
import re
import time
from collections.abc import Collection
from functools import cache
from typing import Any

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from feedhorn.api import metrics
from feedhorn.api.middleware.root_path import route_path
from feedhorn.api.problems import respond, status_of
from feedhorn.core import logs

ID_HEADER = b"x-request-id"
PLAIN_ID = re.compile(rb"[\w.:/=+-]{1,128}")

logger = logging.getLogger("feedhorn.requests")


class Monitoring:
    """Unless `log_all` is set, the log leaves out 503s and successful GETs and small requests."""

    def __init__(self, app: ASGIApp, task_routes: Collection[str], log_all: bool) -> None:
        self._app, self._task_routes, self._log_all = app, task_routes, log_all

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 0
        headers = scope["header_map"] = dict(scope["headers"])  # the inner layers read this too
        given = headers.get(ID_HEADER)
        request_id = given if given and PLAIN_ID.fullmatch(given) else os.urandom(8).hex().encode()
        logs.request_id.set(request_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (ID_HEADER, request_id)]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            if status_of(error) == 500:
                logger.exception("A request failed.")
            if not status:
                response = await respond(Request(scope, receive), error)
                await response(scope, receive, send_with_id)
        finally:
            self._record(scope, status or 499, time.perf_counter() - start)
        return None

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        path, method = route_path(scope), scope["method"]
        count, observe = _meters(path if path in self._task_routes else _template(scope), status)
        count()
        observe(seconds)
        is_routine = status < 400 and (method == "GET" or "in_memory" in scope)
        if self._log_all or not (is_routine or status == 503):
            fields = {"method": method, "path": path, "status": status, "seconds": round(seconds, 4)}
            logger.info("%s %s %d", method, ascii(path)[1:-1], status, extra=fields)


def _template(scope: Scope) -> str:
    """Return the route's template for use as a metric's label, since real paths would give unlimited labels."""
    return getattr(scope.get("route"), "path", "other")


@cache
def _meters(route: str, status: int) -> tuple[Any, Any]:
    """Return the functions that count a request and record its duration."""
    return metrics.REQUESTS.labels(route, status).inc, metrics.DURATION.labels(route).observe
