"""Measures a model on a folder that has a subfolder of files for each class."""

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
    among: Literal["all", "present"] = Field(
        "all", description="Whether the model chooses among all its classes, or only those in the folder."
    )


def evaluate_folders(
    classify: Callable[[File], Result],
    scoring: Scoring,
    data: Path,
    labels: Path | None,
    options: AmongOptions,
    workspace: Workspace,
) -> Confusion:
    """Classify the files under `data`, and compare each result with the name of the file's folder.

    The right answer for a class that the model lacks is `unknown`. If the model never gives that label, such files are
    left out.
    """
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
    """Compare the truth with the most probable of `choices`, as papers do.

    The label `unknown` counts as an answer only if `truth` has unknowns.
    """
    is_open = UNKNOWN in truth
    names = (*choices, UNKNOWN) if is_open else choices
    index = {name: position for position, name in enumerate(names)}
    predicted = [
        UNKNOWN if is_open and result.label == UNKNOWN else max(choices, key=result.probabilities.__getitem__)
        for result in results
    ]
    true_ids = np.array([index[name] for name in truth])
    predicted_ids = np.array([index[name] for name in predicted])
    return Confusion.of(tuple(index), true_ids, predicted_ids)


def _plain(name: str) -> str:
    """Drop case and punctuation from a name, so that the folder ZSU_23_4 matches the class ZSU234."""
    return "".join(filter(str.isalnum, name.casefold()))
