"""Which array to read from a file in memory, and how large it may be."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.sources.files import MemoryFile

MAX_CHIP_SIDE = 2048
MAX_BANDS = 4
MIN_SIDE = 16  # in a file of several variables, smaller arrays are taken for metadata

Shapes = Mapping[str, Sequence[int]]  # the shape of each numeric variable in a file
Choose = Callable[[Shapes], list[str]]  # names the variables to read, or refuses the file


@dataclass(frozen=True)
class ArrayRequest:
    max_side: int = MAX_CHIP_SIDE
    variable: str | None = None  # which array, in a file of several
    noun: str = "chip"  # what error messages call the array
    max_values: int | None = None  # the default is `MAX_BANDS` bands of the largest square

    def check_shape(self, shape: Sequence[int], name: str) -> None:
        """Refuse an empty or oversized array by its declared shape, before anything is decoded."""
        max_values = self.max_values or MAX_BANDS * self.max_side**2
        if max(shape, default=0) > self.max_side or math.prod(shape) > max_values:
            raise TooLarge(
                f"{name} has {' x '.join(map(str, shape))} values, above the limit for one {self.noun} of "
                f"{self.max_side} along a side and {max_values:,} in all. Cut out each target as a file of its own."
            )
        if min(shape, default=0) < 1:
            raise BadInput(f"{name} holds no picture: its shape is {tuple(shape)}.")

    def choose_picture(self, name: str, shapes: Shapes) -> list[str]:
        pictures = [key for key, shape in shapes.items() if sum(size >= MIN_SIDE for size in shape) >= 2]
        chosen = [key for key in pictures if self.variable in (None, key)]
        if not pictures:
            raise BadInput(
                f"{name} holds no numeric picture of {MIN_SIDE} x {MIN_SIDE} or more. Save the {self.noun} as a "
                "variable of its own, not in a struct."
            )
        if len(chosen) != 1:
            raise BadInput(f"{name} holds the pictures {', '.join(pictures[:10])}. Choose one with variable=NAME.")
        self.check_shape(shapes[chosen[0]], name)
        return chosen


Reader = Callable[[MemoryFile, ArrayRequest], Array]
