"""The operation that forms an ISAR image from an echo."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.io.sources.files import File, only_one
from feedhorn.io.writers.encoding import npy_bytes, npz_bytes
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import MemoryReply, Operation
from feedhorn.tasks.isar.reading import MatrixOptions


class ImageOptions(MatrixOptions):
    format: Literal["png", "npy", "npz"] = Field(
        "png",
        description="A grey picture over 40 dB, the amplitudes, or the complex image with the axes that are known.",
    )


def image(files: Sequence[File], options: ImageOptions, engine: Engine, workspace: Workspace) -> MemoryReply:
    """Send one echo: a complex matrix of pulses and of frequencies or range cells, as `.npy`, `.npz` or `.mat`.

    The image is Doppler by range. Range grows to the right, Doppler downwards, and both are 0 at index `size // 2`.
    Without `oversample`, the arrays have a pixel for each sample, and the picture is square or true to scale.
    """
    file = only_one(files, "echo")
    picture, axes = options.form(options.matrix(file).values, file.name)
    if options.format == "npz":
        return MemoryReply(npz_bytes(image=picture.image, **axes), "npz", picture.headers)
    if options.format == "png":
        return MemoryReply(picture.png(), "png", picture.headers)
    return MemoryReply(npy_bytes(picture.amplitudes), "npy", picture.headers)


IMAGE = Operation(
    verb="image",
    summary="Form an ISAR image from an echo",
    options=ImageOptions,
    run=image,
    formats=("png", "npy", "npz"),
)
