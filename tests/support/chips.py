"""A simulated chip, and the files that users make of one."""

import io

import numpy as np
from PIL import Image

from feedhorn.bundles.catalog import Catalog
from feedhorn_training.chips.simulator import boxy_target

MODEL = "mstar-robust"
ROUTE = "/v1/chips/classify"
CHIP_MODELS = [name for name, bundle in Catalog().bundles.items() if bundle.manifest.task == "chips"]


def simulated(seed=0, side=128):
    """8-bit, so that every format holds it exactly."""
    rng = np.random.default_rng(seed)
    chip = boxy_target(rng, side, rng.uniform(25, 40), rng.uniform(12, 18), rng.uniform(0, np.pi))
    return np.clip(20 * chip, 1, 255).astype(np.uint8)


CHIP = simulated()[:, 4:-4]  # not square, so that exchanged axes show
COMPLEX = CHIP * np.exp(2j * np.pi * np.random.default_rng(0).random(CHIP.shape))


def picture(array, kind, mode=None, **options):
    image, buffer = Image.fromarray(array), io.BytesIO()
    (image.convert(mode) if mode else image).save(buffer, kind, **options)
    return buffer.getvalue()


def probabilities(result):
    return np.array(list(result["probabilities"].values()))
