"""Scenes as arrays: a .npy file, or the variables of a .mat file."""

from collections.abc import Sequence

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.matlab import map_matlab
from feedhorn.io.containers.npy import map_array
from feedhorn.io.containers.requests import Shapes
from feedhorn.io.products.scenes.elements import CHANNELS, DUAL_POL, element_names, layer_name, select
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.polarimetry import plane_views
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Band, Matrix, Scene, SceneRequest

LAYOUTS = ((9,), (3, 3), (6,), (2, 2), (4,))  # of the axes that are not the scene's


def open_npy(file: File, workspace: Workspace, request: SceneRequest) -> Scene:
    return _scene_of(map_array(file), workspace, request.matrix or "t3")


def open_matlab(file: File, workspace: Workspace, request: SceneRequest) -> Scene:
    """A variable for each layer, or one for all, which is a C3 if it is called `C` or `C3`."""

    def choose(shapes: Shapes) -> list[str]:
        stacks = [name for name, shape in shapes.items() if _scene_shapes(shape)]
        layers = [name for name, shape in shapes.items() if len(shape) == 2 and layer_name(name)]
        if len(layers) > 1 and request.variable is None:
            selection = select([layer_name(name) for name in layers], request.matrix)
            for index in selection.indexes:
                workspace.check_shape((shapes[layers[index]][0], shapes[layers[index]][1]))
            return [layers[index] for index in selection.indexes]
        if not stacks:
            found = ", ".join(f"{name} {tuple(shape)}" for name, shape in list(shapes.items())[:10])
            raise BadInput(
                f"{file.name} holds no quad-pol scene among its numeric variables ({found or 'none'}). Save one of "
                "(H, W, 3, 3) or (H, W, 9), or T11, T12 and the others, outside any struct or cell."
            )
        named = [name for name in stacks if request.matrix and name.lower() in (request.matrix, request.matrix[0])]
        name = request.choose(stacks, "the variables", *named[:1])
        workspace.check_shape(_scene_shapes(shapes[name])[0])
        return [name]

    arrays = map_matlab(file, choose, workspace)
    if len(arrays) > 1:
        selection = select([layer_name(name) for name in arrays], request.matrix)
        return selection.scene([Band(values) for values in arrays.values()], Georeference())
    [(name, array)] = arrays.items()
    return _scene_of(array, workspace, request.matrix or ("c3" if name.upper() in ("C", "C3") else "t3"))


def stack_names(layers: Sequence[Array], matrix: Matrix) -> list[str]:
    """Of unnamed layers: nine real ones, the six terms of the upper triangle, or four complex channels."""
    samples = [layer[:: 1 + layer.shape[0] // 32, :: 1 + layer.shape[1] // 32] for layer in layers]
    is_power = [not np.any(np.abs(sample.imag) > 1e-4 * np.abs(sample.real)) for sample in samples]
    if len(layers) == 4:
        if is_power[0] and is_power[3] and np.any(samples[1].imag):
            raise BadInput(DUAL_POL)
        return list(CHANNELS.values())
    names = element_names(matrix)
    if len(layers) == 9:
        return names
    terms = list(dict.fromkeys(name[:3] for name in names))
    powers_first = all(is_power[:3]) and not (is_power[3] and is_power[5])
    return [terms[index] for index in (0, 3, 5, 1, 2, 4)] if powers_first else terms


def _scene_shapes(shape: Sequence[int]) -> list[tuple[int, int]]:
    splits = ((shape[2:], shape[:2]), (shape[:-2], shape[-2:]))
    return [(scene[0], scene[1]) for layout, scene in splits if tuple(layout) in LAYOUTS]


def _scene_of(array: Array, workspace: Workspace, matrix: Matrix) -> Scene:
    stacks = [np.moveaxis(array, (0, 1), (-2, -1)), array] if array.ndim > 2 else []
    # MATLAB saves matrices without an imaginary part as real ones.
    layouts = LAYOUTS[1:] if array.dtype.kind == "c" else LAYOUTS[:2]
    stacks = [stack for stack in stacks if stack.shape[:-2] in layouts]
    if not stacks:
        raise BadInput(_describe_misfit(array, matrix))
    workspace.check_shape(stacks[0].shape[-2:])
    matrices = [stack for stack in stacks if stack.shape[:-2] == (3, 3)]
    scenes = [_of_stack(stack, matrix) for stack in matrices[:1] or stacks]
    # A scene nine pixels high or wide fits two ways; its values show which is meant.
    possible = [scene for scene in scenes if not scene.problem()] if len(scenes) > 1 else scenes
    if len(possible) > 1 and array.any():
        raise BadInput(
            f"An array of shape {array.shape} can have its bands first or last, and the values fit both. "
            "Save it as complex (H, W, 3, 3)."
        )
    return (possible or scenes)[0]


def _of_stack(stack: Array, matrix: Matrix) -> Scene:
    if stack.shape[:-2] == (3, 3):
        return _of_matrices(np.moveaxis(stack, (0, 1), (2, 3)), matrix)
    layers = [stack[index] for index in np.ndindex(stack.shape[:-2])]
    selection = select(stack_names(layers, matrix), matrix)
    return selection.scene([Band(layer) for layer in layers], Georeference())


def _of_matrices(matrices: Array, matrix: Matrix) -> Scene:
    """Only the upper triangle is read, so the lower must be its conjugate or left empty."""
    sample = matrices[:: 1 + len(matrices) // 32, :: 1 + matrices.shape[1] // 32]
    sample = sample[np.isfinite(sample).all(axis=(2, 3))].astype(np.complex128)
    if np.tril(sample, -1).any():
        mismatch = np.abs(sample - sample.conj().swapaxes(1, 2)).max(axis=(1, 2))
        if np.mean(mismatch > 0.01 * np.abs(sample).max(axis=(1, 2))) > 0.25:
            raise BadInput("The 3x3 matrices are not Hermitian, so they are not a T3 or C3. Check the element order.")
    return Scene([Band(plane) for plane in plane_views(matrices)], matrix)


def _describe_misfit(array: Array, matrix: Matrix) -> str:
    is_dual = array.ndim == 3 and 4 in array.shape[::2]
    return (
        f"A {array.dtype.name} array of shape {array.shape} is not a quad-pol scene. It must be complex (H, W, 3, 3), "
        f"or nine real bands, (9, H, W) or (H, W, 9), in the order {', '.join(element_names(matrix))}."
        f"{f' {DUAL_POL}' if is_dual else ''}"
    )
