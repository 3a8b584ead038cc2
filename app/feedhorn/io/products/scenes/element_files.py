"""Scenes that have a file for each layer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.elements import Selection, select
from feedhorn.io.sources.files import File
from feedhorn.scenes.scene import Matrix


@dataclass(frozen=True)
class Folder:
    files: Sequence[File]
    selection: Selection

    @property
    def layers(self) -> list[File]:
        return [self.files[index] for index in self.selection.indexes]

    def find(self, *names: str) -> File | None:
        """The first of these names, in any case."""
        by_name = {PurePosixPath(file.name).name.lower(): file for file in self.files}
        return next(filter(None, (by_name.get(name.lower()) for name in names)), None)


def choose_folder(files: Sequence[File], layer_of: Callable[[File], str | None], wanted: Matrix | None) -> Folder:
    """The one folder that holds a whole matrix. Other products may lie in folders beside it."""
    by_parent: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        by_parent[file.name.rpartition("/")[0]].append(file)
    names = {parent: [layer_of(file) for file in members] for parent, members in by_parent.items()}
    whole, refusals = {}, []
    for parent in sorted(names, key=lambda parent: -sum(map(bool, names[parent]))):
        try:
            whole[parent] = select(names[parent], wanted)
        except BadInput as refusal:
            refusals.append(refusal)
    if not whole:
        raise refusals[0]
    # PolSARpro keeps the T3 or C3 that it made of an S2 in a folder under it.
    matrices = [parent for parent, selection in whole.items() if not selection.basis.combine]
    chosen = [parent for parent in matrices if whole[parent].basis.matrix == wanted] or matrices or list(whole)
    if len(chosen) > 1:
        raise BadInput(
            f"The input holds several scenes ({', '.join(parent or '.' for parent in chosen[:5])}). "
            "Send one, or choose between a T3 and a C3 with matrix=t3 or matrix=c3."
        )
    return Folder(by_parent[chosen[0]], whole[chosen[0]])
