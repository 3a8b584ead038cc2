"""Streams a request's files into its workspace, with parsing and disk writes off the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadRequest, TooLarge
from feedhorn.io.sources.files import BODY_NAME, MAIN_PART, LocalFile, MemoryFile

BATCH_BYTES = 2**21
MAX_PARTS = 1000

BINARY = {"type": "string", "format": "binary"}


def openapi_body(parts: Mapping[str, str], required_parts: Collection[str], has_path: bool) -> dict[str, Any]:
    """Describe a body for OpenAPI. `parts` may come beside the files, and with `has_path` the files are optional."""
    properties = {name: {**BINARY, "description": description} for name, description in parts.items()}
    form = {"type": "object", "properties": {MAIN_PART: {"type": "array", "items": BINARY}, **properties}}
    required = list(required_parts)
    if not has_path:
        required.insert(0, MAIN_PART)
    content: dict[str, Any] = {"multipart/form-data": {"schema": {**form, "required": required}}}
    if required_parts:
        return {"required": True, "content": content}
    return {
        "required": not has_path,
        "description": "One file as the raw body, with any Content-Type, or one or more parts named `file`.",
        "content": content | {"application/octet-stream": {"schema": BINARY}},
    }


def declared_size(request: Request) -> int:
    """Return the body's Content-Length, or 0 if it comes in chunks."""
    return int(request.scope["header_map"].get(b"content-length", 0))


async def receive_files(
    request: Request, workspace: Workspace, max_bytes: int, parts: Collection[str]
) -> list[LocalFile]:
    """Write a raw body or a form's parts to the workspace. `parts` names those allowed beside `file`."""
    declared = declared_size(request)
    _check_size(declared, max_bytes)
    workspace.check_room(declared)
    boundary = _boundary(request.headers.get("content-type"))
    spool = _Spool(workspace.new_path)
    writing: asyncio.Future[None] | None = None
    try:
        form = None if boundary is None else _Form(spool, boundary, parts)
        if not form:
            spool.start(BODY_NAME)
        async for batch in _batches(request, max_bytes):
            if writing:  # one batch is written while the next arrives
                await writing
                workspace.check_room(BATCH_BYTES)
            writing = asyncio.get_running_loop().run_in_executor(None, (form or spool).write, batch)
        if writing:
            await writing
    except FormParserError as error:
        raise BadRequest(f"The multipart body is malformed: {error}") from error
    finally:
        if writing:
            await asyncio.gather(writing, return_exceptions=True)
        spool.close()
    if form and not form.ended:
        raise BadRequest("The multipart body is cut short: its closing boundary is missing. Send it again.")
    return spool.files


def only_file(body: bytes, content_type: bytes | None) -> MemoryFile | None:
    """Return the file in a raw body or in a form of exactly one part, and None for any other form."""
    boundary = _boundary(content_type)
    if boundary is None:
        return MemoryFile(BODY_NAME, body)
    pieces = (b"\r\n" + body).split(b"\r\n--" + boundary, 3)
    if len(pieces) != 3 or not pieces[2].startswith(b"--"):
        return None
    headers, gap, content = pieces[1].partition(b"\r\n\r\n")
    return MemoryFile(_part_names(headers, 1)[0], content) if gap else None


def _boundary(content_type: str | bytes | None) -> bytes | None:
    media_type, parameters = parse_options_header(content_type)
    return parameters.get(b"boundary") if media_type.lower() == b"multipart/form-data" else None


def _part_names(headers: bytes, number: int, others: Collection[str] = ()) -> tuple[str, str]:
    """Return a part's file name and field name. A part with no file name is named by its `number`."""
    lines = (line for line in headers.splitlines() if line.lower().startswith(b"content-disposition"))
    _, parameters = parse_options_header(next(lines, b""))
    field, name = (parameters.get(key, b"").decode(errors="replace") for key in (b"name", b"filename"))
    if field not in (MAIN_PART, *others):
        allowed = " or ".join(map(repr, [MAIN_PART, *others]))
        raise BadRequest(f"A part is named {field!r}. Name each part {allowed}, and put options in the query.")
    return name.replace("\\", "/") or f"part {number}", field


async def _batches(request: Request, max_bytes: int) -> AsyncIterator[list[bytes]]:
    """Group the body's chunks, so that each call in a thread has about `BATCH_BYTES` to write."""
    batch: list[bytes] = []
    received = yielded = 0
    async for chunk in request.stream():
        received += len(chunk)
        _check_size(received, max_bytes)
        batch.append(chunk)
        if received - yielded >= BATCH_BYTES:
            yield batch
            batch, yielded = [], received
    yield batch


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLarge(
            f"The upload is above the limit of {max_bytes:,} bytes. Send less, or raise FEEDHORN_MAX_UPLOAD_BYTES."
        )


class _Spool:
    """Writes uploaded files to disk, one after another."""

    def __init__(self, new_path: Callable[[], Path]) -> None:
        self.files: list[LocalFile] = []
        self._new_path = new_path
        self._open: BinaryIO | None = None

    def start(self, name: str, part: str = MAIN_PART) -> None:
        self.close()
        self.files.append(LocalFile(name, self._new_path(), part))
        self._open = self.files[-1].path.open("wb")

    def write(self, chunks: list[bytes]) -> None:
        assert self._open
        self._open.writelines(chunks)

    def close(self) -> None:
        if self._open:
            self._open.close()


class _Form:
    """Parses a multipart body straight into a spool.

    Starlette's own form parser runs on the event loop, and keeps parts where they would have to be copied again.
    """

    def __init__(self, spool: _Spool, boundary: bytes, parts: Collection[str]) -> None:
        self._parts = parts
        self.ended = False
        self._spool = spool
        self._headers = bytearray()
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._add_to_headers,
                "on_header_value": self._add_to_headers,
                "on_header_end": lambda: self._headers.extend(b"\n"),
                "on_headers_finished": self._start_part,
                "on_part_data": lambda data, start, end: spool.write([data[start:end]]),
                "on_end": lambda: setattr(self, "ended", True),
            },
        )

    def write(self, chunks: list[bytes]) -> None:
        for chunk in chunks:
            self._parser.write(chunk)

    def _add_to_headers(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]

    def _start_part(self) -> None:
        if len(self._spool.files) == MAX_PARTS:
            raise TooLarge(f"The request has more than {MAX_PARTS} parts. Send a zip.")
        self._spool.start(*_part_names(bytes(self._headers), len(self._spool.files) + 1, self._parts))
        self._headers.clear()
