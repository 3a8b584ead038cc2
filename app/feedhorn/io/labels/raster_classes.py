"""Which values of a label raster are classes, and which mark the pixels that have no label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from feedhorn.core.arrays import Array, Labels
from feedhorn.errors import BadInput
from feedhorn.io.labels.codes import MAX_CLASSES, as_code
from feedhorn.io.labels.definitions import ClassDefinition, match_classes, with_code
from feedhorn.io.labels.rasters import GREY, LabelRaster

BLANK_COLORS = ("#000000", "#ffffff")
MAX_VALUES = MAX_CLASSES + 2  # the classes, 0, and a negative value for unlabelled pixels

Number = int | float


@dataclass(frozen=True)
class RasterClasses:
    """The class of each value of a raster, or None for a value that is no label."""

    raster: LabelRaster
    values: Array  # ascending
    classes: list[ClassDefinition | None]
    remarks: tuple[str, ...] = ()

    @classmethod
    def find(cls, raster: LabelRaster, known: Sequence[ClassDefinition]) -> Self:
        values, nodata_surrounds = _survey(raster)
        numbers = [float(str(value)) if values.dtype.kind == "f" else int(value) for value in values]
        if by_color := _by_color(raster, numbers, known):
            return cls(raster, values, by_color)
        if raster.is_rgb:
            numbers = [number // GREY for number in numbers]
        return cls(raster, values, *_by_code(raster.name, numbers, known, nodata_surrounds))

    def draw(self, ids: Sequence[int]) -> Labels:
        """Return the label map, given the id for each of `values`."""
        labels, lookup = np.zeros(self.raster.shape, np.uint8), np.array([*ids, 0], np.uint8)
        for rows, values, is_data in self.raster.strips():
            labels[rows] = lookup[np.searchsorted(self.values, values)] * is_data
        return labels


def _survey(raster: LabelRaster) -> tuple[Array, bool]:
    """Return the raster's distinct values, and whether its labelled regions border nodata more than zeros."""
    found = None
    balance = 0
    for _, values, is_data in raster.strips():
        data = values[is_data]
        run_starts = np.concatenate([data[:1], data[1:][data[1:] != data[:-1]]])  # fewer values to sort
        found = np.unique(run_starts) if found is None else np.union1d(found, run_starts)
        if len(found) > MAX_VALUES:
            raise BadInput(f"{raster.name} has over {MAX_CLASSES} different values. Labels hold one for each class.")
        is_label = values != 0
        balance += _border(is_label, ~is_data) - _border(is_label, is_data & ~is_label)
    assert found is not None
    return found, raster.has_nodata and balance > 0


def _border(one: Array, other: Array) -> int:
    """Count the pixel edges between two masks."""
    pairs = (one[1:], other[:-1]), (one[:-1], other[1:]), (one[:, 1:], other[:, :-1]), (one[:, :-1], other[:, 1:])
    return sum(int(np.count_nonzero(first & second)) for first, second in pairs)


def _by_color(
    raster: LabelRaster, numbers: Sequence[Number], known: Sequence[ClassDefinition]
) -> list[ClassDefinition | None] | None:
    """Return each value's class if the raster is a picture in the colours of `known`, or None if it holds codes."""
    colors = [raster.color_of(number) for number in numbers]
    by_color = {entry.color: entry for entry in known if entry.color}
    unknown = [str(color) for color in colors if color not in by_color and color not in BLANK_COLORS]
    is_colored = raster.is_rgb and any(number % GREY for number in numbers)
    tells_classes_apart = len(by_color) == len([entry for entry in known if entry.color or not is_colored])
    if not unknown and tells_classes_apart and by_color.keys() & set(colors):
        classes = [by_color.get(color or "") for color in colors]
        return [None if entry and _is_no_class(entry) else entry for entry in classes]
    if is_colored:
        raise BadInput(
            f"{raster.name} is a colour picture, with {', '.join(unknown or map(str, colors))[:200]}. Give a table "
            "of classes with the columns id, name and color, in which each of those colours has one row."
        )
    return None


def _by_code(
    name: str, numbers: Sequence[Number], known: Sequence[ClassDefinition], nodata_surrounds: bool
) -> tuple[list[ClassDefinition | None], tuple[str, ...]]:
    """Return the class of each number, and remarks for the user on those whose meaning had to be inferred."""
    found = {number: ClassDefinition(as_code(number) or 0) for number in numbers}
    listed = {number: with_code(entry.code, known) for number, entry in found.items()}
    marks = [number for number, entry in listed.items() if number and (_is_no_class(entry) if entry else number < 0)]
    is_mask = len(numbers) == 2 and len(known) in (0, 2)
    if zero := listed.get(0):
        zero_is_class = not _is_no_class(zero) or (zero.means_background and (bool(marks) or is_mask))
    else:
        zero_is_class = any(mark < 0 for mark in marks) or (not known and (is_mask or nodata_surrounds))
    remarks = [f"The value {found[mark]} of {name} is read as unlabelled." for mark in marks if not listed[mark]]
    if 0 in found and zero_is_class and not zero:
        remarks.append(f"The value 0 of {name} is a class. If it is not, name it 'unlabelled' in a table of classes.")
    if 0 in found and not (zero_is_class or known):
        remarks.append(f"The value 0 of {name} is read as unlabelled. If it is a class, name it in a table of classes.")
    classes = {number: entry for number, entry in found.items() if number not in marks and (number or zero_is_class)}
    if known:
        classes = dict(zip(classes, match_classes(list(classes.values()), known, name), strict=True))
    return [classes.get(number) for number in numbers], tuple(remarks)


def _is_no_class(entry: ClassDefinition) -> bool:
    """Return whether an entry marks unlabelled pixels. A background is a real class only if its code is positive."""
    return entry.means_no_label or (entry.means_background and isinstance(entry.code, int) and entry.code <= 0)
