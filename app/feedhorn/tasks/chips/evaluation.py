"""Measures a chip model on a folder of class folders."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.errors import BadInput
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Model
from feedhorn.tasks.chips.classifier import classifier_of
from feedhorn.tasks.chips.reading import ChipOptions, class_folders
from feedhorn.tasks.classes import UNKNOWN, Result


class EvaluateOptions(ChipOptions):
    among: Literal["all", "present"] = Field("all", description="Choose among all classes, or those in the folder.")


def evaluate(
    model: Model, data: Path, labels: Path | None, given: Mapping[str, str], workspace: Workspace
) -> Confusion:
    """Chips of a class that the model lacks should be `unknown`. A model that never says so is spared them."""
    if labels:
        raise BadInput("A chip's class is the name of its folder. Leave out --labels.")
    options, classifier = EvaluateOptions.parse(given), classifier_of(model)
    known = {_plain(name): name for name in classifier.classes}
    truth, files = [], []
    for folder, chips in class_folders(data).items():
        name = folder if folder in classifier.classes else known.get(_plain(folder), UNKNOWN)
        if name != UNKNOWN or classifier.unknown_above is not None:
            truth += [name] * len(chips)
            files += chips
    if not files:
        raise BadInput(f"No folder in {data} is named after a class of the model: {', '.join(classifier.classes)}.")

    results = workspace.threads.map(lambda file: classifier.classify(options.read(file), file.name), files)
    present = [name for name in classifier.classes if name in truth]
    choices = present if options.among == "present" and present else classifier.classes
    confusion = compare(truth, results, choices)
    if classifier.unknown_above is None:
        return confusion
    return replace(confusion, unknown_share=float(np.mean([result.label == UNKNOWN for result in results])))


def compare(truth: Sequence[str], results: Sequence[Result], choices: Sequence[str]) -> Confusion:
    """By the most probable of `choices`, as papers do. Where `truth` has unknowns, the label `unknown` counts too."""
    is_open = UNKNOWN in truth
    index = {name: position for position, name in enumerate((*choices, *[UNKNOWN] * is_open))}
    predicted = [
        UNKNOWN if is_open and result.label == UNKNOWN else max(choices, key=result.probabilities.__getitem__)
        for result in results
    ]
    return Confusion.of(tuple(index), *(np.array([index[name] for name in names]) for names in (truth, predicted)))


def _plain(name: str) -> str:
    """So that the folder ZSU_23_4 is the class ZSU234."""
    return "".join(filter(str.isalnum, name.casefold()))
