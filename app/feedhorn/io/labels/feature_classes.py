"""Which property of a vector layer holds the class, and the class of each feature."""

from collections.abc import Mapping, Sequence
from typing import Any

from feedhorn.errors import BadInput
from feedhorn.io.labels.codes import MAX_CLASSES, Code, as_code, as_number, comparable
from feedhorn.io.labels.definitions import ClassDefinition, hex_color, match_classes

# Properties by preference, in lower case.
CODE_FIELDS = ("class_id", "classid", "class_code", "code")
NAME_FIELDS = ("class_name", "classname", "name", "label")
CLASS_FIELDS = ("class", "class_name", "classname", "label", "category", "name", *CODE_FIELDS)
OTHER_FIELDS = {"id", "fid", "color"}

Column = list[Code | None]


def feature_classes(
    source: str, properties: Mapping[int, Mapping[str, Any]], field: str | None, known: Sequence[ClassDefinition]
) -> dict[int, ClassDefinition]:
    """Return the class of each feature of the file `source`. Features are keyed by their index in the file."""
    table = _Properties(list(properties.values()))
    field = _class_field(source, table, field)
    values = table.column(field)
    if None in values:
        number = list(properties)[values.index(None)] + 1
        raise BadInput(f"Feature {number} of {source} has no class in {field!r}. Give it one, or remove it.")
    if (count := len(set(values))) > MAX_CLASSES:
        raise BadInput(f"{source} has {count} classes in {field!r}, and the limit is {MAX_CLASSES}. Check class_field.")
    codes, names = _codes_and_names(table, field)
    colors = {value: color for value, color in zip(values, table.column("color"), strict=True) if color}
    try:
        classes = {
            value: ClassDefinition(code, names.get(value), hex_color(str(colors[value])) if value in colors else None)
            for value, code in codes.items()
        }
    except ValueError as error:
        raise BadInput(f"A color in {source} is not valid ({error}). Write colours like #1f77b4.") from None
    if known:
        classes = dict(zip(classes, match_classes(list(classes.values()), known, source), strict=True))
    return {index: classes[value] for index, value in zip(properties, values, strict=True)}


class _Properties:
    """The features' properties as columns, ignoring case in both keys and values."""

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._rows = [{key.lower(): value for key, value in row.items() if value is not None} for row in rows]
        self._columns: dict[str, Column] = {}
        self.fields = {key for row in self._rows for key in row}

    def column(self, field: str) -> Column:
        if field not in self._columns:
            spellings: dict[str, Code] = {}
            codes = (as_code(row[field]) if field in row else None for row in self._rows)
            self._columns[field] = [
                None if code is None else spellings.setdefault(comparable(code), code) for code in codes
            ]
        return self._columns[field]

    def groups(self, field: str) -> bool:
        """Return whether the field puts features into groups: its values repeat, but are not all the same."""
        return 1 < len(set(self.column(field))) < len(self._rows)

    def pairing(self, field: str, other: str) -> dict[Code | None, Code]:
        """Map each value of `field` to its value of `other`. The map is empty unless they correspond one to one."""
        pairs = set(zip(self.column(field), self.column(other), strict=True))
        mapping = {key: value for key, value in pairs if value is not None}
        return mapping if len(pairs) == len(mapping) == len(set(mapping.values())) else {}


def _class_field(source: str, table: _Properties, wanted: str | None) -> str:
    """Return the property that holds the class: the `wanted` one, or else the one that names and values suggest."""
    others = table.fields - OTHER_FIELDS or table.fields & {"id"}
    if wanted or "class" in table.fields:
        field = (wanted or "class").lower()
        candidates = [field] if field in table.fields else []
    else:
        usual = [field for field in CLASS_FIELDS if field in table.fields]
        candidates = list(filter(table.groups, usual)) or usual
        if not candidates and len(others) == 1:
            candidates = list(others)
        if candidates and set(candidates) <= {"name", "code"} and not table.groups(candidates[0]):
            # These may tell parcels apart, while the class is in a property of another name.
            candidates += filter(table.groups, sorted(others)[:100])
    if not candidates:
        raise BadInput(
            f"No property of {source} is known to hold the class; it has "
            f"{', '.join(sorted(table.fields)[:50]) or 'none'}. Call one `class`, or name it with class_field=NAME."
        )
    if not all(table.pairing(candidates[0], other) for other in candidates[1:]):
        raise BadInput(f"The class of {source} could be in {' or '.join(candidates)}. Choose with class_field=NAME.")
    return candidates[0]


def _codes_and_names(table: _Properties, field: str) -> tuple[dict[Code | None, Code], dict[Code | None, str]]:
    """Return the code and the name for each value of the class field.

    The class field holds either codes or names, and another property may hold the other of the two.
    """
    own = table.pairing(field, field)
    is_numeric = all(as_number(value) is not None for value in own.values())
    if not is_numeric and field not in CODE_FIELDS:
        for other in (*CODE_FIELDS, "id"):
            codes = table.pairing(field, other)
            if codes and (other != "id" or all(code in range(1, MAX_CLASSES + 1) for code in codes.values())):
                return codes, {key: str(name) for key, name in own.items()}
    for other in NAME_FIELDS if is_numeric or field in CODE_FIELDS else NAME_FIELDS[:2]:
        names = table.pairing(field, other)
        if any(as_number(name) is None for name in names.values()):
            return own, {key: str(name) for key, name in names.items()}
    return own, {}
