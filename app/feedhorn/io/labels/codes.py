"""Class codes: the whole numbers, reals or text by which users tell their classes apart."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

Code = int | float | str

MAX_CLASSES = 255
NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")


def as_code(value: object) -> Code | None:
    """Return the code in a cell, or None if it is empty. 12.0 and "12" are 12, while "012" and "1.10" stay text."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() else value
    text = "" if value is None else plain_text(str(value))
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,99}", text) else text or None


def as_number(code: Code) -> Decimal | None:
    """Return the value of a code that is a number or spells one, and otherwise None."""
    return Decimal(str(code)) if not isinstance(code, str) or NUMBER.fullmatch(code) else None


def plain_text(cell: str) -> str:
    """Normalise text to NFC with single spaces, and drop the control characters that a GeoTIFF cannot hold."""
    return unicodedata.normalize("NFC", " ".join(re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f]", "", cell).split()))


def comparable(code: Code) -> str:
    """Return a key that is equal for codes or names that differ only in case or in Unicode normalisation."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", str(code)).casefold())


def assign_ids(codes: Iterable[Code]) -> dict[Code, int]:
    """Give each code its id in a map: the code itself if all lie from 1 to 255, or else its rank in sorted order."""
    ordered = sorted(set(codes), key=_natural_order)
    numbers = [as_number(code) or 0 for code in ordered]
    if len(set(numbers)) == len(numbers) and all(number in range(1, MAX_CLASSES + 1) for number in numbers):
        return {code: int(number) for code, number in zip(ordered, numbers, strict=True)}
    return {code: rank for rank, code in enumerate(ordered, 1)}


def _natural_order(code: Code) -> tuple[object, ...]:
    """Sort key that puts numbers first, by value, and then text alphabetically, with A2 before A10."""
    if (number := as_number(code)) is not None:
        return 0, number, str(code)
    letters = "".join(letter for letter in comparable(code) if not unicodedata.combining(letter))
    pieces = re.split(r"([0-9]+)", letters)
    return 1, [Decimal(piece) if index % 2 else piece for index, piece in enumerate(pieces)], str(code)
