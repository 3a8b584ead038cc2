"""Finds the inputs among files and folders, for the tasks that give each file a class."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath

from feedhorn.errors import BadInput
from feedhorn.formats.files import FileT, LocalFile, local_files

NOTES = {f".{suffix}" for suffix in "csv db hdr htm html ini json md pdf prj tfw txt xlsx xml".split()}  # noqa: SIM905


def without_strays(files: Iterable[FileT]) -> list[FileT]:
    """Of a folder's or a zip's files, all but the hidden ones and the notes that lie beside inputs."""
    paths = ((file, PurePosixPath(file.name)) for file in files)
    return [
        file
        for file, path in paths
        if path.suffix.lower() not in NOTES and not any(part.startswith(".") and part != ".." for part in path.parts)
    ]


def in_one_request(paths: Sequence[Path]) -> list[list[Path]]:
    """Each file, and the inputs anywhere under each folder."""
    found = ([file.path for file in without_strays(local_files([path]))] if path.is_dir() else [path] for path in paths)
    return [list(chain.from_iterable(found))]


def class_folders(data: Path) -> dict[str, list[LocalFile]]:
    """The inputs anywhere under each folder in `data`, by its name."""
    folders = sorted(path for path in data.glob("[!.]*") if path.is_dir())
    found = {folder.name: without_strays(local_files([folder])) for folder in folders}
    if not any(found.values()):
        raise BadInput(f"{data} must hold a folder of files for each class, named after the class.")
    return {name: [LocalFile(str(file.path), file.path) for file in files] for name, files in found.items() if files}
