"""Ends requests whose upload stalls or trickles, so that they cannot hold a place in the queue for ever."""

import asyncio
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from feedhorn.errors import Stalled

STALL_SECONDS = 50
MIN_BYTES_PER_SECOND = 500


class UploadTimeout:
    """Lets an upload fall `STALL_SECONDS` behind the minimum rate. Only time spent waiting for the client counts."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        patience: float = STALL_SECONDS
        is_uploading = scope["type"] == "http"

        async def receive_in_time() -> Message:
            nonlocal patience, is_uploading
            if not is_uploading:
                return await receive()
            start = time.monotonic()
            try:
                async with asyncio.timeout(patience):
                    message = await receive()
            except TimeoutError:
                raise Stalled(
                    f"The upload stalled, or was slower than {MIN_BYTES_PER_SECOND} bytes a second. Send it again."
                ) from None
            if is_uploading := message.get("more_body", False):
                earned = len(message["body"]) / MIN_BYTES_PER_SECOND
                patience = min(patience - (time.monotonic() - start) + earned, STALL_SECONDS)
            return message

        await self._app(scope, receive_in_time, send)
