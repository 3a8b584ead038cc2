"""NumPy's .npy files."""

import warnings
from pathlib import Path
from tokenize import TokenError

import numpy as np

from feedhorn.errors import BadInput
from feedhorn.formats.elements import DUAL_POL, Matrix, element_names
from feedhorn.formats.files import File
from feedhorn.formats.label_map import LabelMap
from feedhorn.formats.raster import check_numeric
from feedhorn.formats.scene import Band, Scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.arrays import Array
from feedhorn.radar.polarimetry import plane_views

warnings.filterwarnings("ignore", "Reading `.npy` or `.npz` file required additional header parsing")


def map_array(file: File) -> Array:
    """A numeric array, mapped and not loaded."""
    try:
        array: Array = np.asarray(np.load(file.fetch(), mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise BadInput(f"{file.name} is cut short, damaged or not a plain numeric array ({error}).") from error
    check_numeric(array.dtype, file.name)
    return array


def open_npy(file: File, workspace: Workspace, matrix: Matrix) -> Scene:
    array = map_array(file)
    readings = _complex_readings(array) if array.dtype.kind == "c" else _real_readings(array)
    if not readings:
        raise BadInput(_describe_misfit(array, matrix))
    scenes = [Scene([Band(plane) for plane in planes], matrix) for planes in readings]
    workspace.check_shape(scenes[0].shape)
    # A scene nine pixels high or wide fits two ways; its values show which is meant.
    possible = [scene for scene in scenes if not scene.problem()] if len(scenes) > 1 else scenes
    if len(possible) > 1 and array.any():
        raise BadInput(
            f"An array of shape {array.shape} can have its bands first or last, and the values fit both. "
            "Save it as complex (H, W, 3, 3)."
        )
    return (possible or scenes)[0]


def write_npy(label_map: LabelMap, path: Path) -> None:
    np.save(path, label_map.labels)


def _real_readings(array: Array) -> list[list[Array]]:
    axes = [axis for axis in (0, 2) if array.ndim == 3 and array.shape[axis] == 9]
    return [list(np.moveaxis(array, axis, 0)) for axis in axes]


def _complex_readings(array: Array) -> list[list[Array]]:
    if array.ndim == 4 and array.shape[2:] == (3, 3):
        matrices = array
    elif array.ndim == 4 and array.shape[:2] == (3, 3):
        matrices = array.transpose(2, 3, 0, 1)
    else:
        return []
    _check_hermitian(matrices[:: 1 + len(matrices) // 32, :: 1 + matrices.shape[1] // 32])
    return [plane_views(matrices)]


def _check_hermitian(sample: Array) -> None:
    """Only the upper triangle is read, so the lower must be its conjugate or left empty."""
    sample = sample[np.isfinite(sample).all(axis=(2, 3))].astype(np.complex128)
    if np.tril(sample, -1).any():
        mismatch = np.abs(sample - sample.conj().swapaxes(1, 2)).max(axis=(1, 2))
        if np.mean(mismatch > 0.01 * np.abs(sample).max(axis=(1, 2))) > 0.25:
            raise BadInput("The 3x3 matrices are not Hermitian, so they are not a T3 or C3. Check the element order.")


def _describe_misfit(array: Array, matrix: Matrix) -> str:
    ends = (array.shape[:2], array.shape[2:]) if array.ndim == 4 else (array.shape[:1], array.shape[2:])
    hint = f" {DUAL_POL}" if (2, 2) in ends or (array.ndim == 3 and array.dtype.kind != "c" and (4,) in ends) else ""
    return (
        f"A {array.dtype.name} array of shape {array.shape} is not a quad-pol scene. It must be complex (H, W, 3, 3), "
        f"or nine real bands, (9, H, W) or (H, W, 9), in the order {', '.join(element_names(matrix))}.{hint}"
    )
