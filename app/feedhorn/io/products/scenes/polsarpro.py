"""Folders of PolSARpro and SNAP: a raw file for each layer, described by ENVI headers, config.txt or both."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.envi import Header
from feedhorn.io.products.scenes.dimap import Dimap
from feedhorn.io.products.scenes.element_files import Folder, choose_folder
from feedhorn.io.products.scenes.elements import layer_name
from feedhorn.io.sources.files import File, read_text
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Scene, SceneRequest

MASK = "mask_valid_pixels.bin"


def raw_layer_of(file: File) -> str | None:
    path = PurePosixPath(file.name)
    return layer_name(path.stem, whole=True) if path.suffix.lower() in (".bin", ".img") else None


def open_polsarpro(files: Sequence[File], workspace: Workspace, request: SceneRequest) -> Scene:
    folder = choose_folder(files, raw_layer_of, request.matrix)
    raw_files = folder.layers
    own_headers = [_header_of(file, folder) for file in raw_files]
    headers = [header for header in own_headers if header]
    shared = headers[0] if headers else _implied_header(folder, request.width)
    workspace.check_shape(shared.shape)
    layouts = [(file, header or shared) for file, header in zip(raw_files, own_headers, strict=True)]
    if mask := folder.find(MASK):
        layouts.append((mask, _header_of(mask, folder) or Header.plain(shared.name, shared.shape)))
    for file, header in layouts:
        _check_shape(header, shared)
        header.check_size(file)
    dimap = Dimap.beside(raw_files[0], files)
    georeference = (dimap and dimap.georeference(files)) or _georeference(folder, headers)
    bands = workspace.threads.map(lambda layout: layout[1].map(layout[0]), layouts)
    valid = bands.pop().values if mask else None
    if dimap:
        bands = [replace(band, nodata=dimap.nodata(file)) for band, file in zip(bands, raw_files, strict=True)]
    return folder.selection.scene(bands, georeference, valid)


def _header_of(file: File, folder: Folder) -> Header | None:
    path = PurePosixPath(file.name)
    found = folder.find(f"{path.name}.hdr", f"{path.stem}.hdr")
    return Header.read(found) if found else None


def _implied_header(folder: Folder, width: int | None) -> Header:
    """Without ENVI headers, bands are little-endian and of the size that config.txt or the caller gives."""
    is_complex = all(part for _, part in folder.selection.sources)
    if config := folder.find("config.txt"):
        text = read_text(config)
        rows, columns = (re.search(rf"{key}\s+(\d{{1,12}})\b", text, re.IGNORECASE) for key in ("Nrow", "Ncol"))
        if not (rows and columns):
            raise BadInput(f"{config.name} does not give Nrow and Ncol. Correct it, or send the .hdr files.")
        return Header.plain(config.name, (int(rows[1]), int(columns[1])), is_complex)
    if width is None:
        raise BadInput(
            "Nothing gives the scene's size: there is no config.txt and no .hdr header. "
            "Send one of them, or give the number of columns as width=N."
        )
    shape = max(max(file.size for file in folder.layers) // ((8 if is_complex else 4) * width), 1), width
    return Header.plain(f"width={width}", shape, is_complex)


def _check_shape(header: Header, shared: Header) -> None:
    if header.shape != shared.shape:
        raise BadInput(
            f"The bands differ in size: {header.name} gives {header.shape[0]} x {header.shape[1]} pixels and "
            f"{shared.name} {shared.shape[0]} x {shared.shape[1]}. Send the bands of one scene."
        )


def _georeference(folder: Folder, headers: list[Header]) -> Georeference:
    """Often only T11's header has the real one, and the others a placeholder."""
    if not any(header.location for header in headers) and (config := folder.find("config_mapinfo.txt")):
        headers = [Header.read(config)]
    distinct: dict[str, Header] = {}
    for header in headers:
        if header.location:
            distinct.setdefault(header.location, header)
    return Georeference.shared({header.name: header.georeference() for header in distinct.values()})
