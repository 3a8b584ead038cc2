"""The options that say how to read a chip's file."""

from pydantic import Field

from feedhorn.core.arrays import Floats
from feedhorn.core.memory import need
from feedhorn.errors import BadInput
from feedhorn.io.containers.array_request import MAX_CHIP_SIDE, ArrayRequest
from feedhorn.io.products.chips.chip import Chip, Scale, read_chip
from feedhorn.io.sources.files import File, MemoryFile, in_memory
from feedhorn.radar.chips.pixel_size import PixelSize, in_metres, resampled
from feedhorn.tasks.base import Options

NAME = "chips"
MAX_CHIP_BYTES = 2**27
MAX_ZOOM = 1.6  # how many times coarser than the model's a chip's pixels may be
RESAMPLING_BYTES = 28  # the memory that resampling takes for each pixel
METRES = r"([1-9]\d{0,3}(\.\d{0,20})?|0?\.0{0,3}[1-9]\d{0,20})"  # a number above 0


class ChipOptions(Options):
    scale: Scale = Field(
        "amplitude", description="The scale of real values. Complex, Phoenix and SICD chips ignore it."
    )
    variable: str | None = Field(None, description="The chip's variable, in a .mat file that holds several pictures.")
    pixel_size: str | None = Field(
        None,
        pattern=rf"^{METRES}(,{METRES})?$",
        description="The chip's pixel size in metres, such as 0.3, or 0.3,0.25 between rows and between columns. "
        "It replaces what the file states.",
    )

    def read(self, file: File | MemoryFile, model_size: PixelSize | None = None) -> Floats:
        """Read a chip's amplitudes at an arbitrary gain, resampled to a model's pixel size where both are known."""
        return at_pixel_size(self.read_as_stored(file), model_size, file.name)

    def read_as_stored(self, file: File | MemoryFile) -> Chip:
        content = in_memory(file, MAX_CHIP_BYTES, "for a chip. Cut out each target as a file of its own.")
        chip = read_chip(content, self.scale, ArrayRequest(MAX_CHIP_SIDE, self.variable))
        if self.pixel_size is None:
            return chip
        sizes = self.pixel_size.split(",")
        return Chip(chip.amplitude, (float(sizes[0]), float(sizes[-1])))


def at_pixel_size(chip: Chip, model_size: PixelSize | None, name: str) -> Floats:
    """Resample a chip to the model's pixel size. A chip that is too coarse to show the same detail is refused."""
    if chip.pixel_size is None or model_size is None:
        return chip.amplitude
    zoom = chip.pixel_size[0] / model_size[0], chip.pixel_size[1] / model_size[1]
    if max(zoom) > MAX_ZOOM:
        raise BadInput(
            f"{name} has pixels of {in_metres(chip.pixel_size)}, too coarse for a model of {in_metres(model_size)}. "
            "Train a model on chips like this one. If that size is wrong, give the true one as pixel_size."
        )
    need("chip", int(RESAMPLING_BYTES * chip.amplitude.size * max(zoom[0] * zoom[1], 1)))
    return resampled(chip.amplitude, zoom)
