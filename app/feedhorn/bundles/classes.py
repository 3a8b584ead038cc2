"""Class names and colours."""

import colorsys
import csv
import re
from collections.abc import Iterable, Mapping

from PIL import ImageColor

from feedhorn.bundles.manifest import Class
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import MAX_TEXT_BYTES, File, in_memory

GOLDEN_RATIO = 0.618034


def describe_classes(ids: Iterable[int], known: Mapping[int, Class]) -> list[Class]:
    """The classes with these ids. If none is known, they go by their ids."""
    if not known:
        return [new_class(id_, f"class {id_}") for id_ in ids]
    if missing := [id_ for id_ in ids if id_ not in known]:
        raise BadInput(f"The labels hold the ids {missing}, which the table of classes does not name. Add them to it.")
    return [known[id_] for id_ in ids]


def new_class(class_id: int, name: str, color: str | None = None) -> Class:
    """Raises a ValueError unless the id is from 1 to 255, the name has some text and Pillow knows the colour."""
    rgb = ImageColor.getrgb(color or _default_color(class_id))[:3]
    return Class(id=class_id, name=plain_text(name), color="#" + bytes(rgb).hex())


def name_classes(names: Iterable[str]) -> list[Class]:
    return [Class(id=id_, name=name, color=_default_color(id_)) for id_, name in enumerate(names, 1)]


def _default_color(class_id: int) -> str:
    """Hues a golden angle apart, in three shades, so that any number of classes stay distinct."""
    saturation, value = ((0.75, 0.65), (0.8, 0.95), (0.45, 0.9))[class_id % 3]
    rgb = colorsys.hsv_to_rgb((class_id * GOLDEN_RATIO) % 1, saturation, value)
    return "#" + bytes(round(255 * part) for part in rgb).hex()


def read_table(table: File) -> dict[int, Class]:
    """A CSV with the columns `id`, `name` and, if wanted, `color`."""
    classes: dict[int, Class] = {}
    for line, row in _rows(table):
        if row["id"] in ("0", "0.0"):  # unlabelled
            continue
        try:
            id_ = int(row["id"].removesuffix(".0"))
            entry = new_class(id_, row.get("name", ""), row.get("color") or row.get("colour"))
        except ValueError:
            raise BadInput(
                f"{table.name}, line {line} ({', '.join(row.values())}): a class needs a whole id from 1 to 255, "
                "a name, and no colour or one like #1f77b4."
            ) from None
        if any(other != entry and (other.id == id_ or other.name == entry.name) for other in classes.values()):
            raise BadInput(f"{table.name}, line {line}: the id {id_} or the name {entry.name!r} is used twice.")
        classes[id_] = entry
    return classes


def _rows(table: File) -> list[tuple[int, dict[str, str]]]:
    """Numbered rows below the header, whose separator is the one that splits it into `id` and `name`."""
    try:
        lines = in_memory(table, MAX_TEXT_BYTES, "for a table.").content.decode("utf-8-sig").splitlines(keepends=True)
        for separator in ",;\t|":
            rows = [
                [plain_text(cell) for cell in row]
                for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
            ]
            for start, row in enumerate(rows, 1):
                header = [cell.lower() for cell in row]
                if {"id", "name"} <= set(header):
                    return [
                        _record(table, header, *item) for item in enumerate(rows[start:], start + 1) if any(item[1])
                    ]
    except (UnicodeDecodeError, csv.Error) as error:
        raise BadInput(f"{table.name} is not a CSV in UTF-8 ({error}). Save it as one.") from error
    raise BadInput(f"{table.name} needs a header with the columns id and name.")


def plain_text(cell: str) -> str:
    """Without control characters, which a GeoTIFF's tags cannot hold, and with single, ordinary spaces."""
    return " ".join(re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f]", "", cell).split())


def _record(table: File, header: list[str], line: int, cells: list[str]) -> tuple[int, dict[str, str]]:
    if any(cells[len(header) :]):
        raise BadInput(
            f"{table.name}, line {line} has more cells than the header. Quote a name that holds a separator."
        )
    return line, dict(zip(header, cells + [""] * len(header), strict=False))
