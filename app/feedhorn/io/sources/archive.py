"""Zip archives. A member is unpacked only when a reader asks for it, and never under its own name."""

import lzma
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from isal import isal_zlib

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge, UnsupportedFormat
from feedhorn.io.sources.files import HEAD_BYTES, MAIN_PART, File

CHUNK_BYTES = 2**18
MAX_MEMBERS = 10_000
UTF8_FLAG = 0x800
MAX_BYTES_PER_PIXEL = 144  # nine complex128 values
LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field that follow it
DAMAGE: tuple[Any, ...] = (BadZipFile, EOFError, OSError, ValueError, lzma.LZMAError, zlib.error, isal_zlib.error)


@contextmanager
def open_archive(file: File, workspace: Workspace, folder: str = "") -> Iterator[list[File]]:
    """Yield a zip's members, which can be fetched until the context ends. `folder` is prefixed to each name."""
    path = file.fetch()
    with _reporting_damage(file.name):
        archive = ZipFile(path)
    with archive:
        entries = archive.infolist()
        if len(entries) > MAX_MEMBERS:
            raise TooLarge(f"The zip has {len(entries):,} members, above the limit of {MAX_MEMBERS:,}.")
        members = (_Member(archive, path, entry, workspace, folder) for entry in entries)
        yield [member for member in members if member.name and not member.name.endswith("/")]


@dataclass(frozen=True)
class _Member:
    archive: ZipFile
    archive_path: Path
    entry: ZipInfo
    workspace: Workspace
    folder: str
    part: str = MAIN_PART

    @property
    def name(self) -> str:
        name = self.entry.filename
        if not self.entry.flag_bits & UTF8_FLAG:  # Linux's zip writes UTF-8 without saying so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        return self.folder + name.replace("\\", "/")

    @property
    def size(self) -> int:
        return self.entry.file_size

    def head(self) -> bytes:
        with _reporting_damage(self.name), self.archive.open(self.entry) as member:
            return member.read(HEAD_BYTES)

    def fetch(self) -> Path:
        if self.size > self.workspace.max_pixels * MAX_BYTES_PER_PIXEL + 2**20:
            raise TooLarge(f"{self.name} unpacks to {self.size:,} bytes, more than FEEDHORN_MAX_PIXELS allows for.")
        return self.workspace.unpacked(self.archive_path, self.entry.header_offset, self._unpack)

    def read(self) -> bytes:
        self.workspace.count_unpacked(self.size)
        return b"".join(self._chunks())

    def _unpack(self, path: Path) -> None:
        self.workspace.count_unpacked(self.size)
        self.workspace.check_room(self.size)
        with path.open("wb") as unpacked:
            for chunk in self._chunks():
                self.workspace.threads.check()
                unpacked.write(chunk)

    def _chunks(self) -> Iterator[bytes]:
        with _reporting_damage(self.name), self.archive.open(self.entry) as member:
            deflated = self.entry.compress_type == ZIP_DEFLATED
            yield from self._inflate() if deflated else iter(partial(member.read, CHUNK_BYTES), b"")

    def _inflate(self) -> Iterator[bytes]:
        """Inflate the member with ISA-L, which is faster than zlib. This is the main cost of a zipped scene."""
        inflater = isal_zlib.decompressobj(-zlib.MAX_WBITS)
        size = checksum = 0
        with self.archive_path.open("rb") as source:
            source.seek(self.entry.header_offset)
            source.seek(sum(LOCAL_HEADER.unpack(source.read(LOCAL_HEADER.size))), 1)
            while not inflater.eof and size <= self.size:
                packed = inflater.unconsumed_tail or source.read(CHUNK_BYTES)
                chunk = inflater.decompress(packed, 4 * CHUNK_BYTES)
                if not (packed or chunk):
                    break
                size, checksum = size + len(chunk), isal_zlib.crc32(chunk, checksum)
                yield chunk
        if (size, checksum) != (self.size, self.entry.CRC):
            raise BadZipFile("its size or checksum is wrong")


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise UnsupportedFormat(f"Cannot unpack {name}: {error}. Zip it again with plain deflate.") from error
    except RuntimeError as error:
        raise UnsupportedFormat(f"{name} is encrypted. Zip it again without a password.") from error
    except DAMAGE as error:
        raise BadInput(f"The zip is damaged or cut short ({name}: {error}). Zip it and send it again.") from error
