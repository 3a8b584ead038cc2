"""Other ways to serve the default chip model. All use Feedhorn's own reading, features and ONNX Runtime session."""

from functools import cache
from typing import Any

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.io.sources.files import MemoryFile
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.tasks.chips import ClassifyOptions
from feedhorn.tasks.chips.classifier import Classifier, classifier_of

OPTIONS = ClassifyOptions.parse({})


@cache
def classifier() -> Classifier:
    return classifier_of(Engine(Settings(), "cpu").model(OPTIONS.model))


def prepare(content: bytes) -> Floats:
    return classifier().prepare(OPTIONS.read(MemoryFile("chip", content)), "chip")


def reply(scores: Floats) -> dict[str, Any]:
    return {"model": OPTIONS.model, "results": [classifier().scoring.result("chip", scores).model_dump()]}


def classify(content: bytes) -> dict[str, Any]:
    return reply(classifier().network(prepare(content)[np.newaxis])[0])
