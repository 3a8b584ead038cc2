"""Converts between a manifest's classes and the class definitions of labels."""

from collections.abc import Iterable, Mapping

from feedhorn.bundles.colors import fill_colors
from feedhorn.bundles.manifest import Class
from feedhorn.io.labels.definitions import ClassDefinition


def describe_classes(definitions: Mapping[int, ClassDefinition]) -> list[Class]:
    """Return the classes in the order of their ids, with a default colour for each that has none."""
    ordered = sorted(definitions.items())
    colors = fill_colors([entry.name for _, entry in ordered], [entry.color for _, entry in ordered])
    return [
        Class(id=id_, name=entry.name, color=color, code=entry.code)
        for (id_, entry), color in zip(ordered, colors, strict=True)
    ]


def definition_of(entry: Class) -> ClassDefinition:
    return ClassDefinition(entry.code, entry.name, entry.color.lower())


def new_class(class_id: int, name: str, color: str) -> Class:
    return Class(id=class_id, name=name, color=color)


def name_classes(names: Iterable[str]) -> list[Class]:
    return describe_classes({id_: ClassDefinition(id_, name) for id_, name in enumerate(names, 1)})
