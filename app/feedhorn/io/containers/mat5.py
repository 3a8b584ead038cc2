"""The numeric variables of a level 5 .mat file. SciPy's reader crashes the process on some damaged ones."""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from isal import isal_zlib
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.io.containers.requests import Choose

FILE_HEADER_BYTES, VARIABLE_HEADER_BYTES = 128, 1024  # the latter is more than flags, shape and name take
MATRIX, COMPRESSED = 14, 15
DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
NUMERIC_CLASSES, LOGICAL, COMPLEX = range(6, 16), 0x200, 0x800
CHUNK_BYTES, JOINED_VALUES = 2**20, 2**18

Allocate = Callable[[tuple[int, ...], DTypeLike], Array]
Map = Callable[[Callable[[int], None], range], Iterable[None]]


@dataclass(frozen=True)
class _Variable:
    order: str  # of bytes
    kind: int
    stored: memoryview

    def header(self) -> tuple[str, tuple[int, ...]] | None:
        """The name and the shape, if it is numeric."""
        fields = self._fields(self._start()[8:] if self.kind == COMPRESSED else self.stored[:VARIABLE_HEADER_BYTES])
        if (flags := int(next(fields)[0])) & 0xFF not in NUMERIC_CLASSES or flags & LOGICAL:
            return None
        shape = tuple(next(fields).tolist())
        return next(fields).tobytes().decode("latin-1"), shape

    def values(self, shape: tuple[int, ...], allocate: Allocate, apply: Map) -> Array:
        content = self._inflated(shape, allocate)[8:] if self.kind == COMPRESSED else self.stored
        flags, _, _, *parts = self._fields(content)
        values = _joined(parts[0], parts[1], allocate, apply) if int(flags[0]) & COMPLEX else parts[0]
        return values.reshape(shape, order="F")

    def _start(self) -> memoryview:
        packed = self.stored[: 4 * VARIABLE_HEADER_BYTES]
        return memoryview(isal_zlib.decompressobj().decompress(packed, VARIABLE_HEADER_BYTES))

    def _inflated(self, shape: tuple[int, ...], allocate: Allocate) -> memoryview:
        size = 8 + struct.unpack_from(self.order + "II", self._start())[1]
        if size > 16 * math.prod(shape) + VARIABLE_HEADER_BYTES:
            raise ValueError("a compressed variable is longer than its shape allows")
        content, inflater, done = allocate((size,), np.uint8).data, isal_zlib.decompressobj(), 0
        for start in range(0, len(self.stored), CHUNK_BYTES):
            packed: memoryview | bytes = self.stored[start : start + CHUNK_BYTES]
            while not inflater.eof and (chunk := inflater.decompress(packed, 4 * CHUNK_BYTES)):
                content[done : done + len(chunk)] = chunk
                packed, done = inflater.unconsumed_tail, done + len(chunk)
        if done != size or not inflater.eof:
            raise ValueError("a compressed variable does not end where it should")
        return content

    def _fields(self, content: memoryview) -> Iterator[Array]:
        for kind, data in _elements(content, self.order):
            yield np.frombuffer(data, self.order + DTYPES.get(kind, "u1"))


def read_mat5(
    content: bytes | memoryview, choose: Choose, allocate: Allocate = np.empty, apply: Map = map
) -> dict[str, Array]:
    """The arrays are views of `content`, or of what `allocate` gives. `apply` may use threads."""
    order = {b"IM": "<", b"MI": ">"}[bytes(content[FILE_HEADER_BYTES - 2 : FILE_HEADER_BYTES])]
    variables, shapes = {}, {}
    for kind, stored in _elements(memoryview(content)[FILE_HEADER_BYTES:], order):
        if kind not in (MATRIX, COMPRESSED):
            raise ValueError("it holds something that is no variable")
        if (header := (variable := _Variable(order, kind, stored)).header()) and header[0]:
            variables[header[0]], shapes[header[0]] = variable, header[1]
    return {name: variables[name].values(shapes[name], allocate, apply) for name in choose(shapes)}


def _joined(real: Array, imag: Array, allocate: Allocate, apply: Map) -> Array:
    """Piece by piece, so that each is still in the cache for its second part."""
    values, imag = allocate(real.shape, np.result_type(np.complex64, real, imag)), imag.reshape(real.shape)

    def join(start: int) -> None:
        piece = slice(start, start + JOINED_VALUES)
        values.real[piece], values.imag[piece] = real[piece], imag[piece]

    list(apply(join, range(0, len(values), JOINED_VALUES)))
    return values


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Each starts with its kind and its size, which share one word where the size is at most 4."""
    position = 0
    while position < len(content):
        kind, size = struct.unpack_from(order + "II", content, position)
        start = position + 8
        if kind >> 16:
            kind, size, start = kind & 0xFFFF, kind >> 16, position + 4
        if start + size > len(content):
            raise ValueError("a variable runs past its end")
        yield kind, content[start : start + size]
        position = start + size if kind == COMPRESSED else position + -(-(start + size - position) // 8) * 8
