"""The operation that finds a satellite's body and solar panels in an ISAR image."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.headers import read_header
from feedhorn.io.sources.files import File, MemoryFile, only_one
from feedhorn.io.writers.encoding import npy_bytes
from feedhorn.io.writers.masks import mask_png, overlay_png
from feedhorn.runtime.engine import Engine
from feedhorn.runtime.network import CPU
from feedhorn.tasks.base import MemoryReply, Operation, SmallInput
from feedhorn.tasks.isar.parts import Parts, describe
from feedhorn.tasks.isar.reading import NAME, InputOptions
from feedhorn.tasks.isar.segmenter import segmenter_of

SMALL_PIXELS = 2**18  # more would hold up the event loop


class SegmentOptions(InputOptions):
    model: str = Field("isar-pix2pix", description="The name of an ISAR model; GET /v1/models lists them.")
    format: Literal["png", "npy", "json", "overlay"] = Field(
        "png", description="The mask, its parts' measures, or a PNG of the image with the parts tinted."
    )


def segment(
    files: Sequence[File], options: SegmentOptions, engine: Engine, workspace: Workspace
) -> MemoryReply | Parts:
    """Send one ISAR image of a satellite, of any size: complex or real as `.npy`, `.npz`, `.mat` or TIFF, or a PNG or
    JPEG on a linear or decibel scale. Or send an echo, which is first imaged as by `/v1/isar/image`.

    **`isar-pix2pix` was trained and tested on simulated images alone.**

    The mask has the image's size, with 0 for background, 1 for body and 2 for solar panel.
    """
    return _segment_file(only_one(files, "image"), options, engine)


def is_small(file: MemoryFile, options: SegmentOptions, engine: Engine) -> bool:
    """Whether the file is a small image. One that may be an echo is not, since focusing takes long."""
    header = read_header(file)
    if header is None or header.values > SMALL_PIXELS:
        return False
    if options.stated_input:
        return options.stated_input == "image"
    return not header.may_be_complex


async def segment_small(file: MemoryFile, options: SegmentOptions, engine: Engine) -> MemoryReply | Parts:
    """Segment one image on the event loop. On a GPU it waits in a thread, and shares a batch with other requests."""
    if engine.device == CPU:
        return _segment_file(file, options, engine)
    return await asyncio.to_thread(_segment_file, file, options, engine)


def _segment_file(file: File | MemoryFile, options: SegmentOptions, engine: Engine) -> MemoryReply | Parts:
    image = options.image(options.matrix(file), file.name)
    mask = segmenter_of(engine.model(options.model, NAME)).segment(image)
    if options.format == "json":
        return describe(mask, options.model)
    if options.format == "overlay":
        return MemoryReply(overlay_png(image, mask), "overlay")
    if options.format == "png":
        return MemoryReply(mask_png(mask), "png")
    return MemoryReply(npy_bytes(mask), "npy")


SEGMENT = Operation(
    verb="segment",
    summary="Find a satellite's body and solar panels",
    options=SegmentOptions,
    run=segment,
    formats=("png", "npy", "json"),
    document=Parts,
    small=SmallInput(is_small, segment_small),
)
