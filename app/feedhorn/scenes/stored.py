"""A single date as its files store it, and its conversion to linear power on reading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.chunks import ChunkedPlane, Plane, new_window_array
from feedhorn.core.tiles import Shape, Window, clip, extent, relative
from feedhorn.radar.scenes.bases import covariance_to_coherency
from feedhorn.radar.scenes.polarimetry import Polarimetry, zero_nodata
from feedhorn.radar.scenes.scales import Scale, to_power
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Scene

Matrix = Literal["t3", "c3", "c2"]


@dataclass(frozen=True)
class Band:
    """One stored plane, mapped or decoded on demand, with what its format declares about the values."""

    values: Plane
    nodata: float | None = None
    gain: float = 1.0
    offset: float = 0.0
    unit: str = ""
    mask: Plane | None = None  # zero where there is no data
    scale: Scale | None = None  # an intensity's scale, if it is known
    is_imaginary: bool = False  # whether to take the imaginary part of complex values

    def read_into(self, out: Floats, window: Window) -> None:
        """Read a window into `out`, with NaN for nodata.

        A declared nodata value of 0 is left as it is, since one band can be zero at a valid pixel. Such pixels are
        judged later, over all the bands.
        """
        values = self.values[window]
        out[...] = values.imag if self.is_imaginary else values.real
        if self.nodata is not None and (self.nodata or self.offset):
            out[out == np.float32(self.nodata)] = np.nan
        if (self.gain, self.offset) != (1, 0):
            out[...] = out * self.gain + self.offset


@dataclass(frozen=True)
class StoredScene:
    """One date's stored bands and their meaning.

    The bands are the planes of `matrix`, or intensities if `matrix` is None. If `combine` is given, they are something
    else, such as complex channels, which it converts to those planes.
    """

    name: str
    bands: Sequence[Band]
    polarimetry: Polarimetry
    matrix: Matrix | None
    combine: Callable[[Floats], Floats] | None = None
    georeference: Georeference = field(default_factory=Georeference)
    date: str | None = None
    is_named: bool = True  # false if an option or a default, not the file, said what the bands are

    @property
    def shape(self) -> Shape:
        height, width = self.bands[0].values.shape
        return height, width

    @property
    def has_scale(self) -> bool:
        """Whether the bands are intensities, which can be stored as power, amplitude or decibels."""
        return not (self.matrix or self.combine)

    def scene(self) -> Scene:
        return Scene(self.polarimetry, self.shape, self._read, self.georeference, self.date)

    def expect(self, area: Window) -> None:
        """Announce that `area` is about to be read, so that remote bands can read ahead within it."""
        for plane in (plane for band in self.bands for plane in (band.values, band.mask)):
            if isinstance(plane, ChunkedPlane):
                plane.array.expected = area

    def stored_values(self, window: Window) -> Floats:
        """Return a window's planes in their stored basis and scale, with NaN for declared nodata."""
        rows, columns = (len(range(*axis.indices(size))) for axis, size in zip(window, self.shape, strict=True))
        planes = np.empty((self.polarimetry.planes, rows, columns), np.float32)
        self._read_into(planes, window)
        return planes

    def _read(self, window: Window) -> Floats:
        inside = clip(window, self.shape)
        planes = new_window_array((self.polarimetry.planes,), window, inside, np.float32)
        if not min(extent(inside)):
            return planes
        within = planes[:, *relative(inside, window)]
        self._read_into(within, inside)
        if self.has_scale:
            self._to_power(within)
        zero_nodata(planes.reshape(len(planes), -1), self.polarimetry)
        if self.matrix == "c3":
            covariance_to_coherency(planes.reshape(9, -1))
        return planes

    def _read_into(self, planes: Floats, window: Window) -> None:
        stored = np.empty((len(self.bands), *planes.shape[1:]), np.float32) if self.combine else planes
        with np.errstate(over="ignore", invalid="ignore"):  # values that overflow float32 become nodata
            for plane, band in zip(stored, self.bands, strict=True):
                band.read_into(plane, window)
            if self.combine:
                planes[...] = self.combine(stored)
        for mask in {id(band.mask): band.mask for band in self.bands if band.mask is not None}.values():
            planes[:, mask[window] == 0] = np.nan

    def _to_power(self, planes: Floats) -> None:
        """Convert intensities to power in place. 0 dB is nodata if all channels have it, or if the file says so."""
        zeros = planes == 0
        is_fill = zeros.all(axis=0) if len(planes) > 1 or not self.bands[0].nodata else None
        with np.errstate(over="ignore", invalid="ignore"):
            for plane, band, is_zero in zip(planes, self.bands, zeros, strict=True):
                to_power(plane, band.scale or "power")
                empty = is_zero if band.nodata == 0 and not band.offset else is_fill
                if band.scale == "db" and empty is not None:
                    plane[empty] = 0
