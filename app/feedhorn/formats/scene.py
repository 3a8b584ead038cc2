"""A quad-pol scene on disk, read by window."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from feedhorn.errors import BadInput
from feedhorn.formats.elements import Matrix
from feedhorn.formats.georeference import Georeference
from feedhorn.radar.arrays import Array, Floats
from feedhorn.radar.diagnosis import diagnose, informative
from feedhorn.radar.polarimetry import covariance_to_coherency, zero_nodata
from feedhorn.radar.tiles import Shape, Window, blocks, clip, extent, relative

SAMPLE_PIXELS = 2048


@dataclass(frozen=True)
class Band:
    """A real plane, usually a view of a mapped file, with what its format declares about the values."""

    values: Array
    nodata: float | None = None
    scale: float = 1.0
    offset: float = 0.0

    def read_into(self, out: Floats, window: Window) -> None:
        out[...] = self.values[window]
        if self.nodata:  # one element alone can truly be zero, so that value needs all nine: see `zero_nodata`
            out[out == np.float32(self.nodata)] = np.nan
        if (self.scale, self.offset) != (1, 0):
            out[...] = out * self.scale + self.offset


@dataclass(frozen=True)
class Scene:
    """Nine bands in the order of `polarimetry.ELEMENTS`. `mask` is zero where there is no data."""

    bands: Sequence[Band]
    matrix: Matrix
    georeference: Georeference = field(default_factory=Georeference)
    mask: Array | None = None

    @property
    def shape(self) -> Shape:
        height, width = self.bands[0].values.shape
        return height, width

    def read(self, window: Window) -> Floats:
        """(9, h, w) T3 planes, zero at nodata and where the window overhangs the scene."""
        inside = clip(window, self.shape)
        planes = (np.empty if inside == window else np.zeros)((9, *extent(window)), np.float32)
        if min(extent(inside)):
            self._read_into(planes[:, *relative(inside, window)], inside)
        zero_nodata(planes.reshape(9, -1))
        if self.matrix == "c3":
            covariance_to_coherency(planes.reshape(9, -1))
        return planes

    def check(self) -> None:
        """Refuse values that cannot be this matrix."""
        if problem := self.problem():
            raise BadInput(problem)

    def problem(self) -> str | None:
        return diagnose(self._sample(), self.matrix[0].upper())

    def _sample(self) -> Floats:
        """Stored values on an even grid, or from a search of the whole scene where the grid meets little data."""
        height, width = self.shape
        row_step = max(height // max(32, SAMPLE_PIXELS // width), 1)
        column_step = max(width * (height // row_step) // SAMPLE_PIXELS, 1)
        sample = self._informative((slice(row_step // 2, None, row_step), slice(column_step // 2, None, column_step)))
        if sample.shape[1] >= SAMPLE_PIXELS // 8:
            return sample
        found = [_thinned(self._informative(window), SAMPLE_PIXELS // 4) for window in blocks(self.shape)]
        return _thinned(np.hstack(found), SAMPLE_PIXELS)

    def _informative(self, window: Window) -> Floats:
        planes = np.empty((9, *self.bands[0].values[window].shape), np.float32)
        self._read_into(planes, window)
        return informative(planes.reshape(9, -1))

    def _read_into(self, planes: Floats, window: Window) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # what float32 cannot hold becomes nodata
            for plane, band in zip(planes, self.bands, strict=True):
                band.read_into(plane, window)
        if self.mask is not None:
            planes[:, self.mask[window] == 0] = 0


def _thinned(pixels: Floats, most: int) -> Floats:
    return pixels[:, :: 1 + pixels.shape[1] // most].copy()
