"""The reply of the tasks that give each file a class."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from feedhorn.bundles.manifest import Manifest
from feedhorn.core.arrays import Floats
from feedhorn.errors import BadBundle
from feedhorn.io.writers.table import write_rows
from feedhorn.tasks.base import MemoryReply, Options

UNKNOWN = "unknown"
DECIMALS = 6

Cells = dict[str, str | float | None]


class TableOptions(Options):
    format: Literal["json", "csv"] = Field("json", description="The kind of reply.")


class Result(BaseModel):
    name: str = Field(description="The file's name as it was sent.")
    label: str | None = Field(description="The most probable class, `unknown`, or null for a file that has an error.")
    confidence: float | None = Field(description="The probability of the most probable class.")
    probabilities: dict[str, float] = Field(
        description="The probability of each class, if the input is of a known class."
    )
    error: str | None = Field(None, description="Why the file has no result.", exclude_if=lambda error: not error)
    thumbnail: str | None = Field(
        None, description="The chip's picture as a `data:` URL, if it was asked for.", exclude_if=lambda url: not url
    )

    @classmethod
    def failure(cls, name: str, error: Exception) -> Self:
        return cls(name=name, label=None, confidence=None, probabilities={}, error=str(error))

    @property
    def cells(self) -> Cells:
        """The result as a row of a table, by column name."""
        shares = {f"p_{name}": share for name, share in self.probabilities.items()}
        return {"name": self.name, "label": self.label, "confidence": self.confidence, "error": self.error, **shares}


class Classification(BaseModel):
    result_type: ClassVar[type[Result]] = Result

    model: str
    results: list[Result] = Field(description="One for each file, in the order sent.")

    def reply(self, options: TableOptions) -> Self | MemoryReply:
        """Return the classification in the format that the options ask for."""
        return self if options.format == "json" else MemoryReply(self.as_csv().encode(), "csv")

    def as_csv(self) -> str:
        rows = [result.cells for result in self.results]
        fullest = max(rows, key=len)  # a failure has no probabilities
        columns = list(fullest)
        table = io.StringIO()
        write_rows(table, [columns, *(map(row.get, columns) for row in rows)])
        return table.getvalue()


@dataclass(frozen=True)
class Scoring:
    """Turns a row of a network's scores into a result.

    The row holds each class's probability. If `unknown_above` is set, a novelty score follows, and an input whose
    novelty is above it is labelled `unknown`.
    """

    classes: Sequence[str]
    unknown_above: float | None = None

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        return cls([entry.name for entry in manifest.classes], manifest.unknown_above)

    def result(self, name: str, scores: Floats) -> Result:
        expected = len(self.classes) if self.unknown_above is None else len(self.classes) + 1
        if len(scores) != expected:
            raise BadBundle("The network's scores do not fit the classes in its manifest.")
        values = scores.astype(np.float64).round(DECIMALS).tolist()
        probabilities = dict(zip(self.classes, values, strict=False))
        best = max(probabilities, key=probabilities.__getitem__)
        is_novel = self.unknown_above is not None and values[-1] > self.unknown_above
        return Result(
            name=name, label=UNKNOWN if is_novel else best, confidence=probabilities[best], probabilities=probabilities
        )
