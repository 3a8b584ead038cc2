"""A table of classes: a CSV of codes, names and colours."""

import csv
import re

from feedhorn.errors import BadInput
from feedhorn.io.labels.codes import as_code, comparable, plain_text
from feedhorn.io.labels.definitions import ClassDefinition, hex_color
from feedhorn.io.sources.files import MAX_TEXT_BYTES, File, in_memory

# Each column's headings, by preference.
HEADINGS = {
    "code": ("id", "code", "value", "class_id"),
    "name": ("name", "class_name", "class", "label"),
    "color": ("color", "colour"),
}


def read_table(table: File) -> list[ClassDefinition]:
    """Read the classes from a CSV with the columns `id`, `name` and, optionally, `color`."""
    by_code: dict[str, ClassDefinition] = {}
    by_name: dict[str, ClassDefinition] = {}
    for line, row in _rows(table):
        code = as_code(re.sub(r"^(-?[0-9]+)\.0$", r"\1", row["code"]))
        if code == 0 and not row["name"]:
            row["name"] = "unlabelled"
        try:
            if code is None or not row["name"]:
                raise ValueError
            entry = ClassDefinition(code, row["name"], hex_color(row["color"]) if row.get("color") else None)
        except ValueError:
            raise BadInput(
                f"{table.name}, line {line} ({', '.join(row.values())}): a class needs a code, a name, "
                "and no colour or one like #1f77b4."
            ) from None
        is_repeated = by_name.setdefault(entry.name, entry) != entry and not entry.means_no_label
        if by_code.setdefault(comparable(code), entry) != entry or is_repeated:
            raise BadInput(f"{table.name}, line {line}: the code {code} or the name {entry.name!r} is used twice.")
    if not by_code:
        raise BadInput(f"{table.name} has no row below its header. Add one for each class.")
    return list(by_code.values())


def _rows(table: File) -> list[tuple[int, dict[str, str]]]:
    """Return the rows below the header with their line numbers. The separator is detected from the header."""
    try:
        lines = in_memory(table, MAX_TEXT_BYTES, "for a table.").content.decode("utf-8-sig").splitlines(keepends=True)
        for separator in ",;\t|":
            rows = [
                [plain_text(cell) for cell in row]
                for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
            ]
            for start, header in enumerate(rows, 1):
                if {"code", "name"} <= _columns(header).keys():
                    return [
                        _record(table, header, *item) for item in enumerate(rows[start:], start + 1) if any(item[1])
                    ]
    except (UnicodeDecodeError, csv.Error) as error:
        raise BadInput(f"{table.name} is not a CSV in UTF-8 ({error}). Save it as one.") from error
    raise BadInput(f"{table.name} needs a header with the columns id and name.")


def _columns(header: list[str]) -> dict[str, int]:
    cells = [cell.lower() for cell in header]
    found = {key: [cells.index(name) for name in names if name in cells] for key, names in HEADINGS.items()}
    return {key: indexes[0] for key, indexes in found.items() if indexes}


def _record(table: File, header: list[str], line: int, cells: list[str]) -> tuple[int, dict[str, str]]:
    if any(cells[len(header) :]):
        raise BadInput(
            f"{table.name}, line {line} has more cells than the header. Quote a name that holds a separator."
        )
    return line, {key: cells[index] if index < len(cells) else "" for key, index in _columns(header).items()}
