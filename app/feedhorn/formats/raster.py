"""What the readers of files in memory share. Each gives the stored values, once their declared shape is allowed."""

import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, Literal

import numpy as np

from feedhorn.errors import DISK_FULL, BadInput, FeedhornError, TooLarge
from feedhorn.formats.files import MemoryFile
from feedhorn.radar.arrays import Array

MAX_CHIP_SIDE = 2048
MAX_BANDS = 4
MIN_SIDE = 16  # in a file of several variables, smaller arrays are taken for metadata
MAX_NPY_HEADER_BYTES = 2**16

Shapes = Mapping[str, Sequence[int]]  # of a file's numeric variables
Choose = Callable[[Shapes], list[str]]  # names the variables to read, or refuses the file
NpyHeader = tuple[tuple[int, ...], Literal["C", "F"], np.dtype]


@dataclass(frozen=True)
class Request:
    max_side: int = MAX_CHIP_SIDE
    variable: str | None = None  # which array, in a file of several
    noun: str = "chip"
    max_values: int | None = None  # by default, `MAX_BANDS` squares of the largest side

    def check_shape(self, shape: Sequence[int], name: str) -> None:
        """Called on the declared shape, before anything is decoded."""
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
        if len(chosen) != 1:
            raise BadInput(
                f"{name} holds the pictures {', '.join(pictures[:10])}. Choose one with variable=NAME."
                if pictures
                else f"{name} holds no numeric picture of {MIN_SIDE} x {MIN_SIDE} or more. Save the {self.noun} as a "
                "variable of its own, not in a struct."
            )
        self.check_shape(shapes[chosen[0]], name)
        return chosen


Reader = Callable[[MemoryFile, Request], Array]


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Decoders raise all manner of errors on a damaged file."""
    try:
        yield
    except FeedhornError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise
        raise BadInput(f"{name} is damaged or cut short ({error}). Save it and send it again.") from error


def check_numeric(dtype: np.dtype, name: str) -> None:
    if dtype.kind not in "iufc":
        raise BadInput(f"{name} holds {dtype} values. Save an array of numbers.")


def read_npy(file: MemoryFile, request: Request) -> Array:
    stream = io.BytesIO(file.content)
    with reporting_damage(file.name):
        shape, order, dtype = npy_header(stream)
        request.check_shape(shape, file.name)
        check_numeric(dtype, file.name)
        return np.frombuffer(file.content, dtype, math.prod(shape), stream.tell()).reshape(shape, order=order)


def npy_header(stream: IO[bytes]) -> NpyHeader:
    """Leaves the stream at the first value."""
    length = stream.read(2 if np.lib.format.read_magic(stream) == (1, 0) else 4)
    return _parse_npy_header(length, stream.read(min(int.from_bytes(length, "little"), MAX_NPY_HEADER_BYTES)))


@lru_cache(64)
def _parse_npy_header(length: bytes, text: bytes) -> NpyHeader:
    """Parsing takes longer than reading a small array, and the same few headers keep coming."""
    parse = np.lib.format.read_array_header_1_0 if len(length) == 2 else np.lib.format.read_array_header_2_0
    shape, by_columns, dtype = parse(io.BytesIO(length + text))
    if min(shape, default=0) < 0:
        raise ValueError("its shape is negative")
    return shape, "F" if by_columns else "C", dtype
