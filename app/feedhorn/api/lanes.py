"""Runs each request either on the event loop or in a thread, so that neither kind of work starves the other.

These are a worker's two lanes. The event loop answers a small input itself, since handing it to a thread would cost as
much as the work. Any other request runs in a thread, with a workspace.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any

from fastapi import Request, Response
from starlette.types import Message, Receive, Scope, Send

from feedhorn.api import metrics
from feedhorn.api.uploads import declared_size
from feedhorn.core.memory import POLL_SECONDS, Claim, Shortage
from feedhorn.core.memory_budget import process_budget
from feedhorn.core.stopping import check_stopped, stopping_when
from feedhorn.core.workspace import Workspace
from feedhorn.errors import Unavailable
from feedhorn.io.sources.files import MemoryFile, kind_of
from feedhorn.io.sources.memory import BufferFile
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.tasks.base import Operation, Options, Reply, SmallInput
from feedhorn.tasks.trial import try_out

SMALL_BYTES = 2**20  # a longer body is never held in memory
SMALL_FILES = 4  # more in one request would hold up the event loop
SMALL_QUEUE_FACTOR = 8  # the queue of small requests is this many times as long as that of large ones
SMALL_PER_ITERATION = 16  # the most small requests that start in one iteration of the event loop
LARGE_AT_ONCE = 8  # the most large requests that run at once, sharing the engine's threads
MEMORY_SECONDS = 30  # how long a request waits for memory
PIECE_BYTES = 2**20  # a longer response is sent in pieces of this size
OVERLOADED = "The service is overloaded. Try again shortly."


@dataclass(frozen=True, slots=True)
class UnpackedBody:
    """The files and options in a short body, and the function that makes a response of a reply for each file."""

    files: Sequence[MemoryFile]
    options: Options
    respond: Callable[[Sequence[Reply]], Response]


@dataclass(frozen=True)
class Slot:
    """A request's place on the thread lane, with a workspace that lasts until its response has been sent."""

    workspace: Workspace
    _runner: _ThreadRunner

    async def run[Result](self, work: Callable[[], Result]) -> Result:
        """Run `work` in a thread, once the body has been read."""
        return await self._runner.run(work)


class Lanes:
    """A worker's two lanes. Each admits a limited number of requests, and answers the rest with a 503.

    While the event loop's lane is full, the thread lane admits a request only if it is idle. The lanes share the cores,
    so large requests would otherwise leave the loop no time to answer small ones.
    """

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._small_bytes = min(SMALL_BYTES, settings.max_upload_bytes)
        self._small_limit = _Limit(SMALL_QUEUE_FACTOR * settings.max_queue)
        self._small_pace = asyncio.Semaphore(SMALL_PER_ITERATION)
        self._warming = asyncio.Lock()
        self._large_limit = _Limit(settings.max_queue)
        self._executor = ThreadPoolExecutor(LARGE_AT_ONCE, "feedhorn-scene")
        self._budget, self._memory_queue = process_budget(), asyncio.Lock()
        # Files in memory write nothing, so they share a workspace: making a folder for each costs as much as a chip.
        self._resources = ExitStack()
        self._shared_workspace = self._resources.enter_context(engine.workspace())

    async def answer(
        self,
        request: Request,
        operation: Operation[Any],
        unpack: Callable[[bytes], UnpackedBody | None],
        answer_in_slot: Callable[[Slot], Awaitable[Response]],
    ) -> Response:
        """Pick the request's lane, and answer it there.

        The request runs on the event loop if its body is short, `unpack` finds files in it, and `operation.small`
        accepts each file. Files that it does not accept go to a thread. A zip, which may unpack to disk, and any other
        body are left to `answer_in_slot`, which reads the body from its start.
        """
        body = None
        if operation.small and 0 < declared_size(request) <= self._small_bytes:
            with self._small_limit:
                # Yielding here lets the limit count every request that has arrived, and keeps iterations short.
                async with self._small_pace:
                    await asyncio.sleep(0)
                body = unpack(await request.body())
                if body and (model := getattr(body.options, "model", None)):
                    await self._warm_up(model)
                if body and all(operation.small.fits(file, body.options, self._engine) for file in body.files):
                    request.scope["in_memory"] = True  # for the log
                    return await self._on_event_loop(operation.small, body)
        if body and all(kind_of(file) != "zip" for file in body.files):
            request.scope["in_memory"] = True
            return await self._in_thread_from_memory(request, operation, body)
        return await self.in_thread_from_disk(request, answer_in_slot)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        self._resources.close()

    async def _warm_up(self, model: str) -> None:
        """Run a model on its sample in a thread before its first use, since loading it would hold up the event loop."""
        bundle = self._engine.catalog.get(model)
        if not bundle.is_warm.is_set():
            async with self._warming:
                if not bundle.is_warm.is_set():
                    await asyncio.to_thread(try_out, self._engine, bundle)

    async def _on_event_loop(self, small: SmallInput[Any], body: UnpackedBody) -> Response:
        calls = [small.run(file, body.options, self._engine) for file in body.files]
        if len(calls) == 1:  # `gather` would make a task of it, and cost two iterations of the loop
            return body.respond([await calls[0]])
        return body.respond(await asyncio.gather(*calls))

    async def _in_thread_from_memory(self, request: Request, operation: Operation[Any], body: UnpackedBody) -> Response:
        async with AsyncExitStack() as stack:
            runner = stack.enter_context(self._admitted_to_threads(request))
            workspace = replace(self._shared_workspace, threads=self._engine.threads.until(runner.client_left.is_set))

            def run(file: MemoryFile) -> Reply:
                return operation.run([BufferFile(file.name, [file.content])], body.options, self._engine, workspace)

            response = await runner.run(lambda: body.respond([run(file) for file in body.files]))
            return _ClosingResponse(response, runner.claim, stack.pop_all())

    async def in_thread_from_disk(self, request: Request, answer: Callable[[Slot], Awaitable[Response]]) -> Response:
        """Admit the request to the thread lane, and answer it in a slot with a workspace of its own."""
        async with AsyncExitStack() as stack:
            runner = stack.enter_context(self._admitted_to_threads(request))
            workspace = await stack.enter_async_context(self._workspace(runner.client_left))
            response = await answer(Slot(workspace, runner))
            return _ClosingResponse(response, runner.claim, stack.pop_all())

    @contextmanager
    def _admitted_to_threads(self, request: Request) -> Iterator[_ThreadRunner]:
        if self._small_limit.is_full and self._large_limit.count:
            raise Unavailable(OVERLOADED)
        with self._large_limit, metrics.QUEUE.track_inprogress():
            claim = Claim(self._budget)
            try:
                yield _ThreadRunner(request, self._executor, claim, self._memory_queue)
            finally:
                claim.keep(0)

    @asynccontextmanager
    async def _workspace(self, client_left: threading.Event) -> AsyncIterator[Workspace]:
        """Open a workspace that is removed in a thread, since deleting a large scene takes a while."""
        context = self._engine.workspace(client_left.is_set)
        workspace = context.__enter__()
        try:
            yield workspace
        finally:
            await asyncio.to_thread(context.__exit__, None, None, None)


class _ThreadRunner:
    """Runs a request's work in a thread. If the client leaves, the work ends at its next check, or never starts.

    Work that is short of memory waits for it in `memory_queue`, without a thread, and then starts again.
    """

    def __init__(
        self, request: Request, executor: ThreadPoolExecutor, claim: Claim, memory_queue: asyncio.Lock
    ) -> None:
        self._request, self._executor, self.claim, self._memory_queue = request, executor, claim, memory_queue
        self.client_left = threading.Event()

    async def run[Result](self, work: Callable[[], Result]) -> Result:
        def work_unless_left() -> Result:
            with stopping_when(self.client_left.is_set):
                check_stopped()
                return self.claim.attempt(work)

        def note_disconnect(_: object) -> None:
            self.client_left.set()

        disconnect = asyncio.ensure_future(self._request.receive())
        disconnect.add_done_callback(note_disconnect)
        loop = asyncio.get_running_loop()
        try:
            while True:
                with suppress(Shortage):
                    result = await loop.run_in_executor(self._executor, copy_context().run, work_unless_left)
                    disconnect.remove_done_callback(note_disconnect)  # further work of this request may follow
                    return result
                await self._wait_for_memory(disconnect)
        finally:
            disconnect.cancel()

    async def _wait_for_memory(self, disconnect: asyncio.Future[Message]) -> None:
        async def renew_in_turn() -> None:
            async with self._memory_queue:
                while not self.claim.renew():
                    await asyncio.sleep(POLL_SECONDS)

        renewal = asyncio.ensure_future(renew_in_turn())
        try:
            either: list[asyncio.Future[Any]] = [renewal, disconnect]
            await asyncio.wait(either, timeout=MEMORY_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if not (renewal.done() or disconnect.done()):
                raise Shortage
        finally:
            renewal.cancel()


class _Limit:
    """Counts the requests inside a `with` block, and refuses those past the limit."""

    def __init__(self, size: int) -> None:
        self._size, self.count = size, 0

    @property
    def is_full(self) -> bool:
        return self.count == self._size

    def __enter__(self) -> None:
        if self.is_full:
            raise Unavailable(OVERLOADED)
        self.count += 1

    def __exit__(self, *_: object) -> None:
        self.count -= 1


class _ClosingResponse(Response):
    """Sends a response, and then releases what it needed, whether or not the client stayed for all of it."""

    def __init__(self, response: Response, claim: Claim, resources: AsyncExitStack) -> None:
        claim.keep(len(getattr(response, "body", b"")))
        super().__init__(status_code=response.status_code)
        self._response, self._resources = response, resources

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_pieces(message: Message) -> None:
            """Split a long body, which the server would otherwise buffer whole for a slow client."""
            body = message.get("body", b"")
            if len(body) <= PIECE_BYTES:
                return await send(message)
            for start in range(0, len(body), PIECE_BYTES):
                await send({**message, "body": body[start : start + PIECE_BYTES], "more_body": True})
            return await send({**message, "body": b""})

        async with self._resources:
            await self._response(scope, receive, send_in_pieces)
