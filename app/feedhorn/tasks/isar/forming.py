"""The options for forming an ISAR image from an echo. What they leave open is estimated from the data."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import scipy
from pydantic import Field

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput, TooLarge
from feedhorn.radar.echoes.echo import LIGHT_SPEED, Samples
from feedhorn.radar.isar import domains, focusing
from feedhorn.radar.isar.imaging import Aperture, back_project, range_doppler, tapered
from feedhorn.radar.isar.rotation import NO_TURN, sharpest_aperture
from feedhorn.tasks.base import Options
from feedhorn.tasks.echoes.reading import hertz_option
from feedhorn.tasks.isar.picture import PIXEL_BYTES, Picture, shape_to_show

MAX_PIXELS = 2**24
SAMPLE_BYTES = 40  # the memory that focusing takes for each sample
CLEARLY_SHARPER = 0.15  # how much lower the entropy must be for the columns to be taken as pulses by default


class FormedImage(NamedTuple):
    picture: Picture
    axes: dict[str, Array]  # those that are known, in metres


class ImagingOptions(Options):
    pulse_axis: int | None = Field(
        None,
        ge=0,
        le=1,
        description="0 if each row is a pulse, and 1 if each column is. By default it is judged from the data.",
    )
    pulses: str | None = Field(
        None,
        pattern=r"^\d{0,9}:\d{0,9}$",
        description="The pulses to image, as FIRST:END counted from 0, such as 0:64. The default is the sharpest span.",
    )
    compressed: bool | None = Field(
        None, description="Whether the echo is already range-compressed. By default it is judged from the data."
    )
    focus: bool = Field(True, description="Align range, autofocus and choose pulses, where that sharpens the image.")
    taper: float = Field(3, ge=0, le=14, description="The beta of the Kaiser window. 0 means no window.")
    oversample: int | None = Field(
        None,
        ge=1,
        le=16,
        description="The image's pixels per sample along each axis. By default arrays have 1, and a PNG is enlarged.",
    )
    method: Literal["range-doppler", "back-projection"] = Field(
        "range-doppler", description="Back-projection stays sharp over a wide rotation. It needs carrier and bandwidth."
    )
    carrier: float | None = hertz_option("carrier", "The centre frequency")
    bandwidth: float | None = hertz_option("bandwidth", "The span from the first frequency to the last")
    turn: float | None = Field(
        None,
        ge=1e-3,
        le=360,
        description="The target's rotation in degrees over the whole file. Without it, back-projection estimates it.",
    )

    def form(self, matrix: Array, name: str) -> FormedImage:
        """Form an echo's image. If either axis may hold the pulses, rows do unless columns focus clearly better."""
        if matrix.dtype.kind != "c":
            raise BadInput(f"{name} is real-valued, so it is not an echo. Save the I/Q samples as I + jQ.")
        pixels = matrix.size * (self.oversample or 1) ** 2
        if pixels > MAX_PIXELS:
            raise TooLarge(f"The image of {name} would have more than the limit of {MAX_PIXELS:,} pixels.")
        need("transforms", SAMPLE_BYTES * matrix.size + PIXEL_BYTES * pixels)
        range_axis = None if self.compressed is False else domains.compressed_axis(matrix)
        pulses = slice(*(int(bound) if bound else None for bound in (self.pulses or ":").split(":")))
        axes = self._possible_pulse_axes(matrix.shape, pulses, range_axis)
        if not axes:
            raise BadInput(
                f"{name} has the shape {matrix.shape}: pulses={self.pulses} must be two or more of its pulses."
            )

        def form_along(axis: int) -> FormedImage:
            is_compressed = self.compressed or range_axis == 1 - axis
            return self._form_along(matrix, axis, pulses, is_compressed)

        if len(axes) == 1 or not self.focus:
            return form_along(axes[0])
        by_rows, by_columns = form_along(0), form_along(1)
        return by_columns if _blur(by_columns) < _blur(by_rows) - CLEARLY_SHARPER else by_rows

    def _possible_pulse_axes(self, shape: tuple[int, ...], pulses: slice, range_axis: int | None) -> list[int]:
        """List the axes that may hold the pulses, and that have at least two of those asked for."""
        if self.pulse_axis is not None:
            axes = [self.pulse_axis]
        elif range_axis is not None:
            axes = [1 - range_axis]
        else:
            axes = [0, 1]

        def has_pulses(size: int) -> bool:
            first, end = pulses.start or 0, size if pulses.stop is None else pulses.stop
            return bool(first + 2 <= end <= size)

        return [axis for axis in axes if has_pulses(shape[axis])]

    def _form_along(self, matrix: Samples, axis: int, pulses: slice, is_compressed: bool) -> FormedImage:
        """Form the image of a matrix whose pulses lie along `axis`. `is_compressed` means that the other is range."""
        whole, oversample = matrix.T if axis else matrix, self.oversample or 1
        echo = np.ascontiguousarray(domains.from_profiles(whole[pulses]) if is_compressed else whole[pulses])
        shape = (oversample * echo.shape[0], oversample * echo.shape[1])
        turn = self.turn and np.radians(self.turn) * (len(echo) - 1) / (len(whole) - 1)
        transform: Callable[[Samples, Shape], Samples] = range_doppler
        if self.method == "back-projection":
            aperture = self._aperture(echo, turn)
            turn = turn or (None if aperture.turn == NO_TURN else aperture.turn)
            transform = partial(back_project, aperture=aperture)

        def image_of(samples: Samples, shape: Shape = shape) -> Samples:
            return transform(tapered(samples, self.taper), shape)

        may_shorten = self.method == "range-doppler" and self.pulses is None
        focused = focusing.focused(echo, image_of, may_shorten) if self.focus else echo
        first = (pulses.start or 0) + (len(echo) - len(focused)) // 2
        reading = (
            f"An echo of {len(whole)} pulses ({'columns' if axis else 'rows'}) by {whole.shape[1]} "
            f"{'range cells' if is_compressed else 'frequencies'}. Pulses {first}:{first + len(focused)} were imaged"
            f"{'' if np.may_share_memory(focused, echo) else ', after motion compensation'}."
        )
        axes = {}
        if self.carrier and turn:
            axes["cross_range_m"] = _axis_in_metres(shape[0], self.carrier * turn / (len(echo) - 1))
        if self.bandwidth:
            axes["range_m"] = _axis_in_metres(shape[1], self.bandwidth / (echo.shape[1] - 1))
        shown = shape_to_show(shape, axes, self.oversample)
        return FormedImage(Picture(image_of(focused), reading, shown, partial(image_of, focused)), axes)

    def _aperture(self, echo: Samples, turn: float | None) -> Aperture:
        if not (self.carrier and self.bandwidth and self.bandwidth < 2 * self.carrier):
            raise BadInput("Back-projection needs carrier and bandwidth, with a bandwidth below twice the carrier.")
        if turn and not self.focus:
            return Aperture(self.bandwidth / self.carrier, turn)
        return sharpest_aperture(tapered(echo, self.taper), self.bandwidth / self.carrier, turn)


def _blur(formed: FormedImage) -> float:
    """Measure an image's entropy against that of a uniform one, so that images of different sizes compare."""
    image = formed.picture.image
    return float(focusing.entropy(image) - np.log(image.size))


def _axis_in_metres(size: int, step: float) -> Array:
    """Return the pixels' positions along an axis whose echo samples lie `step` hertz apart."""
    return np.asarray(scipy.fft.fftshift(scipy.fft.fftfreq(size, 2 * step / LIGHT_SPEED)))
