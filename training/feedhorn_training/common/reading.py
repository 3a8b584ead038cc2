"""Reads all of a data set's files, so that one run names every bad one."""

from collections.abc import Callable, Sequence

from tqdm import tqdm

from feedhorn.errors import BadInput


def read_all[Source, Item](read: Callable[[Source], Item], sources: Sequence[Source]) -> list[Item]:
    items, problems = [], []
    for source in tqdm(sources, "Reading", unit="file", leave=False, disable=None):
        try:
            items.append(read(source))
        except BadInput as error:
            problems.append(str(error))
    if problems:
        raise BadInput("\n".join([f"Mend or move these files ({len(problems)} in all):", *problems[:20]]))
    return items
