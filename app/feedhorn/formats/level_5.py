"""The numeric variables of a level 5 .mat file. SciPy's reader crashes the process on some damaged ones."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from isal import isal_zlib

from feedhorn.formats.raster import Choose
from feedhorn.radar.arrays import Array

FILE_HEADER_BYTES, VARIABLE_HEADER_BYTES = 128, 1024  # the latter is more than flags, shape and name take
MATRIX, COMPRESSED = 14, 15
DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
NUMERIC_CLASSES, LOGICAL, COMPLEX = range(6, 16), 0x200, 0x800


@dataclass(frozen=True)
class _Variable:
    order: str  # of bytes
    kind: int
    stored: memoryview

    def header(self) -> tuple[str, tuple[int, ...]] | None:
        """The name and the shape, if it is numeric."""
        fields = self._fields(self.stored[: 4 * VARIABLE_HEADER_BYTES], VARIABLE_HEADER_BYTES, whole=False)
        if (flags := int(next(fields)[0])) & 0xFF not in NUMERIC_CLASSES or flags & LOGICAL:
            return None
        shape = tuple(next(fields).tolist())
        return next(fields).tobytes().decode("latin-1"), shape

    def values(self, shape: tuple[int, ...]) -> Array:
        flags, _, _, *parts = self._fields(self.stored, 16 * math.prod(shape) + VARIABLE_HEADER_BYTES, whole=True)
        values = parts[0]
        if int(flags[0]) & COMPLEX:
            values = values.astype(np.result_type(np.complex64, *parts))
            values.imag = parts[1].reshape(values.shape)
        return values.reshape(shape, order="F")

    def _fields(self, content: memoryview, limit: int, whole: bool) -> Iterator[Array]:
        if self.kind == COMPRESSED:
            inflater = isal_zlib.decompressobj()
            content = memoryview(inflater.decompress(content, limit))[8:]
            if whole and not inflater.eof:
                raise ValueError("a compressed variable does not end where it should")
        for kind, data in _elements(content, self.order):
            yield np.frombuffer(data, self.order + DTYPES.get(kind, "u1"))


def read_level_5(content: bytes, choose: Choose) -> dict[str, Array]:
    order = {b"IM": "<", b"MI": ">"}[content[FILE_HEADER_BYTES - 2 : FILE_HEADER_BYTES]]
    variables, shapes = {}, {}
    for kind, stored in _elements(memoryview(content)[FILE_HEADER_BYTES:], order):
        if kind not in (MATRIX, COMPRESSED):
            raise ValueError("it holds something that is no variable")
        if (header := (variable := _Variable(order, kind, stored)).header()) and header[0]:
            variables[header[0]], shapes[header[0]] = variable, header[1]
    return {name: variables[name].values(shapes[name]) for name in choose(shapes)}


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
