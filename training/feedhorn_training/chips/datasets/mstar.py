"""Merges the two 8-bit renderings of MSTAR's training chips into one with a greater dynamic range."""

from pathlib import Path

import numpy as np
from PIL import Image


def join_renderings(mstar: Path, out: Path) -> None:
    """Write each chip to `out` with its clutter from `fixed_gain` and its bright scatterers from `min_max`.

    The first rendering clips the scatterers, and the second leaves the clutter few grey levels.
    """
    for path in sorted(mstar.glob("min_max/train/*/*.jpeg")):
        amplitude = _read(path)
        counterpart = mstar / "fixed_gain/train" / path.parent.name / f"{path.name.partition('.')[0].lower()}.jpeg"
        if counterpart.exists():
            clipped = _read(counterpart)
            midtones = (clipped > 60) & (clipped < 200)
            amplitude *= clipped[midtones].sum() / amplitude[midtones].sum()
            amplitude = np.where(clipped > 235, np.maximum(clipped, amplitude), clipped)
        (out / path.parent.name).mkdir(parents=True, exist_ok=True)
        np.save(out / path.parent.name / f"{path.stem}.npy", amplitude)


def _read(path: Path) -> np.ndarray:
    with Image.open(path) as picture:
        return np.array(picture, np.float32)
