"""The options that say how to read a chip's file."""

from pydantic import Field

from feedhorn.core.arrays import Floats
from feedhorn.io.containers.array_request import MAX_CHIP_SIDE, ArrayRequest
from feedhorn.io.products.chips.chip import Scale, read_chip
from feedhorn.io.sources.files import File, MemoryFile, in_memory
from feedhorn.tasks.base import Options

NAME = "chips"
MAX_CHIP_BYTES = 2**27


class ChipOptions(Options):
    scale: Scale = Field("amplitude", description="What real values are. Complex, Phoenix and SICD chips need none.")
    variable: str | None = Field(None, description="The chip's variable, in a .mat file that holds several pictures.")

    def read(self, file: File | MemoryFile) -> Floats:
        """Read a chip's amplitudes, at an arbitrary gain."""
        content = in_memory(file, MAX_CHIP_BYTES, "for a chip. Cut out each target as a file of its own.")
        return read_chip(content, self.scale, ArrayRequest(MAX_CHIP_SIDE, self.variable))
