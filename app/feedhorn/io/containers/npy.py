"""NumPy's .npy files."""

import io
import math
import warnings
from functools import lru_cache
from tokenize import TokenError
from typing import IO, Literal

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.io.containers.array_request import ArrayRequest
from feedhorn.io.containers.damage import check_numeric, reporting_damage
from feedhorn.io.sources.files import File, MemoryFile
from feedhorn.io.sources.memory import BufferFile

MAX_NPY_HEADER_BYTES = 2**16

NpyHeader = tuple[tuple[int, ...], Literal["C", "F"], np.dtype]

warnings.filterwarnings("ignore", "Reading `.npy` or `.npz` file required additional header parsing")


def map_array(file: File) -> Array:
    """Memory-map a numeric array."""
    if isinstance(file, BufferFile) and file.array is not None:
        return file.array
    try:
        array: Array = np.asarray(np.load(file.fetch(), mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise BadInput(f"{file.name} is cut short, damaged or not a plain numeric array ({error}).") from error
    check_numeric(array.dtype, file.name)
    return array


def read_npy(file: MemoryFile, request: ArrayRequest) -> Array:
    stream = io.BytesIO(file.content)
    with reporting_damage(file.name):
        shape, order, dtype = npy_header(stream)
        request.check_shape(shape, file.name)
        check_numeric(dtype, file.name)
        return np.frombuffer(file.content, dtype, math.prod(shape), stream.tell()).reshape(shape, order=order)


def npy_header(stream: IO[bytes]) -> NpyHeader:
    """Read an .npy header, and leave the stream at the first value."""
    length = stream.read(2 if np.lib.format.read_magic(stream) == (1, 0) else 4)
    return _parse_npy_header(length, stream.read(min(int.from_bytes(length, "little"), MAX_NPY_HEADER_BYTES)))


@lru_cache(64)
def _parse_npy_header(length: bytes, text: bytes) -> NpyHeader:
    """Parse a header. This is cached, since it takes longer than reading a small array, and headers repeat."""
    parse = np.lib.format.read_array_header_1_0 if len(length) == 2 else np.lib.format.read_array_header_2_0
    shape, by_columns, dtype = parse(io.BytesIO(length + text))
    if min(shape, default=0) < 0:
        raise ValueError("its shape is negative")
    return shape, "F" if by_columns else "C", dtype
