"""A request's body, streamed from its files. It can be sent again on a retry."""

import uuid
from collections.abc import Iterator, Sequence
from functools import partial

from tqdm.auto import tqdm

from feedhorn.client.inputs import Sendable
from feedhorn.io.sources.memory import BufferFile

CHUNK_BYTES = 2**20
ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "/"})


class Upload:
    """A multipart body. httpx's own encoder sends a large file in small pieces, and reports no progress."""

    def __init__(self, files: Sequence[Sendable], progress: bool) -> None:
        boundary = uuid.uuid4().hex
        self._parts = [(_part_header(file, boundary, is_first=index == 0), file) for index, file in enumerate(files)]
        self._end = f"\r\n--{boundary}--\r\n".encode() if files else b""
        self.size = sum(len(header) + file.size for header, file in self._parts) + len(self._end)
        self.headers = {"content-length": str(self.size)}
        if files:
            self.headers["content-type"] = f"multipart/form-data; boundary={boundary}"
        self._progress = progress

    def __iter__(self) -> Iterator[bytes]:
        if self.size <= CHUNK_BYTES:
            yield b"".join(self._chunks())
            return
        is_hidden = not self._progress
        with tqdm(total=self.size, desc="Upload", unit="B", unit_scale=True, delay=1, disable=is_hidden) as bar:
            for chunk in self._chunks():
                yield chunk
                bar.update(len(chunk))

    def _chunks(self) -> Iterator[bytes]:
        for header, file in self._parts:
            yield header
            if isinstance(file, BufferFile):
                for piece in file.pieces:
                    yield from (bytes(piece[at : at + CHUNK_BYTES]) for at in range(0, len(piece), CHUNK_BYTES))
            else:
                with file.path.open("rb") as source:
                    yield from iter(partial(source.read, CHUNK_BYTES), b"")
        yield self._end


def _part_header(file: Sendable, boundary: str, is_first: bool) -> bytes:
    disposition = f'Content-Disposition: form-data; name="{file.part}"; filename="{file.name.translate(ESCAPES)}"'
    line_break = "" if is_first else "\r\n"
    return f"{line_break}--{boundary}\r\n{disposition}\r\n\r\n".encode(errors="replace")
