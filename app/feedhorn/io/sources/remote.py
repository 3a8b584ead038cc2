"""Input files that lie on a web server or in an object store, and are read by range."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Self

from feedhorn.core.workspace import Workspace
from feedhorn.errors import TooLarge
from feedhorn.io.sources.files import HEAD_BYTES, MAIN_PART
from feedhorn.urls import Url

if TYPE_CHECKING:
    from feedhorn.io.sources.fetcher import Fetcher, Version

FIRST_BYTES = 2**16  # enough for the whole header of most cloud-optimised GeoTIFFs
REQUEST_BYTES = 2**22  # neighbouring spans share a request up to this size
GAP_BYTES = 2**10  # spans at most this far apart count as neighbours
AT_ONCE = 8  # parallel requests for one download
MAX_URLS, MAX_BYTES = 1000, 2**40


@dataclass(frozen=True)
class Piece:
    """A span of a file that is being fetched, as part of a request that starts at byte `origin`."""

    span: range
    origin: int
    request: Future[bytes]

    def content(self) -> memoryview:
        return memoryview(self.request.result())[self.span.start - self.origin : self.span.stop - self.origin]


@dataclass(frozen=True)
class RemoteFile:
    name: str
    url: Url
    version: Version
    first_bytes: bytes = field(repr=False)
    fetcher: Fetcher
    workspace: Workspace
    part: str = MAIN_PART

    @classmethod
    def open(cls, name: str, url: Url, fetcher: Fetcher, workspace: Workspace, version: Version | None = None) -> Self:
        """Open an object with one request. It must still match `version`, if that is given."""
        content, version = fetcher.read(url, range(FIRST_BYTES), version, workspace.threads.check)
        if version.size > MAX_BYTES:
            raise TooLarge(f"{url} has {version.size:,} bytes, above the limit of {MAX_BYTES:,}.")
        return cls(name, url, version, content, fetcher, workspace)

    @property
    def size(self) -> int:
        return self.version.size

    def head(self) -> bytes:
        return self.first_bytes[:HEAD_BYTES]

    def fetch(self) -> Path:
        return self.workspace.unpacked(Path(self.name), (self.url.with_query(), self.version), self._download)

    def read(self) -> bytes:
        return self.fetch().read_bytes()

    def request(self, spans: Iterable[range]) -> dict[range, Piece]:
        """Start fetching spans of the file in parallel, with neighbouring ones merged into one request."""
        pieces: dict[range, Piece] = {}
        for whole, own in _merged(spans):
            request = self.fetcher.pool.submit(self._read, whole)
            pieces |= {span: Piece(span, whole.start, request) for span in own}
        return pieces

    def _read(self, span: range) -> bytes:
        if span.stop <= len(self.first_bytes):
            return self.first_bytes[span.start : span.stop]
        return self.fetcher.read(self.url, span, self.version, self.workspace.threads.check)[0]

    def _download(self, path: Path) -> None:
        self.workspace.count_unpacked(self.size)
        self.workspace.check_room(self.size)
        spans = [range(self.size)[start : start + REQUEST_BYTES] for start in range(0, self.size, REQUEST_BYTES)]
        with path.open("wb") as file:
            for start in range(0, len(spans), AT_ONCE):
                file.writelines(piece.content() for piece in self.request(spans[start : start + AT_ONCE]).values())


def remote_files(urls: Sequence[Url], fetcher: Fetcher, workspace: Workspace) -> list[RemoteFile]:
    """Open the objects, named relative to their common folder. None is requested unless all are allowed."""
    if len(urls := list(dict.fromkeys(urls))) > MAX_URLS:
        raise TooLarge(f"The request names {len(urls):,} URLs, above the limit of {MAX_URLS:,}.")
    for url in urls:
        fetcher.check(url)
    paths = [[url.host, *url.segments] for url in urls]
    levels = zip(*(path[:-1] for path in paths), strict=False)
    common = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    names = ["/".join(path[common:]) for path in paths]
    return list(fetcher.pool.map(lambda name, url: RemoteFile.open(name, url, fetcher, workspace), names, urls))


def _merged(spans: Iterable[range]) -> list[tuple[range, list[range]]]:
    """Merge neighbouring spans, and return each merged span with the spans that it covers."""
    requests: list[tuple[range, list[range]]] = []
    for span in sorted(set(spans), key=lambda span: span.start):
        if requests and span.start - (last := requests[-1][0]).stop <= GAP_BYTES:
            whole = range(last.start, max(last.stop, span.stop))
            if len(whole) <= REQUEST_BYTES:
                requests[-1] = whole, [*requests[-1][1], span]
                continue
        requests.append((span, [span]))
    return requests
