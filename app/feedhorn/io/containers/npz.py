"""NumPy's .npz files."""

import io
import math
from zipfile import ZipFile

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.io.containers.array_request import Choose
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.npy import npy_header
from feedhorn.io.sources.files import MemoryFile


def read_npz(file: MemoryFile, choose: Choose) -> dict[str, Array]:
    with reporting_damage(file.name), ZipFile(io.BytesIO(file.content)) as archive:
        members = {name[:-4]: archive.open(name) for name in archive.namelist() if name.endswith(".npy")}
        headers = {name: npy_header(member) for name, member in members.items()}
        arrays = {}
        for name in choose({name: shape for name, (shape, _, dtype) in headers.items() if dtype.kind in "iufc"}):
            shape, order, dtype = headers[name]
            content = members[name].read(math.prod(shape) * dtype.itemsize)
            arrays[name] = np.frombuffer(content, dtype).reshape(shape, order=order)
        return arrays
