"""Small replies as bytes."""

import io

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Array


def npy_bytes(array: Array) -> bytes:
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def npz_bytes(**arrays: Array) -> bytes:
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def png_bytes(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return buffer.getvalue()
