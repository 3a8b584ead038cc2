"""The reply of the tasks that give each file a class."""

import csv
import io
from collections.abc import Sequence

from pydantic import BaseModel, Field

UNKNOWN = "unknown"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Result(BaseModel):
    name: str = Field(description="The file's name as it was sent.")
    label: str | None = Field(description="The most probable class, `unknown`, or null for a file that has an error.")
    confidence: float | None = Field(description="The probability of the most probable class.")
    probabilities: dict[str, float] = Field(description="Of each class, supposing that it is one of them.")
    error: str | None = Field(None, description="Why the file has no result.", exclude_if=lambda error: not error)

    @classmethod
    def failure(cls, name: str, error: Exception) -> "Result":
        return cls(name=name, label=None, confidence=None, probabilities={}, error=str(error))


class Classification(BaseModel):
    model: str
    results: list[Result] = Field(description="One for each file, in the order sent.")

    def as_csv(self) -> str:
        classes = next((list(result.probabilities) for result in self.results if result.probabilities), [])
        rows: list[Sequence[str | float | None]] = [
            [result.name, result.label, result.confidence, result.error, *map(result.probabilities.get, classes)]
            for result in self.results
        ]
        table = io.StringIO()
        header = ["name", "label", "confidence", "error", *(f"p_{name}" for name in classes)]
        csv.writer(table).writerows(map(_as_text, [header, *rows]))
        return table.getvalue()


def _as_text(row: Sequence[str | float | None]) -> list[str | float | None]:
    """A spreadsheet would run a cell that starts like a formula."""
    return [
        f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell for cell in row
    ]
