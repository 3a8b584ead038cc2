"""Identifies bands that have no names, from their number, their values and the request's options."""

from collections.abc import Sequence

import numpy as np

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.raster import Raster
from feedhorn.io.products.scenes.names import NUMBERED
from feedhorn.io.products.scenes.product import SKIPPED, SceneRequest
from feedhorn.io.products.scenes.selection import C2, C3, T3, is_power
from feedhorn.scenes.stored import Band

QUAD_POL_COUNTS = {False: (9,), True: (4, 6)}  # the numbers of bands of a quad-pol scene, by whether they are complex


def goes_by_position(raster: Raster, names: Sequence[str], request: SceneRequest) -> bool:
    """Return whether bands must be identified by position, given the layer `names` found in their own names.

    Names like HHHV are ambiguous, since the values may or may not have been scaled to a C3.
    """
    if not names:
        return True
    terms = {name.partition("_")[0] for name in names}
    has_products = all(len(term) == 4 for term in terms) and not all(map(is_power, terms))
    if not (has_products and len(raster.band_names) == (6 if raster.is_complex else 9)):
        return False
    if request.matrix is None:
        raise BadInput(
            "The bands are named after polarisations, so they are not a T3. If they are a C3, with C22 = 2 HVHV "
            f"and in the order {', '.join(C3.planes)}, give matrix=c3."
        )
    return True


def names_by_position(raster: Raster, request: SceneRequest, workspace: Workspace) -> tuple[list[str], Sequence[Band]]:
    """Return each band's layer name, or "" for a band to skip, and the bands themselves."""
    count, channels = len(raster.band_names), request.channels
    basis = C3 if request.matrix == "c3" else T3
    is_c2 = count == (3 if raster.is_complex else 4) and (request.matrix == "c2" or len(channels) == 2)
    if not (is_c2 or count == len(channels) or count in QUAD_POL_COUNTS[raster.is_complex]):
        raise BadInput(_describe_misfit(raster, request))
    bands = raster.load(range(count), workspace)
    if is_c2:
        return list(C2.terms) if raster.is_complex else C2.planes, bands
    if count == len(channels):
        repeats = 1 if raster.is_complex else 2  # the layer of an intensity is the channel times itself
        return ["" if channel == SKIPPED else repeats * channel for channel in channels], bands
    if count == 9:
        return basis.planes, bands
    real = [_is_real(band) for band in bands]
    if count == 4:
        is_hermitian = real[0] and real[3] and not real[1]
        return ["C11", "C12", "", "C22"] if is_hermitian else list(NUMBERED.values()), bands
    powers_first = all(real[:3]) and not (real[3] and real[5])
    return [basis.terms[index] for index in ((0, 3, 5, 1, 2, 4) if powers_first else range(6))], bands


def _is_real(band: Band) -> bool:
    height, width = band.values.shape
    sample = band.values[height // 2 : height // 2 + 32, :: 1 + width // 256]
    return not np.any(np.abs(sample.imag) > 1e-4 * np.abs(sample.real))


def _describe_misfit(raster: Raster, request: SceneRequest) -> str:
    count = len(raster.band_names)
    found = f"{raster.name} has {count} {'complex ' if raster.is_complex else ''}band(s)"
    if request.channels:
        return f"{found}, and channels= names {len(request.channels)}. Name each band, with {SKIPPED} for one to skip."
    examples = {1: "VV", 2: "VV,VH", 3: "VV,VH,-", 4: "HH,HV,VH,VV"}
    if count in examples:
        c2 = ", or give matrix=c2 for a dual-pol C2" if count == (3 if raster.is_complex else 4) else ""
        return f"{found} with no channel in their names. Name them in order, such as channels={examples[count]}{c2}."
    return (
        f"{found} with no channel in their names. A quad-pol scene has nine real bands: {', '.join(T3.planes)}. "
        "For others, name the bands in the file, such as VV_20200131, or in order with channels=."
    )
