"""NumPy's .npy files."""

import warnings
from pathlib import Path
from tokenize import TokenError

import numpy as np

from feedhorn.errors import BadInput
from feedhorn.formats.files import File
from feedhorn.formats.held import HeldFile
from feedhorn.formats.label_map import LabelMap
from feedhorn.formats.raster import check_numeric
from feedhorn.radar.arrays import Array

warnings.filterwarnings("ignore", "Reading `.npy` or `.npz` file required additional header parsing")


def map_array(file: File) -> Array:
    """A numeric array, mapped and not loaded."""
    if isinstance(file, HeldFile) and file.array is not None:
        return file.array
    try:
        array: Array = np.asarray(np.load(file.fetch(), mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise BadInput(f"{file.name} is cut short, damaged or not a plain numeric array ({error}).") from error
    check_numeric(array.dtype, file.name)
    return array


def write_npy(label_map: LabelMap, path: Path) -> None:
    np.save(path, label_map.labels)
