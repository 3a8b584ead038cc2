"""Default class colours: the conventional one where the name suggests it, and otherwise one that stands out."""

import colorsys
import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from feedhorn.core.arrays import Array

BLUE, SAND = "#2b6cc4", "#e6d8ad"
# The first entry that matches a word of the name wins, so that a flooded forest is green and sea ice is not blue.
USUAL_COLORS = {
    "#e8e8f0": "ice snow glacier",
    "#1b7837": "forest forêt wood woodland tree wald bosque bos",
    "#d7301f": "urban town city built building settlement",
    "#a6d96a": "grass grassland meadow pasture",
    "#a6761d": "bare soil",
    SAND: "land ground sand desert",
    BLUE: "water waterbody sea ocean lake river pond reservoir canal lagoon flood flooded eau wasser agua água acqua",
}
NEGATIONS = {"no", "non", "not"}
MIN_DISTANCE = 60  # a conventional colour is skipped if it is closer than this to a colour in use
CHANNEL_WEIGHTS = np.array([0.9, 1.2, 0.7])  # the eye tells greens apart best


def fill_colors(names: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """Return the `given` colours, with a default in place of each None. Only water gets a blue."""
    colors, usual = list(given), [_usual_color(name) for name in names]
    for index, color in enumerate(usual):
        if color and not colors[index] and _distances([color], colors)[0] > MIN_DISTANCE:
            colors[index] = color
    blues, others = _shades(range(195, 240, 8)), _shades(range(-75, 165, 10))
    for index, color in enumerate(usual):
        if not colors[index]:
            choices = blues if color == BLUE else others
            colors[index] = choices[_distances(choices, [BLUE, "#000000", "#ffffff", *colors]).argmax()]
    return [color for color in colors if color]


def _usual_color(name: str) -> str | None:
    words = set(re.findall(r"[^\W\d_]+", name.casefold()))
    words |= {word.removesuffix("s") for word in words}
    if "dry" in words:
        return SAND
    if words & NEGATIONS:
        return None
    return next((color for color, meanings in USUAL_COLORS.items() if words.intersection(meanings.split())), None)


def _shades(hues: range) -> list[str]:
    shades = product(hues, (0.85, 0.65, 0.45), (0.95, 0.8, 0.65, 0.5))
    rgbs = (colorsys.hsv_to_rgb(hue % 360 / 360, saturation, value) for hue, saturation, value in shades)
    return ["#" + bytes(round(255 * part) for part in rgb).hex() for rgb in rgbs]


def _distances(colors: Sequence[str], used: Sequence[str | None]) -> Array:
    """Return the distance from each of `colors` to the nearest colour in `used`."""
    differences = _weighted_rgb(colors)[:, None] - _weighted_rgb(used)
    distances: Array = np.linalg.norm(differences, axis=2).min(axis=1, initial=np.inf)
    return distances


def _weighted_rgb(colors: Sequence[str | None]) -> Array:
    channels = bytes.fromhex("".join(color[1:] for color in colors if color))
    weighted: Array = np.frombuffer(channels, np.uint8).reshape(-1, 3) * CHANNEL_WEIGHTS
    return weighted
