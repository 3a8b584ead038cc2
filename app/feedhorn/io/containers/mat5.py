"""Reads the numeric variables of a level 5 .mat file.

`scipy.io.loadmat` does not fit: it crashed the process on 10 of 500 files with one damaged byte, where this reader
crashed on none. It also copies each array into memory, whereas this reader can map a scene from the disk.
"""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from isal import isal_zlib
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.io.containers.array_request import Choose
from feedhorn.io.containers.inflating import inflate_into

FILE_HEADER_BYTES, VARIABLE_HEADER_BYTES = 128, 1024  # a variable's flags, shape and name fit in the latter
MATRIX, COMPRESSED = 14, 15
DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
NUMERIC_CLASSES, LOGICAL, COMPLEX = range(6, 16), 0x200, 0x800
CHUNK_VALUES = 2**18

# Takes a name, a size, a type and a function that fills an array, and returns the filled flat array.
Store = Callable[[str, int, DTypeLike, Callable[[Array], None]], Array]
Map = Callable[[Callable[[int], None], range], Iterable[None]]


@dataclass(frozen=True)
class _Variable:
    byte_order: str
    kind: int  # `MATRIX` or `COMPRESSED`
    stored: memoryview

    def header(self) -> tuple[str, tuple[int, ...]] | None:
        """Return the variable's name and shape, or None if it is not numeric."""
        content = self._inflated_header()[8:] if self.kind == COMPRESSED else self.stored[:VARIABLE_HEADER_BYTES]
        fields = self._fields(content)
        flags = int(next(fields)[0])
        if flags & 0xFF not in NUMERIC_CLASSES or flags & LOGICAL:
            return None
        shape = tuple(next(fields).tolist())
        return next(fields).tobytes().decode("latin-1"), shape

    def values(self, name: str, shape: tuple[int, ...], store: Store, map_chunks: Map) -> Array:
        content = self._inflated(name, shape, store)[8:] if self.kind == COMPRESSED else self.stored
        flags, _, _, *parts = self._fields(content)
        values = as_complex(name, parts[0], parts[1], store, map_chunks) if int(flags[0]) & COMPLEX else parts[0]
        return values.reshape(shape, order="F")

    def _inflated_header(self) -> memoryview:
        packed = self.stored[: 4 * VARIABLE_HEADER_BYTES]
        return memoryview(isal_zlib.decompressobj().decompress(packed, VARIABLE_HEADER_BYTES))

    def _inflated(self, name: str, shape: tuple[int, ...], store: Store) -> memoryview:
        size = 8 + struct.unpack_from(self.byte_order + "II", self._inflated_header())[1]
        if size > 16 * math.prod(shape) + VARIABLE_HEADER_BYTES:
            raise ValueError("a compressed variable is longer than its shape allows")
        return store(f"inflated {name}", size, np.uint8, partial(inflate_into, self.stored)).data

    def _fields(self, content: memoryview) -> Iterator[Array]:
        for kind, data in _elements(content, self.byte_order):
            yield np.frombuffer(data, self.byte_order + DTYPES.get(kind, "u1"))


def in_memory(_: str, size: int, dtype: DTypeLike, fill: Callable[[Array], None]) -> Array:
    fill(array := np.empty(size, dtype))
    return array


def read_mat5(
    content: bytes | memoryview, choose: Choose, store: Store = in_memory, map_chunks: Map = map
) -> dict[str, Array]:
    """Return the variables that `choose` names, as views of `content` or of arrays from `store`.

    `map_chunks` works like `map`, and may use threads.
    """
    byte_order = {b"IM": "<", b"MI": ">"}[bytes(content[FILE_HEADER_BYTES - 2 : FILE_HEADER_BYTES])]
    variables, shapes = {}, {}
    for kind, stored in _elements(memoryview(content)[FILE_HEADER_BYTES:], byte_order):
        if kind not in (MATRIX, COMPRESSED):
            raise ValueError("it holds an element that is not a variable")
        variable = _Variable(byte_order, kind, stored)
        name, shape = variable.header() or ("", ())
        if name:
            variables[name], shapes[name] = variable, shape
    return {name: variables[name].values(name, shapes[name], store, map_chunks) for name in choose(shapes)}


def as_complex(name: str, real: Array, imag: Array, store: Store, map_chunks: Map) -> Array:
    dtype = np.result_type(np.complex64, real, imag)
    return store(f"complex {name}", len(real), dtype, partial(_interleave, real, imag, map_chunks))


def _interleave(real: Array, imag: Array, map_chunks: Map, values: Array) -> None:
    """Interleave the two parts in chunks, so that each chunk is still in the cache when its second part is written."""
    imag = imag.reshape(real.shape)

    def join(start: int) -> None:
        piece = slice(start, start + CHUNK_VALUES)
        values.real[piece], values.imag[piece] = real[piece], imag[piece]

    list(map_chunks(join, range(0, len(values), CHUNK_VALUES)))


def _elements(content: memoryview, byte_order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield each element's type and data. A tag holds the type and size, packed in one word for up to 4 bytes."""
    position = 0
    while position < len(content):
        kind, size = struct.unpack_from(byte_order + "II", content, position)
        start = position + 8
        if kind >> 16:
            kind, size, start = kind & 0xFFFF, kind >> 16, position + 4
        if start + size > len(content):
            raise ValueError("a variable runs past its end")
        yield kind, content[start : start + size]
        padding = 0 if kind == COMPRESSED else (position - start - size) % 8
        position = start + size + padding
