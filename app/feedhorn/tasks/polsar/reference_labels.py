"""Reference labels on a scene's grid, with their classes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from feedhorn.bundles.classes import definition_of, describe_classes
from feedhorn.bundles.manifest import Class
from feedhorn.core.arrays import Labels
from feedhorn.core.tiles import Shape, Window, blocks
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.labels.codes import MAX_CLASSES, assign_ids
from feedhorn.io.labels.definitions import ClassDefinition, match_classes

OUTSIDE = "outside the scene"


@dataclass(frozen=True)
class ReferenceLabels:
    """Labels on a scene's grid. A vector layer has the same classes and ids on any scene, even one that it misses."""

    source: str  # the file's name
    ids: Labels  # 0 is unlabelled
    definitions: Mapping[int, ClassDefinition]  # by id
    remarks: tuple[str, ...] = ()  # sentences about what was left out or inferred
    features: int = 0  # the number of features with a geometry; 0 for a raster
    outside: int = 0  # features that miss the scene
    covered: int = 0  # features on the scene that label no pixel
    is_points: bool = False

    @cached_property
    def classes(self) -> list[Class]:
        return describe_classes(self.definitions)

    def present_ids(self) -> list[int]:
        """Return the ids that label at least one pixel."""
        counts = sum(np.bincount(self.ids[window].ravel(), minlength=256) for window in blocks(self.ids.shape))
        return [int(id_) for id_ in np.flatnonzero(counts) if id_]

    def check_on_scene(self) -> None:
        if self.features and self.outside == self.features:
            raise all_outside(self.source)

    def matched_to(self, classes: Sequence[Class]) -> ReferenceLabels:
        """Renumber to a model's ids. A class on the scene that the model lacks, by name and by code, is refused."""
        ids, present = {definition_of(entry): entry.id for entry in classes}, self.present_ids()
        matches = match_classes([self.definitions[id_] for id_ in present], list(ids), self.source)
        new_ids = {id_: ids[match] for id_, match in zip(present, matches, strict=True)}
        return self._renumbered(new_ids, {id_: entry for entry, id_ in ids.items()})

    def _renumbered(self, new_ids: Mapping[int, int], definitions: Mapping[int, ClassDefinition]) -> ReferenceLabels:
        lookup = np.array([new_ids.get(id_, 0) for id_ in range(256)], np.uint8)
        return replace(self, ids=lookup[self.ids], definitions=definitions)


def all_outside(source: str) -> BadInput:
    return BadInput(
        f"The features of {source} lie outside the scene. Check their coordinate system, or if their "
        "positions are columns and rows, say so with coordinates=pixel."
    )


def number_classes(definitions: Iterable[ClassDefinition]) -> dict[ClassDefinition, int]:
    """Assign each class its id in a label map."""
    distinct = set(definitions)
    if len(distinct) > MAX_CLASSES:
        raise BadInput(f"The labels have {len(distinct)} classes, and the limit is {MAX_CLASSES}. Merge some.")
    ids = assign_ids(entry.code for entry in distinct)
    if not len(distinct) == len(ids) == len({entry.name for entry in distinct}):
        raise BadInput("The labels disagree on the codes, names or colours of their classes. Give a table of classes.")
    return {entry: ids[entry.code] for entry in distinct}


def with_common_classes(references: Sequence[ReferenceLabels]) -> list[ReferenceLabels]:
    """Renumber the labels of several scenes, so that all share the same classes and ids."""
    ids = number_classes(entry for reference in references for entry in reference.definitions.values())
    definitions = {id_: entry for entry, id_ in ids.items()}
    return [
        reference._renumbered({id_: ids[entry] for id_, entry in reference.definitions.items()}, definitions)
        for reference in references
    ]


def joined(
    references: Sequence[ReferenceLabels], places: Sequence[Window], shape: Shape, workspace: Workspace
) -> ReferenceLabels:
    """Join the labels of several scenes into one map, each in its window of `places`."""
    references, ids = with_common_classes(references), workspace.new_array(shape, np.uint8)
    for reference, place in zip(references, places, strict=True):
        ids[place] = reference.ids
    first = references[0]
    remarks = [remark for reference in references for remark in reference.remarks]
    outside = max(first.features - sum(reference.features - reference.outside for reference in references), 0)
    if first.features:  # most of a layer's features miss any one scene
        remarks = [remark for remark in remarks if OUTSIDE not in remark]
        if outside:
            remarks.append(f"{outside:,} of the features of {first.source} lie on no scene.")
    source = ", ".join(list(dict.fromkeys(reference.source for reference in references))[:3])
    return replace(first, source=source, ids=ids, remarks=tuple(dict.fromkeys(remarks)), outside=outside)
