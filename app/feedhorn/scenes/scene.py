"""A quad-pol scene on disk, read by window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import Shape, Window, blocks, clip, extent, relative
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.diagnosis import diagnose, informative
from feedhorn.radar.scenes.polarimetry import covariance_to_coherency, zero_nodata
from feedhorn.radar.scenes.speckle import multilook
from feedhorn.scenes.georeference import Georeference

SAMPLE_PIXELS = 2048

Matrix = Literal["t3", "c3"]


@dataclass(frozen=True)
class SceneRequest:
    matrix: Matrix | None = None  # what unnamed bands hold
    width: int | None = None  # of raw bands that came with no header
    variable: str | None = None  # which scene, in a product of several
    looks: Shape = (1, 1)

    def choose(self, choices: Sequence[str], noun: str, default: str | None = None) -> str:
        chosen = self.variable or (choices[0] if len(choices) == 1 else default)
        if chosen is None or chosen not in choices:
            raise BadInput(f"The input holds {noun} {', '.join(choices[:10])}. Choose one with variable=NAME.")
        return chosen


@dataclass(frozen=True)
class Band:
    """A plane, usually a view of a mapped file, with what its format declares about the values."""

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
    """Nine real bands in the order of `polarimetry.ELEMENTS`, or others that `combine` takes to those.

    `mask` is zero where there is no data.
    """

    bands: Sequence[Band]
    matrix: Matrix
    georeference: Georeference = field(default_factory=Georeference)
    mask: Array | None = None
    combine: Callable[[Floats], Floats] | None = None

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

    def multilooked(self, looks: Shape, workspace: Workspace) -> "Scene":
        """With a pixel for each whole group of so many rows and columns."""
        shape = self.shape[0] // looks[0], self.shape[1] // looks[1]
        if not min(shape):
            raise BadInput(
                f"The scene has {self.shape[0]} x {self.shape[1]} pixels, fewer than the looks. Ask for less."
            )
        planes = workspace.new_array((9, *shape), np.float32)

        def fill(window: Window) -> None:
            rows, columns = (slice(axis.start * n, axis.stop * n) for axis, n in zip(window, looks, strict=True))
            planes[:, *window] = multilook(self.read((rows, columns)), looks)

        workspace.threads.map(fill, blocks(shape, pixels=2**17 // (looks[0] * looks[1])))
        return Scene([Band(plane) for plane in planes], "t3", self.georeference.coarsened(looks))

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
        stored = np.empty((len(self.bands), *planes.shape[1:]), np.float32) if self.combine else planes
        with np.errstate(over="ignore", invalid="ignore"):  # what float32 cannot hold becomes nodata
            for plane, band in zip(stored, self.bands, strict=True):
                band.read_into(plane, window)
            if self.combine:
                planes[...] = self.combine(stored)
        if self.mask is not None:
            planes[:, self.mask[window] == 0] = 0


def _thinned(pixels: Floats, most: int) -> Floats:
    return pixels[:, :: 1 + pixels.shape[1] // most].copy()
