"""A scene's labels and their classes, from a raster or from drawn features."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from feedhorn.bundles.classes import new_class, plain_text
from feedhorn.bundles.manifest import Class
from feedhorn.core.arrays import Labels
from feedhorn.errors import BadInput
from feedhorn.io.containers.geojson import Coordinates, Drawing, is_geojson
from feedhorn.io.labels.rasters import read_labels
from feedhorn.io.sources.files import File
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.polsar.reading import SceneOptions

# Properties by preference, in lower case.
CLASS_FIELDS = ("class", "class_name", "classname", "label", "category", "name", "class_id", "classid")
NAME_FIELDS = ("class_name", "classname", "name", "label")
ID_FIELDS = ("class_id", "classid", "id")
ASIDE = {"id", "fid", "color"}
IDS = frozenset(map(str, range(1, 256)))


class LabelOptions(SceneOptions):
    class_field: str | None = Field(
        None, description="The GeoJSON property, or the .mat variable, that holds the classes, where that is not plain."
    )
    coordinates: Coordinates | None = Field(
        None, description="What GeoJSON's positions are. Unless given, the first of these that fits the scene."
    )

    def labels(self, file: File, scene: Scene, known: Mapping[int, Class]) -> tuple[Labels, Mapping[int, Class]]:
        """The label map, and the classes that have a name. Features are matched to `known` ones by name."""
        if not is_geojson(file):
            return read_labels(file, scene.shape, scene.georeference, self.class_field), known
        drawing = Drawing.read(file)
        classes = _classes(drawing, self.class_field, known)
        labels = drawing.burn([entry.id for entry in classes], scene.shape, scene.georeference, self.coordinates)
        return labels, {entry.id: entry for entry in classes}


def _classes(drawing: Drawing, field: str | None, known: Mapping[int, Class]) -> list[Class]:
    """That of each feature."""
    values = _column(drawing, _class_field(drawing, field))
    if "" in values:
        raise BadInput(f"Feature {values.index('') + 1} of {drawing.name} has no class. Give it one, or remove it.")
    spellings: dict[str, str] = {}
    keys = [spellings.setdefault(value.casefold(), value) for value in values]
    distinct = sorted(set(keys))
    if len(distinct) > 255:
        raise BadInput(f"{drawing.name} has {len(distinct)} classes, and the limit is 255. Check class_field.")
    by_name = {entry.name.casefold(): entry for entry in known.values()}
    if IDS.issuperset(distinct):
        ids, names = {key: key for key in distinct}, _paired(drawing, keys, NAME_FIELDS, want_ids=False)
        names = names or {key: f"class {key}" for key in distinct}
        found = {key: known[int(key)] for key in distinct if int(key) in known}
    else:
        numbered = {key: str(number) for number, key in enumerate(distinct, 1)}
        ids, names = _paired(drawing, keys, ID_FIELDS, want_ids=True) or numbered, {key: key for key in distinct}
        found = {key: by_name[key.casefold()] for key in distinct if key.casefold() in by_name}
    if known and (strangers := [key for key in distinct if key not in found]):
        raise BadInput(f"{drawing.name} has the classes {strangers}, which are not among {sorted(by_name)}.")
    colors = dict(zip(keys, _column(drawing, "color"), strict=True))
    try:
        found = found or {key: new_class(int(ids[key]), names[key], colors[key]) for key in distinct}
    except ValueError as error:
        raise BadInput(f"A color in {drawing.name} is not one like #1f77b4 ({error}).") from None
    return [found[key] for key in keys]


def _class_field(drawing: Drawing, field: str | None) -> str:
    present = {key for properties in drawing.properties for key, value in properties.items() if value is not None}
    telling = present - ASIDE or present & {"id"}
    candidates = [field.lower()] if field else [*CLASS_FIELDS, *(telling if len(telling) == 1 else ())]
    if not (chosen := next((key for key in candidates if key in present), None)):
        raise BadInput(
            f"No property of {drawing.name} is known to hold the class; it has {', '.join(sorted(present)) or 'none'}. "
            "Call one `class`, or name it with class_field=NAME."
        )
    return chosen


def _column(drawing: Drawing, field: str) -> list[str]:
    def text(value: Any) -> str:
        return "" if value is None else plain_text(f"{value:g}" if isinstance(value, float) else str(value))

    return [text(properties.get(field)) for properties in drawing.properties]


def _paired(drawing: Drawing, keys: Sequence[str], fields: Sequence[str], want_ids: bool) -> dict[str, str] | None:
    """The first of `fields` that has one value for each class, and another for each."""
    for field in fields:
        values = _column(drawing, field)
        is_one_to_one = len(set(zip(keys, values, strict=True))) == len(set(keys)) == len(set(values))
        if is_one_to_one and all(values) and IDS.issuperset(values) == want_ids:
            return dict(zip(keys, values, strict=True))
    return None
