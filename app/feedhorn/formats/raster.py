"""What the readers of chips share. Each takes a file in memory and a `Request`, and gives the stored values."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from feedhorn.errors import BadInput, FeedhornError, TooLarge
from feedhorn.formats.files import MemoryFile
from feedhorn.radar.arrays import Array

MAX_CHIP_SIDE = 2048
MAX_BANDS = 4


@dataclass(frozen=True)
class Request:
    max_side: int = MAX_CHIP_SIDE
    variable: str | None = None  # which array, in a file of several

    def check_shape(self, shape: Sequence[int], name: str) -> None:
        """Called on the declared shape, before anything is decoded."""
        if max(shape, default=0) > self.max_side or math.prod(shape) > MAX_BANDS * self.max_side**2:
            raise TooLarge(
                f"{name} has {' x '.join(map(str, shape))} values, above the limit of {self.max_side} x "
                f"{self.max_side} pixels for a chip. Cut out each target as a file of its own."
            )
        if min(shape, default=0) < 1:
            raise BadInput(f"{name} holds no picture: its shape is {tuple(shape)}.")


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Decoders raise all manner of errors on a damaged file."""
    try:
        yield
    except FeedhornError:
        raise
    except Exception as error:
        raise BadInput(f"{name} is damaged or cut short ({error}). Save it and send it again.") from error


def check_numeric(dtype: np.dtype, name: str) -> None:
    if dtype.kind not in "iufc":
        raise BadInput(f"{name} holds {dtype} values. Save an array of numbers.")


def read_npy(file: MemoryFile, request: Request) -> Array:
    stream, npy = io.BytesIO(file.content), np.lib.format
    with reporting_damage(file.name):
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(stream)
        request.check_shape(shape, file.name)
        check_numeric(dtype, file.name)
        values = np.frombuffer(file.content, dtype, math.prod(shape), stream.tell())
        return values.reshape(shape, order="F" if by_columns else "C")
