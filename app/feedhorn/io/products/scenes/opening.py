"""From a request's files to one scene, which may be a stack of dates."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import takewhile

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.products.scenes.discovery import find_products, likeliest, nothing_found, unpack
from feedhorn.io.products.scenes.names import date_in
from feedhorn.io.products.scenes.product import Product, SceneRequest
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.polarimetry import CHANNELS, UNKNOWN_CHANNELS, Polarimetry
from feedhorn.scenes.checks import checked, have_same_coverage
from feedhorn.scenes.conversion import converted
from feedhorn.scenes.scene import Scene, multilooked
from feedhorn.scenes.stack import MAX_DATES, merged_by_date, on_one_grid, stacked
from feedhorn.scenes.stored import StoredScene


def open_scene(files: Sequence[File], workspace: Workspace, request: SceneRequest | None = None) -> Scene:
    request = request or SceneRequest()
    stored = checked(_open_products(files, request, workspace), request.scale, workspace)
    _check_is_one(stored)
    first = _requested(stored[0].polarimetry, request)
    scenes = []
    for one in stored:
        if (own := _requested(one.polarimetry, request)) != first:
            raise BadInput(
                f"{stored[0].name} holds {first}, and {one.name} {own}. The dates of a stack need the same channels: "
                "send the missing file, or choose some with channels=."
            )
        scenes.append(converted(one.scene(), own, f"channels={','.join(own.channels)}"))
    if len(scenes) > 1:
        scenes = merged_by_date(on_one_grid(scenes, [one.name for one in stored]))
        workspace.check_shape(scenes[0].shape)
    if request.looks != (1, 1):
        scenes = [multilooked(scene, request.looks, workspace) for scene in scenes]
    return stacked(scenes)


def _open_products(files: Sequence[File], request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    with ExitStack() as closing:
        files = unpack(files, workspace, closing)
        products = likeliest(find_products(files))
        if not products:
            raise nothing_found(files)
        if len(products) > 2 * MAX_DATES:
            raise TooLarge(f"The input holds {len(products):,} scenes. A stack may have {MAX_DATES:,} dates.")
        # The name of a folder that holds all the products dates none of them.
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


def _common_folder(products: Sequence[Product]) -> str:
    levels = zip(*(product.name.split("/") for product in products), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _check_is_one(scenes: Sequence[StoredScene]) -> None:
    """Several scenes are one if they are the dates of a stack, or slices of one date."""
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
    """The scene's channels in the usual order, or the intensities that the request chooses among them."""
    channels = request.kept_channels or own.channels
    if channels == UNKNOWN_CHANNELS or (own.kind == "t3" and len(channels) > 2):
        return own
    kind = own.kind if set(channels) == set(own.channels) else "intensities"
    return Polarimetry(kind, tuple(channel for channel in CHANNELS if channel in channels))
