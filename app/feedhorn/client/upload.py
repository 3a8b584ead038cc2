"""A request's body, streamed from its files as often as it is sent."""

import uuid
from collections.abc import Iterator, Sequence
from functools import partial

from tqdm.auto import tqdm

from feedhorn.client.inputs import Sendable
from feedhorn.io.sources.memory import BufferFile

CHUNK_BYTES = 2**20
ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "/"})


class Upload:
    """Multipart. httpx's own would send a large file in small pieces, and tell of no progress."""

    def __init__(self, files: Sequence[Sendable], progress: bool) -> None:
        boundary = uuid.uuid4().hex
        self._parts = [(_start(file, boundary), file) for file in files]
        self._end = f"\r\n--{boundary}--\r\n".encode() if files else b""
        self.size = sum(len(start) + file.size for start, file in self._parts) + len(self._end)
        if self._parts:  # the first needs no line break before it
            self._parts[0], self.size = (self._parts[0][0][2:], files[0]), self.size - 2
        self.headers = {"content-length": str(self.size)}
        self.headers |= {"content-type": f"multipart/form-data; boundary={boundary}"} if files else {}
        self._shows = progress and self.size > CHUNK_BYTES

    def __iter__(self) -> Iterator[bytes]:
        if self.size <= CHUNK_BYTES:
            yield b"".join(self._chunks())
            return
        with tqdm(total=self.size, desc="Upload", unit="B", unit_scale=True, delay=1, disable=not self._shows) as bar:
            for chunk in self._chunks():
                yield chunk
                bar.update(len(chunk))

    def _chunks(self) -> Iterator[bytes]:
        for start, file in self._parts:
            yield start
            if isinstance(file, BufferFile):
                for piece in file.pieces:
                    yield from (bytes(piece[at : at + CHUNK_BYTES]) for at in range(0, len(piece), CHUNK_BYTES))
            else:
                with file.path.open("rb") as source:
                    yield from iter(partial(source.read, CHUNK_BYTES), b"")
        yield self._end


def _start(file: Sendable, boundary: str) -> bytes:
    disposition = f'Content-Disposition: form-data; name="{file.part}"; filename="{file.name.translate(ESCAPES)}"'
    return f"\r\n--{boundary}\r\n{disposition}\r\n\r\n".encode(errors="replace")
