"""What a task declares for the Open Inference Protocol: how tensors become its files, and its replies tensors."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.sources.memory import BufferFile

MAX_ITEMS = 10_000
CLASSES = -2  # in a shape, the number of the model's classes

Tensors = Mapping[str, Array]


@dataclass(frozen=True)
class Tensor:
    name: str
    datatype: str
    shape: tuple[int, ...]  # -1 is any size


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    requests: Callable[[Tensors], list[list[BufferFile]]]  # the files of each call of the task's first operation
    answer: Callable[[Sequence[Any]], Tensors]  # from their replies
    options: Mapping[str, str] = field(default_factory=dict)  # that `answer` relies on
    defaults: Mapping[str, str] = field(default_factory=dict)  # options that describe the tensors, and the sample


def check_count(name: str, batch: Array) -> None:
    if len(batch) > MAX_ITEMS:
        raise TooLarge(f"{name} holds {len(batch):,} items, above the limit of {MAX_ITEMS:,}. Send several requests.")


def items(name: str, batch: Array) -> list[BufferFile]:
    check_count(name, batch)
    return [BufferFile.of_array(f"{name}[{index}]", item) for index, item in enumerate(batch)]


CLASS_OUTPUTS = (
    Tensor("label", "BYTES", (-1,)),
    Tensor("probabilities", "FP32", (-1, CLASSES)),
    Tensor("confidence", "FP32", (-1,)),
)


def class_tensors(replies: Sequence[Any]) -> Tensors:
    results = [result for reply in replies for result in reply.results]
    if failed := next((result for result in results if result.error), None):
        raise BadInput(failed.error)
    return {
        "label": np.array([result.label for result in results], object),
        "probabilities": np.array([list(result.probabilities.values()) for result in results], np.float32),
        "confidence": np.array([result.confidence for result in results], np.float32),
    }


def stacked(replies: Sequence[Any]) -> Array:
    """Of replies in memory, in the format npy."""
    return np.stack([np.load(io.BytesIO(reply.content)) for reply in replies])
