"""The options that say how to read an ISAR file, and whether it holds an image or an echo."""

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.io.containers.array_request import ArrayRequest
from feedhorn.io.products.isar.matrix import Matrix, read_matrix
from feedhorn.io.sources.files import File, MemoryFile, in_memory
from feedhorn.radar.isar import domains
from feedhorn.tasks.isar.forming import MAX_PIXELS, ImagingOptions
from feedhorn.tasks.isar.picture import Input, Picture

NAME = "isar"
MAX_BYTES, MAX_SIDE, MAX_VALUES = 2**29, 2**16, 2**26
JUDGED_SIDE = 2048  # a very large matrix is told from an echo by its central square of this side
TRANSFORM_BYTES = 40  # the memory for each value that it takes to tell an echo from an image


class MatrixOptions(ImagingOptions):
    variable: str | None = Field(None, description="The matrix's name, in an .npz or .mat file that holds several.")

    def matrix(self, file: File | MemoryFile) -> Matrix:
        request = ArrayRequest(MAX_SIDE, self.variable, "ISAR image", MAX_VALUES)
        return read_matrix(in_memory(file, MAX_BYTES, "for an ISAR image or echo."), request)


class InputOptions(MatrixOptions):
    input: Input | None = Field(
        None,
        description="Whether a complex matrix is an image or an echo. By default it is judged from the data, but any "
        "imaging option implies an echo.",
    )

    @property
    def stated_input(self) -> Input | None:
        """What the options say the matrix is. Any imaging option implies an echo."""
        if self.input:
            return self.input
        # A value that is the default says nothing, since clients such as /docs send those.
        given = self.model_dump(include=set(ImagingOptions.model_fields), exclude_defaults=True)
        return None if given in ({}, {"oversample": 1}) else "echo"

    def picture(self, file: File | MemoryFile) -> Picture:
        """Read a file's image, or form it if the file holds an echo."""
        values, reading = self.matrix(file)
        if self.is_echo(values):
            return self.form(values, file.name).picture
        return Picture(np.abs(values) if values.dtype.kind == "c" else values, reading, values.shape)

    def is_echo(self, matrix: Array) -> bool:
        if self.stated_input:
            return self.stated_input == "echo"
        if matrix.dtype.kind != "c":
            return False
        # An echo this large is refused, and its middle is enough to tell whether it is one.
        if matrix.size > MAX_PIXELS:
            top, left = (max(size - JUDGED_SIDE, 0) // 2 for size in matrix.shape)
            matrix = matrix[top : top + JUDGED_SIDE, left : left + JUDGED_SIDE]
        need("transforms", TRANSFORM_BYTES * matrix.size)
        return domains.is_echo(matrix)
