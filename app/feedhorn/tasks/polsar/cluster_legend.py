"""Colours for clusters, which are easy to tell apart and hint at what a cluster is."""

from collections.abc import Sequence

import numpy as np

from feedhorn.bundles.classes import new_class
from feedhorn.bundles.colors import fill_colors
from feedhorn.bundles.manifest import Class

# Cool colours for surfaces, greens and yellows for volumes, and reds for double bounces, as in a Pauli picture.
MECHANISM_COLORS = {
    "surface": "#0b1f7a #2f7de1 #7fe3f0 #6a3fb5 #c9b8f5 #0e8f9c #5a6b85 #dfe9f5 #31113f #9aa7b8 #00c2ff",
    "volume": "#14501e #3fb54a #d6e85a #8a7a12 #a8f0b0 #ffd21f #5c8a5e #f5f0b8 #3a3a10 #00e08a #b0a060",
    "double bounce": "#7a0c0c #f03030 #ff9a3c #e03fc8 #ffc0cb #a0522d #b0005a #ff6f91 #ffd9a8 #c86400 #ffffff",
}
DARK_TO_BRIGHT = (
    "#0b1f7a #2f7de1 #7fe3f0 #6a3fb5 #c9b8f5 #8a5a2b #e6d8ad #8a7a12 "
    "#d6e85a #3fb54a #14501e #a8f0b0 #ffd21f #ff8a2c #ff9fc8 #d01818"
)


def cluster_classes(names: Sequence[str]) -> list[Class]:
    """Make the classes of clusters ordered from dark to bright. A mechanism in a name decides the colour family."""
    unused = {mechanism: iter(colors.split()) for mechanism, colors in MECHANISM_COLORS.items()}
    colors = [next((next(own, None) for key, own in unused.items() if key in name), None) for name in names]
    ramp = DARK_TO_BRIGHT.split()
    if not any(colors) and len(names) <= len(ramp):
        colors = [ramp[round(place)] for place in np.linspace(0, len(ramp) - 1, len(names))]
    named = zip(names, fill_colors(names, colors), strict=True)
    return [new_class(number, name, color) for number, (name, color) in enumerate(named, 1)]
