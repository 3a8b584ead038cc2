"""Tar archives and gzipped files. A member is never written under its own name."""

import gzip
import tarfile
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from feedhorn.core.workspace import Workspace
from feedhorn.errors import TooLarge
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.sources.archive import MAX_MEMBERS
from feedhorn.io.sources.files import HEAD_BYTES, MAIN_PART, File, LocalFile, kind_of

CHUNK_BYTES = 2**22


def open_tarball(file: File, workspace: Workspace, folder: str = "") -> list[File]:
    """Return the members of a .tar or .tar.gz, with `folder` prefixed to their names, or the one file in a .gz."""
    path = file.fetch()
    if kind_of(file) == "gzip":
        path = workspace.unpacked(path, "gzip", partial(_gunzip, file, workspace))
        name = PurePosixPath(file.name)
        content = LocalFile(str(name.with_suffix("")) if name.suffix.lower() == ".gz" else file.name, path)
        if kind_of(content) != "tar":
            return [content]
    with reporting_damage(file.name), tarfile.open(path, "r:") as archive:
        entries = list(islice(archive, MAX_MEMBERS + 1))
    if len(entries) > MAX_MEMBERS:
        raise TooLarge(f"{file.name} has more members than the limit of {MAX_MEMBERS:,}.")
    return [
        _Member(folder + entry.name.removeprefix("./"), entry.size, path, entry.offset_data, workspace)
        for entry in entries
        if entry.isfile() and not entry.issparse()
    ]


def _gunzip(file: File, workspace: Workspace, path: Path) -> None:
    with reporting_damage(file.name), gzip.open(file.fetch()) as packed, path.open("wb") as unpacked:
        while chunk := packed.read(CHUNK_BYTES):
            workspace.threads.check()
            workspace.count_unpacked(len(chunk))
            workspace.check_room(len(chunk))
            unpacked.write(chunk)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    archive_path: Path
    offset: int
    workspace: Workspace
    part: str = MAIN_PART

    def head(self) -> bytes:
        return self._bytes(0, HEAD_BYTES)

    def fetch(self) -> Path:
        return self.workspace.unpacked(self.archive_path, self.offset, self._copy)

    def read(self) -> bytes:
        return self._bytes(0, self.size)

    def _copy(self, path: Path) -> None:
        self.workspace.check_room(self.size)
        with path.open("wb") as copy:
            for start in range(0, self.size, CHUNK_BYTES):
                copy.write(self._bytes(start, CHUNK_BYTES))

    def _bytes(self, start: int, most: int) -> bytes:
        with self.archive_path.open("rb") as archive:
            archive.seek(self.offset + start)
            return archive.read(min(most, self.size - start))
