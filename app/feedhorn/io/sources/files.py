"""Input files, wherever they came from, and what kind each is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from feedhorn.core.memory import need
from feedhorn.errors import BadInput, TooLarge, UnsupportedFormat

HEAD_BYTES = 512
MAX_TEXT_BYTES = 2**20
BODY_NAME = "the request body"  # the name of a file that came without one
MAIN_PART = "file"
# The parts of a stored scene and of its regions, which stand in for `file` and `labels`. No upload has such a part.
STORED_SCENE, STORED_REGIONS = "stored file", "stored labels"


SIGNATURES = {
    "zip": (b"PK\x03\x04", b"PK\x05\x06"),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "npy": (b"\x93NUMPY",),
    "PNG": (b"\x89PNG",),
    "JPEG": (b"\xff\xd8\xff",),
    "PDF": (b"%PDF-",),
    "HDF5": (b"\x89HDF",),
    "MATLAB": (b"MATLAB ",),
    "Phoenix": (b"\n[PhoenixHeader", b"[PhoenixHeader", b"\r\n[PhoenixHeader"),
    "NITF": (b"NITF0", b"NSIF0"),
    "gzip": (b"\x1f\x8b\x08",),
    "7z": (b"7z\xbc\xaf",),
    "RAR": (b"Rar!",),
}
# Level 4 has no signature. It starts with a type, rows, columns, a complex flag, the name's length and the name.
MATLAB_4 = re.compile(rb"(?s)(.\0{3}.{8}[\0\1]\0{3}[\2-\100]\0{3}|\0\0[\3\4].{9}\0{3}[\0\1]\0{3}[\2-\100])[A-Za-z]")


class File(Protocol):
    """An input file. `name` is the sender's, with forward slashes; it is matched and quoted, never used as a path."""

    @property
    def name(self) -> str: ...

    @property
    def part(self) -> str:
        """The name of the multipart part that the file came in."""

    @property
    def size(self) -> int: ...

    def head(self) -> bytes:
        """Return the first `HEAD_BYTES` bytes."""

    def fetch(self) -> Path:
        """Return the path of the whole content on disk, unpacking or downloading it if need be."""

    def read(self) -> bytes:
        """Return the whole content."""


@dataclass(frozen=True)
class LocalFile:
    name: str
    path: Path
    part: str = MAIN_PART

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(HEAD_BYTES)

    def fetch(self) -> Path:
        return self.path

    def read(self) -> bytes:
        return self.path.read_bytes()


@dataclass(frozen=True, slots=True)
class MemoryFile:
    """A small file that is held in memory."""

    name: str
    content: bytes

    def head(self) -> bytes:
        return self.content[:HEAD_BYTES]


@dataclass(frozen=True)
class InputGroup:
    """The files for one request, out of all that a command was given. The result is named after `name`."""

    name: Path  # absolute, and without a suffix
    files: Sequence[LocalFile]


def local_files(paths: Iterable[Path]) -> list[LocalFile]:
    """Return the files at `paths`, and all files under any folders among them."""
    files = []
    for path in paths:
        if path.is_dir():
            found = sorted(filter(Path.is_file, path.rglob("*")))
            files += [LocalFile(file.relative_to(path).as_posix(), file) for file in found]
        else:
            files.append(LocalFile(path.name, path))
    return files


def kind_of(file: File | MemoryFile) -> str | None:
    """Detect a file's format from its content, as a key of `SIGNATURES`, "tar", or None."""
    head = file.head()
    kind = next((kind for kind, signatures in SIGNATURES.items() if head.startswith(signatures)), None)
    if not kind and head[257:262] == b"ustar":
        return "tar"
    return kind or ("MATLAB" if MATLAB_4.match(head) else None)


def reader_of[Reader](file: MemoryFile, readers: Mapping[str | None, Reader], accepted: str) -> Reader:
    """Return the reader for the file's format. `accepted` lists the supported formats for an error message."""
    kind = kind_of(file)
    if not file.content:
        raise BadInput(f"{file.name} is empty. {accepted}")
    if kind not in readers:
        raise UnsupportedFormat(f"{file.name} is {f'a {kind} file' if kind else 'of an unknown format'}. {accepted}")
    return readers[kind]


def in_part(files: Sequence[File], part: str) -> list[File]:
    """Return the files of a request's part, or the stored files that take their place."""
    return [file for file in files if file.part.removeprefix("stored ") == part]


def only_one(files: Sequence[File], noun: str) -> File:
    if len(files) != 1:
        raise BadInput(f"The request holds {len(files)} files. Send one {noun}, as the body or a part named 'file'.")
    return files[0]


def in_memory(file: File | MemoryFile, max_bytes: int, advice: str) -> MemoryFile:
    if isinstance(file, MemoryFile):
        return file
    if file.size > max_bytes:
        raise TooLarge(f"{file.name} has {file.size:,} bytes, above the limit of {max_bytes:,} {advice}")
    need("file", file.size)
    return MemoryFile(file.name, file.read())


def read_text(file: File) -> str:
    if file.size > MAX_TEXT_BYTES:
        raise TooLarge(f"{file.name} has {file.size:,} bytes, above the limit of {MAX_TEXT_BYTES:,} for a header.")
    return file.fetch().read_text("utf-8-sig", errors="replace")
