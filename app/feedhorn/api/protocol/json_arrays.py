"""Reads and writes the arrays of numbers in JSON piece by piece.

As Python lists they would take up to 50 times the memory of their text, and hold the GIL for seconds.
"""

import json
import re
from collections.abc import Iterator

import numpy as np
from pydantic_core import from_json

from feedhorn.core.arrays import Array
from feedhorn.errors import TooLarge

MAX_OTHER_BYTES = 2**16  # the limit on the JSON outside the arrays
PIECE_BYTES, PIECE_VALUES = 2**16, 2**13
MAX_DEPTH = 8
DATA_KEY = re.compile(rb'"data"\s*:\s*(?=\[)')
BRACKETS_AS_SPACES = bytes.maketrans(b"[]", b"  ")
ALL_BUT_PUNCTUATION = bytes(set(range(256)) - set(b"[],"))


def cut_arrays(text: memoryview) -> tuple[bytes, dict[str, memoryview]]:
    """Cut each array of numbers under the key `data` out of the JSON.

    Return the remaining JSON, in which a list of one name stands for each array, and the arrays' text by name.
    """
    kept, arrays, position = bytearray(), dict[str, memoryview](), 0
    while key := DATA_KEY.search(text, position, position + MAX_OTHER_BYTES - len(kept)):
        kept += text[position : key.end()]
        position = _array_end(text, key.end())
        if position > key.end():
            name = f"array {len(arrays)}"
            arrays[name] = text[key.end() : position]
            kept += json.dumps([name]).encode()
    if len(kept) + len(text) - position > MAX_OTHER_BYTES:
        raise TooLarge(f"Apart from the numbers in `data`, the JSON is above the limit of {MAX_OTHER_BYTES:,} bytes.")
    return bytes(kept + text[position:]), arrays


def read_array(text: memoryview, dtype: np.dtype) -> Array:
    """Return the values of a flat or evenly nested array, in one dimension. Raise `ValueError` for any other text."""
    punctuation = b"".join(piece.translate(None, ALL_BUT_PUNCTUATION) for piece in _pieces(text))
    values, done, rest = np.empty(_count_values(punctuation), dtype), 0, b""
    for piece in _pieces(text):
        whole, _, rest = (rest + piece.translate(BRACKETS_AS_SPACES)).rpartition(b",")
        numbers = from_json(b"[%b]" % whole)
        values[done : done + len(numbers)] = numbers
        done, rest = done + len(numbers), rest.lstrip()
        if len(rest) > PIECE_BYTES:
            raise ValueError("a number is too long")
    last = from_json(b"[%b]" % rest)
    values[done : done + len(last)] = last
    return values[: done + len(last)]


def write_array(values: Array) -> Iterator[bytes]:
    """Yield the pieces of a flat array's text."""
    flat = values.ravel()
    yield b"["
    for start in range(0, flat.size, PIECE_VALUES):
        numbers = json.dumps(flat[start : start + PIECE_VALUES].tolist(), separators=(",", ":"))[1:-1]
        yield (f",{numbers}" if start else numbers).encode()
    yield b"]"


def _pieces(text: memoryview) -> Iterator[bytes]:
    return (bytes(text[start : start + PIECE_BYTES]) for start in range(0, len(text), PIECE_BYTES))


def _array_end(text: memoryview, start: int) -> int:
    """Find the last `]` before the next string or the object's end. Without one, the array ends at its start."""
    end = start
    for number, piece in enumerate(_pieces(text[start:])):
        numbers = piece.partition(b'"')[0].partition(b"}")[0].partition(b"{")[0]
        if length := numbers.rfind(b"]") + 1:
            end = start + number * PIECE_BYTES + length
        if len(numbers) < len(piece):
            break
    return end


def _count_values(punctuation: bytes) -> int:
    """Count an array's values by its brackets and commas, which must repeat those of its first item at each depth."""
    start = punctuation[: MAX_DEPTH + 1]
    depth = len(start) - len(start.lstrip(b"["))
    if depth > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    item, count = b"", 1
    for level in range(1, depth + 1):
        length = punctuation.index(b"]" * level) + level - (depth - level)
        items = (length - 1) // (len(item) + 1)
        item, count = b"[%b%b]" % ((item + b",") * (items - 1), item), count * items
    if item != punctuation:
        raise ValueError("it is ragged")
    return count
