"""Scenes in GeoTIFF: all layers in one file, or one in each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.windows import Window as RasterioWindow

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Window, blocks
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers import gdal
from feedhorn.io.products.scenes import snap
from feedhorn.io.products.scenes.arrays import stack_names
from feedhorn.io.products.scenes.elements import element_names, layer_name, select
from feedhorn.io.sources.files import File
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Band, Matrix, Scene, SceneRequest

MAX_BANDS = 64
MAX_BLOCK_VALUES = 2**28  # GDAL holds a whole strip or tile in memory


def open_geotiff(file: File, workspace: Workspace, request: SceneRequest) -> Scene:
    path = file.fetch()
    with gdal.open_raster(path, "GTiff", file.name) as dataset:
        _check_size(dataset, workspace)
        descriptions = dataset.descriptions if any(dataset.descriptions) else snap.band_names(path, dataset.count)
        names = [layer_name(text or "") for text in descriptions]
        if _go_by_position(names, _is_complex(dataset), request.matrix):
            bands, mask = _decode(dataset, path, file.name, range(dataset.count), workspace)
            selection = select(stack_names([band.values for band in bands], request.matrix or "t3"), request.matrix)
        else:
            selection = select(names, request.matrix)
            bands, mask = _decode(dataset, path, file.name, selection.indexes, workspace)
        return selection.scene(bands, Georeference.of(dataset), mask)


def read_layer(file: File, workspace: Workspace) -> tuple[Band, Georeference]:
    """On the caller's thread. Two real bands are a real and an imaginary part."""
    with gdal.open_raster(file.fetch(), "GTiff", file.name) as dataset:
        _check_size(dataset, workspace)
        if dataset.count > (1 if _is_complex(dataset) else 2):
            raise BadInput(f"{file.name} has {dataset.count} bands. Send one layer in each file, or all in one.")
        values = workspace.new_array(dataset.shape, "c8" if _is_complex(dataset) or dataset.count == 2 else "f4")
        for window in blocks(dataset.shape, dataset.block_shapes[0], 2**20):
            area = RasterioWindow.from_slices(*window)
            parts = dataset.read(window=area)
            values[window] = parts[0] if len(parts) == 1 else parts[0] + 1j * parts[1]
            if _is_masked(dataset):
                values[window][dataset.read_masks(1, window=area) == 0] = np.nan
        return Band(values, dataset.nodata, dataset.scales[0], dataset.offsets[0]), Georeference.of(dataset)


def _decode(
    dataset: rasterio.DatasetReader, path: Path, name: str, indexes: Sequence[int], workspace: Workspace
) -> tuple[list[Band], Array | None]:
    """Each block once, into a scratch array; tiles with a halo would decode full-width strips many times."""
    decoded = workspace.new_array((len(indexes), *dataset.shape), np.complex64 if _is_complex(dataset) else np.float32)
    mask = workspace.new_array(dataset.shape, np.uint8) if _is_masked(dataset) else None

    def decode(window: Window) -> None:
        with gdal.open_raster(path, "GTiff", name) as own:
            area = RasterioWindow.from_slices(*window)
            own.read([index + 1 for index in indexes], window=area, out=decoded[:, *window])
            if mask is not None:
                mask[window] = own.read_masks(1, window=area)

    workspace.threads.map(decode, blocks(dataset.shape, dataset.block_shapes[0]))
    declared = list(zip(dataset.nodatavals, dataset.scales, dataset.offsets, strict=True))
    return [Band(values, *declared[index]) for values, index in zip(decoded, indexes, strict=True)], mask


def _is_complex(dataset: rasterio.DatasetReader) -> bool:
    return str(dataset.dtypes[0]).startswith("complex")


def _is_masked(dataset: rasterio.DatasetReader) -> bool:
    return MaskFlags.per_dataset in dataset.mask_flag_enums[0]


def _check_size(dataset: rasterio.DatasetReader, workspace: Workspace) -> None:
    workspace.check_shape(dataset.shape)
    rows, columns = dataset.block_shapes[0]
    if dataset.count > MAX_BANDS:
        raise TooLarge(f"The TIFF has {dataset.count} bands, above the limit of {MAX_BANDS}. Send a T3 or C3 alone.")
    if rows * columns * dataset.count > MAX_BLOCK_VALUES:
        raise TooLarge(
            f"The TIFF is stored in blocks of {rows} x {columns} pixels, too large to decode. "
            "Save it tiled, as `gdal_translate -co TILED=YES` does."
        )


def _go_by_position(names: Sequence[str | None], is_complex: bool, matrix: Matrix | None) -> bool:
    """Names like HHHV do not tell whether a band has been scaled to a C3 already."""
    terms = {name.partition("_")[0] for name in names if name}
    is_whole = len(names) in ((4, 6) if is_complex else (9,))
    if terms and not (is_whole and all(len(term) == 4 for term in terms)):
        return False
    if terms and matrix is None:
        raise BadInput(
            "The bands are named after polarisations, which a T3's are not. If they are a C3, with C22 = 2 HVHV "
            f"and in the order {', '.join(element_names('c3'))}, give matrix=c3."
        )
    if not is_whole:
        hint = " Two or four bands suggest dual-pol data." if len(names) in (2, 4) else ""
        raise BadInput(
            f"The TIFF has {len(names)} {'complex ' if is_complex else ''}band(s), and a quad-pol scene needs "
            f"nine real bands: {', '.join(element_names(matrix or 't3'))}.{hint}"
        )
    return True
