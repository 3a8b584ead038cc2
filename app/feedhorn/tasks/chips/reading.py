"""Finds the chips among files and folders, and reads them as the options say."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import TypeVar

from pydantic import Field

from feedhorn.errors import BadInput, TooLarge
from feedhorn.formats.chips import Scale, read_chip
from feedhorn.formats.files import File, LocalFile, MemoryFile, local_files
from feedhorn.formats.raster import MAX_CHIP_SIDE, Request
from feedhorn.radar.arrays import Floats
from feedhorn.tasks.base import Options

MAX_CHIP_BYTES = 2**27
NOTES = {
    ".csv",
    ".db",
    ".hdr",
    ".htm",
    ".html",
    ".ini",
    ".json",
    ".md",
    ".pdf",
    ".prj",
    ".tfw",
    ".txt",
    ".xlsx",
    ".xml",
}

FileT = TypeVar("FileT", bound=File)


class ChipOptions(Options):
    scale: Scale = Field("amplitude", description="What real values are. Complex, Phoenix and SICD chips need none.")
    variable: str | None = Field(None, description="The chip's variable, in a .mat file that holds several pictures.")

    def read(self, file: File | MemoryFile, max_side: int = MAX_CHIP_SIDE) -> Floats:
        return read_chip(_in_memory(file), self.scale, Request(max_side, self.variable))


def without_strays(files: Iterable[FileT]) -> list[FileT]:
    """Of a folder's or a zip's files, all but the hidden ones and the notes that lie beside chips."""
    paths = ((file, PurePosixPath(file.name)) for file in files)
    return [
        file
        for file, path in paths
        if path.suffix.lower() not in NOTES and not any(part.startswith(".") and part != ".." for part in path.parts)
    ]


def class_folders(data: Path) -> dict[str, list[LocalFile]]:
    """The chips anywhere under each folder in `data`, by its name."""
    folders = sorted(path for path in data.glob("[!.]*") if path.is_dir())
    found = {folder.name: without_strays(local_files([folder])) for folder in folders}
    if not any(found.values()):
        raise BadInput(f"{data} must hold a folder of chips for each class, named after the class.")
    return {name: [LocalFile(str(file.path), file.path) for file in files] for name, files in found.items() if files}


def _in_memory(file: File | MemoryFile) -> MemoryFile:
    if isinstance(file, MemoryFile):
        return file
    if file.size > MAX_CHIP_BYTES:
        raise TooLarge(
            f"{file.name} has {file.size:,} bytes, above the limit of {MAX_CHIP_BYTES:,} for a chip. "
            "Cut out each target as a file of its own."
        )
    return MemoryFile(file.name, file.read())
