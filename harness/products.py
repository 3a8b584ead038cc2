"""Arrays written as the products of sensors and programs."""

import hashlib
import io
from collections.abc import Mapping
from typing import Any

import h5py
import numpy as np

from feedhorn.core.arrays import Array


def envi(name: str, values: Array, extension: str = "img") -> dict[str, bytes]:
    header = (
        f"ENVI\nsamples = {values.shape[1]}\nlines = {values.shape[0]}\nbands = 1\nbyte order = 1\n"
        f"data type = {6 if np.iscomplexobj(values) else 4}\n"
    )
    content = values.astype(">c8" if np.iscomplexobj(values) else ">f4").tobytes()
    return {f"{name}.{extension}": content, f"{name}.hdr": header.encode()}


def dimap(bands: Mapping[str, Array], place: str = "", nodata: float = 0.0) -> dict[str, bytes]:
    described = "".join(
        f"<Spectral_Band_Info><BAND_NAME>{name}</BAND_NAME><NO_DATA_VALUE_USED>true</NO_DATA_VALUE_USED>"
        f"<NO_DATA_VALUE>{nodata}</NO_DATA_VALUE></Spectral_Band_Info>"
        for name in bands
    )
    document = (
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n<Dimap_Document name="Sévérac.dim">'
        f"{place}<Image_Interpretation>{described}</Image_Interpretation></Dimap_Document>"
    )
    files = {key: item for name, values in bands.items() for key, item in envi(f"scene.data/{name}", values).items()}
    return {"scene.dim": document.encode("latin-1"), **files}


def hdf5(datasets: Mapping[str, Any], **layout: Any) -> bytes:
    with h5py.File(buffer := io.BytesIO(), "w", **layout) as root:
        for name, values in datasets.items():
            root.create_dataset(name, data=values, compression="gzip" if np.ndim(values) > 1 else None)
    return buffer.getvalue()


def gcov(layers: Mapping[str, Array]) -> bytes:
    height, width = next(iter(layers.values())).shape
    x, y = 500_010 + 20.0 * np.arange(width), 5_799_995 - 10.0 * np.arange(height)
    datasets = {**layers, "xCoordinates": x, "yCoordinates": y, "projection": np.uint32(32631)}
    return hdf5({f"science/LSAR/GCOV/grids/frequencyA/{name}": values for name, values in datasets.items()})


def mat_73(**variables: Any) -> bytes:
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if np.iscomplexobj(value):
                value = np.rec.fromarrays(
                    [value.real, value.imag], [(part, value.real.dtype) for part in ("real", "imag")]
                )
            file[name] = value.T if isinstance(value, np.ndarray) else value
    return b"MATLAB 7.3 MAT-file".ljust(512) + buffer.getvalue()[512:]


def phoenix(values: Array, target: str = "t72_tank", native: bytes = b"", fields: str = "") -> bytes:
    data = np.stack([np.abs(values), np.angle(values)]).astype(">f4").tobytes()
    header = (
        f"\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= LLLLL\nnative_header_length= {len(native)}\n"
        f"Chip_MD5_CheckSum= {hashlib.md5(data).hexdigest()}\nNumberOfColumns= {values.shape[1]}\n"
        f"NumberOfRows= {values.shape[0]}\nTargetType= {target}\n{fields}[EndofPhoenixHeader]\n"
    )
    return header.replace("LLLLL", f"{len(header):05}").encode() + native + data
