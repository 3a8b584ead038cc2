"""Finds the inputs among files and folders, for the tasks that give each file a class."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.archive import open_archive
from feedhorn.io.sources.files import File, InputGroup, LocalFile, kind_of, local_files

IGNORED = {f".{suffix}" for suffix in "csv db hdr htm html ini json md pdf prj tfw txt xlsx xml".split()}  # noqa: SIM905


def only_inputs[FileT: File](files: Iterable[FileT]) -> list[FileT]:
    """Leave out hidden files, and the headers, tables and notes that lie beside inputs in a folder or a zip."""
    paths = ((file, PurePosixPath(file.name)) for file in files)
    return [
        file
        for file, path in paths
        if path.suffix.lower() not in IGNORED and not any(part.startswith(".") and part != ".." for part in path.parts)
    ]


@contextmanager
def batch_of(
    files: Sequence[File], workspace: Workspace, noun: str, is_one: Callable[[Sequence[File]], bool] = lambda _: False
) -> Iterator[Sequence[File] | None]:
    """Yield a request's files if it has several, or the files in its one zip.

    Yield None if the request is a single input: one file, or a zip whose files `is_one` takes for one input.
    """
    if not files:
        raise BadInput(f"The request holds no file. Send one {noun} as the body, or several as parts named 'file'.")
    if len(files) > 1 or kind_of(files[0]) != "zip":
        yield files if len(files) > 1 else None
        return
    with open_archive(files[0], workspace) as members:
        if not (inputs := only_inputs(members)):
            raise BadInput(f"The zip {files[0].name} holds no {noun}.")
        yield None if is_one(inputs) else inputs


def inputs_under(paths: Sequence[Path]) -> list[Path]:
    """Return each file among `paths`, and the inputs anywhere under each folder."""
    found = ([file.path for file in only_inputs(local_files([path]))] if path.is_dir() else [path] for path in paths)
    return list(chain.from_iterable(found))


def one_request_each(paths: Sequence[Path]) -> list[InputGroup]:
    """Make a request for each input."""
    return [InputGroup(path.absolute().with_suffix(""), local_files([path])) for path in inputs_under(paths)]


def class_folders(data: Path) -> dict[str, list[LocalFile]]:
    """Return the inputs anywhere under each subfolder of `data`, by the subfolder's name."""
    folders = sorted(path for path in data.glob("[!.]*") if path.is_dir())
    found = {folder.name: only_inputs(local_files([folder])) for folder in folders}
    if not any(found.values()):
        raise BadInput(f"{data} must hold a folder of files for each class, named after the class.")
    return {name: [LocalFile(str(file.path), file.path) for file in files] for name, files in found.items() if files}
