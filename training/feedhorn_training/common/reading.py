"""Finds and reads a data set's files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tqdm import tqdm

from feedhorn.errors import BadInput
from feedhorn.io.sources.files import LocalFile
from feedhorn.tasks.classes import UNKNOWN
from feedhorn.tasks.folders import class_folders

MIN_FILES, MAX_CLASSES = 3, 255


def training_folders(path: Path, only: Sequence[str], noun: str) -> dict[str, list[LocalFile]]:
    """Return the files of each class under `path`, or of those in `only`. `noun` is "chips" or "echoes"."""
    folders = class_folders(path)
    if missing := set(only) - set(folders):
        raise BadInput(f"{path} has no folder of {noun} named {', '.join(sorted(missing))}.")
    folders = {name: files for name, files in folders.items() if name in only or not only}
    if not 2 <= len(folders) <= MAX_CLASSES:
        raise BadInput(f"Training needs 2 to {MAX_CLASSES} class folders, and found {', '.join([*folders][:10])}.")
    for name, files in folders.items():
        if name.casefold() == UNKNOWN:
            raise BadInput(f"The label {UNKNOWN!r} is reserved for inputs of no class. Rename that folder, or move it.")
        if len(files) < MIN_FILES:
            raise BadInput(f"A class needs at least {MIN_FILES} {noun}, and {name} has {len(files)}.")
    return folders


def read_all[Source, Item](read: Callable[[Source], Item], sources: Sequence[Source]) -> list[Item]:
    """Read every source before raising an error, so that one run names all the bad files."""
    items, problems = [], []
    for source in tqdm(sources, "Reading", unit="file", leave=False, disable=None):
        try:
            items.append(read(source))
        except BadInput as error:
            problems.append(str(error))
    if problems:
        raise BadInput("\n".join([f"Fix or remove these files ({len(problems)} in all):", *problems[:20]]))
    return items
