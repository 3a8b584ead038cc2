"""Finds the inputs among files and folders, for the tasks that give each file a class."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.archive import open_archive
from feedhorn.io.sources.files import File, InputGroup, LocalFile, kind_of, local_files

NOTES = {f".{suffix}" for suffix in "csv db hdr htm html ini json md pdf prj tfw txt xlsx xml".split()}  # noqa: SIM905


def without_strays[FileT: File](files: Iterable[FileT]) -> list[FileT]:
    """Of a folder's or a zip's files, all but the hidden ones and the notes that lie beside inputs."""
    paths = ((file, PurePosixPath(file.name)) for file in files)
    return [
        file
        for file, path in paths
        if path.suffix.lower() not in NOTES and not any(part.startswith(".") and part != ".." for part in path.parts)
    ]


@contextmanager
def batch_of(
    files: Sequence[File], workspace: Workspace, noun: str, is_one: Callable[[Sequence[File]], bool] = lambda _: False
) -> Iterator[Sequence[File] | None]:
    """A request's several files, or those in its one zip. None for a file alone, as is a zip that `is_one`."""
    if not files:
        raise BadInput(f"The request holds no file. Send one {noun} as the body, or several as parts named 'file'.")
    if len(files) > 1 or kind_of(files[0]) != "zip":
        yield files if len(files) > 1 else None
        return
    with open_archive(files[0], workspace) as members:
        if not (inputs := without_strays(members)):
            raise BadInput(f"The zip {files[0].name} holds no {noun}.")
        yield None if is_one(inputs) else inputs


def inputs_under(paths: Sequence[Path]) -> list[Path]:
    """Each file, and the inputs anywhere under each folder."""
    found = ([file.path for file in without_strays(local_files([path]))] if path.is_dir() else [path] for path in paths)
    return list(chain.from_iterable(found))


def each_alone(paths: Sequence[Path]) -> list[InputGroup]:
    """A request for each input."""
    return [InputGroup(path.absolute().with_suffix(""), local_files([path])) for path in inputs_under(paths)]


def class_folders(data: Path) -> dict[str, list[LocalFile]]:
    """The inputs anywhere under each folder in `data`, by its name."""
    folders = sorted(path for path in data.glob("[!.]*") if path.is_dir())
    found = {folder.name: without_strays(local_files([folder])) for folder in folders}
    if not any(found.values()):
        raise BadInput(f"{data} must hold a folder of files for each class, named after the class.")
    return {name: [LocalFile(str(file.path), file.path) for file in files] for name, files in found.items() if files}
