"""Calls the endpoints of operations directly, past FastAPI's router, dependencies and middleware.

The router would call the same endpoint and give the same response, for about 20% more CPU time on a chip's request.
"""

from collections.abc import Sequence
from functools import lru_cache

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from feedhorn.api.middleware.root_path import route_path
from feedhorn.api.problems import respond, status_of


class Shortcut:
    """Calls `routes` directly. Each must be a POST whose endpoint takes only the request and returns a response."""

    def __init__(self, app: ASGIApp, routes: Sequence[APIRoute]) -> None:
        self._app, self._routes = app, routes
        self._match = lru_cache(256)(self._match_path)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match = self._match(route_path(scope)) if scope.get("method") == "POST" else None
        if not match:
            return await self._app(scope, receive, send)
        scope["route"], scope["path_params"] = match
        request = Request(scope, receive)
        try:
            response = await scope["route"].endpoint(request)
        except Exception as error:
            if status_of(error) == 500:
                raise  # `Monitoring` logs it
            response = await respond(request, error)
        await response(scope, receive, send)
        return None

    def _match_path(self, path: str) -> tuple[APIRoute, dict[str, str]] | None:
        for route in self._routes:
            if found := route.path_regex.match(path):
                return route, found.groupdict()
        return None
