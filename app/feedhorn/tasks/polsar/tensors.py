"""A scene model's tensors in the Open Inference Protocol."""

import numpy as np
from pydantic import TypeAdapter

from feedhorn.bundles.manifest import Manifest
from feedhorn.io.sources.memory import BufferFile
from feedhorn.radar.scenes.polarimetry import QUAD_POL, UNKNOWN_CHANNELS, Polarimetry
from feedhorn.tasks.polsar.clustering import K_MEANS
from feedhorn.tasks.tensors import Signature, Tensor

_POLARIMETRY = TypeAdapter(Polarimetry)


def signature(manifest: Manifest) -> Signature:
    """Describe a model's tensors. The input is its planes in linear power, after an axis of dates for a stack."""
    if manifest.preprocessing.name == K_MEANS:  # it takes any planes, which the request's parameters describe
        return _signature("scene", (-1, -1, -1), {})
    stated = manifest.preprocessing.parameters.get("polarimetry")
    polarimetry = _POLARIMETRY.validate_python(stated) if stated else QUAD_POL
    dates, kind = (len(manifest.dates),) if manifest.dates else (), polarimetry.kind
    defaults: dict[str, str] = {"scale": "power"} if kind == "intensities" else {"matrix": kind}
    if kind != "t3" and polarimetry.channels != UNKNOWN_CHANNELS:
        defaults["channels"] = ",".join(polarimetry.channels)
    return _signature(kind, (*dates, len(polarimetry.names), -1, -1), defaults)


def _signature(name: str, shape: tuple[int, ...], defaults: dict[str, str]) -> Signature:
    return Signature(
        (Tensor(name, "FP32", shape),),
        (Tensor("labels", "UINT8", (-1, -1)),),
        lambda given: [[BufferFile.of_array(name, given[name])]],
        lambda replies: {"labels": np.load(replies[0].path, mmap_mode="r")},
        {"format": "npy"},
        defaults,
    )
