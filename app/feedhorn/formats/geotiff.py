"""GeoTIFF: multi-band scenes in, cloud-optimised label maps out."""

import re
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.enums import MaskFlags
from rasterio.windows import Window as RasterioWindow

from feedhorn.errors import BadInput, TooLarge
from feedhorn.formats import gdal, snap
from feedhorn.formats.elements import ELEMENT_NAME, Matrix, element_name, element_names, matrix_of
from feedhorn.formats.files import File
from feedhorn.formats.georeference import Georeference
from feedhorn.formats.label_map import NODATA, LabelMap
from feedhorn.formats.scene import Band, Scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.tiles import Window, blocks

POLARISATION = re.compile(r"(?<![a-z])([hv]{2}){1,2}(?![a-z])", re.I)
MAX_BANDS = 64
MAX_BLOCK_VALUES = 2**28  # GDAL holds a whole strip or tile in memory


def open_geotiff(file: File, workspace: Workspace, matrix: Matrix | None) -> Scene:
    """Decode each block once into a scratch array; tiles with a halo would decode full-width strips many times."""
    path = file.fetch()
    with gdal.open_raster(path, "GTiff", file.name) as dataset:
        workspace.check_shape(dataset.shape)
        _check_blocks(dataset)
        is_complex = dataset.dtypes[0].startswith("complex")
        descriptions = dataset.descriptions if any(dataset.descriptions) else snap.band_names(path, dataset.count)
        sources, matrix = _find_elements(descriptions, is_complex, matrix)
        georeference = Georeference.of(dataset)
        declared = list(zip(dataset.nodatavals, dataset.scales, dataset.offsets, strict=True))
        masked = MaskFlags.per_dataset in dataset.mask_flag_enums[0]
        shape, block_shape = dataset.shape, dataset.block_shapes[0]

    indexes = sorted({sources[name] for name in element_names(matrix)})
    decoded = workspace.new_array((len(indexes), *shape), np.complex64 if is_complex else np.float32)
    mask = workspace.new_array(shape, np.uint8) if masked else None

    def decode(window: Window) -> None:
        with gdal.open_raster(path, "GTiff", file.name) as dataset:
            area = RasterioWindow.from_slices(*window)
            dataset.read([index + 1 for index in indexes], window=area, out=decoded[:, *window])
            if mask is not None:
                mask[window] = dataset.read_masks(1, window=area)

    workspace.threads.map(decode, blocks(shape, block_shape))
    bands = []
    for name in element_names(matrix):
        values = decoded[indexes.index(sources[name])]
        bands.append(
            Band(values.imag if is_complex and name.endswith("imag") else values.real, *declared[sources[name]])
        )
    return Scene(bands, matrix, georeference, mask)


def _check_blocks(dataset: rasterio.DatasetReader) -> None:
    rows, columns = dataset.block_shapes[0]
    if dataset.count > MAX_BANDS:
        raise TooLarge(f"The TIFF has {dataset.count} bands, above the limit of {MAX_BANDS}. Send a T3 or C3 alone.")
    if rows * columns * dataset.count > MAX_BLOCK_VALUES:
        raise TooLarge(
            f"The TIFF is stored in blocks of {rows} x {columns} pixels, too large to decode. "
            "Save it tiled, as `gdal_translate -co TILED=YES` does."
        )


def _find_elements(
    descriptions: tuple[str | None, ...], is_complex: bool, wanted: Matrix | None
) -> tuple[dict[str, int], Matrix]:
    """The band that holds each element, by the bands' names or, where they have none, by position."""
    matches = [list(ELEMENT_NAME.finditer(text or "")) for text in descriptions]
    names = [element_name(found[-1]) if found else None for found in matches]  # a scene's name may come first
    if not any(names):
        names = list(_positional_names(descriptions, is_complex, wanted))
    sources: dict[str, int] = {}
    for index, name in enumerate(names):
        if name is None:
            continue
        whole_term = is_complex and len(name) == 3 and name[1] != name[2]
        for element in [f"{name}_real", f"{name}_imag"] if whole_term else [name]:
            if sources.setdefault(element, index) != index:
                raise BadInput(f"Two bands are named {name}. Give each element of the matrix once.")
    return sources, matrix_of(sources, wanted)


def _positional_names(descriptions: tuple[str | None, ...], is_complex: bool, matrix: Matrix | None) -> list[str]:
    names = element_names(matrix or "t3")
    if len(descriptions) == (6 if is_complex else 9):
        if matrix is None and any(POLARISATION.search(text or "") for text in descriptions):
            raise BadInput(
                "The bands are named after polarisations, which a T3's are not. If they are a C3, with C22 = 2 HVHV "
                f"and in the order {', '.join(element_names('c3'))}, give matrix=c3."
            )
        return list(dict.fromkeys(name[:3] for name in names)) if is_complex else names  # complex: the upper triangle
    hint = " Two or four bands suggest dual-pol data." if len(descriptions) in (2, 4) and not is_complex else ""
    raise BadInput(
        f"The TIFF has {len(descriptions)} {'complex ' if is_complex else ''}band(s), and a quad-pol scene needs "
        f"nine real bands: {', '.join(names)}.{hint}"
    )


def write_geotiff(label_map: LabelMap, path: Path) -> None:
    """GDAL makes a cloud-optimised file only as a copy, so a plain one is written first, by window."""
    height, width = label_map.labels.shape
    plain = path.with_suffix(".plain")
    with gdal.environment():
        layout = {"width": width, "height": height, "count": 1, "dtype": "uint8", "nodata": NODATA}
        with rasterio.open(plain, "w", "GTiff", **layout, **label_map.georeference.profile()) as dataset:
            dataset.write_colormap(1, dict(enumerate(label_map.palette())))
            dataset.set_band_description(1, "class")
            dataset.update_tags(1, **{f"CLASS_{entry.id}": entry.name for entry in label_map.legend})
            for window in blocks((height, width), pixels=2**20):
                dataset.write(label_map.labels[window], 1, window=RasterioWindow.from_slices(*window))
        rasterio.shutil.copy(plain, path, driver="COG", compress="deflate", level=1, resampling="nearest")
    plain.unlink()
