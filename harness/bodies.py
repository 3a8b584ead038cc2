"""Request bodies made in memory, for benchmarks and tests."""

import io
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rasterio.io import MemoryFile
from scipy.io import savemat

from feedhorn.core.arrays import Array


def npy(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def npz(compress: bool = False, **variables: Any) -> bytes:
    buffer = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(buffer, **variables)
    return buffer.getvalue()


def mat(compress: bool = True, **variables: Any) -> bytes:
    buffer = io.BytesIO()
    savemat(buffer, variables, do_compression=compress)
    return buffer.getvalue()


def zipped(files: Mapping[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files: Mapping[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def geotiff(
    bands: Array,
    names: Sequence[str] | None = None,
    mask: Array | None = None,
    scales: Sequence[float] | None = None,
    **profile: object,
) -> bytes:
    count, height, width = bands.shape
    with MemoryFile() as file:
        with file.open(driver="GTiff", count=count, height=height, width=width, dtype=bands.dtype, **profile) as tiff:
            tiff.write(bands)
            if names:
                tiff.descriptions = names
            if scales:
                tiff.scales = scales
            if mask is not None:
                tiff.write_mask(mask)
        return bytes(file.read())
