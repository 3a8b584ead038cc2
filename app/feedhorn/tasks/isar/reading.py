"""Reads an ISAR image or echo as the options say."""

from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Array
from feedhorn.io.containers.array_request import ArrayRequest
from feedhorn.io.products.isar.matrix import read_matrix
from feedhorn.io.sources.files import File, MemoryFile, in_memory
from feedhorn.radar.isar import domains
from feedhorn.tasks.isar.forming import ImagingOptions

MAX_BYTES, MAX_SIDE, MAX_VALUES = 2**29, 2**16, 2**26


class MatrixOptions(ImagingOptions):
    variable: str | None = Field(None, description="The matrix's name, in an .npz or .mat file that holds several.")

    def matrix(self, file: File | MemoryFile, max_values: int = MAX_VALUES) -> Array:
        request = ArrayRequest(MAX_SIDE, self.variable, "ISAR image", max_values)
        return read_matrix(in_memory(file, MAX_BYTES, "for an ISAR image or echo."), request)


class InputOptions(MatrixOptions):
    input: Literal["image", "echo"] | None = Field(
        None, description="What a complex matrix is. By default an echo if it looks like one or has imaging options."
    )

    def image(self, matrix: Array, name: str) -> Array:
        """Float32 amplitudes, or the uint8 levels of a picture."""
        return amplitudes(self.form(matrix, name).image if self.is_echo(matrix) else matrix)

    def is_echo(self, matrix: Array) -> bool:
        if self.input:
            return self.input == "echo"
        # A value that is the default says nothing, since clients such as /docs send those.
        if any(getattr(self, name) != field.default for name, field in ImagingOptions.model_fields.items()):
            return True
        return matrix.dtype.kind == "c" and domains.is_echo(matrix)


def amplitudes(image: Array) -> Array:
    return np.abs(image) if image.dtype.kind == "c" else image
