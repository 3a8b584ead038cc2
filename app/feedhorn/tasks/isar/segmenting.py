"""The operation that finds a satellite's body and solar panels in an ISAR image."""

import asyncio
import json
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.headers import read_header
from feedhorn.io.sources.files import File, MemoryFile, only_one
from feedhorn.io.writers.encoding import npy_bytes, npz_bytes
from feedhorn.io.writers.masks import image_png, mask_png
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import MemoryReply, Operation, SmallInput
from feedhorn.tasks.isar.parts import Parts, describe
from feedhorn.tasks.isar.reading import NAME, InputOptions
from feedhorn.tasks.isar.segmentation import Segmentation
from feedhorn.tasks.isar.segmenter import segmenter_of

SMALL_PIXELS = 2**18  # a larger image must claim memory from the budget
FAMILIAR_HEADER = "Feedhorn-Familiar"
CONFIDENCE_HEADERS = {"body": "Feedhorn-Body-Confidence", "panel": "Feedhorn-Panel-Confidence"}


class SegmentOptions(InputOptions):
    model: str = Field("isar-pix2pix", description="The name of an ISAR model; GET /v1/models lists them.")
    format: Literal["png", "npy", "json", "npz", "overlay", "image"] = Field(
        "png",
        description="png and npy are the mask, json its parts' measures, and npz both. "
        "overlay is a PNG of the image with the parts tinted, and image one without them, in the mask's shape.",
    )


def segment(
    files: Sequence[File], options: SegmentOptions, engine: Engine, workspace: Workspace
) -> MemoryReply | Parts:
    """Send one ISAR image of a satellite, of any size: complex or real as `.npy`, `.npz`, `.mat` or TIFF, or a PNG or
    JPEG on a linear or decibel scale. Or send an echo, which is first imaged as by `/v1/isar/image`.

    **`isar-pix2pix` was trained and tested on simulated images alone.**

    The mask has the image's size, with 0 for background, 1 for body and 2 for solar panel. JSON, and the other
    formats' `Feedhorn-*` headers, say how the file was read, how sure the model is of each part, and whether the
    target is like those it was trained on.
    """
    return _segment_file(only_one(files, "image"), options, engine)


def is_small(file: MemoryFile, options: SegmentOptions, engine: Engine) -> bool:
    """Return whether the file is a small image. A possible echo does not count, since focusing takes long."""
    header = read_header(file)
    if header is None or header.values > SMALL_PIXELS:
        return False
    if options.stated_input:
        return options.stated_input == "image"
    return not header.may_be_complex


async def segment_small(file: MemoryFile, options: SegmentOptions, engine: Engine) -> MemoryReply | Parts:
    """Segment one image without waiting behind scenes. The network takes too long to run on the event loop itself."""
    return await asyncio.to_thread(_segment_file, file, options, engine)


def _segment_file(file: File | MemoryFile, options: SegmentOptions, engine: Engine) -> MemoryReply | Parts:
    picture = options.picture(file)
    if options.format == "image":
        return MemoryReply(image_png(picture.amplitudes), "png", picture.headers)
    found = segmenter_of(engine.model(options.model, NAME)).segment(picture.amplitudes)
    if options.format == "json":
        return describe(found, picture, options.model)
    if options.format == "overlay":
        content = picture.overlay_png(found.mask)
    elif options.format == "npz":
        content = npz_bytes(mask=found.mask, parts=np.array(describe(found, picture, options.model).model_dump_json()))
    else:
        content = mask_png(found.mask) if options.format == "png" else npy_bytes(found.mask)
    return MemoryReply(content, options.format, picture.headers | _headers(found))


def _headers(found: Segmentation) -> dict[str, str]:
    values = {CONFIDENCE_HEADERS[name]: value for name, value in found.confidence.items()}
    values[FAMILIAR_HEADER] = found.familiar
    return {name: json.dumps(value) for name, value in values.items() if value is not None}


SEGMENT = Operation(
    verb="segment",
    summary="Find a satellite's body and solar panels",
    options=SegmentOptions,
    run=segment,
    formats=("png", "npy", "json", "npz"),
    document=Parts,
    small=SmallInput(is_small, segment_small),
)
