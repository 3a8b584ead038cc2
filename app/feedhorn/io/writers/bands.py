"""A result of float bands."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.scenes.decompositions import Stretch
from feedhorn.scenes.georeference import Georeference


@dataclass(frozen=True)
class Bands:
    """Named float32 bands with NaN for nodata, kept in a .npy file that can be sent as the reply."""

    names: list[str]
    path: Path
    georeference: Georeference
    stretch: Stretch | None = None  # how a picture shows all the bands; by default each band's name decides

    @property
    def values(self) -> Floats:
        return np.asarray(np.load(self.path, mmap_mode="r"))
