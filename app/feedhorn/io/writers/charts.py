"""Draws a `Plot` with labelled axes and a colour bar. Pillow does it in a tenth of Matplotlib's time."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from feedhorn.core.arrays import Array
from feedhorn.radar.plots import Axis, Plot

SIZE = (800, 600)
LEFT, TOP, WIDTH, HEIGHT = 80, 48, 620, 480  # of the plotted area
BAR_LEFT, BAR_WIDTH, TICK = 716, 16, 5
DYNAMIC_RANGE_DB = 50
GREYS, COLOURS = 32, 224  # the palette has greys for the text, and then the colour map


def chart(plot: Plot) -> Image.Image:
    """Draw the amplitudes in decibels below their peak. A pixel that covers several values shows the largest."""
    amplitude = plot.amplitude
    for axis, room in enumerate((HEIGHT, WIDTH)):
        if (size := amplitude.shape[axis]) > room:
            amplitude = np.maximum.reduceat(amplitude, np.arange(room) * size // room, axis)
    picture = Image.new("L", SIZE)
    levels = 1 + np.log10(amplitude[::-1] / (amplitude.max() or 1) + 1e-9) * (20 / DYNAMIC_RANGE_DB)
    picture.paste(_coloured(levels, WIDTH), (LEFT, TOP))
    picture.paste(_coloured(np.linspace(1, 0, HEIGHT)[:, None], BAR_WIDTH), (BAR_LEFT, TOP))
    _label(picture, plot)
    picture.putpalette(_palette())
    return picture


def _coloured(levels: Array, width: int) -> Image.Image:
    indices = (GREYS + (COLOURS - 1) * levels.clip(0, 1) + 0.5).astype(np.uint8)
    return Image.fromarray(indices).resize((width, HEIGHT), Image.Resampling.BILINEAR)


def _label(picture: Image.Image, plot: Plot) -> None:
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    bottom, ink = TOP + HEIGHT, GREYS - 1
    draw.text((LEFT + WIDTH / 2, TOP - 26), plot.title, ink, ImageFont.load_default(17), "mm")
    draw.text((LEFT + WIDTH / 2, bottom + 44), f"{plot.columns.name} ({plot.columns.unit})", ink, font, "mm")
    draw.text((12, TOP - 16), f"{plot.rows.name} ({plot.rows.unit})", ink, font, "lm")
    draw.text((BAR_LEFT, TOP - 16), "dB", ink, font, "lm")
    for share, text in _ticks(plot.columns):
        x = LEFT + share * WIDTH
        draw.line([(x, bottom), (x, bottom + TICK)], ink)
        draw.text((x, bottom + 2 * TICK), text, ink, font, "mt")
    for share, text in _ticks(plot.rows):
        y = bottom - share * HEIGHT
        draw.line([(LEFT - TICK, y), (LEFT - 1, y)], ink)
        draw.text((LEFT - 2 * TICK, y), text, ink, font, "rm")
    for decibels in range(0, -DYNAMIC_RANGE_DB - 1, -10):
        draw.text(
            (BAR_LEFT + BAR_WIDTH + TICK, TOP - decibels / DYNAMIC_RANGE_DB * HEIGHT), str(decibels), ink, font, "lm"
        )


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """Return ticks at round values, each as its position along the axis, from 0 to 1, and its text."""
    from matplotlib import ticker  # slow to import. Two threads that start with the submodule get half a package.

    half_step = (axis.values[1] - axis.values[0]) / 2 if len(axis.values) > 1 else 0.5
    low, high = axis.values[0] - half_step, axis.values[-1] + half_step
    values = ticker.MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [((value - low) / (high - low), f"{round(value, 12) + 0:g}") for value in values if low <= value <= high]


@cache
def _palette() -> bytes:
    from matplotlib import colormaps

    greys = np.repeat(np.linspace(255, 0, GREYS)[:, None], 3, 1)
    return np.vstack([greys, 255 * colormaps["viridis"](np.linspace(0, 1, COLOURS))[:, :3]]).astype(np.uint8).tobytes()
