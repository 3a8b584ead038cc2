"""Joins the two 8-bit renderings of MSTAR's training chips into one of more depth."""

from pathlib import Path

import numpy as np
from PIL import Image


def join_renderings(mstar: Path, out: Path) -> None:
    """`fixed_gain` clips the bright scatterers, and `min_max` leaves the clutter few grey levels."""
    for path in sorted(mstar.glob("min_max/train/*/*.jpeg")):
        amplitude = _read(path)
        twin = mstar / "fixed_gain/train" / path.parent.name / f"{path.name.partition('.')[0].lower()}.jpeg"
        if twin.exists():
            clipped = _read(twin)
            sound = (clipped > 60) & (clipped < 200)
            amplitude *= clipped[sound].sum() / amplitude[sound].sum()
            amplitude = np.where(clipped > 235, np.maximum(clipped, amplitude), clipped)
        (out / path.parent.name).mkdir(parents=True, exist_ok=True)
        np.save(out / path.parent.name / f"{path.stem}.npy", amplitude)


def _read(path: Path) -> np.ndarray:
    with Image.open(path) as picture:
        return np.array(picture, np.float32)
