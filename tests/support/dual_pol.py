"""A simulated Sentinel-1 scene of three classes of fields, and the ways that users save one."""

import numpy as np

from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.radar.scenes.simulation import speckled_scene
from harness.bodies import geotiff
from tests.support.fields import LAYOUT
from tests.support.products import GRID, UTM

DUAL_POL = Polarimetry("c2", ("VV", "VH"))
MEANS = {3: [0.01, 0, 0, 0.001], 40: [0.3, 0.04, 0.02, 0.02], 255: [0.1, 0, 0, 0.025]}  # water, town and forest
ON_GRID = {"transform": GRID, "crs": UTM}


def c2(seed=0, means=MEANS):
    return speckled_scene(LAYOUT, {k: np.array(v) for k, v in means.items()}, 5, np.random.default_rng(seed), DUAL_POL)


def powers(seed=0, means=MEANS):
    return c2(seed, means)[[0, 3]]


def decibels(values):
    with np.errstate(divide="ignore"):
        return 10 * np.log10(values)


def tiff(bands, names=("VV", "VH"), **profile):
    return geotiff(np.asarray(bands), names, **ON_GRID | profile)


def layer_tiffs(pattern, bands, names=("VV", "VH"), **profile):
    return {pattern.format(name): tiff([band], None, **profile) for name, band in zip(names, bands, strict=True)}


def season(year, dates=3):
    """Files of a series in which only the order of their values tells two crops apart."""
    rising = np.geomspace(0.03, 0.3, dates)
    files = {}
    for index, (up, down) in enumerate(zip(rising, rising[::-1], strict=True)):
        means = {3: MEANS[3], 40: [up, 0, 0, up / 5], 255: [down, 0, 0, down / 5]}
        day = np.datetime64(f"{year}-03-01") + np.timedelta64(2 * index, "D")
        files[f"S1_{day}.tif"] = tiff(decibels(powers(year + index, means)))
    return files
