"""Echo files: .npz or .mat, with the samples and maybe the radar's parameters."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.array_request import Choose, Shapes
from feedhorn.io.containers.matlab import read_matlab
from feedhorn.io.containers.npz import read_npz
from feedhorn.io.products.echoes.radar_parameters import SPELLINGS, stated_parameters
from feedhorn.io.sources.files import MemoryFile, reader_of
from feedhorn.radar.echoes.echo import Echo, Radar, Samples

READERS: dict[str | None, Callable[[MemoryFile, Choose], dict[str, Array]]] = {"zip": read_npz, "MATLAB": read_matlab}
ACCEPTED = "Send an .npz or .mat with complex 'wideband' (pulse by frequency), 'narrowband' (pulse), or both."
PARTS = ("wideband", "narrowband")
MAX_SAMPLES, MAX_PULSES, MAX_FREQUENCIES = 2**24, 2**20, 2**16
SAMPLE_BYTES = 24  # the memory that converting and resampling take for each sample
SAFE_PEAKS = (1e-12, 1e12)  # outside them, a power leaves the range of float32


def read_echo(
    file: MemoryFile, given: Mapping[str, float], defaults: Radar, frequencies: int | None, max_samples: int
) -> Echo:
    """Read an echo. Each radar parameter comes from the first of `given`, the file and `defaults` that has it.

    If `frequencies` is set, a wideband echo with another number of frequencies must state its bandwidth.
    """
    read = reader_of(file, READERS, ACCEPTED)
    arrays = {_normalized(name): array for name, array in read(file, partial(_choose, file.name, max_samples)).items()}
    need("echo", SAMPLE_BYTES * sum(array.size for array in arrays.values()))
    wideband, narrowband = (_samples(arrays.get(part), part, file.name) for part in PARTS)
    if wideband is not None and narrowband is not None and len(wideband) != len(narrowband):
        raise BadInput(
            f"{file.name} has {len(wideband)} wideband pulses and {len(narrowband)} narrowband ones. Both must be of "
            "the same pulses, and the wideband echo must have them as its first axis."
        )
    echo = Echo(wideband, narrowband, defaults)
    stated, descending = stated_parameters(arrays, echo, given, file.name)
    if wideband is not None and frequencies not in (None, wideband.shape[1]) and "bandwidth" not in stated:
        raise BadInput(
            f"The wideband echo of {file.name} has {len(wideband)} pulses by {wideband.shape[1]} frequencies, and the "
            f"model's radar has {frequencies} frequencies. If the axes are right, state the band: save 'frequencies' "
            "in the file, or give carrier and bandwidth."
        )
    if wideband is not None and descending:
        wideband = wideband[:, ::-1]
    return Echo(wideband, narrowband, replace(defaults, **stated))


def write_echo(echo: Echo, path: Path) -> None:
    """Save an echo with its radar's parameters, as .mat or .npz according to the path's suffix."""
    from scipy.io import savemat

    variables = {**echo.parts, **vars(echo.radar)}
    if path.suffix == ".mat":
        savemat(path, variables)
    else:
        np.savez(path, **variables)


def _normalized(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("hz")


def _choose(file_name: str, max_samples: int, shapes: Shapes) -> list[str]:
    chosen = [name for name, shape in shapes.items() if _normalized(name) in (*PARTS, *SPELLINGS) and 0 not in shape]
    normalized = list(map(_normalized, chosen))
    if not set(PARTS) & set(normalized):
        others = f" Its numeric variables are {', '.join(list(shapes)[:10])}." if shapes else ""
        raise BadInput(f"{file_name} holds no echo.{others} {ACCEPTED} They must not be empty, or inside a struct.")
    if duplicates := [name for name in chosen if normalized.count(_normalized(name)) > 1]:
        raise BadInput(f"{file_name} holds {' and '.join(duplicates[:10])}, which mean the same. Keep one.")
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
    interleaved = np.ascontiguousarray(values).view(values.real.dtype)
    peak = float(max(interleaved.max(), -interleaved.min()))
    if not math.isfinite(peak):
        first = np.argwhere(~np.isfinite(values))[0, 0]
        raise BadInput(f"{subject} is not finite (NaN or infinity), first at pulse {first}. Set lost samples to zero.")
    if peak and not SAFE_PEAKS[0] < peak < SAFE_PEAKS[1]:
        interleaved = interleaved / np.float64(peak)
    return interleaved.astype(np.float32, copy=False).view(np.complex64)
