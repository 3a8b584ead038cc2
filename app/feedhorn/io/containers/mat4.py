"""Reads the numeric variables of a level 4 .mat file as views of its content. SciPy's reader would copy them."""

import struct

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.io.containers.array_request import Choose
from feedhorn.io.containers.mat5 import Map, Store, as_complex, in_memory

HEADER_BYTES = 20
DTYPES = ("f8", "f4", "i4", "i2", "u2", "u1")


def read_mat4(
    content: bytes | memoryview, choose: Choose, store: Store = in_memory, map_chunks: Map = map
) -> dict[str, Array]:
    """Like `read_mat5`, for a level 4 file."""
    parts, shapes, position = {}, {}, 0
    while position < len(content):
        # The decimal digits of the first number are the byte order, a zero, the type, and 0 for a full numeric matrix.
        order = "<" if struct.unpack_from("<I", content, position)[0] < 1000 else ">"
        kind, rows, columns, is_complex, name_bytes = struct.unpack_from(f"{order}5I", content, position)
        start = position + HEADER_BYTES + name_bytes
        name = bytes(content[position + HEADER_BYTES : start]).rstrip(b"\0").decode("latin-1")
        count = 2 if is_complex else 1
        values = np.frombuffer(content, order + DTYPES[kind // 10 % 10], count * rows * columns, start)
        if kind % 10 == 0:
            parts[name], shapes[name] = values.reshape(count, rows * columns), (rows, columns)
        position = start + values.nbytes
    arrays = {}
    for name in choose(shapes):
        real, *imag = parts[name]
        values = as_complex(name, real, imag[0], store, map_chunks) if imag else real
        arrays[name] = values.reshape(shapes[name], order="F")
    return arrays
