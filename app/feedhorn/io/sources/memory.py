"""Arrays and bytes in memory as input files, which are copied only for a reader that needs it."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.damage import check_numeric
from feedhorn.io.sources.files import HEAD_BYTES, MAIN_PART


@dataclass(frozen=True)
class BufferFile:
    name: str
    pieces: Sequence[bytes | memoryview]
    part: str = MAIN_PART
    array: Array | None = None  # the array, if the file holds one
    spill: Callable[[BufferFile], Path] | None = None

    @classmethod
    def of_array(cls, name: str, array: Array) -> Self:
        """Present an array as a .npy file, without copying it."""
        check_numeric(array.dtype, name)
        by_columns = array.flags.f_contiguous and not array.flags.c_contiguous
        header = {"descr": array.dtype.str, "fortran_order": by_columns, "shape": array.shape}
        np.lib.format.write_array_header_1_0(start := io.BytesIO(), header)
        return cls(name, [start.getvalue(), *_pieces(array.T if by_columns else array)], array=array)

    def within(self, workspace: Workspace) -> Self:
        """Return a copy that is written into `workspace` if a reader fetches it."""

        def spill(file: BufferFile) -> Path:
            workspace.check_room(file.size)
            with (path := workspace.new_path()).open("wb") as target:
                target.writelines(file.pieces)
            return path

        return replace(self, spill=spill)

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces))

    def head(self) -> bytes:
        return b"".join(piece[:HEAD_BYTES] for piece in self.pieces)[:HEAD_BYTES]

    def fetch(self) -> Path:
        assert self.spill
        return self.spill(self)

    def read(self) -> bytes:
        return b"".join(self.pieces)


def _pieces(array: Array) -> list[memoryview]:
    """Return the array's bytes in C order. Planes that lie apart in memory, as selected bands do, are not copied."""
    if array.ndim > 2 and array.size and not array.flags.c_contiguous and array[0].flags.c_contiguous:
        return [piece for plane in array for piece in _pieces(plane)]
    return [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data]
