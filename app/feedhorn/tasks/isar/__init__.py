"""ISAR images of satellites to masks, and echoes to images."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Array
from feedhorn.core.workspace import Workspace
from feedhorn.errors import TooLarge
from feedhorn.io.containers.matlab import read_without_blocking
from feedhorn.io.sources.files import File, MemoryFile, only_one
from feedhorn.io.writers.encoding import npy_bytes, npz_bytes
from feedhorn.io.writers.masks import image_png, mask_png, overlay_png
from feedhorn.runtime.engine import Engine
from feedhorn.runtime.network import CPU
from feedhorn.tasks.base import MemoryReply, Operation, Task
from feedhorn.tasks.isar.evaluation import evaluate
from feedhorn.tasks.isar.parts import Parts, describe
from feedhorn.tasks.isar.reading import InputOptions, MatrixOptions, amplitudes
from feedhorn.tasks.isar.segmenter import segmenter_of
from feedhorn.tasks.tensors import Signature, Tensor, items, stacked

SMALL_PIXELS = 2**18  # more would hold up the event loop


class SegmentOptions(InputOptions):
    model: str = Field("isar-pix2pix", description="The name of an ISAR model; GET /v1/models lists them.")
    format: Literal["png", "npy", "json", "overlay"] = Field(
        "png", description="The mask, its parts' measures, or a PNG of the image with the parts tinted."
    )


class ImageOptions(MatrixOptions):
    format: Literal["png", "npy", "npz"] = Field(
        "png", description="Grey over 40 dB, the amplitudes, or the complex image with the axes that are known."
    )


def segment(
    files: Sequence[File], options: SegmentOptions, engine: Engine, workspace: Workspace
) -> MemoryReply | Parts:
    """Send one ISAR image of a satellite, of any size: complex or real as `.npy`, `.npz`, `.mat` or TIFF, or a PNG or
    JPEG on a linear or decibel scale. Or send an echo, which is first imaged as by `/v1/isar/image`.

    **`isar-pix2pix` was trained and tested on simulated images alone.**

    The mask has the image's size, with 0 for background, 1 for body and 2 for solar panel.
    """
    file = only_one(files, "image")
    return _segmented(options.image(options.matrix(file), file.name), options, engine)


async def segment_small(file: MemoryFile, options: SegmentOptions, engine: Engine) -> MemoryReply | Parts:
    matrix = await read_without_blocking(file, partial(options.matrix, file, SMALL_PIXELS))
    if options.is_echo(matrix):
        raise TooLarge("Focusing an echo would hold up the event loop.")
    work = partial(_segmented, amplitudes(matrix), options, engine)
    return work() if engine.device == CPU else await asyncio.to_thread(work)  # there it joins others in a batch


def image(files: Sequence[File], options: ImageOptions, engine: Engine, workspace: Workspace) -> MemoryReply:
    """Send one echo: a complex matrix of pulses and of frequencies or range cells, as `.npy`, `.npz` or `.mat`.

    The image is Doppler by range. Range grows to the right, Doppler downwards, and both are 0 at index `size // 2`.
    """
    file = only_one(files, "echo")
    formed = options.form(options.matrix(file), file.name)
    if options.format == "npz":
        return MemoryReply(npz_bytes(image=formed.image, **formed.axes), "npz")
    return MemoryReply((image_png if options.format == "png" else npy_bytes)(np.abs(formed.image)), options.format)


def _segmented(image: Array, options: SegmentOptions, engine: Engine) -> MemoryReply | Parts:
    mask = segmenter_of(engine.model(options.model, TASK.name)).segment(image)
    if options.format == "json":
        return describe(mask, options.model)
    if options.format == "overlay":
        return MemoryReply(overlay_png(image, mask), options.format)
    return MemoryReply((mask_png if options.format == "png" else npy_bytes)(mask), options.format)


TASK: Task = Task(
    name="isar",
    operations=(
        Operation(
            "segment",
            "Find a satellite's body and solar panels",
            SegmentOptions,
            segment,
            ("png", "npy", "json"),
            Parts,
            segment_small,
        ),
        Operation("image", "Form an ISAR image from an echo", ImageOptions, image, ("png", "npy", "npz")),
    ),
    evaluate=evaluate,
    signature=lambda _: Signature(
        (Tensor("images", "FP32", (-1, -1, -1)),),
        (Tensor("masks", "UINT8", (-1, -1, -1)),),
        lambda given: [[file] for file in items("images", given["images"])],
        lambda replies: {"masks": stacked(replies)},
        {"format": "npy"},
    ),
)
