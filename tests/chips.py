"""A simulated chip, and the files that users make of one."""

import hashlib
import io

import h5py
import numpy as np
from PIL import Image

from feedhorn.bundles.catalog import Catalog
from feedhorn_training.simulators.chips import boxy_target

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


def mat_73(**variables):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if isinstance(value, np.ndarray):
                value = (
                    np.rec.fromarrays([value.real, value.imag], names="real,imag") if np.iscomplexobj(value) else value
                ).T
            file[name] = value
    return b"MATLAB 7.3 MAT-file".ljust(512) + buffer.getvalue()[512:]


def phoenix(values, target="t72_tank", native=b""):
    data = np.stack([np.abs(values), np.angle(values)]).astype(">f4").tobytes()
    header = (
        f"\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= LLLLL\nnative_header_length= {len(native)}\n"
        f"Chip_MD5_CheckSum= {hashlib.md5(data).hexdigest()}\nNumberOfColumns= {values.shape[1]}\n"
        f"NumberOfRows= {values.shape[0]}\nTargetType= {target}\n[EndofPhoenixHeader]\n"
    )
    return header.replace("LLLLL", f"{len(header):05}").encode() + native + data


def probabilities(result):
    return np.array(list(result["probabilities"].values()))
