"""Makes a scene for each date from the bands of a product's rasters, by their names."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.raster import Raster
from feedhorn.io.products.scenes.names import date_in, layer_name, scale_in
from feedhorn.io.products.scenes.product import SceneRequest, base_name, folder_of, stem_of
from feedhorn.io.products.scenes.selection import C2, Basis, basis_of, source_of
from feedhorn.io.products.scenes.unnamed import goes_by_position, names_by_position
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import Band, StoredScene


@dataclass(frozen=True)
class Layer:
    """A band whose name tells what it holds."""

    name: str
    text: str  # what the file calls it
    raster: int
    band: int

    @property
    def preference(self) -> tuple[int, bool]:
        """Sort key that puts the plainest name first, such as `Sigma0_VV` before `Sigma0_VV_db`."""
        return len(re.findall(r"[^\W_]+", self.text)), scale_in(self.text) in ("amplitude", "db")


def assemble(
    rasters: Sequence[Raster], request: SceneRequest, workspace: Workspace, channels: Sequence[str] = ()
) -> list[StoredScene]:
    """Make a scene for each date from the rasters' bands. `channels` names a C2's channels, if metadata give them."""
    for raster in rasters:
        workspace.check_shape(raster.shape)
    layers = named_layers(rasters)
    if len(rasters) == 1 and goes_by_position(rasters[0], [layer.name for layer in layers], request):
        return [_by_position(rasters[0], request, workspace)]
    if not layers:
        raise BadInput(
            f"No band of {rasters[0].name} is named after a channel, such as VV, or an element, such as T11."
        )
    layers = [layer for layer in layers if (request.variable or "").lower() in layer.text.lower()] or layers
    by_date: defaultdict[str | None, list[Layer]] = defaultdict(list)
    for layer in layers:
        raster = rasters[layer.raster]
        by_date[date_in(layer.text) or date_in(base_name(raster.name)) or date_in(raster.time)].append(layer)
    if None in by_date and len(by_date) == 2 and len(rasters) > 1:  # only some files state the date
        undated = by_date.pop(None)
        next(iter(by_date.values())).extend(undated)
    bases = {date: basis_of({layer.name for layer in own}, request.matrix) for date, own in by_date.items()}
    chosen = {date: _choose(bases[date], own) for date, own in by_date.items()}
    bands = _load(rasters, [layer for own in chosen.values() for layer in own.values()], workspace)
    scenes = []
    for date, own in chosen.items():
        used = [rasters[layer.raster] for layer in own.values()]
        _check_same_size(used)
        georeference = Georeference.shared({raster.name: raster.georeference for raster in used})
        scene = _scene(
            used[0].name, bases[date], {name: bands[layer] for name, layer in own.items()}, request, channels
        )
        scenes.append(replace(scene, georeference=georeference, date=date))
    return scenes


def named_layers(rasters: Sequence[Raster]) -> list[Layer]:
    layers = []
    for number, raster in enumerate(rasters):
        for band in range(len(raster.band_names)):
            text = _text_of(raster, band, is_alone=len(rasters) == 1)
            if name := layer_name(text):
                is_intensity = len(name) == 2 and not raster.is_complex
                layers.append(Layer(2 * name if is_intensity else name, text, number, band))
    return layers


def file_label(name: str) -> str:
    """Return the text that names a file's layer: its stem, plus its folder in a case like `VV/2020-01-31.tif`."""
    stem, folder = stem_of(name), base_name(folder_of(name))
    is_channel = len(layer_name(folder, whole=True) or "") == 2
    return f"{stem} {folder}" if is_channel and not layer_name(stem) else stem


def _text_of(raster: Raster, band: int, is_alone: bool) -> str:
    own, label = raster.band_names[band], file_label(raster.name)
    if layer_name(own):
        return own
    if len(raster.band_names) == 1 or date_in(own):
        return f"{own} {label}".strip()
    if len(raster.band_names) == 2 and not is_alone and not raster.is_complex:
        return f"{layer_name(label)}_{('real', 'imag')[band]}"
    return ""


def _choose(basis: Basis, layers: Sequence[Layer]) -> dict[str, Layer]:
    """Return the layer to use for each name that the basis needs."""
    names, chosen = {layer.name for layer in layers}, {}
    for name, _ in filter(None, (source_of(plane, names) for plane in basis.planes)):
        best, *others = sorted((layer for layer in layers if layer.name == name), key=lambda layer: layer.preference)
        if others and others[0].preference == best.preference:
            raise BadInput(
                f"{best.text} and {others[0].text} hold the same channel or element. Send only one, put a date in each "
                "name, or choose by a word of the name with variable=, such as variable=Gamma0."
            )
        chosen[name] = best
    return chosen


def _load(rasters: Sequence[Raster], layers: Sequence[Layer], workspace: Workspace) -> dict[Layer, Band]:
    by_raster: defaultdict[int, list[Layer]] = defaultdict(list)
    for layer in sorted(layers, key=lambda layer: layer.band):
        by_raster[layer.raster].append(layer)

    def load(own: list[Layer]) -> dict[Layer, Band]:
        raster = rasters[own[0].raster]
        bands = raster.load([layer.band for layer in own], workspace)
        return {layer: _with_scale(band, layer.text, raster) for layer, band in zip(own, bands, strict=True)}

    return {layer: band for found in workspace.threads.map(load, by_raster.values()) for layer, band in found.items()}


def _with_scale(band: Band, text: str, raster: Raster) -> Band:
    stated = band.scale or scale_in(band.unit) or scale_in(text) or scale_in(stem_of(raster.name))
    return replace(band, scale=stated)


def _by_position(raster: Raster, request: SceneRequest, workspace: Workspace) -> StoredScene:
    names, bands = names_by_position(raster, request, workspace)
    named = {name: _with_scale(band, "", raster) for name, band in zip(names, bands, strict=True) if name}
    scene = _scene(raster.name, basis_of(named, request.matrix), named, request, ())
    date = date_in(base_name(raster.name)) or date_in(raster.time)
    is_named = bool(request.matrix) and not request.channels
    return replace(scene, georeference=raster.georeference, date=date, is_named=is_named)


def _scene(
    name: str, basis: Basis, layers: Mapping[str, Band], request: SceneRequest, channels: Sequence[str]
) -> StoredScene:
    bands = []
    for plane in basis.planes:
        source = source_of(plane, layers)
        assert source
        band, part = layers[source[0]], source[1]
        if source[0] != plane and band.values.dtype.kind != "c":
            raise BadInput(f"{source[0]} has real values, and so no phase. Send the complex values, or a T3 or C3.")
        bands.append(replace(band, is_imaginary=part != "real", gain=-band.gain if part == "-imag" else band.gain))
    polarimetry = basis.polarimetry
    if basis == C2 and len(stated := tuple(channels) or request.kept_channels) == 2:
        polarimetry = Polarimetry("c2", stated)
    return StoredScene(name, bands, polarimetry, basis.matrix, basis.combine, is_named=bool(channels) or basis != C2)


def _check_same_size(rasters: Sequence[Raster]) -> None:
    for raster in rasters:
        if raster.shape != rasters[0].shape:
            raise BadInput(
                f"The bands differ in size: {raster.name} has {raster.shape} pixels and {rasters[0].name} "
                f"{rasters[0].shape}. Send those of one scene."
            )
