"""NumPy's .npz files."""

import io
import math
from typing import IO
from zipfile import ZipFile

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.core.stopping import check_stopped
from feedhorn.io.containers.array_request import Choose
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.npy import npy_header
from feedhorn.io.sources.files import MemoryFile

PIECE_BYTES = 2**22


def read_npz(file: MemoryFile, choose: Choose) -> dict[str, Array]:
    with reporting_damage(file.name), ZipFile(io.BytesIO(file.content)) as archive:
        members = {name[:-4]: archive.open(name) for name in archive.namelist() if name.endswith(".npy")}
        headers = {name: npy_header(member) for name, member in members.items()}
        arrays: dict[str, Array] = {}
        for name in choose({name: shape for name, (shape, _, dtype) in headers.items() if dtype.kind in "iufc"}):
            shape, order, dtype = headers[name]
            need(f"array {len(arrays)}", size := math.prod(shape) * dtype.itemsize)
            content = _read(members[name], size)
            arrays[name] = np.frombuffer(content, dtype).reshape(shape, order=order)
        return arrays


def _read(member: IO[bytes], size: int) -> Array:
    """Read piece by piece, since a single call would hold the content twice."""
    content = np.empty(size, np.uint8)
    for start in range(0, size, PIECE_BYTES):
        check_stopped()
        piece = content[start : start + PIECE_BYTES].data
        if len(found := member.read(len(piece))) < len(piece):
            raise ValueError("an array has fewer values than its shape")
        piece[:] = found
    return content
