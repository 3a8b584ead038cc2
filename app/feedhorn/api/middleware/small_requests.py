"""A short way through the service for a request of one small file: in memory, on the event loop, past the router."""

import asyncio
from contextlib import suppress
from functools import lru_cache, partial

from pydantic import BaseModel
from starlette.datastructures import QueryParams
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from feedhorn.api.protocol.inference import Call
from feedhorn.api.protocol.routes import INFER, INFER_TEMPLATE
from feedhorn.api.queries import parse_query
from feedhorn.api.replies import file_response
from feedhorn.api.uploads import STALL_SECONDS, only_file, stalled
from feedhorn.api.worker import overloaded
from feedhorn.errors import FeedhornError
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import Options

SMALL_BYTES = 2**20
AT_ONE_TURN = 16
QUEUE_FACTOR = 8  # so many small requests may wait for each large one that may


class SmallRequests:
    """Whatever does not simply succeed here goes on to the ordinary route, which alone words the refusals."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._max_bytes = min(SMALL_BYTES, settings.max_upload_bytes)
        self._room = QUEUE_FACTOR * settings.max_queue
        self._pace = asyncio.Semaphore(AT_ONE_TURN)
        self._operations = {
            task.route(operation): (lru_cache(256)(partial(_parse, operation.options)), operation)
            for task in all_tasks().values()
            for operation in task.operations
            if operation.run_small
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or not (scope["path"] in self._operations or INFER.fullmatch(scope["path"])):
            return await self._app(scope, receive, send)
        headers = scope["header_map"]
        if not 0 < int(headers.get(b"content-length", 0)) <= self._max_bytes:
            return await self._app(scope, receive, send)
        if not self._room:
            raise overloaded()
        self._room -= 1
        try:
            async with self._pace:  # all that have arrived are counted first, and the loop's turns stay short
                await asyncio.sleep(0)
            if (body := await _receive_all(receive)) is None:
                return None
            response = await self._answer(scope, body)
        finally:
            self._room += 1
        if response:
            return await response(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send)

    async def _answer(self, scope: Scope, body: bytes) -> Response | None:
        engine, headers = scope["state"]["worker"].engine, scope["header_map"]
        with suppress(FeedhornError):
            if found := INFER.fullmatch(scope["path"]):
                scope["template"] = INFER_TEMPLATE
                if scope["query_string"]:
                    return None
                return await Call.parse(engine, found[1], memoryview(body), headers).run_small()
            parse, operation = self._operations[scope["path"]]
            if operation.run_small and (file := only_file(body, headers.get(b"content-type"))):
                options = parse(scope["query_string"])
                reply = await operation.run_small(file, options, engine)
                if isinstance(reply, BaseModel):
                    return Response(reply.model_dump_json(), media_type="application/json")
                return file_response(reply, getattr(options, "model", operation.verb))
        return None


async def _receive_all(receive: Receive) -> bytes | None:
    """None if the client has left."""
    try:
        async with asyncio.timeout(STALL_SECONDS):
            messages = [await receive()]
            while messages[-1].get("more_body"):
                messages.append(await receive())
    except TimeoutError:
        raise stalled() from None
    return None if messages[-1]["type"] == "http.disconnect" else b"".join([message["body"] for message in messages])


def _parse(options: type[Options], query: bytes) -> Options:
    return parse_query(options, QueryParams(query).multi_items())
