"""What a task declares for the Open Inference Protocol: how tensors become its files, and its replies tensors."""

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
    """A model's input and output tensors, and their conversion to and from calls of its task's `predict`."""

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    requests: Callable[[Tensors], list[list[BufferFile]]]  # gives the files of each call
    answer: Callable[[Sequence[Any]], Tensors]  # gives the outputs, from the calls' replies
    options: Mapping[str, str] = field(default_factory=dict)  # fixed options, which `answer` relies on
    defaults: Mapping[str, str] = field(default_factory=dict)  # options that describe the tensors, and the sample


def check_count(name: str, batch: Array) -> None:
    if len(batch) > MAX_ITEMS:
        raise TooLarge(f"{name} holds {len(batch):,} items, above the limit of {MAX_ITEMS:,}. Send several requests.")


def npy_files(name: str, batch: Array) -> list[BufferFile]:
    """Split a batch along its first axis, into a .npy file for each item."""
    check_count(name, batch)
    return [BufferFile.of_array(f"{name}[{index}]", item) for index, item in enumerate(batch)]


CLASS_OUTPUTS = (
    Tensor("label", "BYTES", (-1,)),
    Tensor("probabilities", "FP32", (-1, CLASSES)),
    Tensor("confidence", "FP32", (-1,)),
)


def class_tensors(replies: Sequence[Any]) -> Tensors:
    """Convert classifications to `CLASS_OUTPUTS`. A tensor cannot hold an error, so one bad item fails them all."""
    results = [result for reply in replies for result in reply.results]
    for result in results:
        if result.error:
            raise BadInput(result.error)
    return {
        "label": np.array([result.label for result in results], object),
        "probabilities": np.array([list(result.probabilities.values()) for result in results], np.float32),
        "confidence": np.array([result.confidence for result in results], np.float32),
    }
