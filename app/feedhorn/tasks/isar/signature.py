"""An ISAR model's tensors in the Open Inference Protocol."""

import io
from collections.abc import Sequence

import numpy as np

from feedhorn.io.sources.memory import BufferFile
from feedhorn.tasks.base import MemoryReply
from feedhorn.tasks.isar.segmenting import CONFIDENCE_HEADERS
from feedhorn.tasks.tensors import Signature, Tensor, Tensors, npy_files


def _requests(tensors: Tensors) -> list[list[BufferFile]]:
    """Make a request of each image."""
    return [[file] for file in npy_files("images", tensors["images"])]


def _answer(replies: Sequence[MemoryReply]) -> Tensors:
    masks = [np.load(io.BytesIO(reply.content)) for reply in replies]
    confidence = [[float(reply.headers.get(name, 0)) for name in CONFIDENCE_HEADERS.values()] for reply in replies]
    return {"masks": np.stack(masks), "confidence": np.array(confidence, np.float32)}


SIGNATURE = Signature(
    inputs=(Tensor("images", "FP32", (-1, -1, -1)),),
    outputs=(Tensor("masks", "UINT8", (-1, -1, -1)), Tensor("confidence", "FP32", (-1, 2))),
    requests=_requests,
    answer=_answer,
    options={"format": "npy"},
)
