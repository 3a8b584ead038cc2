"""Refuses a body with a Content-Encoding, which would otherwise be read as a damaged file."""

from starlette.types import ASGIApp, Receive, Scope, Send

from feedhorn.errors import UnsupportedFormat


class RefuseContentEncoding:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        encoding = scope["header_map"].get(b"content-encoding") if scope["type"] == "http" else None
        if encoding and encoding.lower() != b"identity":
            raise UnsupportedFormat(
                f"The body is compressed with the Content-Encoding {encoding[:40].decode('latin-1')!r}, which the "
                "service does not unpack. Send it as it is, or send its files in a zip."
            )
        await self._app(scope, receive, send)
