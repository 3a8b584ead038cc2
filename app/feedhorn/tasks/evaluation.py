"""Measures a model on a folder of class folders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File
from feedhorn.radar.accuracy import Confusion
from feedhorn.tasks.base import Options
from feedhorn.tasks.classes import UNKNOWN, Result, Scoring
from feedhorn.tasks.folders import class_folders


class AmongOptions(Options):
    among: Literal["all", "present"] = Field("all", description="Choose among all classes, or those in the folder.")


def evaluate_folders(
    classify: Callable[[File], Result],
    scoring: Scoring,
    data: Path,
    labels: Path | None,
    options: AmongOptions,
    workspace: Workspace,
) -> Confusion:
    """Files of a class that the model lacks should be `unknown`. A model that never says so is spared them."""
    if labels:
        raise BadInput("A file's class is the name of its folder. Leave out --labels.")
    known = {_plain(name): name for name in scoring.classes}
    truth, files = [], []
    for folder, found in class_folders(data).items():
        name = folder if folder in scoring.classes else known.get(_plain(folder), UNKNOWN)
        if name != UNKNOWN or scoring.unknown_above is not None:
            truth += [name] * len(found)
            files += found
    if not files:
        raise BadInput(f"No folder in {data} is named after a class of the model: {', '.join(scoring.classes)}.")

    results = workspace.threads.map(classify, files)
    present = [name for name in scoring.classes if name in truth]
    confusion = compare(truth, results, present if options.among == "present" and present else scoring.classes)
    if scoring.unknown_above is None:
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
