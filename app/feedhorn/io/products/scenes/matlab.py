"""Scenes in a .mat file: a variable for each layer, or one for all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.array_request import Shapes
from feedhorn.io.containers.matlab import map_matlab, matlab_shapes
from feedhorn.io.containers.raster import array_raster
from feedhorn.io.products.scenes.arrays import layouts_for, open_array, scene_shapes
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.names import layer_name
from feedhorn.io.products.scenes.product import Likelihood, Product, SceneRequest, without_suffix
from feedhorn.io.sources.files import File, kind_of
from feedhorn.scenes.stored import Matrix, StoredScene

MATRIX_NAMES: dict[str, Matrix] = {"c": "c3", "c3": "c3", "c2": "c2", "t": "t3", "t3": "t3"}


def find(files: Sequence[File]) -> list[Product]:
    return [
        Product(without_suffix(file.name), [file], partial(_open, file), partial(_likelihood, file))
        for file in files
        if kind_of(file) == "MATLAB"
    ]


def _likelihood(file: File) -> Likelihood:
    shapes = matlab_shapes(file)
    return Likelihood.CERTAIN if _layers(shapes) or _arrays(shapes, SceneRequest()) else Likelihood.UNLIKELY


def _open(file: File, request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    def choose(shapes: Shapes) -> list[str]:
        layers, arrays = _layers(shapes), _arrays(shapes, request)
        if layers and request.variable not in arrays and (len(layers) > 1 or not arrays):
            for name in layers:
                workspace.check_shape((shapes[name][0], shapes[name][1]))
            return layers
        if not arrays:
            found = ", ".join(f"{name} {tuple(shape)}" for name, shape in list(shapes.items())[:10])
            raise BadInput(
                f"{file.name} holds no scene among its numeric variables ({found or 'none'}). Save one of "
                "(H, W, 3, 3) or (H, W, 9), or layers such as T11 or VV, outside any struct or cell. "
                "Name the bands of another array with channels=."
            )
        named = [name for name in arrays if request.matrix and MATRIX_NAMES.get(name.lower()) == request.matrix]
        name = request.choose(list(arrays), "the variables", *named[:1])
        workspace.check_shape(arrays[name])
        return [name]

    arrays = map_matlab(file, choose, workspace)
    name, array = next(iter(arrays.items()))
    if array.ndim == 2 and layer_name(name):
        return assemble(
            [array_raster(file.name, [plane], [name]) for name, plane in arrays.items()], request, workspace
        )
    return open_array(
        file.name, array, replace(request, matrix=request.matrix or MATRIX_NAMES.get(name.lower())), workspace
    )


def _layers(shapes: Shapes) -> list[str]:
    return [name for name, shape in shapes.items() if len(shape) == 2 and layer_name(name) and min(shape) > 0]


def _arrays(shapes: Shapes, request: SceneRequest) -> dict[str, tuple[int, int]]:
    """Return the (rows, columns) of each variable whose shape fits a whole scene."""
    layouts = [*layouts_for(request, is_complex=True), *layouts_for(request, is_complex=False)]
    return {name: found[0] for name, shape in shapes.items() if (found := scene_shapes(shape, layouts))}
