"""The input features of the Wishart classifier and the patch CNNs."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.scenes.decompositions import bands_of, decompose, products_of
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry
from feedhorn.radar.scenes.speckle import Filter


@dataclass(frozen=True)
class ScaledBands:
    """Decomposition bands of the filtered matrix, as (value - centre) / scale clipped to `limit`, and 0 at nodata."""

    name: ClassVar[str] = "scaled-bands"
    polarimetry: ClassVar[Polarimetry] = QUAD_POL

    speckle: Filter
    bands: tuple[str, ...]
    centres: tuple[float, ...]
    scales: tuple[float, ...]
    limit: float

    def __post_init__(self) -> None:
        known = bands_of(list(products_of(QUAD_POL)))
        if not (set(self.bands) <= set(known) and len(self.bands) == len(self.centres) == len(self.scales)):
            raise ValueError("each band must be a known one, with a centre and a scale")

    @classmethod
    def unscaled(cls, speckle: Filter, bands: list[str]) -> Self:
        return cls(speckle, tuple(bands), (0.0,) * len(bands), (1.0,) * len(bands), 1e30)

    def standardised(self, rows: Floats, limit: float) -> Self:
        """Fit centres and scales to (pixels, bands) unscaled values, by quantiles so that outliers do not count."""
        low, centres, high = np.quantile(rows, [0.1, 0.5, 0.9], axis=0)
        scales = np.where(high > low, (high - low) / 2.56, 1)
        return replace(self, centres=tuple(centres.tolist()), scales=tuple(scales.tolist()), limit=limit)

    @property
    def halo(self) -> int:
        return self.speckle.halo

    def __call__(self, t3: Floats) -> Floats:
        planes = decompose(self.speckle(t3), self.bands)
        planes -= np.array(self.centres, np.float32)[:, None, None]
        planes /= np.array(self.scales, np.float32)[:, None, None]
        planes[np.isnan(planes)] = 0
        return planes.clip(-self.limit, self.limit, out=planes)
