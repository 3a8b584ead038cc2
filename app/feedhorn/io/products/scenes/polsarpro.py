"""PolSARpro's folders: a raw file for each layer, described by ENVI headers, config.txt or both."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.envi import Header, header_names
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.names import layer_name
from feedhorn.io.products.scenes.product import Product, SceneRequest, base_name, folder_of, stem_of
from feedhorn.io.products.scenes.selection import form_of, is_power
from feedhorn.io.sources.files import File, read_text
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import StoredScene

MASK = "mask_valid_pixels.bin"
RAW = (".bin", ".img")
POLAR_TYPES = {"pp1": ("HH", "HV"), "pp2": ("VV", "VH"), "pp3": ("HH", "VV")}

Folder = Mapping[str, File]  # by lower-case base name


def find(files: Sequence[File]) -> list[Product]:
    folders: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        folders[folder_of(file.name)].append(file)
    products = []
    for name, members in folders.items():
        if layers := [file for file in members if _layer_of(file)]:
            own = [file for file in members if _is_own(file)]
            form = form_of(str(_layer_of(file)) for file in layers)
            products.append(Product(name, own, partial(_open, layers, own), form=form))
    return products


def _layer_of(file: File) -> str | None:
    return layer_name(stem_of(file.name), whole=True) if file.name.lower().endswith(RAW) else None


def _is_own(file: File) -> bool:
    """Return whether a file belongs to the folder's product, as do other PolSARpro results and copies of layers."""
    is_copy = layer_name(base_name(file.name).partition(".")[0], whole=True)
    return bool(is_copy) or file.name.lower().endswith((*RAW, ".hdr", ".txt"))


def _open(
    layers: Sequence[File], files: Sequence[File], request: SceneRequest, workspace: Workspace
) -> list[StoredScene]:
    folder = {base_name(file.name).lower(): file for file in files}
    config = read_text(folder["config.txt"]) if "config.txt" in folder else None
    own_headers = [_header_of(file, folder) for file in layers]
    headers = [header for header in own_headers if header]
    shared = headers[0] if headers else _implied_header(layers, config, request.width)
    workspace.check_shape(shared.shape)
    georeference, rasters = _georeference(folder, headers), []
    for file, header in zip(layers, own_headers, strict=True):
        raster = (header or _fitted_to(file, shared)).raster(file, georeference)
        rasters.append(replace(raster, band_names=[stem_of(file.name)]))
    polar_type = re.search(r"PolarType\s+(pp[123])", config or "")
    scenes = assemble(rasters, request, workspace, POLAR_TYPES[polar_type[1]] if polar_type else ())
    if MASK not in folder:
        return scenes
    header = _header_of(folder[MASK], folder) or Header.plain(shared.name, shared.shape)
    if header.shape != scenes[0].shape:
        raise BadInput(f"The bands differ in size: {MASK} has {header.shape} pixels. Send those of one scene.")
    mask = header.map(folder[MASK])[0]
    return [replace(scene, bands=[replace(band, mask=mask) for band in scene.bands]) for scene in scenes]


def _header_of(file: File, folder: Folder) -> Header | None:
    found = next(filter(None, map(folder.get, header_names(base_name(file.name).lower()))), None)
    return Header.read(found) if found else None


def _is_complex(file: File) -> bool:
    """Return whether a file's name suggests complex values. A file such as HH.bin may still be an intensity."""
    layer = str(_layer_of(file))
    return "_" not in layer and not is_power(layer)


def _fitted_to(file: File, shared: Header) -> Header:
    """Adapt the shared header to a file without its own, as real or complex single precision."""
    height, width = shared.shape
    is_intensity = stem_of(file.name).isalpha() and file.size == 4 * height * width
    is_complex = _is_complex(file) and not is_intensity
    if is_complex == (shared.dtype.kind == "c"):
        return shared
    return Header.plain(shared.name, shared.shape, is_complex, shared.dtype.byteorder == ">")


def _implied_header(layers: Sequence[File], config: str | None, width: int | None) -> Header:
    """Make a header for bands that have none: little-endian, with the size from config.txt or from `width`."""
    if config is not None:
        rows, columns = (re.search(rf"{key}\s+(\d{{1,12}})\b", config, re.IGNORECASE) for key in ("Nrow", "Ncol"))
        if not (rows and columns):
            raise BadInput("config.txt does not give Nrow and Ncol. Correct it, or send the .hdr files.")
        return Header.plain("config.txt", (int(rows[1]), int(columns[1])))
    if width is None:
        raise BadInput(
            "The scene's size is unknown: there is no config.txt and no .hdr header. "
            "Send one of them, or give the number of columns as width=N."
        )
    pixels = max(file.size // (8 if _is_complex(file) else 4) for file in layers)
    return Header.plain(f"width={width}", (max(pixels // width, 1), width))


def _georeference(folder: Folder, headers: list[Header]) -> Georeference:
    """Return the folder's georeference. Often only T11's header has it, and the others have a placeholder."""
    if not any(header.location for header in headers) and (config := folder.get("config_mapinfo.txt")):
        headers = [Header.read(config)]
    distinct: dict[str, Header] = {}
    for header in headers:
        if header.location:
            distinct.setdefault(header.location, header)
    return Georeference.shared({header.name: header.georeference() for header in distinct.values()})
