"""Opens a request's files as a scene, which may be a stack of dates."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import takewhile

from rasterio.errors import TransformError
from rasterio.transform import array_bounds

from feedhorn.core.tiles import Window, clip, extent, whole, widened
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.products.scenes.discovery import find_products, likeliest, nothing_found, unpack
from feedhorn.io.products.scenes.names import date_in
from feedhorn.io.products.scenes.product import Product, SceneRequest
from feedhorn.io.products.scenes.store_format import is_stored, open_stored
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.polarimetry import CHANNELS, UNKNOWN_CHANNELS, Polarimetry
from feedhorn.scenes.checks import checked, have_same_coverage
from feedhorn.scenes.collection import group_stacks
from feedhorn.scenes.conversion import converted
from feedhorn.scenes.georeference import Box, Georeference
from feedhorn.scenes.scene import Scene, clipped, multilooked
from feedhorn.scenes.stack import MAX_DATES, merged_by_date, on_one_grid, stacked
from feedhorn.scenes.stored import StoredScene

BBOX_MARGIN = 32  # pixels around a bbox that are included when its values are checked


def open_scene(files: Sequence[File], workspace: Workspace, request: SceneRequest | None = None) -> Scene:
    request = request or SceneRequest()
    if is_stored(files):
        dates = open_stored(files, request)
        own = _requested(dates[0].polarimetry, request)
        return _as_requested([_with_channels(date, own) for date in dates], request, workspace)
    return _as_one(_open_checked(files, request, workspace), request, workspace)


def open_scenes(
    files: Sequence[File], workspace: Workspace, request: SceneRequest, count: int | None = None
) -> dict[str, Scene]:
    """Open each separate scene, by name and in the order sent. Dates that overlap on one grid form a stack.

    `count` is the number of scenes, if it is known. If it equals the number of dates, no dates are stacked.
    """
    if is_stored(files):
        return {"the stored scene": open_scene(files, workspace, request)}
    stored = _open_checked(files, request, workspace)
    groups = [[one] for one in stored] if count == len(stored) else group_stacks(stored)
    workspace = _divided(workspace, len(groups))
    names = [group[0].name for group in groups]
    if len(set(names)) < len(names):
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    return {name: _as_one(group, request, workspace) for name, group in zip(names, groups, strict=True)}


def _open_checked(files: Sequence[File], request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    stored = _open_products(files, request, workspace)
    areas = [_area_to_judge(one, request) for one in stored]
    stored = checked(stored, areas, request.scale, workspace)
    for one, area in zip(stored, areas, strict=True):
        if area or not request.bbox:
            one.expect(area or whole(one.shape))
    return stored


def _as_one(stored: Sequence[StoredScene], request: SceneRequest, workspace: Workspace) -> Scene:
    _check_is_one(stored)
    first = _requested(stored[0].polarimetry, request)
    scenes = []
    for one in stored:
        if (own := _requested(one.polarimetry, request)) != first:
            raise BadInput(
                f"{stored[0].name} holds {first}, and {one.name} {own}. The dates of a stack need the same channels: "
                "send the missing file, or choose some with channels=."
            )
        scenes.append(_with_channels(one.scene(), own))
    if len(scenes) > 1:
        scenes = merged_by_date(on_one_grid(scenes, [one.name for one in stored]))
        workspace.check_shape(scenes[0].shape)
    return _as_requested(scenes, request, workspace)


def _with_channels(scene: Scene, polarimetry: Polarimetry) -> Scene:
    return converted(scene, polarimetry, f"channels={','.join(polarimetry.channels)}")


def _as_requested(scenes: Sequence[Scene], request: SceneRequest, workspace: Workspace) -> Scene:
    """Join the dates into one scene, and apply the request's looks and bbox."""
    if request.looks != (1, 1):
        scenes = [multilooked(scene, request.looks, _divided(workspace, len(scenes))) for scene in scenes]
    if request.bbox:
        part = _part(scenes[0], request.bbox)
        scenes = [clipped(scene, part) for scene in scenes]
    scene = stacked(scenes)
    workspace.claim_tiles(scene.shape, scene.polarimetry.planes)
    return scene


def _open_products(files: Sequence[File], request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    with ExitStack() as closing:
        files = unpack(files, workspace, closing)
        products = likeliest(find_products(files))
        if not products:
            raise nothing_found(files)
        places = {id(file): place for place, file in enumerate(files)}
        products.sort(key=lambda product: places[id(product.files[0])])
        if len(products) > 2 * MAX_DATES:
            raise TooLarge(f"The input holds {len(products):,} scenes. A stack may have {MAX_DATES:,} dates.")
        workspace = _divided(workspace, _count_rasters(products))
        # A date in the name of a folder that holds all the products belongs to none of them.
        common = _common_folder(products) if len(products) > 1 else ""

        def open_(product: Product) -> list[StoredScene]:
            try:
                scenes = product.open(request, workspace)
            except BadInput as error:
                if len(products) == 1 or product.name in str(error):
                    raise
                raise type(error)(f"{product.name}: {error}") from None
            dates = map(date_in, reversed(product.name.removeprefix(common).split("/")))
            date, name = next(filter(None, dates), None), product.name or scenes[0].name
            return [replace(scene, name=name, date=scene.date or date) for scene in scenes]

        return [scene for scenes in workspace.threads.map(open_, products) for scene in scenes]


def _divided(workspace: Workspace, arrays: int) -> Workspace:
    """Divide the workspace's cache among this many chunked arrays."""
    return replace(workspace, cache_bytes=workspace.cache_bytes // arrays)


def _count_rasters(products: Sequence[Product]) -> int:
    """Count the products' rasters by size, since headers and sidecars are tiny beside them."""
    sizes = [file.size for product in products for file in product.files]
    least = max(sizes) / 1000
    return sum(size >= least for size in sizes)


def _area_to_judge(scene: StoredScene, request: SceneRequest) -> Window | None:
    if not request.bbox or (request.looks != (1, 1) and scene.georeference == Georeference()):
        return None
    return widened(_window_of(scene.georeference, request.bbox), BBOX_MARGIN)


def _part(scene: Scene, bbox: Box) -> Window:
    part = clip(_window_of(scene.georeference, bbox), scene.shape)
    if min(extent(part)):
        return part
    height, width = scene.shape
    place = f"It has no map grid, {width} columns and {height} rows."
    if transform := scene.georeference.transform:
        bounds = ",".join(f"{value:.10g}" for value in array_bounds(height, width, transform))
        place = f"Give it in the scene's own coordinates ({scene.georeference.crs}), within {bounds}."
    raise BadInput(f"The bbox lies outside the scene. {place}")


def _window_of(georeference: Georeference, bbox: Box) -> Window:
    try:
        return georeference.window_of(bbox)
    except TransformError, ValueError:
        raise BadInput(f"The bbox cannot be placed on the scene. Give it in {georeference.crs}.") from None


def _common_folder(products: Sequence[Product]) -> str:
    levels = zip(*(product.name.split("/") for product in products), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _check_is_one(scenes: Sequence[StoredScene]) -> None:
    """Refuse several scenes, unless they are the dates of a stack or slices of one date."""
    dates = {scene.date for scene in scenes}
    if len(dates) > MAX_DATES:
        raise TooLarge(f"The input has {len(dates):,} dates, above the limit of {MAX_DATES:,}. Send fewer.")
    if len(scenes) > 1 and (None in dates or (len(dates) == 1 and have_same_coverage(*scenes[:2]))):
        names = ", ".join(scene.name for scene in sorted(scenes, key=lambda scene: scene.date is not None)[:5])
        raise BadInput(
            f"The input holds several scenes ({names}), and a request takes one. To send a time series, put each "
            "scene's date in its name, such as 20200131."
        )


def _requested(own: Polarimetry, request: SceneRequest) -> Polarimetry:
    """Return the polarimetry to read: the scene's channels in standard order, or the intensities that were chosen."""
    channels = request.kept_channels or own.channels
    if channels == UNKNOWN_CHANNELS or (own.kind == "t3" and len(channels) > 2):
        return own
    kind = own.kind if set(channels) == set(own.channels) else "intensities"
    return Polarimetry(kind, tuple(channel for channel in CHANNELS if channel in channels))
