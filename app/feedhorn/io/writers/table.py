"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from typing import TextIO

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write CSV rows. Text that a spreadsheet would run as a formula is prefixed with an apostrophe."""
    csv.writer(file).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell
