"""Echo files: .npz or .mat, with the samples and maybe the radar's parameters."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.matlab import read_matlab
from feedhorn.io.containers.npz import read_npz
from feedhorn.io.containers.requests import Choose, Shapes
from feedhorn.io.products.echoes.radar_parameters import SPELLINGS, stated_parameters
from feedhorn.io.sources.files import MemoryFile, reader_of
from feedhorn.radar.echoes.echo import Echo, Radar, Samples

READERS: dict[str | None, Callable[[MemoryFile, Choose], dict[str, Array]]] = {"zip": read_npz, "MATLAB": read_matlab}
ACCEPTED = "Send an .npz or .mat with complex 'wideband' (pulse by frequency), 'narrowband' (pulse), or both."
PARTS = ("wideband", "narrowband")
MAX_SAMPLES, MAX_PULSES, MAX_FREQUENCIES = 2**24, 2**20, 2**16
SAFE_PEAKS = (1e-12, 1e12)  # outside them, a power leaves the range of float32


def read_echo(
    file: MemoryFile, given: Mapping[str, float], usual: Radar, frequencies: int | None, max_samples: int
) -> Echo:
    """Each field of the radar comes from `given`, else from the file, else from `usual`.

    With `frequencies`, the usual bandwidth is supposed only of a wideband echo that has so many.
    """
    read = reader_of(file, READERS, ACCEPTED)
    arrays = {_plain(name): array for name, array in read(file, partial(_choose, file.name, max_samples)).items()}
    wideband, narrowband = (_samples(arrays.get(part), part, file.name) for part in PARTS)
    if wideband is not None and narrowband is not None and len(wideband) != len(narrowband):
        raise BadInput(
            f"{file.name} has {len(wideband)} wideband pulses and {len(narrowband)} narrowband ones. Both must be of "
            "the same pulses, and the wideband echo must have them as its first axis."
        )
    echo = Echo(wideband, narrowband, usual)
    stated, descending = stated_parameters(arrays, echo, given, file.name)
    if wideband is not None and frequencies not in (None, wideband.shape[1]) and "bandwidth" not in stated:
        raise BadInput(
            f"The wideband echo of {file.name} has {len(wideband)} pulses by {wideband.shape[1]} frequencies, and the "
            f"model's radar has {frequencies} frequencies. If the axes are right, state the band: save 'frequencies' "
            "in the file, or give carrier and bandwidth."
        )
    return Echo(
        wideband[:, ::-1] if wideband is not None and descending else wideband, narrowband, replace(usual, **stated)
    )


def write_echo(echo: Echo, path: Path) -> None:
    """The suffix chooses .mat or .npz."""
    from scipy.io import savemat

    variables = {**echo.parts, **vars(echo.radar)}
    if path.suffix == ".mat":
        savemat(path, variables)
    else:
        np.savez(path, **variables)


def _plain(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("hz")


def _choose(file_name: str, max_samples: int, shapes: Shapes) -> list[str]:
    chosen = [name for name, shape in shapes.items() if _plain(name) in (*PARTS, *SPELLINGS) and 0 not in shape]
    plain = list(map(_plain, chosen))
    if not set(PARTS) & set(plain):
        others = f" Its numeric variables are {', '.join(list(shapes)[:10])}." if shapes else ""
        raise BadInput(f"{file_name} holds no echo.{others} {ACCEPTED} They must not be empty, or inside a struct.")
    if twins := [name for name in chosen if plain.count(_plain(name)) > 1]:
        raise BadInput(f"{file_name} holds {' and '.join(twins[:10])}, which mean the same. Keep one.")
    for name in chosen:
        if math.prod(shapes[name]) > max_samples or max(shapes[name], default=0) > MAX_PULSES:
            raise TooLarge(
                f"'{name}' in {file_name} has {' x '.join(map(str, shapes[name]))} values, above the limit of "
                f"{MAX_PULSES:,} pulses and {max_samples:,} samples. Cut the record into several files."
            )
    return chosen


def _samples(values: Array | None, part: str, file_name: str) -> Samples | None:
    if values is None:
        return None
    subject = f"The {part} echo of {file_name}"
    if values.dtype.kind != "c":
        raise BadInput(f"{subject} is real-valued ({values.dtype}), and has no phase. Save the I/Q samples as I + jQ.")
    if part == "narrowband" or values.ndim > 2:
        values = np.atleast_1d(values.squeeze())
    if part == "narrowband" and values.ndim != 1:
        raise BadInput(f"{subject} has the shape {values.shape}, and must have one value for each pulse.")
    if part == "wideband" and not (values.ndim == 2 and 2 <= values.shape[1] <= MAX_FREQUENCIES):
        raise BadInput(
            f"{subject} has the shape {values.shape}, and must be pulses by 2 to {MAX_FREQUENCIES:,} frequencies."
        )
    pairs = np.ascontiguousarray(values).view(values.real.dtype)
    peak = float(max(pairs.max(), -pairs.min()))
    if not math.isfinite(peak):
        first = np.argwhere(~np.isfinite(values))[0, 0]
        raise BadInput(f"{subject} is not finite (NaN or infinity), first at pulse {first}. Set lost samples to zero.")
    if peak and not SAFE_PEAKS[0] < peak < SAFE_PEAKS[1]:
        pairs = pairs / np.float64(peak)
    return pairs.astype(np.float32, copy=False).view(np.complex64)
