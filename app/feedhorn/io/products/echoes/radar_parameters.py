"""Reads the radar's parameters from the variables that are saved beside an echo."""

from collections.abc import Mapping

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.radar.echoes.echo import Echo

# Names in lower case, without underscores and without a trailing "hz".
SCALARS = {
    "prf": ("prf", "pulserate"),
    "carrier": ("carrier", "fc", "carrierfrequency", "centerfrequency", "centrefrequency"),
    "bandwidth": ("bandwidth", "bw"),
}
FREQUENCIES = ("frequencies", "frequency", "freqs", "freq", "f")
TIMES = ("times", "time", "slowtime", "t")
SPELLINGS = frozenset(FREQUENCIES + TIMES).union(*SCALARS.values())
PLAUSIBLE_HZ = {"prf": (1.0, 1e7), "carrier": (1e6, 1e13), "bandwidth": (1e5, 1e12)}
STEP_TOLERANCE = 0.05  # how far an axis may depart from even steps, as a share of one step


def stated_parameters(
    arrays: Mapping[str, Array], echo: Echo, given: Mapping[str, float], file_name: str
) -> tuple[dict[str, float], bool]:
    """Return the fields of `Radar` that are given or in the file, and whether the frequencies descend."""
    candidates = [
        (field, name, _scalar(arrays[name], name, file_name))
        for field, names in SCALARS.items()
        for name in names
        if name in arrays and field not in given
    ]
    descending = False
    if echo.wideband is not None and (name := _find_axis(arrays, FREQUENCIES, echo.wideband.shape[1], file_name)):
        first, last = _axis_ends(arrays[name], name, file_name)
        descending = last < first
        candidates.append(("bandwidth", name, abs(last - first)))
        if min(first, last) > 0:  # otherwise the frequencies are offsets from the carrier
            candidates.append(("carrier", name, (first + last) / 2))
    if "prf" not in given and echo.pulses > 1 and (name := _find_axis(arrays, TIMES, echo.pulses, file_name)):
        first, last = _axis_ends(arrays[name], name, file_name)
        candidates.append(("prf", name, (echo.pulses - 1) / (last - first)))
    from_file = _reconcile([candidate for candidate in candidates if candidate[0] not in given], file_name)
    return {**from_file, **given}, descending


def _reconcile(candidates: list[tuple[str, str, float]], file_name: str) -> dict[str, float]:
    """Choose one value for each field, from (field, variable, value) candidates that must agree within 3%.

    The last one wins, since an axis is more exact than a nominal value.
    """
    stated: dict[str, float] = {}
    for field, name, value in candidates:
        lowest, highest = PLAUSIBLE_HZ[field]
        fact = f"By '{name}' in {file_name}, the {field} is {value:g} Hz"
        if not lowest <= value <= highest:
            raise BadInput(f"{fact}, which no radar has. Save it in hertz and seconds, or give {field} as an option.")
        if abs(stated.get(field, value) / value - 1) > 0.03:
            raise BadInput(f"{fact}, and by another variable {stated[field]:g} Hz. Give {field} as an option.")
        stated[field] = value
    return stated


def _scalar(array: Array, name: str, file_name: str) -> float:
    if array.size != 1 or array.dtype.kind == "c":
        raise BadInput(f"'{name}' in {file_name} must be one real number, in hertz.")
    return float(array.item())


def _find_axis(arrays: Mapping[str, Array], names: tuple[str, ...], length: int, file_name: str) -> str | None:
    """Return the first variable among `names` that has this length.

    The first name is unambiguous, so a variable of that name with another length is an error.
    """
    if names[0] in arrays and arrays[names[0]].size != length:
        raise BadInput(
            f"{file_name} lists {arrays[names[0]].size} {names[0]}, and its echo has {length}. "
            "The wideband echo must be pulse by frequency."
        )
    return next((name for name in names if name in arrays and arrays[name].size == length), None)


def _axis_ends(array: Array, name: str, file_name: str) -> tuple[float, float]:
    values = array.real.astype(np.float64).ravel()
    step = (values[-1] - values[0]) / (len(values) - 1) if np.isfinite(values).all() else 0
    if not step or np.abs(np.diff(values) - step).max() > STEP_TOLERANCE * abs(step):
        raise BadInput(f"'{name}' in {file_name} is not in even steps. Resample the echo to even steps.")
    return float(values[0]), float(values[-1])
