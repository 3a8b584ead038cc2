"""Scenes as bare arrays, whose shape tells which axes are the bands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.raster import array_raster
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.product import SceneRequest
from feedhorn.io.products.scenes.selection import C3, T3
from feedhorn.radar.scenes.polarimetry import plane_views
from feedhorn.scenes.sampling import Sample
from feedhorn.scenes.stack import MAX_DATES
from feedhorn.scenes.stored import StoredScene

Layout = tuple[int, ...]  # the sizes of the axes that are not rows and columns


def layouts_for(request: SceneRequest, is_complex: bool) -> list[Layout]:
    """Return the band layouts that an array may have, given the request's options."""
    count = len(request.channels)
    layouts: list[Layout] = [(3, 3), (6,), (2, 2), (4,)] if is_complex else [(9,)]
    if not (is_complex or count):  # MATLAB saves matrices without an imaginary part as real ones
        layouts.append((3, 3))
    if count:
        layouts += [(count,), ()] if count == 1 else [(count,)]
    if count == 2 or request.matrix == "c2":
        layouts.append((3,) if is_complex else (4,))
    return layouts


def scene_shapes(shape: Sequence[int], layouts: Sequence[Layout]) -> list[tuple[int, int]]:
    """Return the (rows, columns) that an array of `shape` can have, with its bands either last or first."""
    splits = ((shape[2:], shape[:2]), (shape[:-2], shape[-2:]))
    return [(scene[0], scene[1]) for layout, scene in splits if len(scene) == 2 and tuple(layout) in layouts]


def open_array(name: str, array: Array, request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    """Open an array as a scene. If it has one more axis than a scene, its first axis is dates, numbered from 1."""
    layouts = layouts_for(request, array.dtype.kind == "c")
    if scene_shapes(array.shape, layouts):
        return [_one_date(name, array, layouts, request, workspace)]
    if not (array.size and scene_shapes(array.shape[1:], layouts)):
        raise BadInput(_describe_misfit(array, request))
    if len(array) > MAX_DATES:
        raise TooLarge(f"{name} has {len(array):,} dates along its first axis, above the limit of {MAX_DATES:,}.")
    scenes = (_one_date(name, values, layouts, request, workspace) for values in array)
    return [replace(scene, date=f"{number:0{len(str(len(array)))}}") for number, scene in enumerate(scenes, 1)]


def _one_date(
    name: str, array: Array, layouts: Sequence[Layout], request: SceneRequest, workspace: Workspace
) -> StoredScene:
    stacks = [np.moveaxis(array, (0, 1), (-2, -1)), array] if array.ndim > 2 else [array]
    stacks = [stack for stack in stacks if stack.shape[:-2] in layouts]
    matrices = [stack for stack in stacks if stack.shape[:-2] == (3, 3)]
    scenes = [assemble([array_raster(name, _planes(stack))], request, workspace)[0] for stack in matrices[:1] or stacks]
    if len(scenes) == 1:
        return scenes[0]
    # A scene nine pixels high or wide fits two ways; its values show which is meant.
    possible = [scene for scene in scenes if not Sample.of(scene, workspace.threads).problem()]
    if len(possible) > 1 and array.any():
        raise BadInput(
            f"An array of shape {array.shape} can have its bands first or last, and the values fit both. "
            "Save a quad-pol scene as complex (H, W, 3, 3), and others with a name for each band."
        )
    return (possible or scenes)[0]


def _planes(stack: Array) -> list[Array]:
    if stack.shape[:-2] != (3, 3):
        return [stack[index] for index in np.ndindex(stack.shape[:-2])]
    # Only the upper triangle is read, so the lower must be its conjugate or left empty.
    matrices = np.moveaxis(stack, (0, 1), (2, 3))
    sample = matrices[:: 1 + len(matrices) // 32, :: 1 + matrices.shape[1] // 32]
    sample = sample[np.isfinite(sample).all(axis=(2, 3))].astype(np.complex128)
    if np.tril(sample, -1).any():
        mismatch = np.abs(sample - sample.conj().swapaxes(1, 2)).max(axis=(1, 2))
        if np.mean(mismatch > 0.01 * np.abs(sample).max(axis=(1, 2))) > 0.25:
            raise BadInput("The 3x3 matrices are not Hermitian, so they are not a T3 or C3. Check the element order.")
    return plane_views(matrices)


def _describe_misfit(array: Array, request: SceneRequest) -> str:
    found = f"A {array.dtype.name} array of shape {array.shape}"
    if request.channels:
        return f"{found} has no first or last axis with the {len(request.channels)} band(s) that channels= names."
    return (
        f"{found} is not a quad-pol scene, which is complex (H, W, 3, 3), or nine real bands, first or last, in the "
        f"order {', '.join((C3 if request.matrix == 'c3' else T3).planes)}. For intensities, name the bands in order, "
        "such as channels=VV,VH. For the four bands of a dual-pol C2, give matrix=c2."
    )
